"""The figures of an audit."""

from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from hans_eval.commands.audit.audit_verdict import Verdict
from hans_eval.commands.audit.baseline_scores import BaselineScore

BASELINES = ("majority", "random", "premise_only", "hypothesis_only", "cross_unigrams", "lexicalized", "summed_vectors")


class Cue(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # rows that have the word and the label
    total: int  # rows that have the word
    pmi: float  # in bits
    z: float
    p_value: float  # one-sided, after Holm's correction over all words and labels


class Filtered(NamedTuple):
    """What filtering kept, and how a hypothesis-only model of such rows does on untouched ones."""

    rows: int
    balanced_accuracy: float
    rounds: int
    labels: dict[str, dict[str, int]]  # for each, its `rows` and how many were `kept`
    verdict: Verdict
    unfiltered_balanced_accuracy: float


@dataclass(kw_only=True, repr=False, eq=False)
class Findings:
    """`hans_eval.Audit` says what each one means, and freezes them."""

    train_name: str
    eval_name: str
    verdict: Verdict
    baselines: dict[str, BaselineScore]
    skipped: dict[str, str]
    majority_rate: float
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
    signature: str
    warnings: list[str]
