"""Score uploaded or pasted predictions. The form keeps its state in the browser, and this answers it."""

from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr
import jinja2

from hans_errors import HansError, Message
from hans_eval.api.score import Report
from hans_eval.web import score_fields
from hans_eval.web.examples import EXAMPLES, example_report
from hans_eval.web.score_request import MAX_FILES, ScoreRequest, Upload
from hans_eval.web.views import LABEL_ORDERS, LIVE, UPLOAD_LIMIT_MB, ResultView, add_route, on_space, web_file

# They run as one function, to which Gradio gives `element`, `trigger` and `upload`.
_SCRIPTS = ("score_form_state.js", "score_form_answers.js", "score_form_events.js")


def _form_html() -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(web_file("score_form.html.jinja")).render(
        examples=EXAMPLES, fields=score_fields, limit_mb=UPLOAD_LIMIT_MB, max_files=MAX_FILES, on_space=on_space()
    )


def _marked(
    shown: list[Any], request: ScoreRequest, needs: Sequence[str] = (), hints: Sequence[str] = (), threshold: str = ""
) -> list[Any]:
    """Tell the form which request this answers, the fields that it needs or only names, and a chosen threshold."""
    html, *downloads = shown
    facts = {"answers": str(request.number), "needs": " ".join(needs), "hints": " ".join(hints), "threshold": threshold}
    attributes = " ".join(f'data-{name}="{escape(value)}"' for name, value in facts.items())
    return [f"<div {attributes}>{html}</div>", *downloads]


def _answer(view: ResultView, request: ScoreRequest) -> list[Any]:
    if request.example in EXAMPLES:
        return _marked(view.show(example_report(request.example), EXAMPLES[request.example].explanation), request)
    if not request.has_predictions:
        waiting = "Now upload or paste predictions for those pairs." if request.pairs else ""
        return _marked(view.tell(waiting, "note"), request)
    if len(request.files) > 1 and not request.several:
        question = f"Say above whether these {len(request.files)} files are seeds or systems."
        return _marked(view.tell(question, "note"), request, needs=["several"])
    try:
        result = request.result()
    except HansError as error:
        return _marked(view.tell(error.message), request, needs=error.message.options)
    hints = [option for warning in result.warnings for option in Message(warning).options]
    chosen = result.chosen_threshold if isinstance(result, Report) else None
    return _marked(view.show(result), request, hints=hints, threshold=str(chosen.threshold) if chosen else "")


def _add_score_route(view: ResultView) -> None:
    def route(*inputs: Any) -> list[Any]:
        paths, text, order, column, partial = inputs
        request = ScoreRequest(
            files=[Upload(path=path, name=Path(path).name) for path in paths or ()],
            several="seeds",
            pasted=text or "",
            options={"label_order": order, "prediction_column": column, "partial": partial},
        )
        if not request.has_predictions:
            return view.tell("There is nothing to score. Upload a file, or paste predictions.")
        try:
            return view.show(request.result())
        except HansError as error:
            return view.tell(error.message)

    labels = score_fields.FIELD_LABELS
    arguments = [
        gr.File(label="Predictions", file_count="multiple", visible=False),
        gr.Textbox(label="Pasted predictions", visible=False),
        gr.Dropdown(["", *LABEL_ORDERS], label=labels["label_order"], allow_custom_value=True, visible=False),
        gr.Textbox(label=labels["prediction_column"], visible=False),
        gr.Checkbox(label=labels["partial"], visible=False),
    ]
    add_route("score", route, arguments, view.outputs, concurrency_limit=2)


def build() -> None:
    example_report(next(iter(EXAMPLES)))  # now, so that a visitor's first click is answered at once
    script = "\n".join(map(web_file, _SCRIPTS))
    form = gr.HTML(_form_html(), js_on_load=script, elem_id="score-form", apply_default_css=False)
    view = ResultView("score-result", score_fields.FIELD_LABELS)

    def answer(request: str) -> list[Any]:
        return _answer(view, ScoreRequest.model_validate_json(request))

    sent = gr.Textbox(visible=False)
    asking = form.submit(answer, sent, view.outputs, js="() => hansScoreForm.request()", concurrency_limit=2, **LIVE)
    asking.failure(None, js="() => hansScoreForm.fail()")
    _add_score_route(view)
