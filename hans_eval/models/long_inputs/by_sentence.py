"""Check each sentence of an answer against a few short passages. The answer gets its weakest sentence's score."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from functools import lru_cache, partial
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from hans_decisions import Decisions
from hans_doubts import Evidence, refuse_ambiguous
from hans_errors import HansError, RowError, quote
from hans_eval.common.sentences import Sentence, Span, split_sentences
from hans_eval.models.long_inputs.chunking import predict_in_windows
from hans_eval.models.long_inputs.evidence import Document
from hans_eval.models.predictor import Batches, Predictor, TextPair, predict_all
from hans_eval.runs.replies.reply_labels import are_too_many
from hans_eval.runs.run import Run
from hans_eval.runs.support import NO_SUPPORT, Checked, decide_by_support
from hans_inputs import Convention, format_order
from hans_scoring import LABELS, UNPARSED, Array, Rule

METHOD_VERSION = "1"  # any change to how sentences are split or passages are picked needs a new one
# An answer is saved only when its block is done. A local model needs large ones, for batches of equal length.
_QUESTIONS_AT_ONCE, _QUESTIONS_FOR_BATCHES = 32, 1024
_SUREST = 1e6  # JSON has no infinity


class _Question(NamedTuple):
    """One sentence of an answer, with one passage."""

    position: int
    sentence: Sentence
    passage: list[Span]
    pair: TextPair


def weakest(sentences: Sequence[Checked]) -> float:
    """The answer's support. It is NaN if a sentence got no answer."""
    return float(
        np.min([np.nan if checked.support is None else checked.support for checked in sentences] or [NO_SUPPORT])
    )


def _spans(pairs: Sequence[Sequence[int]]) -> list[Span]:
    return [Span(*bounds) for bounds in pairs]


def _as_checked(prediction: Sequence[Any]) -> list[Checked]:
    return [Checked(_spans(claim), support, _spans(evidence)) for claim, support, evidence in prediction]


class BySentence(Predictor):
    """A prediction has the fields of a `Checked` for each sentence."""

    def __init__(self, inner: Predictor, rule: Rule, convention: Convention) -> None:
        self._inner = inner
        self._rule = rule
        self._convention = convention
        self._document = lru_cache(maxsize=1)(Document)  # answers about one document often follow each other
        self.system = inner.system._replace(by_sentence=METHOD_VERSION)
        self.versions = {**inner.versions, "sentencex": version("sentencex")}
        # Its predictions are already read, unlike the model's own.
        score_of = None if rule.score_of is None else LABELS[rule.score_of]
        meaning = {"label order": inner.order and format_order(inner.order), "scores": score_of or inner.scores}
        self._meaning = {name: value for name, value in meaning.items() if value}
        self.warnings = inner.warnings
        self.answers = inner.answers
        self.speedups = inner.speedups
        self.training_data = inner.training_data
        self.order_is_stored = inner.order_is_stored
        self.is_identified = inner.is_identified

    @property
    def identity(self) -> dict[str, str]:
        return self.system.known() | self._meaning

    def _blocks(self, pairs: Sequence[TextPair]) -> Iterator[tuple[dict[int, list[Sentence]], list[_Question]]]:
        """The sentences of some answers, by their position, and all that the model is asked about them."""
        at_once = _QUESTIONS_FOR_BATCHES if self._inner.window else _QUESTIONS_AT_ONCE
        sentences: dict[int, list[Sentence]] = {}
        questions: list[_Question] = []
        for position, (document, answer) in enumerate(pairs):
            sentences[position] = split_sentences(answer)
            for sentence in sentences[position]:
                claim = sentence.plain(answer)
                for passage in self._document(document).passages(claim):
                    premise = " ".join(part.plain(document) for part in passage)
                    evidence = [span for part in passage for span in part.spans]
                    questions.append(_Question(position, sentence, evidence, (premise, claim)))
            if len(questions) >= at_once or position == len(pairs) - 1:
                yield sentences, questions
                sentences, questions = {}, []

    def _support(self, predictions: Sequence[Any]) -> Array:
        decisions = self._inner.scores_of(predictions, self._rule)
        if decisions.log_odds is None:
            problem = f"Reading by sentence needs scores, and {self.system.model} gives {decisions.kind}."
            raise HansError(problem, fix="Return probabilities, or logits.")
        refuse_ambiguous(decisions, Evidence(np.zeros(0), self._convention))
        return np.where(decisions.two_way == UNPARSED, np.nan, decisions.log_odds.clip(-_SUREST, _SUREST))

    def _ask(self, pairs: Sequence[TextPair]) -> list[float]:
        window = self._inner.window
        if window and (too_long := window.long_hypotheses(pairs)):
            problem = f"The sentence {quote(pairs[min(too_long)][1])} has more than {window.tokens:,} tokens."
            raise HansError(problem, fix="Divide it, or use a model that reads more.")
        predict = partial(predict_in_windows, self._inner, self._rule) if window else self._inner.predict
        with closing(predict(pairs)) as batches:
            predictions = predict_all(self._failing_early(batches))
        try:
            return list(self._support(predictions).tolist())
        except RowError as error:
            raise HansError(error.problem.at(f"{self.system.model}, on the pair {pairs[error.index]}")) from None

    def _failing_early(self, batches: Batches) -> Batches:
        """A server without probabilities should not be paid for a whole block."""
        for batch in batches:
            self._inner.check_gives_scores("by_sentence")
            yield batch

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        for sentences, questions in self._blocks(pairs):
            distinct = list(dict.fromkeys(question.pair for question in questions))
            support_of = dict(zip(distinct, self._ask(distinct) if distinct else ()))
            found = {
                (at, sentence): Checked(sentence.spans, NO_SUPPORT, [])
                for at in sentences
                for sentence in sentences[at]
            }
            for position, sentence, passage, pair in questions:
                best, support = found[position, sentence], support_of[pair]
                if np.isnan(support):
                    found[position, sentence] = best if best.evidence else Checked(sentence.spans, None, [])
                elif best.support is None or support > best.support:
                    found[position, sentence] = Checked(sentence.spans, support, passage)
            yield list(sentences), [[found[at, sentence] for sentence in sentences[at]] for at in sentences]

    def go_on_from(self, saved: Mapping[int, Any]) -> dict[int, Any]:
        return {row: prediction for row, prediction in saved.items() if not np.isnan(weakest(_as_checked(prediction)))}

    def decide(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        support = np.array([weakest(_as_checked(prediction)) for prediction in predictions])
        return decide_by_support(np.nan_to_num(support), rule).keeping_unparsed(np.isnan(support))

    def completed(self, run: Run, predictions: Sequence[Any]) -> Run:
        unanswered = int(np.count_nonzero(run.decisions.two_way == UNPARSED))
        if self._inner.checks and are_too_many(unanswered, len(predictions)):
            problem = f"For {unanswered:,} of {len(predictions):,} answers, the model's replies hold no verdict."
            raise HansError(problem, fix="To count them as wrong, give <checks=False>.")
        return run._replace(
            sentences=tuple(map(_as_checked, predictions)),
            system=self._inner.system_as_used._replace(by_sentence=METHOD_VERSION),
        )
