"""Find pairs by group and by their words."""

from __future__ import annotations

from collections.abc import Iterable

from hans_eval.data.pairs import Pair


def find_pairs(pairs: Iterable[Pair], text: str = "", **fields: str | None) -> list[Pair]:
    """Pairs that have every word of `text`, or its id, and the given value in each field that has one."""
    wanted = [(field, value) for field, value in fields.items() if value]
    words = text.lower().split()

    def matches(pair: Pair) -> bool:
        sentences = f"{pair.premise} {pair.hypothesis}".lower()
        return all(word in sentences or word == pair.pair_id for word in words)

    return [pair for pair in pairs if all(getattr(pair, field) == value for field, value in wanted) and matches(pair)]
