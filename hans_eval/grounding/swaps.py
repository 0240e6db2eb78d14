"""A claim that repeats a statement word for word, but with another name or number."""

from collections.abc import Collection
from difflib import SequenceMatcher
from typing import NamedTuple

from hans_eval.grounding.content_words import FUNCTION_WORDS, stem, terms_of, words_of
from hans_eval.grounding.evidence import Document
from hans_eval.grounding.numerals import possible_numbers, stated_numbers

_MOST_WORDS = 3  # of a name or a number


class Swap(NamedTuple):
    statement: int
    claimed: str
    found: str


def _are_names(words: list[str]) -> bool:
    return all(word[0].isupper() and word.lower() not in FUNCTION_WORDS for word in words)


def _are_rivals(claimed: list[str], found: list[str], document: Document) -> bool:
    """Whether they are two names, or two numbers."""
    if max(len(claimed), len(found)) > _MOST_WORDS or terms_of(" ".join(claimed)) & terms_of(" ".join(found)):
        return False
    if numbers := stated_numbers(" ".join(claimed)):
        return bool(stated_numbers(" ".join(found))) and not numbers.keys() <= possible_numbers(" ".join(found))
    is_an_acronym = any(word.isupper() for word in (*claimed, *found))
    return _are_names([*claimed, *found]) and stem(claimed[-1]) in document.names and not is_an_acronym


def find_swap(claim: str, document: Document, statements: Collection[int]) -> Swap | None:
    """None if one of those statements has all its words as they are."""
    words, terms = words_of(claim), terms_of(claim)
    swap = None
    for number in statements:
        statement = document.statements[number]
        if len(terms - statement.terms) > _MOST_WORDS:
            continue
        theirs = words_of(statement.text)
        steps = SequenceMatcher(None, words, theirs, autojunk=False).get_opcodes()
        changes = [
            (words[start:end], theirs[at:to]) for tag, start, end, at, to in steps if tag in ("replace", "delete")
        ]
        if not changes:
            return None
        (claimed, found), *more = changes
        if found and not more and len(claimed) < len(words) and _are_rivals(claimed, found, document):
            swap = swap or Swap(number, " ".join(claimed), " ".join(found))
    return swap
