"""The method of McCoy, Pavlick and Linzen (2019): map a model's top label to two labels, and count who is right.

It needs only numpy. Its siblings check the inputs (hans_inputs), apply the mapping to them (hans_decisions), and refuse
a reading that is in doubt (hans_doubts).
"""

from collections.abc import Mapping
from importlib import import_module
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

LABELS = ("entailment", "non-entailment", "neutral", "contradiction", "unparsed")
ENTAILMENT, NON_ENTAILMENT, NEUTRAL, CONTRADICTION, UNPARSED = range(5)

# The three-to-two mapping, indexed by label. `unparsed` matches no gold label.
TWO_WAY = np.array([ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT, UNPARSED], np.int8)


def _accuracies(two_way: Array, gold: Array, subcases: Array, groups: Mapping[str, list[int]]) -> dict[str, float]:
    """The share of right answers in each group of subcases. A group without examples is left out."""
    right, total = tally(two_way == gold, subcases, len(groups["accuracy"]))
    sizes = {key: int(total[members].sum()) for key, members in groups.items()}
    return {key: int(right[groups[key]].sum()) / size for key, size in sizes.items() if size}


def tally(correct: Array, groups: Array, size: int = 30) -> tuple[Array, Array]:
    """The number right and the number of examples in each of `size` groups."""
    counts = np.bincount(groups.astype(np.intp) * 2 + correct, minlength=2 * size).reshape(size, 2)
    return counts[:, 1], counts.sum(axis=1)


HEURISTICS = ("lexical_overlap", "subsequence", "constituent")

# In the order of the official files. The prefix gives the heuristic and the gold label.
SUBCASES = (
    "ln_subject/object_swap", "ln_preposition", "ln_relative_clause", "ln_passive", "ln_conjunction",
    "le_relative_clause", "le_around_prepositional_phrase", "le_around_relative_clause",
    "le_conjunction", "le_passive",
    "sn_NP/S", "sn_PP_on_subject", "sn_relative_clause_on_subject", "sn_past_participle", "sn_NP/Z",
    "se_conjunction", "se_adjective", "se_understood_object", "se_relative_clause_on_obj", "se_PP_on_obj",
    "cn_embedded_under_if", "cn_after_if_clause", "cn_embedded_under_verb", "cn_disjunction", "cn_adverb",
    "ce_embedded_under_since", "ce_after_since_clause", "ce_embedded_under_verb", "ce_conjunction",
    "ce_adverb",
)  # fmt: skip
SUBCASE_GOLD = np.array([ENTAILMENT if name[1] == "e" else NON_ENTAILMENT for name in SUBCASES], np.int8)
SUBCASE_HEURISTIC = tuple(HEURISTICS["lsc".index(name[0])] for name in SUBCASES)


def _members(gold: int, heuristic: str | None = None) -> list[int]:
    return [i for i, h in enumerate(SUBCASE_HEURISTIC) if SUBCASE_GOLD[i] == gold and heuristic in (h, None)]


_GOLD_KEYS = {"entailment": ENTAILMENT, "non_entailment": NON_ENTAILMENT}
CELLS = {f"{h}_{key}": _members(gold, h) for h in HEURISTICS for key, gold in _GOLD_KEYS.items()}
# Every result key, with the subcases that it covers.
GROUPS = {
    "accuracy": list(range(len(SUBCASES))),
    **{f"{key}_accuracy": _members(gold) for key, gold in _GOLD_KEYS.items()},
    **CELLS,
    **{name: [index] for index, name in enumerate(SUBCASES)},
}
_BY_GOLD_LABEL = {"accuracy": [0, 1], **{f"{key}_accuracy": [label] for key, label in _GOLD_KEYS.items()}}


def breakdown(
    two_way: Array, gold: Array, subcases: Array | None = None, groups: Mapping[str, list[int]] = GROUPS
) -> dict[str, float]:
    """Count who is right.

    Args:
        two_way, gold: each example's predicted and true label, as ENTAILMENT or NON_ENTAILMENT.
        subcases: each example's position in SUBCASES.
        groups: the subcases under each result key.

    Returns:
        Accuracy under every key that has examples. Without subcases, overall and by gold label.

    Examples:
        >>> from hans_scoring import ENTAILMENT, NEUTRAL, TWO_WAY, breakdown
        >>> breakdown(TWO_WAY[[NEUTRAL, ENTAILMENT]], TWO_WAY[[NEUTRAL, NEUTRAL]])
        {'accuracy': 0.5, 'non_entailment_accuracy': 0.5}
    """
    if subcases is None:
        return _accuracies(two_way, gold, gold, _BY_GOLD_LABEL)
    return _accuracies(two_way, gold, subcases, groups)


MAX_CLASSES = 3
Collapse: TypeAlias = Literal["argmax", "sum"]
ScoreKind: TypeAlias = Literal["probabilities", "logits"]


class Rule(NamedTuple):
    """How scores become one of two labels."""

    collapse: Collapse = "argmax"
    threshold: float | None = None
    score_of: int | None = None  # the label that a single score on any scale rises with

    def __str__(self) -> str:
        if self.threshold is None:
            return self.collapse
        return f"threshold={self.threshold!r}" + (" of non-entailment" if self.score_of == NON_ENTAILMENT else "")


def outweighs_the_rest(probabilities: Array, column: int) -> Array:
    """The rule "sum". A tie goes to the first column, as it does for the top label."""
    lead = probabilities[:, column] - np.delete(probabilities, column, axis=1).sum(axis=1)
    return np.where(np.abs(lead) < 1e-12, column == 0, lead > 0)


def reaches(probability: Array, threshold: float) -> Array:
    """The only comparison with a threshold. In float32, so that a tensor's 0.9 reaches 0.9 as a list's does."""
    return np.asarray(probability.astype(np.float32) >= np.float32(threshold))


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def count_beaten(scores: Array, rivals: Array) -> Array:
    """For each score, how many of the rivals it is above. A tie counts as half."""
    rivals = np.sort(rivals)
    return np.asarray((np.searchsorted(rivals, scores, "left") + np.searchsorted(rivals, scores, "right")) / 2)


def area_under_curve(scores: Array, positive: Array) -> float:
    """The chance that a positive example outscores a negative one, with ties as half."""
    negatives, positives = scores[~positive], np.sort(scores[positive])  # sorted ones are found sooner
    return float(count_beaten(positives, negatives).sum() / (len(negatives) * len(positives)))


CITATION = """\
@inproceedings{mccoy-etal-2019-right,
  title = {Right for the Wrong Reasons: Diagnosing Syntactic Heuristics in Natural Language Inference},
  author = {McCoy, R. Thomas and Pavlick, Ellie and Linzen, Tal},
  booktitle = {Proceedings of the 57th Annual Meeting of the Association for Computational Linguistics},
  year = {2019},
}"""

# The siblings import this module, so their two public functions are looked up on first use.
_HOMES = {"read_predictions": "hans_inputs", "decide": "hans_decisions"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'hans_scoring' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return [*globals(), *_HOMES]
