"""Numbers in raw cells, and what most of a column's cells are."""

import re
import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from hans_eval.tables.table import is_blank

# Enough rows to tell what a column is. Every row is still validated when it is read.
_SAMPLE_ROWS = 200
_MAX_NUMBER_LENGTH = 1000
_PRINTED = re.compile(r"""\s*(?:\[\s*[\[\]{'"]|\[\s*-?\d[\d.e-]*,|\{\s*['"])""")
_STRING = re.compile(r""""[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*'""")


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


def as_key(cell: Any) -> str:
    """So that 7, "7" and "7.0" are one id."""
    return re.sub(r"^(\d+)\.0$", r"\1", as_text(cell))


def _unprinted(cell: Any) -> Any:
    import ast
    import json

    if not _is_printed(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return json.loads(cell)
    with suppress(ValueError, TypeError, SyntaxError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about backslashes
        if re.fullmatch(r"\s*\[[\s,]*\]\s*", _STRING.sub("", cell)):  # numpy prints strings without commas
            return list(map(ast.literal_eval, _STRING.findall(cell)))
        return ast.literal_eval(cell.strip())
    return cell


def _is_printed(cell: Any) -> bool:
    return isinstance(cell, str) and _PRINTED.match(cell) is not None


def with_objects(cells: Sequence[Any]) -> Sequence[Any]:
    """A column of lists or records that were printed into it, as `DataFrame.to_csv` does, as those again."""
    return list(map(_unprinted, cells)) if mostly(cells, _is_printed) else cells
