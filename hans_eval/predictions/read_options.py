"""How to read predictions."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from hans_errors import HansError
from hans_eval.data.pairs import PairSet
from hans_eval.errors import allow_only
from hans_eval.runs.run import Run, Scoring
from hans_inputs import Predictions

if TYPE_CHECKING:
    from hans_eval.replies.reader import ReplyReader


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """`hans_eval.score` says what each one means."""

    data: PairSet | None = None
    scoring: Scoring = Scoring()
    partial: bool = False
    id_column: str | None = None
    prediction_column: str | None = None
    answers: str | Sequence[str] | None = None
    answer_pattern: str | None = None
    doubtful_order: Literal["warn", "error"] = "warn"
    order_is_fallback: bool = False  # for the files whose score columns are not named for their labels
    any_set: bool = False  # whether a saved run may be on another set than `data`

    def __post_init__(self) -> None:
        if self.doubtful_order not in ("warn", "error"):
            raise HansError(f'doubtful_order is {self.doubtful_order!r}. Expected "warn" or "error".')

    @property
    def reads_replies(self) -> bool:
        return self.answers is not None or self.answer_pattern is not None

    def reply_reader(self, usual_answers: str = "yes,no") -> "ReplyReader":
        from hans_eval.replies.reader import ReplyReader, read_answer_words

        return ReplyReader(read_answer_words(self.answers or usual_answers), self.answer_pattern)

    def scoring_for(self, scores: Predictions | None) -> Scoring:
        has_own_order = self.order_is_fallback and scores and scores.order
        return replace(self.scoring, label_order=None) if has_own_order else self.scoring

    def check_applied_to(self, runs: Sequence[Run]) -> None:
        """An option has to act on at least one of a command's runs."""
        if not any(run.is_from_table for run in runs):
            general = ("data", "scoring", "partial", "doubtful_order", "any_set")
            allow_only(self, "predictions that are not in a file or a table", *general)
