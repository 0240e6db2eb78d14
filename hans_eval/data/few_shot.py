"""Labelled pairs to show in a prompt."""

import random
from typing import NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.common.errors import DataUnavailableError, check_whole_number
from hans_eval.data.generator.recipe import MAX_SEED, Recipe
from hans_eval.data.official import read_official
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.sampling import draw_order
from hans_eval.data.subcases import HANS_SUBCASES
from hans_scoring import LABELS

MAX_SHOTS = 1000


class Examples(NamedTuple):
    pairs: tuple[Pair, ...] = ()
    tag: str = ""  # for the signature
    warnings: tuple[str, ...] = ()


def _pool(scored: PairSet, count: int) -> tuple[list[Pair], str, tuple[str, ...]]:
    warnings: tuple[str, ...] = ()
    if scored.is_official:
        try:
            return read_official("train"), "train", ()
        except DataUnavailableError as error:
            warnings = (f"The examples are generated pairs, not from the train split. {error.message.problem}",)
    return Recipe(seed=MAX_SEED, per_subcase=50 + count // 10).pairs(), "generated", warnings


def draw_examples(scored: PairSet, count: int, seed: int) -> Examples:
    """Half of each label, from as many subcases as can be, and none of them among the scored pairs."""
    check_whole_number("The number of shots", count, 0)
    if count > MAX_SHOTS:
        raise HansError(f"The number of shots is {count:,}, and the limit is {MAX_SHOTS:,}. Ask for fewer.")
    if not count:
        return Examples()
    pool, source, warnings = _pool(scored, count)
    uniform = random.Random(f"examples {seed}").random  # the one method whose stream Python promises to keep
    taken = {pair[:2] for pair in scored.pairs}
    free = [pair for pair in pool if pair[:2] not in taken]
    turns = draw_order(np.array([HANS_SUBCASES.names.index(pair.subcase) for pair in free]), seed).tolist()
    ranked = [pair for _, pair in sorted(zip(turns, free), key=lambda item: item[0] + uniform())]
    sides = sorted(([pair for pair in ranked if pair.label == label] for label in LABELS[:2]), key=lambda _: uniform())
    chosen = [pair for both in zip(*sides) for pair in both][:count]
    if len(chosen) < count:
        raise HansError(f"Only {len(chosen)} examples are not among the scored pairs. Ask for fewer shots.")
    return Examples(tuple(sorted(chosen, key=lambda _: uniform())), f"{count}-{source}-seed{seed}", warnings)
