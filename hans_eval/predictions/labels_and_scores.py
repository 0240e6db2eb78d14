"""Turn a prediction file's label and score columns into decisions."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hans_decisions import Decisions, are_probabilities
from hans_errors import HansError, RowError, quote
from hans_eval.predictions.cross_checks import MIN_AGREEMENT, follows
from hans_eval.predictions.layout import Layout
from hans_eval.runs.run import Answers, Scoring
from hans_eval.tables.cells import as_number, holds_fractions, is_number, mostly
from hans_eval.tables.table import RawTable
from hans_inputs import NAMED, Predictions, parse_label, read_label_order, read_predictions, unpack_named_scores
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT, UNPARSED, Array, Rule


def numbers(cells: Sequence[Any]) -> Array:
    if bool not in set(map(type, cells)):
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except (ValueError, TypeError, OverflowError):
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


def _read_labels(table: RawTable, layout: Layout) -> Predictions | None:
    if layout.labels is None:
        return None
    values = table.columns[layout.labels]
    if holds_fractions(values):
        return read_predictions(numbers(values))
    if mostly(values, is_number):  # ids as text, also "1,0" and "1e+00"
        read = [as_number(value) for value in values]
        values = [v if n is None else int(n) if n.is_integer() else n for v, n in zip(values, read)]
    return read_predictions(values)


def _entailment_from_one(table: RawTable, layout: Layout, order: tuple[int, ...] | None) -> Predictions:
    """P(entailment), from the probability of the label or class that the column is named for."""
    name = str(layout.single_score)
    values = numbers(table.columns[layout.scores[0]])
    read = read_predictions(values)
    label = parse_label(name)
    if name.isdecimal():  # without an order it is taken for entailment, which `guesses` looks into
        label = ENTAILMENT if order is None else order[int(name)] if int(name) < len(order) else None
    if label == ENTAILMENT:
        return read
    is_the_only_other = len(order) == 2 if order and name.isdecimal() else label == NON_ENTAILMENT
    if label is None or not is_the_only_other:
        raise HansError(
            f"{table.name}: {table.title(layout.scores[0])} is named for another label than entailment, and that "
            "leaves P(entailment) open. Add a column for each label."
        )
    return read_predictions((1 - values).round(12))  # so that 1 - 0.9 reaches a threshold of 0.1


def read_scores(table: RawTable, layout: Layout, order: tuple[int, ...] | None) -> Predictions | None:
    if not layout.scores:
        return None
    if layout.single_score:
        return _entailment_from_one(table, layout, order)
    columns = [table.columns[column] for column in layout.scores]
    if len(columns) == 1 and layout.score_names is None:
        return read_predictions(*_score_rows(columns[0]))
    matrix = np.column_stack([numbers(column) for column in columns])
    read = read_predictions(matrix, layout.score_names or ())
    lacks_a_label = read.order and len(read.order) == 2 and NON_ENTAILMENT not in read.order
    if lacks_a_label and not are_probabilities(matrix):
        problem = f"{table.name} has scores for only two of the three labels ({table.titles(layout.scores)})."
        fix = "Add the third column, or name the second non_entailment if the model has two labels."
        raise HansError(problem, fix=fix)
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


def _follow_labels(name: str, labels: Predictions, scores: Predictions, scoring: Scoring, saved: Rule) -> Answers:
    """Where a file has labels and scores, the labels decide, unless another rule than theirs is asked for."""
    order = scoring.label_order
    asked = None if scoring.rule == saved else scoring.rule
    by_label = Answers.of(labels, Scoring(order or scores.order))
    if order is None and scores.order is None:
        order = _order_shown_by(by_label.decisions, scores)
    single = scores.scores is not None and scores.scores.shape[1] == 1
    if single and asked is None:
        return by_label
    if asked is not None and (order or scores.order or single):
        return Answers.of(scores, replace(scoring, label_order=order))
    by_score = Answers.of(scores, replace(scoring, label_order=order, rule=saved))
    said = by_label.decisions
    agreement = np.mean((by_score.decisions.two_way == said.two_way) | (said.two_way == UNPARSED))
    if agreement >= MIN_AGREEMENT:
        names_the_top = (said.top != NON_ENTAILMENT) & (saved == Rule())
        top = np.where(names_the_top, said.top, by_score.decisions.top)
        kept = by_score._replace(decisions=by_score.decisions._replace(two_way=said.two_way, top=top))
        return Answers.of(scores, replace(scoring, label_order=order)) if asked else kept
    ids_of_unknown_order = order is None and scores.order is not None and said.classes.min() >= 0
    if ids_of_unknown_order and follows(said.classes, by_score.decisions.classes):
        return by_score  # the ids only number the classes otherwise
    mismatch = f"In {name}, the labels and the top scores agree on only {agreement:.0%} of the rows."
    if ids_of_unknown_order:
        raise HansError(mismatch, fix="Name the labels or the score columns with <prediction_column>.")
    if asked:
        raise HansError(mismatch, fix="Give <label_order> for the scores.")
    return by_label._replace(doubt=HansError(f"{mismatch} The labels were scored, and the scores left out."))


def read_answers(table: RawTable, layout: Layout, scores: Predictions | None, scoring: Scoring, saved: Rule) -> Answers:
    """`saved` is the rule by which the file's labels were made."""
    labels = _read_labels(table, layout)
    if labels and scores:
        return _follow_labels(table.name, labels, scores, scoring, saved).keeping_unparsed(
            labels.codes == NAMED + UNPARSED
        )
    if scores:
        rule = scoring.rule or saved
        if layout.single_score and rule.threshold is None:
            problem = f"{table.name} has one probability per pair."
            raise HansError(problem, fix="Give a threshold, such as <threshold=0.5>.")
        return Answers.of(scores, replace(scoring, rule=rule))
    assert labels is not None
    return Answers.of(labels, replace(scoring, rule=None if scoring.rule == saved else scoring.rule))
