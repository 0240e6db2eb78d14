"""A clause with two of its parts in each other's place. Tokens and spans are spaCy's."""

from typing import Any

_NO_PROPERTY = ("other", "same", "own", "first", "last", "next", "different", "certain", "various", "whole", "entire")


def _exchanged(span: Any, text: str, first: Any, second: Any) -> str:
    """`text` is the span's own, as it stands inside a sentence."""
    start, end, later_start, later_end = (
        at - span.start_char for at in (first.start_char, first.end_char, second.start_char, second.end_char)
    )
    return text[:start] + text[later_start:later_end] + text[end:later_start] + text[start:end] + text[later_end:]


def _takes_an(token: Any) -> bool:
    return token.lower_[0] in "aeiou"


def swap_modifiers(span: Any, text: str) -> str | None:
    """ "A red cup in a small box" becomes "a small cup in a red box", which does not follow."""
    modifiers = [
        token
        for token in span[:-1]
        if token.dep_ == "amod"
        and token.tag_ == "JJ"
        and token.head.pos_ == "NOUN"
        and token.lower_ not in _NO_PROPERTY
    ]
    words = [token.lower_ for token in span]
    plain = [
        token
        for token in modifiers
        if words.count(token.lower_) == 1 and token.whitespace_ and not list(token.children)
    ]
    if len(plain) < 2:
        return None
    first, second = plain[0], plain[-1]
    if first.head.lemma_ == second.head.lemma_ or _takes_an(first) != _takes_an(second):
        return None
    return _exchanged(span, text, span.doc[first.i : first.i + 1], span.doc[second.i : second.i + 1])


def swap_conjuncts(span: Any, text: str) -> str | None:
    """ "A cup and a box" becomes "a box and a cup", which means the same."""
    for token in span:
        first = token.head
        joins_two_nouns = token.dep_ == "conj" and token.pos_ == "NOUN" and first.pos_ == "NOUN"
        if not joins_two_nouns or token.n_rights or token.left_edge.i != first.i + 2:
            continue
        have_determiners = all(noun.left_edge.dep_ in ("det", "nummod") for noun in (first, token))
        if have_determiners and first.nbor().lower_ == "and" and first.n_rights == 2:
            return _exchanged(
                span, text, span.doc[first.left_edge.i : first.i + 1], span.doc[first.i + 2 : token.i + 1]
            )
    return None
