"""Accuracy under every result key, for one run or for the seeds of one recipe."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import PurePath
from typing import NamedTuple

import numpy as np

from hans_doubts import cautions
from hans_errors import HansError, Message
from hans_eval.analysis.intervals import Interval, across_runs, key_intervals, overall_interval
from hans_eval.analysis.signature import Signature, sign
from hans_eval.analysis.three_way import ThreeWay, lacks_label_order, three_way
from hans_eval.analysis.twins import TwinScores, twin_scores
from hans_eval.data.pairs import Grouping, Kind, Origin
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.errors import listed
from hans_eval.runs.run import ONLY_PROBES, Reading, Run, check_same_pairs
from hans_eval.storage import BACKUP_SUFFIX
from hans_eval.systems.naming import without_seed
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, UNPARSED, Array, Rule, area_under_curve, breakdown, tally

_MIN_PAIRS_TO_CALL_WEAK = 5


class AboutAll(Message):
    """A warning that holds for every system on these pairs, and is given once."""


class SawConstructions(Message):
    """The warning about a mended model."""


class NotSeeds(Message):
    """The warning about runs that were averaged, but look like different systems."""


class ByGoldLabel(NamedTuple):
    """A share is None without such pairs."""

    entailment_accuracy: float | None
    non_entailment_accuracy: float | None
    balanced_accuracy: float | None  # their mean


class Scores(NamedTuple):
    name: str
    data: Kind
    grouping: Grouping
    counts: Mapping[str, int]  # the pairs under each key, in one run
    metrics: Mapping[str, float]
    intervals: Mapping[str, Interval]
    runs: tuple[Scores, ...]  # empty for a single run, like `std` and `ranges`
    std: Mapping[str, float]
    ranges: Mapping[str, Interval]
    sampled: bool
    partial: bool
    is_checked: bool
    rule: Rule
    speedups: tuple[str, ...] | None
    reading: Reading  # what all the runs' readings share
    signature: Signature
    warnings: tuple[str, ...]
    origin: Origin | None  # of a user's pairs
    chosen_groups: tuple[str, ...]
    unparsed: float  # the share of the answers
    follow_ups: int
    usage: Mapping[str, int]
    truncated: int
    chunked: int
    controls: tuple[Scores, ...]
    set_name: str
    auc: float | None  # with several runs, their mean
    versions: Mapping[str, str]
    mended: bool  # whether a model was trained on the constructions that these pairs test
    saw_templates: bool
    has_three_gold_labels: bool
    three_way: ThreeWay | None
    lacks_label_order: bool  # for the three-way figures
    by_gold_label: Mapping[str, ByGoldLabel]  # for "accuracy" and each group of a user's own
    twins: TwinScores | None

    @property
    def control(self) -> Scores | None:
        return self.controls[0] if self.controls else None

    @property
    def n(self) -> int:
        return self.counts["accuracy"]

    @property
    def groups(self) -> list[str]:
        """Those that have pairs."""
        return [name for name in self.grouping.groups if name in self.metrics]

    def weakest_groups(self, count: int) -> list[str]:
        flawed = (name for name in self.groups if self.metrics[name] < 1)
        return sorted(flawed, key=self.metrics.__getitem__)[:count]

    def is_clearly_weak(self, group: str) -> bool:
        """Whether enough pairs show it to be below the overall accuracy."""
        own = self.runs or [self]  # the spread between seeds is no doubt about these runs
        highest = np.mean([scores.intervals[group][1] for scores in own])
        return self.counts[group] >= _MIN_PAIRS_TO_CALL_WEAK and bool(highest < self.metrics["accuracy"])


def attributed(named: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    """The warnings of several systems, each after its system's name."""
    texts = (text if isinstance(text, AboutAll) else Message(text).at(name) for name, own in named for text in own)
    return list(dict.fromkeys(texts))


def _tests_what_it_learnt(run: Run) -> bool:
    return bool(run.system.mended and (run.data.grouping.heuristics or run.data.twins))


def _own_warnings(run: Run) -> list[str]:
    notes = map(Message, run.data.origin.warnings if run.data.origin else ())
    about_data = [AboutAll(note.problem, note.fix) for note in notes]
    subcases = run.strata if run.data.grouping.heuristics and not run.chosen_groups else None
    found = cautions(run.decisions.two_way, run.gold, subcases)
    if run.system.mended == ONLY_PROBES and _tests_what_it_learnt(run):
        problem = "This model was mended on probes: traps from real text, of kinds that were chosen with HANS in mind."
        found.insert(0, SawConstructions(f"{problem} It saw no HANS template."))
    elif _tests_what_it_learnt(run):
        problem = (
            f"This model was mended: it was trained on HANS's constructions ({run.system.mended.replace(',', ', ')}). "
            "Its score is not comparable with that of a model trained on MNLI alone."
        )
        found.insert(0, SawConstructions(problem))
    return [*about_data, *run.warnings, *found]


def _shared_reading(readings: Sequence[Reading]) -> Reading:
    shared = {field: values[0] for field, values in zip(Reading._fields, zip(*readings)) if len(set(values)) == 1}
    return Reading(**shared)._replace(assumed_order=any(reading.assumed_order for reading in readings))


def _mixture(runs: Sequence[Run]) -> list[str]:
    """Signs that these are not the seeds of one recipe."""
    models = {run.system.model for run in runs}
    are_seeds = len(models) > 1 and len({without_seed(model) for model in models}) == 1
    fields = ["prompt", "endpoint", "answer_format", "dtype", "pattern"]
    if not are_seeds:
        fields = ["model", *fields, "revision"]
    found = {field: list(dict.fromkeys(filter(None, (getattr(run.system, field) for run in runs)))) for field in fields}
    if len(found.get("model", ())) > 1:
        del found["revision"]  # it goes without saying
    if any(run.folder for run in runs):
        found["folder"] = list(dict.fromkeys(run.folder or run.name for run in runs))
    else:  # as the shell expands a/* b/*. A folder for each seed is usual.
        parents = Counter(PurePath(run.name).parent for run in runs)
        found["folder"] = [str(name) for name, files in parents.items() if files > 1]
    differences = " and ".join(f"{field} ({listed(values, 5)})" for field, values in found.items() if values[1:])
    problem = f"These runs were averaged as seeds, but they differ in {differences}."
    return [NotSeeds(problem, "For a row per system, use `table`.")] if differences else []


def _seeds_warnings(runs: Sequence[Run], each: Sequence[Scores]) -> list[str]:
    found = []
    first_with: dict[bytes, Run] = {}
    for run, scores in zip(runs, each):
        own = list(scores.warnings)
        answers = run.decisions.top.tobytes()
        if answers in first_with:
            own.append(f"It has the same predictions as {first_with[answers].name}, so the spread is understated.")
        if run.name.endswith(BACKUP_SUFFIX):
            own.append("It is the backup of a run that was replaced, and was averaged with the others.")
        first_with.setdefault(answers, run)
        found.append((run.name, own))
    return _mixture(runs) + attributed(found)


def _by_gold_label(runs: Sequence[Run], keys: Iterable[str]) -> dict[str, ByGoldLabel]:
    grouping = runs[0].data.grouping
    correct = np.concatenate([run.correct for run in runs])
    right, total = tally(correct, np.tile(runs[0].strata, len(runs)), len(grouping.names))
    found = {}
    for key in keys:
        strata = np.array(grouping.keys[key])
        sides = [strata[grouping.gold[strata] == label] for label in (ENTAILMENT, NON_ENTAILMENT)]
        entailed, other = (int(right[own].sum()) / int(total[own].sum()) if total[own].any() else None for own in sides)
        balanced = None if entailed is None or other is None else (entailed + other) / 2
        found[key] = ByGoldLabel(entailed, other, balanced)
    return found


def auc_of(runs: Sequence[Run], rows: Array | slice = slice(None)) -> float | None:
    """None unless every run has scores, and these rows have both labels."""
    scores = [run.log_odds[rows] for run in runs if run.log_odds is not None]
    entailed = runs[0].gold[rows] == ENTAILMENT
    if len(scores) < len(runs) or entailed.all() or not entailed.any():
        return None
    return float(np.mean([area_under_curve(own, entailed) for own in scores]))


def _intervals(run: Run, keys: Iterable[str]) -> dict[str, Interval]:
    grouping = run.data.grouping
    if (units := run.units) is None:
        return key_intervals(*tally(run.correct, run.strata, len(grouping.names)), grouping)
    rows_of = {key: run.covered_by(key) for key in keys}
    return {key: overall_interval(run.correct[rows], run.strata[rows], units[rows]) for key, rows in rows_of.items()}


def score_runs(runs: Sequence[Run], by_prompt: bool = False) -> Scores:
    """Several are seeds, unless they are one model's runs with different prompts."""
    check_same_pairs(runs)
    first = runs[0]
    grouping = first.data.grouping
    if other := next((run for run in runs if run.rule != first.rule), None):
        raise HansError(
            f"{first.name} uses the rule {first.rule} and {other.name} uses {other.rule}, so they cannot be averaged.",
            fix="Give <collapse> or <threshold> for all.",
        )
    each = tuple(score_runs([run]) for run in runs) if len(runs) > 1 else ()
    pooled = np.concatenate([run.decisions.two_way for run in runs])
    metrics = breakdown(pooled, np.tile(first.gold, len(runs)), np.tile(first.strata, len(runs)), grouping.keys)
    values = {key: [scores.metrics[key] for scores in each] for key in metrics if each}
    intervals = {key: across_runs(own, [scores.intervals[key] for scores in each]) for key, own in values.items()}
    sizes = np.bincount(first.strata, minlength=len(grouping.names))
    have_same_controls = len({tuple(control.data.tag for control in run.controls) for run in runs}) == 1
    controls = tuple(map(score_runs, zip(*(run.controls for run in runs)))) if have_same_controls else ()
    if by_prompt and each:
        warnings = attributed((own.name, own.warnings) for own in each)
    else:
        warnings = _seeds_warnings(runs, each) if each else _own_warnings(first)
    for control in () if each else controls:
        whose = "The control" + f" {control.set_name}" * (len(controls) > 1)
        warnings += [Message(text).at(whose) for text in control.warnings if text not in first.warnings]
    own_keys = [] if grouping.heuristics else [key for key in metrics if key not in LABEL_KEYS]
    return Scores(
        name=(f"{first.system.model}, {len(runs)} prompts" if by_prompt else f"{len(runs)} runs")
        if each
        else first.name,
        data=first.data.kind,
        grouping=grouping,
        counts={key: int(sizes[grouping.keys[key]].sum()) for key in metrics},
        metrics=metrics,
        intervals=intervals or _intervals(first, metrics),
        runs=each,
        std={key: float(np.std(own, ddof=1)) for key, own in values.items()},
        ranges={key: (min(own), max(own)) for key, own in values.items()},
        sampled=first.sample is not None,
        partial=any(run.partial for run in runs),
        is_checked=all(run.is_checked for run in runs),
        rule=first.rule,
        speedups=None if each else first.speedups,
        reading=_shared_reading([run.reading for run in runs]),
        signature=sign(runs),
        warnings=tuple(warnings),
        origin=first.data.origin,
        chosen_groups=first.chosen_groups,
        unparsed=float(np.mean(pooled == UNPARSED)),
        follow_ups=sum(run.follow_ups for run in runs),
        usage=sum((Counter(run.usage) for run in runs), Counter[str]()),
        truncated=max(run.truncated for run in runs),
        chunked=max(run.chunked for run in runs),
        controls=controls,
        set_name=first.data.name,
        auc=auc_of(runs),
        versions=first.versions if all(run.versions == first.versions for run in runs) else {},
        mended=any(map(_tests_what_it_learnt, runs)),
        saw_templates=any(run.system.mended not in ("", ONLY_PROBES) for run in runs),
        has_three_gold_labels=first.data.three_way is not None,
        three_way=three_way(runs),
        lacks_label_order=any(map(lacks_label_order, runs)),
        by_gold_label=_by_gold_label(runs, own_keys),
        twins=twin_scores(runs),
    )
