"""Find the column of a prediction file that says which pair each row is."""

from __future__ import annotations

import re
from typing import Any

from hans_eval.files.cells import (
    as_number,
    is_number,
    is_whole,
    mostly,
    sample,
)
from hans_eval.files.column_names import (
    ID_ENDINGS,
    PAIR_IDS,
    ROW_INDEXES,
)
from hans_eval.files.table import Table
from hans_scoring import MAX_CLASSES, HansError

SPLIT_PREFIX = "(?:dev|test|eval|val|validation)[-_]"  # as in the guids of transformers' processors
_NUMBERED = re.compile(r"\s*[A-Za-z_-]{0,40}(\d{1,9})(?:\.0)?\s*")
_UNNAMED = ("", "unnamed0")


def is_pair_id(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(rf"(?i)\s*({SPLIT_PREFIX})?(ex|row|gen\d+-[\w-]*-)\d+\s*", cell))


def is_index(cells: list[Any]) -> bool:
    values = sample(cells)
    different = len(set(map(str, values)))
    return different > 3 and 2 * different > len(values) and all(map(is_whole, values))


def _row_numbers(cells: list[Any]) -> list[int] | None:
    """The numbers in a column such as 7 or request-7, if they count all the rows."""
    if not all(_NUMBERED.fullmatch(str(cell)) for cell in sample(cells)) or len(cells) <= MAX_CLASSES:
        return None
    numbers = [int(match[1]) if (match := _NUMBERED.fullmatch(str(cell))) else -1 for cell in cells]
    return numbers if len(set(numbers)) == len(numbers) >= max(numbers) else None


def _refuse_other_orders(table: Table, ids: int | None) -> None:
    """A plain count of the rows would hide that another column has the real ids."""
    for column, key in enumerate(table.keys):
        numbers = (
            _row_numbers(table.columns[column]) if column != ids and (key not in _UNNAMED or not table.header) else None
        )
        if numbers and numbers != sorted(numbers) and (ids is None or numbers != _row_numbers(table.columns[ids])):
            raise HansError(
                f"{table.name}: {table.title(column)} numbers the rows in another order. Put the numbers that "
                "say which pair each row is in a column named pairID, or remove this one."
            )


def _row_index(table: Table) -> int | None:
    indexes = {column: key for column, key in enumerate(table.keys) if is_index(table.columns[column])}
    own_names = (c for c, key in indexes.items() if key.endswith(ID_ENDINGS) and key not in ROW_INDEXES)
    if (named := next(own_names, table.find(ROW_INDEXES))) is not None:
        return named
    if len(table.columns) < 2:
        return None
    if table.header is None:
        return 0 if 0 in indexes else None
    unnamed = next((column for column, key in indexes.items() if not key), None)
    if unnamed is None:
        return None
    cells = table.columns[unnamed]
    from_one = as_number(cells[0]) == 1 and list(map(as_number, cells)) == list(range(1, len(cells) + 1))
    return None if from_one else unnamed  # R numbers its rows from 1


def find_id_column(table: Table) -> int | None:
    by_content = [column for column, cells in enumerate(table.columns) if mostly(cells, is_pair_id)]
    named = table.find(PAIR_IDS)
    if by_content:
        return named if named in by_content else by_content[0]
    ids = _row_index(table) if named is None else named
    if ids is None or not is_called_pair_id(table, ids):
        _refuse_other_orders(table, ids)
    return ids


def is_called_pair_id(table: Table, column: int) -> bool:
    return table.keys[column].startswith("pairid")


def is_unnamed_index(table: Table, column: int) -> bool:
    """Whether ids are only the row labels of a data frame."""
    return table.header is not None and table.keys[column] in _UNNAMED and is_number(table.columns[column][0])
