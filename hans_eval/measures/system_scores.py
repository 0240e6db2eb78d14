"""One system on any number of sets. A control is just another set."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from hans_eval.data.result_keys import ACCURACY, CONTROL_PREFIX, on_set
from hans_eval.measures.chosen_threshold import ChosenThreshold, at_chosen_threshold, chosen_threshold
from hans_eval.measures.differences import Difference
from hans_eval.measures.figures import Figure
from hans_eval.measures.intervals import Interval
from hans_eval.measures.measure_table import MEASURES, MeasuresAsAttributes
from hans_eval.measures.run_warnings import by_warning, held_by, holders_of
from hans_eval.measures.set_scores import Scores, score_runs
from hans_eval.measures.signature import Signature, sign
from hans_eval.measures.three_way import ThreeWay
from hans_eval.runs.run import Run


@dataclass(frozen=True)
class SetSummary(MeasuresAsAttributes):
    """One system on one set, as `by_set` has it."""

    n: int
    runs: int
    accuracy: float  # two-way, like `interval` and `std`
    interval: Interval
    std: float | None
    three_way: ThreeWay | None
    by_measure: Mapping[str, float | None]
    headline: float
    headline_measure: str
    headline_interval: Interval | None
    threshold: float | None
    difference: Difference | None = None  # of the headline, from a baseline

    @classmethod
    def of(cls, scores: Scores, difference: Difference | None = None) -> SetSummary:
        return cls(
            n=scores.n,
            runs=len(scores.sources),
            accuracy=scores.metrics[ACCURACY],
            interval=scores.intervals[ACCURACY],
            std=scores.figures[ACCURACY].std,
            three_way=scores.three_way,
            by_measure=scores.beside_headline,
            headline=scores.headline.value,
            headline_measure=scores.headline.measure,
            headline_interval=scores.headline.interval,
            threshold=scores.rule.threshold,
            difference=difference,
        )

    def as_json(self) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for name, value in vars(self).items():
            fields |= value if name == "by_measure" else {name: value}
        return fields


class SystemScores(NamedTuple):
    by_set: Mapping[str, Scores]  # the main one first
    chosen_threshold: ChosenThreshold | None = None
    left_out: tuple[str, ...] = ()  # the sets that only some seeds have

    @property
    def main(self) -> Scores:
        return next(iter(self.by_set.values()))

    @property
    def name(self) -> str:
        return self.main.name

    @property
    def controls(self) -> dict[str, Scores]:
        return {name: scores for name, scores in self.by_set.items() if scores.is_control and scores is not self.main}

    @property
    def is_suite(self) -> bool:
        """Whether it has several sets that are no controls."""
        return len(self.by_set) - len(self.controls) > 1

    @property
    def partial(self) -> bool:
        return any(scores.partial for scores in self.by_set.values())

    @property
    def sources(self) -> list[Run]:
        return [run for scores in self.by_set.values() for run in scores.sources]

    @property
    def signature(self) -> Signature:
        return sign(self.sources).add(max_false_entailment=self.chosen_threshold and self.chosen_threshold.target)

    def _in_a_warning(self, name: str) -> str:
        if name in self.controls:
            return f"The control {name}" if len(self.by_set) > 2 else "The control"
        return self.main.data.heading if self.by_set[name] is self.main else name

    @property
    def warnings(self) -> list[str]:
        """Each is given once, after the sets that it holds for. One that holds for all of them names none."""
        main_name = next(iter(self.by_set))
        found: list[str] = []
        for warning, parts in by_warning((name, scores.warnings) for name, scores in self.by_set.items()).items():
            goes_without_saying = len(parts) == len(self.by_set) or (list(parts) == [main_name] and not self.is_suite)
            if goes_without_saying and len(set(parts.values())) == 1:
                found.append(held_by(warning, parts[main_name]))
            else:
                found.append(held_by(warning, holders_of({self._in_a_warning(name): parts[name] for name in parts})))
        return found + [f"Only some of the runs have {name}, which is left out." for name in self.left_out]

    @property
    def seeds(self) -> list[SystemScores]:
        count = len(self.main.runs)
        whole = {name: scores for name, scores in self.by_set.items() if len(scores.runs) == count}
        return [SystemScores({name: scores.runs[seed] for name, scores in whole.items()}) for seed in range(count)]

    def named(self, name: str) -> SystemScores:
        return self._replace(by_set={**self.by_set, next(iter(self.by_set)): replace(self.main, name=name)})

    def figures(self, more: Callable[[Scores], Mapping[str, Figure]] = lambda scores: {}) -> dict[str, Figure]:
        """All, by the key that CSV prints. One that starts with control_ is the worst of the controls'."""
        found: dict[str, Figure] = {}
        for name, scores in self.by_set.items():
            is_the_set = scores is self.main and not self.is_suite
            for key, figure in {**scores.figures, **more(scores)}.items():
                found[key if is_the_set else on_set(name, key)] = figure._replace(set_name=name)
        for key, measure in MEASURES.items():
            if on_controls := [found[on_set(name, key)] for name in self.controls if on_set(name, key) in found]:
                worst = min if measure.more_is_better else max
                found[CONTROL_PREFIX + key] = worst(on_controls, key=lambda figure: figure.value)
        return found


def by_set(systems: Mapping[str, Sequence[Run]]) -> dict[str, dict[str, list[Run]]]:
    """By the set's name, the runs of each system that has some.

    The main set comes first: one with HANS's subcases if there is any, and never a control.
    """
    by_tag: dict[tuple[str, bool], dict[str, list[Run]]] = {}
    for system, runs in systems.items():
        as_data = {run.data.tag for run in runs if not run.is_control}
        for run in runs:
            is_second_time = run.is_control and run.data.tag in as_data
            by_tag.setdefault((run.data.tag, is_second_time), {}).setdefault(system, []).append(run)
    sets = [(next(iter(on_one.values()))[0], on_one) for on_one in by_tag.values()]
    named: dict[str, dict[str, list[Run]]] = {}
    for first, on_one in sorted(sets, key=lambda item: (item[0].is_control, not item[0].data.grouping.heuristics)):
        name = first.data.name
        named[f"{name} ({len(named) + 1})" if name in named else name] = on_one
    return named


def runs_by_system(sets: Mapping[str, Mapping[str, Sequence[Run]]], system: str) -> dict[str, Sequence[Run]]:
    return {name: systems[system] for name, systems in sets.items() if system in systems}


def score_sets(sets: Mapping[str, Sequence[Run]], rate: float | None, by_prompt: bool = False) -> SystemScores:
    """With a rate of false entailments, everything is at the threshold that half of the first set chooses for it."""
    decided = sets if rate is None else at_chosen_threshold(sets, rate)
    system = SystemScores({name: score_runs(runs, by_prompt) for name, runs in decided.items()})
    if system.is_suite and not system.main.runs and (folder := system.main.sources[0].folder):
        system = system.named(folder)
    if rate is None:
        return system
    chosen = chosen_threshold(next(iter(sets.values())), system.main, system.controls.values(), rate)
    return system._replace(chosen_threshold=chosen)


def score_system(runs: Sequence[Run], rate: float | None = None, by_prompt: bool = False) -> SystemScores:
    """A set that only some of the seeds have is left out."""
    sets = runs_by_system(by_set({"": runs}), "")
    seeds = len(next(iter(sets.values())))
    whole = {name: on_one for name, on_one in sets.items() if len(on_one) == seeds}
    return score_sets(whole, rate, by_prompt)._replace(left_out=tuple(name for name in sets if name not in whole))
