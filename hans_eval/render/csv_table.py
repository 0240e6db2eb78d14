"""CSV with full precision, for spreadsheets and scripts."""

from __future__ import annotations

import csv
import io
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hans_eval.render.escape import for_spreadsheet, for_terminal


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
