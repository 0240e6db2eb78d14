"""Ask a model about each claim of an answer, with the evidence that it was made for. The weakest claim counts."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache, partial
from importlib.metadata import version
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from hans_decisions import Decisions, decide
from hans_doubts import Evidence, refuse_ambiguous
from hans_errors import HansError, RowError, quote
from hans_eval.data.answers import Answer
from hans_eval.data.pairs import PairSet
from hans_eval.grounding.claims import Skipped, find_claims
from hans_eval.grounding.evidence import Document
from hans_eval.grounding.inquiry import Heard, Inquiry, inquire
from hans_eval.grounding.verdicts import Findings, decide_by_support
from hans_eval.models.long_inputs.chunking import predict_in_windows
from hans_eval.models.predictor import Batches, Predictor, TextPair, predict_all, short_hash
from hans_eval.runs.replies.reply_labels import are_too_many
from hans_eval.runs.run import Run, System
from hans_inputs import Convention, format_order, read_predictions
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, UNPARSED, Rule

METHOD_VERSION = "2"  # any change in `grounding` that changes a verdict needs a new one
# An answer is saved only when its block is done. A local model needs large ones, for batches of equal length.
_PAIRS_AT_ONCE, _PAIRS_FOR_BATCHES = 32, 1024
_DOCUMENTS_KEPT = 128  # since answers about one document often come close together
_SUREST = 1e6  # JSON has no infinity


class _Asked(NamedTuple):
    """All about one answer, before the model has spoken."""

    inquiries: list[Inquiry]
    skipped: list[Skipped]
    pairs: list[list[TextPair]]  # for each inquiry


def token_usage(findings: Sequence[Findings]) -> dict[str, int]:
    counted = [found.tokens for found in findings if found.tokens]
    return dict(zip(("prompt_tokens", "completion_tokens"), map(sum, zip(*counted))))


class BySentence(Predictor):
    """It is given an `Answer` in place of each pair, and predicts its `Findings`."""

    def __init__(self, inner: Predictor, rule: Rule, convention: Convention) -> None:
        inner.ask_once()
        self._inner = inner
        self._rule = rule
        self._convention = convention
        self._read = lru_cache(maxsize=_DOCUMENTS_KEPT)(self._read_document)
        self.system = inner.system._replace(by_sentence=METHOD_VERSION)
        self.versions = {**inner.versions, **{name: version(name) for name in ("sentencex", "markdown-it-py")}}
        # Its predictions are already read, unlike the model's own.
        score_of = None if rule.score_of is None else LABELS[rule.score_of]
        meaning = {"label order": inner.order and format_order(inner.order), "scores": score_of or inner.scores}
        self._meaning = {name: value for name, value in meaning.items() if value}
        self.warnings = inner.warnings
        self.answers = inner.answers
        self.speedups = inner.speedups
        self.setup = inner.setup
        self.training_data = inner.training_data
        self.order_is_stored = inner.order_is_stored
        self.is_identified = inner.is_identified
        self.takes_question = inner.takes_question
        self.in_use = inner.in_use

    @property
    def identity(self) -> dict[str, str]:
        return self.system.known() | self._meaning

    @property
    def system_as_used(self) -> System:
        return self._inner.system_as_used._replace(by_sentence=METHOD_VERSION)

    def inputs(self, data: PairSet, rows: Sequence[int]) -> list[Any]:
        return [data.answer(row) for row in rows]

    def more_of(self, data: PairSet) -> str:
        return short_hash(data.questions, data.passages) if data.questions or data.passages else ""

    def _read_document(self, passages: tuple[str, ...]) -> tuple[Document, list[str] | None]:
        document = Document(passages)
        return document, self._inner.document_chunks(document.whole_text)

    def _asked(self, answer: Answer) -> _Asked:
        document, chunks = self._read(answer.passages)
        claims, skipped = find_claims(answer, document)
        inquiries = [inquire(claim, answer.question, document, chunks, self._inner.can_read) for claim in claims]
        question = [answer.question] if self.takes_question else []
        pairs = [
            [(passage.text, inquiry.hypothesis, *question) for passage in inquiry.passages] for inquiry in inquiries
        ]
        return _Asked(inquiries, skipped, pairs)

    def _blocks(self, answers: Sequence[Answer]) -> Iterator[dict[int, _Asked]]:
        at_once = _PAIRS_FOR_BATCHES if self._inner.window else _PAIRS_AT_ONCE
        by_document = defaultdict(list)  # so that each is read once, however the answers are ordered
        for position, answer in enumerate(answers):
            by_document[answer.passages].append(position)
        block: dict[int, _Asked] = {}
        size = 0
        for position in chain.from_iterable(by_document.values()):
            block[position] = self._asked(answers[position])
            size += sum(map(len, block[position].pairs))
            if size >= at_once:
                yield block
                block, size = {}, 0
        if block:
            yield block

    def _unscored(self, prediction: Any) -> Heard:
        """A chat model's reply without probabilities."""
        (said,) = self._inner.decide([prediction], Rule()).two_way
        if said == UNPARSED:
            return Heard(np.nan)
        return Heard(_SUREST if said == ENTAILMENT else -_SUREST, is_scored=False)

    def _heard(self, predictions: Sequence[Any]) -> list[Heard]:
        decisions = self._inner.scores_of(predictions, self._rule)
        if decisions.log_odds is None:
            problem = f"Checking claims needs scores, and {self.system.model} gives {decisions.kind}."
            raise HansError(problem, fix="Return probabilities, or logits.")
        refuse_ambiguous(decisions, Evidence(np.zeros(0), self._convention))
        contradiction = np.zeros(len(predictions))
        if decisions.probabilities is not None and CONTRADICTION in (order := decisions.order or ()):
            contradiction = decisions.probabilities[:, order.index(CONTRADICTION)]
        if (entailment := decisions.entailment_probability) is None:
            entailment = np.full(len(predictions), np.nan)
        support = decisions.log_odds.clip(-_SUREST, _SUREST)
        heard = map(Heard, support.tolist(), contradiction.tolist(), entailment.tolist())
        return [
            self._unscored(prediction) if label == UNPARSED else scored
            for prediction, label, scored in zip(predictions, decisions.two_way.tolist(), heard)
        ]

    def _ask(self, pairs: Sequence[TextPair]) -> tuple[list[Any], list[Heard]]:
        if not pairs:
            return [], []
        window = self._inner.window
        if window and (too_long := window.long_hypotheses(pairs)):
            problem = f"The sentence {quote(pairs[min(too_long)][1])} has more than {window.tokens:,} tokens."
            raise HansError(problem, fix="Divide it, or use a model that reads more.")
        predict = partial(predict_in_windows, self._inner, self._rule) if window else self._inner.predict
        with closing(predict(pairs)) as batches:
            predictions = predict_all(batches)
        try:
            return predictions, self._heard(predictions)
        except RowError as error:
            raise HansError(error.problem.at(f"{self.system.model}, on the pair {pairs[error.index]}")) from None

    def predict(self, answers: Sequence[Any]) -> Batches:
        for block in self._blocks(answers):
            distinct = list(dict.fromkeys(pair for asked in block.values() for pairs in asked.pairs for pair in pairs))
            predictions, heard = self._ask(distinct)
            heard_of = dict(zip(distinct, heard))
            uncounted = dict(zip(distinct, map(self._inner.tokens_of, predictions)))
            found = []
            for inquiries, skipped, pairs in block.values():
                claims = [
                    inquiry.finding([heard_of[pair] for pair in of_claim])
                    for inquiry, of_claim in zip(inquiries, pairs)
                ]
                counts = filter(None, (uncounted.pop(pair, None) for of_claim in pairs for pair in of_claim))
                found.append(Findings(claims, skipped, list(map(sum, zip(*counts)))))
            yield list(block), found

    def go_on_from(self, saved: Mapping[int, Any]) -> dict[int, Any]:
        return {row: found for row, found in saved.items() if not Findings.of(found).lacks_a_verdict}

    def refuse_unscored(self, findings: Sequence[Findings], option: str) -> None:
        if not all(found.is_scored for found in findings):
            problem = f"{self.system.endpoint} gives no probabilities."
            raise HansError(problem, fix=f"Leave out <{option}>, or use a server that gives them.")

    def refuse_unanswered(self, unanswered: int, total: int) -> None:
        if self._inner.checks and are_too_many(unanswered, total):
            problem = f"For {unanswered:,} of {total:,} answers, the model's replies hold no verdict."
            raise HansError(problem, fix="To go on without those, give <checks=False>.")

    def decide(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        findings = list(map(Findings.of, predictions))
        if rule.threshold is not None:
            self.refuse_unscored(findings, "threshold")
        support = np.array([found.support for found in findings])
        decisions = decide_by_support(np.nan_to_num(support), rule)
        if not all(found.is_scored for found in findings):  # so there is nothing to rank them by
            decisions = decide(read_predictions([LABELS[label] for label in decisions.two_way]), None, Rule())
        return decisions.keeping_unparsed(np.isnan(support))

    def completed(self, run: Run, predictions: Sequence[Any]) -> Run:
        findings = list(map(Findings.of, predictions))
        self.refuse_unanswered(sum(found.lacks_a_verdict for found in findings), len(findings))
        method = f"{METHOD_VERSION}+questions" if run.data.questions else METHOD_VERSION
        usage = token_usage(findings)
        return run._replace(
            system=self.system_as_used._replace(by_sentence=method),
            usage=usage | {"replies": len(findings)} if usage else {},
        )
