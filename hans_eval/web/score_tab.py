"""Score uploaded or pasted predictions."""

from __future__ import annotations

from functools import cache, partial
from pathlib import Path
from typing import Any

import gradio as gr

from hans_eval.api.run import run
from hans_eval.api.score import Report, score
from hans_eval.artifacts.corpus import normalized
from hans_eval.tables.table import Content
from hans_eval.web.guard import is_upload
from hans_eval.web.views import UPLOAD_LIMIT_MB, ReportView, app_data
from hans_scoring import HansError

MAX_FILES = 20
LABEL_ORDERS = (
    "entailment,neutral,contradiction",
    "contradiction,entailment,neutral",
    "contradiction,neutral,entailment",
    "entailment,non-entailment",
    "non-entailment,entailment",
)


def always_entailment(premise: str, hypothesis: str) -> bool:
    return True


def word_overlap(premise: str, hypothesis: str) -> bool:
    """Entailed if every word of the hypothesis is in the premise."""
    return set(normalized(hypothesis).split()) <= set(normalized(premise).split())


def word_sequence(premise: str, hypothesis: str) -> bool:
    """Entailed if the hypothesis is a run of the premise's words."""
    return f" {normalized(hypothesis)} " in f" {normalized(premise)} "


_EXAMPLES = {"Word overlap": word_overlap, "Same words in a row": word_sequence, "Always entailment": always_entailment}


@cache
def _example_report(name: str) -> Report:
    report = run(_EXAMPLES[name], data=app_data().pairs, progress=False, distributed=False)
    report.name = f'the rule "{name.lower()}"'
    return report


def _uploaded(path: str) -> Content:
    file = Path(path)
    if not (is_upload(path) and file.is_file()):
        raise HansError("That upload is no longer on the server. Upload it again.")
    return Content(file.name, file.read_bytes())


def _score_inputs(
    paths: list[str] | None, pasted: str | None, order: str | None, column: str | None, partial: bool
) -> Report:
    if len(paths or ()) > MAX_FILES:
        raise HansError(f"There are {len(paths or ())} files, and the limit here is {MAX_FILES}. Use the command line.")
    if len(pasted or "") > UPLOAD_LIMIT_MB << 20:
        raise HansError(f"The pasted text is over the limit of {UPLOAD_LIMIT_MB} MB. Upload a .gz file.")
    # Always as content: a string given to `score` would be a path on the server.
    sources = [_uploaded(path) for path in paths or ()]
    if pasted and pasted.strip():
        if sources:
            raise HansError("There are both files and pasted text. Clear one of them.")
        sources = [Content("pasted text", pasted.encode(errors="replace"))]
    if not sources:
        raise HansError("There is nothing to score yet. Upload a file, paste predictions, or click an example.")
    options = {"label_order": order or None, "prediction_column": (column or "").strip() or None}
    return score(*sources, **options, partial=bool(partial), doubtful_order="error")  # type: ignore[arg-type]


def build() -> None:
    with gr.Row(equal_height=True, elem_classes="hans-examples"):
        gr.HTML("<b>See it catch a shortcut:</b>", padding=False, min_width=230)
        examples = {name: gr.Button(name, variant="secondary" if i else "primary") for i, name in enumerate(_EXAMPLES)}
    with gr.Row():
        label = f"Or upload predictions, up to {UPLOAD_LIMIT_MB} MB"
        files = gr.File(label=label, file_count="multiple", height=170, elem_id="upload", min_width=300)
        pasted = gr.Textbox(
            label="Or paste them",
            lines=5,
            max_lines=5,
            placeholder="pairID,gold_label\nex0,entailment\nex1,neutral",
            min_width=300,
        )
    with gr.Accordion("Label order and other options", open=False) as options, gr.Row():
        order = gr.Dropdown(
            [("not needed", ""), *LABEL_ORDERS],
            value="",
            label="Label order",
            info="What ids 0, 1, 2 or the score columns mean",
            allow_custom_value=True,
        )
        column = gr.Textbox(label="Prediction column", info="Only if the file leaves it open")
        is_partial = gr.Checkbox(label="Partial", info="Score a file that lacks some pairs")
    button = gr.Button("Score my predictions (several files are seeds)")
    view = ReportView("score-result")

    def on_score(*inputs: Any) -> list[Any]:
        try:
            return [*view.show(_score_inputs(*inputs)), gr.skip()]
        except HansError as error:
            return [*view.failure(error), gr.Accordion(open=True) if error.message.options else gr.skip()]

    gr.on(
        [button.click, files.upload],
        on_score,
        [files, pasted, order, column, is_partial],
        [*view.outputs, options],
        api_name="score",
        concurrency_limit=2,
        scroll_to_output=False,
    )
    for name, example in examples.items():
        show = partial(lambda name: view.show(_example_report(name)), name)
        example.click(
            show, None, view.outputs, api_visibility="private", concurrency_id="examples", scroll_to_output=True
        )
