"""Find pairs by their groups and their words."""

from collections import Counter
from collections.abc import Sequence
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


def _is_named(pair: Pair, term: str) -> bool:
    return term in (pair.pair_id.lower(), pair.subcase.lower(), pair.heuristic)


def _has_words(pair: Pair, text: str, words: Sequence[str], vocabulary: set[str]) -> bool:
    return all(
        f" {word} " in text if word in vocabulary else word in f"{text} {pair.subcase.lower()} {pair.heuristic}"
        for word in words
    )


def find_pairs(data: PairSet, query: str, **fields: str | None) -> list[Pair]:
    """Pairs with every word of the query, and the given value in each field that has one. Whole sentences come first.

    An id, or the name of a group or a heuristic, finds its pairs too. A word that no sentence has is taken as a part
    of a word, or of such a name. The pairs have three labels where the set has.
    """
    rows, vocabulary = _index(data)
    rows = [row for row in rows if all(getattr(row[0], field) == value for field, value in fields.items() if value)]
    for term in filter(None, (term.strip(".,;:!?\"'") for term in query.lower().split())):
        words = normalized(term).split()
        is_only_a_name = not set(words) <= vocabulary and any(_is_named(pair, term) for pair, _ in rows)
        rows = [
            (pair, text)
            for pair, text in rows
            if _is_named(pair, term) or (not is_only_a_name and _has_words(pair, text, words, vocabulary))
        ]
    sentence = f"| {normalized(query)} |"
    return [pair for pair, _ in sorted(rows, key=lambda row: sentence not in row[1])]
