"""Resolve `--data`: official, generated, or a file."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from hans_eval.data.official import fetch, official_set
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.errors import DataUnavailableError
from hans_eval.files.in_memory import in_memory_table
from hans_scoring import HansError, quote

Data: TypeAlias = str | os.PathLike[str] | Sequence[Pair] | PairSet


def open_data(data: Data) -> PairSet:
    """The pairs that `data` names. Official text is not fetched until it is needed."""
    if isinstance(data, PairSet):
        return data
    if isinstance(data, str) and data == "official":
        return official_set()
    if isinstance(data, str) and data == "generated":
        from hans_eval.data.generator.recipe import Recipe

        return Recipe().pair_set()
    from hans_eval.data.custom import identify, read_pairs

    if not isinstance(data, (str, os.PathLike)):
        table = in_memory_table("data", data)
        return identify(list(data) if table is None else read_pairs(table))
    if not Path(data).exists():
        raise HansError(f"The data {quote(str(data))} does not exist. Expected official, generated or a file.")
    return identify(read_pairs(data))


def open_with_fallback(data: Data | None) -> tuple[PairSet, str | None]:
    """Pairs with their text. With no choice made and no official files: the generated set, and a notice."""
    try:
        pair_set = open_data("official" if data is None else data)
        if pair_set.kind == "official" and not pair_set.at_hand():
            fetch("validation")
    except DataUnavailableError as error:
        if data is not None:
            raise
        notice = f"Using the built-in GENERATED pairs: this is not an official HANS score. {error}"
        return open_data("generated"), notice
    return pair_set, None
