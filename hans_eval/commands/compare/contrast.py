"""A baseline against a candidate."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Literal, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.common.errors import counted
from hans_eval.data.result_keys import ACCURACY, AUC, BALANCED, THREE_WAY
from hans_eval.measures.intervals import Interval
from hans_eval.measures.run_warnings import attributed
from hans_eval.measures.set_scores import Scores, shared_headline
from hans_eval.measures.signature import Signature, sign_sides
from hans_eval.measures.significance import ALPHA, TestResult, auc_test, holm, paired_test, seeds_test, welch_test
from hans_eval.measures.system_scores import SystemScores, by_set, runs_by_system, score_sets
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
    headline: Difference
    headline_measure: str


class Contrast(NamedTuple):
    sides: tuple[SystemScores, SystemScores]
    test: Literal["mcnemar", "welch"]
    differences: Mapping[str, Difference]  # on the main set
    signature: Signature
    warnings: tuple[str, ...]
    by_set: Mapping[str, OnSet]  # the main one first
    max_false_entailment: float | None
    left_out: tuple[str, ...]  # the sets that only one side has

    @property
    def baseline(self) -> Scores:
        return self.sides[0].main

    @property
    def candidate(self) -> Scores:
        return self.sides[1].main

    @property
    def main(self) -> OnSet:
        return next(iter(self.by_set.values()))

    def worse_by(self, margin: float) -> list[str]:
        """A message for each key and each other set whose whole interval is below -margin."""
        overall = {self.main.headline_measure: self.main.headline, ACCURACY: self.main.two_way}
        overall |= {f"{own.headline_measure} on {name}": own.headline for name, own in list(self.by_set.items())[1:]}
        # Only a fall counts, so equal systems fail these 2.5% of the time, and the other keys half as often.
        clear = {name: own for name, own in overall.items() if own.p_value * len(overall) < ALPHA}
        clear |= {key: own for key, own in self.differences.items() if key not in overall and own.p_value < ALPHA / 2}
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


def one_difference(before: Array, after: Array, units: Array | None = None) -> Difference:
    """By a test on its own."""
    return _difference(float(before.mean()), float(after.mean()), _test(before, after, ALPHA, units))


def _ranking(run: Run, measure: str) -> Array:
    """Balanced accuracy is the AUC of the answers themselves."""
    return np.asarray(run.log_odds if measure == AUC else 1.0 * (run.correct == (run.gold == ENTAILMENT)))


def _test_key(baseline: Scores, candidate: Scores, key: str, alpha: float) -> TestResult:
    _, measure, strata = baseline.questions[key]
    sides = (baseline, candidate)
    if measure in (AUC, BALANCED):
        first = baseline.sources[0]
        before, after = (np.array([seed.figures[key].value for seed in side.runs]) for side in sides)
        old, new = (_ranking(side.sources[0], measure) for side in sides)
        across_seeds = welch_test(before, after, alpha) if baseline.runs else None
        return across_seeds or auc_test(old, new, first.gold == ENTAILMENT, first.units)
    counted = baseline.outcomes[0][measure]
    covered = np.isin(counted.strata, strata)
    before, after = (np.array([own[measure].right[covered] for own in side.outcomes]) for side in sides)
    return _test(before, after, alpha, counted.where(covered).units)


def corrected_differences(baseline: Scores, tests: Sequence[tuple[Scores, str]]) -> list[Difference]:
    """Each candidate minus the baseline under a key, as one family of tests."""
    evidence = [_test_key(baseline, candidate, key, ALPHA / len(tests)) for candidate, key in tests]
    p_values = holm([tested.p_value for tested in evidence]).tolist()
    return [
        _difference(baseline.figures[key].value, candidate.figures[key].value, tested, p_value)
        for (candidate, key), tested, p_value in zip(tests, evidence, p_values)
    ]


def differences(baseline: Scores, candidates: Sequence[Scores], headline: str) -> list[dict[str, Difference]]:
    """The headlines are one family of tests, the overall accuracies another, and all other keys a third."""
    planned = list(dict.fromkeys([headline, ACCURACY]))
    found: list[dict[str, Difference]] = [{} for _ in candidates]
    for keys in (*([key] for key in planned), [key for key in baseline.result_keys if key not in planned]):
        tested = iter(corrected_differences(baseline, list(product(candidates, keys))))
        for own in found:
            own |= {key: next(tested) for key in keys}
    return found


def on_set(baseline: Scores, candidate: Scores) -> OnSet:
    check_same_pairs([*baseline.sources, *candidate.sources])
    headline = shared_headline([baseline, candidate])
    keys = {ACCURACY, THREE_WAY, AUC, headline}.intersection(baseline.figures, candidate.figures)
    found = {key: corrected_differences(baseline, [(candidate, key)])[0] for key in keys}
    return OnSet(baseline.n, found[ACCURACY], found.get(THREE_WAY), found.get(AUC), found[headline], headline)


def contrast(
    baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str], max_false_entailment: float | None = None
) -> Contrast:
    """`names` are for sides that have several runs. With a rate, each side is at its own threshold."""
    roles = ("baseline", "candidate")
    sets = by_set(dict(zip(roles, (baseline, candidate))))
    shared = {name: own for name, own in sets.items() if len(own) == 2}
    if not shared:
        check_same_pairs([*baseline, *candidate])
    baseline, candidate = next(iter(shared.values())).values()
    if not can_be_tested(baseline, candidate):
        problem = f"The baseline has {counted(len(baseline), 'run')} and the candidate {len(candidate)}."
        raise HansError(problem, fix="Give one file for each side, or at least two seeds for each.")
    check_same_pairs([*baseline, *candidate])
    testable = {name: own for name, own in shared.items() if can_be_tested(*own.values())}
    old, new = (score_sets(runs_by_system(testable, role), max_false_entailment) for role in roles)
    if old.main.runs:
        old, new = old.named(names[0]), new.named(names[1])
    warnings: list[str] = attributed([("Baseline", old.warnings), ("Candidate", new.warnings)])
    if left_out := [name for name in sets if name not in testable]:
        warnings.append(f"The sides do not both have runs to compare on {', '.join(left_out)}, which is left out.")
    if old.main.rule != new.main.rule and max_false_entailment is None:
        warnings.append(f"The two sides use different rules: {old.main.rule} and {new.main.rule}.")
    test: Literal["mcnemar", "welch"] = "welch" if old.main.runs else "mcnemar"
    signature = sign_sides({role: (side.name, side.sources) for role, side in zip(roles, (old, new))})
    return Contrast(
        sides=(old, new),
        test=test,
        differences=differences(old.main, [new.main], shared_headline([old.main, new.main]))[0],
        signature=signature.add(test=test, max_false_entailment=max_false_entailment),
        warnings=tuple(warnings),
        by_set={name: on_set(old.by_set[name], new.by_set[name]) for name in testable},
        max_false_entailment=max_false_entailment,
        left_out=tuple(left_out),
    )
