"""Which answers their documents support, sentence by sentence."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.common.sentences import Span
from hans_eval.measures.gates import Gate
from hans_eval.measures.intervals import Interval, overall_interval
from hans_eval.runs.run import Run
from hans_eval.runs.support import NO_SUPPORT, Checked, decide_by_support
from hans_scoring import ENTAILMENT, Rule

SUPPORTED = "supported"  # the share of answers, as a key
EMPTY_ANSWER, EMPTY_DOCUMENT, NO_VERDICT = "empty answer", "empty document", "the model gave no verdict"


class SentenceVerdict(NamedTuple):
    text: str
    supported: bool
    score: float | None
    passages: list[str]  # the evidence, from places that lie apart in the document

    @property
    def evidence(self) -> str:
        return " ".join(self.passages)

    def as_record(self) -> dict[str, Any]:
        return {"text": self.text, "supported": self.supported, "score": self.score, "evidence": self.evidence}


class Verdict(NamedTuple):
    """A row of `check`. Its score and evidence are those of its weakest sentence."""

    id: Any
    supported: bool
    score: float | None
    weakest_sentence: str
    evidence: str
    note: str
    sentences: list[SentenceVerdict]

    def as_record(self) -> dict[str, Any]:
        return self._asdict() | {"sentences": [sentence.as_record() for sentence in self.sentences]}


def _judge(support: float | None, rule: Rule) -> tuple[bool, float | None]:
    """Return `(is_supported, score)`. The score is P(entailment), or on the model's own scale."""
    if support is None or (support == NO_SUPPORT and rule.score_of is not None):
        return False, None
    decisions = decide_by_support(np.array([support]), rule)
    is_supported = bool(decisions.two_way[0] == ENTAILMENT)
    if (probability := decisions.entailment_probability) is None:
        return is_supported, support if rule.score_of == ENTAILMENT else -support
    return is_supported, float(f"{probability[0]:.12g}")  # so that 0.7 is 0.7 again, after its way through log-odds


def _passages(document: str, spans: Sequence[Span]) -> list[str]:
    """Sentences with no word between them make one passage."""
    passages = [span.of(document) for span in spans[:1]]
    for before, span in pairwise(spans):
        if any(map(str.isalpha, document[before.end : span.start])) or span.start < before.end:
            passages.append(span.of(document))
        else:
            passages[-1] += f" {span.of(document)}"
    return passages


def _rank(checked: Checked) -> float:
    return -np.inf if checked.support is None else checked.support


class Verdicts(NamedTuple):
    """A row's text is looked up when it is needed, so that it is held only once."""

    run: Run
    ids: Sequence[Any]

    @property
    def share(self) -> float:
        return float(self.run.correct.mean())

    @property
    def interval(self) -> Interval:
        return overall_interval(self.run.correct, self.run.strata)

    def note(self, row: int) -> str:
        sentences = self.run.sentences[row]
        if not sentences:
            return EMPTY_ANSWER
        if any(checked.support is None for checked in sentences):
            return NO_VERDICT
        return "" if sentences[0].evidence else EMPTY_DOCUMENT

    def of_row(self, row: int) -> Verdict:
        document, answer = self.run.data.pairs[row][:2]
        checked = self.run.sentences[row]
        sentences = [
            SentenceVerdict(
                " ".join(span.of(answer) for span in read.sentence),
                *_judge(read.support, self.run.rule),
                _passages(document, read.evidence),
            )
            for read in checked
        ]
        weakest = sentences[checked.index(min(checked, key=_rank))] if checked else SentenceVerdict("", False, None, [])
        is_supported = bool(self.run.decisions.two_way[row] == ENTAILMENT)
        return Verdict(
            self.ids[row], is_supported, weakest.score, weakest.text, weakest.evidence, self.note(row), sentences
        )

    def rows(self) -> Iterator[Verdict]:
        return map(self.of_row, range(len(self.ids)))

    def weakest_first(self, count: int) -> list[Verdict]:
        """Those with a note come after the other unsupported ones, since there is nothing to read in them."""
        run = self.run
        assert run.log_odds is not None
        has_note = np.array([bool(self.note(row)) for row in range(len(self.ids))])
        return list(map(self.of_row, np.lexsort((run.log_odds, has_note, run.correct))[:count].tolist()))


def check_gates(gates: Sequence[Gate]) -> None:
    for gate in gates:
        if gate.key != SUPPORTED:
            problem = f"The gate's key {quote(gate.key)} is unknown, since these answers have no labels."
            raise HansError(problem, fix=f"Give <fail_under={SUPPORTED}=0.9>, or another share.")
        gate.check_side(more_is_better=True)
