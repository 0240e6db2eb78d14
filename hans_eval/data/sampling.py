"""Stratified samples that are the same on every machine."""

from __future__ import annotations

import random

import numpy as np

from hans_eval.errors import check_whole_number
from hans_scoring import Array


def draw_order(strata: Array, seed: int) -> Array:
    """For each row, its place in a random order of its stratum."""
    check_whole_number("The seed", seed, 0)
    # Python promises the stream of random() across versions. numpy does not promise its Generator's.
    uniform = random.Random(int(seed)).random
    order = np.lexsort((np.array([uniform() for _ in range(len(strata))]), strata))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    return place


def balanced_order(strata: Array, gold: Array) -> Array:
    """All rows, so that any head is as even as it can be, and one of whole rounds is `stratified_sample` at seed 0."""
    present, first, index = np.unique(strata, return_index=True, return_inverse=True)
    turn = np.empty(len(present))
    for label in np.unique(gold):  # the labels alternate, and so do HANS's heuristics, which have five strata each
        own = np.flatnonzero(gold[first] == label)
        turn[own] = np.argsort(np.argsort(np.arange(len(own)) % 5, kind="stable"))
    return np.lexsort((gold, turn[index], draw_order(strata, 0)))


def stratified_sample(strata: Array, size: int, seed: int) -> Array:
    """At least `size` rows, equally many of each stratum. A larger sample contains every smaller one."""
    check_whole_number("The sample size", size, 1)
    place = draw_order(strata, seed)
    per_stratum = np.searchsorted(np.cumsum(np.bincount(place)), min(size, len(place))) + 1
    return np.flatnonzero(place < per_stratum)
