"""Open a file, unpack it, and choose its reader by content."""

import bz2
import gzip
import io
import json
import lzma
import os
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from hans_errors import HansError, quote
from hans_eval.common.memory import collector_paused
from hans_eval.common.storage import StrPath
from hans_eval.tables import binary
from hans_eval.tables.delimited import read_delimited
from hans_eval.tables.objects import read_json
from hans_eval.tables.raw_table import Content, Expected, RawTable

DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
_BINARY_READERS = {
    b"\x93NUMPY": binary.read_npy,
    b"PAR1": binary.read_parquet,
    b"PK\x03\x04": binary.read_xlsx,
    b"ARROW1": binary.read_arrow_file,
    b"\xff\xff\xff\xff": binary.read_arrow_stream,
}
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
JSON_START = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null|NaN))')


def _read_within(stream: IO[bytes], name: str, expected: Expected) -> Content:
    buffer = io.BytesIO()
    while chunk := stream.read(1 << 22):
        buffer.write(chunk)
        expected.check_bytes(name, buffer.tell())
    return Content(name, buffer.getvalue())


def _load(source: StrPath | Content, expected: Expected) -> Content:
    if isinstance(source, Content):
        expected.check_bytes(source.name, len(source.data))
        return source
    name = os.fspath(source)
    if name == "-":
        if sys.stdin is None:
            raise HansError("Standard input is closed. Give a file's name.")
        return _read_within(sys.stdin.buffer, "standard input", expected)
    try:
        expected.check_bytes(name, Path(name).stat().st_size)
        with Path(name).open("rb") as stream:
            return _read_within(stream, name, expected)
    except OSError as error:
        raise HansError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


@contextmanager
def blaming_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (HansError, MemoryError):
        raise
    except Exception as error:  # each library has its own errors
        raise HansError(f"{name} is a damaged or cut-off file ({str(error)[:120]}). Write or copy it again.") from None


def open_file(source: StrPath | Content, expected: Expected) -> Content:
    """A file's bytes, decompressed."""
    file = _load(source, expected)
    for magic, decompress in DECOMPRESSORS.items():
        if file.data.startswith(magic):
            with blaming_damage(file.name), decompress(io.BytesIO(file.data)) as stream:
                return _read_within(stream, file.name, expected)
    return file


def encoding_of(start: bytes, given: str | None) -> str:
    """A byte-order mark comes before the given one, whose default is UTF-8."""
    marked = json.detect_encoding(start)
    return given if given and marked == "utf-8" else marked


def decode(file: Content, encoding: str | None = None, errors: str = "strict") -> str:
    used = encoding_of(file.data, encoding)
    try:
        return file.data.decode(used, errors)
    except UnicodeDecodeError as error:
        line = error.object[: error.start].decode(used, "replace").count("\n") + 1
        problem = f"{file.name}, line {line}: the byte {error.object[error.start]:#x} is not text in {used}."
        fix = "Correct it, or if the whole file has another encoding, name that with <encoding>, such as cp1252."
        raise HansError(problem, fix=fix) from None
    except LookupError:
        raise HansError(f"The encoding {quote(used)} is unknown.", fix="Give <encoding> one such as cp1252.") from None


def with_unix_line_ends(text: str) -> str:
    """Python's csv module writes \\r\\r\\n on Windows, unless it is told otherwise."""
    return text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")


def read_text(source: StrPath | Content, expected: Expected) -> str:
    return with_unix_line_ends(decode(open_file(source, expected), expected.encoding))


def is_binary(start: bytes) -> bool:
    return start.startswith((*_BINARY_READERS, *_PICKLES, _OLD_EXCEL))


@collector_paused()
def read_table(file: Content, expected: Expected) -> RawTable:
    """Read any supported format."""
    name, data = file
    if data.startswith(_PICKLES):
        raise HansError(f"{name} is a pickle, which can run code and is never loaded. Save it as CSV or .npy.")
    if data.startswith(_OLD_EXCEL):
        raise HansError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    if reader := next((reader for magic, reader in _BINARY_READERS.items() if data.startswith(magic)), None):
        with blaming_damage(name):
            table = reader(file, expected)
    else:
        text = decode(file, expected.encoding, expected.decoding_errors)
        read = read_json if JSON_START.match(text) else read_delimited
        table = read(name, with_unix_line_ends(text), expected)
        table.text = text
    if not len(table):
        raise HansError(f"{name} is empty: it has 0 rows of data. Check that the export finished.")
    return table
