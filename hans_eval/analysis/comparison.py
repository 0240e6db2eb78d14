"""A baseline against a candidate."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.analysis.intervals import Interval
from hans_eval.analysis.scores import Scores, attributed, score_runs
from hans_eval.analysis.signature import Signature, sign_sides
from hans_eval.analysis.significance import ALPHA, TestResult, holm, paired_test, seeds_test
from hans_eval.analysis.three_way import three_way_correct
from hans_eval.runs.run import Run, check_same_pairs
from hans_scoring import Array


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


class Contrast(NamedTuple):
    baseline: Scores
    candidate: Scores
    test: Literal["mcnemar", "welch"]
    differences: Mapping[str, Difference]
    signature: Signature
    warnings: tuple[str, ...]
    three_way: Difference | None

    @property
    def regressions(self) -> list[str]:
        worse = [key for key, d in self.differences.items() if d.delta < 0 and d.is_significant]
        return sorted(worse, key=lambda key: self.differences[key].delta)


def can_be_tested(baseline: Sequence[Run], candidate: Sequence[Run]) -> bool:
    return (len(baseline) == 1) == (len(candidate) == 1)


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
        for (own, key, _), (old, new), (raw, interval), p_value in zip(tests, sides, evidence, corrected):
            was, now = float(old.mean()), float(new.mean())
            own[key] = Difference(was, now, now - was, interval, p_value, raw)
    return found


def one_difference(before: Array, after: Array, units: Array | None = None) -> Difference:
    """By a test on its own."""
    p_value, interval = _test(before, after, ALPHA, units)
    was, now = float(before.mean()), float(after.mean())
    return Difference(was, now, now - was, interval, p_value, p_value)


def three_way_difference(baseline: Sequence[Run], candidate: Sequence[Run]) -> Difference | None:
    before, after = (list(map(three_way_correct, side)) for side in (baseline, candidate))
    return None if any(own is None for own in before + after) else one_difference(np.array(before), np.array(after))


def contrast(baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str]) -> Contrast:
    """`names` are for sides that have several runs."""
    if not can_be_tested(baseline, candidate):
        problem = f"The baseline has {len(baseline)} run(s) and the candidate {len(candidate)}."
        raise HansError(problem, fix="Give one file for each side, or at least two seeds for each.")
    check_same_pairs([*baseline, *candidate])
    old, new = score_runs(baseline), score_runs(candidate)
    if old.runs:
        old, new = old._replace(name=names[0]), new._replace(name=names[1])
    sides = {"Baseline": old, "Candidate": new}
    warnings: list[str] = attributed((role, side.warnings) for role, side in sides.items())
    if baseline[0].rule != candidate[0].rule:
        warnings.append(f"The two sides use different rules: {baseline[0].rule} and {candidate[0].rule}.")
    test: Literal["mcnemar", "welch"] = "welch" if old.runs else "mcnemar"
    signature = sign_sides({"baseline": (old.name, baseline), "candidate": (new.name, candidate)}).add(test=test)
    by_key = differences(baseline, [candidate])[0]
    return Contrast(old, new, test, by_key, signature, tuple(warnings), three_way_difference(baseline, candidate))
