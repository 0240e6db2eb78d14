"""JSON and JSON Lines, in the shapes that scripts and pandas write."""

import json
import re
from collections.abc import Sequence
from typing import Any

from hans_errors import HansError, quote
from hans_eval.tables.header import from_rows
from hans_eval.tables.table import Expected, RawTable, column_key

_MAX_RECORD_LIST = 10


def _values(name: str, text: str, expected: Expected) -> tuple[list[Any], list[int]]:
    """Every top-level value with its line, so that JSON and JSON Lines are one case."""
    decode = json.JSONDecoder().raw_decode
    skip = re.compile(r"(?:[\s,]+|//[^\n]*)*").match
    values, numbers = [], []
    line = 1
    start = end = 0
    while (gap := skip(text, end)) and gap.end() < len(text):
        line += text.count("\n", start, gap.end())
        start = gap.end()
        try:
            value, end = decode(text, start)
        except json.JSONDecodeError as error:
            problem = f"{name}, line {error.lineno}: this is not valid JSON ({error.msg}, column {error.colno})."
            raise HansError(problem, fix="Correct it, or write the file again if it was cut off.") from None
        except (RecursionError, ValueError):
            raise HansError(f"{name}, line {line}: this JSON is not a table. Write one record per row.") from None
        values.append(value)
        numbers.append(line)
        if len(values) > expected.rows:
            expected.check_shape(name, len(values))
    return values, numbers


def _from_items(name: str, items: list[Any], expected: Expected, lines: Sequence[int] = ()) -> RawTable:
    expected.check_shape(name, len(items))
    numbers = lines or range(1, len(items) + 1)
    unit = "line" if lines else "item"
    kinds = [type(item) if isinstance(item, (dict, list)) else None for item in items]
    if len(set(kinds)) > 1:
        row = next(row for row, kind in enumerate(kinds) if kind != kinds[0])
        raise HansError(f"{name}, {unit} {numbers[row]}: {quote(items[row])} is unlike the first {unit}. Correct it.")
    if not items or kinds[0] is None or (kinds[0] is list and any(isinstance(cell, dict) for cell in items[0][:1])):
        return RawTable(name, None, [items], numbers, unit)
    if kinds[0] is list:
        return from_rows(name, zip(numbers, items), unit, expected)
    header = list(dict.fromkeys(key for item in items for key in item))
    expected.check_shape(name, len(items), len(header))
    table = RawTable(name, header, [[item.get(key) for item in items] for key in header], numbers, unit)
    table.records = items
    return table


def _is_one_record(whole: dict[str, Any], lists: dict[str, list[Any]], expected: Expected) -> bool:
    """A JSON Lines file of one line: known names have single values, and its lists are too short for columns."""
    named = {key for key in whole if expected.is_column_name(column_key(key))}
    is_nested = any(isinstance(value, dict) for value in whole.values())
    return is_nested and bool(named) and not named & set(lists) and max(map(len, lists.values())) <= _MAX_RECORD_LIST


def _from_object(name: str, whole: dict[str, Any], expected: Expected) -> RawTable:
    values = list(whole.values())
    expected.check_shape(name, max([len(values), *(len(value) for value in values if isinstance(value, (list, dict)))]))
    if isinstance(whole.get("data"), list):  # pandas' "split" and "table" layouts, and API replies
        table = _from_items(name, whole["data"], expected)
        if isinstance(whole.get("columns"), list) and len(whole["columns"]) == len(table.columns):
            header, columns = whole["columns"], table.columns
            if isinstance(whole.get("index"), list) and len(whole["index"]) == len(table):
                header, columns = ["", *header], [whole["index"], *columns]
            return RawTable(name, header, columns, unit="item")
        return table
    has_names = any(expected.is_column_name(column_key(key)) for key in list(whole)[:100])
    if has_names and all(isinstance(value, dict) for value in values):  # pandas' default layout
        index = list(values[0])
        expected.check_shape(name, len(index), len(values))
        return RawTable(name, ["", *whole], [index, *([value.get(i) for i in index] for value in values)], unit="item")
    lists = {key: value for key, value in whole.items() if isinstance(value, list)}
    if lists and (has_names or len(whole) == 1) and not _is_one_record(whole, lists, expected):
        if len(lists) == 1 and (only := next(iter(lists.values()))) and isinstance(only[0], dict):
            return _from_items(name, only, expected)
        if len({len(value) for value in lists.values()}) > 1:
            sizes = ", ".join(f"{quote(key)} has {len(value):,}" for key, value in list(lists.items())[:6])
            raise HansError(f"{name} has lists of different lengths ({sizes}). Keep one item per example.")
        expected.check_shape(name, 1, len(lists))
        return RawTable(name, list(lists), list(lists.values()), unit="item")
    if has_names:
        return _from_items(name, [whole], expected, [1])
    if all(isinstance(value, dict) for value in values):
        return _from_items(name, [{"id": key, **value} for key, value in whole.items()], expected)
    return RawTable(name, ["id", "prediction"], [list(whole), values], unit="item")


def _refuse_repeated_keys(name: str, text: str) -> None:
    """`json` keeps the last of two equal keys, which would hide an id that occurs twice."""

    def check(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if seen.setdefault(key, value) is not value and seen[key] != value:
                raise HansError(f"{name} has the key {quote(key)} twice, with different values. Keep one.")
        return seen

    json.JSONDecoder(object_pairs_hook=check).raw_decode(text, text.index("{"))


def read_json(name: str, text: str, expected: Expected) -> RawTable:
    # Before parsing, which can take fifty times the text's memory. Each value but the last ends in one of these.
    expected.check_cells(name, text.count(",") + text.count("]") + text.count("}"))
    values, numbers = _values(name, text, expected)
    if len(values) > 1:
        table = _from_items(name, values, expected, numbers)
        table.line_format = "jsonl" if len(set(numbers)) == len(numbers) else ""
        return table
    if isinstance(values[0], dict):
        _refuse_repeated_keys(name, text)
        return _from_object(name, values[0], expected)
    return _from_items(name, values[0], expected)
