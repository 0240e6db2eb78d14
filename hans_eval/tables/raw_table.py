"""Columns of raw cells that remember where each row came from."""

import copy
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hans_errors import HansError, RowError
from hans_eval.common.errors import listed

MAX_COLUMNS = 1000


class Expected(NamedTuple):
    """What a reader looks for, and how much it takes."""

    size: int  # in bytes, after decompression
    rows: int = 0
    cells: int = 0
    is_column_name: Callable[[str], bool] = bool  # tells the header from titles and data
    encoding: str | None = None  # of text
    keys_of_rows: Sequence[str] = ()  # under which a JSON object has its rows, beside other lists
    decoding_errors: str = "strict"  # as `bytes.decode` takes them

    def check_bytes(self, name: str, size: int) -> None:
        if size > self.size:
            problem = f"{name} is larger than the limit of {self.size >> 20:,} MB, counted after decompression."
            raise HansError(problem, fix="Keep only the columns that are needed.")

    def check_cells(self, name: str, cells: int) -> None:
        if cells > self.cells:
            problem = f"{name} has more than {self.cells:,} cells, which is the limit."
            raise HansError(problem, fix="Keep only the columns that are needed.")

    def check_shape(self, name: str, rows: int, columns: int = 1) -> None:
        if rows > self.rows:
            raise HansError(f"{name} has more than {self.rows:,} rows, which is the limit. Is it the right file?")
        if columns > MAX_COLUMNS:
            raise HansError(f"{name} has {columns:,} columns; the limit is {MAX_COLUMNS:,}. Put one example per row.")
        self.check_cells(name, rows * columns)


class Content(NamedTuple):
    """A file that is already in memory, such as an upload."""

    name: str
    data: bytes


def is_file(source: object) -> bool:
    return isinstance(source, (str, os.PathLike, Content))


def column_key(name: object) -> str:
    """A column name without case, spaces or punctuation."""
    return "" if name is None else re.sub(r"[\W_]+", "", str(name)[:10_000].lower())


def is_blank(cell: object) -> bool:
    return cell is None or (isinstance(cell, str) and not cell.strip())


def _titles(cells: Iterable[object]) -> list[str]:
    return ["" if cell is None else str(cell).strip() for cell in cells]


class RawTable:
    def __init__(
        self,
        name: str,
        header: Sequence[Any] | None,
        columns: list[Any],
        numbers: Sequence[int] = (),
        unit: str = "row",
    ) -> None:
        self.name = name
        self.header = None if header is None else _titles(header)
        self.columns = columns
        self.numbers = numbers or range(1, len(self) + 1)
        self.unit = unit
        self.long_rows: list[int] = []  # rows with cells beyond the header
        self.short_rows: list[int] = []
        self.class_names: dict[str, list[str]] = {}  # of `datasets` ClassLabel columns
        self.index: Sequence[Any] = ()  # of a data frame, if that is not among the columns
        # For exact copies: the file's format and text if its rows are lines, and its records if it has such.
        self.line_format = ""
        self.text = ""
        self.separator = ""  # of delimited text
        self.is_quoted = False  # whether a quote mark there encloses a field
        self.records: Sequence[Mapping[str, Any]] = ()

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    @property
    def keys(self) -> list[str]:
        return [column_key(name) for name in self.header or [""] * len(self.columns)]

    def place(self, row: int) -> str:
        return f"{self.name}, {self.unit} {self.numbers[row]}"

    def title(self, column: int) -> str:
        return self.header[column][:200] if self.header and self.header[column] else f"column {column + 1}"

    def find(self, names: Iterable[str]) -> int | None:
        """The column that has the first of these keys."""
        keys = self.keys
        name = next((name for name in names if name in keys), None)
        if name is None:
            return None
        first, *others = (column for column, key in enumerate(keys) if key == name)
        if any(list(self.columns[other]) != list(self.columns[first]) for other in others):
            raise HansError(f"{self.name} has two different columns named {self.title(first)}. Rename one.")
        return first

    def choose(self, wanted: str, option: str) -> int:
        """The column that a user named, by name or by number from 1."""
        wanted = str(wanted)
        if wanted in (titles := list(map(self.title, range(len(self.columns))))):
            return titles.index(wanted)
        column = self.find([column_key(wanted)]) if column_key(wanted) else None
        if column is None and wanted.isdecimal() and 1 <= int(wanted) <= len(self.columns):
            column = int(wanted) - 1
        if column is None:
            problem = f"{self.name} has no column {wanted!r}. It has: {self.titles()}."
            raise HansError(problem, fix=f"Give <{option}> one of those.")
        return column

    def choose_several(self, wanted: str | None, option: str) -> list[int]:
        """The columns that a user named, with commas between them."""
        if wanted is None:
            return []
        parts = [wanted] if wanted in (self.header or ()) else str(wanted).split(",")
        return [self.choose(part.strip(), option) for part in parts]

    def as_option(self, *columns: int) -> str:
        """What `choose_several` takes for these."""
        names = self.header or []

        def word(column: int) -> str:
            is_named = bool(names and names[column]) and names.count(names[column]) == 1
            return self.title(column) if is_named or str(column + 1) in names else str(column + 1)

        return ",".join(map(word, columns))

    def titles(self, columns: Iterable[int] | None = None) -> str:
        chosen = list(range(len(self.columns)) if columns is None else columns)
        return listed([self.title(column)[:40] for column in chosen], 20)

    def set_column(self, name: str, cells: list[Any]) -> int:
        """Replace the column of that name, or add it."""
        self.header = header = self.header or [""] * len(self.columns)
        if name not in header:
            header.append(name)
            self.columns.append(cells)
        self.columns[header.index(name)] = cells
        return header.index(name)

    def drop_column(self, name: str) -> None:
        if self.header and name in self.header:
            del self.columns[self.header.index(name)]
            self.header.remove(name)

    def copy(self) -> "RawTable":
        """One whose columns can be set and whose rows can be dropped, with no effect on this one."""
        other = copy.copy(self)
        other.header = self.header and list(self.header)
        other.columns = list(self.columns)
        return other

    def keep_rows(self, rows: Sequence[int]) -> None:
        self.columns = [[cells[row] for row in rows] for cells in self.columns]
        self.numbers = [self.numbers[row] for row in rows]
        self.index = self.index and [self.index[row] for row in rows]

    def promote_first_row(self) -> None:
        self.header = _titles(cells[0] for cells in self.columns)
        self.keep_rows(range(1, len(self)))
        self.long_rows = [row - 1 for row in self.long_rows if row]
        self.short_rows = [row - 1 for row in self.short_rows if row]

    def refuse_long_rows(self) -> None:
        if self.long_rows:
            raise HansError(
                f"{self.place(self.long_rows[0])}: this row has more than the {len(self.columns)} fields of "
                "the table. Remove the extra ones, or quote a value that contains the separator."
            )

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Put this file's name before an error, and turn an index into its line."""
        try:
            yield
        except RowError as error:
            raise HansError(error.problem.at(self.place(error.index))) from None
        except HansError as error:
            raise HansError(error.message.at(self.name)) from None
