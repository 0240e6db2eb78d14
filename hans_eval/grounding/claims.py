"""What an answer claims, without its remarks, frames and citations."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from hans_eval.data.answers import Answer
from hans_eval.grounding import stock_phrases as phrases
from hans_eval.grounding.content_words import names_in, opening_name, opening_phrase, stem, terms_of, turns
from hans_eval.grounding.evidence import Document
from hans_eval.grounding.new_words import find_new_words
from hans_eval.grounding.numerals import possible_numbers, stated_numbers
from hans_eval.grounding.outline import Piece, outline
from hans_eval.grounding.stock_phrases import compiled
from hans_eval.grounding.yes_or_no import statement_of

_REMARKS = {kind: compiled(*patterns) for kind, patterns in phrases.REMARKS.items()}
_FRAME, _ASIDE, _THINKING = compiled(*phrases.FRAMES), compiled(*phrases.ASIDES), compiled(phrases.THINKING)
_CITATION = compiled(*(rf" ?(?:{pattern})" for pattern in phrases.CITATIONS))
_POINTS_ON, _PRONOUN = compiled(phrases.POINTS_ON), compiled(phrases.PRONOUN)
_YES_OR_NO = re.compile(r"(?i)(?:(?P<yes>yes|yep|yeah)|no|nope)(?:\W*$|(?:[,;:]| ?[\u2013\u2014]| -) ?)")
_ONLY_AGREES = compiled(r"(?:it|they|you|we|he|she|there|that)(?:'s| \w+)(?:n't| not)?\W*$|unfortunately(?: not)?\W*$")
# Where a remark ends, and a clause of its own begins.
_NEXT_CLAUSE = compiled(
    r",? (?:but|although|though|because)(?! not\b) ",
    r", (?:and |as |since |so |however, |(?=(?:the|your|our|we) |I\b))",
    r"; |: | ?\u2014 ?| [-\u2013] ",
)
# Such a phrase takes for granted that there is the thing.
_OFFERED = compiled(r"\b(?:our|the free|your free)(?! (?:\w+ )?(?:team|support|staff|service)\b)(?: [\w-]+){1,3}")
_LEADS_TO_A_CLAUSE = compiled(r"(?:if|once|when|as (?:for|to)|regarding|about|without|for|on)\b")
_HOW_MANY = re.compile(r"(?i)\bhow many ((?:\w+ )??(?:\w+s|people|children))\b")
_ASKS = compiled(r"(?:what|how|why|when|who)\b")
_VERB = compiled(
    r"\b(?:is|are|was|were|has|have|can|cannot|must|will|may|do|does|should|costs?)(?:n't)? [\w$\u00a3\u20ac]"
)
_SUBJECT = compiled(r"(?:the|an?|you|your|we|our|I|there|all|each|every|most|some|if|when)\b", phrases.PRONOUN)
_NO_SUBJECT = compiled(
    r"\W|\d|\w+(?:ed|ing)\b|(?:open|available|free|only|up|from|on|in|at|for|with|within|per|no|not)\b"
)
_LABEL = re.compile(r"(?P<label>[^:.!?]{2,60}?)(?::| [-\u2013\u2014]) (?P<rest>\S.*)")
_SENTENCE_WORDS, _SHORT_ANSWER_WORDS, _LABEL_WORDS = 3, 5, 7


class Claim(NamedTuple):
    text: str  # as the answer has it, without markup
    statement: str  # which has to follow from the document
    context: str = ""  # its heading, or the sentence that its pronoun goes back to
    topic: frozenset[str] = frozenset()  # what that context is about
    needs_question: bool = False  # as "Bergen" does, or a bare yes that could not be made a statement


class Skipped(NamedTuple):
    text: str
    reason: str


def _without_frames(sentence: str) -> str:
    text = _ASIDE.sub("", sentence.replace("\u2019", "'"))
    while (frame := _FRAME.match(text)) and re.search(r"[^\W_]", text[frame.end() :]):
        text = text[frame.end() :].lstrip(" ,:")
        text = text[0].upper() + text[1:] if text[:2].islower() else text
    return text


def _stands_alone(text: str) -> bool:
    """Whether it is a sentence with a subject, and no fragment that needs what comes before it."""
    if _VERB.search(text, 1):
        return True
    words = len(text.split())
    if text.endswith((".", "!")):
        return words >= _SENTENCE_WORDS and bool(_SUBJECT.match(text) or not _NO_SUBJECT.match(text))
    return words > _SENTENCE_WORDS and bool(_SUBJECT.match(text))


def _label_and_sentence(text: str) -> tuple[str, str] | None:
    """As in "Parking: The garage is free"."""
    if not (found := _LABEL.fullmatch(text)):
        return None
    label, rest = found.group("label", "rest")
    is_a_label = len(label.split()) <= _LABEL_WORDS and not _VERB.search(label) and not stated_numbers(label)
    return (label, _without_frames(rest)) if is_a_label and _stands_alone(rest) else None


def _remark_kind(text: str) -> str | None:
    if re.search(r"\?\W*$", text):
        return "question"
    return next((kind for kind, pattern in _REMARKS.items() if pattern.match(text)), None)


def _is_prose(line: str) -> bool:
    """Though it has the shape of a field, as "Note: Bicycles travel free." has."""
    return bool(_FRAME.match(line) or _remark_kind(line) or _label_and_sentence(line))


class _Finder:
    def __init__(self, answer: Answer, document: Document) -> None:
        self._question = answer.question
        self._document = document
        self._before = ""  # the last claim that had a subject of its own

    def _holds_a_fact(self, remark: str, kind: str) -> bool:
        """A refusal names what the document lacks, and a list of sources what it never says."""
        if kind in ("refusal", "source list", "lead-in"):
            return False
        asked = possible_numbers(self._question)
        has_a_figure = any(value not in asked and not text.isalpha() for value, text in stated_numbers(remark).items())
        new = find_new_words(remark, self._document, self._question)
        offered = (word for phrase in _OFFERED.findall(remark) for word in phrase.split())
        return has_a_figure or (kind != "greeting" and bool(new.names)) or any(word in new.words for word in offered)

    def _of_yes_or_no(self, sentence: str, is_yes: bool) -> Claim:
        statement = statement_of(self._question, is_yes, self._document.whole_text.lower())
        return Claim(sentence, statement or "", needs_question=statement is None)

    def _in_context(self, sentence: str, text: str, piece: Piece) -> Claim:
        """A heading or a lead-in stays where the sentence needs it. Otherwise it only says what to look for."""
        contexts = [*piece.headings[-1:], *piece.leads]
        if labelled := _label_and_sentence(text):
            contexts.append(labelled[0])
            text = labelled[1]
        contexts = [plain for plain in map(_without_frames, contexts) if not _remark_kind(plain)]
        refers_back = bool(_PRONOUN.match(text))
        kept = [context for context in contexts if turns(context)]
        is_first = piece.opens or bool(piece.leads)
        if is_first and not kept and not _stands_alone(text) and not piece.field:
            kept = [context for context in contexts[-1:] if not _POINTS_ON.search(context)]
        statement = " ".join([*(f"{context.rstrip(':.')}:" for context in kept), text])
        if refers_back and self._before and not (is_first and contexts):
            return Claim(
                sentence,
                statement,
                self._before,
                frozenset(map(stem, opening_name(self._before))) | opening_phrase(self._before),
            )
        self._before = text
        titles = [context.rstrip(":") for context in contexts if len(context.split()) <= _LABEL_WORDS]
        titles = [title for title in titles if title not in statement and not _POINTS_ON.search(title)]
        return Claim(sentence, statement, "".join(f"{title}:" for title in titles[-1:]), terms_of(" ".join(titles)))

    def _of_a_statement(self, sentence: str, text: str, piece: Piece) -> Iterator[Claim | Skipped]:
        """It may end in a remark of the speaker's, as in "It weighs 2 kg, but I cannot find its price"."""
        for clause in _NEXT_CLAUSE.finditer(text):
            start, rest = text[: clause.start()], text[clause.end() :]
            if re.match(r"I\b|let me\b", rest) and (kind := _remark_kind(rest)) and '"' not in start:
                if _stands_alone(f"{start}.") and not _LEADS_TO_A_CLAUSE.match(start):
                    yield from self.of_sentence(f"{start}.", piece)
                    yield from self.of_sentence(rest, piece)
                else:
                    yield Claim(sentence, text) if self._holds_a_fact(text, kind) else Skipped(sentence, kind)
                return
        yield self._in_context(sentence, text, piece)

    def of_sentence(self, sentence: str, piece: Piece) -> Iterator[Claim | Skipped]:
        text = _without_frames(sentence)
        if said := _YES_OR_NO.match(text):
            rest = text[said.end() :]
            if not rest or _ONLY_AGREES.match(rest):
                yield self._of_yes_or_no(sentence, bool(said["yes"]))
            else:
                yield self._of_yes_or_no(said[0].rstrip(",;: -\u2013\u2014"), bool(said["yes"]))
                yield from self.of_sentence(rest[0].upper() + rest[1:], piece)
            return
        if text != sentence and re.match(r"(?i)did you know", sentence):
            text = text.rstrip("?")
        if (kind := _remark_kind(text)) is None:
            yield from self._of_a_statement(sentence, text, piece)
            return
        clause = None if kind == "source list" else _NEXT_CLAUSE.search(text)
        rest = text[clause.end() :] if clause else ""
        if clause and _stands_alone(_without_frames(rest)) and _remark_kind(text[: clause.start()]):
            yield Skipped(text[: clause.start()], kind)
            yield from self.of_sentence(rest[0].upper() + rest[1:], piece)
        elif self._holds_a_fact(text, kind):
            yield Claim(sentence, text)
        else:
            yield Skipped(sentence, kind)

    def of_piece(self, piece: Piece) -> Iterator[Claim | Skipped]:
        if any(_REMARKS["source list"].fullmatch(context) for context in (*piece.headings[-1:], *piece.leads)):
            yield Skipped(piece.text, "source list")
        elif piece.role == "heading":
            self._before = ""
            is_a_statement = _VERB.search(piece.text, 1) and not _ASKS.match(piece.text)
            if is_a_statement or _YES_OR_NO.fullmatch(piece.text):
                yield from self.of_sentence(piece.text, piece)
            else:
                yield Skipped(piece.text, "heading")
        elif piece.role == "lead":
            yield from self._of_lead(piece)
        elif piece.field and not _is_prose(piece.text):
            field = piece.field if piece.text == piece.field.statement else piece.field._replace(title="")
            yield self._in_context(piece.text, field.statement, piece)
        else:
            yield from self.of_sentence(piece.text, piece)

    def _of_lead(self, piece: Piece) -> Iterator[Claim | Skipped]:
        """It is read with the items that need it. Alone, it is checked only for a figure or a name that is new."""
        text = _without_frames(piece.text)
        new = find_new_words(text, self._document, self._question)
        is_a_title = len(names_in(text)) * 2 >= len(text.split()) - 1
        if not _remark_kind(text) and not is_a_title and (new.figures or new.names):
            yield Claim(piece.text, text.rstrip(":"))
        else:
            yield Skipped(piece.text, "lead-in")


def _is_a_bare_number(text: str) -> bool:
    return len(text.split()) == 1 and bool(stated_numbers(text))


def _settled(found: list[Claim | Skipped]) -> list[Claim | Skipped]:
    """What is a claim can depend on the rest of the answer."""
    claims = [part for part in found if isinstance(part, Claim)]
    if any(claim.statement for claim in claims):  # then a yes or no that answers no known question only opens them
        return [Skipped(part.text, "greeting") if part in claims and not part.statement else part for part in found]
    if len(found) == 1 and isinstance(found[0], Skipped) and found[0].reason == "heading":
        return [Claim(found[0].text, found[0].text)]
    return found


def find_claims(answer: Answer, document: Document) -> tuple[list[Claim], list[Skipped]]:
    """An answer without any word has neither."""
    thinking = _THINKING.match(answer.text)
    text = answer.text[thinking.end() :] if thinking else answer.text
    finder = _Finder(answer, document)
    pieces = outline(text, lambda marked: _CITATION.sub("", marked))
    found = _settled([part for piece in pieces for part in finder.of_piece(piece)])
    claims = [part for part in found if isinstance(part, Claim)]
    skipped = [part for part in found if isinstance(part, Skipped)]
    if thinking and found:
        skipped.insert(0, Skipped(" ".join(thinking[0].split()), "thinking"))
    if answer.question and len(claims) == 1 and not _YES_OR_NO.match(claims[0].text):
        is_short = len(claims[0].statement.split()) <= _SHORT_ANSWER_WORDS and not _stands_alone(claims[0].statement)
        is_short &= terms_of(claims[0].statement).isdisjoint(terms_of(answer.question))
        claims = [claims[0]._replace(needs_question=is_short or claims[0].needs_question)]
        if (counted := _HOW_MANY.search(answer.question)) and _is_a_bare_number(claims[0].statement):
            claims = [claims[0]._replace(statement=f"{claims[0].statement.rstrip('.')} {counted[1]}")]
    return claims, skipped
