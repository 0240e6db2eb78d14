"""Pairs that stand twice: within a train set, with different labels, or in the eval set too."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.commands.audit.repeats import sentence_ids
from hans_eval.commands.audit.splits import Splits
from hans_eval.common.tokens import comparable
from hans_eval.data.nli import NliData
from hans_scoring import Array


class Duplicates(NamedTuple):
    """The masks are over the rows of the train set."""

    repeats: Array
    conflicts: Array
    leaks: Array
    counts: dict[str, int]


def _ids(sets: Sequence[NliData]) -> tuple[Array, Array, Array, Array]:
    """Of each row in turn: its premise, its hypothesis, its pair, and that pair the other way round."""
    premises, hypotheses = sentence_ids(
        [text for data in sets for text in data.premises],
        [text for data in sets for text in data.hypotheses],
        comparable,
    )
    base = max(premises.max(), hypotheses.max()) + 1
    return premises, hypotheses, premises * base + hypotheses, hypotheses * base + premises


def is_also_in(data: NliData, other: NliData) -> Array:
    """A mask of the rows whose pair the other set has, in either order."""
    *_, pairs, swapped = _ids([data, other])
    size = len(data.labels)
    return np.isin(pairs[:size], np.concatenate([pairs[size:], swapped[size:]]))


def find_duplicates(train: NliData, evaluation: NliData | None = None) -> Duplicates:
    """Both sets must have the same codes for their labels."""
    sets = [train] if evaluation is None else [train, evaluation]
    size = len(train.labels)
    premises, hypotheses, pairs, swapped = _ids(sets)
    labels = np.concatenate([data.labels for data in sets])
    classes = int(labels.max()) + 1
    distinct, labels_per_pair = np.unique(np.unique(pairs * classes + labels) // classes, return_counts=True)
    conflicting = distinct[labels_per_pair > 1]
    _, number, copies = np.unique(pairs[:size], return_inverse=True, return_counts=True)
    is_shared = np.isin(pairs[size:], pairs[:size])
    counts = {
        "shared_pairs": is_shared.sum(),
        "swapped_pairs": (np.isin(swapped[size:], pairs[:size]) & ~is_shared).sum(),
        "shared_premises": np.isin(premises[size:], premises[:size]).sum(),
        "shared_hypotheses": np.isin(hypotheses[size:], hypotheses[:size]).sum(),
        "repeated_pairs": size - len(copies),
        "conflicting_duplicates": len(conflicting),
    }
    return Duplicates(
        repeats=copies[number] > 1,
        conflicts=np.isin(pairs[:size], conflicting),
        leaks=np.isin(pairs[:size], np.concatenate([pairs[size:], swapped[size:]])),
        counts={name: int(count) for name, count in counts.items()},
    )


def duplicates_in(splits: Splits) -> Duplicates:
    """An eval set that was split off is a part of the train set, and no leak."""
    return find_duplicates(splits.whole) if splits.is_split_off else find_duplicates(splits.train, splits.evaluation)
