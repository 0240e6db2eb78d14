"""What the tabs share: the pairs, and how results and errors reach the page."""

from __future__ import annotations

import os
import tempfile
from collections.abc import Iterable, Sequence
from functools import cache
from html import escape
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import gradio as gr

from hans_eval.api.result import html_fragment, present
from hans_eval.api.score import Report
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import open_with_fallback
from hans_eval.terminal import for_terminal, notify
from hans_scoring import HansError, Message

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


def name_fields(message: Message) -> str:
    return message.worded(lambda option, value: f'"{option.replace("_", " ").capitalize()}"')


def message_html(text: str, kind: str = "error") -> str:
    role = "alert" if kind == "error" else "note"
    return f'<p class="hans-message {kind}" role="{role}">{escape(for_terminal(name_fields(Message(text))))}</p>'


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell carries its heading, so that a phone can show a row as a card."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(
        "<tr>"
        + "".join(f'<td data-name="{escape(name)}">{escape(cell)}</td>' for name, cell in zip(header, row))
        + "</tr>"
        for row in rows
    )
    return f'<table class="hans-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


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

    def failure(self, error: HansError) -> list[Any]:
        return [message_html(error.message), *(gr.DownloadButton(value=None, visible=False) for _ in range(2))]

    def show(self, report: Report) -> list[Any]:
        return [
            html_fragment(report, True, name_fields),
            offer_file(self._page, "hans-report.html", present(report, "html", True, name_fields)),
            offer_file(self._json, "hans-report.json", present(report, "json", True, name_fields)),
        ]
