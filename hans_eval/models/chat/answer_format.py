"""Ask a server for one of the answers and for their probabilities, and read those from what it returns."""

import json
import math
import re
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any, NamedTuple

import numpy as np

from hans_eval.tables.cells import follow

_MOST_ALTERNATIVES = 20  # that OpenAI gives
# The answers' share of the first token's probability: to take the server for one that gives it, and then in each reply.
_MIN_OPENING_SHARE, _MIN_LATER_SHARE = 0.5, 0.05
_BELOW_THE_LIST = 1e-3
_SHORTEST_PART = 3  # of an answer, as a token's letters
_THINKING = re.compile(
    r".*(?:[<\[]/(?:think|thinking|thought|reasoning)[>\]]|assistantfinal|<\|channel\|>final<\|message\|>)\s*",
    re.IGNORECASE | re.DOTALL,
)
_END_TOKENS = r"(?:\s|<[^<>]*>)*\Z"
_NO_THINKING = re.compile(r"\s*(?:```\w*\s*)?")  # what else a server may take off the start of a reply


class AnswerFormat(NamedTuple):
    """What a server is asked for. As a string, it goes into the signature."""

    schema: bool
    logprobs: bool
    # A server that gives the probabilities from before the schema shows the answer that the model would have opened
    # with. That is what a local run scores, so it comes first.
    at_opening: bool = False

    def __str__(self) -> str:
        name = "json" if self.schema else "text"
        if self.logprobs:
            name += "+logprobs"
        if self.at_opening:
            name += "-at-opening"
        return name

    @property
    def rank(self) -> tuple[bool, bool, bool]:
        return self.logprobs, self.schema, self.at_opening

    def covers(self, other: "AnswerFormat") -> bool:
        lacks_schema = other.schema and not self.schema
        lacks_logprobs = other.logprobs and not self.logprobs
        return not (lacks_schema or lacks_logprobs)

    @classmethod
    def named(cls, name: str) -> "AnswerFormat":
        return cls(name.startswith("json"), "logprobs" in name, "opening" in name)

    def request_fields(self, answers: Sequence[str]) -> dict[str, Any]:
        schema = {
            "type": "object",
            "properties": {"answer": {"type": "string", "enum": list(answers)}},
            "required": ["answer"],
            "additionalProperties": False,
        }
        constraint = {"type": "json_schema", "json_schema": {"name": "answer", "strict": True, "schema": schema}}
        fields: dict[str, Any] = {"response_format": constraint} if self.schema else {}
        return fields | ({"logprobs": True, "top_logprobs": _MOST_ALTERNATIVES} if self.logprobs else {})

    def without_refused(self, message: str) -> "AnswerFormat | None":
        """What to try after a refusal: without what it names, or else without one thing more."""
        if self.logprobs and "logprob" in message:
            return self._replace(logprobs=False)
        if self.schema and re.search("response_format|schema|structured", message):
            return self._replace(schema=False)
        if self.logprobs:
            return self._replace(logprobs=False)
        return AnswerFormat(schema=False, logprobs=True) if self.schema else None


def constrained_answer(text: str, answers: Sequence[str]) -> str | None:
    """None unless the text is what the schema asks for."""
    try:
        found = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return str(found["answer"]) if isinstance(found, dict) and found.get("answer") in answers else None


def _end_of_thinking(text: str) -> int:
    thinking = _THINKING.match(text)
    return thinking.end() if thinking else 0


def after_thinking(tokens: Sequence[Any], reply: str) -> Sequence[Any]:
    """vLLM and SGLang list the tokens of a model's thinking first, even where the reply's text leaves it out."""
    texts = [str(follow(token, "token")) for token in tokens]
    written = "".join(texts)
    start = _end_of_thinking(written)
    # Models end their thinking with many different marks, so the place of the reply's own text is the better sign.
    answer = reply[_end_of_thinking(reply) :].strip()
    if answer and (found := re.compile(re.escape(answer) + _END_TOKENS).search(written, start)):
        start = found.start()
    if _NO_THINKING.fullmatch(written[:start]):
        return tokens
    return tokens[bisect_right(list(accumulate(map(len, texts))), start) :]


def _letters(token: Any) -> str:
    return re.sub(r"^\W+|\W+$", "", str(follow(token, "token"))[:200].lower())


def _at_token(token: Any, answers: Sequence[str], floor: float) -> list[float] | None:
    """Spellings of one answer are summed. An answer that is not listed gets just less than the lowest that is."""
    listed = follow(token, "top_logprobs")
    if not isinstance(listed, list):
        return None
    listed = [entry for entry in listed if isinstance(follow(entry, "logprob"), (int, float))]
    by_answer: list[list[float]] = [[] for _ in answers]
    for alternative in listed:
        letters = _letters(alternative)
        may_be_a_part = len(letters) >= _SHORTEST_PART or (letters and letters == _letters(token))
        fitting = [at for at, answer in enumerate(map(str.lower, answers)) if answer == letters]
        fitting = fitting or [
            at for at, answer in enumerate(answers) if may_be_a_part and answer.lower().startswith(letters)
        ]
        if len(fitting) > 1:
            return None
        for at in fitting:
            by_answer[at].append(alternative["logprob"])
    if len(listed) < 2 or sum(math.exp(value) for logprobs in by_answer for value in logprobs) <= floor:
        return None
    lowest = min(alternative["logprob"] for alternative in listed) - _BELOW_THE_LIST
    return [float(np.logaddexp.reduce(logprobs)) if logprobs else lowest for logprobs in by_answer]


def opening_probabilities(tokens: Any, answers: Sequence[str], is_settled: bool) -> list[float] | None:
    return _at_token(follow(tokens, "0"), answers, _MIN_LATER_SHARE if is_settled else _MIN_OPENING_SHARE)


def answer_probabilities(tokens: Any, answer: str, answers: Sequence[str], is_json: bool) -> list[float] | None:
    """At the token that starts the answer: the value of a JSON reply, or else the reply's first word."""
    if not isinstance(tokens, list):
        return None
    before = ""
    for token in tokens[:50]:
        letters = _letters(token)
        if letters and (not is_json or ":" in before + str(follow(token, "token"))):
            return _at_token(token, answers, 0) if answer.lower().startswith(letters) else None
        before += str(follow(token, "token"))
    return None
