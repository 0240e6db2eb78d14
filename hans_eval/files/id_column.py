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
from hans_scoring import HansError

SPLIT_PREFIX = "(?:dev|test|eval|val|validation)[-_]"  # as in the guids of transformers' processors


def is_pair_id(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(rf"(?i)\s*({SPLIT_PREFIX})?(ex|row|gen\d+-[\w-]*-)\d+\s*", cell))


def is_index(cells: list[Any]) -> bool:
    values = sample(cells)
    different = len(set(map(str, values)))
    return different > 3 and 2 * different > len(values) and all(map(is_whole, values))


def find_id_column(table: Table) -> int | None:
    by_content = [column for column, cells in enumerate(table.columns) if mostly(cells, is_pair_id)]
    named = table.find(PAIR_IDS)
    if by_content:
        return named if named in by_content else by_content[0]
    if named is not None:
        return named
    indexes = {column: key for column, key in enumerate(table.keys) if is_index(table.columns[column])}
    own_names = (c for c, key in indexes.items() if key.endswith(ID_ENDINGS) and key not in ROW_INDEXES)
    if (named := next(own_names, table.find(ROW_INDEXES))) is not None:
        return named
    if len(table.columns) < 2:
        return None
    if table.header is None:
        return 0 if 0 in indexes else None
    for column in filter(indexes.get, indexes):
        numbers = [as_number(cell) or 0 for cell in table.columns[column]]
        if numbers != sorted(numbers) and len(set(numbers)) == len(numbers) >= max(numbers):
            raise HansError(
                f"{table.name}: {table.title(column)} numbers the rows in another order. If it says which pair "
                "each row is, rename it to pairID. If not, remove it."
            )
    unnamed = next((column for column, key in indexes.items() if not key), None)
    if unnamed is None:
        return None
    cells = table.columns[unnamed]
    from_one = as_number(cells[0]) == 1 and list(map(as_number, cells)) == list(range(1, len(cells) + 1))
    return None if from_one else unnamed  # R numbers its rows from 1


def is_unnamed_index(table: Table, column: int) -> bool:
    """Whether ids are only the row labels of a data frame."""
    return table.header is not None and table.keys[column] in ("", "unnamed0") and is_number(table.columns[column][0])
