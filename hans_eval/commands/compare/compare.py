"""`compare`: a baseline against a candidate."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hans_errors import HansError
from hans_eval.commands.compare.comparison_report import (
    comparison_document,
    comparison_json,
    difference_rows,
    keyed_differences,
)
from hans_eval.commands.compare.contrast import Contrast, contrast
from hans_eval.commands.score.score import Report
from hans_eval.common.storage import StrPath
from hans_eval.data.set_options import GoldLabels
from hans_eval.data.sources import Data
from hans_eval.formats.delivery import Delivery, predictions_at_risk
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result
from hans_eval.measures.chosen_threshold import check_rate
from hans_eval.measures.gates import Bounds, failed_gates, read_gates, read_margin
from hans_eval.predictions.read_options import ReadKeywords, ReadOptions
from hans_eval.predictions.run_reader import check_has_sets, check_same_seeds, read_runs
from hans_eval.runs.run import Run, with_shared_groups
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind


class Comparison(Result):
    """Differences under every result key. Made by `hans_eval.compare`.

    Each interval is for that difference alone. The p-values by gold label are corrected for their number by Holm's
    method, and those of the groups for theirs.

    Attributes:
        baseline, candidate: each side's `Report`.
        differences: a `Difference` for each key, as candidate minus baseline.
        test: "mcnemar" for one file against one, or "welch" for seeds against seeds.
        regressions: the keys that got significantly worse, the largest drop first.
        by_set: for each set that both sides have, a `Difference` as `headline`, `two_way`, `three_way` and `auc`,
            or None.
    """

    def __init__(self, contrast: Contrast) -> None:
        super().__init__(contrast.signature, contrast.warnings)
        self._contrast = contrast
        self.baseline, self.candidate = map(Report, contrast.sides)
        self.test = contrast.test
        self.differences = dict(contrast.differences)
        self.regressions = contrast.regressions
        self.by_set = dict(contrast.by_set)

    def __repr__(self) -> str:
        overall, measure = self._contrast.main.headline, self._contrast.main.headline_measure
        return f"<Comparison: {measure} {overall.delta:+.5f}, p = {overall.p_value:.3g} ({self.test})>"

    def failed_gates(self, minimums: Bounds | None = None, maximums: Bounds | None = None) -> list[str]:
        """Check the candidate's scores against bounds.

        Args:
            minimums, maximums: as in `Report.failed_gates`, which also says what is raised.

        Returns:
            A message for each key that is beyond its bound.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> right = [pair.label for pair in pairs]
            >>> hans_eval.compare(right, right, data=pairs).failed_gates("accuracy=99%")
            []
        """
        return self.candidate.failed_gates(minimums, maximums)

    def _figures(self) -> Contrast:
        old, new = self._contrast.sides
        return self._contrast._replace(sides=(old.named(self.baseline.name), new.named(self.candidate.name)))

    def _json(self, details: bool) -> dict[str, Any]:
        return comparison_json(self._figures(), details)

    def _document(self, details: bool) -> Document:
        return comparison_document(self._figures(), details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return difference_rows(keyed_differences(self._contrast, details))


def compare(
    baseline: Any,
    candidate: Any,
    *,
    data: Data | Sequence[Data] | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    score_of: str | None = None,
    max_false_entailment: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    encoding: str | None = None,
    checks: bool = True,
    fail_under: Bounds | None = None,
    fail_over: Bounds | None = None,
    fail_if_worse: bool | float | None = None,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Comparison:
    """Test the differences between two checkpoints, or between two sets of seeds.

    Args:
        baseline, candidate: each anything that `score` takes, or a `Report`.
        data, premise_column, hypothesis_column, label_column, gold_labels, group_column, label_order, collapse,
            threshold, score_of, partial, prediction_column, scores, id_column, answers, answer_pattern, encoding,
            checks, format, details, html, overwrite: as in `score`, for both sides.
        max_false_entailment: put each side at its own threshold for this rate, which half of the pairs choose, and
            compare them on the other half.
        fail_under, fail_over: as in `score`, for the candidate.
        fail_if_worse: fail if the candidate is clearly worse, overall, in a group or on another set, by more than
            this many points. True means 0.

    Returns:
        A `Comparison`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, sides on different pairs, or one run against several seeds.
        GateError: if a score of the candidate is beyond its bound, or it is clearly worse.

    Examples:
        >>> pairs = hans_eval.generate(per_subcase=1)
        >>> right = [pair.label for pair in pairs]
        >>> fooled = ["entailment" if pair.heuristic == "constituent" else pair.label for pair in pairs]
        >>> hans_eval.compare(fooled, right, data=pairs).differences["constituent_non_entailment"].delta
        1.0
    """
    keywords = ReadKeywords(
        data=data,
        premise_column=premise_column,
        hypothesis_column=hypothesis_column,
        label_column=label_column,
        gold_labels=gold_labels,
        group_column=group_column,
        label_order=label_order,
        collapse=collapse,
        threshold=threshold,
        score_of=score_of,
        partial=partial,
        prediction_column=prediction_column,
        scores=scores,
        id_column=id_column,
        answers=answers,
        answer_pattern=answer_pattern,
        encoding=encoding,
        checks=checks,
    )
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    gates = read_gates(fail_under, fail_over)
    delivery.check(data, predictions_at_risk(html, baseline, candidate))
    margin = read_margin(fail_if_worse)

    def read(options: ReadOptions) -> tuple[list[Run], list[Run]]:
        check_rate(max_false_entailment, options.scoring.rule)
        either_side = replace(options, any_set=True, order_is_fallback=True)
        old, new = (read_runs([side], either_side) for side in (baseline, candidate))
        options.check_applied_to(old + new)
        for role, runs in {"baseline": old, "candidate": new}.items():
            check_has_sets(runs, options.sets, f"The {role} has no")
            check_same_seeds(runs, options.sets)
        return old, new

    old, new = keywords.advising(read)
    sides = {"baseline": baseline, "candidate": candidate}
    names = [os.fspath(side) if isinstance(side, (str, os.PathLike)) else role for role, side in sides.items()]
    found = contrast(
        with_shared_groups(old, old + new), with_shared_groups(new, old + new), names, max_false_entailment
    )
    if margin is not None and any(run.partial for run in old + new):
        raise HansError("A side is partial, so a gate could pass on the easy pairs. Score every pair.")
    if found.left_out and (margin is not None or gates):
        raise HansError(f"A gate would miss {', '.join(found.left_out)}. Give both sides the same sets and controls.")
    failed = failed_gates(found.sides[1], gates)
    if margin is not None:
        failed += found.worse_by(margin)
    return delivery.deliver(Comparison(found), failed=failed)
