"""What a model of one sentence says about each train row, without having seen that row's premise."""

from __future__ import annotations

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.artifacts.causes import heuristic_rows
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.features import bag_of_words
from hans_eval.artifacts.learners import Training, logistic_regression, stopping_early
from hans_eval.artifacts.splits import premise_groups
from hans_eval.data.nli import NliData
from hans_eval.tables.table import Table
from hans_scoring import ENTAILMENT, Array

FOLDS = 5


class Scored(NamedTuple):
    probabilities: Array
    folds: Array


class CrossValidation:
    def __init__(self, data: NliData, seed: int) -> None:
        self.data, self.corpus, self._seed = data, Corpus(data.premises, data.hypotheses), seed
        self._premises = np.unique(premise_groups(data.premises, seed), return_inverse=True)[1]
        if (count := self._premises.max() + 1) < FOLDS:
            raise HansError(f"{data.name} has {count} different premise(s), and {FOLDS} folds need at least as many.")

    @cached_property
    def hypotheses(self) -> Any:
        return bag_of_words(self.corpus, self.corpus.hypotheses)

    def training(self, rows: Array, draw: int) -> Training:
        """Each draw orders the premises anew."""
        groups = np.random.default_rng([self._seed, draw]).random(self._premises.max() + 1)[self._premises[rows]]
        return Training(rows, self.data.labels[rows], groups, len(self.data.classes), self._seed)

    def score(self, features: Any, training: Training, strength: float | None = None) -> Scored:
        """Without a strength, each fold tunes its own."""
        folds = np.unique(training.groups, return_inverse=True)[1] % FOLDS
        probabilities = np.zeros((len(folds), training.classes))
        for fold in np.unique(folds):
            predict = logistic_regression(features, training.take(np.flatnonzero(folds != fold)), strength)
            probabilities[folds == fold] = predict(training.rows[folds == fold])
        return Scored(probabilities, folds)


@stopping_early()
def row_table(validation: CrossValidation) -> Table:
    """The inputs of reweighting and of a product of experts."""
    data, rows = validation.data, np.arange(len(validation.data.labels))
    probabilities, folds = validation.score(validation.hypotheses, validation.training(rows, 0))
    columns: dict[str, list[Any]] = {
        "row": data.source_rows.tolist(),
        "premise": data.premises,
        "hypothesis": data.hypotheses,
        "label": [data.classes[label] for label in data.labels.tolist()],
        "fold": folds.tolist(),
    }
    for label in np.unique(data.labels):
        name = data.classes[label].replace("-", "_") if data.is_nli else data.classes[label]
        columns[f"p_{name}"] = probabilities[:, label].tolist()
    columns["weight"] = (1 - probabilities[rows, data.labels]).tolist()
    for heuristic, applies in heuristic_rows(validation.corpus, data).items() if data.is_nli else ():
        columns[heuristic] = ["none"] * len(rows)
        for row in applies:
            columns[heuristic][row] = "supporting" if data.labels[row] == ENTAILMENT else "contradicting"
    return Table(data.name, list(columns), list(columns.values()))
