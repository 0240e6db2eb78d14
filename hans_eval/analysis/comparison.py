"""A baseline against a candidate."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.analysis.chosen_threshold import at_own_thresholds
from hans_eval.analysis.intervals import Interval
from hans_eval.analysis.scores import Scores, attributed, auc_of, score_runs
from hans_eval.analysis.sets import by_set
from hans_eval.analysis.signature import Signature, sign_sides
from hans_eval.analysis.significance import ALPHA, TestResult, auc_test, holm, paired_test, seeds_test, welch_test
from hans_eval.analysis.three_way import three_way_correct
from hans_eval.runs.run import Run, check_same_pairs
from hans_scoring import ENTAILMENT, Array


class Difference(NamedTuple):
    baseline: float
    candidate: float
    delta: float
    interval: Interval
    p_value: float
    uncorrected_p_value: float

    @property
    def is_significant(self) -> bool:
        return self.p_value < ALPHA


class OnSet(NamedTuple):
    """The differences on one set, each by a test of its own."""

    n: int
    two_way: Difference
    three_way: Difference | None
    auc: Difference | None

    @property
    def accuracy(self) -> Difference:
        """As papers report it."""
        return self.three_way or self.two_way


class Contrast(NamedTuple):
    baseline: Scores
    candidate: Scores
    test: Literal["mcnemar", "welch"]
    differences: Mapping[str, Difference]
    signature: Signature
    warnings: tuple[str, ...]
    by_set: Mapping[str, OnSet]  # the main one first
    runs: tuple[tuple[Run, ...], tuple[Run, ...]]  # of each side, on that
    max_false_entailment: float | None

    @property
    def three_way(self) -> Difference | None:
        return next(iter(self.by_set.values())).three_way

    def worse_by(self, margin: float) -> list[str]:
        """A message for each key and each other set whose whole interval is below -margin."""
        (_, main), *others = self.by_set.items()
        overall = {"accuracy": main.two_way} | {f"accuracy on {name}": own.accuracy for name, own in others}
        # Only a fall counts, so equal systems fail these 2.5% of the time, and the other keys half as often.
        clear = {name: own for name, own in overall.items() if own.p_value * len(overall) < ALPHA}
        clear |= {key: own for key, own in self.differences.items() if key != "accuracy" and own.p_value < ALPHA / 2}
        return [
            f"{name} fell by {-100 * own.delta:.1f} points, and clearly by more than {100 * margin:g}"
            for name, own in clear.items()
            if own.interval[1] < -margin
        ]

    @property
    def regressions(self) -> list[str]:
        worse = [key for key, d in self.differences.items() if d.delta < 0 and d.is_significant]
        return sorted(worse, key=lambda key: self.differences[key].delta)


def can_be_tested(baseline: Sequence[Run], candidate: Sequence[Run]) -> bool:
    return (len(baseline) == 1) == (len(candidate) == 1)


def _difference(was: float, now: float, tested: TestResult, corrected: float | None = None) -> Difference:
    """Where the exact test finds nothing, the approximate interval is stretched to agree with it."""
    p_value = tested.p_value if corrected is None else corrected
    low, high = tested.interval
    interval = (low, high) if p_value < ALPHA else (min(low, 0.0), max(high, 0.0))
    return Difference(was, now, now - was, interval, p_value, tested.p_value)


def _test(before: Array, after: Array, alpha: float, units: Array | None) -> TestResult:
    """Each side has a row of right and wrong for each seed."""
    return seeds_test(before, after, alpha) if len(before) > 1 else paired_test(before[0], after[0], alpha, units)


def differences(baseline: Sequence[Run], candidates: Sequence[Sequence[Run]]) -> list[dict[str, Difference]]:
    """Each candidate minus the baseline. The overall accuracies are one family of tests, and all other keys another."""
    before, *afters = (np.array([run.correct for run in side]) for side in (baseline, *candidates))
    rows_of = {key: baseline[0].covered_by(key) for key in baseline[0].metrics}
    found: list[dict[str, Difference]] = [{} for _ in candidates]
    for keys in (["accuracy"], [key for key in rows_of if key != "accuracy"]):
        tests = [(own, key, after) for own, after in zip(found, afters) for key in keys]
        alpha = ALPHA / (len(tests) or 1)
        sides = [(before[:, rows_of[key]], after[:, rows_of[key]]) for _, key, after in tests]
        units = [baseline[0].data.units(baseline[0].rows[rows_of[key]]) for _, key, _ in tests]
        evidence = [_test(old, new, alpha, own) for (old, new), own in zip(sides, units)]
        corrected = holm([one.p_value for one in evidence]).tolist()
        for (own, key, _), (old, new), tested, p_value in zip(tests, sides, evidence, corrected):
            own[key] = _difference(float(old.mean()), float(new.mean()), tested, p_value)
    return found


def one_difference(before: Array, after: Array, units: Array | None = None) -> Difference:
    """By a test on its own."""
    return _difference(float(before.mean()), float(after.mean()), _test(before, after, ALPHA, units))


def _auc_difference(baseline: Sequence[Run], candidate: Sequence[Run]) -> Difference | None:
    was, now = auc_of(baseline), auc_of(candidate)
    old, new = baseline[0].log_odds, candidate[0].log_odds
    if was is None or now is None or old is None or new is None:
        return None
    before, after = (np.array([auc_of([run]) for run in side]) for side in (baseline, candidate))
    across_seeds = welch_test(before, after, ALPHA) if len(baseline) > 1 else None
    return _difference(was, now, across_seeds or auc_test(old, new, baseline[0].gold == ENTAILMENT, baseline[0].units))


def on_set(baseline: Sequence[Run], candidate: Sequence[Run]) -> OnSet:
    check_same_pairs([*baseline, *candidate])
    units = baseline[0].units
    old, new = (np.array([run.correct for run in side]) for side in (baseline, candidate))
    before, after = (list(map(three_way_correct, side)) for side in (baseline, candidate))
    has_three = not any(own is None for own in before + after)
    return OnSet(
        n=len(baseline[0].rows),
        two_way=one_difference(old, new, units),
        three_way=one_difference(np.array(before), np.array(after), units) if has_three else None,
        auc=_auc_difference(baseline, candidate),
    )


def contrast(
    baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str], max_false_entailment: float | None = None
) -> Contrast:
    """`names` are for sides that have several runs. With a rate, each side is at its own threshold."""
    sets = by_set({"baseline": baseline, "candidate": candidate})
    shared = {name: own for name, own in sets.items() if len(own) == 2}
    if not shared:
        check_same_pairs([*baseline, *candidate])
    if max_false_entailment is not None:
        shared = at_own_thresholds(shared, max_false_entailment)
    baseline, candidate = next(iter(shared.values())).values()
    if not can_be_tested(baseline, candidate):
        problem = f"The baseline has {len(baseline)} run(s) and the candidate {len(candidate)}."
        raise HansError(problem, fix="Give one file for each side, or at least two seeds for each.")
    check_same_pairs([*baseline, *candidate])
    old, new = score_runs(baseline), score_runs(candidate)
    if old.runs:
        old, new = old._replace(name=names[0]), new._replace(name=names[1])
    sides = {"Baseline": old, "Candidate": new}
    warnings: list[str] = attributed((role, side.warnings) for role, side in sides.items())
    testable = {name: own for name, own in shared.items() if can_be_tested(*own.values())}
    if left_out := [name for name in sets if name not in testable]:
        warnings.append(f"The sides do not both have runs to compare on {', '.join(left_out)}, which is left out.")
    if baseline[0].rule != candidate[0].rule and max_false_entailment is None:
        warnings.append(f"The two sides use different rules: {baseline[0].rule} and {candidate[0].rule}.")
    test: Literal["mcnemar", "welch"] = "welch" if old.runs else "mcnemar"
    signature = sign_sides({"baseline": (old.name, baseline), "candidate": (new.name, candidate)})
    return Contrast(
        baseline=old,
        candidate=new,
        test=test,
        differences=differences(baseline, [candidate])[0],
        signature=signature.add(test=test, max_false_entailment=max_false_entailment),
        warnings=tuple(warnings),
        by_set={name: on_set(*own.values()) for name, own in testable.items()},
        runs=(tuple(baseline), tuple(candidate)),
        max_false_entailment=max_false_entailment,
    )
