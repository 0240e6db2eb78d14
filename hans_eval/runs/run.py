"""One system's answers on some rows of one set. Every way in makes a `Run`, and every analysis takes them."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_decisions import Decisions
from hans_errors import HansError
from hans_eval.data.pairs import PairSet
from hans_eval.runs.replies.reply import Reply
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT, Array, Rule

ONLY_PROBES, OWN_PAIRS = "probes", "pairs"  # as `System.mended`
WITHOUT_TEMPLATES = (ONLY_PROBES, OWN_PAIRS)
SEED_IN_NAME = re.compile(r"(?i)(?<![a-z])(?:seed|run|s)[-_=]?\d+")


def without_seed(name: str) -> str:
    return SEED_IN_NAME.sub("", name)


class System(NamedTuple):
    """Who answered. What is unknown, or does not apply, is empty.

    The fields identify a run: they are saved with it, are in its signature, and must agree for it to be resumed.
    """

    model: str = ""
    revision: str = ""
    dtype: str = ""
    prompt: str = ""  # a hash
    endpoint: str = ""
    shots: str = ""  # how many examples, from where, and their seed
    adapted: str = ""  # default request fields that the server refused
    pattern: str = ""  # that read the replies
    mended: str = ""  # what it was trained on: probes, or the constructions of which subcases
    answer_format: str = ""  # what an endpoint turned out to take
    input: str = ""  # if a classifier got one string: the checker whose makers' it is, or the template's hash
    by_sentence: str = ""  # the version of that method

    def known(self) -> dict[str, str]:
        return {field: value for field, value in self._asdict().items() if value}


class Sample(NamedTuple):
    size: int
    seed: int
    description: str = ""  # of the pairs, where that size and seed would draw others

    def __str__(self) -> str:
        return self.description or f"sample {self.size}, seed {self.seed}"


class Reading(NamedTuple):
    """How the predictions were read. What does not apply is empty."""

    id_column: str | None = None
    prediction_columns: tuple[str, ...] = ()
    scores: str | None = None  # their kind
    label_order: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()  # the words that a prompted model was asked for
    assumed_order: bool = False  # nothing said which pair each row is
    answer_format: str | None = None  # as in `System`
    score_of: str | None = None  # the label that a single score rises with
    part_of: str | None = None  # the set that the predictions were made on, if only a part of it is scored
    corrected_labels: int = 0  # gold labels that are no longer those that the run was saved with
    left_out: tuple[str, ...] = ()  # the files of its folder that are named for none of the sets
    given: tuple[str, ...] = ()  # the options by which the user said so
    is_saved_run: bool = False

    @classmethod
    def of(cls, decisions: Decisions, rule: Rule) -> Reading:
        order = decisions.order or (ENTAILMENT, NON_ENTAILMENT)
        by_class = decisions.classes.max() >= 0
        return cls(
            scores=decisions.kind,
            label_order=tuple(LABELS[label] for label in order) if by_class else (),
            score_of=None if rule.score_of is None else LABELS[rule.score_of],
        )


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
    is_checked: bool = True  # for plausibility, or did not need to be
    warnings: tuple[str, ...] = ()
    replies: tuple[Reply, ...] = ()  # for each row, if the system wrote text
    follow_ups: int = 0  # replies that were asked for again
    usage: Mapping[str, int] = {}  # prompt_tokens, completion_tokens, and the replies for which the server counted them
    speedups: tuple[str, ...] | None = None  # if it ran here
    folder: str | None = None  # that was given as a set of seeds
    chosen_groups: tuple[str, ...] = ()  # if only some were run
    truncated: int = 0  # pairs whose premise was cut to fit the model
    chunked: int = 0  # pairs whose premise was read in windows
    is_control: bool = False  # whether its set was given as in-distribution pairs
    is_training_data: bool = False  # whether the model's card lists its set as that
    versions: Mapping[str, str] = {}  # of the libraries that ran the model
    is_from_table: bool = False  # whether this call read it from a file or a frame, to which column options apply

    @property
    def takes_top_label(self) -> bool:
        return self.rule == Rule()

    @property
    def log_odds(self) -> Array | None:
        return self.decisions.log_odds

    @property
    def single_score(self) -> Array | None:
        """Each pair's score on the system's own scale, if it gave just one."""
        if self.rule.score_of is None or self.log_odds is None:
            return None
        return self.log_odds if self.rule.score_of == ENTAILMENT else -self.log_odds

    @property
    def strata(self) -> Array:
        return self.data.strata[self.rows]

    @property
    def units(self) -> Array | None:
        return self.data.units(self.rows)

    @property
    def gold(self) -> Array:
        return self.data.gold[self.rows]

    @property
    def correct(self) -> Array:
        return np.asarray(self.decisions.two_way == self.gold)

    def take(self, positions: Array) -> Run:
        replies = tuple(self.replies[at] for at in positions.tolist()) if self.replies else ()
        decisions = self.decisions.take(positions)
        return self._replace(rows=self.rows[positions], decisions=decisions, replies=replies)

    def read_with(self, **options: object) -> Run:
        """The run, with a note of which of these options were given."""
        given = tuple(name for name, value in options.items() if value is not None)
        return self._replace(reading=self.reading._replace(given=given))

    def covered_by(self, key: str) -> Array:
        """A mask of the rows that count toward a result key."""
        return np.isin(self.strata, self.data.grouping.keys[key])


def _have_same_pairs(first: Run, other: Run) -> bool:
    if first.data.tag != other.data.tag:
        return False
    if not first.data.is_saved_part and not other.data.is_saved_part:
        return bool(np.array_equal(first.rows, other.rows))
    return list(map(first.data.pair_id, first.rows.tolist())) == list(map(other.data.pair_id, other.rows.tolist()))


def _have_same_groups(first: Run, other: Run) -> bool:
    if first.data.grouping.names == other.data.grouping.names:
        return bool(np.array_equal(first.strata, other.strata))
    first_names, other_names = (np.array(run.data.grouping.names)[run.strata] for run in (first, other))
    return bool(np.array_equal(first_names, other_names))


def check_same_pairs(runs: Sequence[Run]) -> None:
    first = runs[0]
    for other in runs[1:]:
        if not _have_same_pairs(first, other):
            raise HansError(
                f"{first.name} ({len(first.rows):,} pairs of {first.data.signed}) and {other.name} "
                f"({len(other.rows):,} pairs of {other.data.signed}) are not about the same pairs. "
                "Use the same data, sample and seed for all."
            )
        if not _have_same_groups(first, other):
            problem = f"{first.name} and {other.name} group their pairs differently."
            raise HansError(problem, fix="Give both the same <group_column>.")


def with_shared_groups(runs: Sequence[Run], among: Sequence[Run]) -> list[Run]:
    """A run without groups takes those of another on the same pairs, such as one that was saved with its own."""
    grouped = [run for run in among if run.data.group_column]

    def shared(run: Run) -> Run:
        candidates = () if run.data.grouping.groups else grouped
        other = next((other for other in candidates if _have_same_pairs(run, other)), run)
        return run._replace(data=other.data, rows=other.rows)

    return list(map(shared, runs))
