"""Any NLI data set, from a file, the Hub or memory, as labelled sentence pairs."""

from __future__ import annotations

import datetime
import os
import re
from collections.abc import Iterable, Mapping
from numbers import Number
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.data.nli_columns import KNOWN_NAMES, Columns, find_columns, names_another_task, promote_unknown_header
from hans_eval.data.nli_labels import UNLABELLED, Labels, read_labels
from hans_eval.data.pairs import Pair
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.cells import as_text, with_objects
from hans_eval.tables.dotted_paths import add_path_column
from hans_eval.tables.in_memory import in_memory_table
from hans_eval.tables.read_file import open_file, read_table
from hans_eval.tables.table import Expected, RawTable, column_key, is_file
from hans_scoring import LABELS, Array

_PARSES = (
    "sentence1binaryparse", "binaryparsepremise", "premisebinaryparse", "sentence1parse", "parsepremise",
    "premiseparse",
)  # fmt: skip
FILE_ENDINGS = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|bz2|xz|zip|parquet|arrow|xlsx?)$")
EVAL_SPLITS = ("validation", "dev", "validation_matched")
_MAX_USUAL_UNLABELLED_SHARE = 0.1
_PLAIN_VALUES = (str, Number, datetime.date, datetime.time)


class NliData(NamedTuple):
    name: str
    premises: list[str]
    hypotheses: list[str]
    labels: Array
    parses: list[str] | None  # of the premises
    table: RawTable | None  # the source, for writing rows out again
    source_rows: Array
    columns: Mapping[str, str]  # the titles of the premise, hypothesis and label
    classes: tuple[str, ...] = LABELS  # the name of each label
    dropped: int = 0
    notes: tuple[str, ...] = ()
    label_guess: tuple[str, ...] = ()  # the note on label ids, if nothing said what they mean
    meanings: Mapping[str, str] = {}  # of the labels that are not written as their names

    @property
    def is_nli(self) -> bool:
        return self.classes == LABELS

    @property
    def label_names(self) -> list[str]:
        """Those in use."""
        return [self.classes[label] for label in np.unique(self.labels)]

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


def is_saved_split(source: Any) -> bool:
    """Whether it is the folder that `Dataset.save_to_disk` writes."""
    return isinstance(source, (str, os.PathLike)) and Path(source, "state.json").is_file()


def is_hub_name(source: Any) -> bool:
    if not isinstance(source, (str, os.PathLike)) or is_saved_split(source):
        return False
    name = os.fspath(source)
    looks_like_one = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) and not FILE_ENDINGS.search(name)
    return Path(name).is_dir() or (isinstance(source, str) and bool(looks_like_one) and not Path(name).exists())


def _load(source: Any, config: str | None, fix: str) -> Any:
    import datasets

    try:
        if is_saved_split(source) or Path(source, "dataset_dict.json").is_file():
            return datasets.load_from_disk(os.fspath(source))
        return datasets.load_dataset(os.fspath(source), config)
    except Exception as error:  # datasets and the Hub client raise many kinds
        reason = " ".join(str(error).split())[:300]
        raise HansError(f"{source} is not a file, and did not load as a data set: {reason}", fix=fix) from None


def open_splits(source: Any, config: str | None, fix: str = "Check it and <config>.") -> Mapping[str, Any] | None:
    """By name. None for a source that is a single table."""
    if not is_hub_name(source):
        is_splits = isinstance(source, Mapping) and (hasattr(source, "column_names") or "train" in source)
        return source if is_splits else None
    splits: Mapping[str, Any] = _load(source, config, fix)
    return splits


def open_table(source: Any, options: SetOptions, more_names: Iterable[str] = ()) -> RawTable:
    if isinstance(source, RawTable):
        return source
    role = options.role
    name = f"the {role} set"
    if is_saved_split(source):
        name = os.fspath(source)
        source = _load(source, None, "Save it again.")
    if is_file(source):
        chosen = filter(None, [*options.columns.values(), options.group_column])
        keys = {column_key(title) for name in chosen for title in (name, name.partition(".")[0])}
        named = {key for key in keys if key and not key.isdecimal()}
        is_known = named.union(KNOWN_NAMES, more_names).__contains__
        expected = Expected(size=2 << 30, rows=3_000_000, cells=100_000_000, is_column_name=is_known)
        read = read_table(open_file(source, expected), expected)
        promote_unknown_header(read)
        return read
    if isinstance(source, (list, tuple)) and source and all(isinstance(row, Pair) for row in source):
        source = dict(zip(Pair._fields, zip(*source)))
    table = in_memory_table(name, source)
    if table is None or not len(table):
        raise HansError(f"The {role} set is {quote(source)}. Expected a file, a Dataset or a DataFrame with rows.")
    return table


def with_chosen_paths(table: RawTable, options: SetOptions) -> RawTable:
    """A copy, with a column for each option that is a dotted path."""
    table = table.copy()
    for path in (*options.columns.values(), options.group_column):
        add_path_column(table, path)
    return table


def _joined(cell: Any) -> str:
    """Raises TypeError, with the object, for anything but a plain value or a list of such."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, (list, tuple)):
        return " ".join(filter(None, map(_joined, cell)))
    if cell is None or isinstance(cell, _PLAIN_VALUES):
        return as_text(cell)
    raise TypeError(cell)


def texts(table: RawTable, column: int, option: str) -> list[str]:
    """A list of passages is joined. `option` is the one that chooses this column."""
    found = []
    for row, cell in enumerate(with_objects(table.columns[column])):
        try:
            found.append(cell.strip() if isinstance(cell, str) else _joined(cell))
        except TypeError as error:
            (inner,) = error.args
            fix = "Turn it into text first."
            if isinstance(inner, Mapping) and inner:
                fullest = max(inner, key=lambda key: len(str(inner[key])))
                fix = f"Name the field to read, as in <{option}={table.title(column)}.{fullest}>."
            problem = f"{table.place(row)}: {table.title(column)} holds the object {quote(inner)}, which is not text."
            raise HansError(problem, fix=fix) from None
    return found


def _about_rows(table: RawTable, rows: list[int], what: str) -> list[str]:
    return [f"{len(rows):,} row(s) {what} (first: {table.place(rows[0])})."] if rows else []


def _about_dropping(table: RawTable, labels: Labels, empty: list[int], option: str) -> list[str]:
    codes = labels.codes
    notes: list[str] = []
    if (unlabelled := float(np.mean(codes == UNLABELLED))) > _MAX_USUAL_UNLABELLED_SHARE:
        problem = f"{unlabelled:.0%} of the rows of {table.name} have no label, and were dropped."
        notes.append(Message(problem, f"If -1, - or none is a class there, say which with <{option}>."))
    notes += _about_rows(table, empty, "lack a sentence, and were dropped")
    for code, lost in zip(*np.unique(codes[empty], return_counts=True)):
        if code != UNLABELLED and 2 * lost > (total := int((codes == code).sum())) > 1:
            notes.append(
                f"That removed {lost:,} of the {total:,} {labels.classes[code]} rows of {table.name}. An empty "
                "sentence gives that label away, and no figure here shows it."
            )
    return notes


def read_sentences(table: RawTable, columns: Columns, options: SetOptions) -> tuple[list[str], list[str]]:
    premises = texts(table, columns.premise, options.option("premise_column"))
    return premises, texts(table, columns.hypothesis, options.option("hypothesis_column"))


def read_nli(source: Any, options: SetOptions, own_classes: bool = False) -> NliData:
    """With `own_classes`, the labels need not be NLI's."""
    as_given = open_table(source, options)
    table = with_chosen_paths(as_given, options)
    found, notes = find_columns(table, options)
    premises, hypotheses = read_sentences(table, found, options)
    table.columns[found.label] = texts(table, found.label, options.option("label_column"))
    is_own_task = names_another_task(table, found)
    labels = read_labels(table, found.label, options, own_allowed=own_classes, own_evident=is_own_task)
    if (labels.codes == UNLABELLED).all():
        raise HansError(f"{table.name} has no labels: every row is unlabelled, as in a test file. Use another split.")

    empty = [row for row, pair in enumerate(zip(premises, hypotheses)) if not all(pair)]
    notes += [*labels.notes, *_about_dropping(table, labels, empty, options.option("gold_labels"))]
    notes += _about_rows(table, table.long_rows, "have more fields than the header; the extra ones were not read")
    notes += _about_rows(table, table.short_rows, "have fewer fields than the header; the rest were read as empty")
    if table.lines_above_header:
        notes.append(f"{table.lines_above_header} line(s) above the header of {table.name} were not read.")
    parse_column = table.find(_PARSES)
    parses = None if parse_column is None else list(map(as_text, table.columns[parse_column]))
    labelled = np.setdiff1d(np.flatnonzero(labels.codes != UNLABELLED), empty)
    if not len(labelled):
        raise HansError(f"{table.name} has no row with both sentences and a label. Check the columns.")
    columns = dict(zip(options.columns, map(table.title, found)))
    rows = np.arange(len(table))
    everything = NliData(table.name, premises, hypotheses, labels.codes, parses, as_given, rows, columns)
    return everything.take(labelled)._replace(
        classes=labels.classes,
        dropped=len(table) - len(labelled),
        notes=tuple(notes),
        label_guess=labels.notes,
        meanings=labels.meanings,
    )
