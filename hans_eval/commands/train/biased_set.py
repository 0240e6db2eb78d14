"""A train set whose labels only a debiasing loss can read."""

import sys
import traceback
from typing import Any

from datasets import Dataset

from hans_errors import HansError


def _reading_trainer() -> Any:
    """Trainer tells a data set nothing about itself, so only the call stack can show which one is reading it."""
    if (module := sys.modules.get("transformers.trainer")) is None:
        return None
    callers = (frame.f_locals.get("self") for frame, _ in traceback.walk_stack(sys._getframe()))
    return next((caller for caller in callers if type(caller) is module.Trainer), None)


class BiasedSet(Dataset):  # type: ignore[misc]
    def __getitems__(self, keys: list[int]) -> Any:
        """A model's own loss would fail on these labels, or learn nonsense from them."""
        trainer = _reading_trainer()
        if trainer is not None and trainer.compute_loss_func is None:
            problem = "The labels from with_bias hold a bias model's probabilities, which this Trainer cannot read."
            raise HansError(problem, fix='Give it compute_loss_func=hans_eval.debiasing_loss("product_of_experts").')
        return super().__getitems__(keys)
