"""The numbers, dates, names and negation of a parsed sentence, and how each can be changed so that it does not follow.

Tokens and spans are spaCy's. What is returned holds only text, so that the parse can be freed.
"""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

WEEKDAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
MONTHS = [
    "January", "February", "March", "April", "May", "June", "July", "August", "September", "October", "November",
    "December",
]  # fmt: skip

_MAX_TOKENS = 45
_PROSE = re.compile(r"[\w\s,.'\u2019()%$\u00a3\u20ac-]+")
_FINITE = ("VBZ", "VBP", "VBD", "MD")
_NUMBER_WORDS = [
    "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve", "fifteen", "twenty",
    "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety",
]  # fmt: skip
# Each is the name of people, of towns and of firms, so it fits wherever a name stands.
_NAMES = ("Preston", "Clayton", "Sheridan", "Hamilton", "Stanton", "Milford", "Kendall", "Barton")
# Under a bound or a guess, one number or date can follow from another.
_LOOSE = frozenset(
    """
    within up least most than under over about around nearly almost approximately roughly some between to until till
    before after since from or every each first last next top another circa through beyond above below
    """.split()  # noqa: SIM905
)
# A sentence with one of these asserts less than its parts, so a changed part may be as true as the old one.
_NOT_ASSERTED = frozenset(
    "if unless whether may might could would perhaps maybe example such like e.g. etc. suppose".split()  # noqa: SIM905
)
# These want the sentence to stay positive, or they make a negation's scope unclear.
_RESIST_NEGATION = frozenset(
    """
    some someone something somewhat several few many most much more only just even still also too already but however
    rather until till because since almost nearly hardly barely never no none nothing nobody without so quite very
    sometimes neither nor
    """.split()  # noqa: SIM905
)
_NEED_NEGATION = ("any", "anyone", "anything", "anymore", "anywhere", "ever", "yet", "either", "all", "longer")
_QUANTIFIED_SUBJECT = ("a", "an", "all", "both", "every", "each", "any", "other", "another")
_NEGATABLE_MODALS = ("will", "must", "should", "shall", "can")
_PLAIN_OPENINGS = ("prep", "npadvmod", "punct", "nsubj", "nsubjpass", "aux", "auxpass", "neg", "advmod")


class Change(NamedTuple):
    """A sentence with one value left open."""

    before: str
    after: str
    value: str
    choices: Sequence[str]
    asides: Sequence[str]  # sentences about something else, with a place for the value


class Polarity(NamedTuple):
    affirmed: str  # with "did" or "does" where the denial needs it, so that the two differ by one word
    denied: str
    is_denied: bool  # as written


class Facts(NamedTuple):
    number: Change | None
    date: Change | None
    name: Change | None
    polarity: Polarity | None


def is_statement(sentence: Any) -> bool:
    """Whether it is a statement, and not a heading, a question, a command or a fragment."""
    root = sentence.root
    links = {child.dep_ for child in root.children}
    is_finite = any(
        token.tag_ in _FINITE for token in (root, *root.lefts) if token == root or token.dep_.startswith("aux")
    )
    is_a_title = sum(token.is_title or token.is_upper for token in sentence) > 0.6 * len(sentence)
    has_subject = not links.isdisjoint(("nsubj", "nsubjpass", "expl"))
    return bool(
        sentence.text[0].isupper() and sentence[-1].text == "." and has_subject and is_finite and not is_a_title
    )


def _around(sentence: Any, first: Any, last: Any) -> tuple[str, str]:
    start = sentence.start_char
    return sentence.text[: first.idx - start], sentence.text[last.idx + len(last) - start :]


def _is_exact(token: Any) -> bool:
    """Whether nothing makes it a bound, a guess, or a part of a range, a list or a longer value."""
    sentence = token.sent
    before = token.doc[max(sentence.start, token.i - 2) : token.i]
    after = token.doc[token.i + 1 : token.i + 3]
    neighbours = [*before[-1:], *after[:1]]
    phrase = token if token.dep_ == "pobj" else token.head
    return not (
        any(word.lower_ in _LOOSE for word in before)
        or (phrase.dep_ == "pobj" and phrase.head.lower_ in _LOOSE)
        or any(word.like_num or word.text in ("-", "(", "and") for word in neighbours)
        or any(word.lower_ in ("or", "to", "through") for word in after)
        or token.conjuncts
    )


def _is_a_year(token: Any) -> bool:
    return bool(re.fullmatch(r"1[0-9]{3}|20[0-9]{2}", token.text))


def _larger(token: Any) -> list[str]:
    """Whoever has forty also has thirty, so only a larger number surely does not follow."""
    if token.lower_ in _NUMBER_WORDS[:-1]:
        return _NUMBER_WORDS[_NUMBER_WORDS.index(token.lower_) + 1 :][:2]
    if not re.fullmatch(r"[1-9][0-9]{0,2}(,[0-9]{3})*|[1-9][0-9]{4,8}", token.text) or token.text == "1":
        return []
    value = int(token.text.replace(",", ""))
    step = max(1, 10 ** (len(str(value)) - 1) // 5) if value >= 100 else 1 + value // 8
    larger = [value + times * step for times in (1, 2, 3)]
    return [f"{number:,}" if "," in token.text else str(number) for number in larger]


def _numbers(sentence: Any) -> Iterator[Change]:
    for token in sentence:
        before = sentence.doc[max(sentence.start, token.i - 1)]
        counts = token.dep_ == "nummod" and token.head.i > token.i and token.head.pos_ == "NOUN"
        follows_an_article = before.lower_ in ("a", "an")
        if (counts or before.is_currency) and not follows_an_article and _is_exact(token) and (more := _larger(token)):
            asides = ("{speaker} counted {value} boxes", "{speaker} planted {value} trees")
            yield Change(*_around(sentence, token, token), token.text, more, asides)


def _dates(sentence: Any) -> Iterator[Change]:
    for token in sentence[1:]:
        link = token.nbor(-1).lower_
        if link not in ("in", "on") or not _is_exact(token):
            continue
        if _is_a_year(token) and token.dep_ == "pobj":
            choices = [str(int(token.text) + years) for years in (-7, -3, 4, 6)]
        elif token.text in (names := WEEKDAYS if link == "on" else MONTHS):
            choices = [name for name in names if name != token.text]
        else:
            continue
        asides = [f"{{speaker}} {verb} {link} {{value}}" for verb in ("moved house", "bought a bicycle")]
        yield Change(*_around(sentence, token, token), token.text, choices, asides)


def _names(sentence: Any) -> Iterator[Change]:
    for head in sentence:
        name = sentence.doc[head.left_edge.i : head.i + 1]
        is_a_name = all(token.pos_ == "PROPN" and token.is_title and len(token) > 1 for token in name)
        if not is_a_name or head.dep_ not in ("nsubj", "nsubjpass", "dobj", "pobj") or head.tag_ != "NNP":
            continue
        is_a_date = any(token.text in (*WEEKDAYS, *MONTHS) for token in name)
        is_alone = not head.n_rights and not head.nbor().like_num and head.nbor().text != "-"
        could_be_any_word = (
            len(name) == 1 and head.i == sentence.start and not head.is_oov and head.lower_ == head.lemma_
        )
        if is_alone and not is_a_date and not could_be_any_word:
            asides = ("{speaker} has heard of {value}", "{speaker} misspelled {value}")
            yield Change(*_around(sentence, name[0], head), name.text, _NAMES, asides)


def _first_predicate(sentence: Any) -> Any:
    """The sentence without its full stop and any second verb after "and". None if the verbs are joined otherwise."""
    root = sentence.root
    if not any(child.dep_ == "conj" and child.pos_ in ("VERB", "AUX") for child in root.rights):
        return sentence[:-1]
    link = next(child for child in root.rights if child.dep_ in ("cc", "conj"))
    if link.lower_ != "and" or not any(child.dep_ in ("dobj", "attr", "acomp") for child in root.rights):
        return None
    end = link.i - 1 if link.nbor(-1).text == "," else link.i
    return sentence.doc[sentence.start : end]


def _finite_verb(clause: Any, root: Any) -> Any:
    """The finite verb, if a "not" after it would plainly deny the clause."""
    subject = next((child for child in root.lefts if child.dep_.startswith("nsubj")), None)
    # "A dog did not bark" may be about another dog, and "did not hit three of them" about another three.
    if subject is None or any(token.lower_ in _QUANTIFIED_SUBJECT or token.like_num for token in subject.subtree):
        return None
    if any(token.lower_ in _RESIST_NEGATION or (token.like_num and token.nbor().lower_ == "of") for token in clause):
        return None
    finite = next((child for child in root.lefts if child.dep_.startswith("aux")), root)
    if any(
        child.dep_ not in _PLAIN_OPENINGS or (child.dep_ == "advmod" and child.i < finite.i) for child in root.lefts
    ):
        return None
    is_unfit = finite.i < subject.i or not finite.is_alpha or finite.lower_ in ("ca", "wo")
    return None if is_unfit or (finite.tag_ == "MD" and finite.lower_ not in _NEGATABLE_MODALS) else finite


def _polarity(sentence: Any) -> Polarity | None:
    root = sentence.root
    clause = _first_predicate(sentence)
    finite = clause and _finite_verb(clause, root)
    if not finite:
        return None
    if denials := [token for token in sentence if token.dep_ == "neg"]:
        if denials != [finite.nbor()] or denials[0].lower_ != "not" or len(clause) < len(sentence) - 1:
            return None
        if any(token.lower_ in _NEED_NEGATION for token in sentence):
            return None
        before, after = _around(sentence, finite, denials[0])
        return Polarity(f"{before}{finite.text}{after}", sentence.text, is_denied=True)
    before, after = _around(clause, finite, finite)
    if finite != root or root.lemma_ == "be":
        denial = "cannot" if finite.lower_ == "can" else f"{finite.text} not"
        return Polarity(f"{clause.text}.", f"{before}{denial}{after}.", is_denied=False)
    helper = {"VBD": "did", "VBZ": "does", "VBP": "do"}.get(root.tag_)
    if helper is None or root.pos_ != "VERB" or (root.lemma_ == root.lower_ and root.tag_ == "VBZ"):
        return None
    return Polarity(f"{before}{helper} {root.lemma_}{after}.", f"{before}{helper} not {root.lemma_}{after}.", False)


def read_facts(sentence: Any) -> Facts | None:
    """The facts that can be changed in a sentence that `is_statement`, or None if it has none."""
    words = {token.lower_ for token in sentence}
    is_prose = _PROSE.fullmatch(sentence.text) and sentence.text.count("(") == sentence.text.count(")")
    if len(sentence) > _MAX_TOKENS or not is_prose or not words.isdisjoint(_NOT_ASSERTED):
        return None
    is_denied = any(token.dep_ == "neg" or token.lower_ in ("no", "without", "nobody", "none") for token in sentence)
    if "or" in words and not is_denied:
        return None
    changes = [None if is_denied else next(find(sentence), None) for find in (_numbers, _dates, _names)]
    facts = Facts(changes[0], changes[1], changes[2], _polarity(sentence))
    return facts if any(facts) else None
