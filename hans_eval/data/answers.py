"""What a system answered, with the passages that it was given and the question that it was asked."""

from typing import NamedTuple


class Answer(NamedTuple):
    passages: tuple[str, ...]
    text: str
    question: str = ""
