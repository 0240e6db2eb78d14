"""A user's own set, as far as a saved run remembers it: the ids, gold labels and groups of its rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hans_eval.data.catalogue.entries import entries
from hans_eval.data.custom import groups_in
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data
from hans_eval.runs.run_file import (
    CONTRAST_COLUMN,
    GOLD_COLUMN,
    GROUP_COLUMN,
    HASH_COLUMN,
    ROW_COLUMN,
    WORD_SCORE_COLUMNS,
    Provenance,
)
from hans_eval.tables.cells import as_number, as_text
from hans_eval.tables.raw_table import RawTable, column_key, is_blank
from hans_eval.tables.write_rows import unguarded
from hans_inputs import parse_label
from hans_scoring import LABELS, NON_ENTAILMENT, TWO_WAY, Array


class Edits(NamedTuple):
    """How a set differs from what a saved run remembers of it. Its sentences are the same."""

    labels: int  # of the saved pairs, how many have another gold label
    groups: bool
    tag: bool  # which a corrected label changes, also outside the saved pairs


def could_be_corrections(differs: Array) -> bool:
    """Where half of the gold labels differ, they were misread."""
    return bool(differs.mean() < 0.5)


def _remembered(table: RawTable) -> RawTable | None:
    """A row for each pair, in the set's order. None for a run that remembers no set."""
    ids, gold, positions = (table.find([column_key(name)]) for name in ("pairID", GOLD_COLUMN, ROW_COLUMN))
    if ids is None or gold is None or positions is None or is_blank(table.columns[gold][0]):
        return None
    first_rows = {cell: row for row, cell in reversed(list(enumerate(table.columns[ids])))}
    rows = sorted(first_rows.values(), key=lambda row: as_number(table.columns[positions][row]) or 0)
    columns = {"premise": ["?"] * len(rows), "hypothesis": ["?"] * len(rows)}
    names = (GROUP_COLUMN, CONTRAST_COLUMN, HASH_COLUMN, *WORD_SCORE_COLUMNS)
    optional = {name: table.find([column_key(name)]) for name in names}
    for name, column in {"pairID": ids, "label": gold, ROW_COLUMN: positions, **optional}.items():
        columns[name] = ["" if column is None else unguarded(as_text(table.columns[column][row])) for row in rows]
    numbers = [table.numbers[row] for row in rows]
    return RawTable(table.name, list(columns), list(columns.values()), numbers, table.unit)


def _cells(remembered: RawTable, name: str) -> list[str]:
    return list(remembered.columns[remembered.keys.index(column_key(name))])


def _rows_in(whole: PairSet, remembered: RawTable, provenance: Provenance) -> list[int] | None:
    """Where the saved pairs are. None unless the set still has their sentences in those places."""
    rows = [int(as_number(cell) or 0) for cell in _cells(remembered, ROW_COLUMN)]
    is_complete = provenance.sample or provenance.chosen_groups or provenance.pairs == len(whole)
    if whole.origin is None or not is_complete or min(rows) < 0 or max(rows) >= len(whole):
        return None
    has_its_sentences = [whole.pair_hashes[row] for row in rows] == _cells(remembered, HASH_COLUMN)
    return rows if whole.tag == provenance.data or has_its_sentences else None


def _differ(whole: PairSet, rows: Sequence[int], remembered: RawTable) -> Array:
    """For each saved pair, whether its gold label is now another."""
    saved = np.array([parse_label(cell) or 0 for cell in _cells(remembered, "label")])
    now = whole.finest_gold[list(rows)]
    are_both_three_way = NON_ENTAILMENT not in saved and NON_ENTAILMENT not in now
    return np.asarray(now != saved if are_both_three_way else TWO_WAY[now] != TWO_WAY[saved])


def _groups_now(whole: PairSet, provenance: Provenance) -> list[str] | None:
    """Of each pair: by the column that the set is grouped by, or else by the one that the run was."""
    if whole.grouping.groups:
        return [whole.grouping.names[stratum] for stratum in whole.strata.tolist()]
    return groups_in(whole.origin, provenance.group_column) if whole.origin and provenance.group_column else None


def edits_since(table: RawTable, provenance: Provenance, whole: PairSet | None) -> Edits | None:
    """How the set differs from what the run remembers. None if it is another set, or the run remembers none."""
    remembered = None if whole is None else _remembered(table)
    if whole is None or remembered is None or (rows := _rows_in(whole, remembered, provenance)) is None:
        return None
    differs = _differ(whole, rows, remembered)
    if whole.tag != provenance.data and not could_be_corrections(differs):
        return None
    groups = _groups_now(whole, provenance)
    is_regrouped = groups is not None and [groups[row] for row in rows] != _cells(remembered, GROUP_COLUMN)
    return Edits(int(differs.sum()), is_regrouped, whole.tag != provenance.data)


def saved_set(table: RawTable, provenance: Provenance, whole: PairSet | None) -> PairSet | None:
    """None for a run that remembers none. `whole` is the set as it is now, if it is at hand. It overrules the run."""
    remembered = _remembered(table)
    if remembered is None:
        return None
    if whole is None:
        return _without_text(remembered, provenance)
    if (rows := _rows_in(whole, remembered, provenance)) is None:
        return None
    assert whole.origin is not None
    remembered.set_column("label", [LABELS[label] for label in whole.finest_gold[rows]])
    if groups := _groups_now(whole, provenance):
        remembered.set_column(GROUP_COLUMN, [groups[row] for row in rows])
    group_column = whole.group_column or provenance.group_column
    data = _as_set(remembered, whole.three_way is not None, whole.origin.columns, group_column)
    assert data.origin is not None
    pairs = [
        whole.pairs[row]._replace(subcase=pair.subcase, pair_id=pair.pair_id) for row, pair in zip(rows, data.pairs)
    ]
    return replace(
        data,
        load=pairs.copy,
        known_digest=whole.digest,
        origin=data.origin._replace(name=whole.origin.name, vocabulary=whole.vocabulary),
        twins=whole.twins and whole.twins.take(rows),
        entry=whole.entry,
        given_name=whole.given_name,
    )


def _as_set(remembered: RawTable, has_three_labels: bool, columns: Mapping[str, str], group_column: str) -> PairSet:
    labels = "entailment,neutral,contradiction" if has_three_labels else None
    data = open_data(remembered, SetOptions(group_column=GROUP_COLUMN, gold_labels=labels))
    assert data.origin is not None
    columns = {**columns, "group": group_column} if group_column else columns
    return replace(data, origin=data.origin._replace(columns=columns, keys={}), is_saved_part=True)


def _without_text(remembered: RawTable, provenance: Provenance) -> PairSet:
    columns = {"label": f"the saved run's {GOLD_COLUMN}"}
    data = _as_set(remembered, provenance.has_three_labels, columns, provenance.group_column)
    assert data.origin is not None
    pairs = [pair._replace(premise="", hypothesis="") for pair in data.pairs]
    scores = np.array([list(map(as_number, _cells(remembered, name))) for name in WORD_SCORE_COLUMNS], float)
    return replace(
        data,
        load=pairs.copy,
        known_digest=provenance.data.partition("@")[2],
        known_word_scores=None if np.isnan(scores).any() else scores,
        known_hashes=_cells(remembered, HASH_COLUMN),
        origin=data.origin._replace(name=provenance.data_name),
        has_text=False,
        entry=entries().get(provenance.named_set),
        given_name=provenance.set_name,
    )
