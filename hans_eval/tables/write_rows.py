"""Write rows as CSV, TSV or JSON: exactly for programs, and guarded for spreadsheets."""

import datetime
import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from numbers import Number
from pathlib import Path, PurePath
from typing import Any
from uuid import UUID

from hans_errors import HansError, quote
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import for_terminal
from hans_eval.tables.delimited import DOUBLED_QUOTE, cells_as_written, is_quoted_tsv
from hans_eval.tables.raw_table import RawTable
from hans_eval.tables.read_file import with_unix_line_ends

_FORMATS = {".jsonl": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "tsv", ".txt": "tsv"}
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")  # as `with_unix_line_ends` counts lines
_NEEDS_QUOTES = re.compile(r'^ |[",\r\n]')
_BREAKS_TSV = re.compile(r"[\t\r\n]")
_SURROGATE = re.compile("[\ud800-\udfff]")  # JSON can escape one, and UTF-8 cannot hold it
_SAME_AS_TEXT = (Number, datetime.date, datetime.time, datetime.timedelta, PurePath, UUID)


def _in_json_types(value: Any) -> Any:
    """NaN is a data frame's empty cell, so it becomes None."""
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or isinstance(value, (str, int, float)):
        return None if isinstance(value, float) and math.isnan(value) else value
    if isinstance(value, Mapping):
        return {str(_in_json_types(key)): _in_json_types(item) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return list(map(_in_json_types, value))
    if isinstance(value, _SAME_AS_TEXT):
        return str(value)
    raise HansError(f"{quote(value)} is not text, a number or a date.", fix="Turn it into text first.")


def _as_json(value: Any) -> str:
    return json.dumps(_in_json_types(value))


def _as_field(cell: Any) -> str:
    if isinstance(cell, (list, tuple, Mapping)) or getattr(cell, "ndim", 0) > 0:  # str would abridge an array
        return _as_json(cell)
    return "" if cell is None else str(cell)


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


def _csv_line(cells: Iterable[Any]) -> str:
    """Before Python 3.13, `csv` leaves a carriage return unquoted unless lines end in one."""
    return ",".join(_quoted(text) if _NEEDS_QUOTES.search(text) else text for text in map(_as_field, cells)) + "\n"


def _tsv_line(cells: Iterable[Any]) -> str:
    """For rows that are written as they come, when it is too late to quote the whole file."""
    fields = list(map(_as_field, cells))
    if unfit := next((text for text in fields if _BREAKS_TSV.search(text) or DOUBLED_QUOTE.match(text)), None):
        problem = f"{quote(unfit)} would be read back from a TSV file as other text."
        raise HansError(problem, fix="Use a name that ends in .jsonl or .csv.")
    return "\t".join(fields) + "\n"


def _guarded(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def unguarded(cell: str) -> str:
    """A cell of `guarded_lines_in`, as it was given."""
    return re.sub(r"""^'(?=\s*[=+@"-])""", "", cell)


def to_spreadsheet(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    return "".join(_csv_line(map(_guarded, row)) for row in (header, *rows))


def records_to_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """For standard output, so control characters are spelled out."""
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = (map(record.get, header) for record in records)
    shown = ([for_terminal(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return to_spreadsheet(list(map(for_terminal, header)), shown)


def file_format(path: StrPath) -> str:
    found = _FORMATS.get(Path(path).suffix.lower())
    if found is None:
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .jsonl, .json, .csv or .tsv.")
    return found


def _json_keys(table: RawTable) -> list[str]:
    return [name or table.title(column) for column, name in enumerate(table.header or [""] * len(table.columns))]


def _misfit(cell: Any, wanted: str) -> tuple[str, str] | None:
    """What keeps a cell out of that format, and the fix."""
    try:
        value = _in_json_types(cell)
    except HansError:
        return "is not text, a number or a date", "Remove that column, or turn it into text."
    if not wanted.startswith("json"):
        text = _as_field(cell)
        if wanted == "tsv" and _BREAKS_TSV.search(text):
            return "has a tab or a line break", "Use a name that ends in .jsonl or .csv."
        if not text.isascii() and _SURROGATE.search(text):
            return "has half of a Unicode character", "Use a name that ends in .jsonl."
    elif isinstance(value, (float, list, dict)):
        try:
            json.dumps(value, allow_nan=False)
        except ValueError:
            return "has an infinite number", "Use a name that ends in .csv."
    return None


def check_fits(path: StrPath, table: RawTable, rows: Sequence[int]) -> None:
    """Refuse a format that cannot hold those rows exactly."""
    wanted = file_format(path)
    if wanted == table.line_format:
        return
    keys = _json_keys(table)
    if wanted.startswith("json") and not table.records and len(set(keys)) < len(keys):
        repeated = next(key for key in keys if keys.count(key) > 1)
        problem = f"{table.name} has two columns named {quote(repeated)}, and {path} can hold only one."
        raise HansError(problem, fix="Use a name that ends in .csv or .tsv.")
    if long_rows := set(table.long_rows).intersection(rows):
        problem = f"{table.place(min(long_rows))}: this row has more fields than the header, which {path} would lose."
        fix = f"Use a name that ends in .{table.line_format}." if table.line_format else "Give each column a title."
        raise HansError(problem, fix=fix)
    for column, cells in enumerate(table.columns):
        for row in rows:
            if misfit := _misfit(cells[row], wanted):
                reason, fix = misfit
                value = f"{quote(cells[row])} in {table.title(column)}"
                raise HansError(f"{table.place(row)}: {value} {reason}, which {path} cannot hold.", fix=fix)


def _source_lines(table: RawTable, rows: Sequence[int]) -> tuple[list[str], Iterator[list[str]]]:
    """The lines down to the header, and those of each row."""
    lines = _LINE.findall(table.text)
    starts = [*(number - 1 for number in table.numbers), len(lines)]
    return lines[: starts[0]], (lines[starts[row] : starts[row + 1]] for row in rows)


def _exact_cells(table: RawTable, rows: Sequence[int]) -> Iterator[list[Any]]:
    if table.separator:
        return cells_as_written(table, *_source_lines(table, rows))
    return ([column[row] for column in table.columns] for row in rows)


def _copied_lines(table: RawTable, rows: Sequence[int]) -> Iterator[str]:
    head, of_rows = _source_lines(table, rows)
    return chain(head, chain.from_iterable(of_rows))


def _as_tsv(table: RawTable, rows: Sequence[int]) -> str:
    """Only its text says whether a TSV is quoted. Where that would mislead, every field is quoted, which is clear."""

    def joined(field: Callable[[str], str]) -> str:
        cells = chain([table.header] if table.header else [], _exact_cells(table, rows))
        return "".join("\t".join(field(_as_field(cell)) for cell in row) + "\n" for row in cells)

    is_copied = table.line_format == "tsv"
    text = "".join(_copied_lines(table, rows)) if is_copied else joined(str)
    is_quoted = is_copied and table.is_quoted
    is_misread = '"' in text and is_quoted_tsv(with_unix_line_ends(text)) != is_quoted
    return joined(_quoted) if is_misread else text


def lines_in(wanted: str, header: Sequence[str] | None, rows: Iterable[Any]) -> Iterator[str]:
    """Yield the rows in that format, one at a time. For JSON, a row may also be a whole record."""
    if wanted in ("csv", "tsv"):
        for row in chain([header] if header else [], rows):
            yield _csv_line(row) if wanted == "csv" else _tsv_line(row)
        return
    records = (_as_json(dict(row if isinstance(row, Mapping) else zip(header or (), row))) for row in rows)
    if wanted == "jsonl":
        yield from (record + "\n" for record in records)
        return
    yield "["
    yield from (f",\n{record}" if number else record for number, record in enumerate(records))
    yield "]\n"


def guarded_lines_in(wanted: str, header: Sequence[str], records: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """For a table that people open in a spreadsheet. JSON stays exact."""
    if wanted.startswith("json"):
        return lines_in(wanted, header, records)

    def safe(cell: Any) -> Any:
        guarded = _guarded(cell)
        if wanted == "tsv" and isinstance(guarded, str):  # a spreadsheet would drop quotes, and run what follows
            return re.sub(r'^(?=")', "'", re.sub(r"[\t\r\n]+", " ", guarded))
        return guarded

    rows = ([safe(record[name]) for name in header] for record in records)
    return lines_in(wanted, list(map(safe, header)), rows)


def write_rows(output: Output, table: RawTable, rows: Sequence[int]) -> None:
    """Write those rows, which ascend, with all their columns and in the format that the name ends in."""
    wanted = file_format(output.path)
    if wanted == "tsv":
        output.write(_as_tsv(table, rows))
    elif wanted == table.line_format:
        output.write(_copied_lines(table, rows))
    elif wanted == "csv":
        output.write(lines_in(wanted, table.header, _exact_cells(table, rows)))
    else:
        records = (table.records[row] for row in rows) if table.records else _exact_cells(table, rows)
        output.write(lines_in(wanted, _json_keys(table), records))
