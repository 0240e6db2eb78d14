"""Join predictions to a user's pairs by a column that both files have, such as `index` or `qid`."""

from collections.abc import Sequence

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.data.pairs import Origin, PairSet, source_ids
from hans_eval.predictions import column_names as known
from hans_eval.tables.cells import as_key, mostly
from hans_eval.tables.table import RawTable, column_key
from hans_scoring import Array

_CLEAR_Z = 3.09  # p < 0.001, one-sided


def _is_count(values: Sequence[str]) -> bool:
    return all(value == str(row) for row, value in enumerate(values))


def _is_unique(values: Sequence[str]) -> bool:
    return len({"", *values}) == len(values) + 1


def _same_keys(values: Sequence[str], own: Sequence[str], is_named: bool) -> bool:
    """A plain count of the rows is a key only where it has a name, and the data have every number of it."""
    found = sum(map(set(own).__contains__, values))
    if _is_count(values):
        return is_named and found == len(values) and not _is_count(own)
    return 2 * found > len(values)


class SharedKeys:
    """Made before any row or cell of the table is changed."""

    def __init__(self, table: RawTable, data: PairSet | None) -> None:
        self._table = table
        self._data = data
        self._origin = data.origin if data and data.origin else Origin("", {}, [], np.arange(0))
        self._shared: dict[int, Sequence[str]] = {}  # with the data's values
        self._joined: int | None = None
        self._was_a_count = False
        for column, key in enumerate(table.keys if table.header else ()):
            name = key.replace("unnamed0", "")
            own = self._origin.keys.get(name)
            if own and not known.is_answer_name(key) and _same_keys(self._values(column), own, bool(name)):
                self._shared[column] = own

    def _values(self, column: int) -> list[str]:
        return list(map(as_key, self._table.columns[column]))

    def _holders(self, values: Sequence[str]) -> list[str]:
        """The data's keys, under any name, that have all of these values."""
        wanted = set(values)
        return [name for name, own in self._origin.keys.items() if _is_unique(own) and wanted <= set(own)]

    def _candidates(self, chosen: str | None) -> dict[int, Sequence[str]]:
        table = self._table
        own_ids = column_key(self._origin.columns.get("id")) or None
        if chosen is None:
            has_own_ids = own_ids in table.keys and _is_unique(self._origin.ids)
            has_ids = has_own_ids or any(mostly(cells, known.is_pair_id) for cells in table.columns)
            return {} if has_ids else self._shared
        column = table.choose(chosen, "id_column")
        if table.keys[column] == own_ids:
            return {}
        if column in self._shared:
            return {column: self._shared[column]}
        values = self._values(column)
        may_be_positions = set(values) <= set(map(str, range(len(self._origin.ids))))
        holders = self._holders(values)
        return {column: self._origin.keys[holders[0]]} if len(holders) == 1 and not may_be_positions else {}

    def join(self, chosen: str | None) -> str | None:
        """Turn the first key that tells the data's rows apart into pair ids. Returns the column of ids."""
        table = self._table
        origin = self._origin
        candidates = self._candidates(chosen) if origin.keys else {}
        column = next((column for column, own in candidates.items() if _is_unique(own)), None)
        if column is None:
            return chosen
        values = self._values(column)
        id_of = dict(zip(candidates[column], source_ids(origin)))
        for row, value in enumerate(values):
            if value not in id_of:
                problem = f"{origin.name} has no row whose {table.title(column)} is {quote(value)}"
                raise HansError(f"{table.place(row)}: {problem}.", fix="Check <data>, or give <id_column>.")
        table.columns[column] = [id_of[value] for value in values]
        self._joined = column
        self._was_a_count = chosen is None and _is_count(values)
        return (table.header[column] if table.header else "") or str(column + 1)

    def check(self, ids: int | None, rows: Array, two_way: Array) -> list[str]:
        """Refuse rows whose shared keys disagree with the pairs that they were matched to. Returns warnings."""
        table = self._table
        if not self._origin.keys:
            return []
        source_rows = self._origin.rows[rows].tolist()
        for column, own in self._shared.items():
            values = [] if column == self._joined else self._values(column)
            row = next((row for row, value in enumerate(values) if value != own[source_rows[row]]), None)
            if row is not None and not _is_count(values):
                raise HansError(
                    f"{table.place(row)}: {table.title(column)} is {quote(values[row])}, but "
                    f"{quote(own[source_rows[row]])} in the row of {self._origin.name} that it was matched to. "
                    "Keep the data's order, or give both files a column of unique ids."
                )
        if self._joined is not None:
            return self._count_doubt(rows, two_way) if self._was_a_count else []
        return [] if ids is None else self._other_name_doubt(ids, source_rows)

    def _count_doubt(self, rows: Array, two_way: Array) -> list[str]:
        """A script may have numbered its predictions anew, under the name of the data's key."""
        assert self._data and self._joined is not None
        if len(rows) != len(self._data):
            return []
        by_key, by_position = two_way == self._data.gold[rows], two_way == self._data.gold
        if by_position.sum() - by_key.sum() <= _CLEAR_Z * np.count_nonzero(by_position != by_key) ** 0.5:
            return []
        return [
            f"The rows of {self._table.name} were joined by {self._table.title(self._joined)}, but fit the gold labels "
            "far better in their own order. If that column only counts the rows, remove it."
        ]

    def _other_name_doubt(self, ids: int, source_rows: list[int]) -> list[str]:
        values = self._values(ids)
        if _is_count(values) and not self._table.keys[ids].replace("unnamed0", ""):
            return []
        matches = {name: [self._origin.keys[name][row] for row in source_rows] for name in self._holders(values)}
        if not matches or values in matches.values():
            return []
        problem = (
            f"{self._table.title(ids)} in {self._table.name} was read as positions, but {self._origin.name} has the "
            f"same numbers in another order, under {quote(next(iter(matches)))}."
        )
        return [Message(problem, "If they are the same ids, give both columns one name.")]
