"""A small editable table that shows each step of the metric."""

from __future__ import annotations

from typing import Any

import gradio as gr

from hans_eval.predictions.answers import numbers
from hans_eval.tables.table import is_blank
from hans_eval.web.views import message_html, table_html
from hans_scoring import (
    LABELS,
    HansError,
    RowError,
    Rule,
    breakdown,
    decide,
    describe_scores,
    read_label_order,
    read_predictions,
    read_references,
)

MAX_ROWS = 100
_LABELS = ["entailment", "neutral", "contradiction"]
_RULES = {
    "Top label": Rule(),
    "Entailment against the sum": Rule("sum"),
    "P(entailment) at least 0.9": Rule(threshold=0.9),
}
_VERDICTS = {True: "\u2713 right", False: "\u2717 wrong"}
_START = [
    ["0.9", "0.07", "0.03", "entailment"],
    ["0.1", "0.7", "0.2", "non-entailment"],
    ["0.05", "0.15", "0.8", "non-entailment"],
    ["0.4", "0.3", "0.3", "non-entailment"],
]


def explain(rows: list[list[Any]], rule_name: str) -> str:
    filled = {number: row for number, row in enumerate(rows, 1) if not all(map(is_blank, row))}
    if not 0 < len(filled) <= MAX_ROWS or any(len(row) != len(_START[0]) for row in filled.values()):
        return message_html(f"Fill in 1 to {MAX_ROWS} rows, each with three scores and a gold label.")
    *scores, references = map(list, zip(*filled.values()))
    try:
        predictions, gold = read_predictions(list(zip(*map(numbers, scores)))), read_references(references)
        decisions = decide(predictions, read_label_order(_LABELS), _RULES[rule_name])
    except RowError as error:
        return message_html(error.problem.at(f"Row {list(filled)[error.index]}"))
    except HansError as error:
        return message_html(error.message)
    assert decisions.probabilities is not None
    shown = (
        [" / ".join(f"{p:.2f}" for p in row), LABELS[top], LABELS[said], LABELS[truth], _VERDICTS[bool(said == truth)]]
        for row, top, said, truth in zip(decisions.probabilities, decisions.top, decisions.two_way, gold)
    )
    accuracy = breakdown(decisions.two_way, gold)["accuracy"]
    header = ["1. Probabilities", "2. Top label", "3. Two-way label", "Gold label", "4. Verdict"]
    kind, _, doubt = describe_scores(predictions, decisions)
    note = doubt.problem.at(f"Row {list(filled)[doubt.index]}") if isinstance(doubt, RowError) else f"Read as {kind}."
    return f"{message_html(note, 'note')}{table_html(header, shown)}<p class='hans-total'>Accuracy: {accuracy:.1%}</p>"


def build() -> None:
    gr.Markdown(
        "NLI models choose among three labels, but HANS has two, so *neutral* and *contradiction* both count as "
        "*non-entailment*. Edit the scores, as probabilities or logits, and watch each step."
    )
    table = gr.Dataframe(
        _START, headers=[*_LABELS, "gold label"], type="array", datatype="str", interactive=True, elem_id="metric-input"
    )
    first_rule = next(iter(_RULES))
    rule = gr.Radio(list(_RULES), value=first_rule, label="From scores to a two-way label")
    steps = gr.HTML(explain(_START, first_rule), elem_id="metric-steps", padding=False)
    gr.on([table.change, rule.change], explain, [table, rule], steps, api_name="explain", show_progress="hidden")
