"""Scores on probes. A trap counts only together with its twin, so that always saying no gains nothing."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval, across_runs, overall_interval
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, Array

_LENGTH_BOUNDS = (25, 50, 100, 200)  # in words


class BothRight(NamedTuple):
    """Shares of the couples, each a trap with its twin. With several runs, their means."""

    couples: int
    sentences: int
    trap_accuracy: float
    twin_accuracy: float
    both_right: float
    interval: Interval  # of both_right


class TwinScores(NamedTuple):
    overall: BothRight
    by_kind: Mapping[str, BothRight]
    by_length: Mapping[str, BothRight]  # of the trap's premise. Empty unless the sentences stand in their paragraphs.


def _whole_couples(run: Run, couples: Array) -> tuple[Array, Array]:
    """The positions in the run of the traps, and of their twins."""
    traps, twins = np.flatnonzero(run.gold != ENTAILMENT), np.flatnonzero(run.gold == ENTAILMENT)
    _, among_traps, among_twins = np.intersect1d(couples[traps], couples[twins], return_indices=True)
    return traps[among_traps], twins[among_twins]


def _both_right(runs: Sequence[Run], traps: Array, twins: Array, sentences: Array) -> BothRight:
    on_traps, on_twins = (np.array([run.correct[rows] for run in runs]) for rows in (traps, twins))
    both = on_traps & on_twins
    intervals = [overall_interval(own, runs[0].strata[traps], sentences[traps]) for own in both]
    return BothRight(
        couples=len(traps),
        sentences=len(np.unique(sentences[traps])),
        trap_accuracy=float(on_traps.mean()),
        twin_accuracy=float(on_twins.mean()),
        both_right=float(both.mean()),
        interval=across_runs(both.mean(axis=1).tolist(), intervals) if runs[1:] else intervals[0],
    )


def _length_name(band: int) -> str:
    low = (1, *_LENGTH_BOUNDS)[band]
    return f"{low}-{_LENGTH_BOUNDS[band] - 1}" if band < len(_LENGTH_BOUNDS) else f"{low} or more"


def twin_scores(runs: Sequence[Run]) -> TwinScores | None:
    first = runs[0]
    if first.data.twins is None:
        return None
    traps, twins = _whole_couples(first, first.data.twins.couples[first.rows])
    if not len(traps):
        return None
    sentences = first.data.twins.sentences[first.rows]

    def of(masks: Mapping[str, Array]) -> dict[str, BothRight]:
        return {name: _both_right(runs, traps[own], twins[own], sentences) for name, own in masks.items() if own.any()}

    lengths = [len(first.data.pairs[row].premise.split()) for row in first.rows[traps].tolist()]
    bands = np.searchsorted(_LENGTH_BOUNDS, lengths, "right")
    by_length = {_length_name(band): bands == band for band in np.unique(bands).tolist()}
    return TwinScores(
        overall=_both_right(runs, traps, twins, sentences),
        by_kind=of({kind: first.covered_by(kind)[traps] for kind in first.data.grouping.groups}),
        by_length=of(by_length) if first.data.twins.has_context and first.data.has_text else {},
    )
