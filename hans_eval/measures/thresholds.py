"""What each threshold on P(entailment) gains on the scored pairs, and what it costs on in-distribution ones."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hans_decisions import decide
from hans_errors import HansError
from hans_eval.runs.run import Run
from hans_inputs import read_predictions
from hans_scoring import UNPARSED, Rule, breakdown

# Denser towards 1, where fine-tuned models put most of their probabilities.
THRESHOLDS = (0.1, 0.3, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.97, 0.98, 0.99, 0.995)


class AtThreshold(NamedTuple):
    """A share is None if there are no such pairs."""

    threshold: float
    accuracy: float
    false_entailment_rate: float | None
    entailment_accuracy: float | None
    control_entailment_accuracy: float | None = None
    control_accuracy: float | None = None


def at_threshold(run: Run, threshold: float) -> Run:
    """Through `decide`, so that it is what that threshold would give as an option."""
    scores = run.decisions.probabilities
    if scores is None:
        problem = f"A threshold needs probabilities or logits, and {run.name} has {run.decisions.kind}."
        raise HansError(
            problem, fix="Say what they are with <scores>." if run.decisions.kind == "scores" else "Give its scores."
        )
    rule = Rule(threshold=threshold)
    two_way = decide(read_predictions(scores), run.decisions.order, rule, "probabilities").two_way
    two_way[run.decisions.two_way == UNPARSED] = UNPARSED
    return run._replace(rule=rule, decisions=run.decisions._replace(two_way=two_way))


def _mean_scores(runs: Sequence[Run], threshold: float) -> dict[str, float]:
    said = [at_threshold(run, threshold).decisions.two_way for run in runs]
    return breakdown(np.concatenate(said), np.tile(runs[0].gold, len(runs)))


def sweep(runs: Sequence[Run], controls: Sequence[Sequence[Run]]) -> list[AtThreshold]:
    """Empty unless every run has scores. With several runs it has their mean, and with several controls the lowest."""
    if any(run.decisions.probabilities is None for on_one in (runs, *controls) for run in on_one):
        return []
    chosen = runs[0].rule.threshold
    found = []
    for threshold in sorted({*THRESHOLDS, *([] if chosen is None else [chosen])}):
        on_main, *on_controls = (_mean_scores(on_one, threshold) for on_one in (runs, *controls))
        false_rate = 1 - on_main["non_entailment_accuracy"] if "non_entailment_accuracy" in on_main else None
        lowest = (
            min((scores[key] for scores in on_controls if key in scores), default=None)
            for key in ("entailment_accuracy", "accuracy")
        )
        accepted = on_main.get("entailment_accuracy")
        found.append(AtThreshold(threshold, on_main["accuracy"], false_rate, accepted, *lowest))
    return found
