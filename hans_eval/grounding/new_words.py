"""The numbers, names and words of a claim that neither the document nor the question has."""

import re
from typing import NamedTuple

from hans_eval.grounding.content_words import content_words, names_in, roots_of, spelled_out, stem, terms_of
from hans_eval.grounding.evidence import Document
from hans_eval.grounding.numerals import possible_numbers, stated_numbers

_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_MONTH_OR_DAY = re.compile(r"(Jan|Feb|Aug|Sep|Oct|Nov|Dec)\w*(?:ary|ust|ber)|(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*day")


class NewWords(NamedTuple):
    figures: list[str]  # numbers in digits
    names: list[str]
    words: list[str]  # all but the figures
    share: float  # of the claim's content words

    @property
    def marked(self) -> list[str]:
        return [*self.figures, *self.words]


def _is_abbreviated(name: str, claim: str, document: Document) -> bool:
    """On either side, as "United States" is in "the U.S.", or "October" in "Oct. 4"."""
    if (date := _MONTH_OR_DAY.fullmatch(name)) and stem(date[1] or date[2]) in document.terms:
        return True
    if name in _MONTHS and re.search(rf"\b\d{{4}}-{_MONTHS.index(name) + 1:02}-\d\d", document.whole_text):
        return True
    if name.isupper():
        return name in document.acronyms
    return any(name in words and acronym in document.acronyms for acronym, words in spelled_out(claim))


def find_new_words(claim: str, document: Document, question: str) -> NewWords:
    asked_numbers, asked_terms = possible_numbers(question), terms_of(question)
    numbers = stated_numbers(claim)
    lacking = [text for value, text in numbers.items() if value not in document.numbers and value not in asked_numbers]
    names = names_in(claim)
    asked_roots = roots_of(asked_terms)

    def is_known(word: str) -> bool:
        if word in names:
            return stem(word) in document.terms or stem(word) in asked_terms or _is_abbreviated(word, claim, document)
        (root,) = roots_of([stem(word)])
        return root in document.roots or root in asked_roots

    words = list(dict.fromkeys(content_words(claim)))
    new = [word for word in words if word.isalpha() and len(word) > 2 and not (is_known(word) or stated_numbers(word))]
    figures = [text for text in lacking if any(map(str.isdecimal, text))]
    spelled = [text for text in lacking if text not in figures]
    return NewWords(figures, [word for word in new if word in names], [*spelled, *new], len(new) / max(len(words), 1))
