"""95% intervals for shares."""

import math
from typing import NamedTuple, TypeAlias

import numpy as np

from hans_eval.data.pairs import Grouping, PairSet
from hans_scoring import Array, tally

Interval: TypeAlias = tuple[float, float]

Z_95 = 1.959963984540054


class Estimate(NamedTuple):
    value: float
    interval: Interval

    @property
    def width(self) -> float:
        return self.interval[1] - self.interval[0]

    def times(self, factor: float) -> "Estimate":
        low, high = sorted(factor * end for end in self.interval)
        return Estimate(factor * self.value, (low, high))

    def plus(self, other: "Estimate") -> "Estimate":
        """The sum of two independent estimates, with Zou and Donner's interval, which is known as MOVER."""
        value = self.value + other.value
        ends = zip(self.interval, other.interval)
        below, above = (math.hypot(first - self.value, second - other.value) for first, second in ends)
        return Estimate(value, (value - below, value + above))

    def minus(self, other: "Estimate") -> "Estimate":
        return self.plus(other.times(-1))


def stratified_interval(right: Array, total: Array, effect: float = 1.0) -> Interval:
    """Agresti-Coull over strata, with its z² pseudo-examples shared among them.

    With one stratum this is the usual Agresti-Coull interval. With many small ones, the variance's
    denominator tends to n - 1, without which the interval would be too narrow. `effect` rows count as one.
    """
    right, total = right[total > 0], total[total > 0]
    strata = len(total)
    weights = total / total.sum()
    observed = float(right.sum() / total.sum())
    shrinking = np.clip(total, 1, effect)
    right, total = right / shrinking, total / shrinking
    adjusted_total = total + Z_95**2 / strata
    rate = (right + Z_95**2 / (2 * strata)) / adjusted_total
    variance = float((weights**2 * rate * (1 - rate) / (adjusted_total - 1 + 1 / strata)).sum())
    center = float((weights * rate).sum())
    half_width = Z_95 * math.sqrt(variance)
    return max(0.0, min(observed, center - half_width)), min(1.0, max(observed, center + half_width))


def key_intervals(right: Array, total: Array, grouping: Grouping) -> dict[str, Interval]:
    """From the counts of each stratum."""
    return {key: stratified_interval(right[i], total[i]) for key, i in grouping.keys.items() if total[i].any()}


def cluster_effect(residuals: Array, units: Array) -> float:
    """By how much rows of one unit widen a mean's variance. Where nothing varies, a unit is one row."""
    independent = float((residuals**2).sum())
    if not independent:
        return len(units) / len(np.unique(units))
    return max(1.0, float((np.bincount(units, residuals) ** 2).sum()) / independent)


def overall_interval(correct: Array, strata: Array, units: Array | None = None) -> Interval:
    """With `units`, the rows count for as many independent ones as would vary as much."""
    right, total = tally(correct, strata, int(strata.max()) + 1)
    effect = 1.0 if units is None else cluster_effect(correct - (right / np.maximum(total, 1))[strata], units)
    return stratified_interval(right, total, effect)


def margin_of_error(correct: Array, data: PairSet, rows: Array) -> float:
    low, high = overall_interval(correct, data.strata[rows], data.units(rows))
    return (high - low) / 2


def across_runs(values: list[float], within: list[Interval]) -> Interval:
    """Student's t interval for the mean of several runs, and never narrower than an average run's own."""
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    half_width = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values)))
    low, high = np.mean(within, axis=0).tolist()
    return max(0.0, min(low, mean - half_width)), min(1.0, max(high, mean + half_width))
