"""The baselines' classifiers. Each is tuned on a part of the train set, and never sees an eval label."""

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

from hans_eval.commands.audit.baseline_scores import balanced_accuracy
from hans_eval.commands.audit.repeats import held_out
from hans_scoring import Array

Predict: TypeAlias = Callable[[Array], Array]  # from rows of the corpus to each label's probability

_C_VALUES = (0.02, 0.1, 0.5, 2.0)  # C, from the most regularised. Closer values would differ by less than the noise.
_UNTUNED_C = 1.0
# A Newton step is linear in the rows. Accuracy has settled after about ten, long before the weights have.
_NEWTON = {"solver": "newton-cg", "max_iter": 10}
_TUNING_SHARE = 0.1
# Beyond these, tuning costs the same however large the train set is.
_MAX_FITTED_ROWS, _MAX_CHECKED_ROWS = 30_000, 10_000
_MIN_EPOCHS, _MAX_EPOCHS, _PATIENCE = 6, 30, 3
_ROWS_SEEN = 1_000_000  # over all epochs, within those bounds
_ROWS_PER_STEP = 5000
_ROWS_FOR_PRIOR = 5000
_AVERAGING_RATE = 0.2  # per step


class TrainingRows(NamedTuple):
    rows: Array
    labels: Array
    ranks: Array  # from `draw_ranks`, by which tuning holds rows out
    classes: int  # the columns of a prediction
    seed: int

    def take(self, positions: Array) -> TrainingRows:
        return self._replace(rows=self.rows[positions], labels=self.labels[positions], ranks=self.ranks[positions])

    def split(self) -> tuple[Array, Array]:
        """Return the positions `(fitting, checking)` for tuning. Nothing is held out if only one label would stay."""
        tuning = held_out(self.ranks, _TUNING_SHARE)
        if len(np.unique(self.labels[~tuning])) < 2:
            tuning[:] = False
        return np.flatnonzero(~tuning), self.at_most(np.flatnonzero(tuning), _MAX_CHECKED_ROWS)

    def at_most(self, positions: Array, count: int) -> Array:
        return np.sort(np.random.default_rng(self.seed).permutation(positions)[:count])

    def prior_of(self, predict: Predict) -> Array:
        """A model's mean probabilities on the rows that it trained on."""
        return np.asarray(predict(self.at_most(self.rows, _ROWS_FOR_PRIOR)).mean(axis=0))

    def probabilities(self, model: Any, inputs: Any) -> Array:
        """With zeros for the labels that the model never saw."""
        found = np.zeros((inputs.shape[0], self.classes))
        found[:, model.classes_] = model.predict_proba(inputs)
        return found


@contextmanager
def without_solver_warnings() -> Iterator[None]:
    """Around all training, since warning filters are the whole process's."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", ConvergenceWarning)  # the fits stop early on purpose
        warnings.filterwarnings("ignore", r"(?i).*line search")  # in float32, at the optimum
        warnings.filterwarnings("ignore", r".*'C' was deprecated", FutureWarning)
        yield


def majority(training: TrainingRows) -> Predict:
    shares = np.bincount(training.labels, minlength=training.classes) / len(training.labels)
    return lambda rows: np.tile(shares, (len(rows), 1))


def stratified_guess(training: TrainingRows) -> Predict:
    one_hot = np.eye(training.classes)
    return lambda rows: one_hot[np.random.default_rng(training.seed).choice(training.labels, len(rows))]


def _fit(model: Any, features: Any, training: TrainingRows, fewest_rows_with_a_feature: int) -> Predict:
    train = features[training.rows]
    columns = np.flatnonzero(train.getnnz(axis=0) >= fewest_rows_with_a_feature)
    if not len(columns) or len(np.unique(training.labels)) < 2:
        return majority(training)
    train = train[:, columns]  # in place of the wide one, to save memory
    model.fit(train, training.labels)
    return lambda rows: training.probabilities(model, features[rows][:, columns])


def multinomial_regression(features: Any, training: TrainingRows, c_value: float) -> Predict:
    """For where the probabilities count, and not only the top label."""
    return _fit(LogisticRegression(C=c_value, tol=3e-4, **_NEWTON), features, training, 2)


def _one_against_the_rest(features: Any, training: TrainingRows, c_value: float) -> Predict:
    """On many sparse features, this is faster than the multinomial model, and more accurate."""
    return _fit(OneVsRestClassifier(LogisticRegression(C=c_value, tol=1e-3, **_NEWTON)), features, training, 1)


def tuned_c(features: Any, training: TrainingRows) -> float:
    fitting, checking = training.split()
    if not len(checking):
        return _UNTUNED_C
    fitted = training.take(training.at_most(fitting, _MAX_FITTED_ROWS))
    checked = training.take(checking)
    best, best_accuracy = _UNTUNED_C, -1.0
    for c_value in _C_VALUES:
        accuracy = balanced_accuracy(_one_against_the_rest(features, fitted, c_value)(checked.rows), checked.labels)
        if accuracy < best_accuracy - 0.002:
            break  # past the peak, and weaker regularisation is slower to fit
        if accuracy > best_accuracy:
            best, best_accuracy = c_value, accuracy
    return best


def logistic_regression(features: Any, training: TrainingRows) -> Predict:
    return _one_against_the_rest(features, training, tuned_c(features, training))


def _steps(positions: Array) -> list[Array]:
    return np.array_split(positions, -(-len(positions) // _ROWS_PER_STEP))


def _move_toward(average: Any, model: Any) -> Any:
    """A running average of the weights is steadier, and more accurate, than the latest ones."""
    if average is None:
        return copy.deepcopy(model)
    for kept, latest in zip(average.coefs_ + average.intercepts_, model.coefs_ + model.intercepts_):
        kept += _AVERAGING_RATE * (latest - kept)
    return average


def perceptron(features: Callable[[Array], Array], training: TrainingRows, on_epoch: Callable[[], object]) -> Predict:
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

    classes = np.unique(training.labels)
    average = None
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
