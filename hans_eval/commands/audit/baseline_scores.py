"""How good a baseline's probabilities are, also by measures that label imbalance cannot flatter."""

import math
from typing import NamedTuple

import numpy as np

from hans_eval.commands.audit.repeats import design_effect, label_design_effect
from hans_eval.measures.intervals import Interval, stratified_interval
from hans_eval.measures.significance import placements
from hans_scoring import Array, count_beaten

# A verdict tests two baselines in both directions, and should seldom be wrong about a clean set.
Z_99 = 2.5758293035489004
MIN_ROWS_PER_LABEL = 10
_MIN_SHARE_PER_LABEL = 0.005
# In cross-validation, two rows that happen to agree help each other. With no real cue, that doubles the variance.
CROSS_VALIDATED_VARIANCE = 2


class Scored(NamedTuple):
    """The rows on which a baseline is scored."""

    labels: Array
    sentences: Array
    are_trained_on: bool = False  # by the models of the other folds


class BaselineScore(NamedTuple):
    accuracy: float
    interval: Interval
    balanced_accuracy: float
    auc: float
    auc_interval: Interval


def accuracy_interval(correct: Array, scored: Scored) -> Interval:
    """Agresti-Coull, widened by the design effect where the rows of one sentence rise and fall together."""
    accuracy = float(correct.mean())
    size = len(correct) / design_effect(correct - accuracy, scored.sentences)
    size /= CROSS_VALIDATED_VARIANCE if scored.are_trained_on else 1
    return stratified_interval(np.array([accuracy * size]), np.array([size]))


def without_prior(probabilities: Array, prior: Array | None = None) -> Array:
    """As if the model favoured no label. Its prior is its mean prediction on rows like those it trained on, by
    default these. The labels' own shares would overcorrect a model that is strongly regularised."""
    prior = probabilities.mean(axis=0) if prior is None else prior
    odds = probabilities / np.maximum(prior, 1e-9)
    return np.asarray(odds / odds.sum(axis=1, keepdims=True))


def with_prior(probabilities: Array, old: Array, new: Array) -> Array:
    weights = (without_prior(probabilities, old) + 1e-12) * new
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def balanced_accuracy(probabilities: Array, labels: Array, prior: Array | None = None) -> float:
    """The mean recall of the judged labels.

    A model of imbalanced data can rank well and still always name the majority, unless its prior is taken out first.
    """
    judged = judged_labels(labels)
    correct = judged[without_prior(probabilities, prior)[:, judged].argmax(axis=1)] == labels
    return float(np.mean([correct[labels == label].mean() for label in judged]))


def judged_labels(labels: Array) -> Array:
    """A very rare label would only add noise to a mean over labels."""
    present, counts = np.unique(labels, return_counts=True)
    common = present[counts >= max(MIN_ROWS_PER_LABEL, _MIN_SHARE_PER_LABEL * len(labels))]
    return np.asarray(common if len(common) > 1 else present)


def chance(labels: Array) -> float:
    """The balanced accuracy of guessing."""
    return 1 / len(judged_labels(labels))


def mean_auc(probabilities: Array, scored: Scored, seen: list[int]) -> tuple[float, Interval]:
    """Over labels, each against the rest, with a 99% interval. `seen` are the sides that the model read.

    The variance is the larger of two: DeLong's, and the exact one under shuffled labels, which holds in small sets too,
    where DeLong's can be zero. Each is widened for rows that share a sentence.
    """
    labels, sentences, are_trained_on = scored
    judged = judged_labels(labels)
    if len(judged) < 2:
        return 0.5, (0.0, 1.0)
    rows = len(labels)
    auc = 0.0
    influence = np.zeros(rows)
    if_labelled = np.zeros(probabilities.shape)
    for label in judged:
        scores = probabilities[:, label]
        has_label = labels == label
        wins, losses = placements(scores, has_label)
        auc += float(wins.mean()) / len(judged)
        influence[has_label] += (wins - wins.mean()) / len(wins)
        influence[~has_label] += (losses - losses.mean()) / len(losses)
        if_labelled[:, label] = (count_beaten(scores, scores) / rows - 0.5) * rows / (len(wins) * len(losses))
    counts = np.bincount(labels, minlength=probabilities.shape[1])
    shuffled = ((if_labelled - (if_labelled @ counts / rows)[:, None]) ** 2 @ counts).sum() / (rows - 1)  # Hoeffding's
    shuffled *= label_design_effect(labels, sentences[seen])
    delong = (influence**2).sum() * design_effect(influence, sentences)
    half_width = Z_99 * math.sqrt(max(shuffled, delong)) / len(judged)
    low, high = max(0.0, auc - half_width), min(1.0, auc + half_width)
    if are_trained_on and abs(auc - 0.5) < half_width * math.sqrt(CROSS_VALIDATED_VARIANCE):
        return auc, (min(low, 0.5), max(high, 0.5))
    return auc, (low, high)


def score_baseline(probabilities: Array, scored: Scored, seen: list[int], prior: Array | None = None) -> BaselineScore:
    correct = probabilities.argmax(axis=1) == scored.labels
    auc, auc_interval = mean_auc(probabilities, scored, seen)
    return BaselineScore(
        accuracy=float(correct.mean()),
        interval=accuracy_interval(correct, scored),
        balanced_accuracy=balanced_accuracy(probabilities, scored.labels, prior),
        auc=auc,
        auc_interval=auc_interval,
    )
