"""Choose a threshold on one half of the pairs, and report it on the other."""

import math
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.data.sampling import draw_order
from hans_eval.measures.intervals import Interval
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.thresholds import at_threshold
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
    control_entailment_accuracy: float | None  # the lowest of the controls'


def check_rate(rate: float | None, rule: Rule | None) -> None:
    if rate is not None and (isinstance(rate, bool) or not isinstance(rate, Real) or not 0 < rate < 1):
        raise HansError(f"The rate is {quote(rate)}.", fix="Give <max_false_entailment> a fraction, such as 0.05.")
    if rate is not None and rule and rule.score_of is not None:
        problem = "A threshold can be chosen only on P(entailment), not on a score with a scale of its own."
        raise HansError(problem, fix="Leave out <max_false_entailment>, or give P(entailment) as the predictions.")
    if rate is not None and rule not in (None, Rule()):
        raise HansError(f"The rule {rule} is already chosen.", fix="Leave it out, or <max_false_entailment>.")


def _is_choosing(data: PairSet, rows: Array) -> Array:
    """Half of each stratum, or of the sentences of probes."""
    if (units := data.units(rows)) is None:
        return np.asarray(draw_order(data.strata[rows], 0) % 2 == 0)
    sentences = np.unique(units, return_inverse=True)[1]
    return np.asarray(draw_order(np.zeros(sentences.max() + 1), 0)[sentences] % 2 == 0)


def _errors_allowed(data: PairSet, rows: Array, rate: float) -> tuple[int, int]:
    """How many false entailments keep the upper Clopper-Pearson bound at the rate, and of how many trials."""
    from scipy.special import bdtr

    negatives = rows[_is_choosing(data, rows) & (data.gold[rows] != ENTAILMENT)]
    units = data.units(negatives)
    trials = len(negatives if units is None else np.unique(units))
    return int(np.count_nonzero(bdtr(np.arange(trials), trials, rate) <= _RISK)) - 1, trials


def can_promise(data: PairSet, rows: Array, rate: float | None) -> bool:
    return rate is None or _errors_allowed(data, rows, rate)[0] >= 0


def _just_above(probability: float, ceiling: float) -> float:
    """With as few digits as stay below the next score. Thresholds are compared in float32."""
    least = float(np.nextafter(np.nextafter(np.float32(probability), np.float32(2)), np.float32(2)))
    rounded = (math.ceil(least * 10**digits) / 10**digits for digits in range(4, 10))
    return next((value for value in rounded if value < ceiling), least)


def _lowest_threshold(run: Run, rate: float) -> float:
    probability = at_threshold(run, 0.5).decisions.entailment_probability
    assert probability is not None
    is_choosing = _is_choosing(run.data, run.rows)
    scores = np.sort(probability[is_choosing & (run.gold != ENTAILMENT)])[::-1]
    errors, trials = _errors_allowed(run.data, run.rows, rate)
    if errors < 0:
        needed = 2 * math.ceil(math.log(_RISK) / math.log1p(-rate))
        units = "non-entailed pairs" if run.units is None else "sentences"
        raise HansError(f"To promise a rate of {rate:g}, {run.name} needs at least {needed:,} {units}.", fix=_FIX)
    first_rejected = float(scores[errors * len(scores) // trials])
    higher = probability[is_choosing & (probability > first_rejected)]
    threshold = _just_above(first_rejected, float(higher.min(initial=1.0)))
    if threshold > 1:
        problem = f"No threshold gives a rate of {rate:g}: {run.name} is certain of too many non-entailed pairs."
        raise HansError(problem, fix="Give a higher <max_false_entailment>.")
    return threshold


def _other_half(run: Run) -> Run:
    rows = np.flatnonzero(~_is_choosing(run.data, run.rows))
    if (run.gold[rows] == ENTAILMENT).all():
        raise HansError(f"{run.name} has too few non-entailed pairs to check a threshold on.", fix=_FIX)
    description = f"held-out half of {run.sample}" if run.sample else "held-out half"
    return run.take(rows)._replace(sample=Sample(len(rows), 0, description))


def at_chosen_threshold(sets: Mapping[str, Sequence[Run]], rate: float) -> dict[str, list[Run]]:
    """One system's runs at the threshold that half of the first set chooses. Of that set, the other half is left."""
    main, choosing = next(iter(sets.items()))
    threshold = max(_lowest_threshold(run, rate) for run in choosing)
    left = {**sets, main: list(map(_other_half, choosing))}
    return {name: [at_threshold(run, threshold) for run in runs] for name, runs in left.items()}


def chosen_threshold(before: Sequence[Run], after: Scores, controls: Iterable[Scores], rate: float) -> ChosenThreshold:
    """From the main set's runs as they were, and the scores at the threshold."""
    accepted, rejected = LABEL_KEYS
    assert after.rule.threshold is not None
    low, high = after.intervals[rejected]
    halves = list(map(_other_half, before))
    usual = np.concatenate([half.correct[half.gold == ENTAILMENT] for half in halves])
    return ChosenThreshold(
        threshold=after.rule.threshold,
        false_entailment_rate=1 - after.metrics[rejected],
        entailment_accuracy=after.value(accepted),
        target=rate,
        interval=(1 - high, 1 - low),
        usual_entailment_accuracy=float(usual.mean()) if len(usual) else None,
        n=after.n,
        chosen_on=len(before[0].rows) - after.n,
        control_entailment_accuracy=min(
            (control.metrics[accepted] for control in controls if accepted in control.metrics), default=None
        ),
    )
