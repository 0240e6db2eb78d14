"""Whether a system is right as often as its probabilities say: the expected calibration error of Guo et al. (2017)."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.measures.intervals import Z_95, Interval, cluster_effect, stratified_interval
from hans_eval.measures.outcomes import finest_right, is_three_way
from hans_eval.measures.significance import TestResult, normal_test
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, UNPARSED, Array

BINS = 15


class Bin(NamedTuple):
    """The pairs whose predicted label has a probability above `low`, and up to `high`."""

    low: float
    high: float
    n: int
    confidence: float
    accuracy: float
    interval: Interval


class _Calibration:
    """Each array has a value for each pair. One without an answer has no confidence, and counts for nothing."""

    def __init__(self, run: Run) -> None:
        probabilities, entailment = run.decisions.probabilities, run.decisions.entailment_probability
        assert probabilities is not None and entailment is not None
        two_way = np.where(run.decisions.two_way == ENTAILMENT, entailment, 1 - entailment)
        self.confidence = (probabilities.max(axis=1) if is_three_way(run) else two_way).astype(float).clip(0, 1)
        self.right = finest_right(run)
        is_answered = run.decisions.two_way != UNPARSED
        self.weights = is_answered / np.count_nonzero(is_answered)
        self.bins = np.digitize(self.confidence, np.arange(1, BINS) / BINS, right=True)
        self._units = run.units
        self._errors = self.right - self.confidence
        self._gaps = self._by_bin(self._errors * self.weights)  # each times its bin's share
        self.value = float(np.abs(self._gaps).sum())

    def _by_bin(self, values: Array) -> Array:
        return np.bincount(self.bins, values, BINS)

    @property
    def influence(self) -> Array:
        """Each pair's part in the error's deviation from its mean."""
        return np.asarray((np.sign(self._gaps)[self.bins] * self._errors - self.value) * self.weights)

    def effect(self, influence: Array) -> float:
        return 1.0 if self._units is None else cluster_effect(influence, self._units)

    @property
    def variances(self) -> Array:
        """Of each bin's gap. Where all of a bin's pairs are right or wrong, its confidence still gives one."""
        shares = self._by_bin(self.weights)
        mean_errors = (self._gaps / np.where(shares > 0, shares, 1))[self.bins]
        observed = self._by_bin(((self._errors - mean_errors) * self.weights) ** 2)
        expected = self._by_bin(self.confidence * (1 - self.confidence) * self.weights**2)
        return np.asarray(np.maximum(observed, expected) * self.effect(self.influence))

    @property
    def noise(self) -> float:
        """The error that chance alone gives a system that is perfectly calibrated."""
        return math.sqrt(2 / math.pi) * float(np.sqrt(self.variances).sum())


def _applies_to(run: Run) -> bool:
    return run.decisions.probabilities is not None and bool((run.decisions.two_way != UNPARSED).any())


def calibration_error(run: Run) -> float | None:
    return _Calibration(run).value if _applies_to(run) else None


def calibration_interval(run: Run) -> Interval:
    """Chance only ever adds to the error, so the interval reaches further down."""
    found = _Calibration(run)
    half_width = Z_95 * math.sqrt(max(found.variances.sum(), (found.influence**2).sum()))
    return max(0.0, found.value - found.noise - half_width), min(1.0, found.value + half_width)


def calibration_test(baseline: Run, candidate: Run) -> TestResult:
    """By the delta method. Chance adds more to the side that fills more bins, which must not pass for a difference."""
    before, after = _Calibration(baseline), _Calibration(candidate)
    influence = after.influence - before.influence
    error = math.sqrt((influence**2).sum() * before.effect(influence))
    return normal_test(after.value - before.value, error + abs(after.noise - before.noise) / Z_95)


def reliability(runs: Sequence[Run]) -> list[Bin]:
    """The bins that have pairs. Several runs are pooled, and an interval is that of an average one."""
    found = list(map(_Calibration, runs))
    bins, confidence, right = (
        np.concatenate([getattr(one, name)[one.weights > 0] for one in found])
        for name in ("bins", "confidence", "right")
    )
    filled = []
    for number in np.unique(bins).tolist():
        inside = bins == number
        accuracy, n = float(right[inside].mean()), math.ceil(inside.sum() / len(runs))
        interval = stratified_interval(np.array([accuracy * n]), np.array([n]))
        filled.append(Bin(number / BINS, (number + 1) / BINS, n, float(confidence[inside].mean()), accuracy, interval))
    return filled
