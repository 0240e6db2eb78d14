"""Find pairs by their groups and their words."""

import re
from collections import Counter
from functools import cache

from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.tokens import normalized


@cache
def _index(data: PairSet) -> tuple[list[tuple[Pair, str]], set[str]]:
    """Each pair with its words, and all the words. One of each subcase in turn, since a subcase's pairs are alike."""
    seen: Counter[str] = Counter()

    def turn(pair: Pair) -> int:
        seen[pair.subcase] += 1
        return seen[pair.subcase]

    in_turn = sorted(data.pairs, key=turn)
    rows = [(pair, f"| {normalized(pair.premise)} | {normalized(pair.hypothesis)} |") for pair in in_turn]
    return rows, {word for _, text in rows for word in text.split()}


def find_pairs(data: PairSet, query: str, **fields: str | None) -> list[Pair]:
    """Pairs with every word of the query, and the given value in each field that has one. Whole sentences come first.

    An id or a subcase's name finds its pairs. So does a part of that name, if no sentence has such a word.
    """
    rows, vocabulary = _index(data)
    rows = [row for row in rows if all(getattr(row[0], field) == value for field, value in fields.items() if value)]
    for term in (term.strip(".,;:!?\"'") for term in query.lower().split()):
        if named := [row for row in rows if term in (row[0].pair_id, row[0].subcase.lower(), row[0].heuristic)]:
            rows = named
            continue
        for word in normalized(term).split():
            groups = {name for name in data.grouping.names if re.search(rf"(?i)(?<![a-z]){word}(?![a-z])", name)}
            rows = [row for row in rows if (f" {word} " in row[1] if word in vocabulary else row[0].subcase in groups)]
    sentence = f"| {normalized(query)} |"
    return [pair for pair, _ in sorted(rows, key=lambda row: sentence not in row[1])]
