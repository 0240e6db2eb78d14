"""Pick the few short passages of a document that could support a sentence, by the words that they share with it."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection

from hans_eval.common.sentences import Sentence, split_sentences
from hans_eval.common.tokens import is_word, tokenize

_FUNCTION_WORDS = frozenset(
    """
    a about after all also an and are as at be been being but by can could did do does for from had has have he her him
    his i if in into is it its more no not n't of on one or out over s 's said say says she so than that the their them
    then there these they this those to up was we were what when where which while who will with would you
    """.split()  # noqa: SIM905
)
_STEM_LETTERS = 5
# What each further word of a sentence takes off its worth. One passage ignores length, and one prefers it short.
_LENGTH_COSTS = (0.0, 0.03)
# More would add words that the model does not need, which misleads it more often than they help.
_SENTENCES_PER_PASSAGE = 2


def _terms(sentence: str) -> frozenset[str]:
    words = set(filter(is_word, tokenize(sentence.lower().replace("-", " "))))
    return frozenset(word[:_STEM_LETTERS] if word.isalpha() else word for word in words - _FUNCTION_WORDS or words)


class Document:
    def __init__(self, text: str) -> None:
        self._sentences = split_sentences(text)
        self._terms = [_terms(sentence.plain(text)) for sentence in self._sentences]
        self._sentences_with: dict[str, list[int]] = defaultdict(list)
        for number, terms in enumerate(self._terms):
            for term in terms:
                self._sentences_with[term].append(number)
        total = len(self._sentences)
        self._idf = {
            term: 1 + math.log((1 + total) / (1 + len(numbers))) for term, numbers in self._sentences_with.items()
        }
        self._norms = [math.sqrt(math.fsum(self._idf[term] ** 2 for term in terms)) for terms in self._terms]

    def _shared(self, terms: Collection[str], power: int) -> Counter[int]:
        """For each sentence that has some of these terms, their weight."""
        weights: Counter[int] = Counter()
        for term in sorted(terms):  # so that the sums do not depend on the hash seed
            for number in self._sentences_with.get(term, ()):
                weights[number] += self._idf[term] ** power  # type: ignore[assignment]
        return weights

    def _closest(self, terms: frozenset[str]) -> int:
        """The number of the sentence that is closest to these terms, by the cosine of their TF-IDF vectors."""
        shared = self._shared(terms, power=2)
        return max(shared, key=lambda number: (shared[number] / self._norms[number], -number), default=0)

    def _covering(self, terms: frozenset[str], length_cost: float) -> tuple[int, ...]:
        """Each sentence adds most of what the earlier ones lack."""
        chosen: list[int] = []
        while len(chosen) < _SENTENCES_PER_PASSAGE and (shared := self._shared(terms, power=1)):
            worth = {at: weight / (1 + length_cost * len(self._terms[at])) for at, weight in shared.items()}
            chosen.append(max(worth, key=lambda at: (worth[at], -self._norms[at], -at)))
            terms -= self._terms[chosen[-1]]
        return tuple(chosen)

    def passages(self, sentence: str) -> list[list[Sentence]]:
        """Up to three passages that could support the sentence. An empty document has none."""
        if not self._sentences:
            return []
        terms = _terms(sentence)
        found = [(self._closest(terms),), *(self._covering(terms, cost) for cost in _LENGTH_COSTS)]
        return [[self._sentences[number] for number in numbers] for numbers in dict.fromkeys(found) if numbers]
