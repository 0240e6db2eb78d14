"""An audit's verdict: whether one sentence alone gives the label away."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hans_eval.commands.audit.baseline_scores import MIN_ROWS_PER_LABEL, BaselineScore, chance, judged_labels
from hans_eval.formats.wording import span
from hans_eval.measures.figures import percent
from hans_scoring import Array

ONE_SIDED = {"hypothesis_only": "premise", "premise_only": "hypothesis"}  # with what each never reads
_MIN_LEAD = 0.03  # in AUC, which is about two points of balanced accuracy
_MAX_CLEAN_AUC = 0.58  # an interval that leaves room for more cannot show that a data set is clean
_MIN_KNOWN_WORDS = 0.3
_MORE_ROWS = "About a thousand different eval sentences of each label would tell."


class Verdict(NamedTuple):
    status: Literal["artifacts", "clean", "unknown"]
    headline: str
    explanation: str


class Evidence(NamedTuple):
    scores: Mapping[str, BaselineScore]
    labels: Array  # of the scored rows
    classes: Sequence[str]
    known_words: Mapping[str, float]  # for each one-sided baseline, the share of the scored words that it trained on
    cues: Sequence[str]
    strong_cues: Sequence[str]
    unfit: Mapping[str, str] = {}  # baselines that repeats kept from running, with the reason
    leaked_share: float = 0  # of the eval pairs, that the train set has


def _auc(score: BaselineScore) -> str:
    return f"an AUC of {percent(score.auc)} (99% interval {span(score.auc_interval)})"


def leads(score: BaselineScore) -> bool:
    return score.auc_interval[0] > 0.5 and score.auc >= 0.5 + _MIN_LEAD


def _found(leaders: Mapping[str, BaselineScore], labels: Array) -> Verdict:
    best = max(leaders, key=lambda name: leaders[name].auc)
    sentences = [
        f"A model that never reads the {ONE_SIDED[name]} has {_auc(score)}." for name, score in leaders.items()
    ]
    return Verdict(
        "artifacts",
        f"Artifacts found: the {best.removesuffix('_only')} alone gives {leaders[best].balanced_accuracy:.1%} "
        f"balanced accuracy, and guessing {chance(labels):.1%}",
        " ".join([*sentences, "Guessing has 50. Judge a real model against that baseline, not against chance."]),
    )


def _doubt(one_sided: Mapping[str, BaselineScore], evidence: Evidence) -> tuple[str, str] | None:
    """Why a lack of findings does not show that the set is clean."""
    for name, score in one_sided.items():
        if score.auc_interval[1] < 0.5 - _MIN_LEAD:
            why = "Words that mark one label in the train set mark another in the eval set, as in a set of hard rows."
            return f"{name} is far below chance", f"It has {_auc(score)}, and guessing has 50. {why}"
    if evidence.leaked_share > 1 / 2:
        why = f"{evidence.leaked_share:.0%} of its pairs are. Remove them from one of the sets, and audit again."
        return "most of the eval set is in the train set", why
    for name in ONE_SIDED:
        if name in evidence.unfit:
            return f"{name} could not be tried", evidence.unfit[name]
    if np.sum(np.bincount(evidence.labels) >= 2 * MIN_ROWS_PER_LABEL) < 2:
        return "the eval set is too small", _MORE_ROWS
    for name in one_sided:
        if (known := evidence.known_words[name]) < _MIN_KNOWN_WORDS:
            return f"{name} could not read the text", (
                f"Only {known:.0%} of the words in an average eval {name.removesuffix('_only')} occur in the train "
                "set. Check the columns, and that both sets are in one language."
            )
    if evidence.strong_cues:
        return "the train set has strong cue words", (
            f"Words such as {', '.join(evidence.strong_cues[:3])} go with one label far beyond chance, yet no model "
            "of one sentence clearly gains from them. They are rare, or the eval set lacks them. Read their rows."
        )
    for name, score in one_sided.items():
        if score.auc_interval[1] > _MAX_CLEAN_AUC:
            room = f"{name} has {_auc(score)}, which leaves room for one of {100 * _MAX_CLEAN_AUC:.0f}. {_MORE_ROWS}"
            return "the eval set is too small to rule out an artifact", room
    return None


def judge(evidence: Evidence) -> Verdict:
    one_sided = {name: evidence.scores[name] for name in ONE_SIDED if name in evidence.scores}
    if not one_sided and not set(ONE_SIDED) & set(evidence.unfit):
        return Verdict("unknown", "No verdict", "A verdict needs the hypothesis_only or premise_only baseline.")
    if leaders := {n: s for n, s in one_sided.items() if leads(s)}:
        return _found(leaders, evidence.labels)
    if doubt := _doubt(one_sided, evidence):
        return Verdict("unknown", f"No verdict: {doubt[0]}", doubt[1])
    sentences = [f"{name} has {_auc(score)}." for name, score in one_sided.items()]
    sentences.append(f"Guessing has 50, and the intervals rule out {100 * _MAX_CLEAN_AUC:.0f} or more.")
    if evidence.cues:
        sentences.append(f"The cue words ({', '.join(evidence.cues[:3])}) are weak enough to be chance.")
    if len(rare := np.setdiff1d(evidence.labels, judged_labels(evidence.labels))):
        sentences.append(f"There are too few eval rows to judge {', '.join(evidence.classes[at] for at in rare)}.")
    sentences.append("A stronger model may still find artifacts that word counts miss.")
    return Verdict("clean", "Clean: no model of one sentence does much better than guessing", " ".join(sentences))
