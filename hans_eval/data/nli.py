"""Any NLI data set, from a file, the Hub or memory, as labelled sentence pairs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_eval.data.pairs import Pair
from hans_eval.tables.cells import as_number, as_text
from hans_eval.tables.in_memory import in_memory_table
from hans_eval.tables.reading import open_file, read_table
from hans_eval.tables.table import Expected, Table, column_key, is_file
from hans_scoring import (
    CONTRADICTION,
    ENTAILMENT,
    NEUTRAL,
    NON_ENTAILMENT,
    UNPARSED,
    Array,
    HansError,
    Message,
    format_order,
    parse_label,
    quote,
)

# Column keys (see `column_key`), the most telling first.
_COLUMNS = {
    "premise": ("sentence1", "premise", "sentencea", "context", "text1", "texta"),
    "hypothesis": ("sentence2", "hypothesis", "sentenceb", "text2", "textb"),
    "label": ("goldlabel", "label", "entailmentjudgment", "entailmentlabel", "labels", "gold"),
}
_PARSES = (
    "sentence1binaryparse", "binaryparsepremise", "premisebinaryparse", "sentence1parse", "parsepremise",
    "premiseparse",
)  # fmt: skip
_FILE_ENDINGS = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|bz2|xz|zip|parquet|xlsx?)$")
EVAL_SPLITS = ("validation", "dev", "validation_matched")
_UNLABELLED = -1
_NO_LABEL = ("", "-", "-1", "-1.0", "-100", "hidden", "none", "nan", "null")
_MAX_USUAL_UNLABELLED_SHARE = 0.1


class NliOptions(NamedTuple):
    """How to read a data set, where its own names do not say."""

    premise_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    order: tuple[int, ...] | None = None
    can_be_given: bool = True  # or the command has no such options, and messages must not name them

    @property
    def columns(self) -> dict[str, str | None]:
        return {"premise": self.premise_column, "hypothesis": self.hypothesis_column, "label": self.label_column}


class NliData(NamedTuple):
    name: str
    premises: list[str]
    hypotheses: list[str]
    labels: Array
    parses: list[str] | None  # of the premises
    table: Table | None  # the source, for writing rows out again
    source_rows: Array
    columns: Mapping[str, str]  # the titles of the premise, hypothesis and label
    dropped: int = 0
    notes: tuple[str, ...] = ()
    label_guess: tuple[str, ...] = ()  # the note on label ids, if nothing said what they mean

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


def is_hub_name(source: Any) -> bool:
    if not isinstance(source, (str, os.PathLike)):
        return False
    name = os.fspath(source)
    looks_like_one = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) and not _FILE_ENDINGS.search(name)
    return Path(name).is_dir() or (isinstance(source, str) and bool(looks_like_one) and not Path(name).exists())


def open_splits(source: Any, config: str | None, fix: str = "Check it and <config>.") -> Mapping[str, Any] | None:
    """By name. None for a source that is a single table."""
    if not is_hub_name(source):
        is_splits = isinstance(source, Mapping) and (hasattr(source, "column_names") or "train" in source)
        return source if is_splits else None
    import datasets

    try:
        splits: Mapping[str, Any] = datasets.load_dataset(os.fspath(source), config)
    except Exception as error:  # datasets and the Hub client raise many kinds
        reason = " ".join(str(error).split())[:300]
        raise HansError(f"{source} is not a file, and did not load as a data set: {reason}", fix=fix) from None
    return splits


def open_table(source: Any, role: str, options: NliOptions, more_names: Iterable[str] = ()) -> Table:
    if isinstance(source, Table):
        return source
    if is_file(source):
        named = {key for key in map(column_key, options.columns.values()) if key and not key.isdecimal()}
        expected = Expected(
            named.union(*_COLUMNS.values(), more_names).__contains__, size=2 << 30, rows=3_000_000, cells=100_000_000
        )
        return read_table(open_file(source, expected), expected)
    if isinstance(source, (list, tuple)) and source and all(isinstance(row, Pair) for row in source):
        source = dict(zip(Pair._fields, zip(*source)))
    table = in_memory_table(f"the {role} set", source)
    if table is None or not len(table):
        raise HansError(f"The {role} set is {quote(source)}. Expected a file, a Dataset or a DataFrame with rows.")
    return table


def _find(table: Table, role: str, options: NliOptions) -> int:
    option, named = f"{role}_column", options.columns[role]
    if named is not None:
        return table.choose(named, option)
    if (column := table.find(_COLUMNS[role])) is not None:
        return column
    lacks = "labels, as is usual for a test file" if role == "label" else f"{role} column"
    fix = f"name the column with <{option}>." if options.can_be_given else f"rename the column to {role}."
    fix = f"Use a labelled split, or {fix}" if role == "label" else fix.capitalize()
    raise HansError(f"{table.name} has no {lacks}. Its columns are: {table.titles()}.", fix=fix)


def _label(cell: Any, names: list[Any] | None) -> int | None:
    """The label, `_UNLABELLED`, or None if the cell is neither."""
    if str(cell).strip().lower() in _NO_LABEL:
        return _UNLABELLED
    number = as_number(cell)
    if number is not None and names:
        cell = names[int(number)] if number.is_integer() and 0 <= number < len(names) else None
    label = parse_label(cell)
    return None if label == UNPARSED else label


def _read_labels(table: Table, column: int, options: NliOptions) -> tuple[Array, list[str]]:
    order = options.order
    cells = [cell if isinstance(cell, (str, bool)) else str(cell) for cell in table.columns[column]]
    names = table.class_names.get(table.title(column))
    notes: list[str] = []
    ids = {number for cell in set(cells) if (number := as_number(cell)) is not None and number >= 0}
    if ids and not order and not (names and all(parse_label(name) is not None for name in names)):
        order = (ENTAILMENT, NEUTRAL, CONTRADICTION) if max(ids) > 1 else (ENTAILMENT, NON_ENTAILMENT)
        taken = f"The label ids of {table.name} were taken as {format_order(order)}."
        notes.append(
            Message(taken, "<label_order> changes that." if options.can_be_given else "Write them as names to be sure.")
        )
    names = format_order(order).split(",") if order else names
    label_of = {cell: _label(cell, names) for cell in set(cells)}
    if None in label_of.values():
        row = next(row for row, cell in enumerate(cells) if label_of[cell] is None)
        raise HansError(
            f"{table.place(row)}: {quote(cells[row])} is not an NLI label. Expected entailment, non-entailment, "
            "neutral, contradiction, their ids, or - for no label."
        )
    return np.array([label_of[cell] for cell in cells], np.int8), notes


def _about_rows(table: Table, rows: list[int], what: str) -> list[str]:
    return [f"{len(rows):,} row(s) {what} (first: {table.place(rows[0])})."] if rows else []


def read_nli(source: Any, role: str, options: NliOptions) -> NliData:
    table = open_table(source, role, options)
    found = [_find(table, name, options) for name in options.columns]
    if len(set(found)) < len(found):
        raise HansError(f"{table.name}: the premise, hypothesis and label need three different columns.")
    premises, hypotheses = ([as_text(cell) for cell in table.columns[column]] for column in found[:2])
    labels, guess = _read_labels(table, found[2], options)
    notes = list(guess)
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
    parses = None if parse_column is None else [as_text(cell) for cell in table.columns[parse_column]]
    labelled = np.flatnonzero(labels != _UNLABELLED)
    if not len(labelled):
        raise HansError(f"{table.name} has no row with both sentences and a label. Check the columns.")
    columns = dict(zip(options.columns, map(table.title, found)))
    everything = NliData(table.name, premises, hypotheses, labels, parses, table, np.arange(len(labels)), columns)
    return everything.take(labelled)._replace(
        dropped=len(labels) - len(labelled), notes=tuple(notes), label_guess=tuple(guess)
    )
