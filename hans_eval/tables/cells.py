"""Numbers in raw cells, and what most of a column's cells are."""

from collections.abc import Callable, Sequence
from typing import Any

from hans_eval.tables.table import is_blank

# Enough rows to tell what a column is. Every row is still validated when it is read.
_SAMPLE_ROWS = 200
_MAX_NUMBER_LENGTH = 1000


def as_number(cell: Any) -> float | None:
    try:
        if isinstance(cell, str) and len(cell) <= _MAX_NUMBER_LENGTH:
            return float(cell.replace(",", ".").replace("\u2212", "-").replace("_", " "))
        return float(cell) if isinstance(cell, (int, float)) and not isinstance(cell, bool) else None
    except (ValueError, OverflowError):
        return None


def is_number(cell: Any) -> bool:
    return as_number(cell) is not None


def is_whole(cell: Any) -> bool:
    number = as_number(cell)
    return number is not None and number.is_integer()


def sample(cells: Sequence[Any]) -> list[Any]:
    return [cell for cell in cells[:: max(1, len(cells) // _SAMPLE_ROWS)] if not is_blank(cell)]


def mostly(cells: Sequence[Any], test: Callable[[Any], bool]) -> bool:
    chosen = sample(cells)
    verdicts = {text: test(text) for text in {cell for cell in chosen if isinstance(cell, str)}}  # labels repeat
    return 2 * sum(verdicts[cell] if isinstance(cell, str) else test(cell) for cell in chosen) > len(chosen)


def holds_fractions(cells: Sequence[Any]) -> bool:
    return mostly(cells, is_number) and any(is_number(cell) and not is_whole(cell) for cell in sample(cells))


def as_text(cell: Any) -> str:
    return "" if cell is None or cell != cell else str(cell).strip()  # NaN is a data frame's empty cell
