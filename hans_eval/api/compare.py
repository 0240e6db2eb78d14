"""`compare`: a baseline against a candidate."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from hans_eval.analysis.comparison import Contrast, contrast
from hans_eval.api.result import Result, with_warnings
from hans_eval.api.score import Report, read_options
from hans_eval.data.sources import Data
from hans_eval.predictions.run import Run
from hans_eval.predictions.sources import read_runs
from hans_eval.render.comparison import comparison_document, comparison_json, comparison_rows
from hans_eval.render.document import Document
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind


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

    def __init__(self, baseline: Sequence[Run], candidate: Sequence[Run], names: Sequence[str]) -> None:
        self._contrast = found = contrast(baseline, candidate, names)
        self.baseline, self.candidate = Report(baseline, found.baseline), Report(candidate, found.candidate)
        self.test, self.differences, self.regressions = found.test, dict(found.differences), found.regressions
        self.signature, self.warnings = str(found.signature), list(found.warnings)

    def __repr__(self) -> str:
        overall = self.differences["accuracy"]
        return f"<Comparison: accuracy {overall.delta:+.5f}, p = {overall.p_value:.3g} ({self.test})>"

    def failed_gates(self, minimums: Mapping[str, float]) -> list[str]:
        """Check the candidate's scores, as `Report.failed_gates` does."""
        return self.candidate.failed_gates(minimums)

    def _figures(self) -> Contrast:
        old, new = self._contrast.baseline, self._contrast.candidate
        old, new = old._replace(name=self.baseline.name), new._replace(name=self.candidate.name)
        return self._contrast._replace(baseline=old, candidate=new, warnings=tuple(self.warnings))

    def _json(self, details: bool) -> dict[str, Any]:
        return comparison_json(self._figures())

    def _document(self, details: bool) -> Document:
        return comparison_document(self._figures(), details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return comparison_rows(self._contrast)


def compare(
    baseline: Any,
    candidate: Any,
    *,
    data: Data | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    doubtful_order: Literal["warn", "error"] = "warn",
) -> Comparison:
    """Test the differences between two checkpoints, or between two sets of seeds.

    Each side is anything that `score` takes, or a `Report`. The options are those of `score`.
    """
    options = read_options(locals())
    sides = {"baseline": baseline, "candidate": candidate}
    names = [os.fspath(side) if isinstance(side, (str, os.PathLike)) else role for role, side in sides.items()]
    return with_warnings(Comparison(read_runs([baseline], options), read_runs([candidate], options), names))
