"""The one table of figures. Every format, plot, gate and test reads it, so a key means one number everywhere."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from math import hypot
from statistics import mean, stdev
from typing import NamedTuple

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import (
    ACCURACY,
    AUC,
    BALANCED,
    LABEL_KEYS,
    MACRO_F1,
    MEASURES,
    OVERALL_KEYS,
    THREE_WAY,
    of_group,
)
from hans_eval.measures import three_way
from hans_eval.measures.intervals import Interval, across_runs
from hans_eval.measures.outcomes import Measured, Outcomes, outcomes_of
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, area_under_curve


class Figure(NamedTuple):
    """With several runs, the value is their mean."""

    set_name: str
    group: str  # empty for the whole set
    measure: str
    value: float
    interval: Interval | None = None
    n: int | None = None  # in one run: pairs, or what else the measure counts
    std: float | None = None
    range: Interval | None = None


class Question(NamedTuple):
    """What a key asks for."""

    group: str
    measure: str
    strata: Sequence[int]


def _of_label(data: PairSet, strata: Sequence[int], label: int) -> list[int]:
    return [stratum for stratum in strata if data.grouping.gold[stratum] == label]


def questions(data: PairSet) -> dict[str, Question]:
    """Every key that a run on this set can have."""
    grouping = data.grouping
    keys = grouping.keys
    measures = [measure for measure in MEASURES if measure != BALANCED or not grouping.heuristics]
    found = {measure: Question("", measure, keys.get(measure, keys[ACCURACY])) for measure in OVERALL_KEYS}
    for heuristic, cells in grouping.cells.items():
        found |= {key: Question(heuristic, measure, keys[key]) for key, measure in zip(cells, LABEL_KEYS)}
    found |= {group: Question(group, data.group_measure, keys[group]) for group in grouping.groups}
    found |= {measure: Question("", measure, keys[ACCURACY]) for measure in measures if measure not in found}
    for heuristic, (entailed, other) in grouping.cells.items():
        found[of_group(heuristic, AUC)] = Question(heuristic, AUC, keys[entailed] + keys[other])
    for group in () if grouping.heuristics else grouping.groups:
        strata = {measure: keys[group] for measure in (ACCURACY, THREE_WAY, BALANCED) if measure != data.group_measure}
        strata |= {measure: _of_label(data, keys[group], label) for label, measure in enumerate(LABEL_KEYS)}
        found |= {of_group(group, measure): Question(group, measure, own) for measure, own in strata.items()}
    return found


def _balanced(run: Run, outcomes: Outcomes, strata: Sequence[int]) -> Measured | None:
    """Its interval joins those of the two labels by Zou and Donner's method."""
    first, second = (outcomes.share(_of_label(run.data, strata, label)) for label in (ENTAILMENT, NON_ENTAILMENT))
    if not (first and second and first.interval and second.interval):
        return None
    value = (Fraction(first.value) + Fraction(second.value)) / 2
    below, above = (
        hypot(one - first.value, other - second.value) / 2 for one, other in zip(first.interval, second.interval)
    )
    return Measured(value, (float(value) - below, float(value) + above), first.n + second.n)


def _auc(run: Run, strata: Sequence[int]) -> Measured | None:
    rows = np.isin(run.strata, strata)
    entailed = run.gold[rows] == ENTAILMENT
    if run.log_odds is None or entailed.all() or not entailed.any():
        return None
    return Measured(area_under_curve(run.log_odds[rows], entailed), None, len(entailed))


def _measure(run: Run, outcomes: Mapping[str, Outcomes], question: Question) -> Measured | None:
    if question.measure == AUC:
        return _auc(run, question.strata)
    if question.measure == BALANCED:
        return _balanced(run, outcomes[ACCURACY], question.strata)
    if question.measure == MACRO_F1:
        return Measured(three_way.macro_f1(run), None, len(run.rows)) if THREE_WAY in outcomes else None
    return outcomes[question.measure].share(question.strata) if question.measure in outcomes else None


def measure_run(run: Run) -> dict[str, Measured]:
    """Under each key that applies to this run."""
    outcomes = outcomes_of(run)
    found = {key: _measure(run, outcomes, question) for key, question in questions(run.data).items()}
    return {key: own for key, own in found.items() if own}


def over_runs(set_name: str, group: str, measure: str, each: Sequence[Measured]) -> Figure:
    figure = Figure(set_name, group, measure, float(mean(Fraction(own.value) for own in each)), *each[0][1:])
    if len(each) == 1:
        return figure
    values = [float(own.value) for own in each]
    within = [own.interval for own in each if own.interval]
    interval = across_runs(values, within) if within else None
    return figure._replace(interval=interval, std=stdev(values), range=(min(values), max(values)))


def figures_of(data: PairSet, each: Sequence[Mapping[str, Measured]]) -> dict[str, Figure]:
    """Under each key that all these runs have."""
    return {
        key: over_runs(data.name, question.group, question.measure, [own[key] for own in each])
        for key, question in questions(data).items()
        if all(key in own for own in each)
    }


def percent(value: float) -> str:
    """One decimal, but a score that is not 0 or 1 is never shown as one."""
    text = f"{100 * value:.1f}"
    return {"0.0": "<0.1", "100.0": ">99.9"}.get(text, text) if 0 < value < 1 else text
