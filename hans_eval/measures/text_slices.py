"""The figures that need the pairs' text: accuracy by template, word overlap, negation and length."""

from collections.abc import Iterator, Sequence

import numpy as np

from hans_eval.common.tokens import is_word, tokenize
from hans_eval.data.pairs import Pair
from hans_eval.data.result_keys import ACCURACY, THREE_WAY, of_group
from hans_eval.measures.figures import Figure, over_runs
from hans_eval.measures.outcomes import Outcomes, finest_right
from hans_eval.measures.set_scores import Scores
from hans_scoring import LABELS, Array

FEATURES = ("overlap", "negation", "premise_words", "hypothesis_words")
LENGTH_BOUNDS = (25, 50, 100, 200)  # of a premise, in words
_HYPOTHESIS_BOUNDS = (6, 11, 21)
_OVERLAP_BANDS = ("under half", "half to 79%", "80 to 99%", "all")
_NEGATIONS = {"no", "not", "n't", "never", "none", "nobody", "nothing", "nowhere", "neither", "nor", "cannot"}
_NEGATED = ("neither", "premise", "hypothesis", "both")


def length_bands(lengths: Sequence[int], bounds: Sequence[int]) -> dict[str, Array]:
    """A mask for each."""
    names = [*(f"{low}-{high - 1}" for low, high in zip((1, *bounds), bounds)), f"{bounds[-1]} or more"]
    return _masks(names, np.searchsorted(bounds, lengths, "right"))


def _masks(names: Sequence[str], numbers: Array) -> dict[str, Array]:
    return {name: numbers == number for number, name in enumerate(names)}


def _shared_words(premise: Sequence[str], hypothesis: Sequence[str]) -> int:
    known = set(premise)
    return sum(word in known for word in hypothesis)


def _features(pairs: Sequence[Pair]) -> dict[str, dict[str, Array]]:
    """Overlap is the share of the hypothesis's words that the premise has."""
    texts = {text for pair in pairs for text in pair[:2]}
    words = {text: list(filter(is_word, tokenize(text.lower()))) for text in texts}
    premises, hypotheses = ([words[pair[side]] for pair in pairs] for side in (0, 1))
    shared = np.array(list(map(_shared_words, premises, hypotheses)))
    lengths = list(map(len, hypotheses))
    negated = [np.array([not _NEGATIONS.isdisjoint(text) for text in side]) for side in (premises, hypotheses)]
    bands = (
        _masks(_OVERLAP_BANDS, np.searchsorted((0.5, 0.8, 1), shared / np.maximum(lengths, 1), "right")),
        _masks(_NEGATED, negated[0] + 2 * negated[1]),
        length_bands(list(map(len, premises)), LENGTH_BOUNDS),
        length_bands(lengths, _HYPOTHESIS_BOUNDS),
    )
    return dict(zip(FEATURES, bands))


def _pairs(scores: Scores) -> list[Pair]:
    return [scores.data.pairs[row] for row in scores.sources[0].rows.tolist()]


def slice_figures(scores: Scores) -> Iterator[tuple[tuple[str, str, str], Figure]]:
    """Each after its feature, its band and its gold label. A mix of labels would hide a shortcut."""
    first = scores.sources[0]
    measure = THREE_WAY if scores.is_three_way else ACCURACY
    right = [finest_right(run) if measure == THREE_WAY else run.correct for run in scores.sources]
    outcomes = [Outcomes(of_run, first.strata, first.units) for of_run in right]
    gold = scores.data.finest_gold[first.rows] if measure == THREE_WAY else first.gold
    for feature, bands in _features(_pairs(scores)).items():
        for band, in_band in bands.items():
            for label in np.unique(gold[in_band]).tolist():
                shares = [run.where(in_band & (gold == label)).overall() for run in outcomes]
                group = of_group(f"{feature}_{band}".replace(" ", "_").replace("%", ""), LABELS[label])
                yield (feature, band, LABELS[label]), over_runs(scores.data.name, group, measure, shares)


def template_figures(scores: Scores) -> dict[str, Figure]:
    """In the order of first appearance."""
    templates = np.array([pair.template for pair in _pairs(scores)])
    outcomes = [Outcomes(run.correct, run.strata) for run in scores.sources]
    return {
        name: over_runs(scores.data.name, name, ACCURACY, [run.where(templates == name).overall() for run in outcomes])
        for name in dict.fromkeys(filter(None, templates.tolist()))
    }


def text_figures(scores: Scores) -> dict[str, Figure]:
    """By key. It downloads the official pairs if they are not at hand."""
    if not scores.data.has_text:
        return {}
    found = template_figures(scores) | {figure.group: figure for _, figure in slice_figures(scores)}
    return {key: figure for key, figure in found.items() if key not in scores.figures}
