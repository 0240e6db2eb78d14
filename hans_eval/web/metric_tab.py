"""The "Try the metric" tab: a few editable scores that show each step of the metric."""

from html import escape
from typing import Any

import gradio as gr

from hans_decisions import are_probabilities, decide
from hans_errors import HansError, Message, RowError
from hans_eval.formats.wording import decimals_to_tell
from hans_eval.predictions.score_columns import numbers
from hans_eval.tables.raw_table import is_blank
from hans_eval.web.markup import message_html, table_html
from hans_eval.web.views import LABEL_ORDERS, LIVE, add_route
from hans_inputs import read_label_order, read_predictions, read_references
from hans_scoring import LABELS, Array, Rule, ScoreKind, breakdown

MAX_ROWS = 100
_THRESHOLD = 0.9
_FIELDS = {"scores": "The scores are", "label_order": "The columns mean"}
_RULES = {
    "Top label": Rule(),
    "Entailment against the sum": Rule("sum"),
    f"P(entailment) at least {_THRESHOLD}": Rule(threshold=_THRESHOLD),
}
_RIGHT, _WRONG = "\u2713 right", "\u2717 wrong"
_START = [
    ["0.9", "0.07", "0.03", "entailment"],
    ["0.1", "0.7", "0.2", "non-entailment"],
    ["0.05", "0.15", "0.8", "non-entailment"],
    ["0.4", "0.3", "0.3", "non-entailment"],
]


def _scores(row: list[float]) -> str:
    """With enough decimals to see which is on top, and whether that outweighs the rest or meets the threshold."""
    top = max(row)
    places = decimals_to_tell(top, *(score for score in row if score != top), 0.5, _THRESHOLD)
    return " / ".join(f"{score:.{places}f}" for score in row)


def _check_sums(scores: Array) -> None:
    """The metric takes rows for probabilities only if they sum to 1, unless it is made to."""
    for at, row in enumerate(scores):
        if not are_probabilities(row[None]):
            problem = f"these are not probabilities, which lie from 0 to 1 and sum to 1. Their sum is {row.sum():g}."
            raise RowError("predictions", at, Message(problem, 'Correct them, or choose "logits" above.'))


def _steps(rows: list[list[Any]], rule_name: str, order: str, kind: ScoreKind | None) -> str:
    filled = {number: row for number, row in enumerate(rows, 1) if not all(map(is_blank, row))}
    if not 0 < len(filled) <= MAX_ROWS or any(len(row) != len(_START[0]) for row in filled.values()):
        return message_html(f"Fill in 1 to {MAX_ROWS} rows, each with three scores and a gold label.")

    *scores, references = map(list, zip(*filled.values()))
    try:
        predictions = read_predictions(list(zip(*map(numbers, scores))))
        gold = read_references(references)
        if kind == "probabilities" and predictions.scores is not None:
            _check_sums(predictions.scores)
        decisions = decide(predictions, read_label_order(order), _RULES[rule_name], kind)
    except HansError as error:
        placed = error.problem.at(f"Row {list(filled)[error.index]}") if isinstance(error, RowError) else error.message
        return message_html(placed, "error", _FIELDS)
    rows_shown = predictions.scores if decisions.probabilities is None else decisions.probabilities
    assert rows_shown is not None
    shown = (
        [_scores(row.tolist()), LABELS[top], LABELS[said], LABELS[truth], _RIGHT if said == truth else _WRONG]
        for row, top, said, truth in zip(rows_shown, decisions.top, decisions.two_way, gold)
    )
    accuracy = breakdown(decisions.two_way, gold)["accuracy"]
    first = "1. Probabilities, by softmax" if decisions.kind == "logits" else f"1. {decisions.kind.title()}, as given"
    table = table_html([first, "2. Top label", "3. Two-way label", "Gold label", "4. Verdict"], shown)
    return f"<p class='hans-total'>Accuracy: {accuracy:.1%}</p>{table}"


def explain(rows: list[list[Any]], rule_name: str) -> str:
    return _steps(rows, rule_name, LABEL_ORDERS[0], None)


def _current(rule_name: str, order: str, kind: ScoreKind, *cells: Any) -> list[str]:
    rows = [list(cells[start : start + len(_START[0])]) for start in range(0, len(cells), len(_START[0]))]
    headings = "".join(f"<b>{escape(name)}</b>" for name in (*order.split(","), "gold label"))
    return [f'<div class="hans-scores">{headings}</div>', _steps(rows, rule_name, order, kind)]


def _row_of_fields(number: int, *cells: str) -> list[Any]:
    *scores, gold = cells
    bare: dict[str, Any] = {"container": False, "min_width": 0}
    with gr.Row(elem_classes="hans-scores"):
        boxes = [gr.Textbox(text, label=f"Pair {number}, score {at}", **bare) for at, text in enumerate(scores, 1)]
        label = f"Pair {number}, gold label"
        return [*boxes, gr.Dropdown(list(LABELS[:2]), value=gold, label=label, filterable=False, **bare)]


def build(_: gr.Blocks) -> None:
    gr.Markdown(
        "NLI models choose among three labels, but HANS has two, so *neutral* and *contradiction* both count as "
        "*non-entailment*. Edit a model's scores for four pairs, and watch each step. Then change what the columns "
        "mean: the wrong label order is the commonest mistake."
    )
    start = [next(iter(_RULES)), LABEL_ORDERS[0], "probabilities", *(cell for row in _START for cell in row)]
    first_headings, first_steps = _current(*start)  # type: ignore[arg-type]
    with gr.Row():
        order = gr.Dropdown(list(LABEL_ORDERS[:3]), label=_FIELDS["label_order"], filterable=False, min_width=300)
        kind = gr.Radio(["probabilities", "logits"], value="probabilities", label=_FIELDS["scores"], min_width=260)
        rule = gr.Radio(list(_RULES), value=start[0], label="From scores to a two-way label", min_width=300)
    with gr.Row():
        with gr.Column(min_width=350, scale=3):
            # Single fields, since a Dataframe lets its rows be sorted, and its columns renamed and deleted.
            with gr.Column(elem_id="metric-input"):
                headings = gr.HTML(first_headings, padding=False)
                cells = [field for number, row in enumerate(_START, 1) for field in _row_of_fields(number, *row)]
            reset = gr.Button("Reset", size="md")
        with gr.Column(min_width=300, scale=4):
            steps = gr.HTML(first_steps, elem_id="metric-steps", padding=False)
    inputs: list[Any] = [rule, order, kind, *cells]
    gr.on([field.change for field in inputs], _current, inputs, [headings, steps], **LIVE)
    reset.click(lambda: start, None, inputs, **LIVE)
    headers = [*LABEL_ORDERS[0].split(","), "gold label"]
    rows = gr.Dataframe(_START, headers=headers, type="array", datatype="str", visible=False)
    add_route("explain", explain, [rows, rule], [steps])
