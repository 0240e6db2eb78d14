"""What a raw cell holds: a number, a label, or a row of scores."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hans_eval.files.table import is_blank
from hans_scoring import Array, RowError, parse_label, quote, unpack_named_scores

# Enough rows to tell what a column is. Every row is still validated when it is read.
_SAMPLE_ROWS = 200


def as_number(cell: Any) -> float | None:
    if isinstance(cell, str):
        try:
            return float(cell.replace(",", ".").replace("\u2212", "-").replace("_", " "))
        except ValueError:
            return None
    return float(cell) if isinstance(cell, (int, float)) and not isinstance(cell, bool) else None


def is_label_name(cell: Any) -> bool:
    return parse_label(cell) is not None or bool(re.fullmatch(r"(?i)\s*label[_ ]?\d\s*", str(cell)))


def is_score_row(cell: Any) -> bool:
    if isinstance(cell, dict):
        return "label" not in cell  # a pipeline's top label with its score
    return isinstance(cell, list) or (isinstance(cell, str) and cell.lstrip().startswith("["))


def sample(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells[:: max(1, len(cells) // _SAMPLE_ROWS)] if not is_blank(cell)]


def mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    chosen = sample(cells)
    return 2 * sum(map(test, chosen)) > len(chosen)


def is_number(cell: Any) -> bool:
    return as_number(cell) is not None


def is_whole(cell: Any) -> bool:
    number = as_number(cell)
    return number is not None and number.is_integer()


def holds_names(cells: Sequence[Any]) -> bool:
    return mostly(cells, lambda cell: parse_label(cell) is not None)


def holds_labels(cells: Sequence[Any]) -> bool:
    return mostly(cells, lambda cell: is_label_name(cell) or as_number(cell) in (0, 1, 2))


def holds_fractions(cells: Sequence[Any]) -> bool:
    return mostly(cells, is_number) and any(is_number(cell) and not is_whole(cell) for cell in sample(cells))


def numbers(cells: Sequence[Any]) -> Array:
    if bool not in set(map(type, cells)):
        try:
            return np.fromiter(map(float, cells), np.float64, len(cells))
        except (ValueError, TypeError):
            pass
    values = list(map(as_number, cells))
    if None in values:
        row = values.index(None)
        raise RowError("predictions", row, f"{quote(cells[row])} is not a score. Expected a number.")
    return np.array(values, np.float64)


def score_rows(cells: Sequence[Any]) -> tuple[list[Any], list[str] | None]:
    """Lists, mappings from label to score, or lists that were printed into a CSV cell. With their names."""
    rows = []
    cells, names = unpack_named_scores(list(cells))
    for index, cell in enumerate(cells):
        if isinstance(cell, str):
            values = re.split(r"[\s,]+", cell.strip("[] \t\n"))
        else:
            values = cell if isinstance(cell, list) else []
        row = list(map(as_number, values))
        if not row or None in row:
            raise RowError("predictions", index, f"{quote(cell)} is not a row of scores. Expected numbers.")
        rows.append(row)
    return rows, names
