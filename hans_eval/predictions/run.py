"""One system's answers on some rows of one set. Every way in makes a `Run`, and every analysis takes them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_scoring import Array, Decisions, HansError, Rule, breakdown


class System(NamedTuple):
    """Who answered. What is unknown, or does not apply, is empty."""

    model: str = ""
    revision: str = ""
    dtype: str = ""
    prompt: str = ""  # a hash
    endpoint: str = ""

    def known(self) -> dict[str, str]:
        return {field: value for field, value in self._asdict().items() if value}


class Sample(NamedTuple):
    size: int
    seed: int


class Reading(NamedTuple):
    """How a file, or predictions in memory, were read."""

    id_column: str | None = None
    prediction_columns: tuple[str, ...] = ()
    assumed_order: bool = False  # nothing said which pair each row is


class Run(NamedTuple):
    name: str
    data: PairSet
    rows: Array  # of `data`, ascending
    decisions: Decisions  # with the probabilities, if there are any
    rule: Rule
    system: System = System()
    sample: Sample | None = None
    reading: Reading = Reading()
    partial: bool = False
    warnings: tuple[str, ...] = ()

    @property
    def strata(self) -> Array:
        return self.data.strata[self.rows]

    @property
    def gold(self) -> Array:
        return self.data.gold[self.rows]

    @property
    def correct(self) -> Array:
        return np.asarray(self.decisions.two_way == self.gold)

    @property
    def metrics(self) -> dict[str, float]:
        return breakdown(self.decisions.two_way, self.gold, self.strata, self.data.grouping.keys)

    def covered_by(self, key: str) -> Array:
        """A mask of the rows that count toward a result key."""
        return np.isin(self.strata, self.data.grouping.keys[key])


def check_same_pairs(runs: Sequence[Run]) -> None:
    first = runs[0]
    for other in runs[1:]:
        if other.data.tag != first.data.tag or not np.array_equal(other.rows, first.rows):
            raise HansError(
                f"{first.name} ({len(first.rows):,} pairs of {first.data.tag}) and {other.name} "
                f"({len(other.rows):,} pairs of {other.data.tag}) are not about the same pairs. "
                "Use the same data, sample and seed for all."
            )
