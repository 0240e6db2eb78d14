"""Refuse a prediction file whose other columns contradict the pairs that its rows were matched to."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np

from hans_doubts import CLEAR_Z
from hans_errors import HansError, quote
from hans_eval.data.official import is_first_official_pair
from hans_eval.data.pairs import Grouping, PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_layout import Layout, where_else
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.row_matching import Match, holds_the_set, is_row_count, keys_of
from hans_eval.tables.cells import sample
from hans_eval.tables.raw_table import RawTable, column_key, is_blank
from hans_inputs import is_nli_name, read_references
from hans_scoring import ENTAILMENT, Array

_KEEP_THE_ORDER = "Check the ids, or without ids keep the data's order."
_OFFICIAL_LAYOUT = ["pairid", "goldlabel"]  # whose second column holds predictions
_MIN_ROWS_TO_DOUBT_COUNTS = 100
_MOST_CLASSES = 10


def _first_out_of_step(cells: Sequence[Any], truth: Array) -> int | None:
    """However a file writes its gold labels or templates, one value cannot stand for two of the set's."""
    stands_for: dict[str, int] = {}
    rows = enumerate(zip(keys_of(cells), truth.tolist()))
    return next((row for row, (key, true) in rows if key and stands_for.setdefault(key, true) != true), None)


def _refuse_other_values(table: RawTable, column: int, expected: Sequence[Any], fix: str = _KEEP_THE_ORDER) -> None:
    for row, (cell, in_set) in enumerate(zip(table.columns[column], expected)):
        if cell != in_set and not is_blank(cell) and len(set(map(column_key, keys_of([cell, in_set])))) > 1:
            problem = f"the {table.title(column)} is {quote(cell)}, which does not match the data's {quote(in_set)}."
            raise HansError(f"{table.place(row)}: {problem}", fix=fix)


def _check_groups(table: RawTable, strata: Array, grouping: Grouping) -> None:
    for field, names in (("subcase", grouping.names), ("heuristic", grouping.heuristics)):
        column = table.find([field])
        # "Heuristic" can also mean something of the user's own.
        if column is not None and column_key(table.columns[column][0]) in map(column_key, names):
            _refuse_other_values(table, column, [names[stratum] for stratum in strata.tolist()])
    column = table.find(["template"])
    templates = [] if column is None else table.columns[column]
    are_hans_templates = len(set(map(str, templates))) > len(grouping.names)  # fewer would be a prompt's
    if are_hans_templates and (row := _first_out_of_step(templates, strata)) is not None:
        problem = f"the template {quote(templates[row])} is out of step with the data."
        raise HansError(f"{table.place(row)}: {problem}", fix=_KEEP_THE_ORDER)


def _check_sentences(table: RawTable, rows: Array, data: PairSet) -> None:
    fix = f"If these are other pairs, such as the train split, give <data>. {_KEEP_THE_ORDER}"
    for field, names in (("premise", known.PREMISES), ("hypothesis", known.HYPOTHESES)):
        if (column := table.find(names)) is None:
            continue
        if data.at_hand():
            _refuse_other_values(table, column, [getattr(data.pairs[row], field) for row in rows.tolist()], fix)
        elif rows.min() == 0 and not is_first_official_pair(field, column_key(table.columns[column][rows.argmin()])):
            raise HansError(f"{table.place(int(rows.argmin()))}: the {field} does not match that of ex0.", fix=fix)


def _check_gold_column(table: RawTable, column: int, layout: Layout, gold: Array, said: Array, is_chosen: bool) -> None:
    """A label column beside the predictions must be the gold labels, or the predictions once more."""
    cells = table.columns[column]
    counts = Counter(map(str, cells))
    row = _first_out_of_step(cells, gold)
    if row is None and all(map(is_nli_name, counts)):  # ids can mean anything, but these names cannot
        is_wrong = read_references(cells) != gold
        row = int(is_wrong.argmax()) if is_wrong.any() else None
    if row is None or len(counts) == 1:  # test sets have one placeholder
        return
    title = table.title(column)
    if table.keys[column] in known.GOLD or np.count_nonzero(gold == ENTAILMENT) in counts.values():
        problem = f"the gold labels in {title} are out of step with the data by here, at {quote(cells[row])}."
        raise HansError(f"{table.place(row)}: {problem}", fix=_KEEP_THE_ORDER)
    if not is_chosen and _first_out_of_step(cells, said) is not None:
        problem = f"{title} is neither the gold labels nor the predictions in {table.titles(layout.columns)}."
        raise HansError(f"{table.name}: {problem}", fix="Name the predictions with <prediction_column>.")


def _gains_clearly(right: Array, right_before: Array) -> bool:
    """Whether clearly more rows are right than before, by a sign test."""
    return bool(right.sum() - right_before.sum() > CLEAR_Z * np.count_nonzero(right != right_before) ** 0.5)


def _check_not_shuffled_gold(table: RawTable, column: int, gold: Array, said: Array) -> None:
    """Whatever its name, a column can have the gold labels' counts, and fit the predictions far better than they do."""
    if _first_out_of_step(table.columns[column], gold) is None:
        return
    keys = np.array(keys_of(table.columns[column]))
    entailed, said_entailed = gold == ENTAILMENT, said == ENTAILMENT
    for value, count in Counter(keys.tolist()).items():
        fits = (keys == value) == said_entailed
        is_the_prediction = fits.all()
        if count == entailed.sum() and not is_the_prediction and _gains_clearly(fits, entailed == said_entailed):
            problem = f"{table.name}: {table.title(column)} looks like the gold labels, in another order than the data."
            raise HansError(problem, fix=f"{_KEEP_THE_ORDER} If that column holds something else, give <checks=False>.")


def _check_other_labels(
    table: RawTable, layout: Layout, gold: Array, said: Array, by_order: bool, options: ReadOptions
) -> None:
    """Check every column of classes that is not read as the predictions."""
    for column, key in enumerate(table.keys):
        if column in layout.columns or len(set(map(str, sample(table.columns[column])))) > _MOST_CLASSES:
            continue
        if key in known.GOLD or key in known.LABELS_OR_GOLD:
            _check_gold_column(table, column, layout, gold, said, options.prediction_column is not None)
        elif by_order and options.scoring.checks and key not in known.ABOUT_PREDICTIONS:
            _check_not_shuffled_gold(table, column, gold, said)


def _check_not_gold(
    table: RawTable, column: int, rivals: Sequence[int], gold: Array, said: Array, by_order: bool
) -> None:
    """Refuse labels that look like the gold ones, in a column whose name does not say that they are predictions."""
    is_copy = np.array_equal(said, gold) or (_first_out_of_step(table.columns[column], gold) is None and np.ptp(gold))
    has_its_counts = np.count_nonzero(said == ENTAILMENT) == np.count_nonzero(gold == ENTAILMENT)
    if not is_copy and not (by_order and has_its_counts and len(gold) >= _MIN_ROWS_TO_DOUBT_COUNTS):
        return
    title = table.title(column)
    if not rivals and set(table.keys) & set(known.DATA_COLUMNS):
        problem = f"{table.name} holds pairs with their gold labels in {title}, but no predictions."
        raise HansError(problem, fix="Add a column named prediction.")
    problem = f"{table.name}: {title} {'is' if is_copy else 'may be'} a copy of the gold labels."
    fix = (
        "If it truly holds predictions, name it with <prediction_column>, and any other gold ones with <label_column>."
    )
    raise HansError(problem, fix=fix, choices=where_else(table, rivals))


def _check_not_the_gold_column(table: RawTable, column: int, said: Array, gold: Array, data: PairSet) -> None:
    is_gold_column = data.origin and holds_the_set(table, data) and table.title(column) == data.origin.columns["label"]
    if is_gold_column and np.array_equal(said, gold):
        problem = f"{table.name}: {table.title(column)} would be both the gold labels and the predictions."
        raise HansError(
            problem, fix="Name the gold labels with <label_column>, or the predictions with <prediction_column>."
        )


def _check_count_is_a_key(table: RawTable, column: int, said: Array, rows: Array, data: PairSet) -> None:
    """A script may have numbered its predictions anew, under the name of the set's key."""
    if _gains_clearly(said == data.gold, said == data.gold[rows]):
        problem = f"{table.name} fits the gold labels far better in its own order than joined by {table.title(column)}."
        raise HansError(problem, fix="If that column only counts the rows, remove it. If not, give <checks=False>.")


def check(table: RawTable, layout: Layout, said: Array, match: Match, data: PairSet, options: ReadOptions) -> None:
    """Each row of the table has a pair, and a two-way prediction in `said`."""
    rows = match.rows
    source_rows = (data.origin.rows[rows] if data.origin else rows).tolist()
    for column, set_cells in match.shared.items():
        _refuse_other_values(table, column, [set_cells[row] for row in source_rows])
    if data.grouping.heuristics:
        _check_groups(table, data.strata[rows], data.grouping)
    _check_sentences(table, rows, data)
    if layout.labels is not None and table.keys != _OFFICIAL_LAYOUT:
        is_advised = options.is_advice and options.prediction_column is not None
        if is_advised or not layout.is_named:
            _check_not_gold(table, layout.labels, layout.rivals, data.gold[rows], said, match.is_by_order)
        _check_not_the_gold_column(table, layout.labels, said, data.gold[rows], data)
    _check_other_labels(table, layout, data.gold[rows], said, match.is_by_order, options)
    is_joined_by_default = len(match.columns) == 1 and match.columns[0] in match.shared and options.id_column is None
    if (
        is_joined_by_default
        and options.scoring.checks
        and len(rows) == len(data)
        and is_row_count(table, *match.columns)
    ):
        _check_count_is_a_key(table, match.columns[0], said, rows, data)
