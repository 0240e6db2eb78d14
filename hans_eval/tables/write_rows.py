"""Write rows as CSV, TSV or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hans_errors import HansError, quote
from hans_eval.storage import FileKind, StrPath, write_file
from hans_eval.tables.table import RawTable
from hans_eval.terminal import for_terminal

_TAB_SEPARATED = (".tsv", ".txt")


def for_spreadsheet(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def to_csv(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> str:
    buffer = io.StringIO()
    writer = csv.writer(buffer, lineterminator="\n")
    writer.writerow(map(for_spreadsheet, header))
    writer.writerows(map(for_spreadsheet, row) for row in rows)
    return buffer.getvalue()


def records_to_csv(records: Sequence[Mapping[str, Any]]) -> str:
    """For standard output, so control characters are spelled out."""
    header = list(dict.fromkeys(key for record in records for key in record))
    rows = (map(record.get, header) for record in records)
    return to_csv(header, ([for_terminal(cell) if isinstance(cell, str) else cell for cell in row] for row in rows))


def _suffix(path: StrPath) -> str:
    return Path(path).suffix.lower()


def check_format(path: StrPath) -> None:
    if _suffix(path) not in (".jsonl", ".json", ".csv", *_TAB_SEPARATED):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .jsonl, .json, .csv or .tsv.")


def rows_kind(table: RawTable) -> FileKind:
    """A file that starts with this table's columns, in any of the formats."""
    titles = (table.title(column) for column in range(len(table.columns)))
    spellings = (f"(?:{re.escape(title)}|{re.escape(json.dumps(title))})" for title in titles)
    return FileKind(
        f"rows with the columns of {table.name}", (r"\[\]|" + "".join(f"(?=.*{s})" for s in spellings)).encode()
    )


def check_fits(path: StrPath, table: RawTable, rows: Sequence[int]) -> None:
    """A TSV is written without quotes, so it has no way to hold a tab or a line break."""
    for cells in table.columns if _suffix(path) in _TAB_SEPARATED else ():
        for row in rows:
            if re.search(r"[\t\r\n]", str(cells[row])):
                raise HansError(
                    f"{table.place(row)}: {quote(cells[row])} has a tab or a line break, which {path} cannot "
                    "hold. Use a name that ends in .jsonl or .csv."
                )


def write_rows(path: StrPath, table: RawTable, rows: Sequence[int]) -> None:
    """Those rows with all their columns, in the format that the name ends in."""
    header = [table.title(column) for column in range(len(table.columns))]
    cells = ([column[row] for column in table.columns] for row in rows)
    if _suffix(path) == ".csv":
        text = to_csv(header, cells)
    elif _suffix(path) in _TAB_SEPARATED:
        lines = (("" if cell is None else str(for_spreadsheet(cell)) for cell in row) for row in (header, *cells))
        text = "".join("\t".join(line) + "\n" for line in lines)
    else:
        records = [json.dumps(dict(zip(header, row)), default=str) for row in cells]
        text = "[" + ",\n".join(records) + "]\n" if _suffix(path) == ".json" else "".join(r + "\n" for r in records)
    write_file(path, text)
