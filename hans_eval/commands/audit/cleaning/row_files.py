"""The files of rows that `audit` can write beside its report."""

from dataclasses import dataclass, replace

from hans_eval.commands.audit.cleaning.bias_model import weight_columns
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.cleaning.row_filter import filter_easy_rows
from hans_eval.commands.audit.findings import Findings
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

    def write_hard(self, evaluation: NliData, is_hard: Array) -> None:
        if self.hard is not None:
            _write_copy(self.hard, evaluation, is_hard)

    def write_cleaned(self, validator: CrossValidator, findings: Findings, show_progress: bool) -> Findings:
        """Write the weights and the filtered set, and return the findings with the filter's added."""
        findings = replace(findings, warnings=[*findings.warnings, *validator.warnings])
        if self.weights is not None:
            columns = weight_columns(validator)
            records = (dict(zip(columns, row)) for row in zip(*columns.values()))
            self.weights.write(guarded_lines_in(file_format(self.weights.path), list(columns), records))
        if self.filtered is None:
            return findings
        kept, filtered, warnings = filter_easy_rows(validator, show_progress)
        _write_copy(self.filtered, validator.data, kept)
        return replace(findings, filtered=filtered, warnings=[*findings.warnings, *warnings])
