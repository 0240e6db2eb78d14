"""A pair, a set of them with its groups, and the official file layout."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from pathlib import PurePath
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from hans_errors import HansError, quote
from hans_eval.common.errors import listed
from hans_eval.data.answers import Answer
from hans_eval.data.catalogue.entries import HANS, Entry
from hans_eval.data.result_keys import ACCURACY, BOTH_RIGHT, THREE_WAY
from hans_inputs import Convention
from hans_scoring import LABELS, Array

Kind: TypeAlias = Literal["official", "generated", "custom"]


def group_name(text: object) -> str:
    """As groups are stored, so that the two encodings of an accent are one name."""
    return unicodedata.normalize("NFC", str(text).strip())


def bare_name(path: str | PurePath) -> str:
    """A file's name without its endings."""
    name = PurePath(path).name
    return re.sub(r"(?i)(\.[a-z]{2,7})?(\.gz|\.bz2|\.xz)?$", "", name) or name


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


class Pairs(list[Pair]):
    """A list of pairs."""

    def to_dataset(self) -> Any:
        """As a `datasets.Dataset` with the columns and the label ids of `load_dataset("hans")`."""
        import datasets

        columns = {field: [pair[index] for pair in self] for index, field in enumerate(Pair._fields)}
        return datasets.Dataset.from_dict(columns, features=dataset_features())


def dataset_features() -> Any:
    import datasets

    label = datasets.ClassLabel(names=list(LABELS[:2]))
    return datasets.Features({name: label if name == "label" else datasets.Value("string") for name in Pair._fields})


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
    for pair in pairs:
        yield json.dumps(dict(zip(LAYOUT, _in_layout(pair)))) + "\n"


def content_hash(pairs: Iterable[Pair]) -> str:
    """SHA-256 of the pairs in the official layout. For the official pairs, that is the file's checksum."""
    digest = hashlib.sha256()
    for line in tsv_lines(pairs):
        digest.update(line.encode(errors="replace"))
    return digest.hexdigest()


class Grouping(NamedTuple):
    """How a set is divided. A stratum is the pairs of one group that have one gold label."""

    names: Sequence[str]  # each stratum's group, or empty strings in a set without groups
    gold: Array  # each stratum's label
    keys: Mapping[str, list[int]]  # every result key, with the strata that it covers
    heuristics: Sequence[str]  # the one that each stratum tests. Empty if the set tests none.
    explanations: Mapping[str, str]  # of groups

    @property
    def groups(self) -> list[str]:
        return list(dict.fromkeys(filter(None, self.names)))

    @property
    def noun(self) -> str:
        return "subcase" if self.heuristics else "group"

    @property
    def summary_keys(self) -> list[str]:
        groups = set(self.names)
        return [key for key in self.keys if key not in groups]

    def select(self, names: str | Iterable[str]) -> tuple[str, ...]:
        """The groups with these names or of these heuristics, in the set's order."""
        groups = self.groups
        if not groups:
            raise HansError("These pairs have no groups to choose from.", fix="Give <group_column>.")
        if isinstance(names, str):
            names = [names] if group_name(names) in groups else names.split(",")
        chosen: set[str] = set()
        for name in map(group_name, names):
            found = {name} if name in groups else {group for group in groups if group.lower() == name.lower()}
            found |= {group for group, heuristic in zip(self.names, self.heuristics) if heuristic == name.lower()}
            if not found:
                heuristics = f"a heuristic ({', '.join(self.cells)}) or " if self.heuristics else ""
                raise HansError(f"{quote(name)} is not a {self.noun}. Expected {heuristics}one of: {listed(groups)}.")
            chosen |= found
        if not chosen:
            raise HansError(f"No {self.noun} is chosen. Name at least one.")
        return tuple(group for group in groups if group in chosen)

    @property
    def cells(self) -> dict[str, tuple[str, str]]:
        """For each heuristic, the keys of its entailed and its non-entailed pairs."""
        return {name: (f"{name}_entailment", f"{name}_non_entailment") for name in self.heuristics}

    @property
    def cell_keys(self) -> list[str]:
        return [key for keys in self.cells.values() for key in keys]


class Vocabulary(NamedTuple):
    """How a set writes its gold labels. Predictions on it may use the same words."""

    meanings: Mapping[str, str] = {}  # of the values that are not written as their label's name
    words: Mapping[str, int] = {}  # the set's own, in lower case
    convention: Convention = Convention()
    has_three_labels: bool = False  # though one may not occur
    has_neutral: bool = False  # which without contradiction may stand for non-entailment


class Origin(NamedTuple):
    """The table that a user's pairs were read from. Predictions may have been made for all its rows."""

    name: str
    columns: Mapping[str, str]  # what each one was read as
    ids: Sequence[str]  # of every row. They need not be unique.
    rows: Array  # those that have a label and a hypothesis
    warnings: tuple[str, ...] = ()
    keys: Mapping[str, Sequence[Any]] = {}  # the columns that predictions could share with it, by `column_key`
    vocabulary: Vocabulary = Vocabulary()
    class_names: Mapping[str, list[str]] = {}  # of those columns, as a table has them

    @property
    def dropped(self) -> int:
        return len(self.ids) - len(self.rows)


def first_bad_id(ids: Sequence[str]) -> int | None:
    """The row of the first id that is empty or repeated, or None."""
    seen = {""}
    for row, pair_id in enumerate(map(str.lower, ids)):
        if pair_id in seen:
            return row
        seen.add(pair_id)
    return None


def source_ids(origin: Origin) -> Sequence[str]:
    """For every row of the table: its own id, or row0, row1, ... if those do not tell the rows apart."""
    return origin.ids if first_bad_id(origin.ids) is None else [f"row{row}" for row in range(len(origin.ids))]


class Twins(NamedTuple):
    """How the pairs that `probe` made belong together. Each array has a number for each pair."""

    couples: Array  # which a trap shares with its twin
    sentences: Array
    sources: Sequence[str]  # each sentence's place
    has_context: bool

    def take(self, rows: Sequence[int]) -> "Twins":
        return self._replace(couples=self.couples[rows], sentences=self.sentences[rows])


@dataclass(eq=False, repr=False)
class PairSet:
    """Pairs whose gold labels and groups are known at once, and whose text is read only on demand."""

    kind: Kind
    grouping: Grouping
    strata: Array  # of each pair
    load: Callable[[], list[Pair]]  # no lambda, so that results can be pickled
    id_prefix: str | None = None  # when row i has the id f"{id_prefix}{i}"
    known_digest: str | None = None
    is_local: Callable[[], bool] | None = None  # for text that may need a download
    origin: Origin | None = None
    words: str = ""  # the hash of the word list that the pairs were generated from
    three_way: Array | None = None  # each pair's gold label, in a set that has neutral and contradiction
    twins: Twins | None = None
    is_saved_part: bool = False  # whether it has only the rows that a saved run remembers
    has_text: bool = True  # which such a part may lack
    contrast_sets: Array | None = None  # the number of each pair's
    known_hashes: Sequence[str] = ()  # as `pair_hashes`, in a part without text
    known_word_scores: Array | None = None  # likewise
    given_name: str = ""
    entry: Entry | None = None  # of a named set
    questions: Sequence[str] = ()  # of each pair, if the set has them
    passages: Sequence[tuple[str, ...]] = ()  # of each premise, if they were given as lists

    @property
    def is_official(self) -> bool:
        return self.kind == "official"

    @property
    def is_built_in(self) -> bool:
        """Whether its pairs can be had again from their ids alone."""
        return self.kind != "custom"

    @property
    def is_published(self) -> bool:
        """Whether hans-eval knows it by name."""
        return self.is_built_in or self.entry is not None

    @property
    def card_names(self) -> Sequence[str]:
        """Under which a model's card would list these pairs, or their train split, as training data."""
        if self.kind != "generated" and self.grouping.heuristics and not self.words:
            return [HANS]
        return self.entry.card_names if self.entry else ()

    def explanation(self, group: str) -> str:
        """What the group tests in plain words, or else its name."""
        return {**self.grouping.explanations, **(self.entry.groups if self.entry else {})}.get(group, group)

    @property
    def name(self) -> str:
        """The set's name in result keys, and in the names of prediction files."""
        if self.given_name or self.origin is None:
            return self.given_name or {"official": "HANS", "generated": "generated", "custom": "pairs"}[self.kind]
        return bare_name(re.sub(r"^the (\w+) set$", r"\1", self.origin.name))

    @property
    def heading(self) -> str:
        """The set's name for a row or a column. Only the official pairs may pass for HANS."""
        if self.is_official:
            return "HANS"
        return f"{self.name} (not official)" if "hans" in self.name.lower() else self.name

    @property
    def title(self) -> str:
        """The set's name for a report or a figure."""
        if self.grouping.heuristics and not self.is_official:
            return f"{self.kind.capitalize()} HANS-style pairs (not the official set)"
        return "Labelled pairs" if self.name in ("data", "pairs") and not self.given_name else self.heading

    @property
    def headline(self) -> str:
        """The measure that papers report for such a set."""
        if self.entry:
            return self.entry.headline
        if self.twins:
            return BOTH_RIGHT
        return ACCURACY if self.three_way is None else THREE_WAY

    @cached_property
    def group_measure(self) -> str:
        """The measure that a group's bare name stands for as a key. A trap needs its twin, if that is in its group."""
        if self.twins is None:
            return ACCURACY
        couples = self.twins.couples.tolist()
        groups = [self.grouping.names[stratum] for stratum in self.strata.tolist()]
        has_whole_couples = len(set(couples)) < len(couples)
        twins_share_a_group = len(set(zip(couples, groups))) == len(set(couples))
        return BOTH_RIGHT if has_whole_couples and twins_share_a_group else ACCURACY

    @property
    def merges_labels(self) -> bool:
        """Whether two-way accuracy forgives a mix-up of neutral and contradiction."""
        return self.three_way is not None or self.vocabulary.has_neutral

    @property
    def vocabulary(self) -> Vocabulary:
        return self.origin.vocabulary if self.origin else Vocabulary()

    def at_hand(self) -> bool:
        return self.is_local is None or self.is_local()

    @cached_property
    def gold(self) -> Array:
        return self.grouping.gold[self.strata]

    @property
    def finest_gold(self) -> Array:
        return self.gold if self.three_way is None else self.three_way

    def units(self, rows: Array) -> Array | None:
        """For each of these rows, the unit that it counts in, where rows are no independent evidence."""
        return None if self.twins is None else self.twins.sentences[rows]

    def __len__(self) -> int:
        return len(self.strata)

    @cached_property
    def pairs(self) -> list[Pair]:
        return self.load()

    @cached_property
    def digest(self) -> str:
        return self.known_digest or content_hash(self.pairs)

    @cached_property
    def pair_hashes(self) -> Sequence[str]:
        """A hash of each pair's sentences, to find it in another set. The h stops a spreadsheet reading a number."""
        texts = (f"{pair.premise}\t{pair.hypothesis}".encode(errors="replace") for pair in self.pairs)
        return self.known_hashes or [f"h{hashlib.sha256(text).hexdigest()[:12]}" for text in texts]

    @property
    def tag(self) -> str:
        """Names these very pairs, in saved runs."""
        return f"{self.kind}@{self.digest[:12]}"

    @property
    def signed(self) -> str:
        """Its tag for people, in which a named set has its name."""
        return f"{self.entry.name}@{self.digest[:12]}" if self.entry and not self.is_built_in else self.tag

    @property
    def group_column(self) -> str:
        """Empty for HANS's subcases, and for a set without groups."""
        return self.origin.columns.get("group", "") if self.origin and not self.grouping.heuristics else ""

    def rows_of(self, groups: Sequence[str]) -> Array:
        """The rows of these groups, or all rows if no group is given."""
        if not groups:
            return np.arange(len(self))
        is_chosen = np.isin(self.grouping.names, groups)
        return np.flatnonzero(is_chosen[self.strata])

    def answer(self, row: int) -> Answer:
        """A pair as an answer to be checked."""
        pair = self.pairs[row]
        passages = self.passages[row] if self.passages else (pair.premise,)
        return Answer(passages, pair.hypothesis, self.questions[row] if self.questions else "")

    def pair_id(self, row: int) -> str:
        return self.pairs[row].pair_id if self.id_prefix is None else f"{self.id_prefix}{row}"
