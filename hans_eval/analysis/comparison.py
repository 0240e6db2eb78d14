"""A baseline against a candidate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval
from hans_eval.analysis.scores import Scores, measure
from hans_eval.analysis.signature import Signature, sign_sides
from hans_eval.analysis.significance import ALPHA, holm, paired_test, seeds_test
from hans_eval.predictions.run import Run, check_same_pairs
from hans_scoring import HansError, Message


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

    @property
    def regressions(self) -> list[str]:
        worse = [key for key, d in self.differences.items() if d.delta < 0 and d.is_significant]
        return sorted(worse, key=lambda key: self.differences[key].delta)


def _differences(baseline: Sequence[Run], candidate: Sequence[Run], old: Scores, new: Scores) -> dict[str, Difference]:
    before, after = (np.array([run.correct for run in side]) for side in (baseline, candidate))
    secondary = [key for key in old.metrics if key != "accuracy"]
    evidence = {}
    for key in old.metrics:
        rows, alpha = baseline[0].covered_by(key), ALPHA if key == "accuracy" else ALPHA / len(secondary)
        if old.runs:
            evidence[key] = seeds_test(before[:, rows], after[:, rows], alpha)
        else:
            evidence[key] = paired_test(before[0, rows], after[0, rows], alpha)
    corrected = dict(zip(secondary, holm([evidence[key].p_value for key in secondary]).tolist()))
    return {
        key: Difference(was := old.metrics[key], now := new.metrics[key], now - was, interval, corrected.get(key, p), p)
        for key, (p, interval) in evidence.items()
    }


def contrast(baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str]) -> Contrast:
    """`names` are for sides that have several runs."""
    if (len(baseline) == 1) != (len(candidate) == 1):
        raise HansError(
            f"The baseline has {len(baseline)} run(s) and the candidate {len(candidate)}. Give one file "
            "for each side, or at least two seeds for each."
        )
    check_same_pairs([*baseline, *candidate])
    old, new = measure(baseline), measure(candidate)
    if old.runs:
        old, new = old._replace(name=names[0]), new._replace(name=names[1])
    sides = {"Baseline": old, "Candidate": new}
    warnings: list[str] = [Message(text).at(role) for role, side in sides.items() for text in side.warnings]
    if baseline[0].rule != candidate[0].rule:
        warnings.append(f"The two sides use different rules: {baseline[0].rule} and {candidate[0].rule}.")
    test: Literal["mcnemar", "welch"] = "welch" if old.runs else "mcnemar"
    signature = sign_sides({"baseline": (old.name, baseline), "candidate": (new.name, candidate)}).add(test=test)
    return Contrast(old, new, test, _differences(baseline, candidate, old, new), signature, tuple(warnings))
