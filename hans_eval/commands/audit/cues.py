"""The words, signs and traits of form that go with one label."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy.special import bdtrc, ndtr

from hans_eval.commands.audit.features import count_words_by_label
from hans_eval.commands.audit.findings import Cue
from hans_eval.commands.audit.repeats import count_inflation
from hans_eval.measures.significance import ALPHA, holm
from hans_scoring import Array

MAX_CUES = 25
# The z-test needs a word to be expected at least this often with the label, and without it.
_MIN_EXPECTED = 5
_STRONG_ALPHA = 0.001


class Cues(NamedTuple):
    by_label: dict[str, list[Cue]]  # the highest z first
    words: list[str]  # the cues of all labels, the highest z first
    strong: list[str]


class CueTests:
    """Of each word with each label. The arrays have a row for each word and a column for each label."""

    def __init__(self, has_word: Any, labels: Array, sentences: Array) -> None:
        self._has_word = has_word
        self.counts = counts = count_words_by_label(has_word, labels)
        self._columns = np.searchsorted(counts.labels, labels)
        self._inflation = count_inflation(has_word, labels, sentences)[:, None]
        self.z = counts.z / np.sqrt(self._inflation)
        self._is_tested = counts.totals / self._inflation * np.minimum(counts.prior, 1 - counts.prior) >= _MIN_EXPECTED
        self._p_values = np.ones_like(self.z)
        self._p_values[self._is_tested] = holm(ndtr(-self.z[self._is_tested]))
        self.is_cue = self._p_values < ALPHA

    def of_each_row(self, weights: Array) -> Array:
        """The sum of its words' weights for its own label."""
        return np.asarray((self._has_word @ weights)[np.arange(len(self._columns)), self._columns])

    def strongest_of_each_row(self, names: Sequence[str]) -> list[str]:
        """Among the cues for its own label. Empty if it has none."""
        words = np.zeros(len(self._columns), int)
        has_one = self.of_each_row(self.is_cue) > 0
        for column, strengths in enumerate((self.z * self.is_cue).T):
            rows = np.flatnonzero(has_one & (self._columns == column))
            if len(rows):
                words[rows] = np.ravel(self._has_word[rows].multiply(strengths).tocsr().argmax(axis=1))
        return [names[word] if found else "" for word, found in zip(words.tolist(), has_one)]

    def _is_strong(self, word: int, column: int) -> bool:
        """By the exact test, since the z-test overstates the far tail of a rare label."""
        counts = self.counts
        hits, trials = (
            round(n / self._inflation[word, 0]) for n in (counts.observed[word, column], counts.totals[word, 0])
        )
        return bool(bdtrc(hits - 1, trials, counts.prior[column]) * self._is_tested.sum() < _STRONG_ALPHA)

    def cues(self, names: Sequence[str], classes: Sequence[str]) -> Cues:
        counts = self.counts
        found = Cues({classes[label]: [] for label in counts.labels}, [], [])
        for word, column in sorted(np.argwhere(self.is_cue).tolist(), key=lambda at: -self.z[at[0], at[1]]):
            of_label = found.by_label[classes[counts.labels[column]]]
            if len(of_label) == MAX_CUES:
                continue
            count, total = int(counts.observed[word, column]), int(counts.totals[word, 0])
            pmi = float(np.log2(count / total / counts.prior[column]))
            z, p_value = float(self.z[word, column]), float(self._p_values[word, column])
            of_label.append(Cue(names[word], count, total, pmi, z, p_value))
            found.words.append(names[word])
            if self._is_strong(word, column):
                found.strong.append(names[word])
        return found
