"""Which model to run, and how. `hans_eval.run` says what each option means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from hans_eval.common.errors import check_whole_number
from hans_eval.common.storage import StrPath
from hans_eval.data.few_shot import Examples
from hans_eval.models.chat.chat_model import WantedFormat
from hans_eval.models.chat.endpoint import Endpoint
from hans_eval.models.predictor import check_template
from hans_eval.models.prompt import Prompt, make_prompt, prompt_text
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
    score_of: str | None = None
    input_template: str | None = None
    batch_size: int | None = None
    plain: bool = False

    def __post_init__(self) -> None:
        check_score_kind(self.scores)
        if self.batch_size is not None:
            check_whole_number("The batch size", self.batch_size, 1)
        if self.input_template is not None:
            check_template("input template", self.input_template)

    def asking(self, prompt: StrPath | None, encoding: str | None, shots: Examples | None = None) -> "ModelOptions":
        return replace(self, prompting=replace(self.prompting, prompt=template_text(prompt, encoding), shots=shots))


def template_text(given: StrPath | None, encoding: str | None) -> str | None:
    """Of a prompt or an input template, which may be given as a file."""
    return None if given is None else prompt_text(given, encoding)
