"""Tell titles and unknown headers from the first rows of predictions."""

from __future__ import annotations

from typing import Any

from hans_eval.files.cells import (
    as_number,
    is_label_name,
    is_number,
    is_score_row,
    is_whole,
)
from hans_eval.files.id_column import is_pair_id
from hans_eval.files.table import HEADER_SEARCH_ROWS, Table, is_blank


def _is_data(cell: Any) -> bool:
    return any(test(cell) for test in (is_label_name, is_number, is_score_row, is_pair_id))


def _drop_titles(table: Table) -> None:
    """A title starts with words, and fills fewer cells than the rows below it."""
    for _ in range(min(HEADER_SEARCH_ROWS, len(table) - 1)):
        first, last = (sum(not is_blank(cells[row]) for cells in table.columns) for row in (0, -1))
        if first >= last or is_blank(corner := table.columns[0][0]) or _is_data(corner):
            return
        table.drop_first_row()


def settle_header(table: Table) -> None:
    """Recognise a header that has no known name in it: label names, pandas' 0,1,2, or a user's own."""
    if table.header is not None or len(table) < 2 or table.unit == "item":
        return
    _drop_titles(table)
    if len(table) < 2:
        return
    first, second = ([cells[row] for cells in table.columns] for row in (0, 1))
    named = [(cell, below) for cell, below in zip(first, second) if not is_blank(cell)]
    if [as_number(cell) for cell, _ in named] == list(range(len(named))):
        over_data = not all(is_whole(below) for _, below in named) and (len(named) > 1 or not is_number(named[0][1]))
        is_header = isinstance(first[-1], (str, int)) and (over_data or is_blank(first[0]))
    elif len(named) > 1 and all(is_label_name(cell) and is_number(below) for cell, below in named):
        is_header = True
    else:
        is_header = bool(named) and not any(_is_data(cell) for cell, _ in named)
    if is_header:
        table.promote_first_row()
