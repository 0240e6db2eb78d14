"""Score uploaded or pasted predictions."""

import json
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import Any

import gradio as gr

from hans_errors import HansError, Message, quote
from hans_eval.api.result import Result
from hans_eval.api.score import score
from hans_eval.api.table import table
from hans_eval.tables.cells import as_number
from hans_eval.tables.table import Content
from hans_eval.web.examples import EXAMPLES, example_report
from hans_eval.web.uploads_only import is_upload
from hans_eval.web.views import LABEL_ORDERS, LIVE, UPLOAD_LIMIT_MB, ResultView, add_route, on_space, reveal

MAX_FILES = 20
# The keywords of `score`, with the labels of their fields.
FIELDS = {
    "label_order": "Label order",
    "scores": "Kind of scores",
    "threshold": "Threshold",
    "collapse": "Collapse rule",
    "prediction_column": "Prediction column",
    "id_column": "Id column",
    "answers": "Answer words",
    "answer_pattern": "Answer pattern",
    "data": "Pairs",
    "partial": "Partial",
}
_ASKED = "score"  # in place of an example's name, after a click on the button
_NOTHING_YET = "There is nothing to score yet. Upload a file, paste predictions, or click an example."
_SEVERAL = "These files are"
_SEEDS, _SYSTEMS = "seeds", "systems"


def _uploaded(path: str) -> Content:
    file = Path(path)
    if not (is_upload(path) and file.is_file()):
        raise HansError("That upload is no longer on the server. Upload it again.")
    return Content(file.name, file.read_bytes())


def _sources(paths: list[str] | None, pasted: str | None) -> list[Content]:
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
    return sources


def _keywords(values: Mapping[str, Any]) -> dict[str, Any]:
    given = {name: value.strip() if isinstance(value, str) else value for name, value in values.items()}
    given = {name: value for name, value in given.items() if value}
    if given.get("data", "official") not in ("official", "generated"):  # anything else would be a path on the server
        raise HansError("The pairs are official or generated.")
    if "answer_pattern" in given and on_space():  # a slow one would stall the page for everyone
        raise HansError("A public Space runs no visitor's pattern. Use the command line.")
    if "threshold" in given:
        if (threshold := as_number(given["threshold"])) is None:
            raise HansError(f"The threshold is {quote(given['threshold'])}. Expected a number from 0 to 1.")
        given["threshold"] = threshold
    return given | {"doubtful_order": "error"}


def _result(sources: list[Content], kind: str | None, values: Mapping[str, Any]) -> Result:
    if len(sources) == 1 or kind == _SEEDS:
        return score(*sources, **_keywords(values))
    names = [Path(source.name).stem for source in sources]
    unique = [name if names.count(name) == 1 else f"{name} ({number})" for number, name in enumerate(names, 1)]
    return table(dict(zip(unique, sources)), **_keywords(values))


def _failure(path: str, values: Mapping[str, Any]) -> HansError | None:
    try:
        score(_uploaded(path), **_keywords(values))
    except HansError as error:
        return error
    return None


def _replace_bad_files(paths: list[str] | None, earlier: list[str], *values: Any) -> tuple[Any, list[str]]:
    """New files take the place of earlier ones that could not be scored, unless both only wait for an option."""
    paths = paths or []
    if not set(paths) & set(earlier) or set(paths) <= set(earlier) or len(paths) > MAX_FILES:
        return gr.skip(), paths
    failures = {path: error for path in paths if (error := _failure(path, dict(zip(FIELDS, values))))}
    are_sound = set(failures) <= set(earlier)
    bad = [path for path, error in failures.items() if path in earlier and (are_sound or not error.message.options)]
    if not bad:
        return gr.skip(), paths
    gr.Info(escape(f"Removed {', '.join(Path(path).name for path in bad)}, which could not be scored."))
    kept = [path for path in paths if path not in bad]
    return kept, kept


def _option_fields() -> dict[str, Any]:
    def choice(name: str, default: str, choices: Any, info: str, **more: Any) -> gr.Dropdown:
        return gr.Dropdown([(default, ""), *choices], value="", label=FIELDS[name], info=info, min_width=280, **more)

    def text(name: str, info: str, **more: Any) -> gr.Textbox:
        return gr.Textbox(label=FIELDS[name], info=info, max_lines=1, min_width=280, **more)

    about_order = "What ids 0, 1, 2 or the score columns mean"
    about_pattern = "A regular expression. Not on a public Space."
    with gr.Row():
        return {
            "label_order": choice("label_order", "not needed", LABEL_ORDERS, about_order, allow_custom_value=True),
            "scores": choice("scores", "by their values", ["probabilities", "logits"], "Logits get a softmax"),
            "threshold": text("threshold", "Entailed when P(entailment) is at least this, such as 0.5"),
            "collapse": choice("collapse", "top label", ["sum"], "Sum weighs entailment against the other labels"),
            "prediction_column": text("prediction_column", "A name or number, if the file leaves it open"),
            "id_column": text("id_column", "What says which pair each row is"),
            "answers": text("answers", "In replies, with the word for entailment first, such as A,B"),
            "answer_pattern": text("answer_pattern", about_pattern, interactive=not on_space()),
            "data": choice("data", "by the ids", ["official", "generated"], "For your own, use the command line"),
            "partial": gr.Checkbox(label=FIELDS["partial"], info="Score a file that lacks some pairs", min_width=280),
        }


def _example_buttons() -> dict[str, gr.Button]:
    gr.HTML("<b>See it catch a shortcut.</b> Each of these rules guesses whether a pair is entailed:", padding=False)
    buttons: dict[str, gr.Button] = {}
    with gr.Row(elem_classes="hans-examples"):
        for name, example in EXAMPLES.items():
            with gr.Column(min_width=0):
                buttons[name] = gr.Button(name, variant="secondary" if buttons else "primary")
                gr.HTML(f"<small>{example.caption}</small>", padding=False)
    return buttons


def build() -> None:
    examples = _example_buttons()
    example_report(next(iter(EXAMPLES)))  # now, so that a visitor's first click is answered at once
    with gr.Row():
        label = f"Or upload predictions, up to {UPLOAD_LIMIT_MB} MB"
        files = gr.File(label=label, file_count="multiple", height=170, elem_id="upload", min_width=280)
        sample = "pairID,prediction\nex0,entailment\nex1,neutral"
        pasted = gr.Textbox(label="Or paste them", lines=5, max_lines=5, placeholder=sample, min_width=280)
    with gr.Accordion("Label order and other options", open=False) as options:
        fields = _option_fields()
    kinds = [("Seeds of one recipe: average them", _SEEDS), ("Different systems: a row for each", _SYSTEMS)]
    kind = gr.Radio(kinds, label=_SEVERAL, visible=False)
    button = gr.Button("Score my predictions")
    view = ResultView("score-result", FIELDS)
    # What was last clicked is an input like the others.
    example = gr.Textbox(visible="hidden")
    known_files = gr.State([])

    def current(chosen: str, paths: list[str] | None, text: str | None, kind: str | None, *values: Any) -> list[Any]:
        name = (chosen or "").partition("#")[0]
        asks = False
        try:
            sources = _sources(paths, text)
            if not sources and name in EXAMPLES:
                shown = view.show(example_report(name), EXAMPLES[name].explanation)
            elif not sources:
                shown = view.tell(_NOTHING_YET * (name == _ASKED), "note")
            elif len(sources) > 1 and not kind:
                question = f"There are {len(sources)} files. Say above whether they are seeds or systems."
                shown = view.tell(question, "note")
            else:
                result = _result(sources, kind, dict(zip(FIELDS, values)))
                shown = view.show(result)
                asks = any(Message(warning).options for warning in result.warnings)
        except HansError as error:
            shown = view.tell(error.message)
            asks = bool(error.message.options)
        several = gr.update(visible=len(paths or ()) > 1)
        if kind and not several["visible"]:  # the next files may be of the other kind
            several["value"] = None
        return [*shown, gr.Accordion(open=True) if asks else gr.skip(), several]

    # One event for all the inputs, so that an earlier answer can never arrive after a later one.
    inputs: list[Any] = [example, files, pasted, kind, *fields.values()]
    settings = LIVE | {"show_progress": "minimal", "show_progress_on": view.html, "concurrency_limit": 2}
    triggers = [field.change for field in inputs]
    reveal(gr.on(triggers, current, inputs, [*view.outputs, options, kind], **settings), view.element_id)
    for name, one in examples.items():  # with the time, so that a second click is a change too
        cleared = "files?.length ? null : {__type__: 'update'}, ''"  # emptying no files would be a change too
        script = f"(files) => [{json.dumps(name)} + '#' + Date.now(), {cleared}]"
        one.click(None, files, [example, files, pasted], js=script)
    gr.on([files.upload, pasted.input], None, None, example, js="() => ''")
    button.click(None, None, example, js=f"() => '{_ASKED}#' + Date.now()")
    files.upload(_replace_bad_files, [files, known_files, *fields.values()], [files, known_files], **LIVE)

    def route(*inputs: Any) -> list[Any]:
        paths, text, order, column, partial = inputs
        try:
            if not (sources := _sources(paths, text)):
                raise HansError("There is nothing to score. Upload a file, or paste predictions.")
            values = {"label_order": order, "prediction_column": column, "partial": partial}
            return view.show(_result(sources, _SEEDS, values))
        except HansError as error:
            return view.tell(error.message)

    released = [fields[name] for name in ("label_order", "prediction_column", "partial")]
    add_route("score", route, [files, pasted, *released], view.outputs, concurrency_limit=2)
