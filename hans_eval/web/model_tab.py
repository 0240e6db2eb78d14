"""Run a model on a sample, or on a pair of one's own."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import gradio as gr

from hans_eval.api.run import run
from hans_eval.errors import MissingExtraError, require_extra
from hans_eval.models.predictor import predict_all
from hans_eval.models.predictors import ModelOptions, open_predictor
from hans_eval.web.score_tab import LABEL_ORDERS
from hans_eval.web.views import ReportView, app_data, message_html, on_space, table_html
from hans_scoring import LABELS, HansError, Rule, decide, quote, read_label_order, read_predictions

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall", "google/flan-t5-small")
MAX_SAMPLE = 3000
_MAX_SENTENCE = 500
_PROGRESS = gr.Progress()  # as a default argument, it asks Gradio for a progress bar


def _allowed(model: Any) -> str:
    """The page may name a Hub model, but never a path on the server."""
    name = str(model or "").strip()
    if name in MODELS:
        return name
    if on_space():
        raise HansError(f"{quote(name)} does not run on this Space. Choose one of: {', '.join(MODELS)}.")
    if not re.fullmatch(r"\w[\w.-]{0,95}/\w[\w.-]{0,95}", name, re.ASCII) or Path(name).exists():
        raise HansError(f"{quote(name)} is not a Hub model's name. For a local folder, use `hans-eval run`.")
    return name


def _probabilities(model: str, premise: str, hypothesis: str, order: str | None) -> dict[str, float]:
    if not (premise.strip() and hypothesis.strip()):
        raise HansError("The premise or the hypothesis is empty. Write a sentence for each.")
    with open_predictor(model, ModelOptions(label_order=read_label_order(order))) as predictor:
        scores = read_predictions(predict_all(predictor.predict([(premise, hypothesis)])))
        decisions = decide(scores, predictor.order, Rule())
    assert decisions.order is not None and decisions.probabilities is not None
    return {LABELS[label]: share for label, share in zip(decisions.order, decisions.probabilities[0].tolist())}


def _ask(model: Any, order: str | None, premise: str | None, hypothesis: str | None) -> str:
    try:
        if max(len(premise or ""), len(hypothesis or "")) > _MAX_SENTENCE:
            raise HansError(f"A sentence is over the limit of {_MAX_SENTENCE} characters. Shorten it.")
        probabilities = _probabilities(_allowed(model), premise or "", hypothesis or "", order or None)
    except HansError as error:
        return message_html(error.message)
    ranked = sorted(probabilities.items(), key=lambda item: -item[1])
    table = table_html(["Label", "Probability"], ([label, f"{probability:.1%}"] for label, probability in ranked))
    return f"<p class='hans-total'>The model says: {ranked[0][0]}</p>{table}"


def build() -> None:
    try:
        require_extra("models", "This tab")
    except MissingExtraError as error:
        gr.HTML(message_html(str(error), "note"))
        return
    with gr.Row():
        info = "Models that fit this Space" if on_space() else "Or type the name of any model on the Hub"
        model = gr.Dropdown(
            list(MODELS), label="Model", info=info, allow_custom_value=not on_space(), scale=2, min_width=300
        )
        order = gr.Dropdown(
            [("from the model", ""), *LABEL_ORDERS],
            value="",
            label="The model's label order",
            info="For a model whose labels have no names",
            visible=not on_space(),
            min_width=300,
        )
    with gr.Row():
        with gr.Column():
            premise = gr.Textbox("If the pilot slept, the nurse laughed.", label="Premise", max_length=_MAX_SENTENCE)
            hypothesis = gr.Textbox("The nurse laughed.", label="Hypothesis", max_length=_MAX_SENTENCE)
            ask = gr.Button("Ask about this pair")
            answer = gr.HTML(elem_id="pair-result", padding=False)
        with gr.Column():
            size = gr.Slider(30, MAX_SAMPLE, value=300, step=30, label="Pairs in the sample")
            start = gr.Button("Run on a sample", variant="primary")
    view = ReportView("run-result")

    def on_run(name: Any, label_order: str | None, sample: float, progress: gr.Progress = _PROGRESS) -> list[Any]:
        progress(0, desc="Loading the model")
        try:
            report = run(
                _allowed(name),
                data=app_data().pairs,
                sample=int(min(sample or 1, MAX_SAMPLE)),
                label_order=label_order or None,
                progress=lambda done, total: progress((done, total), desc="Predicting", unit="pairs"),
                distributed=False,
            )
        except HansError as error:
            return view.failure(error)
        return view.show(report)

    # One model at a time, whichever button asked.
    queued: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
    start.click(on_run, [model, order, size], view.outputs, api_name="run", show_progress_on=view.outputs[0], **queued)
    ask.click(_ask, [model, order, premise, hypothesis], answer, api_name="ask", **queued)
