"""Apply the measures to runs, which gives a figure under each key. So a key means one number everywhere."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from statistics import mean, stdev
from typing import NamedTuple

from hans_errors import HansError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import ACCURACY, CONTROL_PREFIX, LABEL_KEYS, OVERALL_KEYS, THREE_WAY, of_group
from hans_eval.measures.intervals import Interval, across_runs
from hans_eval.measures.measure_table import MEASURES, beside_headline
from hans_eval.measures.methods import Strata, of_label
from hans_eval.measures.outcomes import Measured
from hans_eval.runs.run import Run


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
    strata: Strata


def check_group_names(data: PairSet) -> None:
    for group in data.grouping.groups:
        if data.origin and group.removeprefix(CONTROL_PREFIX) in MEASURES:
            place = f"{data.origin.name}, column {data.group_column}"
            raise HansError(f"{place}: the group {quote(group)} has the name of a result key. Rename it.")


def _of_plain_group(data: PairSet, group: str) -> dict[str, Question]:
    """Those that the group's name alone is not the key of."""
    strata = data.grouping.keys[group]
    by_group = (key for key, measure in MEASURES.items() if measure.by_group and key not in LABEL_KEYS)
    found = [Question(group, key, strata) for key in by_group if key != data.group_measure]
    found += [Question(group, key, of_label(data, strata, label)) for label, key in enumerate(LABEL_KEYS)]
    return {of_group(group, question.measure): question for question in found}


def questions(data: PairSet) -> dict[str, Question]:
    """Every key that a run on this set can have."""
    check_group_names(data)
    grouping = data.grouping
    strata = grouping.keys
    found = {key: Question("", key, strata.get(key, strata[ACCURACY])) for key in OVERALL_KEYS}
    for heuristic, cells in grouping.cells.items():
        found |= {key: Question(heuristic, measure, strata[key]) for key, measure in zip(cells, LABEL_KEYS)}
    found |= {group: Question(group, data.group_measure, strata[group]) for group in grouping.groups}
    for key, measure in MEASURES.items():
        if measure.on_hans or not grouping.heuristics:
            found.setdefault(key, Question("", key, strata[ACCURACY]))
    for heuristic, (entailed, other) in grouping.cells.items():
        for key in beside_headline():
            found[of_group(heuristic, key)] = Question(heuristic, key, strata[entailed] + strata[other])
    if not grouping.heuristics:
        for group in grouping.groups:
            found |= _of_plain_group(data, group)
    return found


def measure_run(run: Run) -> dict[str, Measured]:
    """Under each key that applies to this run."""
    asked = questions(run.data)
    found: dict[str, Measured] = {}
    for name, measure in MEASURES.items():
        parts = {key: question.strata for key, question in asked.items() if question.measure == name}
        figures = measure.method.measure(run, list(parts.values()))
        found |= {key: figure for key, figure in zip(parts, figures) if figure}
    return found


def over_runs(set_name: str, group: str, measure: str, runs: Sequence[Measured]) -> Figure:
    value = float(mean(Fraction(run.value) for run in runs))
    figure = Figure(set_name, group, measure, value, runs[0].interval, runs[0].n)
    if len(runs) == 1:
        return figure
    values = [float(run.value) for run in runs]
    within = [run.interval for run in runs if run.interval]
    interval = across_runs(values, within) if within else None
    return figure._replace(interval=interval, std=stdev(values), range=(min(values), max(values)))


def figures_of(data: PairSet, runs: Sequence[Mapping[str, Measured]]) -> dict[str, Figure]:
    """Under each key that all these runs have."""
    are_alike = len({THREE_WAY in run for run in runs}) == 1
    return {
        key: over_runs(data.name, question.group, question.measure, [run[key] for run in runs])
        for key, question in questions(data).items()
        if all(key in run for run in runs) and (are_alike or not MEASURES[question.measure].follows_headline)
    }


def percent(value: float) -> str:
    """One decimal, but a score that is not 0 or 1 is never shown as one."""
    text = f"{100 * value:.1f}"
    return {"0.0": "<0.1", "100.0": ">99.9"}.get(text, text) if 0 < value < 1 else text
