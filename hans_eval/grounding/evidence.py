"""A document as statements, and the few of them that could support a claim, by the words that they share."""

import math
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from hans_eval.common.sentences import CITATION_MARK
from hans_eval.grounding.content_words import (
    may_be_english,
    names_in,
    opening_name,
    opening_phrase,
    roots_of,
    spelled_out,
    stem,
    terms_of,
    turns,
)
from hans_eval.grounding.numerals import possible_numbers
from hans_eval.grounding.outline import Piece, outline
from hans_eval.grounding.stock_phrases import PRONOUN, RETRACTS, compiled

# As a prompt lists what was retrieved.
_PASSAGE_MARK = re.compile(r"(?im)^(?:passage|document|doc|source|chunk|context) ?#?\d{1,3}:")
_PRONOUN, _RETRACTS = compiled(PRONOUN), compiled(RETRACTS)
_LATE_PRONOUN = re.compile(r"(?:[\w,]+ ){1,4}(?<!said )(?:he|she|they)\b")  # as in "Two years later she left"
# What each further word of a sentence takes off its worth. One passage ignores length, and one prefers it short.
_LENGTH_COSTS = (0.0, 0.03)
# More would add words that the model does not need, which misleads it more often than they help.
_STATEMENTS_PER_PASSAGE = 2
_MOST_TERMS_IN_PARALLEL = 10  # longer sentences that are alike mostly repeat each other
_LEAST_SHARE_OF_FIELDS = 0.2  # in a record


class Statement(NamedTuple):
    text: str  # with its heading and its lead-in
    terms: frozenset[str]
    subject: frozenset[str] = frozenset()  # what it is about, as far as that is known
    inherits: bool = False  # its subject, from a heading, a row or the sentence before
    antecedent: int | None = None  # the statement that its pronoun goes back to
    key: frozenset[str] | None = None  # of a field
    passage: int = 0
    phrase: frozenset[str] = frozenset()  # its subject, if that is no name
    is_title: bool = False  # a heading or a lead-in by itself
    is_turned: bool = False  # by its heading, its lead-in or the next sentence, as under "Not covered"


class Search(NamedTuple):
    terms: frozenset[str]
    topic: frozenset[str] = frozenset()  # of a heading, or of the sentence that a pronoun goes back to


def _of_field(piece: Piece) -> Statement:
    assert piece.field is not None
    title, key, _ = piece.field
    text = piece.field.statement
    if context := [part for part in (*piece.headings[-1:], *piece.leads) if part.rstrip(":") != title]:
        text = " ".join([*(f"{part.rstrip(':')}:" for part in context), text])
    return Statement(text, terms_of(text), terms_of(title), bool(title), key=terms_of(key))


def _of_sentence(piece: Piece, small_words: Collection[str]) -> Statement:
    """An opening word is no name if the document also has it without a capital."""
    heading = "".join(piece.headings[-1:])
    text = " ".join([*([f"{heading}:"] if heading else []), *piece.leads, piece.text])
    name = [word for word in opening_name(piece.text) if word.lower() not in small_words]
    name = [] if _LATE_PRONOUN.match(piece.text) else name
    subject = terms_of(heading) or frozenset(map(stem, name))
    statement = Statement(text, terms_of(text), subject, inherits=bool(heading))
    return statement._replace(phrase=opening_phrase(piece.text), is_title=piece.role != "sentence")


def _statements(passages: Sequence[str]) -> list[Statement]:
    found: list[Statement] = []
    small_words = {word for passage in passages for word in re.findall(r"\b[a-z]+\b", passage)}
    parts = (part for passage in passages for part in _PASSAGE_MARK.split(passage))
    for number, part in enumerate(parts):
        for piece in outline(part, lambda text: CITATION_MARK.sub("", text)):
            statement = _of_field(piece) if piece.field else _of_sentence(piece, small_words)
            is_turned = any(map(turns, (*piece.headings[-1:], *piece.leads)))
            statement = statement._replace(passage=number, is_turned=is_turned)
            follows = not piece.opens and piece.role != "heading" and bool(found) and found[-1].passage == number
            if follows and _RETRACTS.match(piece.text):
                before = found.pop()
                statement = before._replace(
                    text=f"{before.text} {piece.text}", terms=before.terms | statement.terms, is_turned=True
                )
            elif follows and _PRONOUN.match(piece.text):
                before = found[-1]
                antecedent = len(found) - 1 if before.antecedent is None else before.antecedent
                statement = statement._replace(
                    subject=before.subject, phrase=before.phrase, inherits=True, antecedent=antecedent
                )
            found.append(statement)
    return found


class Document:
    def __init__(self, passages: Sequence[str]) -> None:
        self.passages = passages
        self.statements = _statements(passages)
        self._statements_with: dict[str, list[int]] = defaultdict(list)
        for number, statement in enumerate(self.statements):
            for term in statement.terms:
                self._statements_with[term].append(number)
        total = len(self.statements)
        self._idf = {term: 1 + math.log((1 + total) / (1 + len(rows))) for term, rows in self._statements_with.items()}
        self._norms = [math.sqrt(math.fsum(self._idf[term] ** 2 for term in row.terms)) for row in self.statements]
        # A word that every heading has, as "plan" may be, tells none of them apart.
        inherited = {statement.subject for statement in self.statements if statement.inherits and statement.subject}
        self._common = frozenset.intersection(*inherited) if len(inherited) > 1 else frozenset()
        self._subjects = frozenset().union(*(statement.subject for statement in self.statements)) - self._common
        self._keys = frozenset().union(*(statement.key or () for statement in self.statements))

    @cached_property
    def whole_text(self) -> str:
        return "\n\n".join(filter(None, self.passages))

    @cached_property
    def terms(self) -> frozenset[str]:
        return frozenset(self._statements_with) | terms_of(self.whole_text)

    @cached_property
    def names(self) -> frozenset[str]:
        return frozenset(map(stem, names_in(self.whole_text))) - self._common

    @cached_property
    def roots(self) -> frozenset[str]:
        return roots_of(self.terms)

    @cached_property
    def acronyms(self) -> set[str]:
        """Those that it has, and those that its names would make."""
        written = re.findall(r"\b[A-Z]{2,}\b", self.whole_text.replace(".", ""))
        return {*written, *(acronym for acronym, _ in spelled_out(self.whole_text))}

    @cached_property
    def numbers(self) -> set[str]:
        return set().union(*(possible_numbers(statement.text) for statement in self.statements))

    @cached_property
    def is_english_prose(self) -> bool:
        """Prose about a record, or in another language than the document's, needs words that it lacks."""
        prose = [statement.text for statement in self.statements if statement.key is None]
        is_record = len(prose) <= (1 - _LEAST_SHARE_OF_FIELDS) * len(self.statements)
        return not is_record and self.may_be_english

    @cached_property
    def may_be_english(self) -> bool:
        return may_be_english(" ".join(statement.text for statement in self.statements if statement.key is None))

    def text_of(self, numbers: Sequence[int]) -> list[str]:
        """Of those statements, with a pronoun after what it follows. Neighbours make one part."""
        whole = [at for number in numbers for at in (self.statements[number].antecedent, number) if at is not None]
        parts: list[str] = []
        last = None
        for number in dict.fromkeys(whole):
            statement = self.statements[number]
            if last == number - 1 and self.statements[number - 1].passage == statement.passage:
                parts[-1] += f" {statement.text}"
            else:
                parts.append(statement.text)
            last = number
        return parts

    def _is_about_another(self, statement: Statement, search: Search) -> bool:
        """As "Basic plan: The price is $10" is, for a claim about the Premium plan."""
        if statement.phrase & search.topic and statement.phrase - search.topic and search.topic - statement.phrase:
            return True
        subject, wanted = statement.subject - self._common, (search.terms | search.topic) & self._subjects
        if search.topic and subject <= self.names:
            wanted |= search.topic & self.names
        if not (subject and wanted and (statement.inherits or search.topic & wanted)):
            return False
        context = self.statements[statement.antecedent].terms if statement.antecedent is not None else frozenset()
        return subject.isdisjoint(search.terms | search.topic) and wanted.isdisjoint(statement.terms | context)

    def _is_another_field(self, statement: Statement, search: Search) -> bool:
        """One that has only its number in common with a claim that names other fields."""
        if statement.key is None or search.terms.isdisjoint(self._keys):
            return False
        shared = (statement.terms - statement.subject) & search.terms
        return not any(term.isalpha() for term in shared)

    def _shared(self, terms: Collection[str], search: Search, power: int) -> dict[int, float]:
        """For each statement that has some of these terms and may be evidence, their weight."""
        weights: dict[int, float] = defaultdict(float)
        for term in sorted(terms):  # so that the sums do not depend on the hash seed
            for number in self._statements_with.get(term, ()):
                weights[number] += self._idf[term] ** power
        return {number: weight for number, weight in weights.items() if self._may_be_evidence(number, search)}

    def _may_be_evidence(self, number: int, search: Search) -> bool:
        statement = self.statements[number]
        return not (self._is_about_another(statement, search) or self._is_another_field(statement, search))

    def closest(self, search: Search) -> int | None:
        """By the cosine of their TF-IDF vectors. None if no statement shares a word."""
        shared = self._shared(search.terms, search, power=2)
        return max(shared, key=lambda number: (shared[number] / self._norms[number], -number), default=None)

    def _covering(self, search: Search, length_cost: float) -> tuple[int, ...]:
        """Each statement adds most of what the earlier ones lack."""
        chosen: list[int] = []
        terms = search.terms
        while len(chosen) < _STATEMENTS_PER_PASSAGE and (shared := self._shared(terms, search, power=1)):
            shared = {at: weight for at, weight in shared.items() if not self.statements[at].is_title} or shared
            worth = {at: weight / (1 + length_cost * len(self.statements[at].terms)) for at, weight in shared.items()}
            chosen.append(max(worth, key=lambda at: (worth[at], -self._norms[at], -at)))
            terms -= self.statements[chosen[-1]].terms
        return tuple(chosen)

    def _runs_across(self, numbers: Sequence[int]) -> bool:
        """Whether a passage's unfinished last words would seem to go on in the next statement."""
        return any(not re.search(r"[.!?\u3002]\W*$", self.statements[number].text) for number in numbers[:-1])

    def _are_crossed(self, numbers: Sequence[int], search: Search) -> bool:
        """Whether they say one thing of two cases, and the claim takes only a part of each. Models mix those up."""
        first, second = self.statements[numbers[0]], self.statements[numbers[-1]]
        if first is second or first.key is not None or second.key is not None:
            return False
        shared = (first.terms & second.terms) - (first.subject & second.subject)
        longer = max(len(first.terms), len(second.terms))
        are_parallel = longer <= _MOST_TERMS_IN_PARALLEL and 2 * len(shared) >= longer
        return are_parallel and not any(one.terms - shared <= search.terms for one in (first, second))

    def candidates(self, search: Search) -> Iterator[tuple[int, ...]]:
        """Up to three sets of statements, the closest one first."""
        if (closest := self.closest(search)) is None:
            yield from [(0,)] if self.statements else []
            return
        found = [(closest,), *(self._covering(search, cost) for cost in _LENGTH_COSTS)]
        yield from dict.fromkeys(
            numbers[:1] if self._runs_across(numbers) or self._are_crossed(numbers, search) else numbers
            for numbers in found
        )
