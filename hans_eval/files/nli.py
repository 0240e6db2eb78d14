"""From a table to labelled sentence pairs."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import numpy as np

from hans_eval.files.cells import as_number
from hans_eval.files.formats import read_table
from hans_eval.files.in_memory import in_memory_table
from hans_eval.files.predictions import is_file
from hans_eval.files.table import Table, column_key, is_blank
from hans_scoring import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NON_ENTAILMENT,
    UNPARSED,
    Array,
    HansError,
    format_order,
    parse_label,
    quote,
)

SIZE_LIMIT = 2 << 30

# Column keys (see `column_key`), the most telling first.
_COLUMNS = {
    "premise": ("sentence1", "premise", "sentencea", "context", "text1", "texta"),
    "hypothesis": ("sentence2", "hypothesis", "sentenceb", "text2", "textb"),
    "label": ("goldlabel", "label", "entailmentjudgment", "entailmentlabel", "labels", "gold"),
}
_PARSES = (
    "sentence1binaryparse",
    "binaryparsepremise",
    "premisebinaryparse",
    "sentence1parse",
    "parsepremise",
    "premiseparse",
)
_UNLABELLED = -1
_NO_LABEL = ("", "-", "-1", "-1.0", "-100", "hidden", "none", "nan", "null")
_MAX_USUAL_UNLABELLED_SHARE = 0.1


class Columns(NamedTuple):
    premise: str | None = None
    hypothesis: str | None = None
    label: str | None = None


class NliData(NamedTuple):
    name: str
    premises: list[str]
    hypotheses: list[str]
    labels: Array
    parses: list[str] | None  # of the premises
    table: Table | None  # the source, for writing rows out again
    source_rows: Array
    dropped: int = 0
    notes: tuple[str, ...] = ()

    def take(self, rows: Array) -> NliData:
        def pick(values: list[str]) -> list[str]:
            return [values[row] for row in rows.tolist()]

        return self._replace(
            premises=pick(self.premises),
            hypotheses=pick(self.hypotheses),
            labels=self.labels[rows],
            parses=self.parses and pick(self.parses),
            source_rows=self.source_rows[rows],
        )


def _open(source: Any, role: str, columns: Columns) -> Table:
    if is_file(source):
        known = {*(key for keys in _COLUMNS.values() for key in keys), *map(column_key, filter(None, columns))}
        known = {key for key in known if not key.isdecimal()}
        return read_table(source, is_column_name=known.__contains__, size_limit=SIZE_LIMIT)
    table = in_memory_table(f"the {role} set", source)
    if table is None or not len(table):
        raise HansError(f"The {role} set is {quote(source)}. Expected a file, a Dataset or a DataFrame with rows.")
    return table


def _find(table: Table, role: str, named: str | None) -> int:
    option = f"--{role}-column"
    if named is not None:
        return table.choose(named, option)
    if (column := table.find(_COLUMNS[role])) is not None:
        return column
    if role == "label":
        raise HansError(
            f"{table.name} has no labels, as is usual for a test file. Use a labelled split, or name the "
            f"column with {option}. Its columns are: {table.titles()}."
        )
    raise HansError(f"{table.name} has no {role} column. Name it with {option}. Its columns are: {table.titles()}.")


def _label(cell: Any, names: list[Any] | None) -> int | None:
    """The label, `_UNLABELLED`, or None if the cell is neither."""
    if str(cell).strip().lower() in _NO_LABEL:
        return _UNLABELLED
    number = as_number(cell)
    if number is not None and names:
        cell = names[int(number)] if number.is_integer() and 0 <= number < len(names) else None
    label = parse_label(cell)
    return None if label == UNPARSED else label


def _read_labels(table: Table, column: int, order: tuple[int, ...] | None) -> tuple[Array, list[str]]:
    cells = [cell if isinstance(cell, (str, bool)) else str(cell) for cell in table.columns[column]]
    names, notes = table.class_names.get(table.title(column)), []
    ids = {number for cell in set(cells) if (number := as_number(cell)) is not None and number >= 0}
    if ids and not order and not (names and all(parse_label(name) is not None for name in names)):
        order = (ENTAILMENT, NEUTRAL, CONTRADICTION) if max(ids) > 1 else (ENTAILMENT, NON_ENTAILMENT)
        notes.append(f"The label ids of {table.name} were taken as {format_order(order)}. --label-order changes that.")
    names = format_order(order).split(",") if order else names
    label_of = {cell: _label(cell, names) for cell in set(cells)}
    if None in label_of.values():
        row = next(row for row, cell in enumerate(cells) if label_of[cell] is None)
        raise HansError(
            f"{table.place(row)}: {quote(cells[row])} is not an NLI label. Expected entailment, non-entailment, "
            "neutral, contradiction, their ids, or - for no label."
        )
    return np.array([label_of[cell] for cell in cells], np.int8), notes


def _text(cell: Any) -> str:
    return "" if is_blank(cell) or (isinstance(cell, float) and math.isnan(cell)) else str(cell).strip()


def _about_rows(table: Table, rows: list[int], what: str) -> list[str]:
    return [f"{len(rows):,} row(s) {what} (first: {table.place(rows[0])})."] if rows else []


def read_nli(source: Any, role: str, columns: Columns, order: tuple[int, ...] | None) -> NliData:
    table = _open(source, role, columns)
    found = [_find(table, name, named) for name, named in columns._asdict().items()]
    if len(set(found)) < len(found):
        raise HansError(f"{table.name}: the premise, hypothesis and label need three different columns.")
    premises, hypotheses = ([_text(cell) for cell in table.columns[column]] for column in found[:2])
    labels, notes = _read_labels(table, found[2], order)
    if (labels == _UNLABELLED).all():
        raise HansError(f"{table.name} has no labels: every row is unlabelled, as in a test file. Use another split.")

    if (unlabelled := float(np.mean(labels == _UNLABELLED))) > _MAX_USUAL_UNLABELLED_SHARE:
        notes.append(
            f"{unlabelled:.0%} of the rows of {table.name} have no label, and were dropped. If -1, - or none is "
            "a class there, give it a label name."
        )
    empty = [row for row, pair in enumerate(zip(premises, hypotheses)) if not all(pair)]
    labels[empty] = _UNLABELLED
    notes += _about_rows(table, empty, "lack a sentence, and were dropped")
    notes += _about_rows(table, table.long_rows, "have more fields than the header; the extra ones were not read")
    notes += _about_rows(table, table.short_rows, "have fewer fields than the header; the rest were read as empty")
    if table.lines_above_header:
        notes.append(f"{table.lines_above_header} line(s) above the header of {table.name} were not read.")
    parse_column = table.find(_PARSES)
    parses = None if parse_column is None else [_text(cell) for cell in table.columns[parse_column]]
    labelled = np.flatnonzero(labels != _UNLABELLED)
    if not len(labelled):
        raise HansError(f"{table.name} has no row with both sentences and a label. Check the columns.")
    everything = NliData(table.name, premises, hypotheses, labels, parses, table, np.arange(len(labels)))
    return everything.take(labelled)._replace(dropped=len(labels) - len(labelled), notes=tuple(notes))
