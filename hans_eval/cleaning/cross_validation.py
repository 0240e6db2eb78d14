"""What a model of one sentence says about each train row, without having seen that sentence."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.features import bag_of_words
from hans_eval.artifacts.learners import TrainingRows, logistic_regression
from hans_eval.artifacts.measures import with_prior
from hans_eval.artifacts.repeats import FOLDS, HYPOTHESIS, draw_ranks, fold_numbers, has_too_few, sentence_ids
from hans_eval.data.nli import NliData
from hans_eval.data.sampling import draw_order
from hans_scoring import Array

_DRAWS_PER_SEED = 100
_MAX_COPIES = 3  # of a sentence in training. More teach nothing about other sentences, and slow the solver.
_TOO_FEW = (
    "There are too few different hypotheses to score a model on some that it never saw. So the weights follow only the "
    "labels' shares, and the filter removes nothing."
)


class OutOfFold(NamedTuple):
    probabilities: Array
    folds: Array
    priors: Array  # for each row, the mean probabilities of its fold's model

    @property
    def pooled(self) -> Array:
        """A fold with many of one label leaves few of it to train on, so measures need one prior for all."""
        return with_prior(self.probabilities, self.priors, self.priors.mean(axis=0))


class CrossValidator:
    def __init__(self, data: NliData, seed: int) -> None:
        self.data = data
        self.corpus = Corpus(data.premises, data.hypotheses)
        self._seed = seed
        self.sentences = sentence_ids(data.premises, data.hypotheses)
        count = len(np.unique(draw_ranks(self.sentences, seed)[HYPOTHESIS]))
        if count < FOLDS:
            raise HansError(f"{data.name} has {count} different sentence(s), and {FOLDS} folds need at least as many.")
        self.is_blind = has_too_few(self.sentences[HYPOTHESIS])
        self.warnings = [_TOO_FEW] if self.is_blind else []

    @cached_property
    def hypothesis_features(self) -> Any:
        features = bag_of_words(self.corpus, self.corpus.hypotheses)
        return features[:, :0] if self.is_blind else features

    def training(self, rows: Array, draw: int, side: int = HYPOTHESIS) -> TrainingRows:
        """Each draw orders the sentences anew."""
        ranks = draw_ranks(self.sentences, self._seed * _DRAWS_PER_SEED + draw)[side, rows]
        return TrainingRows(rows, self.data.labels[rows], ranks, len(self.data.classes), self._seed)

    def predict_out_of_fold(
        self, features: Any, training: TrainingRows, c_value: float | None = None, side: int = HYPOTHESIS
    ) -> OutOfFold:
        """Without a value of C, each fold tunes its own."""
        folds = fold_numbers(training.ranks[None])
        probabilities = np.zeros((len(folds), training.classes))
        priors = np.zeros_like(probabilities)
        sentences = self.sentences[side, training.rows]
        is_needed = (draw_order(sentences, self._seed) < _MAX_COPIES) | has_too_few(sentences)
        for fold in np.unique(folds):
            others = training.take(np.flatnonzero((folds != fold) & is_needed))
            predict = logistic_regression(features, others, c_value)
            probabilities[folds == fold] = predict(training.rows[folds == fold])
            priors[folds == fold] = others.prior_of(predict)
        return OutOfFold(probabilities, folds, priors)
