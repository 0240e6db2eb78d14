"""Train a classifier. Each is tuned on a part of the train set, and never sees an eval label."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from hans_eval.artifacts.measures import balanced_accuracy
from hans_eval.artifacts.splits import held_out
from hans_scoring import Array

Predict: TypeAlias = Callable[[Array], Array]  # from rows of the corpus to each label's probability

_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # C, from the most regularised
# A pass of the dual solver is linear in the rows, however many features there are. A larger set takes more passes
# to converge, but its accuracy has settled after about twenty.
_MAX_PASSES = 30
_TUNING_SHARE = 0.1
# Beyond these, tuning costs the same however large the train set is.
_MAX_FITTED_ROWS, _MAX_CHECKED_ROWS = 30_000, 10_000
_MIN_EPOCHS, _MAX_EPOCHS, _PATIENCE = 6, 30, 3
_ROWS_SEEN = 1_000_000  # over all epochs, within those bounds
_ROWS_PER_STEP = 5000
_AVERAGING_RATE = 0.2  # per step


class Training(NamedTuple):
    rows: Array
    labels: Array
    groups: Array  # from `premise_groups`
    classes: int  # the columns of a prediction
    seed: int

    def take(self, positions: Array) -> Training:
        return self._replace(rows=self.rows[positions], labels=self.labels[positions], groups=self.groups[positions])

    def split(self) -> tuple[Array, Array]:
        """The positions to fit on while tuning, and those to check on, which are none if too few labels would stay."""
        tuning = held_out(self.groups, _TUNING_SHARE)
        tuning &= len(np.unique(self.labels[~tuning])) > 1
        return np.flatnonzero(~tuning), self.at_most(np.flatnonzero(tuning), _MAX_CHECKED_ROWS)

    def at_most(self, positions: Array, count: int) -> Array:
        return np.sort(np.random.default_rng(self.seed).permutation(positions)[:count])

    def probabilities(self, model: Any, inputs: Any) -> Array:
        """With zeros for the labels that the model never saw."""
        found = np.zeros((inputs.shape[0], self.classes))
        found[:, model.classes_] = model.predict_proba(inputs)
        return found


@contextmanager
def stopping_early() -> Iterator[None]:
    """Around all training, since warning filters are the whole process's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)
        yield


def majority(training: Training) -> Predict:
    shares = np.bincount(training.labels, minlength=training.classes) / len(training.labels)
    return lambda rows: np.tile(shares, (len(rows), 1))


def stratified_guess(training: Training) -> Predict:
    return lambda rows: np.eye(training.classes)[
        np.random.default_rng(training.seed).choice(training.labels, len(rows))
    ]


def _fit(features: Any, training: Training, strength: float) -> Predict:
    train = features[training.rows]
    columns = np.flatnonzero(train.getnnz(axis=0))
    if not len(columns) or len(np.unique(training.labels)) < 2:
        return majority(training)
    model = LogisticRegression(
        C=strength, solver="liblinear", dual=True, tol=0.1, max_iter=_MAX_PASSES, random_state=training.seed % 2**32
    )
    model = OneVsRestClassifier(model).fit(train := train[:, columns], training.labels)
    return lambda rows: training.probabilities(model, features[rows][:, columns])


def tuned_strength(features: Any, training: Training) -> float:
    fitting, checking = training.split()
    fitted, checked = training.take(training.at_most(fitting, _MAX_FITTED_ROWS)), training.take(checking)
    best, best_merit = 1.0, -1.0
    for strength in _STRENGTHS if len(checking) else ():
        merit = balanced_accuracy(_fit(features, fitted, strength)(checked.rows), checked.labels)
        if merit < best_merit - 0.002:
            break  # past the peak, and weaker regularisation is slower to fit
        if merit > best_merit:
            best, best_merit = strength, merit
    return best


def logistic_regression(features: Any, training: Training, strength: float | None = None) -> Predict:
    return _fit(features, training, strength or tuned_strength(features, training))


def _steps(positions: Array) -> list[Array]:
    return np.array_split(positions, -(-len(positions) // _ROWS_PER_STEP))


def _move_toward(average: Any, model: Any) -> Any:
    """A running average of the weights is steadier, and more accurate, than the latest ones."""
    if average is None:
        return copy.deepcopy(model)
    for kept, latest in zip(average.coefs_ + average.intercepts_, model.coefs_ + model.intercepts_):
        kept += _AVERAGING_RATE * (latest - kept)
    return average


def perceptron(features: Callable[[Array], Array], training: Training, on_epoch: Callable[[], object]) -> Predict:
    """Three hidden layers of 300, trained until the held-out balanced accuracy stops rising."""
    if len(np.unique(training.labels)) < 2:
        return majority(training)
    random = np.random.default_rng(training.seed)
    fitting, checking = training.split()
    checked = training.take(checking if len(checking) else fitting)
    scaler = StandardScaler().fit(features(training.rows[random.permutation(fitting)[:50_000]]))
    model = MLPClassifier((300, 300, 300), alpha=0.1, random_state=training.seed % 2**32)

    def predict(network: Any, rows: Array) -> Array:
        return np.concatenate([training.probabilities(network, scaler.transform(features(s))) for s in _steps(rows)])

    classes, average = np.unique(training.labels), None
    best, best_accuracy, best_epoch = None, -1.0, 0
    for epoch in range(min(_MAX_EPOCHS, max(_MIN_EPOCHS, _ROWS_SEEN // len(fitting)))):
        for step in _steps(random.permutation(fitting)):
            inputs = scaler.transform(features(training.rows[step]))
            model.partial_fit(inputs, training.labels[step], classes=classes)
            average = _move_toward(average, model)
        accuracy = balanced_accuracy(predict(average, checked.rows), checked.labels)
        on_epoch()
        if accuracy > best_accuracy:
            best, best_accuracy, best_epoch = copy.deepcopy(average), accuracy, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
    return lambda rows: predict(best, rows)
