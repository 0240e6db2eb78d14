"""The files of rows that `audit` can write beside its report."""

from dataclasses import dataclass, replace

import numpy as np

from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.cleaning.filtered_set import filter_figures, filter_set
from hans_eval.commands.audit.cleaning.hard_rows import hard_rows
from hans_eval.commands.audit.cleaning.row_table import row_columns
from hans_eval.commands.audit.duplicates import duplicates_in
from hans_eval.commands.audit.findings import Findings
from hans_eval.commands.audit.inspection import Inspection
from hans_eval.commands.audit.splits import Splits
from hans_eval.common.storage import Output, StrPath
from hans_eval.data.nli import NliData
from hans_eval.tables.write_rows import check_fits, file_format, guarded_lines_in, write_rows
from hans_scoring import Array


def _check_copy(output: Output | None, data: NliData) -> list[str]:
    """Refuse a format that cannot hold the set's rows. Return a warning if the copy loses the label names."""
    if output is None or data.table is None:
        return []
    check_fits(output.path, data.table, data.source_rows.tolist())
    names = data.table.class_names.get(data.columns["label"])
    return [f"{output.path} has the label ids without their names, which are {','.join(names)}."] if names else []


def _write_copy(output: Output, data: NliData, rows: Array) -> None:
    assert data.table is not None
    write_rows(output, data.table, data.source_rows[rows].tolist())


def _write_table(output: Output, validator: CrossValidator, splits: Splits, kept_rows: Array) -> None:
    duplicates = duplicates_in(splits)
    columns = row_columns(validator, duplicates)
    columns["leaks"] = duplicates.leaks.tolist()
    columns["kept"] = np.isin(np.arange(len(duplicates.leaks)), kept_rows).tolist()
    records = (dict(zip(columns, row)) for row in zip(*columns.values()))
    output.write(guarded_lines_in(file_format(output.path), list(columns), records))


@dataclass(frozen=True, kw_only=True)
class RowFiles:
    """`hans_eval.audit` says what each one holds."""

    hard: Output | None
    weights: Output | None
    filtered: Output | None

    @classmethod
    def named(
        cls, *, hard: StrPath | None, weights: StrPath | None, filtered: StrPath | None, overwrite: bool
    ) -> "RowFiles":
        def output(path: StrPath | None, kind: str) -> Output | None:
            return None if path is None else Output(path, kind, overwrite)

        return cls(
            hard=output(hard, "a file of hard rows"),
            weights=output(weights, "a file of row weights"),
            filtered=output(filtered, "a filtered set"),
        )

    def check_names(self, *other_files: object) -> None:
        outputs = list(filter(None, (self.hard, self.weights, self.filtered)))
        for at, output in enumerate(outputs):
            output.check(*other_files, *(earlier.path for earlier in outputs[:at]))
            file_format(output.path)

    def check_rows_fit(self, train: NliData, evaluation: NliData) -> list[str]:
        """Check the formats before the work starts, and return any warnings."""
        return _check_copy(self.hard, evaluation) + _check_copy(self.filtered, train)

    def write(
        self, splits: Splits, inspection: Inspection, validator: CrossValidator | None, show_progress: bool
    ) -> Findings:
        """Return the findings, with what the files hold. A refusal of the hard rows comes before any is written."""
        findings = inspection.findings
        beside_filter = self.hard is not None and self.filtered is not None
        if self.hard is not None:
            hard, counts = hard_rows(splits, inspection, beside_filter)
            findings = replace(findings, hard=counts)
        if validator is not None and (self.filtered or self.weights):
            filtered = filter_set(validator, splits.fifth if beside_filter else None, show_progress)
            if self.filtered is not None:
                figures = filter_figures(validator, splits, filtered, show_progress)
                findings = replace(findings, filtered=figures, warnings=[*findings.warnings, *filtered.kept.warnings])
                _write_copy(self.filtered, validator.data, filtered.kept_rows)
            if self.weights is not None:
                _write_table(self.weights, validator, splits, filtered.kept_rows)
        if self.hard is not None:
            _write_copy(self.hard, splits.evaluation, hard)
        return findings
