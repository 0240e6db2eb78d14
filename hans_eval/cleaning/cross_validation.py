"""What a model of one sentence says about each train row, without having seen that row's premise."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.features import bag_of_words
from hans_eval.artifacts.learners import TrainingRows, logistic_regression
from hans_eval.artifacts.splits import premise_groups
from hans_eval.data.nli import NliData
from hans_scoring import Array

FOLDS = 5


class OutOfFold(NamedTuple):
    probabilities: Array
    folds: Array


class CrossValidator:
    def __init__(self, data: NliData, seed: int) -> None:
        self.data = data
        self.corpus = Corpus(data.premises, data.hypotheses)
        self._seed = seed
        self._premise_ids = np.unique(premise_groups(data.premises, seed), return_inverse=True)[1]
        count = self._premise_ids.max() + 1
        if count < FOLDS:
            raise HansError(f"{data.name} has {count} different premise(s), and {FOLDS} folds need at least as many.")

    @cached_property
    def hypothesis_features(self) -> Any:
        return bag_of_words(self.corpus, self.corpus.hypotheses)

    def training(self, rows: Array, draw: int) -> TrainingRows:
        """Each draw orders the premises anew."""
        premise_ranks = np.random.default_rng([self._seed, draw]).random(self._premise_ids.max() + 1)[
            self._premise_ids[rows]
        ]
        return TrainingRows(rows, self.data.labels[rows], premise_ranks, len(self.data.classes), self._seed)

    def predict_out_of_fold(self, features: Any, training: TrainingRows, c_value: float | None = None) -> OutOfFold:
        """Without a value of C, each fold tunes its own."""
        folds = np.unique(training.premise_ranks, return_inverse=True)[1] % FOLDS
        probabilities = np.zeros((len(folds), training.classes))
        for fold in np.unique(folds):
            predict = logistic_regression(features, training.take(np.flatnonzero(folds != fold)), c_value)
            probabilities[folds == fold] = predict(training.rows[folds == fold])
        return OutOfFold(probabilities, folds)
