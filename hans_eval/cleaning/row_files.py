"""The files of rows that `audit` can write beside its report."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from hans_eval.artifacts.findings import Findings
from hans_eval.cleaning.cross_validation import CrossValidator
from hans_eval.cleaning.filter import filter_easy_rows
from hans_eval.cleaning.weights import weight_columns
from hans_eval.data.nli import NliData
from hans_eval.storage import FileKind, StrPath, check_writable
from hans_eval.tables import write_rows as writer
from hans_eval.tables.table import RawTable
from hans_scoring import Array

_WEIGHTS_FILE = FileKind("an audit's scores of rows", rb"\W*row\W.*premise.*fold.*weight")


def _check_copy(path: StrPath | None, data: NliData) -> list[str]:
    """Whether the set's rows can be written there, and what the copy loses."""
    if path is None or data.table is None:
        return []
    check_writable(path, kind=writer.rows_kind(data.table))
    writer.check_fits(path, data.table, data.source_rows.tolist())
    names = data.table.class_names.get(data.columns["label"])
    return [f"{path} has the label ids without their names, which are {','.join(names)}."] if names else []


def _write_copy(path: StrPath, data: NliData, rows: Array) -> None:
    assert data.table is not None
    writer.write_rows(path, data.table, data.source_rows[rows].tolist())


@dataclass(frozen=True, kw_only=True)
class RowFiles:
    """`hans_eval.audit` says what each one holds."""

    hard: StrPath | None
    weights: StrPath | None
    filtered: StrPath | None

    def check_names(self, *other_files: object) -> None:
        paths = [path for path in (self.hard, self.weights, self.filtered) if path is not None]
        for at, path in enumerate(paths):
            check_writable(path, (*other_files, *paths[:at]))
            writer.check_format(path)

    def check_rows_fit(self, train: NliData, evaluation: NliData) -> list[str]:
        """Before the work. Gives the warnings."""
        if self.weights is not None:
            check_writable(self.weights, kind=_WEIGHTS_FILE)
            texts = RawTable(train.name, None, [train.premises, train.hypotheses], (train.source_rows + 1).tolist())
            writer.check_fits(self.weights, texts, range(len(texts)))
        return _check_copy(self.hard, evaluation) + _check_copy(self.filtered, train)

    def write_hard(self, evaluation: NliData, is_wrong: Mapping[str, Array]) -> None:
        if self.hard is not None:
            _write_copy(self.hard, evaluation, is_wrong["hypothesis_only"])

    def write_cleaned(self, validator: CrossValidator, findings: Findings, show_progress: bool) -> Findings:
        """Gives the findings with those of the filter."""
        if self.weights is not None:
            columns = weight_columns(validator)
            table = RawTable(validator.data.name, list(columns), list(columns.values()))
            writer.write_rows(self.weights, table, range(len(table)))
        if self.filtered is None:
            return findings
        kept, filtered, warnings = filter_easy_rows(validator, show_progress)
        _write_copy(self.filtered, validator.data, kept)
        return replace(findings, filtered=filtered, warnings=[*findings.warnings, *warnings])
