"""Stratified samples that are the same on every machine."""

from __future__ import annotations

import random
from numbers import Integral

import numpy as np

from hans_scoring import Array, HansError, quote


def check_whole_number(name: str, value: object, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise HansError(f"{name} is {quote(value)}. Expected a whole number of at least {minimum}.")


def draw_order(subcases: Array, seed: int) -> Array:
    """For each row, its place in a random order of its subcase."""
    check_whole_number("The seed", seed, 0)
    # Python promises the stream of random() across versions. numpy does not promise its Generator's.
    uniform = random.Random(int(seed)).random
    order = np.lexsort((np.array([uniform() for _ in range(len(subcases))]), subcases))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(subcases[order], subcases[order])
    return place


def stratified_sample(subcases: Array, size: int, seed: int) -> Array:
    """At least `size` rows, equally many of each subcase. A larger sample contains every smaller one."""
    check_whole_number("The sample size", size, 1)
    place = draw_order(subcases, seed)
    per_subcase = np.searchsorted(np.cumsum(np.bincount(place)), min(size, len(place))) + 1
    return np.flatnonzero(place < per_subcase)
