"""The words of a text that say something: their stems, which of them are names, and their script."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import combinations

from hans_eval.common.tokens import is_word, tokenize
from hans_eval.grounding.stock_phrases import TURNS, compiled

FUNCTION_WORDS = frozenset(
    """
    a about after all also an and are as at be been being but by can cannot could did do does for from had has have he
    her him his how i if in into is it its may me more must my no not n't of on one or our out over s 's said say says
    she should so than that the their them then there these they this those to up us was we were what when where which
    while who why will with would you your 'd 'll 'm 're 've ca wo
    """.split()  # noqa: SIM905
)
_FOREIGN_WORDS = frozenset(
    "el la los las es en que una por para del le les est et une du des der die das und ist ein mit il di che em".split()  # noqa: SIM905
)
_TURNS = compiled(TURNS)
_ENDING = re.compile(r"(?<=\w{3})(?:ies|ied|ing|ed|es|ly|(?<!s)s|e|y)$")
_STEM_LETTERS, _ROOT_LETTERS = 5, 4
_OPENS_A_CLAUSE = ":.\"(\u201c-\u2013\u2014!?'"
_LEAST_SHARE_OF_A_SCRIPT = 0.2
_FEWEST_WORDS_TO_TELL, _LEAST_SHARE_IN_ENGLISH = 6, 0.1


@lru_cache(maxsize=1 << 16)
def stem(word: str) -> str:
    if not word.isalpha():
        return word.lower()
    letters = (char for char in unicodedata.normalize("NFD", word.lower()) if not "\u0300" <= char <= "\u036f")
    return re.sub(r"(\w)\1$", r"\1", _ENDING.sub("", "".join(letters)))[:_STEM_LETTERS]


def _tokens(text: str) -> list[str]:
    return tokenize(re.sub(r"(?<=\w)[-_](?=\w)", " ", text))


def words_of(text: str) -> list[str]:
    return list(filter(is_word, _tokens(text)))


def content_words(text: str) -> list[str]:
    return [word for word in words_of(text) if word.lower() not in FUNCTION_WORDS]


def terms_of(text: str) -> frozenset[str]:
    return frozenset(map(stem, content_words(text)))


def roots_of(terms: Iterable[str]) -> frozenset[str]:
    """Coarser than stems, so that "prepare" is not new beside "prep work"."""
    return frozenset(term[:_ROOT_LETTERS] for term in terms)


def spelled_out(text: str) -> Iterator[tuple[str, list[str]]]:
    """The initials of each few capitalised words in a row, with those words."""
    for run in re.findall(r"(?:\b[A-Z][a-z]+ (?:(?:of|for|and|the) )*){1,9}[A-Z][a-z]+", text):
        words = re.findall(r"[A-Z][a-z]+", run)
        for start, end in combinations(range(len(words) + 1), 2):
            if end - start > 1:
                yield "".join(word[0] for word in words[start:end]), words[start:end]


def turns(text: str) -> bool:
    """Whether it has a negation, or a word that works like one."""
    return bool(_TURNS.search(text))


def names_in(sentence: str) -> list[str]:
    """The words with a capital that does not come from their place. In a title, that shows nothing."""
    tokens = _tokens(re.sub(r"\b(?:Mrs?|Ms|Dr|Prof|St)\.", "of", sentence))
    inner = [token for before, token in zip(tokens, tokens[1:]) if before not in _OPENS_A_CLAUSE]  # noqa: RUF007
    return [token for token in inner if token[0].isupper() and len(token) > 1 and token.lower() not in FUNCTION_WORDS]


def opening_name(sentence: str) -> list[str]:
    """The capitalised words that it starts with, after any article. They may be what it is about."""
    name: list[str] = []
    tokens = _tokens(sentence)
    for token in tokens[1:] if tokens[:1] == ["The"] else tokens:
        if not token[0].isupper() or token.lower() in FUNCTION_WORDS:
            break
        name.append(token)
    return name


def opening_phrase(sentence: str) -> frozenset[str]:
    """The terms of a subject such as "The east reservoir"."""
    found = re.match(r"The ((?:\w+ ){2,3}?)(?:is|are|was|were|has|have|can|\w+ed|\w+s)\b", sentence)
    return terms_of(found[1]) if found else frozenset()


def is_foreign(sentence: str) -> bool:
    """Whether it has the small words of a few other languages in Latin script."""
    return len(_FOREIGN_WORDS.intersection(words_of(sentence))) > 1


def script_of(letter: str) -> str:
    """The first word of its name in Unicode, such as LATIN or CJK."""
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "LATIN").partition(" ")[0]


def other_scripts(text: str) -> list[str]:
    """Those beside Latin that a good part of it is written in."""
    if text.isascii():
        return []
    counts = Counter(script_of(char) for char in text if char.isalpha())
    least = _LEAST_SHARE_OF_A_SCRIPT * counts.total()
    return [script for script, count in counts.items() if script != "LATIN" and count >= least]


def may_be_english(prose: str) -> bool:
    words = [word.lower() for word in words_of(prose) if word.isalpha()]
    if len(words) < _FEWEST_WORDS_TO_TELL:
        return not other_scripts(prose)
    return sum(word in FUNCTION_WORDS for word in words) >= _LEAST_SHARE_IN_ENGLISH * len(words)
