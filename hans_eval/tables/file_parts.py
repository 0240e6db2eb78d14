"""A large file of JSON Lines, CSV or Parquet as a row of small tables, so that it is never in memory whole."""

import io
import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, TypeAlias, TypeVar

from hans_eval.common.storage import StrPath
from hans_eval.tables.binary import parquet_parts
from hans_eval.tables.delimited import from_rows, rows_below, rows_of_lines, separator_of
from hans_eval.tables.objects import read_json_records
from hans_eval.tables.raw_table import Expected, RawTable
from hans_eval.tables.read_file import (
    DECOMPRESSORS,
    JSON_START,
    blaming_damage,
    encoding_of,
    is_binary,
    read_text,
    with_unix_line_ends,
)

Parts: TypeAlias = Callable[[], Iterable[RawTable]]  # each call reads from the start
_Row = TypeVar("_Row", str, list[str])

PART_SIZE = 1 << 20  # bytes or characters
_FEWEST_ROWS = 60  # enough to find a header below titles


@contextmanager
def _unpacked(name: str) -> Iterator[IO[bytes]]:
    with Path(name).open("rb") as stream, blaming_damage(name):
        start = stream.peek()
        unpack = next((unpack for magic, unpack in DECOMPRESSORS.items() if start.startswith(magic)), None)
        yield unpack(stream) if unpack else stream


def _lines(name: str, encoding: str, expected: Expected) -> Iterator[str]:
    with _unpacked(name) as stream, io.TextIOWrapper(stream, encoding, newline="\n") as text:
        try:
            while line := text.readline(expected.size + 1):
                expected.check_bytes(f"A line of {name}", len(line))
                yield from io.StringIO(with_unix_line_ends(line)) if "\r" in line else [line]
        except UnicodeDecodeError:
            read_text(name, expected)  # whose error names the line
            raise


def _in_parts(rows: Iterable[tuple[int, _Row]], size_of: Callable[[_Row], int]) -> Iterator[dict[int, _Row]]:
    part: dict[int, _Row] = {}
    size = 0
    for number, row in rows:
        part[number] = row
        size += size_of(row)
        if size >= PART_SIZE and len(part) >= _FEWEST_ROWS:
            yield part
            part, size = {}, 0
    if part:
        yield part


def _json_parts(name: str, encoding: str, expected: Expected) -> Iterator[RawTable]:
    lines = ((number, line) for number, line in enumerate(_lines(name, encoding, expected), 1) if line.strip())
    for part in _in_parts(lines, len):
        yield read_json_records(name, {number: line.rstrip("\n") for number, line in part.items()}, expected)


def _csv_parts(name: str, encoding: str, separator: str, expected: Expected) -> Iterator[RawTable]:
    rows = rows_of_lines(name, _lines(name, encoding, expected), separator)
    table = None
    for part in _in_parts(rows, lambda row: len(row) + sum(map(len, row))):
        table = from_rows(name, part.items(), "line", expected) if table is None else rows_below(table, part.items())
        yield table


def _parquet_parts(name: str, expected: Expected) -> Iterator[RawTable]:
    with blaming_damage(name):
        yield from parquet_parts(name, expected)


def parts_of_file(path: StrPath, expected: Expected) -> Parts | None:
    """None for a file that is small, has another format or cannot be read twice. That has to be read whole."""
    name = os.fspath(path)
    if not Path(name).is_file() or not os.access(name, os.R_OK):
        return None
    with _unpacked(name) as stream:
        start = stream.read(PART_SIZE)
        if start.startswith(b"PAR1") and isinstance(stream, io.BufferedReader):
            return partial(_parquet_parts, name, expected)
    if len(start) < PART_SIZE or is_binary(start):
        return None
    encoding = encoding_of(start, expected.encoding)
    try:
        text = start.decode(encoding, "ignore").lstrip()
    except LookupError:
        return None
    first_line, _, rest = text.partition("\n")
    if not rest.strip():
        return None
    if JSON_START.match(text):
        is_a_record = first_line.startswith("{") and first_line.rstrip().endswith("}")
        return partial(_json_parts, name, encoding, expected) if is_a_record else None
    separator = separator_of(with_unix_line_ends(text), expected)
    return partial(_csv_parts, name, encoding, separator, expected) if separator in ",;" else None
