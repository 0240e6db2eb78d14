"""From rows to a table: find the header below any titles."""

import re
from collections.abc import Iterable, Sequence
from itertools import zip_longest
from typing import Any

from hans_eval.tables.table import MAX_COLUMNS, Expected, RawTable, column_key, is_blank

# How far down the header may be, below titles and export details.
HEADER_SEARCH_ROWS = 20


def count_names(cells: Iterable[object], expected: Expected) -> int:
    keys = {column_key(cell) for cell in cells if isinstance(cell, str) and len(cell) < 80}
    return sum(map(expected.is_column_name, keys))


def find_header(rows: Sequence[Sequence[object]], expected: Expected) -> int | None:
    """The row near the top with the most known column names. Of equals, the fullest and then the first."""
    top = rows[:HEADER_SEARCH_ROWS]
    merits = [(count_names(row, expected), sum(not is_blank(cell) for cell in row)) for row in top]
    return merits.index(max(merits)) if merits and max(merits)[0] else None


def _has_row_names(rows: Sequence[Sequence[Any]], named: int) -> bool:
    """R numbers its rows from 1, in a first column that its header leaves out."""
    numbered = all(
        len(row) == named + 1 and not is_blank(row[-1]) and re.fullmatch(r"[1-9]\d*", str(row[0])) for row in rows
    )
    return numbered and len({row[0] for row in rows}) == len(rows)


def from_rows(name: str, rows: Iterable[tuple[int, Sequence[Any]]], unit: str, expected: Expected) -> RawTable:
    """Build a table from numbered rows, without blank rows and titles."""
    numbered: list[tuple[int, Sequence[Any]]] = []
    seen = 0
    for number, row in rows:
        seen += len(row) or 1
        if seen > expected.cells or len(numbered) > expected.rows or len(row) > MAX_COLUMNS:
            expected.check_cells(name, seen)
            expected.check_shape(name, len(numbered), 1 if all(map(is_blank, row)) else len(row))
        if not all(map(is_blank, row)):
            numbered.append((number, row))
    at = find_header([row for _, row in numbered[:HEADER_SEARCH_ROWS]], expected)
    header = None if at is None else list(numbered[at][1])
    numbered = numbered if at is None else numbered[at + 1 :]
    if not numbered:
        return RawTable(name, header, [])
    cells = [row for _, row in numbered]
    if header and _has_row_names(cells, len(header)):
        header = ["", *header]
    widths = [len(row) for row in cells[: 3 * HEADER_SEARCH_ROWS]]
    width = max(widths, key=widths.count) if header is None else len(header)
    expected.check_shape(name, len(cells), width)
    columns = [list(column) for column in zip_longest(*(row[:width] for row in cells), fillvalue="")]
    columns += [[""] * len(cells) for _ in range(width - len(columns))]
    table = RawTable(name, header, columns, [number for number, _ in numbered], unit)
    table.long_rows = [i for i, row in enumerate(cells) if len(row) > width and not all(map(is_blank, row[width:]))]
    table.short_rows = [i for i, row in enumerate(cells) if len(row) < width]
    table.lines_above_header = at or 0
    return table
