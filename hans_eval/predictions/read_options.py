"""How to read predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from hans_decisions import Scoring
from hans_eval.common.advice import with_all_options
from hans_eval.common.errors import allow_only
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_chosen
from hans_eval.runs.replies.reply_reader import ReplyReader, read_answer_words
from hans_eval.runs.run import Run

_T = TypeVar("_T")
_SCORING_KEYWORDS = ("label_order", "collapse", "threshold", "scores", "checks", "score_of")
_OWN_KEYWORDS = ("partial", "id_column", "prediction_column", "answers", "answer_pattern", "encoding")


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

    @classmethod
    def of(cls, keywords: Mapping[str, Any]) -> "ReadOptions":
        """From those of `score`, `compare` or `table`. It opens the sets."""
        about_the_set = {field.name: keywords[field.name] for field in fields(SetOptions) if field.name in keywords}
        scoring = Scoring.of(**{name: keywords[name] for name in _SCORING_KEYWORDS})
        sets = open_chosen(keywords["data"], SetOptions(**about_the_set))
        return cls(sets=sets, scoring=scoring, **{name: keywords[name] for name in _OWN_KEYWORDS})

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


def advising(keywords: Mapping[str, Any], read: Callable[[ReadOptions], _T]) -> _T:
    """What `read` gives with a command's keywords, or a refusal that names all the missing ones."""

    def attempt(settled: Mapping[str, Any]) -> _T:
        if not settled:
            return read(ReadOptions.of(keywords))
        return read(replace(ReadOptions.of({**keywords, "checks": True, **settled}), is_advice=True))

    return with_all_options(attempt)
