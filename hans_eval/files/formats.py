"""Open a file, unpack it, and choose its reader by content."""

from __future__ import annotations

import codecs
import io
import os
import re
import sys
from importlib import import_module
from pathlib import Path
from typing import IO, NamedTuple

from hans_eval.files.delimited import read_delimited
from hans_eval.files.table import IsColumnName, Table, check_size
from hans_eval.storage import StrPath
from hans_scoring import HansError

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ\x00": "lzma"}
NPY, PARQUET, ZIP = b"\x93NUMPY", b"PAR1", b"PK\x03\x04"
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")
_OLD_EXCEL = b"\xd0\xcf\x11\xe0"
_BOMS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


class Content(NamedTuple):
    """A file that is already in memory, such as an upload."""

    name: str
    data: bytes


def too_large(name: str, size_limit: int) -> HansError:
    return HansError(
        f"{name} is larger than the limit of {size_limit >> 20:,} MB, counted after decompression. "
        "Keep only the columns that are needed."
    )


def _read_within(stream: IO[bytes], name: str, size_limit: int) -> bytes:
    chunks, size = [], 0
    while chunk := stream.read(1 << 22):
        size += len(chunk)
        if size > size_limit:
            raise too_large(name, size_limit)
        chunks.append(chunk)
    return b"".join(chunks)


def _load(source: StrPath | Content, size_limit: int) -> Content:
    if isinstance(source, Content):
        return Content(source.name, _read_within(io.BytesIO(source.data), source.name, size_limit))
    name = os.fspath(source)
    if name == "-":
        return Content("standard input", _read_within(sys.stdin.buffer, "standard input", size_limit))
    try:
        if Path(name).stat().st_size > size_limit:
            raise too_large(name, size_limit)
        with Path(name).open("rb") as stream:
            return Content(name, _read_within(stream, name, size_limit))
    except OSError as error:
        raise HansError(f"Cannot read {name}: {error.strerror}. Check the path.") from None


def _decompress(name: str, data: bytes, size_limit: int) -> bytes:
    module = next((module for magic, module in _COMPRESSIONS.items() if data.startswith(magic)), None)
    if module is None:
        return data
    try:
        with import_module(module).open(io.BytesIO(data)) as stream:
            return _read_within(stream, name, size_limit)
    except HansError:
        raise
    except Exception as error:  # each codec has its own errors
        raise HansError(f"{name} is a damaged or cut-off {module} file ({error}). Copy it again.") from None


def decode(name: str, data: bytes) -> str:
    """Text with Unix line ends, from whatever an editor or a spreadsheet wrote."""
    encoding = next((encoding for bom, encoding in _BOMS.items() if data.startswith(bom)), "utf-8-sig")
    head = data[:200]
    if encoding == "utf-8-sig" and 3 * head.count(0) > len(head):
        encoding = "utf-16-le" if head[1::2].count(0) > head[::2].count(0) else "utf-16-be"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        if encoding != "utf-8-sig" or b"\0" in data[:4096]:
            raise HansError(f"{name} is not text or a known table format. Save it as UTF-8 CSV.") from None
        text = data.removeprefix(codecs.BOM_UTF8).decode("cp1252", errors="replace")
    if "\r" in text:  # \r\r\n is what Python's csv module writes on Windows without newline=""
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "")
    if text[:100].lstrip().startswith("```"):  # copied from a chat or a README
        text = re.sub(r"(?m)^```\w*[ \t]*$", "", text)
    return text


def read_table(source: StrPath | Content, *, is_column_name: IsColumnName, size_limit: int) -> Table:
    """Read any supported format. `is_column_name` tells the header from titles and data."""
    name, data = _load(source, size_limit)
    data = _decompress(name, data, size_limit)
    if data.startswith(_PICKLES):
        raise HansError(f"{name} is a pickle, which can run code and is never loaded. Save it as CSV or .npy.")
    if data.startswith(_OLD_EXCEL):
        raise HansError(f"{name} is an old or encrypted Excel file. Save it as .xlsx or CSV.")
    if data.startswith((NPY, PARQUET, ZIP)):
        from hans_eval.files.binary import read_binary

        table = read_binary(Content(name, data), is_column_name, size_limit)
    else:
        text = decode(name, data)
        del data
        check_size(name, text.count("\n") - 100)
        if re.match(r"\s*\[+ *[-\d.e+]+ +[-\d]", text):  # rows as numpy prints them
            text = text.replace("[", "").replace("]", "")
        if re.match(r'\s*(?://.*\n\s*)*(?:\{\s*["}]|\[\s*(?:[-\d"\[\]{]|true|false|null|NaN))', text):
            from hans_eval.files.json_records import read_json

            table = read_json(name, text, is_column_name)
        else:
            table = read_delimited(name, text, is_column_name)
    if not len(table):
        raise HansError(f"{name} is empty: it has 0 rows of data. Check that the export finished.")
    return table
