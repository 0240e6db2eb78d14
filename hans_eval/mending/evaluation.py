"""What a mending gained and what it cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import Message
from hans_eval.analysis.comparison import Contrast, Difference, OnSet, contrast, differences, on_set, one_difference
from hans_eval.analysis.intervals import Interval, overall_interval
from hans_eval.analysis.scores import SawConstructions, attributed
from hans_eval.analysis.signature import Signature
from hans_eval.analysis.three_way import three_way_correct
from hans_eval.runs.run import Run
from hans_scoring import Array

MAX_CONTROL_FALL = 0.01
_MIN_AGREEMENT = 0.9
_GENTLER = "Try a lower <learning_rate> or fewer <steps>, or give <keep> more pairs like those."


class TrainingRecord(NamedTuple):
    """What the model was trained on. The fields are keys of the JSON report."""

    keep: str
    generated_pairs: int
    ordinary_pairs: int
    held_out: tuple[str, ...]
    words: str | None  # the list's hash
    steps: int
    learning_rate: float
    seed: int
    source: str
    probe_pairs: int
    text: str | None  # the hash of that which was probed
    held_out_kinds: tuple[str, ...]


class Answered(NamedTuple):
    """By one of the two models."""

    run: Run
    withheld: Run | None  # on the kinds of probe that were held out
    top_classes: Array  # on the in-distribution pairs


class Agreement(NamedTuple):
    """How often the two models give an in-distribution pair that neither was mended on the same top label."""

    n: int
    rate: float


class Part(NamedTuple):
    """Some pairs, before and after."""

    n: int
    intervals: tuple[Interval, Interval]
    difference: Difference


class Evaluation(NamedTuple):
    contrast: Contrast
    parts: Mapping[str, Part]  # "all", and where they apply "seen", "held_out", "control" and its three-way one
    unseen: Mapping[str, OnSet]  # by name: whatever the model was not trained on
    control_differences: Mapping[str, Difference]
    falls: Mapping[str, Difference]  # every group and set that clearly got worse
    agreement: Agreement
    training: TrainingRecord
    signature: Signature
    warnings: tuple[str, ...]

    @property
    def worse_subcases(self) -> list[str]:
        changes = self.contrast.differences
        names = (name for name in self.contrast.baseline.groups if changes[name].delta < 0)
        return sorted(names, key=lambda name: changes[name].delta)


class Outcome(NamedTuple):
    before: Run
    after: Run
    evaluation: Evaluation


def _part(old: Array, new: Array, run: Run, rows: Array | slice = slice(None)) -> Part:
    """Of those rows of the run, from what was right before and after."""
    old, new = old[rows], new[rows]
    units = run.data.units(run.rows[rows])
    intervals = (overall_interval(old, run.strata[rows], units), overall_interval(new, run.strata[rows], units))
    return Part(len(old), intervals, one_difference(old[None], new[None], units))


def _warnings_of(found: Contrast) -> list[str]:
    old = found.baseline.warnings
    # The report itself says that the new model was mended.
    new = [text for text in found.candidate.warnings if not isinstance(text, SawConstructions)]
    only_old = [text for text in old if text not in new]
    only_new = [text for text in new if text not in old]
    return [*(text for text in old if text in new), *attributed([("Before", only_old), ("After", only_new)])]


def _unseen(found: Contrast, before: Answered, after: Answered, training: TrainingRecord) -> dict[str, OnSet]:
    (old,), (new,) = found.runs
    (main, on_main), *controls = found.by_set.items()
    unseen = {}
    if before.withheld and after.withheld:
        unseen["held-out kinds"] = on_set([before.withheld], [after.withheld])
    held_out = np.flatnonzero(np.isin(old.data.grouping.names, training.held_out)[old.strata])
    if len(held_out):
        unseen["held-out subcases"] = on_set([old.take(held_out)], [new.take(held_out)])
    if training.source == "probes" and not found.candidate.saw_templates and old.data.grouping.heuristics:
        unseen[main] = on_main
    return unseen | dict(controls)


def _falls(found: Contrast, unseen: Mapping[str, OnSet]) -> dict[str, Difference]:
    (old,), (new,) = found.runs
    changes = {name: found.differences[name] for name in found.baseline.groups}
    for name, own in unseen.items():
        changes |= {name: own.accuracy} | ({f"the AUC of {name}": own.auc} if own.auc else {})
    for was, now in zip(old.controls, new.controls):
        by_key = differences([was], [[now]])[0]
        changes |= {f"{key} of {was.data.name}": own for key, own in by_key.items() if key != "accuracy"}
    fallen = {name: own for name, own in changes.items() if own.delta < 0 and own.is_significant}
    return dict(sorted(fallen.items(), key=lambda item: item[1].delta))


def evaluate_mending(
    original: Answered, mended: Answered, training: TrainingRecord, notes: Sequence[str], rate: float | None
) -> Outcome:
    found = contrast([original.run], [mended.run], (), rate)
    (before,), (after,) = found.runs
    agreement = Agreement(len(original.top_classes), float(np.mean(original.top_classes == mended.top_classes)))
    parts = {"all": _part(before.correct, after.correct, before)}
    is_held_out = np.isin(before.data.grouping.names, training.held_out)[before.strata]
    for name, rows in {"seen": ~is_held_out, "held_out": is_held_out}.items():
        if training.held_out and rows.any():
            parts[name] = _part(before.correct, after.correct, before, rows)
    warnings = [*notes, *_warnings_of(found)]
    on_control: Mapping[str, Difference] = {}
    if before.control and after.control:
        parts["control"] = _part(before.control.correct, after.control.correct, before.control)
        old, new = three_way_correct(before.control), three_way_correct(after.control)
        if old is not None and new is not None:
            parts["control_three_way"] = _part(old, new, before.control)
        on_control = differences([before.control], [[after.control]])[0]
    elif agreement.rate < _MIN_AGREEMENT:
        problem = f"The model changed its label on {1 - agreement.rate:.1%} of the ordinary pairs."
        warnings.append(Message(problem, _GENTLER))
    for name, own in list(found.by_set.items())[1:]:
        fall = -min(own.two_way.delta, own.accuracy.delta)
        if round(fall, 9) > MAX_CONTROL_FALL:
            where = f" on {name}" * (len(before.controls) > 1)
            warnings.append(Message(f"The control's accuracy fell by {100 * fall:.1f} points{where}.", _GENTLER))
    signature = found.signature.add(
        steps=training.steps,
        learning_rate=training.learning_rate,
        training_seed=training.seed,
        training_words=training.words,
        training_text=training.text,
    )
    unseen = _unseen(found, original, mended, training)
    falls = _falls(found, unseen)
    evaluation = Evaluation(found, parts, unseen, on_control, falls, agreement, training, signature, tuple(warnings))
    return Outcome(before, after, evaluation)
