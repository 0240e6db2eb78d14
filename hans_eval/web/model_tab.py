"""Run a model on a sample, on a pair of one's own, or on the traps in one's own text."""

import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from threading import Event, Lock
from typing import Any

import gradio as gr

from hans_decisions import decide
from hans_errors import HansError, quote
from hans_eval.api.probe import Probes, probe
from hans_eval.api.result import Result
from hans_eval.api.run import run
from hans_eval.api.score import Report
from hans_eval.errors import MissingExtraError, require_extra
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.options import ModelOptions
from hans_eval.models.predictor import predict_all
from hans_eval.tables.table import Content
from hans_eval.web.views import LABEL_ORDERS, LIVE, ResultView, app_data, message_html, on_space, reveal, table_html
from hans_inputs import read_label_order, read_predictions
from hans_scoring import LABELS, Rule

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall", "google/flan-t5-small")
MAX_SAMPLE = 3000
_MAX_SENTENCE = 500
_MAX_TEXT = 100_000
_MAX_PROBES = 600
_PROGRESS = gr.Progress()  # as a default argument, it asks Gradio for a progress bar
_FIELDS = {"label_order": "The model's label order"}
_HUB_LINK = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/(.+?)(?:/(?:tree|blob)/main\b.*)?/?(?:[?#].*)?"
)
_STOPPED = "The run was stopped."
_one_model = Lock()  # a run that is told to stop needs a moment, and the next must wait for it
_stop_signals: dict[str | None, Event] = {}  # by visitor


def _allowed(model: Any) -> str:
    """The page may name a Hub model, but never a path on the server."""
    name = str(model or "").strip()[:300]
    name = link[1] if (link := _HUB_LINK.fullmatch(name)) else name
    if name in MODELS:
        return name
    if on_space():
        raise HansError(f"{quote(name)} does not run on this Space. Choose one of: {', '.join(MODELS)}.")
    if not re.fullmatch(r"(\w[\w.-]{0,95}/)?\w[\w.-]{0,95}", name, re.ASCII) or Path(name).exists():
        raise HansError(f"{quote(name)} is not a Hub model's name. For a local folder, use `hans-eval run`.")
    return name


def _verdict(model: str, order: str | None, pair: tuple[str, str]) -> str:
    for role, sentence in zip(("premise", "hypothesis"), pair):
        if not 0 < len(sentence.strip()) <= _MAX_SENTENCE:
            raise HansError(f"The {role} has {len(sentence.strip()):,} characters. Write from 1 to {_MAX_SENTENCE}.")
    with _one_model, open_predictor(model, ModelOptions(label_order=read_label_order(order))) as predictor:
        scores = read_predictions(predict_all(predictor.predict([pair])))
        decisions = decide(scores, predictor.order, Rule(), predictor.scores)
    assert decisions.order is not None and decisions.probabilities is not None
    ranked = sorted(zip(decisions.probabilities[0].tolist(), decisions.order), key=lambda item: -item[0])
    table = table_html(["Label", "Probability"], ([LABELS[label], f"{share:.1%}"] for share, label in ranked))
    warnings = "".join(message_html(warning, "warning", _FIELDS) for warning in predictor.warnings)
    says = "In the label order that you chose, the model says" if order else "The model says"
    return f"{warnings}<p class='hans-total'>{says}: {LABELS[ranked[0][1]]}</p>{table}"


def _ask(model: Any, order: str | None, premise: str | None, hypothesis: str | None) -> str:
    try:
        return _verdict(_allowed(model), order or None, (premise or "", hypothesis or ""))
    except HansError as error:
        return message_html(error.message, fields=_FIELDS)


def _advance(progress: gr.Progress, stop: Event, done: int, total: int) -> None:
    if stop.is_set():
        raise HansError(_STOPPED)
    progress((done, total), desc="Predicting", unit="pairs")


def _run(model: Any, order: str | None, sample: float, progress: gr.Progress, stop: Event) -> Report:
    advance = partial(_advance, progress, stop)
    progress(0, desc="Loading the model")
    size = int(min(sample or 1, MAX_SAMPLE))
    pairs = app_data().pairs
    with _one_model:
        return run(
            _allowed(model), data=pairs, sample=size, label_order=order or None, progress=advance, distributed=False
        )


def _probe(model: Any, order: str | None, text: str | None, progress: gr.Progress, stop: Event) -> Probes:
    if not 0 < len((text or "").strip()) <= _MAX_TEXT:
        raise HansError(f"The text has {len((text or '').strip()):,} characters. Paste from 1 to {_MAX_TEXT:,}.")
    progress(0, desc="Reading the text")
    pasted = Content("your text", str(text).encode(errors="replace"))  # a string could be a path on the server
    with _one_model:
        advance = partial(_advance, progress, stop)
        return probe(pasted, model=_allowed(model), sample=_MAX_PROBES, label_order=order or None, progress=advance)


def _stop(request: gr.Request) -> None:
    if signal := _stop_signals.get(request.session_hash):
        signal.set()


def build() -> None:
    try:
        require_extra("models", "This tab")
    except MissingExtraError as error:
        gr.HTML(message_html(str(error), "note"))
        return
    with gr.Row():
        info = "Models that fit this Space" if on_space() else "Or paste the name or link of any model on the Hub"
        model = gr.Dropdown(
            list(MODELS), label="Model", info=info, allow_custom_value=not on_space(), scale=2, min_width=280
        )
        orders: list[Any] = [("from the model", ""), *LABEL_ORDERS]
        info = "For a model whose labels have no names"
        order = gr.Dropdown(
            orders, value="", label=_FIELDS["label_order"], info=info, visible=not on_space(), min_width=280
        )
    with gr.Row():
        with gr.Column(min_width=280):
            premise = gr.Textbox("If the pilot slept, the nurse laughed.", label="Premise", max_lines=5)
            hypothesis = gr.Textbox("The nurse laughed.", label="Hypothesis", max_lines=5)
            ask = gr.Button("Ask about this pair")
            answer = gr.HTML(elem_id="pair-result", padding=False)
        with gr.Column(min_width=280):
            size = gr.Slider(30, MAX_SAMPLE, value=300, step=30, label="Pairs in the sample")
            with gr.Row():
                start = gr.Button("Run on a sample", variant="primary", scale=2)
                stop = gr.Button("Stop", min_width=80)
    about_text = f"English paragraphs from your own documents. Up to {_MAX_PROBES} pairs are made from their sentences."
    text = gr.Textbox(label="Or set the traps in your own text", info=about_text, lines=4, max_lines=8)
    start_probing = gr.Button("See which of its traps the model falls for")
    view = ResultView("run-result", _FIELDS)

    def on_run(
        name: Any, label_order: str | None, sample: float, request: gr.Request, progress: gr.Progress = _PROGRESS
    ) -> list[Any]:
        return stoppable(partial(_run, name, label_order, sample, progress), request)

    def on_probe(
        name: Any, label_order: str | None, pasted: str | None, request: gr.Request, progress: gr.Progress = _PROGRESS
    ) -> list[Any]:
        return stoppable(partial(_probe, name, label_order, pasted, progress), request)

    def stoppable(work: Callable[[Event], Result], request: gr.Request) -> list[Any]:
        signal = _stop_signals[request.session_hash] = Event()
        try:
            return view.show(work(signal))
        except HansError as error:
            return [gr.skip()] * len(view.outputs) if signal.is_set() else view.tell(error.message)
        finally:
            if _stop_signals.get(request.session_hash) is signal:
                del _stop_signals[request.session_hash]

    # First, because a click's later listeners wait for the run.
    show_progress_bar = f"() => document.getElementById('{view.element_id}').scrollIntoView({{block: 'nearest'}})"
    for button in (start, start_probing):
        button.click(None, js=show_progress_bar)

    # One model at a time, whichever button asked.
    queued: dict[str, Any] = {"concurrency_id": "model", "concurrency_limit": 1}
    choices: list[Any] = [model, order, size]
    running = start.click(on_run, choices, view.outputs, api_name="run", show_progress_on=view.html, **queued)
    asking = ask.click(_ask, [model, order, premise, hypothesis], answer, api_name="ask", **queued)
    probing = start_probing.click(
        on_probe, [model, order, text], view.outputs, api_name="probe", show_progress_on=view.html, **queued
    )
    reveal(running, view.element_id)
    reveal(probing, view.element_id)
    reveal(asking, "pair-result")

    model.change(None, None, order, js="() => ''")  # a label order belongs to one model

    # An answer, and one that is on its way, go when their question changes.
    changes = [model.change, order.change]
    gr.on([*changes, premise.change, hypothesis.change], lambda: "", None, answer, cancels=asking, **LIVE)
    gr.on([*changes, size.change, text.change, stop.click], _stop, cancels=[running, probing], **LIVE)
    gr.on([*changes, size.change, text.change], lambda: view.tell(), None, view.outputs, **LIVE)
    stop.click(lambda: view.tell(_STOPPED, "note"), None, view.outputs, **LIVE)
