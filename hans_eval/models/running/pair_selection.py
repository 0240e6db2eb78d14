"""Which pairs of a set are run: all, some groups, a sample, or as many as an interval needs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from numbers import Real

from hans_errors import HansError, quote
from hans_eval.common.errors import check_whole_number
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import sampler
from hans_eval.measures.chosen_threshold import can_promise
from hans_eval.measures.intervals import margin_of_error
from hans_scoring import Array

# In pairs. A first round that is too small could stop on a lucky streak.
_FIRST_ROUND = 300
_LATER_ROUNDS = 150


@dataclass(frozen=True, kw_only=True)
class PairSelection:
    """Which pairs a run predicts: all, a sample, or rounds until the interval is narrow enough."""

    sample: int | None = None
    margin: float | None = None
    seed: int = 0
    subcases: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_whole_number("The seed", self.seed, 0)
        if self.sample is not None and self.margin is not None:
            raise HansError("A sample size and a margin each decide how many pairs are run. Give one of them.")
        if self.sample is not None:
            check_whole_number("The sample size", self.sample, 1)
        if self.margin is not None and not (isinstance(self.margin, Real) and 0 < self.margin < 0.5):
            raise HansError(f"The margin is {quote(self.margin)}. Expected a fraction between 0 and 0.5, such as 0.01.")

    @property
    def key(self) -> tuple[object, ...]:
        """Part of the name of an unfinished run in the cache, so a field is in it only when it is set."""
        return (self.sample, self.margin, self.seed, *([] if self.subcases is None else [self.subcases]))

    def groups(self, data: PairSet) -> tuple[str, ...]:
        """The chosen groups, or nothing if all are run."""
        chosen = () if self.subcases is None else data.grouping.select(self.subcases)
        return chosen if len(chosen) < len(data.grouping.groups) else ()

    def candidates(self, data: PairSet) -> Array:
        """All rows that may be run. A margin can stop short of them."""
        groups = self.groups(data)
        return data.rows_of(groups) if self.sample is None else sampler(data, self.seed, groups)(self.sample)

    def rows(self, data: PairSet, is_correct: Callable[[Array], Array], rate: float | None = None) -> Array:
        """For a margin, a sample grows until overall accuracy is known well enough, or the pairs run out.

        It also grows until it can promise that rate of false entailments.
        """
        candidates = self.candidates(data)
        if self.margin is None:
            return candidates
        sample = sampler(data, self.seed, self.groups(data))
        size = _FIRST_ROUND
        while True:
            rows = sample(size)
            is_enough = margin_of_error(is_correct(rows), data, rows) <= self.margin and can_promise(data, rows, rate)
            if is_enough or len(rows) == len(candidates):
                return rows
            size = len(rows) + _LATER_ROUNDS
