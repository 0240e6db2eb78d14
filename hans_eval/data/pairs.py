"""A pair, a set of them with its groups, and the official file layout."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from operator import attrgetter
from typing import Literal, NamedTuple, TypeAlias

from hans_scoring import Array

Kind: TypeAlias = Literal["official", "generated", "custom"]


class Pair(NamedTuple):
    """One example, with the columns of the Hub's HANS data set."""

    premise: str
    hypothesis: str
    label: str
    parse_premise: str
    parse_hypothesis: str
    binary_parse_premise: str
    binary_parse_hypothesis: str
    heuristic: str
    subcase: str
    template: str
    pair_id: str


# The columns of the official files, in their order, with the field that each one holds.
LAYOUT = {
    "gold_label": "label",
    "sentence1_binary_parse": "binary_parse_premise",
    "sentence2_binary_parse": "binary_parse_hypothesis",
    "sentence1_parse": "parse_premise",
    "sentence2_parse": "parse_hypothesis",
    "sentence1": "premise",
    "sentence2": "hypothesis",
    "pairID": "pair_id",
    "heuristic": "heuristic",
    "subcase": "subcase",
    "template": "template",
}
_in_layout = attrgetter(*LAYOUT.values())


def tsv_lines(pairs: Iterable[Pair]) -> Iterator[str]:
    yield "\t".join(LAYOUT) + "\n"
    for pair in pairs:
        yield "\t".join(_in_layout(pair)) + "\n"


def jsonl_lines(pairs: Iterable[Pair]) -> Iterator[str]:
    import json

    for pair in pairs:
        yield json.dumps(dict(zip(LAYOUT, _in_layout(pair)))) + "\n"


def content_hash(pairs: Iterable[Pair]) -> str:
    """SHA-256 of the pairs in the official layout. For the official pairs, that is the file's checksum."""
    import hashlib

    digest = hashlib.sha256()
    for line in tsv_lines(pairs):
        digest.update(line.encode(errors="replace"))
    return digest.hexdigest()


class Grouping(NamedTuple):
    """How a set is divided. A stratum is the pairs of one group that have one gold label."""

    names: Sequence[str]  # each stratum's group
    gold: Array  # each stratum's label
    keys: Mapping[str, list[int]]  # every result key, with the strata that it covers
    heuristics: Sequence[str]  # the one that each stratum tests. Empty if the set tests none.
    explanations: Mapping[str, str]  # of groups

    @property
    def summary_keys(self) -> list[str]:
        return [key for key in self.keys if key not in self.names]

    @property
    def cells(self) -> dict[str, tuple[str, str]]:
        """For each heuristic, the keys of its entailed and its non-entailed pairs."""
        return {name: (f"{name}_entailment", f"{name}_non_entailment") for name in self.heuristics}

    @property
    def cell_keys(self) -> list[str]:
        return [key for keys in self.cells.values() for key in keys]


class PairSet:
    """Pairs whose gold labels and groups are known at once, and whose text is read only on demand."""

    def __init__(
        self,
        kind: Kind,
        grouping: Grouping,
        strata: Array,
        load: Callable[[], list[Pair]],
        *,
        id_prefix: str | None = None,
        digest: str | None = None,
        at_hand: Callable[[], bool] = lambda: True,
    ) -> None:
        self.kind, self.grouping = kind, grouping
        self.strata, self.gold = strata, grouping.gold[strata]  # of each pair
        self.id_prefix = id_prefix  # when row i has the id f"{id_prefix}{i}"
        self.at_hand = at_hand  # whether the text can be had without a download
        self._load = load
        self._digest = digest

    def __len__(self) -> int:
        return len(self.strata)

    @cached_property
    def pairs(self) -> list[Pair]:
        return self._load()

    @cached_property
    def digest(self) -> str:
        return self._digest or content_hash(self.pairs)

    @property
    def tag(self) -> str:
        """Names these very pairs, in signatures and saved runs."""
        return f"{self.kind}@{self.digest[:12]}"

    def pair_id(self, row: int) -> str:
        return self.pairs[row].pair_id if self.id_prefix is None else f"{self.id_prefix}{row}"
