"""The kinds of measure: how each gets its value and interval, and how a difference in it is tested."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fractions import Fraction
from typing import Protocol, TypeAlias

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_eval.measures.intervals import Estimate, Interval
from hans_eval.measures.outcomes import Measured, Outcomes, of_pairs
from hans_eval.measures.significance import TestResult, auc_test, jackknife_test, paired_test, seeds_test, welch_test
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, Array

Strata: TypeAlias = Sequence[int]


class Method(Protocol):
    @property
    def test_name(self) -> str:
        """Of the test between two single runs. Seeds get Welch's."""

    def measure(self, run: Run, parts: Sequence[Strata]) -> list[Measured | None]:
        """A figure for each part of the set, or None where it does not apply."""

    def test(self, baseline: Sequence[Run], candidate: Sequence[Run]) -> TestResult:
        """Each side is one run, or several seeds, and all have the same pairs."""


@dataclass(frozen=True)
class Share:
    """Of things that are right or wrong."""

    outcomes: Callable[[Run], Outcomes | None]
    test_name = "McNemar's test"

    def measure(self, run: Run, parts: Sequence[Strata]) -> list[Measured | None]:
        outcomes = self.outcomes(run)
        return [outcomes.share(strata) if outcomes else None for strata in parts]

    def test(self, baseline: Sequence[Run], candidate: Sequence[Run]) -> TestResult:
        before, after = (list(filter(None, map(self.outcomes, side))) for side in (baseline, candidate))
        if len(baseline) == 1:
            return paired_test(before[0].right, after[0].right, before[0].units)
        return seeds_test(np.array([seed.right for seed in before]), np.array([seed.right for seed in after]))


def of_label(data: PairSet, strata: Strata, label: int) -> list[int]:
    return [stratum for stratum in strata if data.grouping.gold[stratum] == label]


def _across_seeds(method: Method, baseline: Sequence[Run], candidate: Sequence[Run]) -> TestResult | None:
    """None for single runs, and for seeds that are all alike."""
    if len(baseline) == 1:
        return None
    figures = (
        [method.measure(run, [np.unique(run.strata).tolist()])[0] for run in side] for side in (baseline, candidate)
    )
    before, after = (np.array([float(figure.value) for figure in side if figure]) for side in figures)
    return welch_test(before, after)


def _balanced(entailed: Measured | None, other: Measured | None) -> Measured | None:
    if not (entailed and other and entailed.interval and other.interval):
        return None
    value = (Fraction(entailed.value) + Fraction(other.value)) / 2
    both = Estimate(float(entailed.value), entailed.interval).plus(Estimate(float(other.value), other.interval))
    return Measured(value, both.times(1 / 2).interval, entailed.n + other.n)


class BalancedShare:
    """The mean of the accuracies on the two gold labels, which is the AUC of the answers themselves."""

    test_name = "DeLong's test"

    def measure(self, run: Run, parts: Sequence[Strata]) -> list[Measured | None]:
        outcomes = of_pairs(run)
        return [
            _balanced(*(outcomes.share(of_label(run.data, strata, label)) for label in (ENTAILMENT, NON_ENTAILMENT)))
            for strata in parts
        ]

    def test(self, baseline: Sequence[Run], candidate: Sequence[Run]) -> TestResult:
        if tested := _across_seeds(self, baseline, candidate):
            return tested
        old, new = baseline[0], candidate[0]
        entailed = old.gold == ENTAILMENT
        before, after = ((run.correct == entailed).astype(float) for run in (old, new))
        return auc_test(before, after, entailed, old.units)


@dataclass(frozen=True)
class Statistic:
    """Any figure from 0 to 1 that a function computes from a run. It gives None where it does not apply."""

    value: Callable[[Run], float | None]
    paired_test: Callable[[Run, Run], TestResult] | None = None  # where there is a better one than the jackknife
    test_name: str = "the jackknife"
    interval: Callable[[Run], Interval] | None = None

    def _measured(self, run: Run) -> Measured | None:
        value = self.value(run) if len(run.rows) else None
        if value is None:
            return None
        return Measured(value, self.interval(run) if self.interval else None, len(run.rows))

    def measure(self, run: Run, parts: Sequence[Strata]) -> list[Measured | None]:
        return [self._measured(run.take(np.flatnonzero(np.isin(run.strata, strata)))) for strata in parts]

    def test(self, baseline: Sequence[Run], candidate: Sequence[Run]) -> TestResult:
        if tested := _across_seeds(self, baseline, candidate):
            return tested
        old, new = baseline[0], candidate[0]
        if self.paired_test:
            return self.paired_test(old, new)

        def difference(positions: Array) -> float:
            before, after = self._measured(old.take(positions)), self._measured(new.take(positions))
            return float(after.value - before.value) if before and after else math.nan

        return jackknife_test(difference, old.rows if old.units is None else old.units)
