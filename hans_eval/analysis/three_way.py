"""Accuracy before neutral and contradiction are merged, which is what papers report for SNLI and MultiNLI."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval, across_runs, overall_interval
from hans_eval.runs.run import Run
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, UNPARSED, Array

_THREE = [ENTAILMENT, NEUTRAL, CONTRADICTION]


class ThreeWay(NamedTuple):
    """With several runs, their means, and the counts of all."""

    accuracy: float
    macro_f1: float
    confusion: Mapping[str, Mapping[str, int]]  # by gold label, then by top label
    interval: Interval
    std: float | None = None


def three_way_correct(run: Run) -> Array | None:
    labels = _top_labels(run)
    return None if labels is None else labels == run.data.finest_gold[run.rows]


def _top_labels(run: Run) -> Array | None:
    """None unless both the gold labels and the system have three."""
    decisions = run.decisions
    if run.data.three_way is None:
        return None
    if decisions.order is None and decisions.classes.min() >= 0:
        # Bare ids mean what the gold labels' ids mean, if those are ids.
        gold_order = run.data.vocabulary.convention.order or ()
        return (
            np.array(gold_order)[decisions.classes]
            if len(gold_order) == len(_THREE) and decisions.classes.max() == 2
            else None
        )
    possible = {*np.unique(decisions.top).tolist(), *(decisions.order or ())}
    has_three = {NEUTRAL, CONTRADICTION} <= possible or len(run.reading.answers) == len(_THREE)
    return decisions.top if has_three and NON_ENTAILMENT not in possible else None


def lacks_label_order(run: Run) -> bool:
    """Whether only that stands between a run and its three-way figures."""
    has_three_ids = run.decisions.order is None and run.decisions.classes.max() == 2
    return run.data.three_way is not None and has_three_ids and _top_labels(run) is None


def _macro_f1(counts: Array) -> float:
    hits = counts[_THREE, _THREE]
    sizes = counts.sum(axis=0)[_THREE] + counts.sum(axis=1)[_THREE]
    return float(np.mean(2 * hits[sizes > 0] / sizes[sizes > 0]))


def three_way(runs: Sequence[Run]) -> ThreeWay | None:
    tops = [labels for labels in map(_top_labels, runs) if labels is not None]
    if len(tops) < len(runs):
        return None
    gold = runs[0].data.finest_gold[runs[0].rows].astype(np.intp)
    size = len(LABELS)
    counts = [np.bincount(gold * size + top, minlength=size**2).reshape(size, size) for top in tops]
    total = np.sum(counts, axis=0)
    said = [*_THREE, UNPARSED] if total[:, UNPARSED].any() else _THREE
    accuracies = [float(np.mean(top == gold)) for top in tops]
    intervals = [overall_interval(top == gold, runs[0].strata) for top in tops]
    return ThreeWay(
        accuracy=float(np.mean(accuracies)),
        macro_f1=float(np.mean([_macro_f1(own) for own in counts])),
        confusion={LABELS[row]: {LABELS[column]: int(total[row, column]) for column in said} for row in _THREE},
        interval=across_runs(accuracies, intervals) if runs[1:] else intervals[0],
        std=float(np.std(accuracies, ddof=1)) if runs[1:] else None,
    )
