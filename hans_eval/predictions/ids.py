"""Find the column that says which pair each row is, and join the rows to the pairs by it."""

import re
from typing import Any

import numpy as np

from hans_errors import HansError, quote
from hans_eval.data.pairs import PairSet, source_ids
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import is_index, is_pair_id, pair_id_in
from hans_eval.tables.cells import as_number, as_text, is_number, mostly, sample
from hans_eval.tables.table import RawTable, column_key
from hans_scoring import MAX_CLASSES, Array

_NUMBERED = re.compile(r"\s*(?:[\w./-]{0,60}[-_/:#]|[A-Za-z]{0,40})(\d{1,9})(?:\.0)?\s*")
_NAME_IT = "Name the column that says which pair each row is with <id_column>."
_UNNAMED = ("", "unnamed0")
_UNLABELLED = -2


def _row_numbers(cells: list[Any]) -> list[int] | None:
    """The numbers in a column such as 7 or request-7, if they count all the rows."""
    some = list(map(str, sample(cells)))
    if len(set(some)) < len(some) or not all(map(_NUMBERED.fullmatch, some)) or len(cells) <= MAX_CLASSES:
        return None
    numbers = [int(match[1]) if (match := _NUMBERED.fullmatch(str(cell))) else -1 for cell in cells]
    return numbers if len(set(numbers)) == len(numbers) >= max(numbers) else None


def _refuse_other_orders(table: RawTable, ids: int | None) -> None:
    """A plain count of the rows would hide that another column has the real ids."""
    for column, key in enumerate(table.keys):
        may_be_ids = column != ids and (key not in _UNNAMED or not table.header)
        numbers = _row_numbers(table.columns[column]) if may_be_ids else None
        if numbers and numbers != sorted(numbers) and (ids is None or numbers != _row_numbers(table.columns[ids])):
            problem = f"{table.name}: {table.title(column)} numbers the rows in another order."
            raise HansError(problem, fix=f"{_NAME_IT} Or remove this one.")


def _row_index(table: RawTable) -> int | None:
    indexes = {column: key for column, key in enumerate(table.keys) if is_index(table.columns[column], key)}
    own_names = (c for c, key in indexes.items() if key.endswith(known.ID_ENDINGS) and key not in known.ROW_INDEXES)
    if (named := next(own_names, table.find(known.ROW_INDEXES))) is not None:
        return named
    if len(table.columns) < 2:
        return None
    if table.header is None:
        return 0 if 0 in indexes else None
    unnamed = next((column for column, key in indexes.items() if not key), None)
    if unnamed is None:
        return None
    cells = table.columns[unnamed]
    from_one = as_number(cells[0]) == 1 and list(map(as_number, cells)) == list(range(1, len(cells) + 1))
    return None if from_one else unnamed  # R numbers its rows from 1


def _is_bare_id(cell: Any) -> bool:
    return re.sub(f"^{known.SPLIT_PREFIX}", "", str(cell).strip().lower()) == pair_id_in(cell)


def _by_content(table: RawTable) -> list[int]:
    """Inside a longer key, what looks like an id is one only if it tells most rows apart."""
    return [
        column
        for column, cells in enumerate(table.columns)
        if mostly(cells, is_pair_id)
        and (mostly(cells, _is_bare_id) or 2 * len(set(map(pair_id_in, cells))) > len(cells))
    ]


def is_by_pair_id(table: RawTable, column: int | None) -> bool:
    return column is not None and mostly(table.columns[column], is_pair_id)


def counts_upward(table: RawTable, column: int) -> bool:
    """For a frame's index or for longer keys, either of which may be numbered otherwise than the pairs."""
    cells = table.columns[column]
    if not is_unnamed_index(table, column) and (not is_by_pair_id(table, column) or mostly(cells, _is_bare_id)):
        return False
    numbers = [as_number((pair_id_in(cell) or str(cell)).lstrip("exrow")) or 0 for cell in cells]
    return bool((np.diff(numbers) > 0).all())


def find_id_column(table: RawTable, chosen: str | None) -> int | None:
    if chosen is not None:
        return table.choose(chosen, "id_column")
    named = table.find(known.PAIR_IDS)
    if by_content := _by_content(table):
        different = {tuple(map(pair_id_in, sample(table.columns[column]))) for column in by_content}
        if len(different) > 1 and named not in by_content:
            raise HansError(f"{table.name} has different ids in {table.titles(by_content)}.", fix=_NAME_IT)
        return named if named in by_content else by_content[0]
    ids = _row_index(table) if named is None else named
    if ids is None or not _is_called_pair_id(table, ids):
        _refuse_other_orders(table, ids)
    return ids


def _is_called_pair_id(table: RawTable, column: int) -> bool:
    return table.keys[column].startswith("pairid")


def is_unnamed_index(table: RawTable, column: int) -> bool:
    """Whether ids are only the row labels of a data frame."""
    return table.header is not None and table.keys[column] in _UNNAMED and is_number(table.columns[column][0])


def _regular_rows(cells: list[Any], prefix: str) -> Array | None:
    """The quick way, for ids that are all written the usual way."""
    try:
        text = "\n".join(cells)
    except TypeError:
        return None
    if not text.startswith(prefix) or text.count("\n" + prefix) != len(cells) - 1:
        return None
    digits = text[len(prefix) :].replace("\n" + prefix, "\n")
    if not (digits.isascii() and digits.replace("\n", "").isdecimal()):
        return None
    rows = np.fromstring(digits, np.int64, sep="\n")
    return rows if len(rows) == len(cells) else None


def _number_in(text: str, prefix: str) -> int:
    number = as_number(text.removeprefix(prefix))
    return int(number) if number is not None and number.is_integer() and 0 <= number < 2**31 else -1


def _id_text(cell: Any, chosen: bool) -> str:
    """The id without what surrounds it. In a column that the user named, that can be a number, as in request-17."""
    text = re.sub(f"^{known.SPLIT_PREFIX}", "", str(cell).strip().lower())
    return pair_id_in(text) or (match[1] if chosen and (match := _NUMBERED.fullmatch(text)) else text)


def _source_rows(table: RawTable, column: int, chosen: bool, data: PairSet) -> tuple[list[int], bool]:
    """Each row's place in the table that a user's pairs came from, and whether that was given as a position.

    A bare number can be a position, or stand for an id such as ex7.
    """
    cells = table.columns[column]
    origin = data.origin
    if origin and any(origin.ids) and list(map(as_text, cells)) == origin.ids:
        return list(range(len(cells))), False
    ids = source_ids(origin) if origin else [pair.pair_id for pair in data.pairs]
    is_the_datas_column = bool(origin and table.keys[column] == column_key(origin.columns.get("id", "?")) != "")
    if origin and is_the_datas_column and ids is not origin.ids and not str(cells[0]).startswith("row"):
        if list(map(as_text, cells)) == [origin.ids[row] for row in origin.rows.tolist()]:
            return origin.rows.tolist(), False
        raise HansError(
            f"{table.name}: the ids in {table.title(column)} cannot be joined, because {origin.name} has empty or "
            "repeated ones. Keep the data's rows in their order, or make its ids unique."
        )
    by_id = {pair_id.lower(): row for row, pair_id in enumerate(ids)}
    by_id |= {f"'{pair_id}": row for pair_id, row in by_id.items() if pair_id[:1] in "=+-@"}  # as a saved run has them
    texts = [whole if (whole := str(cell).strip().lower()) in by_id else _id_text(cell, chosen) for cell in cells]
    numbers = [_number_in(text, "") for text in texts]
    by_name = [by_id.get(text, by_id.get(str(n), by_id.get(f"ex{n}", -1))) for text, n in zip(texts, numbers)]
    if max(by_name) < 0 and not any(re.fullmatch(r"(ex)?\d+", pair_id) for pair_id in by_id):
        return numbers, True
    is_named_as_ids = (chosen and min(by_name) >= 0) or is_the_datas_column or _is_called_pair_id(table, column)
    if is_named_as_ids or not 0 <= min(numbers) <= max(numbers) < len(ids):
        return by_name, False
    if min(by_name) >= 0 and by_name != numbers:
        problem = f"{table.name}: {table.title(column)} could hold positions in the data, or its ids."
        fix = "If ids, name it with <id_column>. If the rows are in the data's order, remove it."
        raise HansError(problem, fix=fix)
    return (numbers, True) if by_name == numbers or len(set(numbers)) in (len(data), len(ids)) else (by_name, False)


def _custom_rows(table: RawTable, column: int, chosen: bool, data: PairSet) -> Array:
    """`_UNLABELLED` for a row that the data's reader dropped."""
    found, are_positions = _source_rows(table, column, chosen, data)
    rows = np.array(found)
    origin = data.origin
    if not origin or not origin.dropped:
        return rows
    if are_positions and rows.max() < len(data):
        if len(set(found)) == len(data):  # they count the pairs that were kept
            return rows
        if rows.max() >= 0 and origin.rows[rows.max()] != rows.max():
            raise HansError(
                f"{table.name}: {table.title(column)} may or may not count the {origin.dropped:,} row(s) of "
                f"{origin.name} that were left out. Give ids, such as row0 for its first row."
            )
    kept_as = np.full(len(origin.ids) + 1, _UNLABELLED)
    kept_as[origin.rows] = range(len(data))
    kept_as[-1] = -1
    return np.asarray(kept_as[np.where(rows < len(origin.ids), rows, -1)])


def labelled_rows(count: int, data: PairSet) -> Array | None:
    """Which to score, of predictions without ids that were made for the data's unlabelled rows too."""
    origin = data.origin
    return origin.rows if origin and origin.dropped and count == len(origin.ids) else None


def skip_unlabelled(table: RawTable, column: int | None, chosen: bool, data: PairSet) -> Array:
    """Remove the predictions for rows that the data's reader dropped. Returns the rows that stay."""
    kept = labelled_rows(len(table), data) if column is None else None
    if column is not None and data.origin and data.origin.dropped:
        kept = np.flatnonzero(_custom_rows(table, column, chosen, data) != _UNLABELLED)
    if kept is None:
        return np.arange(len(table))
    if not len(kept):
        raise HansError(f"{table.name} has predictions only for rows without a label. Check the ids.")
    table.keep_rows(kept.tolist())
    return kept


def rows_by_id(table: RawTable, column: int, chosen: bool, data: PairSet) -> Array:
    cells = table.columns[column]
    prefix = data.id_prefix
    if prefix is None:
        rows = _custom_rows(table, column, chosen, data)
    elif (regular := _regular_rows(cells, prefix)) is not None:
        rows = regular
    else:
        rows = np.array([_number_in(_id_text(cell, chosen), prefix) for cell in cells])
    unknown = (rows < 0) | (rows >= len(data))
    if unknown.any():
        row = int(np.argmax(unknown))
        fix = "For other pairs give <data>, and for other ids <id_column>."
        if as_number(cells[row]) == len(data):
            fix = "Row numbers must start at 0."
        raise HansError(
            f"{table.place(row)}: {quote(cells[row])} is not an id of the {data.kind} pairs, which run from "
            f"{data.pair_id(0)} to {data.pair_id(len(data) - 1)}.",
            fix=fix,
        )
    return rows


def one_row_per_pair(table: RawTable, rows: Array, answers: list[Array], data: PairSet) -> Array:
    """The file's rows in the data's order. A repeated id must repeat its answer too."""
    order = np.argsort(rows, kind="stable")
    repeats = rows[order][1:] == rows[order][:-1]
    if repeats.any():
        earlier, later = order[:-1][repeats], order[1:][repeats]
        differs = np.any([values[earlier] != values[later] for values in answers], axis=0)
        if differs.any():
            first, second = int(earlier[np.argmax(differs)]), int(later[np.argmax(differs)])
            raise HansError(
                f"{table.place(second)}: {data.pair_id(rows[second])} has a different prediction on "
                f"{table.unit} {table.numbers[first]}. Keep one prediction per pair."
            )
    return np.asarray(order[np.concatenate([[True], ~repeats])])
