"""Remove the train rows whose hypothesis gives the label away, until a model of the rest fails on untouched rows."""

import math
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_eval.commands.audit.audit_verdict import judge_filter
from hans_eval.commands.audit.baseline_scores import (
    CROSS_VALIDATED_VARIANCE,
    BaselineScore,
    Scored,
    score_baseline,
    without_prior,
)
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.features import count_words_by_label
from hans_eval.commands.audit.findings import Filtered
from hans_eval.commands.audit.learners import multinomial_regression, without_solver_warnings
from hans_eval.commands.audit.repeats import FOLDS, HYPOTHESIS, fold_numbers, label_design_effect
from hans_eval.common.terminal import progress_bar
from hans_scoring import Array

_STEPS, _MOST_ROUNDS = 100, 60  # a round takes 1% of the rows, so at least 40% stay
_MIN_KEPT = 1 / 3  # of each label
_SMOOTHING = 3  # rows with each word, shared among the labels
# A weakly regularised model finds what is left. One that was tuned on the kept rows would learn to guess.
_JUDGES_C = 1.0


def _noise(labels: Array, hypotheses: Array) -> float:
    """How far above chance the balanced accuracy of a clean set can be: two standard errors, or a point."""
    counts = np.unique(labels, return_counts=True)[1]
    chance = 1 / len(counts)
    variance = chance * (1 - chance) * float((1 / counts).sum())
    variance *= CROSS_VALIDATED_VARIANCE * label_design_effect(labels, hypotheses[None])
    return max(0.01, 2 * chance * math.sqrt(variance))


def _favour(has_word: Any, labels: Array) -> Array:
    """For each row, how far its words favour its label: the sum of their smoothed PMI with it, each times its z².

    Without that weight, the chance leanings of many words hide the one cue, and the rows left still teach it.
    """
    counts = count_words_by_label(has_word, labels)
    prior = counts.prior
    pmi = np.log((counts.observed + _SMOOTHING * prior) / ((counts.totals + _SMOOTHING) * prior))
    z_squared = (counts.observed - counts.expected) ** 2 / (counts.expected * (1 - prior) + 1e-9)
    by_label = has_word @ (pmi * z_squared)
    return np.asarray(by_label[np.arange(len(labels)), np.searchsorted(counts.labels, labels)])


def _last_rounds(validator: CrossValidator, rows: Array) -> Array:
    """For each of these rows, the number of rounds that it outlasts.

    The rows are ranked once. Ranked anew among those left, one label comes to fill the set, and a model of it fails
    only because it always names that label.
    """
    labels = validator.data.labels[rows]
    order = np.argsort(-_favour(validator.hypothesis_features[rows], labels), kind="stable")
    may_go = np.zeros(len(order), bool)
    for label in np.unique(labels):
        of_label = np.flatnonzero(labels[order] == label)
        may_go[of_label[: len(of_label) - math.ceil(_MIN_KEPT * len(of_label))]] = True
    outlasts = np.full(len(rows), _MOST_ROUNDS)
    outlasts[order[may_go]] = np.minimum(np.ceil(np.arange(1, may_go.sum() + 1) * _STEPS / len(rows)) - 1, _MOST_ROUNDS)
    return outlasts


class _Fold(NamedTuple):
    untouched: Array
    others: Array
    outlasts: Array  # of the others


def _folds(validator: CrossValidator, draw: int, on_fold: Callable[[], object]) -> list[_Fold]:
    rows = np.arange(len(validator.data.labels))
    numbers = fold_numbers(validator.training(rows, draw).ranks[None])
    folds = []
    for number in np.unique(numbers):
        others = rows[numbers != number]
        folds.append(_Fold(rows[numbers == number], others, _last_rounds(validator, others)))
        on_fold()
    return folds


def _on_untouched(validator: CrossValidator, folds: Sequence[_Fold], rounds: int) -> BaselineScore:
    """Score hypothesis-only models that train on filtered rows, on rows that no filter or model saw."""
    data = validator.data
    probabilities = np.zeros((len(data.labels), len(data.classes)))
    for untouched, others, outlasts in folds:
        training = validator.training(others[outlasts >= rounds], 0)
        predict = multinomial_regression(validator.hypothesis_features, training, _JUDGES_C)
        probabilities[untouched] = without_prior(predict(untouched), training.prior_of(predict))
    return score_baseline(probabilities, Scored(data.labels, validator.sentences, are_trained_on=True), [HYPOTHESIS])


@without_solver_warnings()
def filter_easy_rows(validator: CrossValidator, show_progress: bool) -> tuple[Array, Filtered, list[str]]:
    """Return `(kept_rows, figures, warnings)`. It stops at chance, since going on would reverse the artifact."""
    data = validator.data
    rows = np.arange(len(data.labels))
    chance = 1 / len(data.label_names)
    noise = _noise(data.labels, validator.sentences[HYPOTHESIS])
    with progress_bar("Filtering", 2 * FOLDS, "fold", show_progress) as bar:
        choosing = _folds(validator, 1, bar.update)

        def excess(rounds: int) -> float:
            return _on_untouched(validator, choosing, rounds).balanced_accuracy - chance

        is_needed = not validator.is_blind and excess(0) > noise
        rounds = 0
        if is_needed:
            rounds = bisect_left(range(_MOST_ROUNDS), True, key=lambda count: excess(count) <= noise / 2)
        judging = _folds(validator, 2, bar.update)  # not those that chose the number of rounds
        before, after = (_on_untouched(validator, judging, count) for count in (0, rounds))
    kept = rows[_last_rounds(validator, rows) >= rounds]
    labels = {
        data.classes[label]: {
            "rows": int((data.labels == label).sum()),
            "kept": int((data.labels[kept] == label).sum()),
        }
        for label in np.unique(data.labels)
    }
    verdict = judge_filter(after, data.labels, validator.is_blind)
    warning = (
        f"Filtering stopped above chance, since at least {1 - _MOST_ROUNDS / _STEPS:.0%} of the rows are kept. A "
        f"hypothesis-only model of those still gets {after.balanced_accuracy:.1%}. This set needs new hypotheses."
    )
    filtered = Filtered(len(kept), after.balanced_accuracy, rounds, labels, verdict, before.balanced_accuracy)
    return kept, filtered, [warning] if rounds == _MOST_ROUNDS and verdict.status == "artifacts" else []
