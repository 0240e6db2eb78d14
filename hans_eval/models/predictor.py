"""What a run needs from any kind of model."""

from __future__ import annotations

import hashlib
from collections.abc import Generator, Sequence
from typing import Any, Protocol, TypeAlias

TextPair: TypeAlias = tuple[str, str]
# Positions in the input, with a prediction for each in plain JSON types.
Batch: TypeAlias = tuple[Sequence[int], Sequence[Any]]
Batches: TypeAlias = Generator[Batch, None, None]


class Predictor(Protocol):
    identity: dict[str, str]  # keyed by `provenance.MODEL_FIELDS`; goes into the signature
    order: tuple[int, ...] | None
    warnings: list[str]

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        """Yield batches as they finish, in any order, so that each can be saved at once."""


def short_hash(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def predict_all(batches: Batches) -> list[Any]:
    by_position = {position: value for positions, values in batches for position, value in zip(positions, values)}
    return [by_position[position] for position in range(len(by_position))]
