"""Tests for a difference between two models, or between two sets of seeds.

They use scipy.special, because scipy.stats takes a second to import.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval, cluster_effect
from hans_scoring import Array

ALPHA = 0.05


class TestResult(NamedTuple):
    p_value: float
    interval: Interval


def _around(center: float, half_width: float) -> Interval:
    return max(-1.0, center - half_width), min(1.0, center + half_width)


def paired_test(baseline: Array, candidate: Array, alpha: float, units: Array | None = None) -> TestResult:
    """McNemar's exact test on two arrays of right and wrong, with Bonett and Price's adjusted Wald interval.

    With `units`, the counts are first divided by the design effect.
    """
    from scipy.special import bdtr, ndtri

    changes = candidate.astype(int) - baseline
    effect = 1.0 if units is None else cluster_effect(changes - changes.mean(), units)
    gained, lost = round((changes > 0).sum() / effect), round((changes < 0).sum() / effect)
    p_value = min(1.0, 2 * float(bdtr(min(gained, lost), gained + lost, 0.5))) if gained + lost else 1.0
    size = len(baseline) / effect + 2
    up, down = (gained + 1) / size, (lost + 1) / size
    error = math.sqrt((up + down - (up - down) ** 2) / size)
    return TestResult(p_value, _around(up - down, float(ndtri(1 - alpha / 2)) * error))


def seeds_test(baseline: Array, candidate: Array, alpha: float) -> TestResult:
    """Welch's test on per-seed accuracy. Each array has one row of right and wrong for each seed."""
    from scipy.special import stdtr, stdtrit

    counts = baseline.sum(axis=1), candidate.sum(axis=1)
    pairs = baseline.shape[1]
    delta = float(counts[1].mean() - counts[0].mean()) / pairs
    variances = [float(side.var(ddof=1)) / len(side) / pairs**2 for side in counts]
    if not any(variances):
        # Welch's test would claim certainty. A permutation test says what so few seeds can show.
        p_value = 2 / math.comb(len(baseline) + len(candidate), len(baseline)) if delta else 1.0
        return TestResult(p_value, paired_test(baseline[0], candidate[0], alpha).interval)
    error = math.sqrt(sum(variances))
    freedom = error**4 / sum(variance**2 / (len(side) - 1) for variance, side in zip(variances, counts))
    p_value = 2 * float(stdtr(freedom, -abs(delta) / error))
    return TestResult(p_value, _around(delta, float(stdtrit(freedom, 1 - alpha / 2)) * error))


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's step-down correction for multiple tests."""
    values = np.asarray(p_values, float)
    order = np.argsort(values, kind="stable")
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1.0)
