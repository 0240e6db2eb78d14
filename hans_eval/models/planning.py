"""Which pairs a run predicts: all, a sample, or rounds until the interval is narrow enough."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Real

import numpy as np

from hans_eval.analysis.intervals import margin_of_error
from hans_eval.data.sampling import check_whole_number, draw_order
from hans_scoring import Array, HansError, quote

# Per subcase. A first round that is too small could stop on a lucky streak.
FIRST_ROUND, LATER_ROUNDS = 10, 5


def check_plan(sample: int | None, margin: float | None, seed: int) -> None:
    check_whole_number("The seed", seed, 0)
    if sample is not None and margin is not None:
        raise HansError("A sample size and a margin each decide how many pairs are run. Give one of them.")
    if sample is not None:
        check_whole_number("The sample size", sample, 1)
    if margin is not None and not (isinstance(margin, Real) and 0 < margin < 0.5):
        raise HansError(f"The margin is {quote(margin)}. Expected a fraction between 0 and 0.5, such as 0.01.")


def rows_for_margin(subcases: Array, margin: float, seed: int, is_correct: Callable[[Array], Array]) -> Array:
    """Grow a stratified sample until overall accuracy is known to within `margin`, or the pairs run out."""
    place = draw_order(subcases, seed)
    per_subcase = FIRST_ROUND
    while True:
        rows = np.flatnonzero(place < per_subcase)
        if margin_of_error(is_correct(rows), subcases[rows]) <= margin or len(rows) == len(subcases):
            return rows
        per_subcase += LATER_ROUNDS
