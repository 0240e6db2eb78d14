"""The words and templates that decide whether a weak group's pairs are answered rightly."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Literal, NamedTuple

import numpy as np

from hans_eval.data.pairs import Pair
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.formats.document import Block, TableBlock, Text
from hans_eval.formats.wording import key_title
from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.significance import ALPHA
from hans_scoring import ENTAILMENT, LABELS, Array

_MIN_PAIRS = 5  # with a feature, and without it
_MOST_PER_GROUP = 40
_SHOWN_EACH_WAY = 3
_WORD = re.compile(r"\w+(?:'\w+)?")
FeatureKind = Literal["word", "template"]


class Cause(NamedTuple):
    group: str
    feature: str
    n: int
    accuracy: float
    others_accuracy: float  # of the group's other pairs with that gold label
    kind: FeatureKind
    gold_label: str
    p_value: float  # Fisher's exact test, times the number of features tested in all groups


class _Candidate(NamedTuple):
    cause: Cause
    counts: tuple[int, int, int, int]  # right with the feature, all, right, and with the feature


def _features(pair: Pair) -> list[tuple[FeatureKind, str]]:
    words = dict.fromkeys(_WORD.findall(f"{pair.premise} {pair.hypothesis}".lower()))
    features: list[tuple[FeatureKind, str]] = [("word", word) for word in words]
    return [*features, ("template", pair.template)] if pair.template else features


def _candidates(group: str, label: str, pairs: Sequence[Pair], accuracy: Array) -> Iterator[_Candidate]:
    """Pairs of one premise rise and fall together, so only the first of each counts in the test."""
    rows_with: dict[tuple[FeatureKind, str], list[int]] = {}
    first_rows: dict[str, int] = {}
    for row, pair in enumerate(pairs):
        first_rows.setdefault(pair.premise, row)
        for feature in _features(pair):
            rows_with.setdefault(feature, []).append(row)
    counts = np.isin(np.arange(len(pairs)), list(first_rows.values()))
    is_right = counts & (accuracy > 0.5)
    total, all_right = float(accuracy.sum()), int(is_right.sum())
    for (kind, name), rows in rows_with.items():
        if len(rows) >= _MIN_PAIRS and _MIN_PAIRS <= (size := int(counts[rows].sum())) <= len(first_rows) - _MIN_PAIRS:
            right = float(accuracy[rows].sum())
            others = max(0.0, total - right) / (len(pairs) - len(rows))
            cause = Cause(group, name, len(rows), right / len(rows), others, kind, label, 1.0)
            yield _Candidate(cause, (int(is_right[rows].sum()), len(first_rows), all_right, size))


def find_causes(scores: Scores, groups: Iterable[str]) -> list[Cause]:
    """By group, the clearest first. With several runs, a pair is right if most got it right.

    Each gold label is tested apart, or a word that goes with the harder label would look like a cause.
    """
    from scipy.stats import hypergeom

    first = scores.sources[0]
    groups = list(groups)
    gold, predicted = scores.finest_labels
    accuracy = (predicted == gold).mean(axis=0)
    candidates: list[_Candidate] = []
    for group in groups:
        for label in np.unique(gold).tolist():
            rows = np.flatnonzero(first.covered_by(group) & (gold == label))
            pairs = [first.data.pairs[row] for row in first.rows[rows].tolist()]
            candidates += _candidates(group, LABELS[label], pairs, accuracy[rows])
    if not candidates:
        return []
    hits, *margins = np.array([candidate.counts for candidate in candidates]).T
    p_values = 2 * len(candidates) * np.minimum(hypergeom.cdf(hits, *margins), hypergeom.sf(hits - 1, *margins))
    clearest_first = np.argsort(p_values, kind="stable")[: np.count_nonzero(p_values < ALPHA)]
    found = [candidates[at].cause._replace(p_value=float(p_values[at])) for at in clearest_first]
    by_group = ([cause for cause in found if cause.group == group] for group in groups)
    return [cause for causes in by_group for cause in causes[:_MOST_PER_GROUP]]


def cause_blocks(scores: Scores, causes: Sequence[Cause]) -> Iterator[Block]:
    title = "What decides the outcome"
    if not causes:
        yield Text(title, ["In the weakest groups, no word or template clearly decides the outcome."])
        return
    rows = []
    for group, found in groupby(causes, lambda cause: cause.group):
        of_group = list(found)
        harmful = [cause for cause in of_group if cause.accuracy < cause.others_accuracy][:_SHOWN_EACH_WAY]
        helpful = [cause for cause in of_group if cause.accuracy > cause.others_accuracy][:_SHOWN_EACH_WAY]
        name = group if group in scores.groups else key_title(group)
        for at, cause in enumerate(harmful + helpful):
            feature = f'"{cause.feature}"' if cause.kind == "word" else cause.feature
            has_both_labels = len(scores.grouping.keys[group]) > 1 and group in scores.groups
            if has_both_labels or (scores.is_three_way and group != LABEL_KEYS[ENTAILMENT]):
                feature += f", {cause.gold_label}"
            shares = map(percent, (cause.accuracy, cause.others_accuracy))
            rows.append(["" if at else name, feature, f"{cause.n:,}", *shares])
    header = [scores.grouping.noun.capitalize(), "With", "Pairs", "Right, %", "Others, %"]
    yield TableBlock(title, header, rows, text_columns=(0, 1))
    note = "These are the clearest words and templates, after a correction for the number tested. JSON has more."
    yield Text("Reading the causes", [f"{note} One can stand in for another that occurs with it."])
