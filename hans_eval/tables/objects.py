"""Read JSON, JSON Lines and tables in memory: a DataFrame, a Dataset, a mapping or a list of records."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

from hans_errors import HansError, quote
from hans_eval.tables.cells import MAX_DEPTH, is_too_deep
from hans_eval.tables.delimited import from_rows
from hans_eval.tables.raw_table import Expected, RawTable, column_key
from hans_scoring import MAX_CLASSES

_JSON_LINES_NAME = re.compile(r"(?i)\.(jsonl|ndjson)(\.gz|\.bz2|\.xz)?$")


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else value


def _from_records(name: str, records: Sequence[Mapping[str, Any]], numbers: Sequence[int], unit: str) -> RawTable:
    header = list(dict.fromkeys(key for record in records for key in record))
    table = RawTable(name, header, [[record.get(key) for record in records] for key in header], numbers, unit)
    table.records = records
    return table


def from_columns(name: str, columns: Mapping[Any, Any], unit: str, first_row: int) -> RawTable:
    cells = [list(_plain(column)) for column in columns.values()]
    if len(sizes := set(map(len, cells))) > 1:
        raise HansError(f"{name} has columns of different lengths, {sorted(sizes)}. Give one value per row.")
    return RawTable(name, list(columns), cells, range(first_row, first_row + len(cells[0])), unit)


def _by_id(name: str, answers: Mapping[Any, Any]) -> RawTable:
    return RawTable(name, ["id", "prediction"], [list(answers), list(map(_plain, answers.values()))], unit="item")


def _from_frame(name: str, frame: Any, with_index: bool) -> RawTable:
    cells = frame.astype(object).where(frame.notna(), None)
    header = list(frame.columns)
    columns = [list(map(_plain, cells.iloc[:, at].tolist())) for at in range(len(header))]
    index = frame.index
    if any(index.names) or (with_index and index.is_unique):
        levels = [index.get_level_values(level).tolist() for level in range(index.nlevels)]
        return RawTable(name, [*index.names, *header], [*levels, *columns], range(len(frame)), "index")
    table = RawTable(name, header, columns, range(len(frame)), "index")
    table.index = () if index.tolist() == list(range(len(frame))) else index.tolist()
    return table


def _are_columns(source: Mapping[Any, Any]) -> bool:
    """The other kind of mapping goes from an id, which ends in a digit, to a label or a few scores."""
    if not all(hasattr(value, "__len__") and not isinstance(value, (str, Mapping)) for value in source.values()):
        return False
    return all(len(value) > MAX_CLASSES for value in source.values()) or not str(next(iter(source)))[-1:].isdecimal()


def in_memory_table(name: str, source: Any, *, with_index: bool = False) -> RawTable | None:
    """A table from a `datasets.Dataset`, a DataFrame, a mapping of columns or by id, or a list of records."""
    if hasattr(source, "column_names") and hasattr(source, "with_format"):
        if hasattr(source, "keys"):
            raise HansError(f"{name} has several splits ({', '.join(source)}). Pass one of them.")
        table = from_columns(name, source.with_format(None)[:], "index", 0)
        table.class_names = {key: kind.names for key, kind in source.features.items() if hasattr(kind, "names")}
        return table
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        return _from_frame(name, source, with_index)
    if isinstance(source, Mapping) and source:
        return from_columns(name, source, "index", 0) if _are_columns(source) else _by_id(name, source)
    if isinstance(source, (list, tuple)) and source and all(isinstance(row, Mapping) for row in source):
        return _from_records(name, source, range(len(source)), "index")
    return None


def _from_items(name: str, items: list[Any], expected: Expected, lines: Sequence[int] = ()) -> RawTable:
    expected.check_shape(name, len(items))
    numbers = lines or range(1, len(items) + 1)
    unit = "line" if lines else "item"
    if items and all(isinstance(item, dict) for item in items):
        expected.check_shape(name, len(items), len({key for item in items for key in item}))
        return _from_records(name, items, numbers, unit)
    if items and all(isinstance(item, list) and item and not isinstance(item[0], dict) for item in items):
        return from_rows(name, zip(numbers, items), unit, expected)
    return RawTable(name, None, [items], numbers, unit)


def _from_object(name: str, whole: dict[str, Any], expected: Expected) -> RawTable:
    expected.check_shape(name, len(whole))
    lists = {key: value for key, value in whole.items() if isinstance(value, list) and value}
    has_names = any(expected.is_column_name(column_key(key)) for key in list(whole)[:100])
    are_records = all(isinstance(value, dict) for value in whole.values())
    if {"columns", "data"} <= set(lists):  # pandas' "split" layout
        index = lists.get("index") or range(len(lists["data"]))
        rows = [["", *lists["columns"]], *([label, *row] for label, row in zip(index, lists["data"]))]
        table = from_rows(name, enumerate(rows), "item", expected._replace(is_column_name=lambda key: False))
        table.promote_first_row()
        return table
    if keys := [key for key in expected.keys_of_rows if key in lists]:
        return _from_items(name, lists[keys[0]], expected)
    is_one_record = "data" not in lists and any(
        expected.is_column_name(column_key(key)) for key in whole.keys() - lists
    )
    if len(lists) == 1 and not is_one_record and isinstance(next(iter(lists.values()))[0], dict):
        return _from_items(name, next(iter(lists.values())), expected)
    if are_records and has_names:  # pandas' default layout
        index = list(next(iter(whole.values())))
        expected.check_shape(name, len(index), len(whole))
        columns = {key: list(map(cells.get, index)) for key, cells in whole.items()}
        return from_columns(name, {"": index, **columns}, "item", 1)
    if are_records:
        return _from_items(name, [{"id": key, **record} for key, record in whole.items()], expected)
    if lists and (len(whole) == 1 or any(expected.is_column_name(column_key(key)) for key in list(lists)[:100])):
        expected.check_shape(name, max(map(len, lists.values())), len(lists))
        return from_columns(name, lists, "item", 1)
    return _from_items(name, [whole], expected, [1]) if has_names else _by_id(name, whole)


def _is_a_row(whole: dict[str, Any], expected: Expected) -> bool:
    """Whether it has a field of its own, unlike the layouts in which one object holds a whole table."""
    if all(isinstance(value, dict) for value in whole.values()):
        return False
    fields = (key for key, value in whole.items() if not isinstance(value, list))
    return any(expected.is_column_name(column_key(key)) for key in fields)


def _too_deep(name: str, line: int) -> HansError:
    problem = f"{name}, line {line}: this JSON is nested more than {MAX_DEPTH} deep, which is the limit."
    return HansError(problem, fix="Write one flat record per row.")


def _parse(name: str, text: str, first_line: int, **options: Any) -> Any:
    try:
        value = json.loads(text, **options)
    except json.JSONDecodeError as error:
        place = f"{name}, line {first_line + error.lineno - 1}"
        problem = f"{place}: this is not valid JSON ({error.msg}, column {error.colno})."
        raise HansError(problem, fix="Correct it, or write the file again if it was cut off.") from None
    except HansError:
        raise
    except RecursionError:
        raise _too_deep(name, first_line) from None
    except ValueError:
        raise HansError(f"{name}, line {first_line}: this JSON is not a table. Write one record per row.") from None
    if text.count("[") + text.count("{") > MAX_DEPTH and is_too_deep(value):  # counting is much quicker
        raise _too_deep(name, first_line)
    return value


def read_json_records(name: str, lines: Mapping[int, str], expected: Expected) -> RawTable:
    """From some lines of a file, by their numbers."""
    records = [_parse(name, line, number) for number, line in lines.items()]
    for number, record in zip(lines, records):
        if not isinstance(record, dict):
            raise HansError(f"{name}, line {number}: {quote(record)} is no record, as the others are. Remove it.")
    return _from_items(name, records, expected, list(lines))


def read_json(name: str, text: str, expected: Expected) -> RawTable:
    def refuse_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """`json` keeps the last of two equal keys, which would hide an id that occurs twice."""
        seen: dict[str, Any] = {}
        for key, value in pairs:
            if seen.setdefault(key, value) is not value and seen[key] != value:
                raise HansError(f"{name} has the key {quote(key)} twice, with different values. Keep one.")
        return seen

    # Before parsing, which can take fifty times the text's memory. Each value but the last ends in one of these.
    expected.check_cells(name, text.count(",") + text.count("]") + text.count("}") + text.count("\n"))
    lines = {number: line for number, line in enumerate(text.split("\n"), 1) if line.strip()}
    if len(lines) > 1 and next(iter(lines.values())).rstrip().endswith(("}", "]")):
        rows = [_parse(name, line, number) for number, line in lines.items()]
    else:
        whole = _parse(name, text, 1, object_pairs_hook=refuse_repeats)
        if not isinstance(whole, dict):
            return _from_items(name, whole, expected)
        # Only the name tells one row that has lists from columns that have a note beside them.
        if not (len(lines) == 1 and _JSON_LINES_NAME.search(name) and _is_a_row(whole, expected)):
            return _from_object(name, whole, expected)
        rows = [whole]
    table = _from_items(name, rows, expected, list(lines))
    table.line_format = "jsonl"
    return table
