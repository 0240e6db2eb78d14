"""What was right, for each measure that is a share: of pairs, of traps with their twins, or of contrast sets."""

from collections.abc import Sequence
from fractions import Fraction
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hans_eval.data.result_keys import THREE_WAY
from hans_eval.measures.intervals import Interval, overall_interval, stratified_interval
from hans_eval.measures.three_way import three_way_correct, top_labels
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, Array, tally


class Measured(NamedTuple):
    """One figure of one run. A share is exact, so that the mean of seeds meets a gate that it equals."""

    value: Fraction | float
    interval: Interval | None
    n: int


class Outcomes:
    def __init__(self, right: Array, strata: Array, units: Array | None = None) -> None:
        """Each array has a value for each thing that is counted. Things of one unit are no independent evidence."""
        self.right = right
        self.strata = strata
        self.units = units

    def where(self, mask: Array) -> "Outcomes":
        return Outcomes(self.right[mask], self.strata[mask], None if self.units is None else self.units[mask])

    def within(self, strata: Sequence[int]) -> "Outcomes":
        return self.where(np.isin(self.strata, strata))

    @cached_property
    def _counts(self) -> tuple[Array, Array]:
        return tally(self.right, self.strata, int(self.strata.max(initial=0)) + 1)

    def overall(self) -> Measured:
        value = Fraction(int(self.right.sum()), len(self.right))
        return Measured(value, overall_interval(self.right, self.strata, self.units), len(self.right))

    def share(self, strata: Sequence[int]) -> Measured | None:
        """None if nothing is in those strata."""
        present = [stratum for stratum in strata if stratum < len(self._counts[0])]
        right, total = (counts[present] for counts in self._counts)
        if not total.any():
            return None
        if self.units is not None:
            return self.within(strata).overall()
        return Measured(
            Fraction(int(right.sum()), int(total.sum())), stratified_interval(right, total), int(total.sum())
        )


def whole_couples(run: Run) -> tuple[Array, Array]:
    """The positions in a run on probes of the traps, and of their twins."""
    assert run.data.twins is not None
    couples = run.data.twins.couples[run.rows]
    traps, twins = np.flatnonzero(run.gold != ENTAILMENT), np.flatnonzero(run.gold == ENTAILMENT)
    _, among_traps, among_twins = np.intersect1d(couples[traps], couples[twins], return_indices=True)
    return traps[among_traps], twins[among_twins]


def of_pairs(run: Run) -> Outcomes:
    return Outcomes(run.correct, run.strata, run.units)


def by_three_labels(run: Run) -> Outcomes | None:
    right = three_way_correct(run)
    return None if right is None else Outcomes(right, run.strata, run.units)


def of_couples(run: Run) -> Outcomes | None:
    if run.units is None:
        return None
    traps, twins = whole_couples(run)
    return Outcomes(run.correct[traps] & run.correct[twins], run.strata[traps], run.units[traps])


def of_contrast_sets(run: Run) -> Outcomes | None:
    """Not of a sample or a part, in which mostly the small ones would be whole."""
    if run.data.contrast_sets is None or run.sample or run.partial or run.chosen_groups or run.reading.part_of:
        return None
    numbers = run.data.contrast_sets[run.rows]
    hits, sizes = tally(finest_right(run), numbers, int(numbers.max()) + 1)
    return Outcomes((hits == sizes)[sizes > 1], np.zeros(np.count_nonzero(sizes > 1), np.intp))


def is_three_way(run: Run) -> bool:
    """Whether its headline is."""
    return run.data.headline == THREE_WAY and run.takes_top_label and top_labels(run) is not None


def finest_right(run: Run) -> Array:
    """By three labels where the headline is."""
    right = three_way_correct(run) if is_three_way(run) else None
    return run.correct if right is None else right
