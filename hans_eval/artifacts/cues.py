"""Why a one-sided model does well: words and lengths that give a label away."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from hans_eval.analysis.significance import ALPHA, holm
from hans_eval.artifacts.corpus import Corpus
from hans_eval.artifacts.features import bag_of_words
from hans_scoring import LABELS, Array

MAX_CUES = 25
# The z-test needs a word to be expected at least this often with the label, and without it.
_MIN_EXPECTED = 5


class Cue(NamedTuple):
    word: str
    count: int  # type: ignore[assignment]  # hypotheses that have the word and the label
    total: int  # hypotheses that have the word
    pmi: float  # in bits
    z: float
    p_value: float  # one-sided, after Holm's correction over all words and labels


def cue_words(corpus: Corpus, labels: Array) -> dict[str, list[Cue]]:
    """The significant cues of each label in the first `len(labels)` rows, the highest z first."""
    present = np.unique(labels)
    is_label = (labels[:, None] == present).astype(np.float64)
    counts = bag_of_words(corpus, corpus.hypotheses[: len(labels)]).T @ is_label
    totals, prior = counts.sum(axis=1), is_label.mean(axis=0)
    words, columns = np.nonzero(np.outer(totals, np.minimum(prior, 1 - prior)) >= _MIN_EXPECTED)
    observed, expected = counts[words, columns], totals[words] * prior[columns]
    z = (observed - expected) / np.sqrt(expected * (1 - prior[columns]))
    p_values = holm(ndtr(-z))

    cues: dict[str, list[Cue]] = {LABELS[label]: [] for label in present}
    for i in np.argsort(-z, kind="stable")[: int((p_values < ALPHA).sum())]:
        word, pmi = corpus.vocabulary[words[i]], float(np.log2(observed[i] / expected[i]))
        cue = Cue(word, int(observed[i]), int(totals[words[i]]), pmi, float(z[i]), float(p_values[i]))
        cues[LABELS[present[columns[i]]]].append(cue)
    return {label: found[:MAX_CUES] for label, found in cues.items()}


def hypothesis_lengths(corpus: Corpus, labels: Array) -> dict[str, dict[str, float]]:
    lengths = corpus.lengths[corpus.hypotheses[: len(labels)]]
    return {
        LABELS[label]: {"n": len(own), "mean": float(own.mean()), "median": float(np.median(own))}
        for label in np.unique(labels)
        if len(own := lengths[labels == label])
    }
