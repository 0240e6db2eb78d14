"""A small editable table that shows each step of the metric."""

from __future__ import annotations

from typing import Any

import gradio as gr

from hans_eval.analysis.steps import trace
from hans_eval.files.cells import numbers
from hans_eval.files.table import is_blank
from hans_eval.web.common import message_html
from hans_eval.web.tables import table_html
from hans_scoring import HansError, RowError, Rule

MAX_ROWS = 100
_LABELS = ["entailment", "neutral", "contradiction"]
_RULES = {
    "Top label": Rule(),
    "Entailment against the sum": Rule("sum"),
    "P(entailment) at least 0.9": Rule(threshold=0.9),
}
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
    *scores, gold = map(list, zip(*filled.values()))
    try:
        steps, accuracy = trace(list(zip(*map(numbers, scores))), gold, _LABELS, _RULES[rule_name])
    except RowError as error:
        return message_html(f"Row {list(filled)[error.index]}: {error.problem}")
    except HansError as error:
        return message_html(str(error))
    shown = (
        [
            " / ".join(f"{probability:.2f}" for probability in step.probabilities),
            step.top_label,
            step.two_way_label,
            step.gold_label,
            "\u2713 right" if step.two_way_label == step.gold_label else "\u2717 wrong",
        ]
        for step in steps
    )
    header = ["1. Probabilities", "2. Top label", "3. Two-way label", "Gold label", "4. Verdict"]
    return f"{table_html(header, shown)}<p class='hans-total'>Accuracy: {accuracy:.1%}</p>"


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
