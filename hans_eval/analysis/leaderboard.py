"""Many systems side by side, or one system over its training."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.analysis import published
from hans_eval.analysis.chosen_threshold import at_own_thresholds
from hans_eval.analysis.comparison import Difference, can_be_tested, differences, on_set
from hans_eval.analysis.intervals import Interval, across_runs, key_intervals
from hans_eval.analysis.scores import Scores, attributed, score_runs
from hans_eval.analysis.sets import by_set
from hans_eval.analysis.signature import Signature, sign_shared
from hans_eval.analysis.significance import holm
from hans_eval.analysis.three_way import ThreeWay
from hans_eval.data.pairs import Grouping, Kind
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.runs.run import Run, check_same_pairs
from hans_eval.systems.trainer_log import Logged
from hans_scoring import Rule


class SetFigures(NamedTuple):
    """One system on one set."""

    n: int
    runs: int
    accuracy: float  # two-way
    interval: Interval
    std: float | None
    three_way: ThreeWay | None
    auc: float | None
    threshold: float | None
    difference: Difference | None  # from the baseline: three-way where both sides have that


class SystemRow(NamedTuple):
    """One system. `std` is empty for a single run, and `intervals` where the pairs' number is not known."""

    name: str
    runs: int
    metrics: Mapping[str, float]
    std: Mapping[str, float]
    intervals: Mapping[str, Interval]
    step: int | None = None
    differences: Mapping[str, Difference] | None = None  # from the baseline, if a test applies
    source: str | None = None  # of a published row
    mended: bool = False
    by_set: Mapping[str, SetFigures] = {}


class Leaderboard(NamedTuple):
    rows: tuple[SystemRow, ...]
    data: Kind
    grouping: Grouping
    n: int | None
    signature: Signature
    warnings: tuple[str, ...]
    scores: tuple[Scores, ...] = ()  # behind the rows, unless they come from a log
    baseline: SystemRow | None = None
    published: tuple[SystemRow, ...] = ()
    sets: tuple[str, ...] = ()  # the first is that of `rows`
    elsewhere: tuple[SystemRow, ...] = ()  # the systems that have only other sets
    max_false_entailment: float | None = None

    @property
    def is_curve(self) -> bool:
        return self.rows[0].step is not None

    @property
    def partial(self) -> bool:
        return any(scores.partial for scores in self.scores)

    @property
    def chosen_groups(self) -> tuple[str, ...]:
        return self.scores[0].chosen_groups if self.scores else ()

    @property
    def columns(self) -> list[str]:
        """Overall accuracy, then the heuristics' entailed pairs, then their non-entailed ones."""
        cells = [keys[side] for side in (0, 1) for keys in self.grouping.cells.values()]
        return [key for key in ("accuracy", *(cells or LABEL_KEYS)) if key in self.rows[0].metrics]


def _baseline(rows: Sequence[SystemRow], name: str) -> SystemRow:
    if found := next((row for row in rows if row.name == name), None):
        return found
    names = ", ".join(quote(row.name) for row in rows[:20])
    raise HansError(f"No system is named {quote(name)}. They are: {names}.", fix="Give <baseline> one of those.")


def _set_figures(
    systems: Mapping[str, Sequence[Run]], scores: Mapping[str, Scores], baseline: str | None
) -> dict[str, SetFigures]:
    base = systems.get(baseline or "")
    others = {name: runs for name, runs in systems.items() if base and name != baseline and can_be_tested(base, runs)}
    changes = [on_set(base, runs).accuracy for runs in others.values() if base]
    corrected = holm([change.p_value for change in changes]).tolist()
    tested = {name: change._replace(p_value=p_value) for name, change, p_value in zip(others, changes, corrected)}
    return {
        name: SetFigures(
            n=own.n,
            runs=len(systems[name]),
            accuracy=own.metrics["accuracy"],
            interval=own.intervals["accuracy"],
            std=own.std.get("accuracy"),
            three_way=own.three_way,
            auc=own.auc,
            threshold=own.rule.threshold,
            difference=tested.get(name),
        )
        for name, own in scores.items()
    }


def tabulate(
    given: Mapping[str, Sequence[Run]],
    steps: Mapping[str, int],
    baseline: str | None,
    max_false_entailment: float | None,
) -> Leaderboard:
    """Of systems whose predictions are at hand. With a rate, each is at its own threshold."""
    sets = by_set(given)
    sets = sets if max_false_entailment is None else at_own_thresholds(sets, max_false_entailment)
    for on_one in sets.values():
        check_same_pairs([runs[0]._replace(name=name) for name, runs in on_one.items()])
    all_scores = {title: {name: score_runs(runs) for name, runs in on_one.items()} for title, on_one in sets.items()}
    figures = {title: _set_figures(sets[title], all_scores[title], baseline) for title in sets}
    by_system = {name: {title: own[name] for title, own in figures.items() if name in own} for name in given}
    main = next(iter(sets))
    systems, scores = sets[main], all_scores[main]
    warnings: list[str] = attributed((name, own.warnings) for name, own in scores.items())
    given_tags = {name: {run.data.tag for run in runs} for name, runs in given.items()}
    for title in list(sets)[1:]:  # a control's are among its run's
        not_controls = [name for name, runs in sets[title].items() if runs[0].data.tag in given_tags[name]]
        warnings += attributed((f"{name} on {title}", all_scores[title][name].warnings) for name in not_controls)
    rules = {str(own.rule): name for name, own in scores.items()}
    if len(rules) > 1 and max_false_entailment is None:
        each = ", ".join(f"{rule} ({name})" for rule, name in rules.items())
        warnings.append(f"The systems use different rules: {each}.")
    rows = [
        SystemRow(
            name,
            len(systems[name]),
            s.metrics,
            s.std,
            s.intervals,
            steps.get(name),
            mended=s.mended,
            by_set=by_system[name],
        )
        for name, s in scores.items()
    ]
    base = None if baseline is None else _baseline(rows, baseline)
    if base:
        others = [name for name in systems if name != base.name]
        tested = [name for name in others if can_be_tested(systems[base.name], systems[name])]
        found = dict(zip(tested, differences(systems[base.name], [systems[name] for name in tested])))
        rows = [row._replace(differences=found.get(row.name)) for row in rows]
        if untested := [name for name in others if name not in found]:
            between = f"between {base.name} and {', '.join(untested)}"
            warnings.append(
                f"No test compares one run with several seeds, so the differences {between} are not tested."
            )
    signature = sign_shared(systems.values()).add(
        sets=",".join(next(iter(sets[title].values()))[0].data.tag for title in list(sets)[1:]),
        systems=len(given),
        baseline=baseline,
        max_false_entailment=max_false_entailment,
    )
    first = next(iter(scores.values()))
    elsewhere = [
        SystemRow(name, next(iter(own.values())).runs, {}, {}, {}, by_set=own)
        for name, own in by_system.items()
        if name not in systems
    ]
    return Leaderboard(
        rows=tuple(rows),
        data=first.data,
        grouping=first.grouping,
        n=first.n,
        signature=signature,
        warnings=tuple(warnings),
        scores=tuple(scores.values()),
        baseline=base,
        sets=tuple(sets),
        elsewhere=tuple(elsewhere),
        max_false_entailment=max_false_entailment,
    )


def _logged_intervals(logged: Logged) -> dict[str, Interval]:
    """A sample of official or generated pairs has equally many of each subcase."""
    names = [name for name in HANS_SUBCASES.names if name in logged.metrics]
    if logged.n is None or logged.data == "custom" or not names:
        return {}
    total = np.array([logged.n // len(names) * (name in names) for name in HANS_SUBCASES.names])
    right = np.rint(total * [logged.metrics.get(name, 0) for name in HANS_SUBCASES.names])
    return key_intervals(right, total, HANS_SUBCASES)


def _logged_row(step: int, seeds: Sequence[Logged]) -> SystemRow:
    values = {key: [seed.metrics[key] for seed in seeds] for key in seeds[0].metrics}
    metrics = {key: float(np.mean(own)) for key, own in values.items()}
    within = list(map(_logged_intervals, seeds))
    if len(seeds) == 1:
        return SystemRow(f"step {step}", 1, metrics, {}, within[0], step)
    std = {key: float(np.std(own, ddof=1)) for key, own in values.items()}
    intervals = {key: across_runs(own, [of[key] for of in within]) for key, own in values.items() if key in within[0]}
    return SystemRow(f"step {step}", len(seeds), metrics, std, intervals, step)


def tabulate_logs(
    by_step: Mapping[int, Sequence[Logged]], baseline: str | None, warnings: Sequence[str]
) -> Leaderboard:
    """Of what `HansCallback` logged, with an entry for each seed."""
    kinds = {(logged.data, logged.n, tuple(logged.metrics)) for seeds in by_step.values() for logged in seeds}
    if len(kinds) > 1:
        raise HansError("The logs are not about the same pairs. Give HansCallback the same data and sample in all.")
    data, n, _ = kinds.pop()
    rows = [_logged_row(step, by_step[step]) for step in sorted(by_step)]
    base = None if baseline is None else _baseline(rows, baseline)
    untested = ["A log has no predictions for single pairs, so the differences are not tested."] if base else []
    signature = Signature().add(data=data, n=n, source="log", systems=len(rows), baseline=baseline)
    return Leaderboard(tuple(rows), data, HANS_SUBCASES, n, signature, (*warnings, *untested), baseline=base)


def with_published(board: Leaderboard) -> Leaderboard:
    if board.data != "official" or board.partial or board.chosen_groups:
        problem = "The published scores are on all subcases of the official pairs, and these are not."
        raise HansError(problem, fix="Leave out <published>.")
    rows = []
    keys = HANS_SUBCASES.cell_keys
    for name, cells in published.PAPER_MODELS.items():
        metrics = {key: right / published.PAIRS_PER_CELL for key, right in zip(keys, cells)}
        metrics = {"accuracy": published.PAPER_ACCURACY[name], **metrics}
        rows.append(SystemRow(name, 1, metrics, {}, {}, source="McCoy, Pavlick and Linzen (2019)"))
    runs = published.BERT_RUN_ACCURACY
    cell_means, cell_deviations = zip(*published.BERT_RUN_CELLS)
    means = {"accuracy": float(np.mean(runs)), **dict(zip(keys, cell_means))}
    deviations = {"accuracy": float(np.std(runs, ddof=1)), **dict(zip(keys, cell_deviations))}
    rows.append(SystemRow("BERT", len(runs), means, deviations, {}, source="McCoy, Min and Linzen (2020)"))
    is_alike = board.n == published.PAIRS and all(scores.rule == Rule() for scores in board.scores)
    unlike = [] if is_alike else ["The published rows are on all pairs and by the top label, and the others are not."]
    return board._replace(published=tuple(rows), warnings=(*board.warnings, *unlike))
