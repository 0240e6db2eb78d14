"""What a run needs from any kind of model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Sequence
from typing import Any, NamedTuple, TypeAlias

from hans_errors import Message
from hans_eval.replies.reader import ReplyReader
from hans_eval.runs.run import System
from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, ScoreKind

TextPair: TypeAlias = tuple[str, str]
# Positions in the input, with a prediction for each in plain JSON types.
Batch: TypeAlias = tuple[Sequence[int], Sequence[Any]]
Batches: TypeAlias = Generator[Batch, None, None]


class SawHans(Message):
    """A warning that does not concern generated pairs."""


class Window(NamedTuple):
    """How much a model reads. It cuts the premise of a longer pair."""

    tokens: int
    lengths: Callable[[Sequence[TextPair]], list[int]]  # of whole pairs
    copies: int = 1  # how often a sentence stands in the model's input

    def overflows(self, pairs: Sequence[TextPair]) -> dict[int, int]:
        """The length of each pair that is too long, by its position."""
        # ASCII text has no more tokens than characters, so most pairs need no tokenising.
        room = (self.tokens - self.lengths([("a", "a")])[0]) // self.copies - 4
        unsure = [at for at, (p, h) in enumerate(pairs) if len(p) + len(h) > room or not (p + h).isascii()]
        found: dict[int, int] = {}
        for start in range(0, len(unsure), 200):
            chunk = unsure[start : start + 200]
            found |= {at: n for at, n in zip(chunk, self.lengths([pairs[at] for at in chunk])) if n > self.tokens}
        return found

    def long_hypotheses(self, pairs: Sequence[TextPair]) -> Collection[int]:
        """The positions of the pairs that no cut of the premise makes fit."""
        return self.overflows([("a", hypothesis) for _, hypothesis in pairs])

    def usable(self, pairs: Sequence[TextPair]) -> list[TextPair]:
        too_long = self.long_hypotheses(pairs)
        return [pair for at, pair in enumerate(pairs) if at not in too_long]


class Predictor(ABC):
    """A classifier, a prompted model, an endpoint or a function. What does not apply keeps its default."""

    system: System
    warnings: list[str]
    order: tuple[int, ...] | None = None
    scores: ScoreKind | None = None
    answers: tuple[str, ...] = ()  # the words that it is asked to answer with
    reader: ReplyReader | None = None  # if it predicts the fields of a `Reply`
    speedups: list[str] | None = None
    window: Window | None = None  # if it is known

    @abstractmethod
    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        """Yield batches as they finish, in any order, so that each can be saved at once."""


# Pairs that any NLI model gets right. None is from HANS, so they can reveal a label order honestly.
EASY_PAIRS_BY_LABEL = {
    ENTAILMENT: [
        ("A puppy is chewing a bone in the yard.", "An animal is outside."),
        ("She bought three apples and a loaf of bread.", "She bought some food."),
        ("The train left the station ten minutes late.", "The train was delayed."),
    ],
    NEUTRAL: [
        ("A woman is reading on a bench.", "The woman is waiting for her sister."),
        ("Two boys are kicking a ball.", "The boys are training for a big match."),
        ("A man is cooking pasta.", "The man is cooking for his wife's birthday."),
    ],
    CONTRADICTION: [
        ("A cat is sleeping on the sofa.", "The cat is running through a field."),
        ("The shop is open every day of the week.", "The shop is never open."),
        ("The room was completely empty.", "The room was full of people."),
    ],
}
EASY_PAIRS = [pair for pairs in EASY_PAIRS_BY_LABEL.values() for pair in pairs]


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def predict_all(batches: Batches) -> list[Any]:
    by_position = {position: value for positions, values in batches for position, value in zip(positions, values)}
    return [by_position[position] for position in range(len(by_position))]
