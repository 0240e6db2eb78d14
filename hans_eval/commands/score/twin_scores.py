"""Scores on probes. A trap counts only together with its twin, so that always saying no gains nothing."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.data.result_keys import BOTH_RIGHT
from hans_eval.data.trap_kinds import FAR_EVIDENCE, FILLER
from hans_eval.measures.figures import over_runs
from hans_eval.measures.intervals import Interval
from hans_eval.measures.outcomes import of_couples, whole_couples
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.text_slices import LENGTH_BOUNDS, length_bands
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, Array


class BothRight(NamedTuple):
    """Shares of the couples, each a trap with its twin. With several runs, their means."""

    couples: int
    sentences: int
    trap_accuracy: float
    twin_accuracy: float
    both_right: float
    interval: Interval | None  # of both_right


class Move(NamedTuple):
    """How the verdicts on some couples move under a strain. Each pair of shares is without it, and with it."""

    couples: int
    traps_accepted: tuple[float, float]
    twins_accepted: tuple[float, float]
    changed: float  # the share of their verdicts


class TwinScores(NamedTuple):
    overall: BothRight
    by_kind: Mapping[str, BothRight]
    by_length: Mapping[str, BothRight]  # of the trap's premise. Empty unless the sentences stand in their paragraphs.
    moves: Mapping[str, Move]  # by strain


def _moves(runs: Sequence[Run], traps: Array, twins: Array) -> Iterator[tuple[str, Move]]:
    first = runs[0]
    couple_of = {first.data.pair_id(row).removesuffix("-trap"): at for at, row in enumerate(first.rows[traps].tolist())}
    accepted = np.array([run.decisions.two_way[[traps, twins]] == ENTAILMENT for run in runs])  # run, side, couple
    for strain in (FILLER, FAR_EVIDENCE):
        both = [(at, couple_of[name]) for base, at in couple_of.items() if (name := f"{base}_{strain}") in couple_of]
        if both:
            plain, strained = (accepted[:, :, list(couples)] for couples in zip(*both))
            on_traps, on_twins = ((float(plain[:, side].mean()), float(strained[:, side].mean())) for side in (0, 1))
            yield strain, Move(len(both), on_traps, on_twins, float(np.mean(plain != strained)))


def twin_scores(scores: Scores) -> TwinScores | None:
    data, runs = scores.data, scores.sources
    if data.twins is None or BOTH_RIGHT not in scores.figures:
        return None
    first = runs[0]
    traps, twins = whole_couples(first)
    sentences = data.twins.sentences[first.rows[traps]]
    outcomes = list(filter(None, map(of_couples, runs)))

    def both_right(couples: Array) -> BothRight:
        figure = over_runs(data.name, "", BOTH_RIGHT, [run.where(couples).overall() for run in outcomes])
        on_traps, on_twins = (float(np.mean([run.correct[rows[couples]] for run in runs])) for rows in (traps, twins))
        sizes = int(couples.sum()), len(np.unique(sentences[couples]))
        return BothRight(*sizes, on_traps, on_twins, figure.value, figure.interval)

    def of_each(masks: Mapping[str, Array]) -> dict[str, BothRight]:
        return {name: both_right(mask) for name, mask in masks.items() if mask.any()}

    lengths = [len(data.pairs[row].premise.split()) for row in first.rows[traps].tolist()]
    return TwinScores(
        overall=both_right(np.ones(len(traps), bool)),
        by_kind=of_each({kind: first.covered_by(kind)[traps] for kind in data.grouping.groups}),
        by_length=of_each(length_bands(lengths, LENGTH_BOUNDS)) if data.twins.has_context and data.has_text else {},
        moves=dict(_moves(runs, traps, twins)),
    )
