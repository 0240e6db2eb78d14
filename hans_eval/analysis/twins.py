"""Scores on probes. A trap counts only together with its twin, so that always saying no gains nothing."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.figures import over_runs
from hans_eval.analysis.intervals import Interval
from hans_eval.analysis.outcomes import whole_couples
from hans_eval.analysis.scores import Scores
from hans_eval.analysis.slices import LENGTH_BOUNDS, length_bands
from hans_eval.data.result_keys import BOTH_RIGHT
from hans_scoring import Array


class BothRight(NamedTuple):
    """Shares of the couples, each a trap with its twin. With several runs, their means."""

    couples: int
    sentences: int
    trap_accuracy: float
    twin_accuracy: float
    both_right: float
    interval: Interval | None  # of both_right


class TwinScores(NamedTuple):
    overall: BothRight
    by_kind: Mapping[str, BothRight]
    by_length: Mapping[str, BothRight]  # of the trap's premise. Empty unless the sentences stand in their paragraphs.


def twin_scores(scores: Scores) -> TwinScores | None:
    data, runs = scores.data, scores.sources
    if data.twins is None or BOTH_RIGHT not in scores.figures:
        return None
    first = runs[0]
    traps, twins = whole_couples(first)
    sentences = data.twins.sentences[first.rows[traps]]
    outcomes = [own[BOTH_RIGHT] for own in scores.outcomes]

    def both_right(couples: Array) -> BothRight:
        figure = over_runs(data.name, "", BOTH_RIGHT, [own.where(couples).overall() for own in outcomes])
        on_traps, on_twins = (float(np.mean([run.correct[rows[couples]] for run in runs])) for rows in (traps, twins))
        sizes = int(couples.sum()), len(np.unique(sentences[couples]))
        return BothRight(*sizes, on_traps, on_twins, figure.value, figure.interval)

    def of_each(masks: Mapping[str, Array]) -> dict[str, BothRight]:
        return {name: both_right(own) for name, own in masks.items() if own.any()}

    lengths = [len(data.pairs[row].premise.split()) for row in first.rows[traps].tolist()]
    return TwinScores(
        overall=both_right(np.ones(len(traps), bool)),
        by_kind=of_each({kind: first.covered_by(kind)[traps] for kind in data.grouping.groups}),
        by_length=of_each(length_bands(lengths, LENGTH_BOUNDS)) if data.twins.has_context and data.has_text else {},
    )
