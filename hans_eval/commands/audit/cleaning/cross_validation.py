"""Cross-validation in folds that share no sentence, for the bias model and the row filter."""

from collections.abc import Callable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import minimize_scalar

from hans_errors import HansError
from hans_eval.commands.audit.baseline_scores import without_prior
from hans_eval.commands.audit.corpus import Corpus
from hans_eval.commands.audit.features import bag_of_words
from hans_eval.commands.audit.learners import TrainingRows, multinomial_regression
from hans_eval.commands.audit.repeats import FOLDS, HYPOTHESIS, draw_ranks, fold_numbers, has_too_few, sentence_ids
from hans_eval.common.errors import counted
from hans_eval.data.nli import NliData
from hans_eval.data.sampling import draw_order
from hans_scoring import Array

_DRAWS_PER_SEED = 100
_SHARPEST = 5
_MAX_COPIES = 3  # of a sentence in training. More teach nothing about other sentences, and slow the solver.
_TOO_FEW = (
    "There are too few different hypotheses to score a model on some that it never saw. So the weights follow only the "
    "labels' shares, and the filter cannot go by the hypotheses."
)


class OutOfFold(NamedTuple):
    probabilities: Array
    folds: Array
    priors: Array  # for each row, the mean probabilities of its fold's model

    @property
    def without_priors(self) -> Array:
        return without_prior(self.probabilities, self.priors)

    def calibrated(self, labels: Array) -> "OutOfFold":
        """A regularised model is too timid, and a loss would discount too little."""

        def sharpened(power: float) -> Array:
            weights = self.priors * (self.without_priors + 1e-9) ** power
            return np.asarray(weights / weights.sum(axis=1, keepdims=True))

        def log_loss(power: float) -> float:
            return -float(np.log(sharpened(power)[np.arange(len(labels)), labels] + 1e-9).mean())

        return self._replace(probabilities=sharpened(minimize_scalar(log_loss, bounds=(0, _SHARPEST)).x))


class CrossValidator:
    def __init__(self, data: NliData, seed: int) -> None:
        self.data = data
        self.corpus = Corpus(data.premises, data.hypotheses)
        self.seed = seed
        self.sentences = sentence_ids(data.premises, data.hypotheses)
        count = len(np.unique(draw_ranks(self.sentences, seed)[HYPOTHESIS]))
        if count < FOLDS:
            sentences = counted(count, "different sentence")
            raise HansError(f"{data.name} has {sentences}, and {FOLDS} folds need at least as many.")
        self.is_blind = has_too_few(self.sentences[HYPOTHESIS])
        self.warnings = [_TOO_FEW] if self.is_blind else []

    @cached_property
    def hypothesis_features(self) -> Any:
        features = bag_of_words(self.corpus, self.corpus.hypotheses)
        return features[:, :0] if self.is_blind else features

    def out_of_fold(
        self, features_for: Callable[[TrainingRows], Any], c_value: float, rows: Array, side: int, draw: int
    ) -> OutOfFold:
        """For those rows alone, in folds that share no sentence of that side. Each draw has other folds.

        `features_for` returns the features of all rows, and may learn from the rows that a fold trains on.
        """
        ranks = draw_ranks(self.sentences[:, rows], self.seed * _DRAWS_PER_SEED + draw)[side]
        training = TrainingRows(rows, self.data.labels[rows], ranks, len(self.data.classes), self.seed)
        folds = fold_numbers(ranks[None])
        probabilities = np.zeros((len(folds), training.classes))
        priors = np.zeros_like(probabilities)
        sentences = self.sentences[side, rows]
        is_needed = (draw_order(sentences, self.seed) < _MAX_COPIES) | has_too_few(sentences)
        for fold in np.unique(folds):
            others = training.take(np.flatnonzero((folds != fold) & is_needed))
            predict = multinomial_regression(features_for(others), others, c_value)
            probabilities[folds == fold] = predict(rows[folds == fold])
            priors[folds == fold] = others.prior_of(predict)
        return OutOfFold(probabilities, folds, priors)

    def predict_out_of_fold(self, features_for: Callable[[TrainingRows], Any], c_value: float) -> OutOfFold:
        return self.out_of_fold(features_for, c_value, np.arange(len(self.data.labels)), HYPOTHESIS, 0)
