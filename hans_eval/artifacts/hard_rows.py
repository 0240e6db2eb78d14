"""Write chosen eval rows with all their original columns."""

from __future__ import annotations

import json
from pathlib import Path

from hans_eval.files.nli import NliData
from hans_eval.render.csv_table import to_csv
from hans_eval.storage import StrPath, write_text
from hans_scoring import Array, HansError

_SEPARATORS = {".csv": ",", ".tsv": "\t", ".txt": "\t"}


def check_format(path: StrPath) -> None:
    if Path(path).suffix.lower() not in (".jsonl", ".json", *_SEPARATORS):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .jsonl, .csv or .tsv.")


def write_rows(path: StrPath, data: NliData, rows: Array) -> None:
    assert data.table is not None
    header = [data.table.title(column) for column in range(len(data.table.columns))]
    cells = ([column[row] for column in data.table.columns] for row in data.source_rows[rows].tolist())
    if separator := _SEPARATORS.get(Path(path).suffix.lower()):
        write_text(path, to_csv(header, cells, separator))
    else:
        write_text(path, "".join(json.dumps(dict(zip(header, row)), default=str) + "\n" for row in cells))
