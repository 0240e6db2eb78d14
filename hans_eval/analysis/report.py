"""The result of scoring one run or several."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np

from hans_eval.analysis import diagnosis
from hans_eval.analysis.gates import failed_gates
from hans_eval.analysis.intervals import Interval, across_runs, key_intervals
from hans_eval.analysis.outcome import Outcome, check_same_pairs, signature
from hans_eval.errors import DataUnavailableError
from hans_eval.render.result import FORMAT_VERSION, Result
from hans_scoring import SUBCASES, HansError, breakdown, cautions, label_order_doubt, quote

if TYPE_CHECKING:
    from hans_eval.render.document import Document


def _warnings(outcomes: Sequence[Outcome]) -> list[str]:
    found = []
    for position, outcome in enumerate(outcomes):
        decisions, gold = outcome.decisions, outcome.gold
        own = [*outcome.warnings, label_order_doubt(decisions, gold), *cautions(decisions, gold, outcome.subcases)]
        twin = next((o for o in outcomes[:position] if np.array_equal(o.decisions.top, decisions.top)), None)
        if twin is not None:
            own.append(f"It has the same predictions as {twin.name}, so the spread is understated.")
        found += [f"{outcome.name}: {text}" if len(outcomes) > 1 else text for text in own if text]
    return found


class Report(Result):
    """HANS scores with their diagnosis. Made by `hans_eval.score` and `hans_eval.run`.

    Attributes:
        name: the file or model.
        data: "official", "generated" or "custom".
        n: the number of pairs scored in each run.
        metrics: accuracy under each result key. With several runs, the mean.
        intervals: the 95% interval for each key.
        runs: with several runs, a report for each. Otherwise empty.
        std: with several runs, each key's sample standard deviation. Otherwise empty.
        partial: whether some pairs had no prediction.
        signature: one line that says what makes the score comparable.
        warnings: what a reader of the score should know.
    """

    def __init__(self, outcomes: Sequence[Outcome]) -> None:
        check_same_pairs(outcomes)
        first = outcomes[0]
        if other := next((outcome for outcome in outcomes if outcome.rule != first.rule), None):
            raise HansError(
                f"{first.name} uses the rule {first.rule} and {other.name} uses {other.rule}, so they cannot "
                "be averaged. Give --collapse or --threshold for all."
            )
        self._outcomes = tuple(outcomes)
        self.name = first.name if len(outcomes) == 1 else f"{len(outcomes)} runs"
        self.data = first.data.kind
        self.n = len(first.rows)
        self.partial = any(outcome.partial for outcome in outcomes)
        self.signature = signature(outcomes)
        self.warnings = _warnings(outcomes)
        self.runs = [Report([outcome]) for outcome in outcomes] if len(outcomes) > 1 else []

        pooled = np.concatenate([outcome.decisions.two_way for outcome in outcomes])
        self.metrics = breakdown(pooled, np.tile(first.gold, len(outcomes)), np.tile(first.subcases, len(outcomes)))
        values = {key: [run.metrics[key] for run in self.runs] for key in self.metrics if self.runs}
        self.std = {key: float(np.std(of_key, ddof=1)) for key, of_key in values.items()}
        self.intervals: dict[str, Interval] = {
            key: across_runs(of_key, [run.intervals[key] for run in self.runs]) for key, of_key in values.items()
        } or key_intervals(first.correct, first.subcases)

    def __repr__(self) -> str:
        return f"<Report of {self.name!r}: accuracy {self.metrics['accuracy']:.5f} on {self.n} {self.data} pairs>"

    @cached_property
    def templates(self) -> dict[str, float]:
        """Accuracy per template. Downloads the official pairs if they are not at hand."""
        return diagnosis.template_accuracy(self._outcomes)

    def failures(self, subcase: str, count: int = 3) -> list[diagnosis.Failure]:
        """Pairs of this subcase that the model got wrong. Downloads the official pairs if need be."""
        if subcase not in SUBCASES:
            raise HansError(f"{quote(subcase)} is not a HANS subcase. Expected one of: {', '.join(SUBCASES)}.")
        return diagnosis.failures(self._outcomes, subcase, count)

    def failed_gates(self, minimums: Mapping[str, float]) -> list[str]:
        """A message for each key that is below its minimum. An unknown key or a partial score is an error."""
        if minimums and self.partial:
            raise HansError(f"{self.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
        return failed_gates(self.metrics, minimums)

    @cached_property
    def _text_problem(self) -> str | None:
        """Why templates and sentences cannot be shown, if they cannot."""
        try:
            self._outcomes[0].data.pairs  # noqa: B018
        except DataUnavailableError as error:
            reason = str(error).replace(", or use --data generated", "").replace("it, set", "it, or set")
            return f"Templates and failing pairs are left out. {reason}"
        return None

    @property
    def _is_comparable_with_published(self) -> bool:
        return self.data == "official" and not self.partial

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        outcomes = self._outcomes
        findings = diagnosis.heuristic_findings(outcomes)
        result: dict[str, Any] = {
            "format_version": FORMAT_VERSION,
            "signature": self.signature,
            "warnings": list(self.warnings),
            "name": self.name,
            "data": self.data,
            "n": self.n,
            "partial": self.partial,
            "assumed_order": any(outcome.assumed_order for outcome in outcomes),
            "metrics": dict(self.metrics),
            "intervals": {key: list(interval) for key, interval in self.intervals.items()},
            "heuristics": {name: finding._asdict() for name, finding in findings.items()},
            "label_shares": diagnosis.label_shares(outcomes),
        }
        if confidence := diagnosis.confidence(outcomes):
            result |= {"confidence": confidence, "auc": diagnosis.auc(outcomes)}
        if self._is_comparable_with_published:
            result["standing"] = diagnosis.standing(self.metrics["accuracy"])
        if self.runs:
            result["std"] = dict(self.std)
            result["range"] = {key: list(self._range(key)) for key in self.metrics}
            result["runs"] = [{"name": r.name, "signature": r.signature, "metrics": r.metrics} for r in self.runs]
        if details and self._text_problem:
            result["warnings"].append(self._text_problem)
        elif details:
            weakest = diagnosis.weakest_subcases(self.metrics, 5)
            result["templates"] = dict(self.templates)
            result["failures"] = [failure._asdict() for name in weakest for failure in self.failures(name)]
        return result

    def _range(self, key: str) -> Interval:
        values = [run.metrics[key] for run in self.runs]
        return min(values), max(values)

    def _document(self, details: bool) -> Document:
        from hans_eval.render.score_document import score_document

        return score_document(self, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        from hans_eval.render.score_document import score_rows

        return score_rows(self, details)

    def _official(self) -> str:
        from hans_eval.render.official import official_text

        return official_text(self.metrics, self.templates)
