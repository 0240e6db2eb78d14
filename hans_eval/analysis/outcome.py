"""One model's decisions on a set of HANS pairs."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_eval.version import __version__
from hans_scoring import SUBCASE_GOLD, Array, Decisions, HansError, Rule, breakdown


class Outcome(NamedTuple):
    name: str
    data: PairSet
    rows: Array  # of `data`, ascending
    decisions: Decisions
    rule: Rule
    sample: int | None = None
    seed: int | None = None
    model: Mapping[str, str] = MappingProxyType({})
    partial: bool = False
    assumed_order: bool = False  # the rows came without ids
    warnings: tuple[str, ...] = ()

    @property
    def subcases(self) -> Array:
        return self.data.subcases[self.rows]

    @property
    def gold(self) -> Array:
        return SUBCASE_GOLD[self.subcases]

    @property
    def correct(self) -> Array:
        return np.asarray(self.decisions.two_way == self.gold)

    @property
    def metrics(self) -> dict[str, float]:
        return breakdown(self.decisions.two_way, self.gold, self.subcases)


def check_same_pairs(outcomes: Sequence[Outcome]) -> None:
    first = outcomes[0]
    for other in outcomes[1:]:
        if other.data.tag != first.data.tag or not np.array_equal(other.rows, first.rows):
            raise HansError(
                f"{first.name} ({len(first.rows):,} pairs of {first.data.tag}) and {other.name} "
                f"({len(other.rows):,} pairs of {other.data.tag}) are not about the same pairs. "
                "Use the same data, sample and seed for all."
            )


def signature(outcomes: Sequence[Outcome]) -> str:
    """One line with all that makes a score comparable."""
    first = outcomes[0]
    fields = {"hans-eval": __version__, "data": first.data.tag, "n": str(len(first.rows))}
    if first.sample is not None:
        fields |= {"sample": str(first.sample), "seed": str(first.seed)}
    if any(outcome.partial for outcome in outcomes):
        fields["partial"] = "yes"
    fields["collapse"] = ",".join(dict.fromkeys(str(outcome.rule) for outcome in outcomes))
    if len(outcomes) > 1:
        fields["runs"] = str(len(outcomes))
    fields |= {key: value for key, value in first.model.items() if all(o.model.get(key) == value for o in outcomes)}
    return "|".join(f"{key}:{' '.join(value.split())}" for key, value in fields.items())
