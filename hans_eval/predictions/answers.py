"""Turn a prediction file's label and score columns into decisions."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np

from hans_eval.predictions.cross_checks import MIN_AGREEMENT, follows
from hans_eval.predictions.layout import Layout
from hans_eval.tables.cells import as_number, holds_fractions, is_number, mostly
from hans_eval.tables.table import Table
from hans_scoring import (
    ENTAILMENT,
    LABELS,
    NON_ENTAILMENT,
    Array,
    Decisions,
    HansError,
    Predictions,
    RowError,
    Rule,
    are_probabilities,
    decide,
    quote,
    read_label_order,
    read_predictions,
    unpack_named_scores,
)


def numbers(cells: Sequence[Any]) -> Array:
    if bool not in set(map(type, cells)):
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except (ValueError, TypeError):
            pass
    values = list(map(as_number, cells))
    if None in values:
        row = values.index(None)
        raise RowError("predictions", row, f"{quote(cells[row])} is not a score. Expected a number.")
    return np.array(values, np.float64)


def _score_rows(cells: Sequence[Any]) -> tuple[list[Any], list[str] | None]:
    """Lists, mappings from label to score, or lists that were printed into a CSV cell. With their names."""
    rows = []
    cells, names = unpack_named_scores(list(cells))
    for index, cell in enumerate(cells):
        if isinstance(cell, str):
            values = re.split(r"[\s,]+", cell.strip("[] \t\n"))
        else:
            values = cell if isinstance(cell, list) else []
        row = list(map(as_number, values))
        if not row or None in row:
            raise RowError("predictions", index, f"{quote(cell)} is not a row of scores. Expected numbers.")
        rows.append(row)
    return rows, names


def read_labels(table: Table, layout: Layout) -> Predictions | None:
    if layout.labels is None:
        return None
    values = table.columns[layout.labels]
    if holds_fractions(values):
        return read_predictions(numbers(values))
    if mostly(values, is_number):  # ids as text, also "1,0" and "1e+00"
        read = [as_number(value) for value in values]
        values = [v if n is None else int(n) if n.is_integer() else n for v, n in zip(values, read)]
    return read_predictions(values)


def read_scores(table: Table, layout: Layout) -> Predictions | None:
    if not layout.scores:
        return None
    columns = [table.columns[column] for column in layout.scores]
    if len(columns) == 1 and layout.score_names is None:
        return read_predictions(*_score_rows(columns[0]))
    matrix = np.column_stack([numbers(column) for column in columns])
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


def decide_both(
    name: str, labels: Predictions, scores: Predictions, order: tuple[int, ...] | None, asked: Rule | None, saved: Rule
) -> tuple[Decisions, list[str]]:
    """Where a file has labels and scores, the labels decide, unless a rule is `asked` for. Returns warnings too."""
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
    mismatch = f"In {name}, the labels and the top scores agree on only {agreement:.0%} of the rows."
    if ids_of_unknown_order:
        raise HansError(mismatch, fix="Name the labels or the score columns with <prediction_column>.")
    if asked:
        raise HansError(mismatch, fix="Give <label_order> for the scores.")
    return by_label, [f"{mismatch} The labels were scored, and the scores left out."]
