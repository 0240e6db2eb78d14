"""CSV, TSV and their relatives. csv.Sniffer is no help: it misreads decimal commas and unquoted TSVs."""

import re
from collections.abc import Iterator
from itertools import repeat
from typing import TypeAlias

from hans_errors import HansError
from hans_eval.tables.header import HEADER_SEARCH_ROWS, count_names, find_header, from_rows
from hans_eval.tables.table import MAX_COLUMNS, Expected, RawTable

# Where several occur, the earlier one is the separator: commas are also decimal marks.
_SEPARATORS = ("\t", ";", ",", "|")
_SPACES = " "
_NONE = "\n"  # one column
_SAMPLE_CHARACTERS = 2_000_000
# A line, with the line breaks inside its quoted fields. The last of those may run past the sample.
_ROW = re.compile(r'(?:(?<![^\n\t;,|])"[^"]*(?:""[^"]*)*(?:"(?![^\n\t;,|])|\Z(?<=(?s:.){1000000}))|[^"\n]+|")+')

Rows: TypeAlias = Iterator[tuple[int, list[str]]]


def _sample_lines(text: str) -> list[str]:
    """The first rows, each on one line."""
    lines: list[str] = []
    for row in _ROW.finditer(text, 0, _SAMPLE_CHARACTERS):
        if row[0].strip():
            lines.append(row[0][:100_000])
        if len(lines) == 3 * HEADER_SEARCH_ROWS:
            break
    return lines


def _separator(text: str, expected: Expected) -> str:
    sample = _sample_lines(text)
    common = [mark for mark in _SEPARATORS if 2 * sum(mark in line for line in sample) >= len(sample)]
    if common:
        top = sample[:HEADER_SEARCH_ROWS]
        names = [max((count_names(line.split(mark), expected) for line in top), default=0) for mark in common]
        return common[names.index(max(names))]
    # Spaces separate only after a number, an id or a quoted field, since "not entailment" is one value.
    spaced = sum(bool(re.match(r'\s*(?:[^\s\d]*\d\S*|"[^"]*") +\S', line)) for line in sample)
    return _SPACES if 2 * spaced > len(sample) else _NONE


def _unquote(cell: str, always: bool) -> str:
    """NLI TSVs are not quoted, so a quote mark is text unless a CSV writer clearly put it there."""
    if len(cell) < 2 or cell[0] != '"' or cell[-1] != '"':
        return cell
    inner = cell[1:-1]
    well_formed = '"' not in inner.replace('""', "")
    return inner.replace('""', '"') if well_formed and (always or '""' in inner) else cell


def _split_plainly(lines: list[str], separator: str) -> Rows:
    first = next((line for line in lines if line.strip()), "")
    always = separator != "\t" or any(_unquote(cell, True) != cell for cell in first.split("\t", MAX_COLUMNS))
    for number, line in enumerate(lines, 1):
        cells = line.split(None if separator == _SPACES else separator)
        yield number, [_unquote(cell, always) for cell in cells] if '"' in line else cells


def _split_quoted(name: str, lines: list[str], separator: str) -> Rows:
    import csv

    csv.field_size_limit(2**31 - 1)  # the default refuses a long reply
    spaced = separator != "\t"
    reader = csv.reader((line + "\n" for line in lines), delimiter=separator, skipinitialspace=spaced, strict=True)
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


def _is_quoted_tsv(lines: list[str]) -> bool:
    """Most TSVs are not quoted. One is if its rows have equal lengths only when quotes are heeded."""
    if len({line.count("\t") for line in lines if line.strip()}) == 1:
        return False
    try:
        return len({len(row) for _, row in _split_quoted("", lines, "\t") if row}) == 1
    except HansError:
        return False


def _read_regular(name: str, lines: list[str], separator: str, expected: Expected) -> RawTable | None:
    """The quick way, for a rectangle with no quotes, titles or blank rows."""
    if separator == _SPACES or len(set(map(str.count, lines, repeat(separator)))) != 1:
        return None
    width = lines[0].count(separator) + 1
    expected.check_shape(name, len(lines) - 1, width)
    at = find_header([line.split(separator) for line in lines[:HEADER_SEARCH_ROWS]], expected)
    if at or not all(map(str.strip, lines, repeat(separator + " \xa0"))):
        return None
    skip = 0 if at is None else 1
    cells = separator.join(lines).split(separator)
    columns = [cells[skip * width + column :: width] for column in range(width)]
    return RawTable(name, cells[:width] if skip else None, columns, range(1 + skip, len(lines) + 1), "line")


def _read_separated(name: str, text: str, separator: str, expected: Expected) -> RawTable:
    quoted = '"' in text
    breaks = text.count("\n")
    expected.check_cells(name, breaks + (0 if separator == _NONE else text.count(separator)))
    expected.check_shape(name, 0 if quoted else breaks - 100)  # a quoted field may have line breaks
    lines = text.split("\n")  # not splitlines(), which also breaks at characters that can occur inside a sentence
    if not quoted and (regular := _read_regular(name, lines, separator, expected)):
        return regular
    heeds_quotes = quoted and separator != _NONE and (separator != "\t" or _is_quoted_tsv(lines))
    if heeds_quotes or separator not in ("\t", _SPACES, _NONE):
        return from_rows(name, _split_quoted(name, lines, separator), "line", expected)
    return from_rows(name, _split_plainly(lines, separator), "line", expected)


def read_delimited(name: str, text: str, expected: Expected) -> RawTable:
    text = text.rstrip("\n").removeprefix("# ")  # np.savetxt puts that before the header
    if hint := re.match(r'(?i)"?sep=(.)"?$', text[:100].partition("\n")[0]):  # Excel's
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = _separator(text, expected)
    table = _read_separated(name, text, separator, expected)
    table.line_format = {"\t": "tsv", ",": "csv", ";": "csv"}.get(separator, "")
    return table
