"""The question that a language model is asked, and the words that count as its answers."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

from hans_eval.models.predictor import TextPair
from hans_scoring import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NON_ENTAILMENT,
    TWO_WAY,
    HansError,
    Message,
    parse_label,
    quote,
)

DEFAULT_PROMPT = (
    "Premise: {premise}\nHypothesis: {hypothesis}\nDoes the premise entail the hypothesis? Answer yes or no."
)
_ORDERS = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}


class Prompt(NamedTuple):
    template: str
    answers: tuple[str, ...]
    warnings: tuple[str, ...] = ()

    @property
    def order(self) -> tuple[int, ...]:
        return _ORDERS[len(self.answers)]

    def fill(self, pair: TextPair) -> str:
        # Not str.format: a prompt may show JSON.
        return re.sub(r"\{(premise|hypothesis)\}", lambda field: pair[field[1] == "hypothesis"], self.template)


def _answers_asked_for(template: str) -> tuple[str, ...] | None:
    words = set(re.findall(r"[a-z]+", template.lower()))
    options = (("yes", "maybe", "no"), ("yes", "no"), ("entailment", "neutral", "contradiction"), ("true", "false"))
    return next((answers for answers in options if words >= set(answers)), None)


def make_prompt(template: str | None, answers: str | Sequence[str] | None) -> Prompt:
    """Without `answers`, they are the usual set that the prompt mentions, or else yes and no."""
    template = DEFAULT_PROMPT if template is None else template
    if "{premise}" not in template or "{hypothesis}" not in template:
        raise HansError(
            f"The prompt {quote(template)} needs both {{premise}} and {{hypothesis}}. If it is a file, check the path."
        )
    if answers is None:
        if asked := _answers_asked_for(template):
            return Prompt(template, asked)
        guess = Message(
            "The prompt names no usual answers, so yes was taken for entailment.",
            "Give <answers=yes,no>, or your own words.",
        )
        return Prompt(template, ("yes", "no"), (guess,))
    words = tuple(word.strip() for word in (answers.split(",") if isinstance(answers, str) else answers))
    if len(words) not in _ORDERS or not all(words) or len({word.lower() for word in words}) < len(words):
        raise HansError(f"The answers are {quote(words)}. Expected two or three different words, such as yes,no.")
    prompt = Prompt(template, words)
    for word, label in zip(words, prompt.order):
        # Under a question of the user's own, "no" can mean entailment. A label's name never changes sides.
        is_fixed = template == DEFAULT_PROMPT or len(word) > len("false")
        if is_fixed and (named := parse_label(word)) is not None and TWO_WAY[named] != TWO_WAY[label]:
            raise HansError(f"The answer {quote(word)} is in the wrong place. Put the word for entailment first.")
    return prompt
