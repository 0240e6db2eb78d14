"""Train a classifier. Each is tuned on a part of the train set, and never sees an eval label."""

from __future__ import annotations

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler

from hans_scoring import Array

Predict: TypeAlias = Callable[[Array], Array]  # from rows of the corpus to labels

_STRENGTHS = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0)  # C, from the most regularised
_MAX_EPOCHS, _PATIENCE = 30, 3
_ROWS_PER_STEP = 5000
_AVERAGING_RATE = 0.2  # per step


class Training(NamedTuple):
    rows: Array
    labels: Array
    tuning: Array  # a mask of the rows that are held out while tuning
    seed: int

    @property
    def can_tune(self) -> bool:
        return bool(self.tuning.any()) and len(np.unique(self.labels[~self.tuning])) > 1


def majority(training: Training) -> Predict:
    label = np.bincount(training.labels).argmax()
    return lambda rows: np.full(len(rows), label, np.int8)


def stratified_guess(training: Training) -> Predict:
    return lambda rows: np.random.default_rng(training.seed).choice(training.labels, len(rows))


def logistic_regression(features: Any, training: Training) -> Predict:
    train = features[training.rows]
    columns = np.flatnonzero(train.getnnz(axis=0))
    if not len(columns) or len(np.unique(training.labels)) < 2:
        return majority(training)
    train = train[:, columns]

    def fit(matrix: Any, labels: Array, strength: float) -> Any:
        # The dual solver's time is linear in the rows, however many features there are.
        model = LogisticRegression(
            C=strength, solver="liblinear", dual=True, tol=0.1, random_state=training.seed % 2**32
        )
        return OneVsRestClassifier(model).fit(matrix, labels)

    best, best_accuracy = 1.0, -1.0
    fitting, tuning = train[~training.tuning], train[training.tuning]
    for strength in _STRENGTHS if training.can_tune else ():
        accuracy = fit(fitting, training.labels[~training.tuning], strength).score(
            tuning, training.labels[training.tuning]
        )
        if accuracy < best_accuracy - 0.002:
            break  # past the peak, and weaker regularisation is slower to fit
        if accuracy > best_accuracy:
            best, best_accuracy = strength, accuracy
    model = fit(train, training.labels, best)
    return lambda rows: np.asarray(model.predict(features[rows][:, columns]))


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
    """Three hidden layers of 300, trained until the held-out accuracy stops rising."""
    if len(np.unique(training.labels)) < 2:
        return majority(training)
    random = np.random.default_rng(training.seed)
    tuning = training.tuning if training.can_tune else np.zeros_like(training.tuning)
    fitting, checking = np.flatnonzero(~tuning), np.flatnonzero(tuning if tuning.any() else ~tuning)
    scaler = StandardScaler().fit(features(training.rows[random.permutation(fitting)[:50_000]]))
    model = MLPClassifier((300, 300, 300), alpha=0.1, random_state=training.seed % 2**32)

    def predict(network: Any, rows: Array) -> Array:
        return np.concatenate([network.predict(scaler.transform(features(step))) for step in _steps(rows)])

    classes, average = np.unique(training.labels), None
    best, best_accuracy, best_epoch = None, -1.0, 0
    for epoch in range(_MAX_EPOCHS):
        for step in _steps(random.permutation(fitting)):
            inputs = scaler.transform(features(training.rows[step]))
            model.partial_fit(inputs, training.labels[step], classes=classes)
            average = _move_toward(average, model)
        accuracy = float(np.mean(predict(average, training.rows[checking]) == training.labels[checking]))
        on_epoch()
        if accuracy > best_accuracy:
            best, best_accuracy, best_epoch = copy.deepcopy(average), accuracy, epoch
        elif epoch - best_epoch >= _PATIENCE:
            break
    return lambda rows: predict(best, rows)
