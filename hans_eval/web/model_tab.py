"""The "Run a model" tab: on a sample of a set, on a pair of one's own, or on the traps in one's own text."""

import re
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gradio as gr

from hans_errors import HansError, quote
from hans_eval.common.errors import MissingExtraError, counted, require_extra
from hans_eval.common.spacy_pipelines import default_pipeline, not_installed
from hans_eval.data.catalogue.entries import HANS
from hans_eval.web.job_panel import JobPanel
from hans_eval.web.markup import TRAPS_FILE, message_html
from hans_eval.web.model_jobs import MAX_PROBES, MODEL_FIELDS
from hans_eval.web.model_process import ModelProcess
from hans_eval.web.offered_sets import app_data, check_offered
from hans_eval.web.views import LABEL_ORDERS, REPORT_FILES, ResultView, keep_over_reloads, on_space, set_field

MODELS = ("cross-encoder/nli-MiniLM2-L6-H768", "cross-encoder/nli-deberta-v3-xsmall", "google/flan-t5-small")
MAX_SAMPLE = 3000
_SIZES = (30, 60, 150, 300, 600, 1500, MAX_SAMPLE)  # which HANS's 30 subcases share equally
_MAX_ANSWER = 5000
_MAX_TEXT = 100_000
_HUB_LINK = re.compile(
    r"(?:https?://)?(?:www\.)?(?:huggingface\.co|hf\.co)/(.+?)(?:/(?:tree|blob)/main\b.*)?/?(?:[?#].*)?"
)
_KEPT_ORDER = """(model) => {
  const kept = hansKept("run-order");
  return kept?.model === model ? kept.order : "";
}"""
_QUESTION = "Can I cancel my booking, and what does it cost?"
_DOCUMENT = (
    "Bookings can be cancelled free of charge up to 48 hours before arrival. A later cancellation costs a fee of "
    "25 euros. Refunds are paid to the card that was used for the booking."
)
_ANSWER = """Great question! According to the policy:

- You can cancel **free of charge** up to 48 hours before arrival.
- A later cancellation costs a fee of 40 euros.

Let me know if you have any other questions!"""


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


def _within(limit: int, role: str, text: str | None) -> str:
    text = (text or "").strip()
    if not 0 < len(text) <= limit:
        raise HansError(f"The {role} has {counted(len(text), 'character')}. Write from 1 to {limit:,}.")
    return text


def _request(job: str, model: Any, order: str | None, **more: Any) -> dict[str, Any]:
    return {"job": job, "model": _allowed(model), "order": order or None, **more}


def _sample_request(model: Any, order: str | None, size: float | None, name: str) -> dict[str, Any]:
    data = app_data().pairs.kind if check_offered(name) == HANS else name
    return _request("on_sample", model, order, data=data, size=int(min(max(size or 1, 1), MAX_SAMPLE)))


def _pair_request(
    model: Any, order: str | None, document: str | None, answer: str | None, question: str | None
) -> dict[str, Any]:
    document, answer = _within(_MAX_TEXT, "document", document), _within(_MAX_ANSWER, "answer", answer)
    question = _within(_MAX_ANSWER, "question", question) if question and question.strip() else ""
    return _request("on_pair", model, order, document=document, answer=answer, question=question)


def _text_request(model: Any, order: str | None, text: str | None) -> dict[str, Any]:
    return _request("on_text", model, order, text=_within(_MAX_TEXT, "text", text))


def _sample_panel(page: gr.Blocks, process: ModelProcess, model: list[Any]) -> None:
    with gr.Row():
        name = set_field("Set to run", "run-set")
        size = gr.Dropdown(list(_SIZES), value=300, label="Pairs in the sample", elem_id="run-size", filterable=False)
    view = partial(ResultView, "run-result")
    panel = JobPanel(process, "Run on a sample", [*model, size, name], _sample_request, view)
    panel.add_route("run", [*model, gr.Number(300, label=size.label, visible=False)], 3, HANS)
    keep_over_reloads(page, name, size)


def _text_box(text: str, label: str, info: str, element_id: str, lines: int = 3) -> Any:
    size: dict[str, Any] = {"lines": lines, "max_lines": 8, "min_width": 280}
    return gr.Textbox(text, label=label, info=info, elem_id=element_id, elem_classes="hans-kept", **size)


def _pair_panel(page: gr.Blocks, process: ModelProcess, model: list[Any]) -> None:
    question = _text_box(_QUESTION, "Question", "Optional. A short answer, such as yes, needs it.", "run-question", 1)
    with gr.Row():
        document = _text_box(_DOCUMENT, "Document", "Or a premise: what is taken as true", "run-document")
        answer = _text_box(_ANSWER, "Answer", "Or a hypothesis: each claim is checked", "run-answer")
    fields = [*model, document, answer]
    view = partial(ResultView, "pair-result", ())
    JobPanel(process, "Ask about this pair", [*fields, question], _pair_request, view).add_route("ask", fields, 1, "")
    keep_over_reloads(page, document, answer, question)


def _text_panel(page: gr.Blocks, process: ModelProcess, model: list[Any]) -> None:
    require_extra("probe", "Setting traps")
    if not find_spec(default_pipeline()):
        raise not_installed(default_pipeline())
    info = (
        "Paste English paragraphs. A trap rewords one of their sentences so that it no longer follows. "
        f"Up to {MAX_PROBES // 2} are made."
    )
    text = _text_box("", "Your own text", info, "run-text")
    fields = [*model, text]
    view = partial(ResultView, "probe-result", (*REPORT_FILES, TRAPS_FILE))
    JobPanel(process, "See which traps the model falls for", fields, _text_request, view).add_route("probe", fields, 3)
    keep_over_reloads(page, text)


def _model_fields(page: gr.Blocks) -> list[Any]:
    with gr.Row():
        info = "Models that fit this Space" if on_space() else "Or paste the name or link of any model on the Hub"
        wide: dict[str, Any] = {"scale": 2, "min_width": 280, "elem_id": "run-model"}
        model = gr.Dropdown(list(MODELS), label="Model", info=info, allow_custom_value=not on_space(), **wide)
        orders: list[Any] = [("from the model", ""), *LABEL_ORDERS]
        info = "For a model whose labels have no names"
        label = MODEL_FIELDS["label_order"]
        order = gr.Dropdown(orders, value="", label=label, info=info, visible=not on_space(), min_width=280)
    keep_over_reloads(page, model)
    # A label order belongs to the model that it was chosen for, and only until another is chosen.
    order.change(None, [model, order], js="(model, order) => hansKeep('run-order', order ? {model, order} : undefined)")
    for event in (model.change, page.load):
        event(None, model, order, js=_KEPT_ORDER)
    return [model, order]


def build(page: gr.Blocks) -> None:
    try:
        require_extra("models", "This tab")
    except MissingExtraError as error:
        gr.HTML(message_html(str(error), "note"))
        return
    process, model = ModelProcess(), _model_fields(page)
    panels = {"A test set": _sample_panel, "Your own pair": _pair_panel, "Traps in your text": _text_panel}
    for title, build_panel in panels.items():
        with gr.Tab(title):
            try:
                build_panel(page, process, model)
            except MissingExtraError as error:
                gr.HTML(message_html(str(error), "note"))
