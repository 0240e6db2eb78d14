"""What fixes a generated set. Every pair's id spells it out, so predictions can be scored by id alone."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from hans_errors import HansError, quote
from hans_eval.common.errors import check_whole_number
from hans_eval.common.memory import collector_paused
from hans_eval.data.generator.grammar import RunOutError, Template, built_in_grammar, draw, grammar_with
from hans_eval.data.generator.words import WordList
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.subcases import HANS_SUBCASES
from hans_scoring import LABELS

GRAMMAR_VERSION = 1
DEFAULT_PER_SUBCASE = 1000
MAX_PER_SUBCASE = 15_000  # se_understood_object runs out soon after
MAX_SEED = 2**64 - 1

_NAMES = HANS_SUBCASES.names
_ALL = tuple(range(len(_NAMES)))
_ID = re.compile(r"gen(\d{1,3})-s(\d{1,20})-n(\d{1,9})(?:-m([0-9a-f]{1,8}))?(?:-w([0-9a-f]{8}))?-\d+")


def word_list_in(pair_id: str) -> str | None:
    """The hash of the user's word list, if the pair was generated from one."""
    return match[5] if (match := _ID.fullmatch(pair_id.lower())) else None


@dataclass(frozen=True)
class Recipe:
    seed: int = 0
    per_subcase: int = DEFAULT_PER_SUBCASE
    subcases: tuple[int, ...] = _ALL
    words: WordList | None = None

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
        if match[5]:
            problem = f"The id {quote(pair_id)} is of a pair from the word list {match[5]}, which the id does not hold."
            raise HansError(problem, fix="Give the file of those pairs as <data>.")
        chosen = _ALL if match[4] is None else tuple(i for i in _ALL if int(match[4], 16) >> i & 1)
        return cls(int(match[2]), int(match[3]), chosen)

    @property
    def id_prefix(self) -> str:
        mask = "" if self.subcases == _ALL else f"m{sum(1 << i for i in self.subcases):x}-"
        words = f"w{self.words.hash}-" if self.words else ""
        return f"gen{GRAMMAR_VERSION}-s{self.seed}-n{self.per_subcase}-{mask}{words}"

    def _draw(self, subcase: str, templates: list[Template]) -> Iterator[tuple[str, list[str]]]:
        try:
            yield from draw(subcase, templates, self.seed, self.per_subcase)
        except RunOutError:
            if not self.words:
                raise
            used = {slot.word_class for template in templates for shape in template.shapes for slot in shape.slots}
            short = " or ".join(self.words.classes_among(used)) or "words that are not built in"
            raise HansError(
                f"The word list is too small for {self.per_subcase:,} different pairs of {subcase}. "
                f"Add {short}, or ask for fewer pairs."
            ) from None

    @collector_paused()
    def pairs(self) -> list[Pair]:
        grammar = grammar_with(self.words.classes()) if self.words else built_in_grammar()
        prefix = self.id_prefix
        pairs: list[Pair] = []
        for index in self.subcases:
            subcase = _NAMES[index]
            heuristic = HANS_SUBCASES.heuristics[index]
            label = LABELS[HANS_SUBCASES.gold[index]]
            for template, strings in self._draw(subcase, grammar[subcase]):
                pair_id = f"{prefix}{len(pairs)}"
                pairs.append(Pair._make([*strings[:2], label, *strings[2:], heuristic, subcase, template, pair_id]))
        return pairs

    @lru_cache(maxsize=1)  # noqa: B019  # or each of many files would make and hold its own copy of the pairs
    def pair_set(self) -> PairSet:
        subcases = np.repeat(np.array(self.subcases, np.int8), self.per_subcase)
        return PairSet("generated", HANS_SUBCASES, subcases, self.pairs, id_prefix=self.id_prefix)


def select_subcases(names: str | Iterable[str] | None) -> set[int]:
    """The indexes of the subcases with these names or of these heuristics. None means all."""
    if names is None:
        return set(_ALL)
    return set(map(_NAMES.index, HANS_SUBCASES.select(names))) if names else set()
