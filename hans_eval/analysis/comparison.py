"""A baseline against a candidate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hans_eval.analysis.intervals import Interval
from hans_eval.analysis.outcome import Outcome, check_same_pairs, signature
from hans_eval.analysis.report import Report
from hans_eval.analysis.significance import ALPHA, holm, paired_test, seeds_test
from hans_eval.render.result import FORMAT_VERSION, Result
from hans_scoring import GROUPS, HansError

if TYPE_CHECKING:
    from hans_eval.render.document import Document

_SCOPE = {
    "mcnemar": "McNemar's paired test compares these two checkpoints, not their methods: seeds of one recipe "
    "usually differ by it too. To compare methods, give a folder of seeds for each.",
    "welch": "Welch's test across seeds compares the two methods.",
}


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


class Comparison(Result):
    """Differences under every result key. Made by `hans_eval.compare`.

    Overall accuracy is the one planned test. All other keys are corrected for their number: p-values by
    Holm's method and intervals by Bonferroni's.

    Attributes:
        baseline, candidate: each side's `Report`.
        differences: a `Difference` for each key, as candidate minus baseline.
        test: "mcnemar" for one file against one, or "welch" for seeds against seeds.
        regressions: the keys that got significantly worse, the largest drop first.
    """

    def __init__(self, baseline: Sequence[Outcome], candidate: Sequence[Outcome], names: Sequence[str]) -> None:
        if (len(baseline) == 1) != (len(candidate) == 1):
            raise HansError(
                f"The baseline has {len(baseline)} run(s) and the candidate {len(candidate)}. Give one file "
                "for each side, or at least two seeds for each."
            )
        check_same_pairs([*baseline, *candidate])
        self.baseline, self.candidate = Report(baseline), Report(candidate)
        if self.baseline.runs:
            self.baseline.name, self.candidate.name = names
        self.test = "welch" if self.baseline.runs else "mcnemar"
        self.signature = f"{signature([*baseline, *candidate])}|test:{self.test}"
        self.warnings = [f"Baseline: {text}" for text in self.baseline.warnings]
        self.warnings += [f"Candidate: {text}" for text in self.candidate.warnings]
        if baseline[0].rule != candidate[0].rule:
            self.warnings.append(f"The two sides use different rules: {baseline[0].rule} and {candidate[0].rule}.")
        self.differences = self._differences(baseline, candidate)
        worse = [key for key, d in self.differences.items() if d.delta < 0 and d.is_significant]
        self.regressions = sorted(worse, key=lambda key: self.differences[key].delta)

    def _differences(self, baseline: Sequence[Outcome], candidate: Sequence[Outcome]) -> dict[str, Difference]:
        before, after = (np.array([outcome.correct for outcome in side]) for side in (baseline, candidate))
        secondary = [key for key in self.baseline.metrics if key != "accuracy"]
        evidence = {}
        for key in self.baseline.metrics:
            rows = np.isin(baseline[0].subcases, GROUPS[key])
            alpha = ALPHA if key == "accuracy" else ALPHA / len(secondary)
            if self.test == "welch":
                evidence[key] = seeds_test(before[:, rows], after[:, rows], alpha)
            else:
                evidence[key] = paired_test(before[0, rows], after[0, rows], alpha)
        corrected = dict(zip(secondary, holm([evidence[key].p_value for key in secondary]).tolist()))
        old, new = self.baseline.metrics, self.candidate.metrics
        return {
            key: Difference(old[key], new[key], new[key] - old[key], interval, corrected.get(key, p), p)
            for key, (p, interval) in evidence.items()
        }

    def __repr__(self) -> str:
        overall = self.differences["accuracy"]
        return f"<Comparison: accuracy {overall.delta:+.5f}, p = {overall.p_value:.3g} ({self.test})>"

    def failed_gates(self, minimums: Mapping[str, float]) -> list[str]:
        """Check the candidate's scores, as `Report.failed_gates` does."""
        return self.candidate.failed_gates(minimums)

    @property
    def _scope(self) -> str:
        return _SCOPE[self.test]

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        sides = {"baseline": self.baseline, "candidate": self.candidate}
        return {
            "format_version": FORMAT_VERSION,
            "signature": self.signature,
            "warnings": list(self.warnings),
            "data": self.baseline.data,
            "n": self.baseline.n,
            **{side: {"name": report.name, "runs": len(report.runs) or 1} for side, report in sides.items()},
            "test": self.test,
            "scope": self._scope,
            "differences": {key: d._asdict() | {"interval": list(d.interval)} for key, d in self.differences.items()},
            "regressions": list(self.regressions),
        }

    def _document(self, details: bool) -> Document:
        from hans_eval.render.comparison_document import comparison_document

        return comparison_document(self, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        from hans_eval.render.comparison_document import comparison_rows

        return comparison_rows(self)
