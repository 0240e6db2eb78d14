"""What a report says about the untrained baselines."""

from collections.abc import Iterator, Mapping

from hans_eval.data.result_keys import BALANCED
from hans_eval.formats.document import Block, Text
from hans_eval.measures.figures import percent
from hans_eval.measures.measure_table import AUC, MEASURES
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.untrained_baselines import LENGTH, WORD_OVERLAP

_NAMES = {WORD_OVERLAP: "word overlap", LENGTH: "the hypothesis's length"}
_TITLE = "The score to beat"


def _unbeaten(scores: Scores) -> list[str]:
    return [name for name, baseline in scores.baselines.items() if not baseline.is_clearly_beaten]


def best_baseline(scores: Scores) -> float | None:
    return max((baseline.auc for baseline in scores.baselines.values()), default=None)


def unbeaten_blocks(scores: Scores) -> Iterator[Block]:
    if not (names := _unbeaten(scores)):
        return
    measure, at_cut = (AUC, "") if AUC in scores.figures else (BALANCED, " at the best cut")
    rivals = " and ".join(percent(getattr(scores.baselines[name], measure)) for name in names)
    sentence = (
        f"The model does not clearly beat {' or '.join(map(_NAMES.__getitem__, names))}: its "
        f"{MEASURES[measure].title} is {percent(scores.figures[measure].value)}, against {rivals}{at_cut}."
    )
    yield Text(_TITLE, [sentence])


def unbeaten_set_blocks(by_heading: Mapping[str, Scores]) -> Iterator[Block]:
    sets = {name: [title for title, scores in by_heading.items() if name in _unbeaten(scores)] for name in _NAMES}
    lines = [f"The model does not clearly beat {_NAMES[name]} on {', '.join(on)}." for name, on in sets.items() if on]
    if lines:
        yield Text(_TITLE, lines)


def baseline_lines(scores: Scores) -> Iterator[str]:
    if scores.baselines:
        aucs = ", ".join(f"{_NAMES[name]} {percent(baseline.auc)}" for name, baseline in scores.baselines.items())
        yield f"AUC of untrained baselines: {aucs}."


def baselines_json(scores: Scores) -> dict[str, object]:
    return {"baselines": scores.baselines} if scores.baselines else {}
