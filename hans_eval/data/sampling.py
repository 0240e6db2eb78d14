"""Stratified samples that are the same on every machine."""

import random
from collections.abc import Callable, Sequence

import numpy as np

from hans_eval.common.errors import check_whole_number
from hans_eval.data.pairs import PairSet
from hans_scoring import Array


def draw_order(strata: Array, seed: int) -> Array:
    """For each row, its place in a random order of its stratum."""
    check_whole_number("The seed", seed, 0)
    # Python promises the stream of random() across versions. numpy does not promise its Generator's.
    uniform = random.Random(int(seed)).random
    order = np.lexsort((np.fromiter(iter(uniform, None), float, len(strata)), strata))
    place = np.empty(len(order), np.intp)
    place[order] = np.arange(len(order)) - np.searchsorted(strata[order], strata[order])
    return place


def balanced_order(strata: Array, gold: Array) -> Array:
    """All rows, so that any head is as even as it can be, and one of whole rounds is the sample of seed 0."""
    present, first, index = np.unique(strata, return_index=True, return_inverse=True)
    turn = np.empty(len(present))
    for label in np.unique(gold):  # the labels alternate, and so do HANS's heuristics, which have five strata each
        of_label = np.flatnonzero(gold[first] == label)
        turn[of_label] = np.argsort(np.argsort(np.arange(len(of_label)) % 5, kind="stable"))
    return np.lexsort((gold, turn[index], draw_order(strata, 0)))


def _first_turns(turns: Array, size: int) -> Array:
    check_whole_number("The sample size", size, 1)
    return np.flatnonzero(turns <= np.searchsorted(np.cumsum(np.bincount(turns)), min(size, len(turns))))


def _proportional_turns(strata: Array, seed: int) -> Array:
    """An order of all rows, in whose every head each stratum has about its share of the whole."""
    sizes = np.bincount(strata)
    uniform = random.Random(f"offsets {seed}").random
    # A random offset gives the rows of a small stratum the same chance as all others.
    offsets = np.array([uniform() for _ in sizes])
    return np.argsort(np.argsort((draw_order(strata, seed) + offsets[strata]) / sizes[strata], kind="stable"))


def _couple_turns(data: PairSet, couples: Array, seed: int) -> Array:
    """A trap and its twin take their turn together."""
    kinds = np.unique(data.grouping.names, return_inverse=True)[1][data.strata]
    return _proportional_turns(kinds[np.unique(couples, return_index=True)[1]], seed)[couples]


def sampler(data: PairSet, seed: int, groups: Sequence[str] = ()) -> Callable[[int], Array]:
    """From a size to a sample of those groups. A larger sample contains every smaller one.

    HANS weighs its subcases equally. Other sets are sampled in proportion, so that a plain count estimates the whole.
    """
    rows = data.rows_of(groups)
    if data.twins:
        turns = _couple_turns(data, data.twins.couples, seed)[rows]
    elif data.grouping.heuristics:
        turns = draw_order(data.strata, seed)[rows]
    else:
        turns = _proportional_turns(data.strata, seed)[rows]
    return lambda size: rows[_first_turns(turns, size)]
