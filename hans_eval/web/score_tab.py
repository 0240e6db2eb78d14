"""The Score tab, for uploaded or pasted predictions. The form keeps its state in the browser, and this answers it."""

import json
from collections.abc import Sequence
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr
import jinja2

from hans_errors import HansError, Message
from hans_eval.commands.score.score import Report
from hans_eval.web import score_form_fields
from hans_eval.web.examples import EXAMPLES, example_report
from hans_eval.web.markup import Shown, message_html, refusal_html, shown_result
from hans_eval.web.score_form_fields import FIELD_LABELS, PAIR_FIELDS
from hans_eval.web.score_request import MAX_FILES, ScoreRequest, Upload
from hans_eval.web.views import LABEL_ORDERS, LIVE, UPLOAD_LIMIT_MB, ResultView, add_route, on_space, web_file

# They run as one function, to which Gradio gives `element`, `trigger` and `upload`.
_SCRIPTS = ("score_form_state.js", "score_form_answers.js", "score_form_events.js")


def _form_html() -> str:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(web_file("score_form.html.jinja")).render(
        examples=EXAMPLES, fields=score_form_fields, limit_mb=UPLOAD_LIMIT_MB, max_files=MAX_FILES, on_space=on_space()
    )


def _marked(
    shown: Shown, request: ScoreRequest, needs: Sequence[str] = (), hints: Sequence[str] = (), threshold: str = ""
) -> Shown:
    """Tell the form which request this answers, the fields that it needs or only names, and a chosen threshold."""
    facts = {"answers": str(request.number), "needs": " ".join(needs), "hints": " ".join(hints), "threshold": threshold}
    facts["systems"] = json.dumps(request.system_names)  # by which a refusal's choice names a file
    attributes = " ".join(f'data-{name}="{escape(value)}"' for name, value in facts.items())
    return shown._replace(html=f"<div {attributes}>{shown.html}</div>")


def _with_held_pairs(refusal: Message, request: ScoreRequest) -> Message:
    """Pairs outlast the predictions that they were uploaded for."""
    if not request.pairs or PAIR_FIELDS.keys() & refusal.options:
        return refusal
    note = 'Your own pairs are held. For predictions on HANS or a named set, press "Remove your pairs".'
    return Message(f"{refusal.problem} {note}", refusal.fix, refusal.choices)


def _answer(request: ScoreRequest) -> Shown:
    if request.example in EXAMPLES:
        explanation = EXAMPLES[request.example].explanation
        return _marked(shown_result(example_report(request.example), FIELD_LABELS, explanation), request)
    if not request.has_predictions:
        waiting = message_html("Now upload or paste predictions for those pairs.", "note")
        return _marked(Shown(waiting if request.pairs else ""), request)
    if len(request.files) > 1 and not request.several:
        question = f"Say above whether these {len(request.files)} files are seeds or systems."
        return _marked(Shown(message_html(question, "note")), request, needs=["several"])
    try:
        result = request.result()
    except HansError as error:
        refusal = _with_held_pairs(error.message, request)
        return _marked(Shown(refusal_html(refusal, FIELD_LABELS)), request, needs=refusal.options)
    hints = [option for warning in result.warnings for option in Message(warning).options]
    chosen = result.chosen_threshold if isinstance(result, Report) else None
    threshold = str(chosen.threshold) if chosen else ""
    return _marked(shown_result(result, FIELD_LABELS), request, hints=hints, threshold=threshold)


def _add_score_route(view: ResultView) -> None:
    def route(*inputs: Any) -> dict[Any, Any]:
        paths, text, order, column, partial = inputs
        request = ScoreRequest(
            files=[Upload(path=path, name=Path(path).name) for path in paths or ()],
            several="seeds",
            pasted=text or "",
            options={"label_order": order, "prediction_column": column, "partial": partial},
        )
        if not request.has_predictions:
            return view.show(Shown(message_html("There is nothing to score. Upload a file, or paste predictions.")))
        try:
            return view.show(shown_result(request.result(), FIELD_LABELS))
        except HansError as error:
            return view.show(Shown(message_html(error.message, fields=FIELD_LABELS)))

    arguments = [
        gr.File(label="Predictions", file_count="multiple", visible=False),
        gr.Textbox(label="Pasted predictions", visible=False),
        gr.Dropdown(["", *LABEL_ORDERS], label=FIELD_LABELS["label_order"], allow_custom_value=True, visible=False),
        gr.Textbox(label=FIELD_LABELS["prediction_column"], visible=False),
        gr.Checkbox(label=FIELD_LABELS["partial"], visible=False),
    ]
    add_route("score", route, arguments, view.outputs, concurrency_limit=2)


def build(page: gr.Blocks) -> None:
    example_report(next(iter(EXAMPLES)))  # now, so that a visitor's first click is answered at once
    script = "\n".join(map(web_file, _SCRIPTS))
    form = gr.HTML(_form_html(), js_on_load=script, elem_id="score-form", apply_default_css=False)
    view = ResultView("score-result")

    def answer(request: str) -> dict[Any, Any]:
        return view.show(_answer(ScoreRequest.model_validate_json(request)))

    sent = gr.Textbox(visible=False)
    asking = form.submit(answer, sent, view.outputs, js="() => hansScoreForm.request()", concurrency_limit=2, **LIVE)
    asking.failure(None, js="() => hansScoreForm.fail()")
    page.load(None, js="() => hansScoreForm.resume()")
    _add_score_route(view)
