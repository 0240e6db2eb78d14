"""The configs and splits of the `datasets` data set."""

from __future__ import annotations

from hans_eval.data.generator.recipe import DEFAULT_PER_SUBCASE, Recipe
from hans_eval.data.official import FILES, find_local, read_official
from hans_eval.data.pairs import Pair

OFFICIAL_CONFIG, GENERATED_CONFIG = "plain_text", "generated"
# Each split, with the one whose pairs it holds.
SPLITS = {"train": "train", "validation": "validation", "test": "validation"}


def check_local_files() -> None:
    """Refuse edited official files, even when rows from before the edit are cached."""
    for split in FILES:
        find_local(split)


def read_split(config: str, split: str) -> list[Pair]:
    if config == OFFICIAL_CONFIG:
        return read_official(SPLITS[split])
    if SPLITS[split] == "validation":
        return Recipe().pairs()
    # A larger set starts with the smaller one, so its second half shares no pair with `validation`.
    double = Recipe(per_subcase=2 * DEFAULT_PER_SUBCASE).pairs()
    return [pair for row, pair in enumerate(double) if row // DEFAULT_PER_SUBCASE % 2]
