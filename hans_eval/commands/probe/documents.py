"""From a text, a file, a folder or a table's column to paragraphs that remember their place."""

import os
import re
import textwrap
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from hans_errors import HansError, Message, quote
from hans_eval.common.errors import counted
from hans_eval.common.sentences import CITATION_MARK
from hans_eval.common.storage import StrPath, is_within, path_exists, real_path
from hans_eval.data.catalogue.entries import names_in
from hans_eval.data.hub_sets import is_hub_name, is_saved_split
from hans_eval.data.nli import open_table, texts
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import hub_parts, open_source
from hans_eval.tables.cells import add_path_column, as_text, mostly
from hans_eval.tables.raw_table import Content, Expected, RawTable
from hans_eval.tables.read_file import decode, open_file, with_unix_line_ends

_DOCUMENT_FILE = Expected(size=256 << 20)
_DOCUMENT = re.compile(r"(?i)\.(txt|text|md|markdown|rst)(\.gz|\.bz2|\.xz)?$")
_TABLE = re.compile(r"(?i)\.(jsonl?|[ct]sv|parquet|arrow|xlsx)(\.gz|\.bz2|\.xz)?$")
_NOT_PLAIN_TEXT = re.compile(rb"%PDF|PK\x03\x04|\xd0\xcf\x11\xe0|\{\\rtf|(?i:\s*<(!doctype html|html))")
_HIDDEN = re.compile(r"(^|/)(\.|~\$)")
_PROBES_HEADER = b"pair_id\tpremise\thypothesis\tlabel\t"
_TEXT_COLUMNS = (
    "text", "premise", "sentence1", "context", "contexts", "passage", "document", "doc", "content", "body", "sentence",
)  # fmt: skip

_MAX_PARAGRAPH = 1500  # characters, which most models take whole
_WIDEST_WRAPPING = 160
_LIST_MARK = re.compile(r"(?:[-*+\u2022]|\d{1,3}[.)])\s+")
_NOT_PROSE = re.compile(r"[#|>]|[-=~*_]{3,}$")  # headings, tables, quotations and rules
SENTENCE_END = re.compile(r"[.!?][\"')\u201d\u2019]*$")
_SENTENCE_BREAK = re.compile(r"(?<=[a-z\d]{2}[.!?]) (?=[A-Z])")


class Paragraph(NamedTuple):
    text: str
    starts: list[int]  # of its lines, in the text
    places: list[str]  # of those lines

    def place_at(self, offset: int) -> str:
        return self.places[bisect_right(self.starts, offset) - 1]


def _blocks(text: str) -> Iterator[list[tuple[int, str]]]:
    """Runs of numbered lines of prose."""
    block: list[tuple[int, str]] = []
    in_code = False
    for number, match in enumerate(re.finditer(r"(?m)^.*$", text), 1):
        line = " ".join(CITATION_MARK.sub("", match[0]).split())
        is_fence = line.startswith("```") and line.count("```") == 1
        if is_fence:
            in_code = not in_code
        is_prose = bool(line) and not (in_code or is_fence or _NOT_PROSE.match(line))
        mark = _LIST_MARK.match(line)
        if block and (mark or not is_prose or (len(block) > 200 and SENTENCE_END.search(block[-1][1]))):
            yield block
            block = []
        if is_prose:
            block.append((number, line[mark.end() :] if mark else line))
    if block:
        yield block


def _pieces(line: str) -> Iterator[str]:
    """A very long line, in sentences."""
    if len(line) <= _MAX_PARAGRAPH:
        yield line
        return
    for sentence in _SENTENCE_BREAK.split(line):
        yield from [sentence] if len(sentence) <= _MAX_PARAGRAPH else textwrap.wrap(sentence, _MAX_PARAGRAPH)


def _goes_on(before: str, line: str, width: int) -> bool:
    """A line that stops early without a full stop is a heading or an item, unless the next one starts small."""
    is_wrapped = width <= _WIDEST_WRAPPING and len(before) + len(line.partition(" ")[0]) > 0.75 * max(width, 60)
    return bool(SENTENCE_END.search(before)) or is_wrapped or not line[0].isupper()


def paragraphs_of(text: str, place: str, with_lines: bool = True) -> Iterator[Paragraph]:
    for block in _blocks(text):
        width = max(len(line) for _, line in block)
        paragraph = Paragraph("", [], [])
        before = ""
        for number, piece in ((number, piece) for number, line in block for piece in _pieces(line)):
            room = _MAX_PARAGRAPH if SENTENCE_END.search(before) else 2 * _MAX_PARAGRAPH
            if before and (len(paragraph.text) + len(piece) > room or not _goes_on(before, piece, width)):
                yield paragraph
                paragraph = Paragraph("", [], [])
            start = paragraph.text and paragraph.text + " "
            paragraph.starts.append(len(start))
            paragraph.places.append(f"{place}, line {number}" if with_lines else place)
            paragraph = paragraph._replace(text=start + piece)
            before = piece
        yield paragraph


def _read_document(source: Any, name: str, encoding: str | None) -> Iterator[Paragraph]:
    file = open_file(source, _DOCUMENT_FILE)
    if _NOT_PLAIN_TEXT.match(file.data):
        raise HansError(f"{file.name} is not plain text. Save it as a .txt file.")
    if file.data.startswith(_PROBES_HEADER):
        problem = f"{file.name} holds pairs, such as probe writes, and is no document."
        raise HansError(problem, fix="Move it away from the documents, or give it a name that ends in .tsv.")
    return paragraphs_of(with_unix_line_ends(decode(file, encoding)), name)


def check_not_a_document(output: StrPath, text: Any) -> None:
    """Refuse an output that the next command on that folder would read."""
    if not (isinstance(text, (str, os.PathLike)) and path_exists(text) and is_within(output, text)):
        return
    name = real_path(output).relative_to(real_path(text)).as_posix()
    if _DOCUMENT.search(name) and not _HIDDEN.search(name):
        problem = f"{output} would be read as one of the documents in {text}."
        raise HansError(problem, fix="Give <output> a place outside that folder.")


def _text_column(table: RawTable, chosen: str | None) -> int:
    if chosen is not None:
        add_path_column(table, chosen)
        return table.choose(chosen, "text_column")
    named = table.find(_TEXT_COLUMNS)
    if named is not None:
        return named
    prose = [at for at, cells in enumerate(table.columns) if mostly(cells, lambda cell: as_text(cell).count(" ") > 2)]
    if len(prose) != 1:
        problem = f"{table.name} has no clear column of text. Its columns are: {table.titles()}."
        raise HansError(problem, fix="Name one with <text_column>.")
    return prose[0]


class Documents:
    """What `probe` was given. Iterating reads one file at a time."""

    def __init__(self, source: Any, text_column: str | None, encoding: str | None = None) -> None:
        self._encoding = encoding
        self.name = "the text"
        self.column: str | None = None
        self.warnings: list[str] = []
        self._parts: Iterable[Iterator[Paragraph]]
        is_path = isinstance(source, os.PathLike) or (
            isinstance(source, str) and (path_exists(source) or source == "-")
        )
        if isinstance(source, Content):
            self.name = source.name
            self._parts = [_read_document(source, source.name, encoding)]
        elif isinstance(source, (list, tuple)) and source and all(isinstance(item, str) for item in source):
            self._parts = (paragraphs_of(item, f"text {number}", False) for number, item in enumerate(source, 1))
        elif isinstance(source, str) and not is_path and (len(source.split()) > 4 or not source.strip()):
            self._parts = [paragraphs_of(source.replace("\r\n", "\n"), "the text")]
        elif not is_path or text_column is not None or self._is_table(Path(source)):
            self._open_table(source, text_column)
        elif Path(source).is_dir():
            self._open_folder(Path(source))
        else:
            self.name = "standard input" if source == "-" else os.fspath(source)
            self._parts = [_read_document(source, Path(self.name).name, encoding)]
        if text_column is not None and self.column is None:
            raise HansError(f"{self.name} is no table.", fix="Leave out <text_column>.")

    @staticmethod
    def _is_table(path: Path) -> bool:
        return bool(_TABLE.search(path.name)) or is_saved_split(path) or (path / "dataset_dict.json").is_file()

    def _open_table(self, source: Any, text_column: str | None) -> None:
        if (
            isinstance(source, str)
            and not path_exists(source)
            and not (names_in(source) or is_hub_name(hub_parts(source)[0]))
        ):
            raise HansError(f"{quote(source)} does not exist. Expected a file, a folder, a Hub data set or sentences.")
        source, name = open_source(source, "text", ("train", "validation", "test"))
        options = SetOptions(premise_column=text_column, encoding=self._encoding, role="text")
        table = open_table(source, options, _TEXT_COLUMNS).copy()
        table.name = self.name = name or table.name
        table.refuse_long_rows()
        column = _text_column(table, text_column)
        self.column = table.title(column)
        place = f"{name or Path(table.name).name}, {table.unit}"
        cells = zip(table.numbers, texts(table, column, "text_column"))
        self._parts = (paragraphs_of(cell, f"{place} {number}", False) for number, cell in cells)

    def _open_folder(self, folder: Path) -> None:
        self.name = os.fspath(folder)
        names = sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
        names = [name for name in names if not _HIDDEN.search(name)]
        documents = list(filter(_DOCUMENT.search, names))
        fix = "Save them as .txt, .md or .rst. For a folder of tables, give <text_column>."
        if not documents:
            raise HansError(f"{folder} has no plain text documents.", fix=fix)
        if others := [name for name in names if not _DOCUMENT.search(name)]:
            self.warnings.append(
                Message(
                    f"In {folder}, {counted(len(others), 'file was', 'files were')} not read (first: {others[0]}).", fix
                )
            )
        self._parts = (_read_document(folder / name, name, self._encoding) for name in documents)

    def __iter__(self) -> Iterator[Paragraph]:
        for part in self._parts:
            yield from part
