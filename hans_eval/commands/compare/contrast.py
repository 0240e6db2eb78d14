"""A baseline against a candidate, on every set that both have, and the gate on a fall."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from hans_errors import HansError
from hans_eval.common.errors import counted
from hans_eval.data.result_keys import ACCURACY
from hans_eval.measures.differences import (
    Difference,
    SetDifferences,
    can_be_tested,
    differences,
    set_differences,
    tested_under,
    three_way_groups,
)
from hans_eval.measures.run_warnings import attributed
from hans_eval.measures.set_scores import Scores, group_key, shared_headline
from hans_eval.measures.signature import Signature, sign_sides
from hans_eval.measures.significance import ALPHA, holm
from hans_eval.measures.system_scores import SystemScores, by_set, runs_by_system, score_sets
from hans_eval.runs.run import Run, check_same_pairs


class Contrast(NamedTuple):
    sides: tuple[SystemScores, SystemScores]
    test: Literal["mcnemar", "welch"]
    differences: Mapping[str, Difference]  # on the main set
    signature: Signature
    warnings: tuple[str, ...]
    by_set: Mapping[str, SetDifferences]  # the main one first
    max_false_entailment: float | None
    left_out: tuple[str, ...]  # the sets that only one side has

    @property
    def baseline(self) -> Scores:
        return self.sides[0].main

    @property
    def candidate(self) -> Scores:
        return self.sides[1].main

    @property
    def main(self) -> SetDifferences:
        return next(iter(self.by_set.values()))

    def on_set(self, name: str) -> "Contrast":
        """As if that were the only set."""
        if self.by_set[name] is self.main:
            return self
        old, new = (side.by_set[name] for side in self.sides)
        return self._replace(
            sides=(SystemScores({name: old}), SystemScores({name: new})),
            differences=result_key_differences(old, new, self.by_set[name].headline_measure),
            by_set={name: self.by_set[name]},
        )

    @property
    def group_keys(self) -> dict[str, str]:
        """The key that is shown for each group."""
        return {group: group_key(group, self.main.headline_measure) for group in self.baseline.groups}

    def _overall_falls(self, margin: float) -> dict[str, Difference]:
        overall = {self.main.headline_measure: self.main.headline, ACCURACY: self.main.two_way}
        for name, on_set in list(self.by_set.items())[1:]:
            overall[f"{on_set.headline_measure} on {name}"] = on_set.headline
        clear = {name: change for name, change in overall.items() if change.p_value * len(overall) < ALPHA}
        return {name: change for name, change in clear.items() if change.interval[1] < -margin}

    def _falls_in_parts(self, margin: float) -> dict[str, Difference]:
        """Any of these keys can fail the gate, so here they are one family, with Bonferroni's intervals."""
        keys = [key for key in self.differences if key not in (self.main.headline_measure, ACCURACY)]
        tests = [tested_under(key, self.baseline, self.candidate) for key in keys]
        corrected = holm([tested.p_value for tested in tests])
        return {
            key: self.differences[key]
            for key, tested, p_value in zip(keys, tests, corrected)
            if p_value < ALPHA / 2 and tested.interval(ALPHA / len(keys))[1] < -margin
        }

    def worse_by(self, margin: float) -> list[str]:
        """A message for each key and each other set that clearly fell by more than the margin.

        Only a fall counts, so equal systems fail overall 2.5% of the time, and in a part half as often.
        """
        falls = self._overall_falls(margin) | self._falls_in_parts(margin)
        return [
            f"{name} fell by {-100 * fall.delta:.1f} points, and clearly by more than {100 * margin:g}"
            for name, fall in falls.items()
        ]

    @property
    def regressions(self) -> list[str]:
        worse = [key for key, change in self.differences.items() if change.is_clearly_worse()]
        return sorted(worse, key=lambda key: self.differences[key].delta)


def result_key_differences(baseline: Scores, candidate: Scores, headline: str) -> dict[str, Difference]:
    """And those of the headline and its groups. The other measures are in a `SetDifferences`."""
    (found,) = differences(baseline, [candidate], headline)
    return {key: found[key] for key in (headline, *baseline.result_keys, *three_way_groups(baseline, headline))}


def contrast(
    baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str], max_false_entailment: float | None = None
) -> Contrast:
    """`names` are for sides that have several runs. With a rate, each side is at its own threshold."""
    roles = ("baseline", "candidate")
    sets = by_set(dict(zip(roles, (baseline, candidate))))
    shared = {name: sides for name, sides in sets.items() if len(sides) == 2}
    if not shared:
        check_same_pairs([*baseline, *candidate])
    baseline, candidate = next(iter(shared.values())).values()
    if not can_be_tested(len(baseline), len(candidate)):
        problem = f"The baseline has {counted(len(baseline), 'run')} and the candidate {len(candidate)}."
        raise HansError(problem, fix="Give one file for each side, or at least two seeds for each.")
    check_same_pairs([*baseline, *candidate])
    testable = {name: sides for name, sides in shared.items() if can_be_tested(*map(len, sides.values()))}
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
        differences=result_key_differences(old.main, new.main, shared_headline([old.main, new.main])),
        signature=signature.add(test=test, max_false_entailment=max_false_entailment),
        warnings=tuple(warnings),
        by_set={name: set_differences(old.by_set[name], new.by_set[name]) for name in testable},
        max_false_entailment=max_false_entailment,
        left_out=tuple(left_out),
    )
