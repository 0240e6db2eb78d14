"""What raw cells hold: numbers, text, keys, and nested records with their dotted paths."""

import ast
import datetime
import json
import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from numbers import Number
from typing import Any

from hans_eval.tables.raw_table import RawTable, is_blank

ABSENT: Any = object()
MAX_DEPTH = 200  # of lists and records in each other: whatever walks them stays within Python's stack

# Enough rows to tell what a column is. Every row is still validated when it is read.
_SAMPLE_ROWS = 200
_MAX_NUMBER_LENGTH = 1000
_PRINTED = re.compile(r"""\s*(?:\[\s*[\[\]{'"]|\[\s*-?\d[\d.e-]*,|\{\s*['"])""")
_STRING = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'""")
_PLAIN_VALUES = (str, Number, datetime.date, datetime.time)


def as_number(cell: Any) -> float | None:
    try:
        if isinstance(cell, str) and len(cell) <= _MAX_NUMBER_LENGTH:
            return float(cell.replace(",", ".").replace("\u2212", "-").replace("_", " "))
        return float(cell) if isinstance(cell, (int, float)) and not isinstance(cell, bool) else None
    except (ValueError, OverflowError):
        return None


def is_number(cell: Any) -> bool:
    return as_number(cell) is not None


def is_whole(cell: Any) -> bool:
    number = as_number(cell)
    return number is not None and number.is_integer()


def sample(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells[:: max(1, len(cells) // _SAMPLE_ROWS)] if not is_blank(cell)]


def mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    chosen = sample(cells)
    return 2 * sum(map(test, chosen)) > len(chosen)


def holds_fractions(cells: Sequence[Any]) -> bool:
    return mostly(cells, is_number) and any((as_number(cell) or 0) % 1 > 0 for cell in sample(cells))


def as_text(cell: Any) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()  # NaN is a data frame's empty cell


def as_key(cell: Any) -> str:
    """So that 7, "7" and "7.0" are one id."""
    text = as_text(cell)
    return text[:-2] if text.endswith(".0") and text[:-2].isdecimal() else text


def is_too_deep(value: Any) -> bool:
    level = [value] if isinstance(value, (list, dict)) else []
    for _ in range(MAX_DEPTH):
        if not level:
            break
        inner = (container.values() if isinstance(container, dict) else container for container in level)
        level = [item for items in inner for item in items if isinstance(item, (list, dict))]
    return bool(level)


def is_printed(cell: Any) -> bool:
    return isinstance(cell, str) and _PRINTED.match(cell) is not None


def unprinted(cell: Any) -> Any:
    """The list or record that was printed into a cell, or else the cell."""
    if not is_printed(cell):
        return cell
    with suppress(ValueError, RecursionError):
        value = json.loads(cell)
        return cell if is_too_deep(value) else value
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about backslashes
        if re.fullmatch(r"\s*\[[\s,]*\]\s*", _STRING.sub("", cell)):  # Python would glue numpy's strings together
            return list(map(ast.literal_eval, _STRING.findall(cell)))
        return ast.literal_eval(cell.strip())
    return cell


def with_objects(cells: Sequence[Any]) -> Sequence[Any]:
    """A column of lists or records that were printed into it, as `DataFrame.to_csv` does, as those again."""
    return list(map(unprinted, cells)) if mostly(cells, is_printed) else cells


def follow(value: Any, path: str) -> Any:
    """A dotted path, such as choices.0.text. Where a step meets a list and is no index, it is taken in each item."""
    step, _, rest = path.strip(".").partition(".")
    if not step:
        return value
    if isinstance(value, dict):
        return follow(value[step], rest) if step in value else ABSENT
    if not isinstance(value, list):
        return ABSENT
    if step.removeprefix("-").isdecimal():
        return follow(value[int(step[:12])], rest) if -len(value) <= int(step[:12]) < len(value) else ABSENT
    items = [follow(item, path) if isinstance(item, dict) else ABSENT for item in value]
    return ABSENT if any(item is ABSENT for item in items) else items


def cells_at(table: RawTable, path: str) -> list[Any] | None:
    """Each row's value, or `ABSENT`. None if no row has one."""
    first, _, rest = path.partition(".")
    if not table.header or first not in table.header:
        return None
    cells = [follow(cell, rest) for cell in with_objects(table.columns[table.header.index(first)])]
    return cells if any(cell is not ABSENT and cell != [] for cell in cells) else None


def add_path_column(table: RawTable, path: str | None) -> None:
    """If that is a path into the table's records and no column yet, make it one."""
    if isinstance(path, str) and "." in path and path not in (table.header or ()) and (cells := cells_at(table, path)):
        table.set_column(path, [None if cell is ABSENT else cell for cell in cells])


def joined_text(cell: Any) -> str:
    """Raises TypeError, with the object, for anything but a plain value or a list of such."""
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    if isinstance(cell, (list, tuple)):
        return " ".join(filter(None, map(joined_text, cell)))
    if cell is None or isinstance(cell, _PLAIN_VALUES):
        return as_text(cell)
    raise TypeError(cell)
