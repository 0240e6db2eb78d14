"""What `rate` returns: a sheet to label, a rate, or two rates with their difference."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from hans_errors import Message
from hans_eval.commands.check.answer_shares import failed_share_gates
from hans_eval.commands.check.rating.corrected_rate import CorrectedRate
from hans_eval.commands.check.rating.rate_report import (
    comparison_document,
    difference_row,
    rate_document,
    rate_json,
    rate_rows,
    rate_warnings,
)
from hans_eval.common.errors import counted
from hans_eval.formats.document import Document, Text
from hans_eval.formats.result import Result
from hans_eval.measures.gates import Bounds, read_gates
from hans_eval.measures.intervals import Interval
from hans_eval.measures.signature import Signature


class LabelsRead(NamedTuple):
    sheets: Sequence[str]
    rows: int
    labelled: int

    def __str__(self) -> str:
        return f"Read: {counted(self.labelled, 'label')} in the {self.rows:,} rows of {' and '.join(self.sheets)}."


class RateDifference(NamedTuple):
    baseline: float
    candidate: float
    delta: float
    interval: Interval


class LabelSheet(Result):
    """A sheet for people to label. Made by `hans_eval.rate` with `to_label`.

    Attributes:
        path: where it is.
        rows, added, labelled: how many rows it has, how many of those are new, and how many have a label.
    """

    def __init__(
        self, path: str, read: Sequence[str], signature: Signature, *, rows: int, added: int, labelled: int
    ) -> None:
        super().__init__(signature, ())
        self.path = path
        self.rows, self.added, self.labelled = rows, added, labelled
        self._read = read

    def __repr__(self) -> str:
        return f"<LabelSheet {self.path}: {self.rows} rows, {self.labelled} labelled>"

    def _json(self, details: bool) -> dict[str, Any]:
        return {"path": self.path, "rows": self.rows, "added": self.added, "labelled": self.labelled}

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [self._json(details)]

    def _document(self, details: bool) -> Document:
        headline = f"It has {counted(self.rows, 'answer')}: {self.added:,} new, and {self.labelled:,} with a label"
        steps = [
            "Under supported, write yes if the document backs all that the answer claims, and no if not.",
            "Go from the top down. You may stop early, but do not skip the hard ones.",
            Message("Then get the rate.", "Give <labels> the sheet, with the same verdicts."),
        ]
        if not self.added:
            steps.insert(0, Message("Nothing was added.", "For more rows, give a larger <sample>, if any are left."))
        return Document(f"A sheet to label: {self.path}", headline, [Text("What to do", steps)], self._read)


class Rate(Result):
    """The true share of supported answers. Made by `hans_eval.rate`.

    Attributes:
        supported, interval: that share of the answers that make a claim, and its 95% interval.
        checker_supported: the checker's own share, or None if its verdicts' names do not say.
        answered, n, labelled: the share that make a claim, the number of answers, and that of the labels that count.
        by_verdict: for each, its `n` and `labelled`, the share of those that is `supported` with its `interval`, and
            the share for which the verdict was `right`.
        labels_to_halve: about how many more labels would halve the interval.
    """

    def __init__(self, rate: CorrectedRate, read: LabelsRead, signature: Signature) -> None:
        super().__init__(signature, rate_warnings(rate))
        self._rate = rate
        self._read = read
        self.supported, self.interval = rate.estimate
        self.checker_supported = rate.checker_supported
        self.answered, self.n, self.labelled = rate.answered, rate.n, rate.labelled
        self.by_verdict = dict(rate.by_verdict)
        self.labels_to_halve = rate.labels_to_halve

    def __repr__(self) -> str:
        low, high = self.interval
        return f"<Rate: {self.supported:.3f} supported ({low:.3f}-{high:.3f}), by {self.labelled} labels>"

    def failed_gates(self, minimums: Bounds | None = None, maximums: Bounds | None = None) -> list[str]:
        """Test bounds on the corrected share.

        Args:
            minimums, maximums: as `fail_under` and `fail_over`.

        Returns:
            A message for each that is not met.

        Examples:
            >>> verdicts = {"id": [1, 2], "verdict": ["supported", "supported"]}
            >>> result = hans_eval.rate(verdicts, labels={"id": [1, 2], "supported": ["yes", "no"]})
            >>> result.failed_gates({"supported": 0.9})
            ['supported is 0.5, below 0.9']
        """
        return failed_share_gates(self._rate.shares, read_gates(minimums, maximums))

    def _json(self, details: bool) -> dict[str, Any]:
        return rate_json(self._rate) | {"read": self._read}

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return rate_rows(self._rate)

    def _document(self, details: bool) -> Document:
        return rate_document(self._rate, str(self._read))


class RateComparison(Result):
    """Two pipelines' true shares of supported answers. Made by `hans_eval.rate`.

    Attributes:
        baseline, candidate: the `Rate` of the first and of the second.
        difference: its `delta` is the second's share minus the first's, and `interval` is the 95% one of that.
    """

    def __init__(self, baseline: Rate, candidate: Rate, signature: Signature) -> None:
        super().__init__(signature, [*baseline.warnings, *candidate.warnings])
        self.baseline, self.candidate = baseline, candidate
        self._estimate = candidate._rate.estimate.minus(baseline._rate.estimate)
        self.difference = RateDifference(baseline.supported, candidate.supported, *self._estimate)

    def __repr__(self) -> str:
        low, high = self.difference.interval
        return f"<RateComparison: supported {self.difference.delta:+.3f} ({low:+.3f} to {high:+.3f})>"

    def _json(self, details: bool) -> dict[str, Any]:
        sides = {"baseline": rate_json(self.baseline._rate), "candidate": rate_json(self.candidate._rate)}
        return sides | {"difference": self.difference, "read": self.baseline._read}

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return [*self.baseline._rows(details), *self.candidate._rows(details), difference_row(self._estimate)]

    def _document(self, details: bool) -> Document:
        return comparison_document(self.baseline._rate, self.candidate._rate, self._estimate, str(self.baseline._read))
