"""The scores to beat on a set: how well word overlap and the hypothesis's length alone rank its pairs."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.data.word_scores import word_scores
from hans_eval.measures.intervals import Z_95
from hans_eval.measures.significance import auc_test
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, Array, area_under_curve

WORD_OVERLAP, LENGTH = "word_overlap", "length"


class Baseline(NamedTuple):
    auc: float
    balanced_accuracy: float  # at the cut that suits these very pairs best
    is_clearly_beaten: bool


def _at_best_cut(scores: Array, entailed: Array) -> Array:
    """1 for each pair that it accepts."""
    values, ranks = np.unique(scores, return_inverse=True)
    gains = np.bincount(ranks, entailed / entailed.sum() - ~entailed / (~entailed).sum())
    return np.asarray(scores >= values[np.cumsum(gains[::-1])[::-1].argmax()], float)


def _baseline(scores: Array, runs: Sequence[Run], entailed: Array) -> Baseline:
    """Bare labels have only one point of the curve, so they are set against the baseline's best one."""
    accepted = _at_best_cut(scores, entailed)
    have_scores = all(run.log_odds is not None for run in runs)
    tests = [
        auc_test(scores, run.log_odds, entailed)
        if have_scores and run.log_odds is not None
        else auc_test(accepted, (run.correct == entailed).astype(float), entailed)
        for run in runs
    ]
    least_lead = np.mean([tested.estimate - Z_95 * tested.error for tested in tests])
    return Baseline(area_under_curve(scores, entailed), area_under_curve(accepted, entailed), bool(least_lead > 0))


def untrained_baselines(runs: Sequence[Run]) -> dict[str, Baseline]:
    """Beside one run or several seeds."""
    entailed = runs[0].gold == ENTAILMENT
    if entailed.all() or not entailed.any() or (scores := word_scores(runs[0].data, runs[0].rows)) is None:
        return {}
    overlap, lengths = scores
    if area_under_curve(lengths, entailed) < 1 / 2:
        lengths = -lengths
    return {WORD_OVERLAP: _baseline(overlap, runs, entailed), LENGTH: _baseline(lengths, runs, entailed)}
