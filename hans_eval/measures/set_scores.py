"""One system on one set: the figures of one run or of the seeds of one recipe, and how they came about."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hans_errors import HansError
from hans_eval.data.pairs import Grouping, PairSet
from hans_eval.data.result_keys import ACCURACY, THREE_WAY, of_group
from hans_eval.measures.figures import Figure, Question, figures_of, measure_run, questions
from hans_eval.measures.intervals import Interval
from hans_eval.measures.measure_table import MACRO_F1, MEASURES, beside_headline
from hans_eval.measures.run_warnings import attributed, seeds_warnings, tests_what_it_learnt, warnings_of
from hans_eval.measures.three_way import ThreeWay, confusion, top_labels
from hans_eval.measures.untrained_baselines import Baseline, untrained_baselines
from hans_eval.runs.run import WITHOUT_TEMPLATES, Reading, Run, check_same_pairs
from hans_scoring import UNPARSED, Array, Rule

_MIN_PAIRS_TO_CALL_WEAK = 5
_MIN_SENTENCES_TO_JUDGE = 10


@dataclass(frozen=True)
class Scores:
    name: str
    sources: tuple[Run, ...]
    figures: Mapping[str, Figure]  # by key
    warnings: tuple[str, ...]
    runs: tuple[Scores, ...] = ()  # empty for a single run

    @property
    def data(self) -> PairSet:
        return self.sources[0].data

    @property
    def grouping(self) -> Grouping:
        return self.data.grouping

    @property
    def n(self) -> int:
        return len(self.sources[0].rows)

    @property
    def rule(self) -> Rule:
        return self.sources[0].rule

    @property
    def is_control(self) -> bool:
        return self.sources[0].is_control

    @property
    def sampled(self) -> bool:
        return self.sources[0].sample is not None

    @property
    def chosen_groups(self) -> tuple[str, ...]:
        return self.sources[0].chosen_groups

    @property
    def partial(self) -> bool:
        return any(run.partial for run in self.sources)

    @property
    def mended(self) -> bool:
        """Whether a model was trained on the constructions that these pairs test."""
        return any(map(tests_what_it_learnt, self.sources))

    @property
    def is_training_data(self) -> bool:
        return any(run.is_training_data for run in self.sources)

    @property
    def saw_templates(self) -> bool:
        return any(run.system.mended not in ("", *WITHOUT_TEMPLATES) for run in self.sources)

    @property
    def unparsed(self) -> float:
        """The share of the answers."""
        return float(np.mean([run.decisions.two_way == UNPARSED for run in self.sources]))

    @property
    def follow_ups(self) -> int:
        return sum(run.follow_ups for run in self.sources)

    @property
    def usage(self) -> Mapping[str, int]:
        return sum((Counter(run.usage) for run in self.sources), Counter[str]())

    @property
    def long_pairs(self) -> dict[str, int]:
        """How many were truncated or chunked, if any."""
        counts = {name: max(getattr(run, name) for run in self.sources) for name in ("truncated", "chunked")}
        return {name: count for name, count in counts.items() if count}

    @property
    def versions(self) -> Mapping[str, str]:
        first = self.sources[0].versions
        return first if all(run.versions == first for run in self.sources) else {}

    @property
    def reading(self) -> Reading:
        """What all the runs' readings share."""
        readings = [run.reading for run in self.sources]
        shared = {field: values[0] for field, values in zip(Reading._fields, zip(*readings)) if len(set(values)) == 1}
        return Reading(**shared)._replace(assumed_order=any(reading.assumed_order for reading in readings))

    @property
    def headline(self) -> Figure:
        """The set's own measure, if the system's answers have it. A threshold leaves only two labels."""
        measure = self.data.headline
        applies = measure in self.figures and (measure != THREE_WAY or self.sources[0].takes_top_label)
        return self.figures[measure if applies else ACCURACY]

    @property
    def is_three_way(self) -> bool:
        return self.headline.measure == THREE_WAY

    @cached_property
    def baselines(self) -> dict[str, Baseline]:
        return untrained_baselines(self.sources)

    @cached_property
    def questions(self) -> dict[str, Question]:
        return questions(self.data)

    @cached_property
    def result_keys(self) -> dict[str, Figure]:
        """The figures of the whole set, its gold labels and its groups, which `metrics` has."""
        return {key: self.figures[key] for key in self.grouping.keys if key in self.figures}

    @cached_property
    def metrics(self) -> dict[str, float]:
        return {key: figure.value for key, figure in self.result_keys.items()}

    @cached_property
    def intervals(self) -> dict[str, Interval]:
        return {key: figure.interval for key, figure in self.result_keys.items() if figure.interval}

    @property
    def std(self) -> dict[str, float]:
        return {key: figure.std for key, figure in self.result_keys.items() if figure.std is not None}

    def value(self, key: str) -> float | None:
        return self.figures[key].value if key in self.figures else None

    @property
    def beside_headline(self) -> dict[str, float | None]:
        return {key: self.value(key) for key in beside_headline()}

    @cached_property
    def three_way(self) -> ThreeWay | None:
        if (figure := self.figures.get(THREE_WAY)) is None:
            return None
        return ThreeWay(
            figure.value, self.figures[MACRO_F1].value, confusion(self.sources), figure.interval, figure.std
        )

    @cached_property
    def groups(self) -> list[str]:
        """Those that have pairs."""
        return [name for name in self.grouping.groups if name in self.figures]

    @cached_property
    def groups_to_show(self) -> list[str]:
        """Without the kinds of probe that too few sentences gave."""
        run = self.sources[0]
        if (units := run.units) is None:
            return self.groups
        return [name for name in self.groups if len(np.unique(units[run.covered_by(name)])) >= _MIN_SENTENCES_TO_JUDGE]

    @cached_property
    def finest_labels(self) -> tuple[Array, Array]:
        """The gold labels, and a row of each run's predictions. They are three-way where the headline is."""
        first = self.sources[0]
        if self.is_three_way:
            return self.data.finest_gold[first.rows], np.array(list(map(top_labels, self.sources)))
        return first.gold, np.array([run.decisions.two_way for run in self.sources])

    def group_figure(self, group: str) -> Figure:
        return self.figures[group_key(group, self.headline.measure)]

    def weakest_groups(self, count: int) -> list[str]:
        flawed = (name for name in self.groups if self.group_figure(name).value < 1)
        return sorted(flawed, key=lambda name: self.group_figure(name).value)[:count]

    def is_clearly_weak(self, key: str) -> bool:
        """Whether enough pairs show a group's figure to be below that of the whole set."""
        figure = self.figures[key]
        intervals = (run.figures[key].interval for run in self.runs or [self])  # seeds' spread is no doubt about these
        highest = np.mean([interval[1] for interval in intervals if interval])
        return (figure.n or 0) >= _MIN_PAIRS_TO_CALL_WEAK and bool(highest < self.figures[figure.measure].value)


def group_key(group: str, headline: str) -> str:
    """Of the figure that is shown for a group, which is three-way where the headline is."""
    return of_group(group, THREE_WAY) if headline == THREE_WAY else group


def are_comparable(key: str, systems: Sequence[Scores]) -> bool:
    """Whether that key means the same for all that have it."""
    headlines = {scores.headline.measure for scores in systems if key in scores.figures}
    return len(headlines) <= 1 or key not in MEASURES or not MEASURES[key].follows_headline


def shared_headline(systems: Sequence[Scores]) -> str:
    """The measure by which they can all be set side by side on their set."""
    measures = {scores.headline.measure for scores in systems}
    return measures.pop() if len(measures) == 1 else ACCURACY


def score_runs(runs: Sequence[Run], by_prompt: bool = False) -> Scores:
    """Several are seeds, unless they are one model's runs with different prompts."""
    check_same_pairs(runs)
    first = runs[0]
    if other := next((run for run in runs if run.rule != first.rule), None):
        raise HansError(
            f"{first.name} uses the rule {first.rule} and {other.name} uses {other.rule}, so they cannot be averaged.",
            fix="Give <collapse> or <threshold> for all.",
        )
    measured = list(map(measure_run, runs))
    singles = [
        Scores(run.name, (run,), figures_of(first.data, [figures]), tuple(warnings_of(run)))
        for run, figures in zip(runs, measured)
    ]
    if len(runs) == 1:
        return singles[0]
    name = f"{first.system.model}, {len(runs)} prompts" if by_prompt else f"{len(runs)} runs"
    warnings = attributed((single.name, single.warnings) for single in singles) if by_prompt else seeds_warnings(runs)
    return Scores(name, tuple(runs), figures_of(first.data, measured), tuple(warnings), tuple(singles))
