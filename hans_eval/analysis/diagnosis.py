"""What lies behind a score: the shortcuts taken, what the two-way mapping hides, and the failures."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hans_eval.analysis.outcome import Outcome
from hans_eval.analysis.published import BERT_RUN_ACCURACY, PAPER_ACCURACY
from hans_scoring import (
    CELLS,
    CONTRADICTION,
    ENTAILMENT,
    GROUPS,
    HEURISTICS,
    LABELS,
    NEUTRAL,
    SUBCASES,
    UNPARSED,
    Array,
    tally,
)

# The lowest false-entailment rate for each wording.
_HOW_OFTEN = ((0.9, "Almost always"), (0.6, "Usually"), (0.4, "Often"), (0.1, "Sometimes"), (0, "Rarely"))
SUMMARY_KEYS = ("accuracy", "entailment_accuracy", "non_entailment_accuracy", *CELLS)


class HeuristicFinding(NamedTuple):
    false_entailment_rate: float
    sentence: str


class Failure(NamedTuple):
    pair_id: str
    subcase: str
    premise: str
    hypothesis: str
    gold_label: str
    predicted: str


def _pooled(outcomes: Sequence[Outcome], field: str) -> Array:
    return np.concatenate([getattr(outcome.decisions, field) for outcome in outcomes])


def _share(mask: Array, subcases: Array) -> dict[str, float]:
    """The share of each summary group that `mask` covers."""
    hits, total = tally(mask, subcases)
    return {key: int(hits[GROUPS[key]].sum()) / n for key in SUMMARY_KEYS if (n := int(total[GROUPS[key]].sum()))}


def heuristic_findings(outcomes: Sequence[Outcome]) -> dict[str, HeuristicFinding]:
    subcases, two_way = np.tile(outcomes[0].subcases, len(outcomes)), _pooled(outcomes, "two_way")
    entailed, unparsed = _share(two_way == ENTAILMENT, subcases), _share(two_way == UNPARSED, subcases)
    findings = {}
    for heuristic in HEURISTICS:
        key, name = f"{heuristic}_non_entailment", heuristic.replace("_", " ")
        if key not in entailed:
            continue
        rate, hits = entailed[key], entailed.get(f"{heuristic}_entailment", 1.0)
        # A low rate is no virtue in a model that gives no answer, or the same one to everything.
        if rate < 0.6 and unparsed[key] > 0.1:
            opening = f"Too many unparsed answers to judge {name}"
        elif rate < 0.6 and hits < 0.5:
            opening = f"Rejects most {name} pairs, entailed or not"
        else:
            how_often = next(words for least, words in _HOW_OFTEN if rate >= least)
            opening = f"{how_often} follows the {name} heuristic"
        findings[heuristic] = HeuristicFinding(rate, f"{opening}: {rate:.1%} false entailments.")
    return findings


def label_shares(outcomes: Sequence[Outcome]) -> dict[str, dict[str, float]]:
    """For each group, how often each label was the top one."""
    subcases, top = np.tile(outcomes[0].subcases, len(outcomes)), _pooled(outcomes, "top")
    used = set(np.flatnonzero(np.bincount(top)).tolist()) | {ENTAILMENT}
    if used & {NEUTRAL, CONTRADICTION}:
        used |= {NEUTRAL, CONTRADICTION}
    by_label = {LABELS[label]: _share(top == label, subcases) for label in sorted(used)}
    return {key: {label: shares[key] for label, shares in by_label.items()} for key in by_label["entailment"]}


def area_under_curve(scores: Array, positive: Array) -> float:
    """The chance that a positive example outscores a negative one, with ties as half."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.sum() / (2 * len(negatives) * len(positives)))


def auc(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """Of P(entailment), overall and per heuristic. Empty unless every run has scores."""
    scores = [p for outcome in outcomes if (p := outcome.decisions.entailment_probability) is not None]
    if len(scores) < len(outcomes):
        return {}
    subcases, entailed = outcomes[0].subcases, outcomes[0].gold == ENTAILMENT
    groups = {"overall": GROUPS["accuracy"]}
    groups |= {h: CELLS[f"{h}_entailment"] + CELLS[f"{h}_non_entailment"] for h in HEURISTICS}
    found = {}
    for name, members in groups.items():
        rows = np.isin(subcases, members)
        if entailed[rows].any() and not entailed[rows].all():
            found[name] = float(np.mean([area_under_curve(run[rows], entailed[rows]) for run in scores]))
    return found


def confidence(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """The mean probability of the top label, per group. Empty unless every run has scores."""
    tops = [p.max(axis=1) for outcome in outcomes if (p := outcome.decisions.probabilities) is not None]
    if len(tops) < len(outcomes):
        return {}
    mean, subcases = np.mean(tops, axis=0), outcomes[0].subcases
    groups = {key: np.isin(subcases, GROUPS[key]) for key in SUMMARY_KEYS}
    return {key: float(mean[rows].mean()) for key, rows in groups.items() if rows.any()}


def weakest_subcases(metrics: Mapping[str, float], count: int) -> list[str]:
    return sorted((name for name in SUBCASES if metrics.get(name, 1) < 1), key=metrics.__getitem__)[:count]


def standing(accuracy: float) -> dict[str, object]:
    return {
        "paper_models": dict(PAPER_ACCURACY),
        "bert_runs_below": sum(run < accuracy for run in BERT_RUN_ACCURACY),
        "bert_runs": len(BERT_RUN_ACCURACY),
    }


def template_accuracy(outcomes: Sequence[Outcome]) -> dict[str, float]:
    """In the order of first appearance. Reads the data."""
    pairs = outcomes[0].data.pairs
    index: dict[str, int] = {}
    groups = np.array([index.setdefault(pairs[row].template, len(index)) for row in outcomes[0].rows.tolist()])
    correct = np.concatenate([outcome.correct for outcome in outcomes])
    right, total = tally(correct, np.tile(groups, len(outcomes)), len(index))
    return {name: int(right[i]) / int(total[i]) for name, i in index.items() if name}


def failures(outcomes: Sequence[Outcome], subcase: str, count: int) -> list[Failure]:
    """The pairs that most runs got wrong, in the data's order. Reads the data."""
    first = outcomes[0]
    positions = np.flatnonzero(first.subcases == SUBCASES.index(subcase))
    wrong = np.array([~outcome.correct[positions] for outcome in outcomes])
    found = []
    for at in np.argsort(-wrong.sum(axis=0), kind="stable")[: min(count, int(wrong.any(axis=0).sum()))]:
        position, decisions = positions[at], outcomes[int(wrong[:, at].argmax())].decisions
        pair, predicted = first.data.pairs[first.rows[position]], LABELS[decisions.two_way[position]]
        found.append(Failure(pair.pair_id, subcase, pair.premise, pair.hypothesis, pair.label, predicted))
    return found
