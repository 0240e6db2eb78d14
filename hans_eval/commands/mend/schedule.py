"""How long and how hard a model is trained. docs/reference/remedies.md says how the defaults were chosen."""

from dataclasses import dataclass
from numbers import Real

from hans_errors import HansError, quote
from hans_eval.common.errors import check_whole_number


@dataclass(frozen=True)
class Schedule:
    steps: int = 200
    learning_rate: float = 2e-5
    generated_per_step: int = 20  # both on average, since the pairs are shuffled
    replay_per_step: int = 12
    replay_weight: float = 2.0  # of a replayed pair's loss
    dropout: bool = False  # for benchmarks/mend_tuning.py

    def __post_init__(self) -> None:
        check_whole_number("The number of steps", self.steps, 1)
        if not (isinstance(self.learning_rate, Real) and 0 < self.learning_rate < 1):
            problem = f"The learning rate is {quote(self.learning_rate)}."
            raise HansError(problem, fix="Expected a small positive number, such as 3e-5.")
