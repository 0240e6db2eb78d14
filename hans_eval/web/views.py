"""The Gradio parts that the tabs share: results with their downloads, routes, and fields that outlast a reload."""

import os
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import gradio as gr

from hans_eval.data.catalogue.entries import HANS
from hans_eval.web.markup import FIGURES_FILE, REPORT_FILE, TRAPS_FILE, Shown
from hans_eval.web.offered_sets import OFFERED_SETS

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
REPORT_FILES = (REPORT_FILE, FIGURES_FILE)
_DOWNLOADS = {
    REPORT_FILE: "Download the report (HTML)",
    FIGURES_FILE: "Download the figures (JSON)",
    TRAPS_FILE: "Download every trap it fell for (CSV)",
}


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def web_file(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


def cached_file(component: Any, name: str, text: str) -> Any:
    """Put `text` in Gradio's cache, which removes old files, under an address that others cannot guess."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"{Path(name).stem}-{os.urandom(8).hex()}{Path(name).suffix}")
        path.write_text(text, encoding="utf-8", errors="replace", newline="")
        return component.move_resource_to_block_cache(path)


class ResultView:
    """A result in the page, under the buttons to download it."""

    def __init__(self, element_id: str, files: Sequence[str] = REPORT_FILES) -> None:
        self.element_id = f"{element_id}-view"
        with gr.Column(elem_id=self.element_id, elem_classes="hans-view"):
            with gr.Row(elem_classes="hans-downloads", visible=bool(files)):
                button: dict[str, Any] = {"visible": False, "size": "md", "min_width": 150}
                self._buttons = {name: gr.DownloadButton(_DOWNLOADS[name], **button) for name in files}
            self._html = gr.HTML(elem_id=element_id, padding=False, apply_default_css=False)
        self.outputs = [self._html, *self._buttons.values()]

    def show(self, shown: Shown) -> dict[Any, Any]:
        updates: dict[Any, Any] = {self._html: shown.html}
        for name, button in self._buttons.items():
            path = cached_file(button, name, shown.files[name]) if name in shown.files else None
            updates[button] = gr.DownloadButton(value=path, visible=path is not None)
        return updates


def set_field(label: str, element_id: str) -> Any:
    """It takes no typing, since Gradio would drop a name that was typed without Enter."""
    choices = [(f"{name}: {entry.tests}", name) for name, entry in OFFERED_SETS.items()]
    return gr.Dropdown(choices, value=HANS, label=label, elem_id=element_id, filterable=False, min_width=280)


def add_route(name: str, function: Callable[..., Any], inputs: list[Any], outputs: list[Any], **options: Any) -> None:
    """A route of the API. It has a trigger of its own, so that its arguments stay when the page gains fields."""
    gr.Button(visible=False).click(function, inputs, outputs, api_name=name, **options)


def keep_over_reloads(page: gr.Blocks, *fields: Any) -> None:
    """Each field needs an `elem_id`. See page.js."""
    for field in fields:
        field.change(None, field, js=f"(value) => hansKeep('{field.elem_id}', value)")
        page.load(None, field, field, js=f"(value) => hansKept('{field.elem_id}') ?? value")
