"""Accuracy under every result key, for one run or for the seeds of one recipe."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval, across_runs, key_intervals
from hans_eval.analysis.signature import Signature, sign
from hans_eval.data.pairs import Grouping, Kind
from hans_eval.predictions.run import Run, check_same_pairs
from hans_scoring import HansError, Message, breakdown, cautions, label_order_doubt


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
    assumed_order: bool
    signature: Signature
    warnings: tuple[str, ...]

    @property
    def n(self) -> int:
        return self.counts["accuracy"]

    def weakest_groups(self, count: int) -> list[str]:
        flawed = (name for name in dict.fromkeys(self.grouping.names) if self.metrics.get(name, 1) < 1)
        return sorted(flawed, key=self.metrics.__getitem__)[:count]


def _own_warnings(run: Run) -> list[str]:
    doubt, subcases = label_order_doubt(run.decisions, run.gold), run.strata if run.data.grouping.heuristics else None
    return [*run.warnings, *filter(None, [doubt]), *cautions(run.decisions, run.gold, subcases)]


def _seeds_warnings(runs: Sequence[Run], each: Sequence[Scores]) -> list[str]:
    found: list[str] = []
    first_with: dict[bytes, Run] = {}
    for run, scores in zip(runs, each):
        own = list(scores.warnings)
        if (answers := run.decisions.top.tobytes()) in first_with:
            own.append(f"It has the same predictions as {first_with[answers].name}, so the spread is understated.")
        first_with.setdefault(answers, run)
        found += [Message(text).at(run.name) for text in own]
    return found


def measure(runs: Sequence[Run]) -> Scores:
    check_same_pairs(runs)
    first, grouping = runs[0], runs[0].data.grouping
    if other := next((run for run in runs if run.rule != first.rule), None):
        raise HansError(
            f"{first.name} uses the rule {first.rule} and {other.name} uses {other.rule}, so they cannot be averaged.",
            fix="Give <collapse> or <threshold> for all.",
        )
    each = tuple(measure([run]) for run in runs) if len(runs) > 1 else ()
    pooled = np.concatenate([run.decisions.two_way for run in runs])
    metrics = breakdown(pooled, np.tile(first.gold, len(runs)), np.tile(first.strata, len(runs)), grouping.keys)
    values = {key: [scores.metrics[key] for scores in each] for key in metrics if each}
    intervals = {key: across_runs(own, [scores.intervals[key] for scores in each]) for key, own in values.items()}
    sizes = np.bincount(first.strata, minlength=len(grouping.names))
    return Scores(
        name=f"{len(runs)} runs" if each else first.name,
        data=first.data.kind,
        grouping=grouping,
        counts={key: int(sizes[grouping.keys[key]].sum()) for key in metrics},
        metrics=metrics,
        intervals=intervals or key_intervals(first.correct, first.strata, grouping),
        runs=each,
        std={key: float(np.std(own, ddof=1)) for key, own in values.items()},
        ranges={key: (min(own), max(own)) for key, own in values.items()},
        sampled=first.sample is not None,
        partial=any(run.partial for run in runs),
        assumed_order=any(run.reading.assumed_order for run in runs),
        signature=sign(runs),
        warnings=tuple(_seeds_warnings(runs, each) if each else _own_warnings(first)),
    )
