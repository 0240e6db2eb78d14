"""A user's word list: read it, check its forms, and put its words in place of the built-in ones."""

import hashlib
import re
import sys
import unicodedata
from functools import cache
from typing import Any, NamedTuple, TypeAlias

from hans_errors import HansError, quote
from hans_eval.common.errors import counted
from hans_eval.common.storage import StrPath
from hans_eval.data.generator import lexicon
from hans_eval.data.generator.lexicon import Classes
from hans_eval.tables.raw_table import Expected
from hans_eval.tables.read_file import decode, open_file

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

Families: TypeAlias = tuple[tuple[str, ...], ...]  # related words stand together

# The fewest unrelated words of each class. With these, every subcase fills the default size.
MINIMUM = {"nouns": 12, "transitive_verbs": 6, "intransitive_verbs": 4}
MAX_WORDS = 5000
_FILE = Expected(size=1 << 20)
_REPLACES = {"nouns": ("Singular", "Plural", "Person"), "transitive_verbs": ("Verb",), "intransitive_verbs": ("Act",)}
_WORD = re.compile(r"[^\W\d_]{1,40}(?:-[^\W\d_]{1,40}){0,3}")

# Irregular past tenses, also after a prefix such as over- or with-. The first kind is its own participle.
_PARTICIPLES_TOO = """
    bent bet bled bound bought bred brought built burnt burst cast caught cost crept cut dealt dug fed felt fled flung
    fought found ground had heard held hit hung hurt kept knelt laid leapt led left lent let lit lost made meant met
    paid put quit read said sat sent set shot shut slept slid sold sought sped spent split spread spun stood struck
    stuck stung swept swung taught thought told upset wept won wound
"""
_PAST_ONLY = """
    arose ate awoke bade beat became began bit blew bore broke came chose did drank drew drove fell flew forbade forgave
    forgot froze gave got grew hid knew ran rang rode rose sang sank saw shook shrank spoke sprang stole swam swore
    threw took tore went woke wore wrote
"""
_PREFIXES = "(?:re|un|out|over|under|up|with|mis|pre|fore|co)?-?"
_PRESENT_IN_ED = "bleed breed embed exceed feed heed need proceed seed shred speed succeed"
_SYMMETRIC = "met married dated fought resembled divorced equaled matched"
_GRAMMAR_WORDS = "a an and by or the was were"


class WordList(NamedTuple):
    """In sorted order, so that the layout of the file changes no pair. An empty class keeps the built-in words."""

    nouns: Families = ()
    transitive_verbs: Families = ()
    intransitive_verbs: Families = ()

    @property
    def hash(self) -> str:
        return hashlib.sha256(repr(tuple(self)).encode()).hexdigest()[:8]

    def classes(self) -> Classes:
        """A built-in word that the list has too is dropped, since one word could then fill two slots of a pair."""
        given_words = {form for families in self for family in families for word in family for form in word.split("/")}
        classes = {
            name: [entry for entry in entries if given_words.isdisjoint(entry.words)]
            for name, entries in lexicon.CLASSES.items()
        }
        nouns, transitive, intransitive = ("\n".join(map(" ".join, families)) for families in self)
        if nouns:
            classes |= lexicon.noun_classes(nouns)
        verbs = {"Verb": transitive, "Act": intransitive}
        classes |= {name: lexicon.related_verbs(words) for name, words in verbs.items() if words}
        return classes

    def classes_among(self, used: set[str]) -> list[str]:
        """The list's own classes that fill any of these classes of the lexicon."""
        return [name for name, replaced in _REPLACES.items() if getattr(self, name) and used & set(replaced)]


@cache
def _words_of(*names: str) -> set[str]:
    return {word for name in names for entry in lexicon.CLASSES[name] for word in entry.words}


def _is_among(word: str, forms: str) -> bool:
    return bool(re.fullmatch(f"{_PREFIXES}(?:{'|'.join(forms.split())})", word))


def _noun_problem(word: str) -> str | None:
    singular, _, plural = word.partition("/")
    if word.count("/") != 1:
        return 'needs its singular and its plural. Write both, as in "broker/brokers"'
    if singular == plural:
        return "has the same singular and plural. Choose a noun whose number shows"
    if singular.endswith("s") and singular in (f"{plural}s", f"{plural}es", f"{plural[:-1]}ies"):
        return "has its plural first. Write the singular first"
    return None if singular[0] == plural[0] else "does not look like one noun's singular and plural. Check both"


def _verb_problem(word: str, is_transitive: bool) -> str | None:
    if "/" in word:
        return "has several forms. Write the past tense alone"
    is_regular = word.endswith("ed") and word not in _PRESENT_IN_ED.split()
    if not (is_regular or _is_among(word, _PARTICIPLES_TOO)):
        if not _is_among(word, _PAST_ONLY):
            return 'is not a past tense that is known. Write a form such as "audited"'
        if is_transitive:
            return "differs from its participle, which the passives need. Choose a verb with one form for both"
    if is_transitive and word in {*_SYMMETRIC.split(), *_words_of("Hug")}:
        return "also holds the other way round, so swapped roles would be entailed. Choose another verb"
    if word in _words_of("Claim", "Know", "Doubt"):
        return "can take a clause, which would change the gold labels. Choose another verb"
    return None


def _problem(name: str, word: Any) -> str | None:
    if not isinstance(word, str) or not all(map(_WORD.fullmatch, word.split("/"))) or word != word.lower():
        return "is not one word in lower case. Use only letters, and hyphens in place of spaces"
    closed = {*_GRAMMAR_WORDS.split(), *_words_of("Who", "Near", "Whether", "Since", "Perhaps", "Certainly")}
    if closed.intersection(word.split("/")):
        return "is a word that the templates need for themselves. Choose another"
    return _noun_problem(word) if name == "nouns" else _verb_problem(word, name == "transitive_verbs")


def _families(place: str, name: str, items: Any, seen: set[str]) -> Families:
    if not isinstance(items, list):
        raise HansError(f'{place}: {name} is {quote(items)}. Expected a list, as in {name} = ["...", "..."].')
    families = [item if isinstance(item, list) and item else [item] for item in items]
    if sum(map(len, families)) > MAX_WORDS:
        raise HansError(f"{place}: {name} has more than {MAX_WORDS:,} words, which is the limit. Keep fewer.")
    for word in (word for family in families for word in family):
        if problem := _problem(name, word):
            raise HansError(f"{place}: in {name}, {quote(word)} {problem}.")
        if twice := seen.intersection(word.split("/")):
            raise HansError(f"{place}: in {name}, {quote(min(twice))} is listed for the second time. Keep one.")
        seen.update(word.split("/"))
    if len(families) < MINIMUM[name]:
        size = counted(len(families), "unrelated word")
        problem = f"{place}: {name} is too small. It has {size}, and needs {MINIMUM[name]}."
        raise HansError(problem, fix="Add some, or leave the class out to keep the built-in words.")
    return tuple(sorted(tuple(sorted(family)) for family in families))


def read_words(path: StrPath, encoding: str | None = None) -> WordList:
    file = open_file(path, _FILE)
    expected = ", ".join(MINIMUM)
    try:
        table = tomllib.loads(unicodedata.normalize("NFC", decode(file, encoding)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise HansError(f"{file.name} is not valid TOML: {error}. Correct it.") from None
    if unknown := [name for name in table if name not in MINIMUM]:
        raise HansError(f"{file.name}: {quote(unknown[0])} is not a class of words. Expected some of: {expected}.")
    if not table:
        raise HansError(f"{file.name} has no words. Give some of: {expected}.")
    seen: set[str] = set()
    return WordList(**{name: _families(file.name, name, items, seen) for name, items in table.items()})
