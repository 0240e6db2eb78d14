"""Tests for a difference between two models, or between two sets of seeds.

They load scipy.special themselves, since a plain score needs none of them, and scipy is heavy.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.measures.intervals import Z_95, Interval, cluster_effect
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


def welch_test(baseline: Array, candidate: Array, alpha: float) -> TestResult | None:
    """On one figure for each seed. None if no seed differs from another on either side."""
    from scipy.special import stdtr, stdtrit

    if not np.ptp(baseline) and not np.ptp(candidate):
        return None
    delta = float(candidate.mean() - baseline.mean())
    variances = [float(side.var(ddof=1)) / len(side) for side in (baseline, candidate)]
    error = math.sqrt(sum(variances))
    freedom = error**4 / sum(variance**2 / (len(side) - 1) for variance, side in zip(variances, (baseline, candidate)))
    p_value = 2 * float(stdtr(freedom, -abs(delta) / error))
    return TestResult(p_value, _around(delta, float(stdtrit(freedom, 1 - alpha / 2)) * error))


def seeds_test(baseline: Array, candidate: Array, alpha: float) -> TestResult:
    """Welch's test on per-seed accuracy. Each array has one row of right and wrong for each seed."""
    before, after = baseline.mean(axis=1), candidate.mean(axis=1)
    if tested := welch_test(before, after, alpha):
        return tested
    # Welch's test would claim certainty. A permutation test says what so few seeds can show.
    p_value = 2 / math.comb(len(baseline) + len(candidate), len(baseline)) if before[0] != after[0] else 1.0
    return TestResult(p_value, paired_test(baseline[0], candidate[0], alpha).interval)


def holm(p_values: Sequence[float] | Array) -> Array:
    """Holm's step-down correction for multiple tests."""
    values = np.asarray(p_values, float)
    order = np.argsort(values, kind="stable")
    corrected = np.empty_like(values)
    corrected[order] = np.maximum.accumulate(values[order] * np.arange(len(values), 0, -1))
    return corrected.clip(max=1.0)


def _placements(scores: Array, entailed: Array) -> Array:
    """For each pair, the share of the other label's pairs that it is ranked rightly against. Ties count as half."""
    shares = np.empty(len(scores))
    for own, sign in ((entailed, 1), (~entailed, -1)):
        others = np.sort(sign * scores[~own])
        below = np.searchsorted(others, sign * scores[own]) + np.searchsorted(others, sign * scores[own], "right")
        shares[own] = below / (2 * len(others))
    return shares


def auc_test(baseline: Array, candidate: Array, entailed: Array, units: Array | None = None) -> TestResult:
    """DeLong's test of two AUCs on the same pairs."""
    from scipy.special import ndtr

    changes = _placements(candidate, entailed) - _placements(baseline, entailed)
    delta = float(changes[entailed].mean())
    influence = (changes - delta) / np.where(entailed, entailed.sum(), (~entailed).sum())
    error = math.sqrt((influence**2).sum() * (1 if units is None else cluster_effect(influence, units)))
    return TestResult(2 * float(ndtr(-abs(delta) / error)) if error else 1.0, _around(delta, Z_95 * error))
