"""A chat model's text, with the reason why it ended."""

from collections.abc import Sequence
from typing import Any, NamedTuple

CUT_OFF, FILTERED, FAILED = "length", "filtered", "failed"
# By the reason that a provider gives. Any other means that the model did not get to answer.
_ENDINGS = {
    **dict.fromkeys(("", "stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "completed"), ""),
    **dict.fromkeys(("length", "max_tokens", "max_output_tokens", "incomplete"), CUT_OFF),
    **dict.fromkeys(("content_filter", "refusal", "safety", "recitation", "prohibited_content"), FILTERED),
}


class Reply(NamedTuple):
    text: str
    ending: str = ""  # CUT_OFF, FILTERED, or empty if the model finished
    follow_up: str | None = None  # what it said when it was asked again, for the one word
    log_probabilities: Sequence[float] | None = None  # of each answer
    asked_as: str = ""  # the `AnswerFormat` that it really came in
    tokens: Sequence[int] | None = None  # read and written, by the server's count


def ending_of(reason: object) -> str:
    """The ending for a provider's finish reason. Gemini adds its details after a colon."""
    return _ENDINGS.get(reason.partition(":")[0].lower() if isinstance(reason, str) else "", FAILED)


def text_of(content: Any) -> str:
    """The text of a string, or of a list of strings, content blocks or output items. Reasoning is left out."""
    if isinstance(content, list):
        return "".join(map(text_of, content))
    if isinstance(content, dict):
        return "" if content.get("type") == "reasoning" else text_of(content.get("text") or content.get("content"))
    return "" if content is None else str(content)
