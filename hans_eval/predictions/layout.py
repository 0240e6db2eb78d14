"""Work out which columns of a prediction file hold the labels and the scores."""

import re
from typing import NamedTuple

from hans_errors import HansError
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import (
    holds_labels,
    is_index,
    is_label_name,
    is_score_row,
    is_truth_value,
    score_name,
)
from hans_eval.tables.cells import as_number, holds_fractions, is_number, mostly, sample
from hans_eval.tables.table import RawTable
from hans_inputs import parse_label
from hans_scoring import MAX_CLASSES


class Layout(NamedTuple):
    ids: int | None
    labels: int | None
    scores: list[int]  # one column for each class, or one column of whole rows
    score_names: list[str] | None = None  # labels, or for one probability also a class id
    may_be_gold: bool = False  # nothing in the name of `labels` says that it holds predictions

    @property
    def single_score(self) -> str | None:
        return self.score_names[0] if self.score_names and len(self.score_names) == 1 else None

    @property
    def prediction_columns(self) -> list[int]:
        return self.scores if self.labels is None else [self.labels, *self.scores]


def _score_columns(table: RawTable) -> tuple[list[int], list[str] | None]:
    """Columns such as p_entailment, p_neutral or logit_0, logit_1, with the labels that they name."""
    families: dict[tuple[str, str], dict[int, str]] = {}
    for column, key in enumerate(table.keys):
        if (found := score_name(key)) and mostly(table.columns[column], is_number):
            families.setdefault(found[0], {})[column] = found[1]
    for family in sorted(families.values(), key=len, reverse=True):
        names = list(family.values())
        if len(names) > 1 and all(name.isdecimal() for name in names):
            could_be_ids = all(holds_labels(table.columns[column]) for column in family)
            if could_be_ids and not _are_whole_scores(table, list(family)):
                continue
            return sorted(family, key=family.__getitem__), None
        if len(names) > 1 and not any(name.isdecimal() for name in names):
            return list(family), names
        if names[0].startswith("entail") and parse_label(names[0]) is not None:
            return list(family), names
    rows = table.find(known.SCORE_ROWS)
    return ([rows] if rows is not None and mostly(table.columns[rows], is_score_row) else []), None


def has_scores(table: RawTable) -> bool:
    return bool(_score_columns(table)[0])


def _are_whole_scores(table: RawTable, columns: list[int]) -> bool:
    """Whole numbers are scores if they are one-hot, or if no column could be class ids."""
    values = [[as_number(cell) or 0 for cell in table.columns[column]] for column in columns]
    first, *others = {tuple(sorted(row)) for row in zip(*values)}
    if not others:
        return bool(first[-1] > first[-2])
    return len(columns) == MAX_CLASSES and not any(len(seen) > 1 and seen <= {0, 1, 2} for seen in map(set, values))


def open_columns(table: RawTable, ids: int | None) -> list[int]:
    """The columns that could hold predictions, since they are not known to hold something else."""
    rest = [
        column
        for column, (key, cells) in enumerate(zip(table.keys, table.columns))
        if column != ids
        and sample(cells)
        and key not in (*known.GOLD, *known.VERDICTS, *known.DATA_COLUMNS, *known.ROW_INDEXES)
        and not key.endswith("correct")
        and "parse" not in key.replace("parsed", "")
        and not (key == "score" and holds_labels(cells) and not holds_fractions(cells))
    ]
    return [column for column in rest if not is_index(table.columns[column])] or rest


def _by_content(table: RawTable, ids: int | None) -> Layout:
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
    may_be_scores = table.header is None and 0 < len(rest) <= MAX_CLASSES and numeric == rest
    if may_be_scores and (numeric == fractional or _are_whole_scores(table, rest)):
        return Layout(ids, None, rest)
    if not names and not numeric:
        problem = f"{table.name} holds no predictions. Its columns are: {table.titles()}."
        raise HansError(problem, fix="Add one named prediction.")
    problem = f"{table.name}: cannot tell where the predictions are among {table.titles(sorted(names + numeric))}."
    fix = "Give <prediction_column> one column's name or number, or the score columns separated by commas."
    raise HansError(problem, fix=fix)


def _single(table: RawTable, ids: int | None, column: int) -> Layout:
    cells = table.columns[column]
    named = score_name(table.keys[column])
    if mostly(cells, is_score_row):
        return Layout(ids, None, [column])
    if named and holds_fractions(cells) and (any(named[0]) or not named[1].isdecimal()):
        return Layout(ids, None, [column], [named[1]])
    says_no = re.search("(?:non|not)entail|contradict|neutral|(?:not|un)support|refute|hallucinat", table.keys[column])
    if says_no and (holds_fractions(cells) or mostly(cells, is_truth_value)):
        problem = f"{table.name}: {table.title(column)} is named for another label than entailment."
        raise HansError(problem, fix="Turn it into label names or P(entailment), in a column named prediction.")
    return Layout(ids, column, [])


def find_layout(table: RawTable, ids: int | None, prediction_column: str | None) -> Layout:
    scores, names = _score_columns(table)
    if prediction_column is not None:
        parts = [prediction_column] if prediction_column in (table.header or ()) else prediction_column.split(",")
        chosen = [table.choose(part.strip(), "prediction_column") for part in parts]
        ids = None if ids in chosen else ids
        if len(chosen) == 1:
            return _single(table, ids, chosen[0])
        named = names and set(chosen) <= set(scores)
        return Layout(ids, None, chosen, [(names or [])[scores.index(c)] for c in chosen] if named else None)
    if (labels := table.find(known.PREDICTIONS)) is not None:
        layout = _single(table, ids, labels)
        return layout if layout.scores else Layout(ids, labels, scores, names)
    if scores:
        return Layout(ids, None, scores, names)
    if (labels := table.find(known.LABELS_OR_GOLD)) is not None:
        return Layout(ids, labels, [], may_be_gold=True)
    return _by_content(table, ids)
