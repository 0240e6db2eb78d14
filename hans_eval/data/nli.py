"""Any NLI data set, from a file, the Hub or memory, as labelled sentence pairs."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.data.nli_columns import KNOWN_NAMES, find_columns, names_another_task, promote_unknown_header
from hans_eval.data.nli_labels import UNLABELLED, Labels, read_labels
from hans_eval.data.pairs import Pair
from hans_eval.tables.cells import as_text
from hans_eval.tables.in_memory import in_memory_table
from hans_eval.tables.read_file import open_file, read_table
from hans_eval.tables.table import Expected, RawTable, column_key, is_file
from hans_scoring import LABELS, Array

_PARSES = (
    "sentence1binaryparse", "binaryparsepremise", "premisebinaryparse", "sentence1parse", "parsepremise",
    "premiseparse",
)  # fmt: skip
_FILE_ENDINGS = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|bz2|xz|zip|parquet|arrow|xlsx?)$")
EVAL_SPLITS = ("validation", "dev", "validation_matched")
_MAX_USUAL_UNLABELLED_SHARE = 0.1


class NliOptions(NamedTuple):
    """How to read a data set, where its own names do not say."""

    premise_column: str | None = None
    hypothesis_column: str | None = None
    label_column: str | None = None
    id_names: tuple[str, ...] | None = None
    for_audit: bool = True  # other commands need NLI's labels, and have no such options for messages to name

    @property
    def columns(self) -> dict[str, str | None]:
        return {"premise": self.premise_column, "hypothesis": self.hypothesis_column, "label": self.label_column}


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
    looks_like_one = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) and not _FILE_ENDINGS.search(name)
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


def open_table(source: Any, role: str, options: NliOptions, more_names: Iterable[str] = ()) -> RawTable:
    if isinstance(source, RawTable):
        return source
    name = f"the {role} set"
    if is_saved_split(source):
        name = os.fspath(source)
        source = _load(source, None, "Save it again.")
    if is_file(source):
        named = {key for key in map(column_key, options.columns.values()) if key and not key.isdecimal()}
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


def sentences(table: RawTable, column: int) -> list[str]:
    """FEVER's evidence can be a list of sentences."""

    def text(cell: Any) -> str:
        return " ".join(filter(None, map(text, cell))) if isinstance(cell, (list, tuple)) else as_text(cell)

    return list(map(text, table.columns[column]))


def _about_rows(table: RawTable, rows: list[int], what: str) -> list[str]:
    return [f"{len(rows):,} row(s) {what} (first: {table.place(rows[0])})."] if rows else []


def _about_dropping(table: RawTable, labels: Labels, empty: list[int]) -> list[str]:
    codes = labels.codes
    notes = []
    if (unlabelled := float(np.mean(codes == UNLABELLED))) > _MAX_USUAL_UNLABELLED_SHARE:
        problem = f"{unlabelled:.0%} of the rows of {table.name} have no label, and were dropped."
        notes.append(f"{problem} If -1, - or none is a class there, give it a label name.")
    notes += _about_rows(table, empty, "lack a sentence, and were dropped")
    for code, lost in zip(*np.unique(codes[empty], return_counts=True)):
        if code != UNLABELLED and 2 * lost > (total := int((codes == code).sum())) > 1:
            notes.append(
                f"That removed {lost:,} of the {total:,} {labels.classes[code]} rows of {table.name}. An empty "
                "sentence gives that label away, and no figure here shows it."
            )
    return notes


def read_nli(source: Any, role: str, options: NliOptions) -> NliData:
    table = open_table(source, role, options)
    found, notes = find_columns(table, options.columns, options.for_audit)
    premises, hypotheses = sentences(table, found.premise), sentences(table, found.hypothesis)
    is_own_task = names_another_task(table, found)
    labels = read_labels(table, found.label, options.id_names, own_allowed=options.for_audit, own_evident=is_own_task)
    if (labels.codes == UNLABELLED).all():
        raise HansError(f"{table.name} has no labels: every row is unlabelled, as in a test file. Use another split.")

    empty = [row for row, pair in enumerate(zip(premises, hypotheses)) if not all(pair)]
    notes += [*labels.notes, *_about_dropping(table, labels, empty)]
    notes += _about_rows(table, table.long_rows, "have more fields than the header; the extra ones were not read")
    notes += _about_rows(table, table.short_rows, "have fewer fields than the header; the rest were read as empty")
    if table.lines_above_header:
        notes.append(f"{table.lines_above_header} line(s) above the header of {table.name} were not read.")
    parse_column = table.find(_PARSES)
    parses = None if parse_column is None else sentences(table, parse_column)
    labelled = np.setdiff1d(np.flatnonzero(labels.codes != UNLABELLED), empty)
    if not len(labelled):
        raise HansError(f"{table.name} has no row with both sentences and a label. Check the columns.")
    columns = dict(zip(options.columns, map(table.title, found)))
    everything = NliData(table.name, premises, hypotheses, labels.codes, parses, table, np.arange(len(table)), columns)
    return everything.take(labelled)._replace(
        classes=labels.classes, dropped=len(table) - len(labelled), notes=tuple(notes), label_guess=labels.notes
    )
