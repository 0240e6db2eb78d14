"""How to read predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from hans_decisions import Scoring
from hans_eval.common.advice import with_all_options
from hans_eval.common.errors import allow_only
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import Data, open_chosen
from hans_eval.runs.replies.reply_reader import ReplyReader, read_answer_words
from hans_eval.runs.run import Run
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind

_T = TypeVar("_T")


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`hans_eval.score` says what each one means."""

    sets: tuple[PairSet, ...] = ()
    scoring: Scoring = Scoring()
    partial: bool = False
    id_column: str | None = None
    prediction_column: str | None = None
    answers: str | Sequence[str] | None = None
    answer_pattern: str | None = None
    encoding: str | None = None
    order_is_fallback: bool = False  # for the files whose score columns are not named for their labels
    is_advice: bool = False  # whether some of these are only a trial of what to advise
    any_set: bool = False  # whether a saved run may be on another set than those given

    @property
    def data(self) -> PairSet | None:
        return self.sets[0] if len(self.sets) == 1 else None

    def on(self, data: PairSet | None) -> "ReadOptions":
        return replace(self, sets=() if data is None else (data,))

    @property
    def reads_replies(self) -> bool:
        return self.answers is not None or self.answer_pattern is not None

    def reply_reader(self, usual_answers: str = "yes,no") -> ReplyReader:
        return ReplyReader(read_answer_words(self.answers or usual_answers), self.answer_pattern)

    def check_applied_to(self, runs: Sequence[Run]) -> None:
        """An option has to act on at least one of a command's runs."""
        if not any(run.is_from_table for run in runs):
            general = ("sets", "scoring", "partial", "encoding", "is_advice", "any_set", "order_is_fallback")
            allow_only(self, "predictions that are not in a file or a table", *general)


@dataclass(frozen=True, kw_only=True)
class ReadKeywords:
    """Those that `score`, `compare` and `table` share, as they were given. Advice tries other values for them."""

    data: Data | Sequence[Data] | None
    premise_column: str | None
    hypothesis_column: str | None
    label_column: str | None
    gold_labels: GoldLabels | None
    group_column: str | None
    label_order: LabelOrder | None
    collapse: Collapse | None
    threshold: float | None
    score_of: str | None
    partial: bool
    prediction_column: str | None
    scores: ScoreKind | None
    id_column: str | None
    answers: str | Sequence[str] | None
    answer_pattern: str | None
    encoding: str | None
    checks: bool

    def options(self) -> ReadOptions:
        """It opens the sets."""
        scoring = Scoring.of(self.label_order, self.collapse, self.threshold, self.scores, self.checks, self.score_of)
        columns = self.premise_column, self.hypothesis_column, self.label_column, self.gold_labels
        return ReadOptions(
            sets=open_chosen(self.data, SetOptions(*columns, group_column=self.group_column, encoding=self.encoding)),
            scoring=scoring,
            partial=self.partial,
            id_column=self.id_column,
            prediction_column=self.prediction_column,
            answers=self.answers,
            answer_pattern=self.answer_pattern,
            encoding=self.encoding,
        )

    def advising(self, read: Callable[[ReadOptions], _T]) -> _T:
        """What `read` gives with these keywords, or a refusal that names all the missing ones."""

        def attempt(settled: Mapping[str, Any]) -> _T:
            if not settled:
                return read(self.options())
            advised = replace(replace(self, checks=True), **settled)
            return read(replace(advised.options(), is_advice=True))

        return with_all_options(attempt)
