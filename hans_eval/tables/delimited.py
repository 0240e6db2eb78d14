"""CSV, TSV and their relatives. csv.Sniffer is no help: it misreads decimal commas and unquoted TSVs."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import islice, repeat

from hans_eval.tables.table import (
    HEADER_SEARCH_ROWS,
    IsColumnName,
    Table,
    check_size,
    count_names,
    find_header,
    from_rows,
)
from hans_scoring import HansError

# Where several occur, the earlier one is the separator: commas are also decimal marks.
_SEPARATORS = ("\t", ";", ",", "|")
_SPACES = " "
_NONE = "\n"  # one column
_SAMPLE_CHARACTERS = 100_000


def _separator(lines: list[str], is_column_name: IsColumnName) -> str:
    sample = list(islice((line[:_SAMPLE_CHARACTERS] for line in lines if line.strip()), 3 * HEADER_SEARCH_ROWS))
    common = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in sample) >= len(sample)]
    if common:
        top = sample[:HEADER_SEARCH_ROWS]
        names = [max((count_names(line.split(mark), is_column_name) for line in top), default=0) for mark in common]
        return common[names.index(max(names))]
    # Spaces separate only after a number or an id, since "not entailment" is one value.
    spaced = sum(bool(re.match(r"\s*\S*\d\S* +\S", line)) for line in sample)
    return _SPACES if 2 * spaced > len(sample) else _NONE


def _unquote(cell: str, always: bool) -> str:
    """NLI TSVs are not quoted, so a quote mark is text unless a CSV writer clearly put it there."""
    if len(cell) < 2 or cell[0] != '"' or cell[-1] != '"':
        return cell
    inner = cell[1:-1]
    well_formed = '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if well_formed and (always or '""' in inner) else cell


def _split_rows(name: str, lines: list[str], separator: str) -> Iterator[tuple[int, list[str]]]:
    if separator in ("\t", _SPACES, _NONE):
        first = next((line for line in lines if line.strip()), "")
        always = separator != "\t" or any(_unquote(cell, True) != cell for cell in first.split("\t"))
        for number, line in enumerate(lines, 1):
            cells = line.split(None if separator == _SPACES else separator)
            yield number, [_unquote(cell, always) for cell in cells] if '"' in line else cells
        return
    import csv

    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=True, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise HansError(
            f'{name}, line {number}: this is not valid CSV ({error}). Close each quote, and write "" for a '
            "quote mark inside one."
        ) from None


def _read_regular(name: str, lines: list[str], separator: str, is_column_name: IsColumnName) -> Table | None:
    """The quick way, for a rectangle with no quotes, titles or blank rows."""
    if separator == _SPACES or len(set(map(str.count, lines, repeat(separator)))) != 1:
        return None
    width = lines[0].count(separator) + 1
    check_size(name, len(lines) - 1, width)
    at = find_header([line.split(separator) for line in lines[:HEADER_SEARCH_ROWS]], is_column_name)
    if at or not all(map(str.strip, lines, repeat(separator + " \xa0"))):
        return None
    skip = 0 if at is None else 1
    cells = separator.join(lines).split(separator)
    columns = [cells[skip * width + column :: width] for column in range(width)]
    return Table(name, cells[:width] if skip else None, columns, range(1 + skip, len(lines) + 1), "line")


def read_delimited(name: str, text: str, is_column_name: IsColumnName) -> Table:
    # Not splitlines(), which also breaks at characters that can occur inside a sentence.
    lines = text.rstrip("\n").split("\n")
    lines[0] = lines[0].removeprefix("# ")  # np.savetxt puts it before the header
    if hint := re.fullmatch(r'"?sep=(.)"?', lines[0], re.IGNORECASE):  # Excel's
        separator, lines[0] = hint[1], ""
    else:
        separator = _separator(lines, is_column_name)
    regular = None if '"' in text else _read_regular(name, lines, separator, is_column_name)
    return regular or from_rows(name, _split_rows(name, lines, separator), "line", is_column_name)
