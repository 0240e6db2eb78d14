"""A chat model's text, with the reason why it ended."""

from typing import Any, NamedTuple

CUT_OFF, FILTERED = "length", "filtered"
# By the reason that a provider gives.
ENDINGS = {"length": CUT_OFF, "max_tokens": CUT_OFF, "content_filter": FILTERED, "refusal": FILTERED}


class Reply(NamedTuple):
    text: str
    ending: str = ""  # CUT_OFF, FILTERED, or empty if the model finished


def text_of(content: Any) -> str:
    """Of a string, or of a list of strings or of content blocks."""
    if isinstance(content, list):
        return "".join(map(text_of, content))
    return text_of(content.get("text")) if isinstance(content, dict) else "" if content is None else str(content)
