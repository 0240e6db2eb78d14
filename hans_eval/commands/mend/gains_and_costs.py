"""What a mending gained and what it cost."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import Message
from hans_eval.commands.compare.contrast import Contrast, contrast, result_key_differences
from hans_eval.data.result_keys import ACCURACY
from hans_eval.measures.differences import Difference, SetDifferences, set_differences
from hans_eval.measures.intervals import Interval, overall_interval
from hans_eval.measures.measure_table import beside_headline
from hans_eval.measures.run_warnings import SawConstructions, attributed
from hans_eval.measures.set_scores import Scores, score_runs
from hans_eval.measures.signature import Signature
from hans_eval.measures.significance import paired_test
from hans_eval.measures.three_way import three_way_correct
from hans_eval.runs.run import WITHOUT_TEMPLATES, Run
from hans_scoring import Array

MAX_CONTROL_FALL = 0.01
OWN_HELD_OUT = "held-out pairs"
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
    own_pairs: int
    own_set: str | None  # its tag
    text: str | None  # the hash of that which was probed
    held_out_kinds: tuple[str, ...]


class Answered(NamedTuple):
    """By one of the two models."""

    runs: Sequence[Run]  # on each set
    withheld: Sequence[Run]  # on the kinds of probe, or the user's own pairs, that were held out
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
    unseen: Mapping[str, SetDifferences]  # by name: whatever the model was not trained on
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


def _part(old: Array, new: Array, run: Run, rows: Array | slice = slice(None)) -> Part:
    """Of those rows of the run, from what was right before and after."""
    old, new = old[rows], new[rows]
    units = run.data.units(run.rows[rows])
    intervals = (overall_interval(old, run.strata[rows], units), overall_interval(new, run.strata[rows], units))
    return Part(len(old), intervals, Difference.of(float(old.mean()), float(new.mean()), paired_test(old, new, units)))


def _warnings_of(found: Contrast) -> list[str]:
    old = found.sides[0].warnings
    # The report itself says that the new model was mended.
    new = [text for text in found.sides[1].warnings if not isinstance(text, SawConstructions)]
    only_old = [text for text in old if text not in new]
    only_new = [text for text in new if text not in old]
    return [*(text for text in old if text in new), *attributed([("Before", only_old), ("After", only_new)])]


def _unseen(found: Contrast, before: Answered, after: Answered, training: TrainingRecord) -> dict[str, SetDifferences]:
    (old,), (new,) = found.baseline.sources, found.candidate.sources
    unseen = {}
    if before.withheld and after.withheld:
        unseen[OWN_HELD_OUT if training.own_set else "held-out kinds"] = set_differences(
            score_runs(before.withheld), score_runs(after.withheld)
        )
    held_out = np.flatnonzero(np.isin(old.data.grouping.names, training.held_out)[old.strata])
    if len(held_out):
        unseen["held-out subcases"] = set_differences(
            score_runs([old.take(held_out)]), score_runs([new.take(held_out)])
        )
    saw_templates = training.source not in WITHOUT_TEMPLATES or found.candidate.saw_templates
    for name, scores in found.sides[0].by_set.items():
        if scores.is_control or (scores.grouping.heuristics and not saw_templates):
            unseen[name] = found.by_set[name]
    return unseen


def _controls(found: Contrast) -> dict[str, tuple[Scores, Scores]]:
    """Each before and after."""
    return {name: (scores, found.sides[1].by_set[name]) for name, scores in found.sides[0].controls.items()}


def _falls(found: Contrast, unseen: Mapping[str, SetDifferences]) -> dict[str, Difference]:
    """The largest first."""
    changes = [(name, found.differences[name], ACCURACY) for name in found.baseline.groups]
    for name, overall in unseen.items():
        changes.append((name, overall.headline, overall.headline_measure))
        for key, measure in beside_headline().items():
            if key in overall.by_measure:
                changes.append((f"the {measure.title} of {name}", overall.by_measure[key], key))
    for name, (was, now) in _controls(found).items():
        by_key = result_key_differences(was, now, ACCURACY)
        changes += [(f"{key} of {name}", change, ACCURACY) for key, change in by_key.items() if key != ACCURACY]
    fallen = [(name, change) for name, change, measure in changes if change.is_clearly_worse(measure)]
    return dict(sorted(fallen, key=lambda item: -abs(item[1].delta)))


def evaluate_mending(
    original: Answered, mended: Answered, training: TrainingRecord, notes: Sequence[str], rate: float | None
) -> Evaluation:
    found = contrast(original.runs, mended.runs, (), rate)
    (before,), (after,) = found.baseline.sources, found.candidate.sources
    controls = _controls(found)
    agreement = Agreement(len(original.top_classes), float(np.mean(original.top_classes == mended.top_classes)))
    parts = {"all": _part(before.correct, after.correct, before)}
    is_held_out = np.isin(before.data.grouping.names, training.held_out)[before.strata]
    for name, rows in {"seen": ~is_held_out, "held_out": is_held_out}.items():
        if training.held_out and rows.any():
            parts[name] = _part(before.correct, after.correct, before, rows)
    warnings = [*notes, *_warnings_of(found)]
    on_control: Mapping[str, Difference] = {}
    if controls:
        was, now = next(iter(controls.values()))
        (first,), (second,) = was.sources, now.sources
        parts["control"] = _part(first.correct, second.correct, first)
        old, new = three_way_correct(first), three_way_correct(second)
        if old is not None and new is not None:
            parts["control_three_way"] = _part(old, new, first)
        on_control = result_key_differences(was, now, ACCURACY)
    elif agreement.rate < _MIN_AGREEMENT:
        problem = f"The model changed its label on {1 - agreement.rate:.1%} of the ordinary pairs."
        warnings.append(Message(problem, _GENTLER))
    for name in controls:
        fall = -min(found.by_set[name].two_way.delta, found.by_set[name].headline.delta)
        if round(fall, 9) > MAX_CONTROL_FALL:
            where = f" on {name}" if len(controls) > 1 else ""
            warnings.append(Message(f"The control's accuracy fell by {100 * fall:.1f} points{where}.", _GENTLER))
    signature = found.signature.add(
        steps=training.steps,
        learning_rate=training.learning_rate,
        training_seed=training.seed,
        training_words=training.words,
        training_text=training.text,
        training_set=training.own_set,
    )
    unseen = _unseen(found, original, mended, training)
    falls = _falls(found, unseen)
    return Evaluation(found, parts, unseen, on_control, falls, agreement, training, signature, tuple(warnings))
