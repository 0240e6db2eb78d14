"""Turn a prediction file's label and score columns into decisions."""

from __future__ import annotations

import numpy as np

from hans_eval.files import cells
from hans_eval.files.gold import MIN_AGREEMENT, follows
from hans_eval.files.layout import OPTION, Layout
from hans_eval.files.table import Table
from hans_scoring import (
    ENTAILMENT,
    LABELS,
    NON_ENTAILMENT,
    Decisions,
    HansError,
    Predictions,
    Rule,
    are_probabilities,
    decide,
    read_label_order,
    read_predictions,
)


def _labels(table: Table, column: int) -> Predictions:
    values = table.columns[column]
    if cells.holds_fractions(values):
        return read_predictions(cells.numbers(values))
    if cells.mostly(values, cells.is_number):  # ids as text, also "1,0" and "1e+00"
        read = [cells.as_number(value) for value in values]
        values = [v if n is None else int(n) if n.is_integer() else n for v, n in zip(values, read)]
    return read_predictions(values)


def _scores(table: Table, layout: Layout) -> Predictions:
    columns = [table.columns[column] for column in layout.scores]
    if len(columns) == 1 and layout.score_names is None:
        return read_predictions(*cells.score_rows(columns[0]))
    matrix = np.column_stack([cells.numbers(column) for column in columns])
    read = read_predictions(matrix, layout.score_names or ())
    lacks_a_label = read.order and len(read.order) == 2 and NON_ENTAILMENT not in read.order
    if lacks_a_label and not are_probabilities(matrix):
        raise HansError(
            f"{table.name} has scores for only two of the three labels ({table.titles(layout.scores)}). Add "
            "the third column, or name the second non_entailment if the model has two labels."
        )
    return read


def _order_shown_by(labels: Decisions, scores: Predictions) -> tuple[int, ...] | None:
    """The order under which the top scores give the file's own label names."""
    if scores.scores is None or scores.scores.shape[1] == 1 or (labels.classes >= 0).any():
        return None
    top = scores.scores.argmax(axis=1)
    names = []
    for column in range(scores.scores.shape[1]):
        votes = np.bincount(labels.top[top == column], minlength=1)
        names.append(LABELS[int(votes.argmax()) if votes.any() else NON_ENTAILMENT])
    try:
        return read_label_order(names)
    except HansError:
        return None


def read_decisions(
    table: Table, layout: Layout, order: tuple[int, ...] | None, asked: Rule | None, saved: Rule
) -> tuple[Decisions, list[str]]:
    """Labels decide where a file has both, unless a rule is `asked` for. Returns warnings too."""
    with table.naming_rows():
        scores = _scores(table, layout) if layout.scores else None
        if layout.labels is None:
            assert scores is not None
            if layout.score_names and len(layout.score_names) == 1 and (asked or saved).threshold is None:
                raise HansError(f"{table.name} has only P(entailment). Give --threshold, such as 0.5.")
            return decide(scores, order, asked or saved), []
        labels = _labels(table, layout.labels)
        if scores is None:
            decisions = decide(labels, order, asked or Rule())
            if order and labels.scores is None and decisions.classes.max() < 0:
                return decisions, [f"The label order has no effect on {table.name}, which has label names."]
            return decisions, []

        by_label = decide(labels, order or scores.order, Rule())
        if order is None and scores.order is None:
            order = _order_shown_by(by_label, scores)
        single = scores.scores is not None and scores.scores.shape[1] == 1
        if single and asked is None:
            return by_label, []
        if asked is not None and (order or scores.order or single):
            return decide(scores, order, asked), []
        by_score = decide(scores, order, saved)
        agreement = np.mean((by_score.two_way == ENTAILMENT) == (by_label.two_way == ENTAILMENT))
        if agreement >= MIN_AGREEMENT:
            return (decide(scores, order, asked) if asked else by_score._replace(two_way=by_label.two_way)), []
    ids_of_unknown_order = order is None and scores.order is not None and by_label.classes.min() >= 0
    if ids_of_unknown_order and follows(by_label.classes, by_score.classes):  # they only number the classes otherwise
        return by_score, []
    mismatch = f"In {table.name}, the labels and the top scores agree on only {agreement:.0%} of the rows."
    if ids_of_unknown_order:
        raise HansError(f"{mismatch} Name the labels or the score columns with {OPTION}.")
    if asked:
        raise HansError(f"{mismatch} Give --label-order for the scores.")
    return by_label, [f"{mismatch} The labels were scored, and the scores left out."]
