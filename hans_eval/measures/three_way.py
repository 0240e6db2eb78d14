"""Accuracy before neutral and contradiction are merged, which is what papers report for SNLI and MultiNLI."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_doubts import is_clearly_inverted
from hans_eval.measures.intervals import Interval
from hans_eval.runs.run import Run
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, UNPARSED, Array

_THREE = [ENTAILMENT, NEUTRAL, CONTRADICTION]


class ThreeWay(NamedTuple):
    """With several runs, their means, and the counts of all."""

    accuracy: float
    macro_f1: float
    confusion: Mapping[str, Mapping[str, int]]  # by gold label, then by top label
    interval: Interval | None
    std: float | None = None


def three_way_correct(run: Run) -> Array | None:
    labels = top_labels(run)
    return None if labels is None else labels == run.data.finest_gold[run.rows]


def _look_swapped(labels: Array, gold: Array) -> bool:
    """Whether neutral and contradiction are clearly each taken for the other."""
    both_reject = (labels != ENTAILMENT) & (gold != ENTAILMENT)
    return is_clearly_inverted(labels[both_reject] == NEUTRAL, gold[both_reject] == NEUTRAL)


def _labels_of_bare_ids(run: Run) -> Array | None:
    """They mean what the gold labels' ids mean, if the predictions bear that out."""
    gold_order = run.data.vocabulary.convention.order or ()
    if len(gold_order) != len(_THREE) or run.decisions.classes.max() < 2:
        return None
    labels = np.array(gold_order)[run.decisions.classes]
    return None if run.is_checked and _look_swapped(labels, run.data.finest_gold[run.rows]) else labels


def top_labels(run: Run) -> Array | None:
    """None unless both the gold labels and the system have three."""
    decisions = run.decisions
    if run.data.three_way is None:
        return None
    if decisions.order is None and decisions.classes.min() >= 0:
        return _labels_of_bare_ids(run)
    possible = {*np.unique(decisions.top).tolist(), *(decisions.order or ())}
    has_three = {NEUTRAL, CONTRADICTION} <= possible or len(run.reading.answers) == len(_THREE)
    return decisions.top if has_three and NON_ENTAILMENT not in possible else None


def lacks_label_order(run: Run) -> bool:
    """Whether only that stands between a run and its three-way figures."""
    has_three_ids = run.decisions.order is None and run.decisions.classes.max() == 2
    return run.data.three_way is not None and has_three_ids and top_labels(run) is None


def _counts(run: Run) -> Array:
    """By gold label, then by top label."""
    size = len(LABELS)
    gold = run.data.finest_gold[run.rows].astype(np.intp)
    return np.bincount(gold * size + np.asarray(top_labels(run)), minlength=size**2).reshape(size, size)


def macro_f1(run: Run) -> float | None:
    if top_labels(run) is None:
        return None
    counts = _counts(run)
    hits = counts[_THREE, _THREE]
    sizes = counts.sum(axis=0)[_THREE] + counts.sum(axis=1)[_THREE]
    return float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0]))


def confusion(runs: Sequence[Run]) -> dict[str, dict[str, int]]:
    total = np.sum(list(map(_counts, runs)), axis=0)
    said = [*_THREE, UNPARSED] if total[:, UNPARSED].any() else _THREE
    return {LABELS[row]: {LABELS[column]: int(total[row, column]) for column in said} for row in _THREE}
