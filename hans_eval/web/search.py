"""Find pairs by their groups and their words."""

from collections import Counter
from functools import cache

from hans_eval.common.tokens import normalized
from hans_eval.data.pairs import Pair, PairSet
from hans_scoring import LABELS


@cache
def _index(data: PairSet) -> tuple[list[tuple[Pair, str]], set[str]]:
    """Each pair with its words, and all the words. One of each subcase in turn, since a subcase's pairs are alike."""
    seen: Counter[str] = Counter()

    def turn(pair: Pair) -> int:
        seen[pair.subcase] += 1
        return seen[pair.subcase]

    labelled = [pair._replace(label=LABELS[gold]) for pair, gold in zip(data.pairs, data.finest_gold.tolist())]
    in_turn = sorted(labelled, key=turn)
    rows = [(pair, f"| {normalized(pair.premise)} | {normalized(pair.hypothesis)} |") for pair in in_turn]
    return rows, {word for _, text in rows for word in text.split()}


def find_pairs(data: PairSet, query: str, **fields: str | None) -> list[Pair]:
    """Pairs with every word of the query, and the given value in each field that has one. Whole sentences come first.

    An id, or the name of a group or a heuristic, finds its pairs. A word that no sentence has is taken as a part of a
    word, or of such a name. The pairs have three labels where the set has.
    """
    rows, vocabulary = _index(data)
    rows = [row for row in rows if all(getattr(row[0], field) == value for field, value in fields.items() if value)]
    for term in filter(None, (term.strip(".,;:!?\"'") for term in query.lower().split())):
        if named := [row for row in rows if term in (row[0].pair_id, row[0].subcase.lower(), row[0].heuristic)]:
            rows = named
            continue
        for word in normalized(term).split():
            if word in vocabulary:
                rows = [(pair, text) for pair, text in rows if f" {word} " in text]
            else:
                rows = [
                    (pair, text) for pair, text in rows if word in f"{text} {pair.subcase.lower()} {pair.heuristic}"
                ]
    sentence = f"| {normalized(query)} |"
    return [pair for pair, _ in sorted(rows, key=lambda row: sentence not in row[1])]
