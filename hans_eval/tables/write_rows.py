"""Write rows as CSV, TSV or JSON: exactly for programs, and guarded for spreadsheets."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from hans_errors import HansError, quote
from hans_eval.storage import Output, StrPath
from hans_eval.tables.table import RawTable
from hans_eval.terminal import for_terminal

_FORMATS = {".jsonl": "jsonl", ".json": "json", ".csv": "csv", ".tsv": "tsv", ".txt": "tsv"}
_LINE = re.compile(r"[^\r\n]*(?:\r\r\n|\r\n|\r|\n)|[^\r\n]+")  # as `with_unix_line_ends` counts lines
_NEEDS_QUOTES = re.compile(r'^ |[",\r\n]')


def _as_json(value: Any) -> str:
    return json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else str(other))


def _as_field(cell: Any) -> str:
    if isinstance(cell, (list, tuple, dict)):
        return _as_json(cell)
    return "" if cell is None else str(cell)


def _csv_line(cells: Iterable[Any]) -> str:
    """Before Python 3.13, `csv` leaves a carriage return unquoted unless lines end in one."""
    fields = map(_as_field, cells)
    return (
        ",".join('"' + text.replace('"', '""') + '"' if _NEEDS_QUOTES.search(text) else text for text in fields) + "\n"
    )


def _guarded(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_spreadsheet(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    return "".join(_csv_line(map(_guarded, row)) for row in (header, *rows))


def records_to_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """For standard output, so control characters are spelled out."""
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = (map(record.get, header) for record in records)
    shown = ([for_terminal(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    return to_spreadsheet(header, shown)


def file_format(path: StrPath) -> str:
    found = _FORMATS.get(Path(path).suffix.lower())
    if found is None:
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .jsonl, .json, .csv or .tsv.")
    return found


def _json_keys(table: RawTable) -> list[str]:
    return [name or table.title(column) for column, name in enumerate(table.header or [""] * len(table.columns))]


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
    for cells in table.columns if wanted == "tsv" else ():  # which is written without quotes
        for row in rows:
            if re.search(r"[\t\r\n]", _as_field(cells[row])):
                raise HansError(
                    f"{table.place(row)}: {quote(cells[row])} has a tab or a line break, which {path} cannot "
                    "hold. Use a name that ends in .jsonl or .csv."
                )


def _source_lines(table: RawTable, rows: Sequence[int]) -> Iterator[str]:
    """The lines down to the header, and those of each row."""
    lines = _LINE.findall(table.text)
    starts = [*(number - 1 for number in table.numbers), len(lines)]
    yield from lines[: starts[0]]
    for row in rows:
        yield from lines[starts[row] : starts[row + 1]]


def lines_in(wanted: str, header: Sequence[str] | None, rows: Iterable[Any]) -> Iterator[str]:
    """One at a time. For JSON, a row may also be a whole record."""
    if wanted in ("csv", "tsv"):
        for row in chain([header] if header else [], rows):
            yield _csv_line(row) if wanted == "csv" else "\t".join(map(_as_field, row)) + "\n"
        return
    records = (_as_json(dict(row if isinstance(row, Mapping) else zip(header or (), row))) for row in rows)
    if wanted == "jsonl":
        yield from (record + "\n" for record in records)
        return
    yield "["
    yield from (",\n" * bool(number) + record for number, record in enumerate(records))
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
    """Those rows, which ascend, with all their columns and in the format that the name ends in."""
    wanted = file_format(output.path)
    cells = ([column[row] for column in table.columns] for row in rows)
    if wanted == table.line_format:
        output.write(_source_lines(table, rows))
    elif wanted in ("csv", "tsv"):
        output.write(lines_in(wanted, table.header, cells))
    else:
        output.write(
            lines_in(wanted, _json_keys(table), (table.records[row] for row in rows) if table.records else cells)
        )
