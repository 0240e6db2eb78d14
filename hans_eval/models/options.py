"""Which model to run, and how. `hans_eval.run` says what each option means."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hans_eval.data.few_shot import Examples
from hans_eval.errors import check_whole_number
from hans_eval.models.chat_model import WantedFormat
from hans_eval.models.endpoint import Endpoint
from hans_eval.models.prompt import Prompt, make_prompt
from hans_eval.storage import StrPath
from hans_inputs import check_score_kind
from hans_scoring import ScoreKind


@dataclass(frozen=True, kw_only=True)
class Loading:
    tokenizer: Any = None
    device: Any = None
    dtype: str | None = None
    revision: str | None = None
    trust_remote_code: bool = False


@dataclass(frozen=True, kw_only=True)
class Prompting:
    prompt: StrPath | None = None
    answers: str | Sequence[str] | None = None
    shots: Examples | None = None

    def make_prompt(self) -> Prompt:
        return make_prompt(self.prompt, self.answers, self.shots)


@dataclass(frozen=True, kw_only=True)
class ModelOptions:
    loading: Loading = Loading()
    prompting: Prompting = Prompting()
    endpoint: Endpoint | None = None
    answer_pattern: str | None = None
    answer_format: WantedFormat | None = None
    label_order: tuple[int, ...] | None = None
    scores: ScoreKind | None = None
    batch_size: int | None = None
    plain: bool = False

    def __post_init__(self) -> None:
        check_score_kind(self.scores)
        if self.batch_size is not None:
            check_whole_number("The batch size", self.batch_size, 1)
