"""Dotted paths into nested records, such as choices.0.message.content."""

from typing import Any

from hans_eval.tables.cells import with_objects
from hans_eval.tables.table import RawTable

ABSENT: Any = object()


def follow(value: Any, path: str) -> Any:
    """Where a step meets a list and is no index, it is taken in each item."""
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
    return items if items and not any(item is ABSENT for item in items) else ABSENT


def cells_at(table: RawTable, path: str) -> list[Any] | None:
    """Each row's value, or `ABSENT`. None if no row has one."""
    first, _, rest = path.partition(".")
    if first not in (table.header or ()):
        return None
    cells = [follow(cell, rest) for cell in with_objects(table.columns[(table.header or []).index(first)])]
    return cells if any(cell is not ABSENT for cell in cells) else None


def add_path_column(table: RawTable, path: str | None) -> None:
    """If that is a path into the table's records and no column yet, make it one."""
    if path and "." in path and path not in (table.header or ()) and (cells := cells_at(table, path)):
        table.set_column(path, [None if cell is ABSENT else cell for cell in cells])
