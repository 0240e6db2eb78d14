"""What lies behind a score: the shortcuts taken, what the two-way mapping hides, and the failures."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from hans_decisions import Decisions
from hans_errors import Message
from hans_eval.commands.score.failure_causes import Cause, find_causes
from hans_eval.commands.score.published import UNRANKED, Standing, standing
from hans_eval.common.errors import DataUnavailableError
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.measures.figures import Figure, percent
from hans_eval.measures.intervals import stratified_interval
from hans_eval.measures.measure_table import beside_headline
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.text_slices import slice_figures, template_figures
from hans_eval.measures.thresholds import AtThreshold, sweep
from hans_eval.runs.run import Run
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, UNPARSED, Array, Rule, tally

# The lowest false-entailment rate for each wording.
_HOW_OFTEN = ((0.9, "Almost always"), (0.6, "Usually"), (0.4, "Often"), (0.1, "Sometimes"), (0, "Rarely"))
_WIDEST_TELLING_INTERVAL = 0.35
_WEAKEST_GROUPS = 5
_GROUPS_EXPLAINED = 15
_FAILURES_EACH = 3
_FAILURES_OF_A_CELL = 2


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
    probabilities: Mapping[str, float] | None = None  # by label, if there are scores
    source: str | None = None  # the place of a probe's sentence


class Diagnosis(NamedTuple):
    heuristics: Mapping[str, HeuristicFinding]
    label_shares: Mapping[str, Mapping[str, float]]  # for each summary key, how often each label was the top one
    confidence: Mapping[str, float]  # the top label's mean probability. Empty unless every run has scores.
    beside_headline: Mapping[str, Mapping[str, float]]  # by measure: overall, and for each heuristic
    standing: Standing | None
    thresholds: Sequence[AtThreshold] = ()


class Details(NamedTuple):
    """What needs the pairs' text."""

    templates: Mapping[str, float]
    template_groups: Mapping[str, str]
    failures: Mapping[str, Sequence[Failure]]  # of the weakest groups, or of each three-way confusion
    left_out: str | None = None  # why the others are empty
    causes: Sequence[Cause] = ()
    slices: Mapping[tuple[str, str, str], Figure] = {}  # by feature, band and gold label


def _share(runs: Sequence[Run], masks: Sequence[Array]) -> dict[str, float]:
    """The share of each summary key's pairs that the masks, one for each run, cover."""
    grouping = runs[0].data.grouping
    hits, total = tally(np.concatenate(masks), np.tile(runs[0].strata, len(runs)), len(grouping.names))
    counts = {key: (hits[grouping.keys[key]].sum(), total[grouping.keys[key]].sum()) for key in grouping.summary_keys}
    return {key: int(covered) / int(size) for key, (covered, size) in counts.items() if size}


def _heuristic_findings(runs: Sequence[Run], scores: Scores) -> dict[str, HeuristicFinding]:
    entailed = _share(runs, [run.decisions.two_way == ENTAILMENT for run in runs])
    unparsed = _share(runs, [run.decisions.two_way == UNPARSED for run in runs])
    findings = {}
    for heuristic, (entailed_key, key) in runs[0].data.grouping.cells.items():
        if key not in entailed:
            continue
        name = heuristic.replace("_", " ")
        rate = entailed[key]
        count = scores.figures[key].n or 0
        low, high = stratified_interval(np.array([rate * count]), np.array([count]))
        # A low rate is no virtue in a model that gives no answer, or the same one to everything.
        if high - low > _WIDEST_TELLING_INTERVAL:
            opening = f"Too few pairs to judge {name} ({count})"
        elif rate < 0.6 and unparsed[key] > 0.1:
            opening = f"Too many unparsed answers to judge {name}"
        elif rate < 0.6 and entailed.get(entailed_key, 1.0) < 0.5:
            opening = f"Rejects most {name} pairs, entailed or not"
        else:
            how_often = next(words for least, words in _HOW_OFTEN if round(rate, 3) >= least)
            opening = f"{how_often} follows the {name} heuristic"
        findings[heuristic] = HeuristicFinding(rate, f"{opening}: {percent(rate)}% false entailments.")
    return findings


def _label_shares(runs: Sequence[Run]) -> dict[str, dict[str, float]]:
    tops = [run.decisions.top for run in runs]
    used = set(np.flatnonzero(np.bincount(np.concatenate(tops))).tolist()) | {ENTAILMENT}
    if used & {NEUTRAL, CONTRADICTION}:
        used |= {NEUTRAL, CONTRADICTION}
    by_label = {LABELS[label]: _share(runs, [top == label for top in tops]) for label in sorted(used)}
    return {key: {label: shares[key] for label, shares in by_label.items()} for key in by_label["entailment"]}


def _confidence(runs: Sequence[Run]) -> dict[str, float]:
    tops = [run.decisions.probabilities.max(axis=1) for run in runs if run.decisions.probabilities is not None]
    if len(tops) < len(runs):
        return {}
    mean = np.mean(tops, axis=0)
    rows_of = {key: runs[0].covered_by(key) for key in runs[0].data.grouping.summary_keys}
    return {key: float(mean[rows].mean()) for key, rows in rows_of.items() if rows.any()}


def _by_heuristic(scores: Scores, measure: str) -> dict[str, float]:
    return {figure.group or "overall": figure.value for figure in scores.figures.values() if figure.measure == measure}


def diagnose(scores: Scores, controls: Sequence[Scores], details: bool) -> Diagnosis:
    runs = scores.sources
    among_published = None
    if scores.data.is_official and not scores.partial and not scores.chosen_groups:
        low, _ = scores.intervals["accuracy"]
        is_alike = scores.rule == Rule() and not scores.mended
        among_published = standing(scores.metrics["accuracy"], low, scores.sampled) if is_alike else UNRANKED
    return Diagnosis(
        heuristics=_heuristic_findings(runs, scores),
        label_shares=_label_shares(runs),
        confidence=_confidence(runs),
        beside_headline={key: _by_heuristic(scores, key) for key in beside_headline() if key in scores.figures},
        standing=among_published,
        thresholds=sweep(runs, [control.sources for control in controls]) if details or controls else (),
    )


def _probabilities(decisions: Decisions, position: int) -> dict[str, float] | None:
    if decisions.probabilities is None:
        return None
    by_label: dict[str, float] = {}
    order = decisions.order or (ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT)
    for label, probability in sorted(zip(order, decisions.probabilities[position].tolist())):
        by_label[LABELS[label]] = by_label.get(LABELS[label], 0) + probability
    return by_label


def _failures(scores: Scores, is_of_interest: Array, count: int) -> list[Failure]:
    """Of the wrong answers in a mask by run and pair, those that most runs gave, in the data's order."""
    gold, predicted = scores.finest_labels
    wrong = is_of_interest & (predicted != gold)
    data, rows = scores.data, scores.sources[0].rows
    found = []
    for at in np.argsort(-wrong.sum(axis=0), kind="stable")[: min(count, int(wrong.any(axis=0).sum()))]:
        run = int(wrong[:, at].argmax())
        pair = data.pairs[rows[at]]
        fields = pair.pair_id, pair.subcase, pair.premise, pair.hypothesis, LABELS[gold[at]], LABELS[predicted[run, at]]
        source = data.twins.sources[data.twins.sentences[rows[at]]] if data.twins else None
        found.append(Failure(*fields, _probabilities(scores.sources[run].decisions, at), source))
    return found


def failures(scores: Scores, group: str, count: int) -> list[Failure]:
    return _failures(scores, scores.sources[0].covered_by(group), count)


def confusion_failures(scores: Scores, count: int) -> dict[str, list[Failure]]:
    """From each cell of the confusion table that is off its diagonal, the fullest first."""
    gold, predicted = scores.finest_labels
    cells = {
        f"{LABELS[label]}, predicted as {LABELS[said]}": (gold == label) & (predicted == said)
        for label, said in product(np.unique(gold), np.unique(predicted))
        if label != said
    }
    fullest_first = sorted(cells, key=lambda name: -cells[name].sum())
    return {name: _failures(scores, cells[name], count) for name in fullest_first if cells[name].any()}


def lack_of_text(run: Run) -> str | None:
    try:
        run.data.pairs  # noqa: B018  # which may download them
    except DataUnavailableError as error:
        return f"Templates and failing pairs are left out. {error.message.problem}"
    problem = "Failing pairs and causes are left out, since a saved run has no sentences."
    return None if run.data.has_text else Message(problem, "Give its set as <data>.")


def find_details(scores: Scores) -> Details:
    runs = scores.sources
    if why := lack_of_text(runs[0]):
        return Details({}, {}, {}, why)
    groups = {pair.template: pair.subcase for pair in runs[0].data.pairs}
    gold, predicted = scores.finest_labels
    has_errors = (predicted != gold).any(axis=0)
    by_label = [key for key in LABEL_KEYS if key in scores.metrics and has_errors[runs[0].covered_by(key)].any()]
    weakest = scores.weakest_groups(_WEAKEST_GROUPS) or by_label
    if scores.is_three_way:
        failing = confusion_failures(scores, _FAILURES_OF_A_CELL)
    else:
        failing = {name: failures(scores, name, _FAILURES_EACH) for name in weakest}
    figures = map(scores.group_figure, scores.weakest_groups(_GROUPS_EXPLAINED))
    below = [figure.group for figure in figures if figure.value < (scores.value(figure.measure) or 0)]
    causes = find_causes(scores, dict.fromkeys(weakest + below))
    templates = {name: figure.value for name, figure in template_figures(scores).items()}
    return Details(templates, groups, failing, causes=causes, slices=dict(slice_figures(scores)))
