"""95% intervals for accuracy."""

from __future__ import annotations

import math
from typing import TypeAlias

import numpy as np

from hans_eval.data.pairs import Grouping
from hans_scoring import Array, tally

Interval: TypeAlias = tuple[float, float]

Z_95 = 1.959963984540054


def stratified_interval(right: Array, total: Array) -> Interval:
    """Agresti-Coull over strata, with its z² pseudo-examples shared among them.

    With one stratum this is the usual Agresti-Coull interval. With many small ones, the variance's
    denominator tends to n - 1, without which the interval would be too narrow.
    """
    right, total = right[total > 0], total[total > 0]
    strata, weights = len(total), total / total.sum()
    adjusted_total = total + Z_95**2 / strata
    rate = (right + Z_95**2 / (2 * strata)) / adjusted_total
    variance = float((weights**2 * rate * (1 - rate) / (adjusted_total - 1 + 1 / strata)).sum())
    center, half_width = float((weights * rate).sum()), Z_95 * math.sqrt(variance)
    observed = float(right.sum() / total.sum())
    return max(0.0, min(observed, center - half_width)), min(1.0, max(observed, center + half_width))


def key_intervals(correct: Array, strata: Array, grouping: Grouping) -> dict[str, Interval]:
    right, total = tally(correct, strata, len(grouping.names))
    return {key: stratified_interval(right[i], total[i]) for key, i in grouping.keys.items() if total[i].any()}


def margin_of_error(correct: Array, strata: Array) -> float:
    """Half the width of the interval for overall accuracy."""
    low, high = stratified_interval(*tally(correct, strata, int(strata.max()) + 1))
    return (high - low) / 2


def across_runs(values: list[float], within: list[Interval]) -> Interval:
    """Student's t interval for the mean of several runs, and never narrower than an average run's own."""
    from scipy.special import stdtrit

    mean = float(np.mean(values))
    half_width = float(stdtrit(len(values) - 1, 0.975) * np.std(values, ddof=1) / math.sqrt(len(values)))
    low, high = np.mean(within, axis=0).tolist()
    return max(0.0, min(low, mean - half_width)), min(1.0, max(high, mean + half_width))
