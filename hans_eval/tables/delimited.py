"""Read CSV, TSV and their relatives, and find the header below any titles, also in a sheet's rows."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from typing import Any, TypeAlias

from hans_errors import HansError
from hans_eval.tables.raw_table import MAX_COLUMNS, Expected, RawTable, column_key, is_blank

NumberedRows: TypeAlias = Iterable[tuple[int, Sequence[Any]]]

_TITLE_ROWS = 20  # how far down the header may be
_SAMPLE_ROWS = 60
_SAMPLE_CHARACTERS = 4_000_000
# Where several fit, the earlier one is the separator: commas are also decimal marks. csv.Sniffer misreads those.
_SEPARATORS = {"\t": "tsv", ";": "csv", ",": "csv", "|": ""}
# Spaces separate only after a number, an id or a quoted field, since "not entailment" is one value.
_SPACED = re.compile(r'\s*(?:[^\s\d]*\d\S*|"[^"]*") +\S')
_ONE_COLUMN = "\x1f"
DOUBLED_QUOTE = re.compile(r'(?m)(?:^|\t)"[^\t\n"]*""')  # in a TSV's field that starts with a quote mark

csv.field_size_limit(2**31 - 1)  # the default refuses a long reply


def _count_names(row: Sequence[Any], expected: Expected) -> int:
    keys = {column_key(cell) for cell in row if isinstance(cell, str) and len(cell) < 80}
    return sum(map(expected.is_column_name, keys))


def _filled(row: Sequence[Any]) -> int:
    return sum(not is_blank(cell) for cell in row)


def _find_header(rows: Sequence[Sequence[Any]], expected: Expected) -> int | None:
    """The row with the most known column names. Of equals, the fullest and then the first."""
    merits = [(_count_names(row, expected), _filled(row)) for row in rows]
    return merits.index(max(merits)) if merits and max(merits)[0] else None


def _is_title(row: Sequence[Any], width: int) -> bool:
    """It starts with words, and is narrower than the table."""
    return isinstance(row[0], str) and not is_blank(row[0]) and not re.search(r"\d$", row[0]) and _filled(row) < width


def _has_row_names(rows: Sequence[Sequence[Any]], named: int) -> bool:
    """R numbers its rows from 1, in a first column that its header leaves out."""
    numbered = all(len(row) == named + 1 and not is_blank(row[-1]) and str(row[0]).isdecimal() for row in rows)
    return numbered and len({row[0] for row in rows}) == len(rows)


def from_rows(name: str, numbered_rows: NumberedRows, unit: str, expected: Expected) -> RawTable:
    """Make a table of the rows, without the blank ones and any titles."""
    numbers: list[int] = []
    rows: list[Sequence[Any]] = []
    seen = 0
    for number, row in numbered_rows:
        seen += len(row) or 1
        if seen > expected.cells or len(rows) > expected.rows or len(row) > MAX_COLUMNS:
            expected.check_cells(name, seen)
            expected.check_shape(name, len(rows), len(row) if _filled(row) else 1)
        if not all(map(is_blank, row)):
            numbers.append(number)
            rows.append(row)
    widths = [len(row) for row in rows[:_SAMPLE_ROWS]]
    width = max(widths, key=widths.count, default=0)
    header = None
    if (at := _find_header(rows[:_TITLE_ROWS], expected)) is not None:
        header, start = list(rows[at]), at + 1
    else:
        titled = rows[: min(_TITLE_ROWS, len(rows) // 2)]
        start = next((at for at, row in enumerate(titled) if not _is_title(row, _filled(rows[-1]))), 0)
    numbers, rows = numbers[start:], rows[start:]
    if header and rows and _has_row_names(rows, len(header)):
        header = ["", *header]
    width = len(header) if header else width
    expected.check_shape(name, len(rows), width)
    return _table(name, header, width, rows, numbers, unit)


def _table(
    name: str, header: Sequence[Any] | None, width: int, rows: Sequence[Sequence[Any]], numbers: list[int], unit: str
) -> RawTable:
    columns = [list(column) for column in islice(zip_longest(*rows, fillvalue=""), width)]
    columns += [[""] * len(rows) for _ in range(width - len(columns))]
    table = RawTable(name, header, columns, numbers, unit)
    table.long_rows = [at for at, row in enumerate(rows) if len(row) > width and _filled(row[width:])]
    table.short_rows = [at for at, row in enumerate(rows) if len(row) < width]
    return table


def rows_below(above: RawTable, numbered_rows: NumberedRows) -> RawTable:
    """A table of the rows that follow those of another, in the same file."""
    filled = {number: row for number, row in numbered_rows if not all(map(is_blank, row))}
    return _table(above.name, above.header, len(above.columns), list(filled.values()), list(filled), above.unit)


def _rows(name: str, text: str, separator: str, quoting: Any = csv.QUOTE_MINIMAL) -> Iterator[tuple[int, list[str]]]:
    return rows_of_lines(name, io.StringIO(text), separator, quoting)


def rows_of_lines(
    name: str, lines: Iterable[str], separator: str, quoting: Any = csv.QUOTE_MINIMAL
) -> Iterator[tuple[int, list[str]]]:
    spaced = separator != "\t"
    reader = csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=spaced, strict=True)
    number = 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        problem = f"{name}, line {number}: this is not valid CSV ({error})."
        raise HansError(problem, fix='Close each quote, and write "" for a quote mark inside one.') from None


def separator_of(text: str, expected: Expected) -> str:
    """Of those that divide most rows, the one that gives the most known names."""
    start = text[:_SAMPLE_CHARACTERS]
    lines = [line[0] for line in islice(re.finditer(r"\S.*", start), _SAMPLE_ROWS)]
    names = {}
    for separator in _SEPARATORS:
        rows = [line.split(separator, MAX_COLUMNS) for line in lines]
        with suppress(HansError):  # then the lines stand in for the rows
            rows = list(islice(filter(any, (row for _, row in _rows("", start, separator))), _SAMPLE_ROWS))
        if 2 * sum(len(row) > 1 for row in rows) >= len(rows):
            names[separator] = max((_count_names(row[:MAX_COLUMNS], expected) for row in rows[:_TITLE_ROWS]), default=0)
    if names:
        return max(names, key=lambda separator: names[separator])
    return " " if 2 * sum(bool(_SPACED.match(line)) for line in lines) > len(lines) else _ONE_COLUMN


def is_quoted_tsv(text: str) -> bool:
    """Most TSVs of NLI data are not, and a quote mark is text in them. A writer that quotes leaves signs of it."""
    if '"' not in text:
        return False
    try:
        if len({len(row) for _, row in _rows("", text, "\t") if any(row)}) > 1:
            return False
    except HansError:
        return False
    lines_are_ragged = len({line.count("\t") for line in text.split("\n") if line.strip()}) > 1
    quotes_its_header = re.match(r'\s*(?:.*\t)?"[^"\t\n]*"[\t\n]', text) is not None
    return lines_are_ragged or quotes_its_header or DOUBLED_QUOTE.search(text) is not None


def read_delimited(name: str, text: str, expected: Expected) -> RawTable:
    text = text.removeprefix("# ")  # np.savetxt puts that before the header
    if hint := re.match(r'(?i)"?sep=(.)"?$', text[:100].partition("\n")[0]):  # Excel's
        separator, text = hint[1], text[hint.end() :]
    else:
        separator = separator_of(text, expected)
    expected.check_cells(name, text.count("\n") + text.count(separator))
    is_plain = (separator == "\t" and not is_quoted_tsv(text)) or (separator == _ONE_COLUMN and text[:1] != '"')
    quoting = csv.QUOTE_NONE if is_plain else csv.QUOTE_MINIMAL
    table = from_rows(name, _rows(name, text, separator, quoting), "line", expected)
    table.line_format = _SEPARATORS.get(separator, "")
    table.separator = separator
    table.is_quoted = not is_plain
    return table


def cells_as_written(table: RawTable, head: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[list[str]]:
    """From the lines down to the header and those of each row, with the spaces and line ends that reading evens out.

    Spaces after a separator are padding where the header has them too, or where they stand before a quote mark.
    """
    separator = table.separator
    quoting: Any = csv.QUOTE_MINIMAL if table.is_quoted else csv.QUOTE_NONE

    def split(lines: Sequence[str], is_padded: bool) -> list[str]:
        return next(csv.reader(lines, delimiter=separator, quoting=quoting, skipinitialspace=is_padded), [])

    header = split([line for line in head if line.strip()][-1:], is_padded=False)
    header_is_padded = separator == " " or any(title.startswith(" ") for title in header[1:])
    for lines in rows:
        cells = split(lines, is_padded=False)
        if separator != "\t":
            unpadded = split(lines, is_padded=True)
            spaces_hide_quotes = [cell.lstrip(" ") for cell in cells] != [cell.lstrip(" ") for cell in unpadded]
            cells = unpadded if header_is_padded or spaces_hide_quotes else cells
        yield (cells + [""] * len(table.columns))[: len(table.columns)]
