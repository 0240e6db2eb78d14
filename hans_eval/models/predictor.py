"""What a run needs from any kind of model."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

from hans_eval.runs.run import System
from hans_scoring import ScoreKind

TextPair: TypeAlias = tuple[str, str]
# Positions in the input, with a prediction for each in plain JSON types.
Batch: TypeAlias = tuple[Sequence[int], Sequence[Any]]
Batches: TypeAlias = Generator[Batch, None, None]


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
    order_is_stored: bool = True  # it comes from a config or from the answers, and was not typed by hand
    scores: ScoreKind | None = None
    answers: tuple[str, ...] = ()  # the words that it is asked to answer with
    speedups: list[str] | None = None
    window: Window | None = None  # if it is known
    training_data: Collection[str] = ()  # as its card lists them, in lower case and without their owners
    versions: Mapping[str, str] = {}  # of the libraries that run it here

    @abstractmethod
    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        """Yield batches as they finish, in any order, so that each can be saved at once."""


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def predict_all(batches: Batches) -> list[Any]:
    by_position = {position: value for positions, values in batches for position, value in zip(positions, values)}
    return [by_position[position] for position in range(len(by_position))]
