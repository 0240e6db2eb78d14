"""Rows that the eval set shares with the train set, and pairs whose copies disagree."""

from __future__ import annotations

import numpy as np

from hans_eval.artifacts.corpus import Corpus, normalized
from hans_scoring import LABELS, Array


def find_leaks(corpus: Corpus, train_labels: Array, eval_labels: Array) -> dict[str, int]:
    """The corpus starts with the train rows, then the eval rows. Case and punctuation are ignored."""
    ids: dict[str, int] = {}
    same = np.array([ids.setdefault(normalized(sentence), len(ids)) for sentence in corpus.sentences])
    labels = np.concatenate([train_labels, eval_labels])
    premises = same[corpus.premises[: len(labels)]]
    pairs = premises * len(ids) + same[corpus.hypotheses[: len(labels)]]
    split = len(train_labels)
    labels_per_pair = np.unique(np.unique(pairs * len(LABELS) + labels) // len(LABELS), return_counts=True)[1]
    return {
        "shared_pairs": int(np.isin(pairs[split:], pairs[:split]).sum()),
        "shared_premises": int(np.isin(premises[split:], premises[:split]).sum()),
        "conflicting_duplicates": int((labels_per_pair > 1).sum()),
    }
