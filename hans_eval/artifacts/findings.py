"""The figures of an audit, and the verdict that the one-sided baselines lead to."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval, stratified_interval
from hans_scoring import Array, Message

BASELINES = ("majority", "random", "premise_only", "hypothesis_only", "cross_unigrams", "lexicalized", "summed_vectors")
ONE_SIDED = {"hypothesis_only": "premise", "premise_only": "hypothesis"}  # with what each never reads
MIN_LEAD = 0.02
MAX_UNSEEN_LEAD = 0.15  # an interval that leaves room for more cannot show that a data set is clean


class BaselineScore(NamedTuple):
    accuracy: float
    interval: Interval


class Verdict(NamedTuple):
    status: Literal["artifacts", "clean", "unknown"]
    headline: str
    explanation: str


class Cue(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # hypotheses that have the word and the label
    total: int  # hypotheses that have the word
    pmi: float  # in bits
    z: float
    p_value: float  # one-sided, after Holm's correction over all words and labels


@dataclass(frozen=True, repr=False, eq=False, kw_only=True)
class Findings:
    """`hans_eval.Audit` says what each one means."""

    train_name: str
    eval_name: str
    verdict: Verdict
    baselines: dict[str, BaselineScore]
    skipped: dict[str, str]
    majority_rate: float
    cues: dict[str, list[Cue]]
    lengths: dict[str, dict[str, float]]
    heuristics: dict[str, dict[str, int]]
    leaks: dict[str, int]
    rows: dict[str, int]
    sizes: dict[int, dict[str, BaselineScore]]
    hans: dict[str, dict[str, float]]
    hans_data: str | None
    signature: str
    warnings: list[str]


def score_baseline(correct: Array, premises: Array) -> BaselineScore:
    """Agresti-Coull, widened by the design effect where the rows of one premise rise and fall together."""
    accuracy = float(correct.mean())
    residuals = correct - accuracy
    clustered = float((np.bincount(premises, residuals) ** 2).sum())
    size = len(correct) / max(1.0, clustered / float((residuals**2).sum()) if clustered else 1.0)
    return BaselineScore(accuracy, stratified_interval(np.array([accuracy * size]), np.array([size])))


def judge(scores: Mapping[str, BaselineScore], label_shares: Array) -> Verdict:
    """The shares are the eval set's own. A guess that ignores the text gets between the least and the greatest."""
    majority_rate = float(label_shares.max())
    one_sided = {name: scores[name] for name in ONE_SIDED if name in scores}
    if not one_sided:
        return Verdict("unknown", "No verdict", "A verdict needs the hypothesis_only or premise_only baseline.")
    leaders = {
        n: s for n, s in one_sided.items() if s.interval[0] > majority_rate and s.accuracy >= majority_rate + MIN_LEAD
    }
    if not leaders:
        ceiling = max(score.interval[1] for score in one_sided.values())
        worst = min(one_sided, key=lambda name: one_sided[name].interval[1])
        if one_sided[worst].interval[1] < label_shares.min() - MIN_LEAD:
            return Verdict(
                "unknown",
                f"No verdict: {worst} is far below chance",
                Message(
                    f"It gets {one_sided[worst].accuracy:.1%}. Either the labels mean different things in the two "
                    "sets, or the eval set was filtered against such a model.",
                    "For label ids, check <label_order>.",
                ),
            )
        widest = max(high - low for _, (low, high) in one_sided.values())
        if ceiling > majority_rate + MAX_UNSEEN_LEAD or widest > 2 * MAX_UNSEEN_LEAD:
            return Verdict(
                "unknown",
                "No verdict: the eval set is too small",
                f"The majority rate is {majority_rate:.1%}, and a one-sided baseline could be as high as "
                f"{ceiling:.1%}. A few hundred eval rows would tell.",
            )
        return Verdict(
            "clean",
            "Clean: no one-sided baseline clearly beats the majority rate",
            f"The majority rate is {majority_rate:.1%}, and the interval of {' and of '.join(one_sided)} ends at "
            f"or below {ceiling:.1%}. A stronger model may still find artifacts that word counts miss.",
        )
    sentences = [
        f"A model that never reads the {ONE_SIDED[name]} gets {score.accuracy:.1%}, against a majority rate of "
        f"{majority_rate:.1%}."
        for name, score in leaders.items()
    ]
    best = max(leaders, key=lambda name: leaders[name].accuracy)
    return Verdict(
        "artifacts",
        f"Artifacts found: the {best.removesuffix('_only')} alone gives {leaders[best].accuracy:.1%} accuracy",
        " ".join([*sentences, "That, not chance, is the bar that a real NLI model has to clear."]),
    )
