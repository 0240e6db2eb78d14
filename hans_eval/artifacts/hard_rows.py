"""Write chosen eval rows with all their original columns."""

from __future__ import annotations

import json
import re
from pathlib import Path

from hans_eval.files.nli import NliData
from hans_eval.render.csv_table import to_csv
from hans_eval.render.escape import for_spreadsheet
from hans_eval.storage import StrPath, write_text
from hans_scoring import Array, HansError, quote

_TAB_SEPARATED = (".tsv", ".txt")


def _suffix(path: StrPath) -> str:
    return Path(path).suffix.lower()


def check_format(path: StrPath) -> None:
    if _suffix(path) not in (".jsonl", ".json", ".csv", *_TAB_SEPARATED):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .jsonl, .json, .csv or .tsv.")


def check_fits(path: StrPath, data: NliData) -> None:
    """NLI TSVs are not quoted, so they have no way to hold a tab or a line break."""
    assert data.table is not None
    for cells in data.table.columns if _suffix(path) in _TAB_SEPARATED else ():
        for row in data.source_rows.tolist():
            if re.search(r"[\t\r\n]", str(cells[row])):
                raise HansError(
                    f"{data.table.place(row)}: {quote(cells[row])} has a tab or a line break, which {path} cannot "
                    "hold. Use a name that ends in .jsonl or .csv."
                )


def write_rows(path: StrPath, data: NliData, rows: Array) -> None:
    assert data.table is not None
    header = [data.table.title(column) for column in range(len(data.table.columns))]
    cells = ([column[row] for column in data.table.columns] for row in data.source_rows[rows].tolist())
    if _suffix(path) == ".csv":
        text = to_csv(header, cells)
    elif _suffix(path) in _TAB_SEPARATED:
        lines = (("" if cell is None else str(for_spreadsheet(cell)) for cell in row) for row in (header, *cells))
        text = "".join("\t".join(line) + "\n" for line in lines)
    else:
        records = [json.dumps(dict(zip(header, row)), default=str) for row in cells]
        text = "[" + ",\n".join(records) + "]\n" if _suffix(path) == ".json" else "".join(r + "\n" for r in records)
    write_text(path, text)
