"""Choose a threshold on one half of the pairs, and report it on the other."""

import math
from collections.abc import Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.analysis.intervals import Interval, overall_interval
from hans_eval.analysis.thresholds import at_threshold, mean_scores
from hans_eval.data.sampling import draw_order
from hans_eval.runs.run import Run, Sample
from hans_scoring import ENTAILMENT, Array, Rule

_RISK = 0.025  # that the true rate is above its bound, as at the upper end of a 95% interval
_FIX = "Give more pairs, or a higher <max_false_entailment>."


class ChosenThreshold(NamedTuple):
    """Its figures are on the pairs that did not choose it. With several runs, it holds for each, and they are means."""

    threshold: float
    false_entailment_rate: float
    entailment_accuracy: float | None
    target: float
    interval: Interval  # of the false entailment rate
    usual_entailment_accuracy: float | None  # without the threshold
    n: int
    chosen_on: int
    control_entailment_accuracy: float | None


def check_rate(rate: float | None, rule: Rule | None) -> None:
    if rate is not None and (isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < rate < 1):
        raise HansError(f"The rate is {quote(rate)}.", fix="Give <max_false_entailment> a fraction, such as 0.05.")
    if rate is not None and rule not in (None, Rule()):
        raise HansError(f"The rule {rule} is already chosen.", fix="Leave it out, or <max_false_entailment>.")


def _is_choosing(run: Run) -> Array:
    """Half of each stratum, or of the sentences of probes."""
    if run.units is None:
        return np.asarray(draw_order(run.strata, 0) % 2 == 0)
    sentences = np.unique(run.units, return_inverse=True)[1]
    return np.asarray(draw_order(np.zeros(sentences.max() + 1), 0)[sentences] % 2 == 0)


def _just_above(probability: float, ceiling: float) -> float:
    """With as few digits as stay below the next score. Thresholds are compared in float32."""
    least = float(np.nextafter(np.nextafter(np.float32(probability), np.float32(2)), np.float32(2)))
    rounded = (math.ceil(least * 10**digits) / 10**digits for digits in range(4, 10))
    return next((value for value in rounded if value < ceiling), least)


def _lowest_threshold(run: Run, rate: float) -> float:
    """At which the upper Clopper-Pearson bound on the rate of false entailments meets the target."""
    from scipy.special import bdtr

    probability = at_threshold(run, 0.5).decisions.entailment_probability
    assert probability is not None
    is_choosing = _is_choosing(run)
    negatives = is_choosing & (run.gold != ENTAILMENT)
    scores = np.sort(probability[negatives])[::-1]
    independent = len(scores) if run.units is None else len(np.unique(run.units[negatives]))
    errors = np.count_nonzero(bdtr(np.arange(independent), independent, rate) <= _RISK) - 1
    if errors < 0:
        needed = 2 * math.ceil(math.log(_RISK) / math.log1p(-rate))
        units = "non-entailed pairs" if run.units is None else "sentences"
        raise HansError(f"To promise a rate of {rate:g}, {run.name} needs at least {needed:,} {units}.", fix=_FIX)
    first_rejected = float(scores[errors * len(scores) // independent])
    higher = probability[is_choosing & (probability > first_rejected)]
    threshold = _just_above(first_rejected, float(higher.min(initial=1.0)))
    if threshold > 1:
        problem = f"No threshold gives a rate of {rate:g}: {run.name} is certain of too many non-entailed pairs."
        raise HansError(problem, fix="Give a higher <max_false_entailment>.")
    return threshold


def _other_half(run: Run) -> Run:
    rows = np.flatnonzero(~_is_choosing(run))
    if (run.gold[rows] == ENTAILMENT).all():
        raise HansError(f"{run.name} has too few non-entailed pairs to check a threshold on.", fix=_FIX)
    return run.take(rows)._replace(sample=Sample(len(rows), 0))


def choose_threshold(runs: Sequence[Run], rate: float) -> ChosenThreshold:
    threshold = max(_lowest_threshold(run, rate) for run in runs)
    halves = list(map(_other_half, runs))
    first = at_threshold(halves[0], threshold)
    negatives = first.gold != ENTAILMENT
    units = None if first.units is None else first.units[negatives]
    errors = [~at_threshold(half, threshold).correct[negatives] for half in halves]
    low, high = np.mean([overall_interval(own, first.strata[negatives], units) for own in errors], axis=0).tolist()
    usual = [half.metrics.get("entailment_accuracy") for half in halves]
    controls = [run.control for run in runs if run.control]
    on_control = mean_scores(controls, threshold) if len(controls) == len(runs) else {}
    return ChosenThreshold(
        threshold=threshold,
        false_entailment_rate=float(np.mean(errors)),
        entailment_accuracy=mean_scores(halves, threshold).get("entailment_accuracy"),
        target=rate,
        interval=(low, high),
        usual_entailment_accuracy=None if None in usual else float(np.mean(np.array(usual))),
        n=len(first.rows),
        chosen_on=len(runs[0].rows) - len(first.rows),
        control_entailment_accuracy=on_control.get("entailment_accuracy"),
    )


def at_own_thresholds(sets: Mapping[str, Mapping[str, Sequence[Run]]], rate: float) -> dict[str, dict[str, list[Run]]]:
    """Each system at the threshold that half of the first set chooses. Of that set, only the other half is left."""
    main, choosing = next(iter(sets.items()))
    thresholds = {system: max(_lowest_threshold(run, rate) for run in runs) for system, runs in choosing.items()}

    def decided(run: Run, threshold: float) -> Run:
        return at_threshold(run, threshold)._replace(controls=tuple(decided(own, threshold) for own in run.controls))

    found: dict[str, dict[str, list[Run]]] = {name: {} for name in sets}
    for name, systems in sets.items():
        for system, runs in systems.items():
            if system not in thresholds:
                raise HansError(f"{system} has no run on {main} to choose a threshold.", fix="Add one.")
            found[name][system] = [
                decided(_other_half(run) if name == main else run, thresholds[system]) for run in runs
            ]
    return found
