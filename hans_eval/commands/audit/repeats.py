"""Sentences that occur in several rows, and how to keep each on one side of a split.

A model that has seen a sentence in training can remember its label, which is no artifact. Throughout, `sentences` has
a row of ids for the premises and one for the hypotheses, or only the rows of those that a baseline sees.
"""

import random
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from hans_eval.common.tokens import normalized
from hans_scoring import Array

PREMISE, HYPOTHESIS = 0, 1
SIDE_NAMES = ("premises", "hypotheses")
FOLDS = 5
_FOLDS_PER_SIDE = 3  # for a model that sees both
_LARGEST_WHOLE_GROUP = 0.1  # of the rows
_MIN_TRAIN_SHARE = 0.25


class Fold(NamedTuple):
    train: Array  # a mask of the train rows that share no sentence with the scored ones
    scored: Array  # positions among the eval rows


def sentence_ids(premises: Sequence[str], hypotheses: Sequence[str], key: Callable[[str], str] = normalized) -> Array:
    """By default, sentences that differ only in case, punctuation or spacing are one."""
    ids: dict[str, int] = {}
    id_of = {text: ids.setdefault(key(text), len(ids)) for text in dict.fromkeys([*premises, *hypotheses])}
    return np.array([[id_of[text] for text in side] for side in (premises, hypotheses)])


def repeated_shares(sentences: Array) -> dict[str, float]:
    return {name: float(np.mean(np.bincount(side)[side] > 1)) for name, side in zip(SIDE_NAMES, sentences)}


def has_too_few(side: Array) -> bool:
    """Whether so few sentences fill the rows that none can be held out."""
    different = len(np.unique(side))
    return different < FOLDS and len(side) >= 2 * different


def design_effect(residuals: Array, sentences: Array) -> float:
    """By how much rows that share a sentence widen a mean's variance. It is at least 1.

    With both sides, that is the two-way clustered variance of Cameron, Gelbach and Miller (2011).
    """
    independent = float((residuals**2).sum())
    clustered = [float((np.bincount(side, residuals) ** 2).sum()) for side in sentences if not has_too_few(side)]
    if len(clustered) == 2:
        pair_keys = sentences[0].astype(np.int64) * (sentences[1].max() + 1) + sentences[1]
        pairs = np.unique(pair_keys, return_inverse=True)[1]
        clustered.append(sum(clustered) - float((np.bincount(pairs, residuals) ** 2).sum()))
    return max([independent, *clustered]) / independent if independent else 1.0


def label_design_effect(labels: Array, sentences: Array) -> float:
    """About the number of rows that count as one, because a repeated sentence keeps its label."""
    masks = (labels == label for label in np.unique(labels))
    return float(np.mean([design_effect(mask - mask.mean(), sentences) for mask in masks]))


def draw_ranks(sentences: Array, seed: int) -> Array:
    """A random number for each sentence, in the shape of `sentences`.

    Rows that repeats join share theirs. Where that makes a large group, the more repeated side's sentences keep their
    own, and each of the others takes that of its first row.
    """
    count = int(sentences.max()) + 1
    rank = np.fromiter(iter(random.Random(seed).random, None), float, count)
    varied = [side for side in sentences if not has_too_few(side)]
    if len(varied) < 2:
        return np.tile(rank[varied[0] if varied else sentences[PREMISE]], (2, 1))
    leading, following = sorted(varied, key=lambda side: len(np.unique(side)))
    first_rows = np.unique(following, return_index=True)[1]
    first_rows = first_rows[~np.isin(following[first_rows], leading)]
    rank[following[first_rows]] = rank[leading[first_rows]]
    links = sparse.coo_matrix((np.ones(len(leading), bool), (leading, following)), (count, count))
    groups, group = connected_components(links, directed=False)
    stays_whole = np.bincount(group[leading], minlength=groups) <= _LARGEST_WHOLE_GROUP * len(leading)
    first_sentences = np.unique(group, return_index=True)[1]
    return np.asarray(np.where(stays_whole[group], rank[first_sentences[group]], rank)[sentences])


def held_out(ranks: Array, share: float) -> Array:
    """A mask of about `share` of the rows, which never divides those of one rank and never covers all."""
    cut = np.sort(ranks)[max(0, round(share * len(ranks)) - 1)]
    return np.asarray(ranks <= cut if cut < ranks.max() else ranks < cut)


def fold_numbers(ranks: Array) -> Array:
    """Each row's fold, from the ranks of one side or of both."""
    places = np.unique(ranks, return_inverse=True)[1].reshape(ranks.shape)
    if len(ranks) == 1 or np.array_equal(*ranks):
        return np.asarray(places[0] % FOLDS)
    return np.asarray(places[0] % _FOLDS_PER_SIDE * _FOLDS_PER_SIDE + places[1] % _FOLDS_PER_SIDE)


def folds_apart(train: Array, evaluation: Array, eval_ranks: Array) -> list[Fold]:
    """One fold for all eval rows, unless that would leave too little to train on."""

    def fold(scored: Array) -> Fold:
        return Fold(np.asarray(~np.isin(train, evaluation[:, scored]).any(axis=0)), scored)

    whole = fold(np.arange(evaluation.shape[1]))
    if whole.train.mean() >= _MIN_TRAIN_SHARE:
        return [whole]
    numbers = fold_numbers(eval_ranks)
    return [fold(np.flatnonzero(numbers == number)) for number in np.unique(numbers)]


def count_inflation(present: Any, labels: Array, sentences: Array) -> Array:
    """For each word of a row-by-word matrix of ones, how many of its rows count as one."""
    totals = np.maximum(np.asarray(present.sum(axis=0)).ravel(), 1)
    inflation = np.ones(present.shape[1])
    for side in sentences:
        others = float((np.bincount(side) ** 2).sum()) / len(side) - 1  # with which an average row shares its sentence
        if not others:
            continue
        correlation = 1.0 if has_too_few(side) else min(1.0, (label_design_effect(labels, side[None]) - 1) / others)
        by_sentence = sparse.csr_matrix((np.ones(len(side)), (side, np.arange(len(side))))) @ present
        together = np.asarray(by_sentence.power(2).sum(axis=0)).ravel() / totals
        inflation = np.maximum(inflation, 1 + correlation * (together - 1))
    return inflation
