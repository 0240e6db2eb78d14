"""Many systems side by side, or one system over its training."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.commands.compare.trainer_log import Logged, logged_set
from hans_eval.commands.score import published
from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import ACCURACY
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.measures.differences import Difference, can_be_tested, differences
from hans_eval.measures.figures import Figure, over_runs, questions
from hans_eval.measures.intervals import Interval, key_intervals
from hans_eval.measures.outcomes import Measured
from hans_eval.measures.run_warnings import attributed
from hans_eval.measures.set_scores import Scores, shared_headline
from hans_eval.measures.signature import Signature, sign_shared
from hans_eval.measures.system_scores import SetSummary, SystemScores, by_set, runs_by_system, score_sets
from hans_eval.runs.run import Run, check_same_pairs


class SystemRow(NamedTuple):
    """One system. `metrics`, `std`, `intervals` and `differences` are about the main set."""

    name: str
    runs: int
    main_set: str
    figures: Mapping[str, Mapping[str, Figure]]  # by set and key
    changes: Mapping[str, Mapping[str, Difference]] = {}  # from the baseline, by set and key, where a test applies
    step: int | None = None
    source: str | None = None  # of a published row
    scores: SystemScores | None = None  # unless it is published, or comes from a log

    def figure(self, set_name: str, key: str) -> Figure | None:
        return self.figures.get(set_name, {}).get(key)

    @property
    def _on_main_set(self) -> Mapping[str, Figure]:
        scores = self.scores and self.scores.by_set.get(self.main_set)
        return scores.result_keys if scores else self.figures.get(self.main_set, {})

    @property
    def metrics(self) -> dict[str, float]:
        return {key: figure.value for key, figure in self._on_main_set.items()}

    @property
    def std(self) -> dict[str, float]:
        return {key: figure.std for key, figure in self._on_main_set.items() if figure.std is not None}

    @property
    def intervals(self) -> dict[str, Interval]:
        return {key: figure.interval for key, figure in self._on_main_set.items() if figure.interval}

    @property
    def differences(self) -> Mapping[str, Difference] | None:
        return self.changes.get(self.main_set)

    @property
    def mended(self) -> bool:
        return bool(self.scores and any(scores.mended for scores in self.scores.by_set.values()))

    @property
    def by_set(self) -> dict[str, SetSummary]:
        sets = self.scores.by_set if self.scores else {}
        of_headlines = {name: next(iter(changes.values())) for name, changes in self.changes.items()}
        return {name: SetSummary.of(scores, of_headlines.get(name)) for name, scores in sets.items()}


class TabulatedSet(NamedTuple):
    data: PairSet
    headline: str  # the measure that all its systems have
    n: int | None
    scores: tuple[Scores, ...] = ()  # unless they come from a log

    @classmethod
    def of(cls, scores: tuple[Scores, ...]) -> "TabulatedSet":
        return cls(scores[0].data, shared_headline(scores), scores[0].n, scores)

    @property
    def partial(self) -> bool:
        return any(scores.partial for scores in self.scores)

    @property
    def sampled(self) -> bool:
        return self.scores[0].sampled if self.scores else self.n != published.PAIRS

    @property
    def chosen_groups(self) -> tuple[str, ...]:
        return self.scores[0].chosen_groups if self.scores else ()


class Leaderboard(NamedTuple):
    rows: tuple[SystemRow, ...]  # those that lack the main set come last
    sets: Mapping[str, TabulatedSet]  # the main one first
    signature: Signature
    warnings: tuple[str, ...]
    baseline: SystemRow | None = None
    published: tuple[SystemRow, ...] = ()
    max_false_entailment: float | None = None

    @property
    def main_name(self) -> str:
        return next(iter(self.sets))

    @property
    def main(self) -> TabulatedSet:
        return self.sets[self.main_name]

    @property
    def main_rows(self) -> list[SystemRow]:
        return [row for row in self.rows if self.main_name in row.figures]

    @property
    def is_curve(self) -> bool:
        return self.rows[0].step is not None


def _baseline(rows: Sequence[SystemRow], name: str | None) -> SystemRow | None:
    found = next((row for row in rows if row.name == name), None)
    if found or name is None:
        return found
    names = ", ".join(quote(row.name) for row in rows[:20])
    raise HansError(f"No system is named {quote(name)}. They are: {names}.", fix="Give <baseline> one of those.")


def _changes(systems: Mapping[str, Scores], baseline: str | None) -> dict[str, dict[str, Difference]]:
    """On one set, for each system that can be tested against the baseline."""
    if (base := systems.get(baseline or "")) is None:
        return {}
    others = {
        name: scores
        for name, scores in systems.items()
        if scores is not base and can_be_tested(len(base.sources), len(scores.sources))
    }
    return dict(zip(others, differences(base, list(others.values()), shared_headline(list(systems.values())))))


def _warnings(rows: Sequence[SystemRow], base: SystemRow | None, rate: float | None) -> list[str]:
    systems = {row.name: row.scores for row in rows if row.scores}
    warnings = attributed((name, system.warnings) for name, system in systems.items())
    rules = {str(system.main.rule): name for name, system in systems.items()}
    if len(rules) > 1 and rate is None:
        by_system = ", ".join(f"{rule} ({name})" for rule, name in rules.items())
        warnings.append(f"The systems use different rules: {by_system}.")
    if base and (untested := [row.name for row in rows if not can_be_tested(base.runs, row.runs)]):
        between = f"between {base.name} and {', '.join(untested)}"
        warnings.append(f"No test compares one run with several seeds, so the differences {between} are not tested.")
    for name, system in systems.items():
        if len({len(scores.sources) for scores in system.by_set.values()}) > 1:
            counts = ", ".join(f"{len(scores.sources)} on {title}" for title, scores in system.by_set.items())
            warnings.append(f"{name} has different numbers of runs: {counts}.")
    return warnings


def tabulate(
    given: Mapping[str, Sequence[Run]], steps: Mapping[str, int], baseline: str | None, rate: float | None
) -> Leaderboard:
    """Of systems whose predictions are at hand. With a rate of false entailments, each is at its own threshold."""
    runs = by_set(given)
    main = next(iter(runs))
    for on_one in runs.values():
        check_same_pairs([seeds[0]._replace(name=name) for name, seeds in on_one.items()])
    names = sorted(given, key=lambda name: name not in runs[main])
    if rate is not None and names[-1] not in runs[main]:
        raise HansError(f"{names[-1]} has no run on {main} to choose a threshold.", fix="Add one.")
    systems = {name: score_sets(runs_by_system(runs, name), rate) for name in names}
    scores = {title: {name: systems[name].by_set[title] for name in on_one} for title, on_one in runs.items()}
    changes = {title: _changes(on_one, baseline) for title, on_one in scores.items()}
    rows = [
        SystemRow(
            name=name,
            runs=len(system.main.sources),
            main_set=main,
            figures={title: on_one.figures for title, on_one in system.by_set.items()},
            changes={title: by_system[name] for title, by_system in changes.items() if name in by_system},
            step=steps.get(name),
            scores=system,
        )
        for name, system in systems.items()
    ]
    sets = {title: TabulatedSet.of(tuple(on_one.values())) for title, on_one in scores.items()}
    base = _baseline(rows, baseline)
    signature = sign_shared(system.sources for system in systems.values())
    signature = signature.add(systems=len(given), baseline=baseline, max_false_entailment=rate)
    return Leaderboard(tuple(rows), sets, signature, tuple(_warnings(rows, base, rate)), base, (), rate)


def _logged_intervals(logged: Logged, data: PairSet) -> dict[str, Interval]:
    """A sample of official or generated pairs has equally many of each subcase."""
    names = [name for name in HANS_SUBCASES.names if name in logged.metrics]
    if logged.n is None or not data.is_built_in or not names:
        return {}
    total = np.array([logged.n // len(names) if name in names else 0 for name in HANS_SUBCASES.names])
    right = np.rint(total * [logged.metrics.get(name, 0) for name in HANS_SUBCASES.names])
    return key_intervals(right, total, HANS_SUBCASES)


def _logged_row(step: int, seeds: Sequence[Logged], data: PairSet) -> SystemRow:
    within = [_logged_intervals(seed, data) for seed in seeds]
    figures = {}
    for key in seeds[0].metrics:
        measured = [Measured(seed.metrics[key], intervals.get(key), 0) for seed, intervals in zip(seeds, within)]
        figures[key] = over_runs(data.name, "", ACCURACY, measured)._replace(n=None)
    return SystemRow(f"step {step}", len(seeds), data.name, {data.name: figures}, step=step)


def tabulate_logs(
    by_step: Mapping[int, Sequence[Logged]], baseline: str | None, warnings: Sequence[str]
) -> Leaderboard:
    """Of what `HansCallback` logged, with an entry for each seed."""
    kinds = {(logged.data, logged.n, tuple(logged.metrics)) for seeds in by_step.values() for logged in seeds}
    if len(kinds) > 1:
        raise HansError("The logs are not about the same pairs. Give HansCallback the same data and sample in all.")
    kind, n, _ = kinds.pop()
    data = logged_set(kind)
    rows = [_logged_row(step, by_step[step], data) for step in sorted(by_step)]
    base = _baseline(rows, baseline)
    untested = ["A log has no predictions for single pairs, so the differences are not tested."] if base else []
    signature = Signature().add(data=kind, n=n, source="log", systems=len(rows), baseline=baseline)
    return Leaderboard(
        tuple(rows), {data.name: TabulatedSet(data, ACCURACY, n)}, signature, (*warnings, *untested), base
    )


def with_published(board: Leaderboard) -> Leaderboard:
    main = board.main
    if not main.data.is_official:
        problem = f"The published scores are on the official HANS pairs, and these are on {main.data.heading}."
        raise HansError(problem, fix="Leave out <published>.")
    if main.chosen_groups:
        problem = f"The published scores are on all subcases, and these are on only {len(main.chosen_groups)}."
        raise HansError(problem, fix="Run all of them, or leave out <published>.")
    if partial := next((scores for scores in main.scores if scores.partial), None):
        problem = f"{partial.name} lacks the predictions for some pairs, so it cannot stand beside published scores."
        raise HansError(problem, fix="Predict every pair and leave out <partial>, or leave out <published>.")
    asked = questions(main.data)

    def row(name: str, runs: int, source: str, values: Sequence[tuple[float, float | None]]) -> SystemRow:
        """From the mean and standard deviation overall, and in each cell."""
        figures = {
            key: Figure(board.main_name, *asked[key][:2], value, std=std)
            for key, (value, std) in zip((ACCURACY, *HANS_SUBCASES.cell_keys), values)
        }
        return SystemRow(name, runs, board.main_name, {board.main_name: figures}, source=source)

    rows = []
    for name, cells in published.PAPER_MODELS.items():
        shares = [published.PAPER_ACCURACY[name], *(right / published.PAIRS_PER_CELL for right in cells)]
        rows.append(row(name, 1, "McCoy, Pavlick and Linzen (2019)", [(share, None) for share in shares]))
    runs = published.BERT_RUN_ACCURACY
    overall = float(np.mean(runs)), float(np.std(runs, ddof=1))
    rows.append(row("BERT", len(runs), "McCoy, Min and Linzen (2020)", [overall, *published.BERT_RUN_CELLS]))
    is_alike = main.n == published.PAIRS and all(scores.sources[0].takes_top_label for scores in main.scores)
    unlike = [] if is_alike else ["The published rows are on all pairs and by the top label, and the others are not."]
    return board._replace(published=tuple(rows), warnings=(*board.warnings, *unlike))
