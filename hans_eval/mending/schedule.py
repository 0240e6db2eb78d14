"""How long and how hard a model is trained. docs/mending.md says how the defaults were chosen."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real

from hans_errors import HansError, quote
from hans_eval.errors import check_whole_number


@dataclass(frozen=True)
class Schedule:
    steps: int = 200
    learning_rate: float = 2e-5
    generated: int = 20  # pairs in an average step
    ordinary: int = 12
    anchor: float = 2.0  # the weight of an ordinary pair's loss
    dropout: bool = False

    def __post_init__(self) -> None:
        check_whole_number("The number of steps", self.steps, 1)
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < 1):
            raise HansError(
                f"The learning rate is {quote(self.learning_rate)}. Expected a small positive number, such as 3e-5."
            )
