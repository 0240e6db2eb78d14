"""What the tabs share: the pairs, and how results and errors reach the page."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Callable
from functools import cache
from html import escape
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import gradio as gr

from hans_eval.analysis.report import Report
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import open_with_fallback
from hans_eval.progress import notify
from hans_eval.render.escape import for_terminal
from hans_eval.render.html import to_html
from hans_scoring import HansError

UPLOAD_LIMIT_MB = 32
_loading = Lock()


class AppData(NamedTuple):
    pairs: PairSet
    notice: str | None


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


@cache
def _load_data() -> AppData:
    pairs, notice = open_with_fallback(None)
    if notice:
        notify(notice)
    pairs.pairs  # noqa: B018  # read the text once, before any visitor needs it
    return AppData(pairs, notice)


def app_data() -> AppData:
    with _loading:
        return _load_data()


def message_html(text: str, kind: str = "error") -> str:
    role = "alert" if kind == "error" else "note"
    return f'<p class="hans-message {kind}" role="{role}">{escape(for_terminal(text))}</p>'


def offer_file(button: gr.DownloadButton, name: str, text: str) -> Any:
    """Put `text` in Gradio's cache, which removes old files, under an address that others cannot guess."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{Path(name).stem}-{os.urandom(8).hex()}{Path(name).suffix}")
        path.write_text(text, encoding="utf-8", errors="replace")
        return gr.DownloadButton(value=button.move_resource_to_block_cache(path), visible=True)


class ReportView:
    """A report in the page, with buttons to download it."""

    def __init__(self, element_id: str) -> None:
        self._html = gr.HTML(elem_id=element_id, padding=False, apply_default_css=False)
        with gr.Row():
            self._page = gr.DownloadButton("Download the report (HTML)", visible=False)
            self._json = gr.DownloadButton("Download the figures (JSON)", visible=False)
        self.outputs = [self._html, self._page, self._json]

    def show(self, make_report: Callable[[], Report]) -> list[Any]:
        try:
            report = make_report()
        except HansError as error:
            return [message_html(str(error)), *(gr.DownloadButton(value=None, visible=False) for _ in range(2))]
        return [
            to_html(report._document(True), whole_page=False),
            offer_file(self._page, "hans-report.html", report.render("html")),
            offer_file(self._json, "hans-report.json", report.render("json", details=True)),
        ]
