"""What fixes a generated set. Every pair's id spells it out, so predictions can be scored by id alone."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hans_eval.data.generator.grammar import built_in_grammar, draw
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.errors import check_whole_number
from hans_eval.memory import collector_paused
from hans_scoring import LABELS, HansError, quote

GRAMMAR_VERSION = 1
DEFAULT_PER_SUBCASE = 1000
MAX_PER_SUBCASE = 15_000  # se_understood_object runs out soon after
MAX_SEED = 2**64 - 1

_NAMES, _HEURISTICS = HANS_SUBCASES.names, HANS_SUBCASES.heuristics
_ALL = tuple(range(len(_NAMES)))
_ID = re.compile(r"gen(\d{1,3})-s(\d{1,20})-n(\d{1,9})(?:-m([0-9a-f]{1,8}))?-\d+")


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    per_subcase: int = DEFAULT_PER_SUBCASE
    subcases: tuple[int, ...] = _ALL

    def __post_init__(self) -> None:
        check_whole_number("The seed", self.seed, 0)
        check_whole_number("The size per subcase", self.per_subcase, 1)
        if self.seed > MAX_SEED:
            raise HansError(f"The seed is {self.seed}. Expected at most {MAX_SEED}.")
        if self.per_subcase > MAX_PER_SUBCASE:
            raise HansError(
                f"The size per subcase is {self.per_subcase:,}, but the grammar fills at most "
                f"{MAX_PER_SUBCASE:,} different pairs of each. Ask for fewer."
            )
        if not self.subcases:
            raise HansError("No subcase is left to generate. Choose at least one.")

    @classmethod
    def from_id(cls, pair_id: str) -> Recipe | None:
        if not (match := _ID.fullmatch(pair_id.strip().lower())):
            return None
        if int(match[1]) != GRAMMAR_VERSION:
            raise HansError(f"The id {quote(pair_id)} is from a newer generator. Upgrade hans-eval.")
        chosen = _ALL if match[4] is None else tuple(i for i in _ALL if int(match[4], 16) >> i & 1)
        return cls(int(match[2]), int(match[3]), chosen)

    @property
    def id_prefix(self) -> str:
        mask = "" if self.subcases == _ALL else f"m{sum(1 << i for i in self.subcases):x}-"
        return f"gen{GRAMMAR_VERSION}-s{self.seed}-n{self.per_subcase}-{mask}"

    @collector_paused()
    def pairs(self) -> list[Pair]:
        grammar, prefix = built_in_grammar(), self.id_prefix
        pairs: list[Pair] = []
        for index in self.subcases:
            subcase, heuristic, label = _NAMES[index], _HEURISTICS[index], LABELS[HANS_SUBCASES.gold[index]]
            for template, strings in draw(subcase, grammar[subcase], self.seed, self.per_subcase):
                pair_id = f"{prefix}{len(pairs)}"
                pairs.append(Pair._make([*strings[:2], label, *strings[2:], heuristic, subcase, template, pair_id]))
        return pairs

    @lru_cache(maxsize=1)  # noqa: B019  # or each of many files would make and hold its own copy of the pairs
    def pair_set(self) -> PairSet:
        subcases = np.repeat(np.array(self.subcases, np.int8), self.per_subcase)
        return PairSet("generated", HANS_SUBCASES, subcases, self.pairs, id_prefix=self.id_prefix)


def select_subcases(names: str | Iterable[str] | None) -> set[int]:
    """From names of subcases or heuristics. None means all."""
    chosen = set(_ALL if names is None else ())
    for name in names.split(",") if isinstance(names, str) else names or ():
        wanted = str(name).strip().lower()
        found = {i for i in _ALL if wanted in (_NAMES[i].lower(), _HEURISTICS[i])}
        if not found:
            raise HansError(
                f"{quote(name)} is not a subcase. Expected a heuristic ({', '.join(HANS_SUBCASES.cells)}) or one "
                f"of: {', '.join(_NAMES)}."
            )
        chosen |= found
    return chosen
