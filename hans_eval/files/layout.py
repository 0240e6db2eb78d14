"""Work out which columns of a prediction file hold the labels and the scores."""

from __future__ import annotations

import re
from typing import NamedTuple

from hans_eval.files.cells import (
    as_number,
    holds_fractions,
    holds_labels,
    holds_names,
    is_label_name,
    is_number,
    is_score_row,
    is_whole,
    mostly,
    sample,
)
from hans_eval.files.column_names import (
    DATA_COLUMNS,
    GOLD,
    LABELS_OR_GOLD,
    PREDICTIONS,
    ROW_INDEXES,
    SCORE_ROWS,
    VERDICTS,
    score_name,
)
from hans_eval.files.id_column import find_id_column, is_index
from hans_eval.files.table import Table, column_key
from hans_scoring import MAX_CLASSES, HansError, parse_label

OPTION = "--prediction-column (prediction_column= in Python)"
_TRUTH_VALUES = ("true", "false", "yes", "no", "0", "1")


class Layout(NamedTuple):
    ids: int | None
    labels: int | None
    scores: list[int]  # one column for each class, or one column of whole rows
    score_names: list[str] | None = None
    may_be_gold: bool = False  # nothing in the name of `labels` says that it holds predictions


def _score_columns(table: Table) -> tuple[list[int], list[str] | None]:
    """Columns such as p_entailment, p_neutral or logit_0, logit_1, with the labels that they name."""
    families: dict[tuple[str, str], dict[int, str]] = {}
    for column, key in enumerate(table.keys):
        if (found := score_name(key)) and mostly(table.columns[column], is_number):
            families.setdefault(found[0], {})[column] = found[1]
    for family in sorted(families.values(), key=len, reverse=True):
        names = list(family.values())
        if len(names) > 1 and all(name.isdecimal() for name in names):
            if all(holds_labels(table.columns[column]) for column in family) and not _are_whole_scores(
                table, list(family)
            ):
                continue
            return sorted(family, key=family.__getitem__), None
        if len(names) > 1 and not any(name.isdecimal() for name in names):
            return list(family), names
        if names[0].startswith("entail") and parse_label(names[0]) is not None:
            return list(family), names
    rows = table.find(SCORE_ROWS)
    return ([rows] if rows is not None and mostly(table.columns[rows], is_score_row) else []), None


def _are_whole_scores(table: Table, columns: list[int]) -> bool:
    """Whole numbers are scores if they are one-hot, or if no column could be class ids."""
    values = [[as_number(cell) or 0 for cell in table.columns[column]] for column in columns]
    first, *others = {tuple(sorted(row)) for row in zip(*values)}
    if not others:
        return bool(first[-1] > first[-2])
    return len(columns) == MAX_CLASSES and not any(len(seen) > 1 and seen <= {0, 1, 2} for seen in map(set, values))


def open_columns(table: Table, ids: int | None) -> list[int]:
    """The columns that could hold predictions, since they are not known to hold something else."""
    rest = [
        column
        for column, (key, cells) in enumerate(zip(table.keys, table.columns))
        if column != ids
        and sample(cells)
        and key not in (*GOLD, *VERDICTS, *DATA_COLUMNS, *ROW_INDEXES)
        and not key.endswith("correct")
        and "parse" not in key.replace("parsed", "")
        and not (key == "score" and holds_labels(cells) and not holds_fractions(cells))
    ]
    return [column for column in rest if not is_index(table.columns[column])] or rest


def _by_content(table: Table, ids: int | None) -> Layout:
    rest = open_columns(table, ids)
    if len(rest) == 1:
        layout = _single(table, ids, rest[0])
        return layout._replace(may_be_gold=layout.labels is not None)
    names = [column for column in rest if mostly(table.columns[column], is_label_name)]
    numeric = [column for column in rest if mostly(table.columns[column], is_number)]
    fractional = [column for column in numeric if holds_fractions(table.columns[column])]
    if len(names) == 1 and numeric == fractional:
        return _single(table, ids, names[0])._replace(may_be_gold=True)
    # A header that says nothing known about its numbers could just as well mean loss and confidence.
    if table.header is None and rest and numeric == rest and (numeric == fractional or _are_whole_scores(table, rest)):
        return Layout(ids, None, rest)
    if not names and not numeric:
        raise HansError(
            f"{table.name} holds no predictions. Its columns are: {table.titles()}. Add one named prediction."
        )
    raise HansError(
        f"{table.name}: cannot tell where the predictions are among {table.titles(sorted(names + numeric))}. "
        f"Give {OPTION} one column's name or number, or the score columns separated by commas."
    )


def _single(table: Table, ids: int | None, column: int) -> Layout:
    cells = table.columns[column]
    if mostly(cells, is_score_row):
        return Layout(ids, None, [column])
    says_no = re.search("(?:non|not)entail|contradict|neutral", table.keys[column])
    if says_no and (holds_fractions(cells) or mostly(cells, lambda cell: column_key(cell) in _TRUTH_VALUES)):
        raise HansError(
            f"{table.name}: {table.title(column)} is named for another label than entailment. Turn it into "
            "label names or P(entailment), in a column named prediction."
        )
    return Layout(ids, column, [])


def _names_for(table: Table, labels: int) -> int:
    """Where a file has its predictions as ids and again as names, the names, which need no label order."""
    ids = table.columns[labels]
    for column, (key, cells) in enumerate(zip(table.keys, table.columns)):
        if key in PREDICTIONS and mostly(ids, is_whole) and holds_names(cells):
            both = set(zip(map(str, ids), map(str, cells)))
            if len(both) == len(dict(both)):
                return column
    return labels


def find_layout(table: Table, prediction_column: str | None) -> Layout:
    ids = find_id_column(table)
    scores, names = _score_columns(table)
    if prediction_column is not None:
        parts = [prediction_column] if prediction_column in (table.header or ()) else prediction_column.split(",")
        chosen = [table.choose(part.strip(), OPTION) for part in parts]
        ids = None if ids in chosen else ids
        if len(chosen) == 1:
            return _single(table, ids, chosen[0])
        named = names and set(chosen) <= set(scores)
        return Layout(ids, None, chosen, [(names or [])[scores.index(c)] for c in chosen] if named else None)
    if (labels := table.find(PREDICTIONS)) is not None:
        labels = _names_for(table, labels)
        layout = _single(table, ids, labels)
        return layout if layout.scores else Layout(ids, labels, scores, names)
    if scores:
        return Layout(ids, None, scores, names)
    if (labels := table.find(LABELS_OR_GOLD)) is not None:
        return Layout(ids, labels, [], may_be_gold=True)
    return _by_content(table, ids)
