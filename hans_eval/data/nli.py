"""Any NLI data set, from a file, the Hub or memory, as labelled sentence pairs."""

from __future__ import annotations

import os
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import counted
from hans_eval.data.catalogue.entries import names_in
from hans_eval.data.catalogue.rows import named_table
from hans_eval.data.hub_sets import is_saved_split, load_from_hub
from hans_eval.data.logged_cells import passages_of, read_cells
from hans_eval.data.nli_columns import KNOWN_NAMES, Columns, find_columns, promote_unknown_header
from hans_eval.data.nli_labels import UNLABELLED, read_labels
from hans_eval.data.pairs import Pair, Vocabulary
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.cells import add_path_column, as_text, is_printed, joined_text, mostly, with_objects
from hans_eval.tables.objects import in_memory_table
from hans_eval.tables.raw_table import Expected, RawTable, column_key, is_file
from hans_eval.tables.read_file import open_file, read_table
from hans_scoring import LABELS, Array

_PARSES = (
    "sentence1binaryparse", "binaryparsepremise", "premisebinaryparse", "sentence1parse", "parsepremise",
    "premiseparse",
)  # fmt: skip
TOO_FEW_FIELDS = "fewer fields than the header; the rest were read as empty"
_LIMITS = Expected(size=2 << 30, rows=3_000_000, cells=100_000_000, keys_of_rows=("testCases",))  # deepeval's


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
    vocabulary: Vocabulary = Vocabulary()

    @property
    def is_nli(self) -> bool:
        return self.classes == LABELS

    @property
    def label_names(self) -> list[str]:
        """The names of the labels that occur."""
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


def expected_of_a_set(options: SetOptions, more_names: Iterable[str]) -> Expected:
    chosen = map(str, filter(None, [*options.columns.values(), options.group_column]))
    keys = {column_key(title) for name in chosen for title in (name, name.partition(".")[0])}
    named = {key for key in keys.union(more_names) if key and not key.isdecimal()}
    known = named | KNOWN_NAMES
    return _LIMITS._replace(is_column_name=lambda key: key in known, encoding=options.encoding)


def open_table(source: Any, options: SetOptions, more_names: Iterable[str] = (), has_labels: bool = True) -> RawTable:
    if isinstance(source, RawTable):
        return source
    if names_in(source):
        return named_table(source)
    role = options.role
    name = f"the {role} set"
    if is_saved_split(source):
        name = os.fspath(source)
        source = load_from_hub(source, None, "Save it again.")
    if is_file(source):
        expected = expected_of_a_set(options, more_names)
        read = read_table(open_file(source, expected), expected)
        if has_labels:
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


def texts(table: RawTable, column: int, option: str) -> list[str]:
    """A list of passages is joined. `option` is the one that chooses this column."""
    found = []
    for row, cell in enumerate(with_objects(table.columns[column])):
        try:
            found.append(cell.strip() if isinstance(cell, str) else joined_text(cell))
        except TypeError as error:
            (inner,) = error.args
            problem = f"{table.place(row)}: {table.title(column)} holds the object {quote(inner)}, which is not text."
            if isinstance(inner, Mapping) and inner:
                fullest = max(inner, key=lambda key: len(str(inner[key])))
                path = Choice({option: f"{table.title(column)}.{fullest}"}, "that field is the text")
                raise HansError(problem, choices=[path]) from None
            raise HansError(problem, fix="Turn it into text first.") from None
    return found


def passages_in(table: RawTable, column: int) -> list[tuple[str, ...]]:
    """Among plain premises, one that looks like a printed list is text too."""
    cells = table.columns[column]
    are_printed = mostly(cells, is_printed)

    def read(cell: Any) -> tuple[str, ...]:
        return (cell.strip(),) if isinstance(cell, str) and not are_printed else passages_of(cell)

    return read_cells(table, table.title(column), cells, read)


def about_rows(count: int, what: str, first_place: str) -> str:
    return f"{counted(count, 'row has', 'rows have')} {what} (first: {first_place})."


def _notes_on(table: RawTable, rows: list[int], what: str) -> list[str]:
    return [about_rows(len(rows), what, table.place(rows[0]))] if rows else []


def _about_ragged_rows(table: RawTable) -> list[str]:
    longer = _notes_on(table, table.long_rows, "more fields than the header; the extra ones were not read")
    return longer + _notes_on(table, table.short_rows, TOO_FEW_FIELDS)


def read_sentences(table: RawTable, columns: Columns, options: SetOptions) -> tuple[list[str], list[str]]:
    premises = list(map(" ".join, passages_in(table, columns.premise)))
    return premises, texts(table, columns.hypothesis, options.option("hypothesis_column"))


def read_pairs(as_given: RawTable, options: SetOptions, own_classes: bool = False, usual_ids: bool = False) -> NliData:
    """With `own_classes`, the labels need not be NLI's. With `usual_ids`, the id 0 is entailment unless it is named."""
    table = with_chosen_paths(as_given, options)
    found = find_columns(table, options)
    premises, hypotheses = read_sentences(table, found, options)
    table.columns[found.label] = texts(table, found.label, options.option("label_column"))
    labels = read_labels(table, found, options, own_classes=own_classes, usual_ids=usual_ids)
    if (labels.codes == UNLABELLED).all():
        raise HansError(f"{table.name} has no labels: every row is unlabelled, as in a test file. Use another split.")

    # An empty premise is a pair like any other, as when nothing was retrieved.
    empty = [row for row, hypothesis in enumerate(hypotheses) if not hypothesis]
    notes = _notes_on(table, empty, "no hypothesis, and got dropped")
    notes += _about_ragged_rows(table)
    kept = np.setdiff1d(np.flatnonzero(labels.codes != UNLABELLED), empty)
    if not any(premises[row] for row in kept.tolist()):
        raise HansError(f"{table.name} has no row with both sentences and a label. Check the columns.")
    parse_column = table.find(_PARSES)
    everything = NliData(
        name=table.name,
        premises=premises,
        hypotheses=hypotheses,
        labels=labels.codes,
        parses=None if parse_column is None else list(map(as_text, table.columns[parse_column])),
        table=as_given,
        source_rows=np.arange(len(table)),
        columns=dict(zip(options.columns, map(table.title, found))),
        classes=labels.classes,
        dropped=len(table) - len(kept),
        notes=tuple(notes),
        vocabulary=labels.vocabulary,
    )
    return everything.take(kept)


def read_nli(source: Any, options: SetOptions, own_classes: bool = False) -> NliData:
    table = open_table(source, options)
    return options.advising(lambda settled: read_pairs(table, settled, own_classes))
