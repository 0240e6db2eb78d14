"""What the tabs share: the pairs, and how results and errors reach the page."""

import os
import tempfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from html import escape
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import gradio as gr

from hans_errors import Message
from hans_eval.analysis.run_warnings import NotSeeds
from hans_eval.api.result import Result, Wording, options_worded
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import open_one
from hans_eval.terminal import for_terminal, notify

UPLOAD_LIMIT_MB = 32
LABEL_ORDERS = (
    "entailment,neutral,contradiction",
    "contradiction,entailment,neutral",
    "contradiction,neutral,entailment",
    "entailment,non-entailment",
    "non-entailment,entailment",
)
# For events that follow the fields: the last one always runs, so what is shown ends up belonging to them.
LIVE: dict[str, Any] = {"api_visibility": "private", "trigger_mode": "always_last", "show_progress": "hidden"}
_loading = Lock()


class AppData(NamedTuple):
    pairs: PairSet
    notice: str | None


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def web_file(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


@cache
def _load_data() -> AppData:
    pairs, notice = open_one(None)
    if notice:
        notify(notice)
    pairs.pairs  # noqa: B018  # read the text once, before any visitor needs it
    return AppData(pairs, notice)


def app_data() -> AppData:
    with _loading:
        return _load_data()


def naming(fields: Mapping[str, str]) -> Wording:
    """Name each option by its field's label. A fix that needs a field which the tab lacks cannot be followed here."""

    def word(message: Message) -> str:
        if isinstance(message, NotSeeds):
            return f'{message.problem} For a row each, choose "Different systems".'
        if not set(message.options) <= set(fields):
            return f"{message.problem} The command line has an option for that."
        return message.worded(field)

    def field(option: str, value: str) -> str:
        return f'"{fields[option]}"' + ("" if value in ("", "True", "False") else f" ({value})")

    return word


def message_html(text: str, kind: str = "error", fields: Mapping[str, str] | None = None) -> str:
    role = "alert" if kind == "error" else "note"
    worded = naming(fields or {})(Message(text))
    return f'<p class="hans-message {kind}" role="{role}">{escape(for_terminal(worded))}</p>'


def reveal(event: Any, element_id: str) -> None:
    """Scroll to the element once the event has filled it."""
    event.then(None, js=f"() => window.hansReveal(document.getElementById('{element_id}'))")


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell carries its heading, so that a phone can show a row as a card."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = ""
    for row in rows:
        cells = (f'<td data-name="{escape(name)}">{escape(cell)}</td>' for name, cell in zip(header, row))
        body += f"<tr>{''.join(cells)}</tr>"
    return f'<table class="hans-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'


def offer_file(button: gr.DownloadButton, name: str, text: str) -> Any:
    """Put `text` in Gradio's cache, which removes old files, under an address that others cannot guess."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{Path(name).stem}-{os.urandom(8).hex()}{Path(name).suffix}")
        path.write_text(text, encoding="utf-8", errors="replace")
        return gr.DownloadButton(value=button.move_resource_to_block_cache(path), visible=True)


class ResultView:
    """A result in the page, under the buttons to download it."""

    def __init__(self, element_id: str, fields: Mapping[str, str]) -> None:
        self.element_id = f"{element_id}-view"
        self._fields = fields
        with gr.Column(elem_id=self.element_id, elem_classes="hans-view"):
            with gr.Row(elem_classes="hans-downloads"):
                self._page = gr.DownloadButton("Download the report (HTML)", visible=False, size="md", min_width=150)
                self._json = gr.DownloadButton("Download the figures (JSON)", visible=False, size="md", min_width=150)
            self.html = gr.HTML(elem_id=element_id, padding=False, apply_default_css=False)
        self.outputs = [self.html, self._page, self._json]

    def tell(self, message: str = "", kind: str = "error") -> list[Any]:
        """In place of a result. Without a message, nothing is shown."""
        html = message and message_html(message, kind, self._fields)
        return [html, *(gr.DownloadButton(value=None, visible=False) for _ in range(2))]

    def show(self, result: Result, preface: str = "") -> list[Any]:
        with options_worded(naming(self._fields)):
            return [
                (preface and message_html(preface, "note")) + result._repr_html_(details=True),
                offer_file(self._page, "hans-report.html", result.render("html")),
                offer_file(self._json, "hans-report.json", result.render("json", details=True)),
            ]


def add_route(name: str, function: Callable[..., Any], inputs: list[Any], outputs: list[Any], **options: Any) -> None:
    """A route of the API. It has a trigger of its own, so that its arguments stay when the page gains fields."""
    gr.Button(visible=False).click(function, inputs, outputs, api_name=name, **options)
