"""Open a file, unpack it, and choose its reader by content."""

import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import IO

from charset_normalizer import from_bytes

from hans_errors import HansError
from hans_eval.memory import collector_paused
from hans_eval.storage import StrPath
from hans_eval.tables.delimited import read_delimited
from hans_eval.tables.table import Content, Expected, RawTable

# Not xopen, whose import alone would slow the start of every `score`.
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\x00": "lzma"}
_BINARY_READERS = {
    b"\x93NUMPY": "read_npy",
    b"PAR1": "read_parquet",
    b"PK\x03\x04": "read_xlsx",
    b"ARROW1": "read_arrow",
    b"\xff\xff\xff\xff": "read_arrow",  # a stream, as `datasets` writes
}
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_MOST_CHAOS = 0.5  # the default drops UTF-8 with rare characters, and 1 takes Shift JIS for Windows-1252


def _read_within(stream: IO[bytes], name: str, expected: Expected) -> bytes:
    buffer = io.BytesIO()
    while chunk := stream.read(1 << 22):
        buffer.write(chunk)
        expected.check_bytes(name, buffer.tell())
    return buffer.getvalue()


def _load(source: StrPath | Content, expected: Expected) -> Content:
    if isinstance(source, Content):
        expected.check_bytes(source.name, len(source.data))
        return source
    name = os.fspath(source)
    if name == "-":
        if sys.stdin is None:
            raise HansError("Standard input is closed. Give a file's name.")
        return Content("standard input", _read_within(sys.stdin.buffer, "standard input", expected))
    try:
        expected.check_bytes(name, Path(name).stat().st_size)
        with Path(name).open("rb") as stream:
            return Content(name, _read_within(stream, name, expected))
    except OSError as error:
        raise HansError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def open_file(source: StrPath | Content, expected: Expected) -> Content:
    """A file's bytes, decompressed."""
    name, data = _load(source, expected)
    module = next((module for magic, module in _COMPRESSIONS.items() if data.startswith(magic)), None)
    if module is None:
        return Content(name, data)
    with _blaming(name, f"a damaged or cut-off {module} file"), import_module(module).open(io.BytesIO(data)) as stream:
        return Content(name, _read_within(stream, name, expected))


@contextmanager
def _blaming(name: str, state: str) -> Iterator[None]:
    try:
        yield
    except HansError:
        raise
    except Exception as error:  # each library has its own errors
        raise HansError(f"{name} is {state} ({str(error)[:120]}). Write or copy it again.") from None


def text_as_written(file: Content) -> str:
    matches = from_bytes(file.data, cp_isolation=_ENCODINGS, threshold=_MOST_CHAOS)
    if not matches:
        raise HansError(f"{file.name} is not text or a known table format. Save it as UTF-8 CSV.")
    # Windows-1252 can rank first for English with a few foreign words, but bytes are not valid UTF-8 by chance.
    match = min(matches, key=lambda match: "utf_8" not in match.could_be_from_charset)
    return str(match).replace("\0", "")


def decode(file: Content, strip_fences: bool = True) -> str:
    """Text with Unix line ends, from whatever an editor or a spreadsheet wrote."""
    text = text_as_written(file)
    if "\r" in text:  # \r\r\n is what Python's csv module writes on Windows without newline=""
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if strip_fences and text[:100].lstrip().startswith("```"):  # copied from a chat or a README
        text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    return text


def _read_text(name: str, text: str, expected: Expected) -> RawTable:
    start = text[:100_000]
    if re.match(r"\s*\[+ *[-\d.e+]+ +[-\d]", start):  # rows as numpy prints them
        return read_delimited(name, text.replace("[", "").replace("]", ""), expected)
    if re.match(r'\s*(?://.*\n\s*)*(?:\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null|NaN))', start):
        from hans_eval.tables.json_records import read_json

        return read_json(name, text, expected)
    return read_delimited(name, text, expected)


@collector_paused()
def read_table(file: Content, expected: Expected) -> RawTable:
    """Read any supported format."""
    name, data = file
    if data.startswith(_PICKLES):
        raise HansError(f"{name} is a pickle, which can run code and is never loaded. Save it as CSV or .npy.")
    if data.startswith(_OLD_EXCEL):
        raise HansError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    if reader := next((reader for magic, reader in _BINARY_READERS.items() if data.startswith(magic)), None):
        from hans_eval.tables import binary

        with _blaming(name, "damaged or cut off"):
            table: RawTable = getattr(binary, reader)(file, expected)
    else:
        table = _read_text(name, decode(file), expected)
        table.content = data
    if not len(table):
        raise HansError(f"{name} is empty: it has 0 rows of data. Check that the export finished.")
    return table
