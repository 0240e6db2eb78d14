"""What a mending gained and what it cost."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import Message
from hans_eval.analysis.comparison import Contrast, Difference, contrast, differences
from hans_eval.analysis.intervals import Interval, stratified_interval
from hans_eval.analysis.scores import SawConstructions, attributed
from hans_eval.analysis.signature import Signature
from hans_eval.analysis.significance import ALPHA, paired_test
from hans_eval.predictions.run import Run
from hans_scoring import Array, tally

MAX_CONTROL_FALL = 0.01
_MIN_AGREEMENT = 0.9
_GENTLER = "Try a lower <learning_rate> or fewer <steps>, or give <keep> more pairs like those."


class Training(NamedTuple):
    """What the model was trained on."""

    keep: str
    generated_pairs: int
    ordinary_pairs: int
    held_out: tuple[str, ...]
    words: str | None  # the list's hash
    steps: int
    learning_rate: float
    seed: int


class Agreement(NamedTuple):
    """How often the two models give an ordinary pair that neither was mended on the same top label."""

    n: int
    rate: float


class Part(NamedTuple):
    """Some pairs, before and after."""

    n: int
    intervals: tuple[Interval, Interval]
    difference: Difference


class Proof(NamedTuple):
    contrast: Contrast
    parts: Mapping[str, Part]  # "all", and where they apply "seen", "held_out" and "control"
    control_differences: Mapping[str, Difference]
    agreement: Agreement
    training: Training
    signature: Signature
    warnings: tuple[str, ...]

    @property
    def worse_subcases(self) -> list[str]:
        changes = self.contrast.differences
        names = (name for name in self.contrast.baseline.grouping.groups if name in changes and changes[name].delta < 0)
        return sorted(names, key=lambda name: changes[name].delta)


class Outcome(NamedTuple):
    before: Run
    after: Run
    proof: Proof


def _part(before: Run, after: Run, rows: Array | slice = slice(None)) -> Part:
    old, new, strata = before.correct[rows], after.correct[rows], before.strata[rows]
    p_value, interval = paired_test(old, new, ALPHA)
    was, now = float(old.mean()), float(new.mean())
    first, second = (stratified_interval(*tally(own, strata, int(strata.max()) + 1)) for own in (old, new))
    return Part(len(old), (first, second), Difference(was, now, now - was, interval, p_value, p_value))


def prove(before: Run, after: Run, agreement: Agreement, training: Training, notes: Sequence[str]) -> Proof:
    found, parts = contrast([before], [after], ()), {"all": _part(before, after)}
    is_held = np.isin(before.data.grouping.names, training.held_out)[before.strata]
    if training.held_out:
        parts |= {
            name: _part(before, after, rows) for name, rows in (("seen", ~is_held), ("held_out", is_held)) if rows.any()
        }
    # The report itself says that the new model was mended.
    new = [text for text in found.candidate.warnings if not isinstance(text, SawConstructions)]
    shared = [text for text in found.baseline.warnings if text in new]
    own = [
        (name, [text for text in texts if text not in shared])
        for name, texts in (("Before", found.baseline.warnings), ("After", new))
    ]
    warnings, on_control = [*notes, *shared, *attributed(own)], {}
    if before.control and after.control:
        parts["control"], on_control = (
            _part(before.control, after.control),
            differences([before.control], [[after.control]])[0],
        )
        if round(fall := -parts["control"].difference.delta, 9) > MAX_CONTROL_FALL:
            warnings.append(Message(f"The control's accuracy fell by {100 * fall:.1f} points.", _GENTLER))
    elif agreement.rate < _MIN_AGREEMENT:
        warnings.append(
            Message(f"The model changed its label on {1 - agreement.rate:.1%} of the ordinary pairs.", _GENTLER)
        )
    signature = found.signature.add(
        steps=training.steps,
        learning_rate=training.learning_rate,
        training_seed=training.seed,
        training_words=training.words,
    )
    return Proof(found, parts, on_control, agreement, training, signature, tuple(warnings))
