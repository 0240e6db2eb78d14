"""Tests for a difference between two models, or between two sets of seeds.

They load scipy.special themselves, since a plain score needs none of them, and scipy is heavy.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.measures.intervals import Interval, cluster_effect
from hans_scoring import Array, count_beaten

ALPHA = 0.05
_JACKKNIFE_BLOCKS = 50


class TestResult(NamedTuple):
    p_value: float
    estimate: float  # of the difference
    error: float  # its standard error
    freedom: float | None = None  # for Student's t. None stands for the normal distribution.

    def interval(self, alpha: float = ALPHA) -> Interval:
        from scipy.special import ndtri, stdtrit

        level = 1 - alpha / 2
        half_width = self.error * float(ndtri(level) if self.freedom is None else stdtrit(self.freedom, level))
        return max(-1.0, self.estimate - half_width), min(1.0, self.estimate + half_width)


def _t_test(estimate: float, error: float, freedom: float) -> TestResult:
    from scipy.special import stdtr

    return TestResult(2 * float(stdtr(freedom, -abs(estimate) / error)) if error else 1.0, estimate, error, freedom)


def normal_test(estimate: float, error: float) -> TestResult:
    return TestResult(math.erfc(abs(estimate) / error / math.sqrt(2)) if error else 1.0, estimate, error)


def paired_test(baseline: Array, candidate: Array, units: Array | None = None) -> TestResult:
    """McNemar's exact test on two arrays of right and wrong, with Bonett and Price's adjusted Wald interval.

    With `units`, the counts are first divided by the design effect.
    """
    from scipy.special import bdtr

    changes = candidate.astype(int) - baseline
    effect = 1.0 if units is None else cluster_effect(changes - changes.mean(), units)
    gained, lost = round((changes > 0).sum() / effect), round((changes < 0).sum() / effect)
    p_value = min(1.0, 2 * float(bdtr(min(gained, lost), gained + lost, 0.5))) if gained + lost else 1.0
    size = len(baseline) / effect + 2
    up, down = (gained + 1) / size, (lost + 1) / size
    return TestResult(p_value, up - down, math.sqrt((up + down - (up - down) ** 2) / size))


def welch_test(baseline: Array, candidate: Array) -> TestResult | None:
    """On one figure for each seed. None if no seed differs from another on either side."""
    if not np.ptp(baseline) and not np.ptp(candidate):
        return None
    variances = [float(side.var(ddof=1)) / len(side) for side in (baseline, candidate)]
    error = math.sqrt(sum(variances))
    freedom = error**4 / sum(variance**2 / (len(side) - 1) for variance, side in zip(variances, (baseline, candidate)))
    return _t_test(float(candidate.mean() - baseline.mean()), error, freedom)


def seeds_test(baseline: Array, candidate: Array) -> TestResult:
    """Welch's test on per-seed accuracy. Each array has one row of right and wrong for each seed."""
    before, after = baseline.mean(axis=1), candidate.mean(axis=1)
    if tested := welch_test(before, after):
        return tested
    # Welch's test would claim certainty. A permutation test says what so few seeds can show.
    p_value = 2 / math.comb(len(baseline) + len(candidate), len(baseline)) if before[0] != after[0] else 1.0
    return paired_test(baseline[0], candidate[0])._replace(p_value=p_value)


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's step-down correction for multiple tests."""
    values = np.asarray(p_values, float)
    order = np.argsort(values, kind="stable")
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1.0)


def placements(scores: Array, positive: Array) -> tuple[Array, Array]:
    """For each positive row, and for each negative one, the share of the others that it is ranked rightly against."""
    positives, negatives = scores[positive], scores[~positive]
    return count_beaten(positives, negatives) / len(negatives), count_beaten(-negatives, -positives) / len(positives)


def auc_test(baseline: Array, candidate: Array, entailed: Array, units: Array | None = None) -> TestResult:
    """DeLong's test of two AUCs on the same pairs."""
    changes = np.empty(len(entailed))
    before, after = placements(baseline, entailed), placements(candidate, entailed)
    changes[entailed], changes[~entailed] = after[0] - before[0], after[1] - before[1]
    delta = float(changes[entailed].mean())
    influence = (changes - delta) / np.where(entailed, entailed.sum(), (~entailed).sum())
    error = math.sqrt((influence**2).sum() * (1 if units is None else cluster_effect(influence, units)))
    return normal_test(delta, error)


def jackknife_test(difference: Callable[[Array], float], units: Array) -> TestResult:
    """For any difference that can be computed on some of the rows, or is NaN there. A unit's rows stay together."""
    numbers = np.unique(units, return_inverse=True)[1]
    count = min(_JACKKNIFE_BLOCKS, int(numbers.max()) + 1)
    blocks = np.random.default_rng(0).permutation(numbers.max() + 1)[numbers] % count
    estimate = difference(np.arange(len(units)))
    without_each = [difference(np.flatnonzero(blocks != block)) for block in range(count)]
    error = math.sqrt((count - 1) * np.var(without_each))
    return TestResult(1.0, estimate, math.inf) if math.isnan(error) else _t_test(estimate, error, count - 1)
