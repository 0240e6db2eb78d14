"""The figures of an audit."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from hans_eval.commands.audit.audit_verdict import Verdict
from hans_eval.commands.audit.baseline_scores import BaselineScore
from hans_eval.measures.intervals import Interval

BASELINES = ("majority", "random", "premise_only", "hypothesis_only", "cross_unigrams", "lexicalized", "summed_vectors")


class Cue(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # rows that have the word and the label
    total: int  # rows that have the word
    pmi: float  # in bits
    z: float
    p_value: float  # one-sided, after Holm's correction over all words and labels


class Filtered(NamedTuple):
    """What the filter kept. `verdict` and `baselines` are those of an audit of just these rows.

    The other figures are of a hypothesis-only model on untouched rows, if there can be one.
    """

    rows: int
    rounds: int
    labels: dict[str, dict[str, int]]  # for each, its `rows` and how many were `kept`
    set_apart: int  # rows that the hard ones come from, and that the filter did not get
    verdict: Verdict
    baselines: dict[str, BaselineScore]
    untouched_auc: float | None
    unfiltered_auc: float | None
    balanced_accuracy: float | None
    unfiltered_balanced_accuracy: float | None


class Hard(NamedTuple):
    rows: int
    labels: dict[str, int]


class OfGroup(NamedTuple):
    """A hypothesis-only model on one group's train rows. The figures are None if it has too few of two labels."""

    n: int
    auc: float | None = None
    auc_interval: Interval | None = None
    balanced_accuracy: float | None = None
    has_artifacts: bool | None = None


@dataclass(kw_only=True, repr=False, eq=False)
class Findings:
    """`hans_eval.Audit` says what each one means, and freezes them."""

    train_name: str
    eval_name: str
    verdict: Verdict
    baselines: dict[str, BaselineScore]
    skipped: dict[str, str]
    majority_rate: float
    chance: float
    cues: dict[str, list[Cue]]
    premise_cues: dict[str, list[Cue]]
    lengths: dict[str, dict[str, float]]
    heuristics: dict[str, dict[str, int]]
    repeats: dict[str, float]
    leaks: dict[str, int]
    left_out: dict[str, int]
    split: Literal["given", "held out", "folds"]
    rows: dict[str, int]
    sizes: dict[int, dict[str, BaselineScore]]
    hans: dict[str, dict[str, float]]
    hans_data: str | None
    read: dict[str, dict[str, Any]]
    filtered: Filtered | None = None
    hard: Hard | None = None
    groups: dict[str, OfGroup] = field(default_factory=dict)
    signature: str
    warnings: list[str]
