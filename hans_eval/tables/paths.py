"""Dotted paths into nested records, such as choices.0.message.content."""

from typing import Any

from hans_eval.tables.table import RawTable

ABSENT: Any = object()


def follow(value: Any, path: str) -> Any:
    for step in filter(None, path.split(".")):
        is_index = isinstance(value, list) and step.removeprefix("-").isdecimal()
        if is_index and -len(value) <= int(step[:12]) < len(value):
            value = value[int(step[:12])]
        elif isinstance(value, dict) and step in value:
            value = value[step]
        else:
            return ABSENT
    return value


def cells_at(table: RawTable, path: str) -> list[Any] | None:
    """Each row's value, or `ABSENT`. None if no row has one."""
    first, _, rest = path.partition(".")
    if first not in (table.header or ()):
        return None
    cells = [follow(cell, rest) for cell in table.columns[(table.header or []).index(first)]]
    return cells if any(cell is not ABSENT for cell in cells) else None
