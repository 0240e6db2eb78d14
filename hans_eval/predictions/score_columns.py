"""Read a prediction file's scores: one for each pair, or one for each label."""

import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from hans_decisions import Decisions, Scoring, decide
from hans_doubts import looks_like_confidence
from hans_errors import Choice, HansError, RowError, quote
from hans_eval.predictions.column_names import score_name
from hans_eval.predictions.label_columns import Answers
from hans_eval.tables.cells import as_number, is_number, with_objects
from hans_eval.tables.raw_table import RawTable
from hans_inputs import SCORED, Predictions, parse_label, read_label_order, read_predictions
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT, UNPARSED, Array, Rule

# A spreadsheet that rounds the scores flips a few close calls. Columns that are mismatched flip many.
_MIN_AGREEMENT = 0.98
_PROBABILITY = ("p", "prob", "probs", "proba", "probability")


def numbers(cells: Sequence[Any]) -> Array:
    values = list(map(as_number, cells))
    if None in values:
        row = values.index(None)
        raise RowError("predictions", row, f"{quote(cells[row])} is not a score. Expected a number.")
    return np.array(values, np.float64)


def _named_label(key: str, order: tuple[int, ...] | None) -> int | None:
    """ENTAILMENT or NON_ENTAILMENT, if a column's name says that it holds the probability of that."""
    kind, name = score_name(key) or ("", "")
    label = parse_label(name)
    if name.isdecimal() and order and int(name) < len(order):
        label = order[int(name)]
        if len(order) == 2 and label != ENTAILMENT:
            label = NON_ENTAILMENT
    if label == ENTAILMENT and not kind.startswith("log"):
        return label
    return label if label == NON_ENTAILMENT and kind in _PROBABILITY else None


def _score_meanings(low: float, high: float, rule: Rule) -> list[Choice]:
    if low >= 0 and high <= 1:
        middle = 0.5
    elif low < 0 < high:
        middle = 0
    else:
        middle = float(f"{(low + high) / 2:.2g}")
    threshold = {"threshold": middle} if rule.threshold is None else {}
    return [Choice({"score_of": label, **threshold}, f"the score rises with {label}") for label in LABELS[:2]]


def from_single_score(table: RawTable, column: int, scoring: Scoring, is_named: bool) -> Answers:
    """With `is_named`, fractions are P(entailment) by convention, unless the column's name has a label in it."""
    values = numbers(table.columns[column])
    if not (is_finite := np.isfinite(values)).all():
        raise RowError(
            "predictions", int(is_finite.argmin()), "the score is not finite. Correct it, or leave it empty."
        )
    rule = scoring.rule or Rule()
    if rule.score_of is not None:
        return Answers(decide(Predictions(np.full(len(values), SCORED), values[:, None]), None, rule), [column])

    key = table.keys[column]
    low, high = float(values.min()), float(values.max())
    label = _named_label(key, scoring.label_order)
    is_probability = (
        low >= 0 and high <= 1 and (label is not None or (is_named and (key == "0" or not score_name(key))))
    )
    meanings = _score_meanings(low, high, rule)
    if is_probability and rule.threshold is not None:
        fractions = (1 - values).round(12) if label == NON_ENTAILMENT else values  # so that 1 - 0.9 reaches 0.1
        decisions = decide(read_predictions(fractions), None, rule, scoring.scores)
        return Answers(decisions if label is None else decisions._replace(by_convention=""), [column], meanings)
    if is_probability and label == ENTAILMENT:
        raise HansError(f"{table.title(column)} has one probability per pair.", choices=[Choice({"threshold": 0.5})])
    seen = f"{table.title(column)} has one score per pair, from {low:g} to {high:g}"
    if looks_like_confidence(values):
        fix = "If it is that, give the labels themselves. If not, give <score_of> and <threshold>."
        raise HansError(f"{seen}, like the confidence in the top label.", fix=fix)
    fix = "A loss, or the confidence in whichever label was on top, cannot be scored."
    raise HansError(f"{seen}, and nothing says of which label.", fix=fix, choices=meanings)


def _score_row(cell: Any) -> Any:
    """From a list, or from one that numpy printed without commas."""
    values = re.split(r"[\s,]+", cell.strip("[] \t\n")) if isinstance(cell, str) else cell
    is_text = isinstance(values, list) and values and isinstance(values[0], str) and all(map(is_number, values))
    return list(map(as_number, values)) if is_text else cell


def _read_scores(table: RawTable, columns: Sequence[int]) -> Predictions:
    if len(columns) == 1:
        return read_predictions(list(map(_score_row, with_objects(table.columns[columns[0]]))))
    matrix = np.column_stack([numbers(table.columns[column]) for column in columns])
    names = [score_name(table.keys[column]) for column in columns]
    return read_predictions(matrix, [name[1] for name in names if name] if all(names) else ())


def _order_named_by(labels: Decisions, scores: Predictions) -> tuple[int, ...] | None:
    """The label names beside the scores name their columns, by where the top score is."""
    if scores.scores is not None and labels.classes.max() < 0:
        top = scores.scores.argmax(axis=1)
        votes = [np.bincount(labels.top[top == column], minlength=1) for column in range(scores.scores.shape[1])]
        with suppress(HansError):
            return read_label_order(
                [LABELS[int(counts.argmax()) if counts.any() else NON_ENTAILMENT] for counts in votes]
            )
    return None


def _beside_labels(said: Decisions, scores: Predictions, scoring: Scoring, saved: Rule) -> Decisions:
    """The labels decide, unless another rule than theirs is asked for. Scores that agree with them are kept."""
    stated = scoring.label_order or scores.order
    order = stated or _order_named_by(said, scores)
    by_score = decide(scores, order, saved, scoring.scores)
    agreement = np.mean((by_score.two_way == said.two_way) | (said.two_way == UNPARSED))
    if scoring.rule and scoring.rule != saved:
        if not stated and agreement < _MIN_AGREEMENT:
            problem = f"the labels and the top scores agree on only {agreement:.0%} of the rows."
            raise HansError(problem, fix="Give <label_order> for the scores.")
        return decide(scores, order, scoring.rule, scoring.scores).keeping_unparsed(said.two_way == UNPARSED)
    if said.by_convention == "ids" and scores.order:
        couples = set(zip(said.classes.tolist(), by_score.classes.tolist()))
        ids, named_classes = {class_id for class_id, _ in couples}, {named for _, named in couples}
        is_one_to_one = len(ids) == len(couples) and len(named_classes) == len(couples)
        if is_one_to_one:
            return by_score  # the ids only number the named classes
    if agreement < _MIN_AGREEMENT:
        return said
    names_the_top = ((said.top != NON_ENTAILMENT) & (saved == Rule())) | (said.top == UNPARSED)
    top = np.where(names_the_top, said.top, by_score.top)
    return by_score._replace(two_way=said.two_way, top=top, by_convention=said.by_convention)


def from_scores(
    table: RawTable, columns: Sequence[int], labels: Answers | None, scoring: Scoring, saved: Rule, is_fallback: bool
) -> Answers:
    """`saved` is the rule by which the labels were made. With `is_fallback`, names overrule the label order."""
    scores = _read_scores(table, columns)
    if scores.order and is_fallback:
        scoring = scoring._replace(label_order=None)
    if "logit" in table.keys[columns[0]] and scores.scores is not None and scores.scores.max() > 1:
        scoring = scoring._replace(scores=scoring.scores or "logits")
    if labels is None:
        return Answers(decide(scores, scoring.label_order, scoring.rule or saved, scoring.scores), columns)
    decisions = _beside_labels(labels.decisions, scores, scoring, saved)
    used = labels.columns if decisions is labels.decisions else [*labels.columns, *columns]
    return labels._replace(decisions=decisions, columns=used)
