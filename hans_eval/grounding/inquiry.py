"""What a model is asked about a claim, and what its scores and the claim's words then say against it."""

import math
from collections.abc import Callable, Sequence
from itertools import chain
from typing import NamedTuple

from hans_errors import quote
from hans_eval.common.errors import listed
from hans_eval.grounding.claims import Claim
from hans_eval.grounding.content_words import is_foreign, other_scripts, terms_of, turns
from hans_eval.grounding.evidence import Document, Search
from hans_eval.grounding.new_words import NewWords, find_new_words
from hans_eval.grounding.numerals import possible_numbers, stated_numbers
from hans_eval.grounding.swaps import Swap, find_swap
from hans_eval.grounding.verdicts import EMPTY_DOCUMENT, NO_SUPPORT, NO_VERDICT, Finding

# A small model calls unrelated sentences a contradiction, so one counts only where most of the words are the same.
SURE_CONTRADICTION, LEAST_OVERLAP = 0.9, 0.7
LIKELY_CONTRADICTION = 1 / 3  # enough where only a negation differs
# A smaller share of new words is enough where the model finds the claim nearly impossible.
FEWEST_NEW_WORDS, LEAST_NEW_SHARE, LEAST_NEW_SHARE_IF_REJECTED = 3, 0.4, 0.15
SURE_REJECTION, CLOSE_CALL = 0.0025, 0.25  # P(entailment). From the second on, new words are taken for a paraphrase.


class Passage(NamedTuple):
    parts: Sequence[str]  # from places that lie apart in the document
    fault: str = ""  # why it cannot support the claim, whatever the model says

    @property
    def text(self) -> str:
        return " ".join(self.parts)


class Heard(NamedTuple):
    """From the model, about one passage."""

    support: float  # any score that rises with entailment. NaN if its reply held no verdict.
    contradiction: float = 0.0
    entailment: float = math.nan  # its probability, where that is known
    is_scored: bool = True  # unlike a bare yes or no


class Inquiry(NamedTuple):
    claim: Claim
    hypothesis: str
    new: NewWords
    document: Document
    passages: Sequence[Passage] = ()  # to ask about, the closest first
    closest: Passage = Passage(())
    overlap: float = 0.0  # the share of the claim's words that the closest passage has
    doubt: str = ""  # why no model can settle it
    reads_whole: bool = False
    swap: Swap | None = None

    def _by_words(self, heard: Sequence[Heard]) -> str:
        if is_foreign(self.claim.statement):
            return ""
        if self.new.names and self.document.may_be_english:
            return f"The document lacks the name {quote(' '.join(self.new.names))}."
        is_rejected = all(reply.entailment < SURE_REJECTION for reply in heard)
        is_close = any(reply.entailment >= CLOSE_CALL for reply in heard)
        least_share = LEAST_NEW_SHARE_IF_REJECTED if is_rejected else LEAST_NEW_SHARE
        is_much = len(self.new.words) >= FEWEST_NEW_WORDS and self.new.share >= least_share
        if is_much and not is_close and self.document.is_english_prose:
            return f"The document lacks the words {listed(self.new.words, 6)}."
        return ""

    def _objection(self, heard: Sequence[Heard]) -> str:
        """The reason to call it unsupported, if the model does not support it."""
        if not self.document.statements:
            return EMPTY_DOCUMENT
        if self.new.figures:
            return f"The document lacks the number {listed(self.new.figures)}."
        if self.doubt or any(math.isnan(reply.support) for reply in heard):
            return ""
        if self.reads_whole:
            return "The model read the whole document, and rejects it." if heard else self._by_words(heard)
        if self.swap:
            return f"The closest passage has {quote(self.swap.found)} where it has {quote(self.swap.claimed)}."
        if self.overlap >= LEAST_OVERLAP and heard and heard[0].contradiction >= SURE_CONTRADICTION:
            return "The closest passage contradicts it."
        is_flipped = self.overlap == 1 and turns(self.hypothesis) != turns(self.closest.text)
        if is_flipped and heard and heard[0].contradiction >= LIKELY_CONTRADICTION:
            return "The closest passage has the same words, and differs by a negation."
        return self._by_words(heard)

    def _unsettled(self, heard: Sequence[Heard], evidence: Passage) -> str:
        if self.doubt:
            return self.doubt
        if any(math.isnan(reply.support) for reply in heard):
            return NO_VERDICT
        return evidence.fault or "The model finds no passage that says it, and nothing shows that it is wrong."

    def finding(self, heard: Sequence[Heard]) -> Finding:
        usable = [(reply.support, passage) for reply, passage in zip(heard, self.passages) if not passage.fault]
        answered = [(support, passage) for support, passage in usable if not math.isnan(support)]
        support, evidence = max(answered, key=lambda found: found[0], default=(NO_SUPPORT, self.closest))
        objection = self._objection(heard)
        return Finding(
            text=self.claim.text,
            claim=self.hypothesis,
            support=support if answered or not usable else None,
            is_scored=all(reply.is_scored for reply in heard),
            evidence=list(self.closest.parts if self.reads_whole else evidence.parts),
            closest=list(self.closest.parts),
            new_words=self.new.marked,
            is_accused=bool(objection),
            reason=objection or self._unsettled(heard, evidence),
        )


def _passage(parts: Sequence[str], numbers: dict[str, str], is_turned: bool = False) -> Passage:
    possible = possible_numbers(" ".join(parts)) if numbers else set()
    if lacking := [text for value, text in numbers.items() if value not in possible]:
        return Passage(parts, f"The closest passage lacks the number {listed(lacking)}.")
    return Passage(parts, "The words around the closest passage turn it round." if is_turned else "")


def _doubt(claim: Claim, can_read: Callable[[str], bool], reads_whole: bool, question: str) -> str:
    if not claim.statement and not (reads_whole and question):
        return "It is not known which statement this yes or no is about."
    unread = [script for script in other_scripts(claim.statement) if not can_read(script)]
    return "The model cannot read the script that it is written in." if unread else ""


def _with_context(claim: Claim, question: str) -> str:
    """For a model that gets no chosen evidence, and so has to be told what the claim is about."""
    if claim.needs_question:
        return f'The answer to "{question}" is: {claim.statement or claim.text}'
    return f"{claim.context} {claim.statement}".strip()


def inquire(
    claim: Claim, question: str, document: Document, chunks: Sequence[str] | None, can_read: Callable[[str], bool]
) -> Inquiry:
    """`chunks` are the document's, for a model that was made to read it whole."""
    reads_whole = chunks is not None
    hypothesis = _with_context(claim, question) if reads_whole else claim.statement
    new = find_new_words(claim.statement, document, question)
    doubt = _doubt(claim, can_read, reads_whole, question)
    inquiry = Inquiry(claim, hypothesis, new, document, doubt=doubt, reads_whole=reads_whole)
    terms = terms_of(claim.statement)
    candidates: list[tuple[int, ...]]
    if claim.needs_question:
        picked = document.closest(Search(terms_of(question)))
        candidates = [] if picked is None else [(picked,)]
    else:
        candidates = list(document.candidates(Search(terms, claim.topic)))
    if swap := find_swap(claim.statement, document, dict.fromkeys(chain.from_iterable(candidates))):
        # A second sentence that only mentions the claim's name or number would mislead the model.
        candidates = [(swap.statement,), *(others for others in candidates if swap.statement not in others)]
        inquiry = inquiry._replace(swap=swap)
    numbers = stated_numbers(claim.statement)
    passages = []
    for statements in candidates:
        is_turned = any(document.statements[at].is_turned for at in statements) and not turns(claim.statement)
        passages.append(_passage(document.text_of(statements), numbers, is_turned))
    if passages:
        overlap = len(terms & terms_of(passages[0].text)) / max(len(terms), 1)
        inquiry = inquiry._replace(closest=passages[0], overlap=overlap)
    if doubt or new.figures or not document.statements:
        return inquiry
    if chunks is not None:
        whole = [_passage([chunk], numbers) for chunk in chunks]
        return inquiry._replace(passages=[passage for passage in whole if not passage.fault])
    may_contradict = inquiry.overlap >= LEAST_OVERLAP
    worth_asking = [passage for at, passage in enumerate(passages) if not passage.fault or (at == 0 and may_contradict)]
    return inquiry._replace(passages=worth_asking)
