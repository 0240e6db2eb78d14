"""Which pair each row of a prediction file is about: by ids, by keys that it shares with the set, or by order."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import counted
from hans_eval.data.pairs import PairSet, source_ids
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import pair_id_in
from hans_eval.tables.cells import as_key, holds_fractions, is_whole, mostly, sample
from hans_eval.tables.raw_table import RawTable, column_key
from hans_scoring import MAX_CLASSES, Array

Shared: TypeAlias = Mapping[int, Sequence[Any]]  # a file's columns that the set has too, with the set's values

LEFT_OUT = -1  # for a row that the set's reader dropped
_UNKNOWN = -2
_MOST_ROWS_ALIKE_BY_CHANCE = 10
_OR_REMOVE_IT = "If the rows are in the data's order, remove that column."
_IF_A_PART = "If these pairs are a part of a larger set, give <data> both."
_NUMBERED = re.compile(r"(?:[\w./-]{0,60}[-_/:#]|[a-z]{0,40})(\d{1,9})")
_ANSWER_NAMES = {*known.PREDICTIONS, *known.SCORE_ROWS, *known.LABELS_OR_GOLD, *known.GOLD, *known.ABOUT_PREDICTIONS}


class Match(NamedTuple):
    rows: Array  # for each row of the file, its pair or `LEFT_OUT`
    columns: Sequence[int]  # that said so
    shared: Shared
    is_by_order: bool  # whether nothing said more than a count of the rows would


def keys_of(cells: Sequence[Any]) -> list[str]:
    """The cells as keys to join by: in lower case, and sentences also without spaces and punctuation."""
    return [column_key(key) if " " in key else key.lower() for key in map(as_key, cells)]


def is_unique(values: Sequence[Any]) -> bool:
    """Whether the values tell the rows apart: none is empty, and none repeats."""
    distinct = set(values)
    return "" not in distinct and len(distinct) == len(values)


def _are_mostly_among(cells: Sequence[Any], keys: Collection[str]) -> bool:
    return mostly(keys_of(sample(cells)), lambda key: key in keys)


def _is_count(cells: Sequence[Any]) -> bool:
    return all(as_key(cell) == str(row) for row, cell in enumerate(cells))


def is_row_count(table: RawTable, column: int) -> bool:
    return _is_count(table.columns[column])


def _with_same_values(cells: Sequence[Any], data: PairSet) -> Sequence[Any] | None:
    """The set's column, under any name, that has just these values in some order."""
    counts = Counter(keys_of(cells))
    if not data.origin or len(counts) < 2:
        return None
    for set_cells in data.origin.keys.values():
        if len(set_cells) == len(cells) and Counter(keys_of(set_cells)) == counts:
            return set_cells
    return None


def shared_columns(table: RawTable, data: PairSet, predictions: Collection[int], ids: Collection[int]) -> Shared:
    """The columns that the set has too: by name and most values, or for the parts of a chosen key by values alone."""
    if not table.header or not data.origin:
        return {}
    shared: dict[int, Sequence[Any]] = {}
    for column, key in enumerate(table.keys):
        cells = table.columns[column]
        set_cells = data.origin.keys.get(key)
        if column in ids and len(ids) > 1 and (set_cells := set_cells or _with_same_values(cells, data)):
            shared[column] = set_cells
            continue
        if set_cells is None or column in predictions or key in _ANSWER_NAMES or holds_fractions(cells):
            continue
        may_be_verdicts = key not in known.IDS and mostly(cells, known.is_zero_or_one) and holds_the_set(table, data)
        if may_be_verdicts or mostly(cells, known.is_label_name):
            continue
        is_fresh_index = key in known.UNNAMED and is_row_count(table, column)
        if _are_mostly_among(cells, set(keys_of(set_cells))) and not is_fresh_index:
            shared[column] = set_cells
    return shared


def holds_the_set(table: RawTable, data: PairSet) -> bool:
    """Whether the prediction file also has the set's sentences and gold labels."""
    titles = data.origin.columns if data.origin else {}
    in_file = set(map(table.title, range(len(table.columns))))
    return titles.get("hypothesis") in in_file and titles["label"] in in_file


def about_the_rows(table: RawTable, data: PairSet, shared: Shared) -> list[int]:
    """The columns that cannot hold predictions: an index, or the set's own gold labels beside its sentences."""
    found = [0] if table.header and table.keys[0] in known.UNNAMED else []
    titles = data.origin.columns if data.origin else {}
    if (
        titles.get("hypothesis", "") in map(table.title, shared)
        and column_key(titles["label"]) not in known.LABELS_OR_GOLD
    ):
        found += [column for column in range(len(table.columns)) if table.title(column) == titles["label"]]
    return found


def _holds_pair_ids(cells: Sequence[Any]) -> bool:
    """Inside a longer key, what looks like an id is one only if it tells most rows apart."""
    ids = list(map(pair_id_in, sample(cells)))
    are_bare = mostly(cells, lambda cell: pair_id_in(cell) == str(cell).strip().lower())
    return 2 * ids.count(None) < len(ids) and (are_bare or 2 * len(set(ids)) > len(ids))


def _named_ids(table: RawTable, data: PairSet, shared: Shared) -> int | None:
    with_ids = [column for column, cells in enumerate(table.columns) if _holds_pair_ids(cells)]
    named = table.find([key for key in known.IDS if table.find([key]) not in shared])
    set_ids = {key for key in keys_of(data.origin.ids if data.origin else ()) if key and not key.isdecimal()}
    # These can also be a count of requests, or the first scores of a file without a header.
    first = None
    if table.header:
        first = table.find(["customid"])
    elif len(table.columns) > 1:
        first = 0
    if named is None and first is not None and _are_mostly_among(table.columns[first], set_ids):
        return first
    if len({tuple(map(pair_id_in, sample(table.columns[at]))) for at in with_ids}) > 1 and named not in with_ids:
        choices = [Choice({"id_column": table.as_option(at)}, f"the ids are in {table.title(at)}") for at in with_ids]
        raise HansError(f"{table.name} has different ids in {table.titles(with_ids)}.", choices=choices)
    if with_ids and named not in with_ids and with_ids[0] not in shared:
        return with_ids[0]
    if table.header is None and first is not None:  # the official layout without its header
        values = sample(table.columns[first])
        return first if all(map(is_whole, values)) and len(set(values)) > max(MAX_CLASSES, len(values) / 2) else None
    return named


def find_id_columns(table: RawTable, data: PairSet, chosen: str | None, shared: Shared) -> list[int]:
    if chosen is not None:
        return table.choose_several(chosen, "id_column")
    words = [column for column in shared if not mostly(table.columns[column], lambda cell: " " in str(cell))]
    words.sort(key=lambda column: table.keys[column] not in known.IDS)
    if (key := next((column for column in words if is_unique(keys_of(shared[column]))), None)) is not None:
        return [key]
    if (named := _named_ids(table, data, shared)) is not None:
        return [named]
    return words if words and is_unique(list(zip(*(keys_of(shared[at]) for at in words)))) else []


def _number(key: str, is_chosen: bool) -> int:
    """The row number in a key. In a column that the user named, it can follow a prefix, as in request-17."""
    match = _NUMBERED.fullmatch(key) if is_chosen else None
    digits = match[1] if match else key
    return int(digits) if digits.isdecimal() and len(digits) <= 9 else _UNKNOWN


def _unpadded(key: str) -> str:
    """A spreadsheet makes 17 of 00017."""
    return (key.lstrip("0") or "0") if key.isdecimal() else key


def _look_up(values: Sequence[Any], set_keys: Sequence[Any]) -> Array:
    row_of = {value: row for row, value in enumerate(set_keys)}
    return np.array([row_of.get(value, _UNKNOWN) for value in values])


def _by_other_keys(values: Sequence[str], data: PairSet, only_index: bool = False) -> list[Array]:
    """By each column of the set, whatever its name, that tells its rows apart and has all of these values."""
    columns = data.origin.keys if data.origin else {}
    if only_index:
        columns = {key: cells for key, cells in columns.items() if key in known.UNNAMED and not _is_count(cells)}
    unique = list(filter(is_unique, map(keys_of, columns.values())))
    prefix = "".join(re.findall(r"^[a-z]+[-_/:#]", values[0]))  # as in request-17
    spellings = [values, [value.removeprefix(prefix) for value in values]] if prefix else [values]
    return [rows for keys in spellings for set_keys in unique if (rows := _look_up(keys, set_keys)).min() >= 0]


def _as_positions(table: RawTable, column: int, numbers: Array, data: PairSet) -> Array:
    """Read the numbers as positions: among all the set's rows, or only among those that were kept."""
    origin = data.origin
    if origin and origin.dropped and numbers.min() >= 0 and numbers.max() < len(data):
        if len(np.unique(numbers)) == len(data):
            return np.asarray(origin.rows[numbers])
        if origin.rows[numbers.max()] != numbers.max():
            raise HansError(
                f"{table.name}: {table.title(column)} may or may not count the {counted(origin.dropped, 'row')} of "
                f"{origin.name} left out of the set. Give ids, such as row0 for its first row."
            )
    return np.where(numbers < (len(origin.ids) if origin else len(data)), numbers, _UNKNOWN)


def _by_set_ids(table: RawTable, column: int, is_chosen: bool, data: PairSet) -> Array:
    """A bare number can be a position, or an id."""
    ids = keys_of(source_ids(data.origin) if data.origin else [pair.pair_id for pair in data.pairs])
    row_of = {f"row{row}": row for row in range(len(ids))}
    if is_unique(unpadded := list(map(_unpadded, ids))):
        row_of |= {key: row for row, key in enumerate(unpadded)}
    row_of |= {key: row for row, key in enumerate(ids)}
    keys = keys_of(table.columns[column])
    spellings = ((key, key.removeprefix("'"), _unpadded(key), pair_id_in(key), f"ex{key}") for key in keys)
    by_id = np.array([next((row_of[key] for key in variants if key in row_of), _UNKNOWN) for variants in spellings])
    is_declared = is_chosen or table.keys[column].startswith("pairid")
    if by_id.min() >= 0 and is_declared:
        return by_id
    readings = [by_id] if by_id.min() >= 0 else _by_other_keys(keys, data)
    if readings and is_chosen:
        return readings[0]
    numbers = np.array([_number(key, is_chosen) for key in keys])
    are_in_range = numbers.min() >= 0 and numbers.max() < len(ids)
    only_some_ids_match = by_id.min() < 0 and by_id.max() >= 0
    covers_every_row = len(np.unique(numbers)) in (len(data), len(ids))
    if not are_in_range or (only_some_ids_match and not covers_every_row):
        return by_id if by_id.max() >= 0 or numbers.max() < 0 else _as_positions(table, column, numbers, data)
    if any(not np.array_equal(rows, numbers) for rows in readings):
        problem = f"{table.name}: {table.title(column)} could hold positions in the data, or its ids."
        choices = [Choice({"id_column": table.as_option(column)}, "they are ids")]
        raise HansError(problem, fix=_OR_REMOVE_IT, choices=choices)
    return readings[0] if readings else _as_positions(table, column, numbers, data)


def _fix(table: RawTable, data: PairSet, usual: str) -> str:
    """The fix for a row that the set lacks."""
    return f"{usual} {_IF_A_PART}" if data.origin and len(table) > len(data.origin.ids) else usual


def _by_ids(table: RawTable, column: int, is_chosen: bool, data: PairSet) -> Array:
    cells = table.columns[column]
    if (prefix := data.id_prefix) is None:
        rows = _by_set_ids(table, column, is_chosen, data)
    else:
        keys = (key if key.removeprefix(prefix).isdecimal() else pair_id_in(key) or key for key in keys_of(cells))
        numbers = np.array([_number(key.removeprefix(prefix), is_chosen and not pair_id_in(key)) for key in keys])
        rows = _as_positions(table, column, numbers, data)
    if rows.min() < 0:
        row = int(np.argmax(rows < 0))
        problem = (
            f"{table.place(row)}: {quote(cells[row])} is not an id of the {data.kind} pairs, which run from "
            f"{data.pair_id(0)} to {data.pair_id(len(data) - 1)}."
        )
        if as_key(cells[row]) == str(len(data)) and len(table) <= len(data):
            raise HansError(problem, fix="Row numbers must start at 0.")
        raise HansError(problem, fix=_fix(table, data, "For other pairs give <data>, and for other ids <id_column>."))
    return rows


def _by_shared_keys(table: RawTable, columns: Sequence[int], shared: Shared, data: PairSet) -> Array:
    name = data.origin.name if data.origin else f"the {data.kind} pairs"
    titles = table.titles(columns)
    set_keys = list(zip(*(keys_of(shared.get(column, ())) for column in columns)))
    if not set_keys or not is_unique(set_keys):
        problem = f"{table.name} cannot be joined by {titles}, since that does not tell the rows of {name} apart."
        raise HansError(problem, fix="Give <id_column> columns that both files have, separated by commas.")
    rows = _look_up(list(zip(*(keys_of(table.columns[column]) for column in columns))), set_keys)
    if rows.min() < 0:
        row = int(np.argmax(rows < 0))
        values = ", ".join(quote(table.columns[column][row]) for column in columns)
        problem = f"{table.place(row)}: {name} has no row whose {titles} is {values}."
        raise HansError(problem, fix=_fix(table, data, "Check <data>."))
    return rows


def _other_ids(table: RawTable, data: PairSet, taken: Collection[int]) -> dict[int, Array]:
    """The columns under other names that could say which pair each row is, with what they would say."""
    found = {}
    size = len(data.origin.ids) if data.origin else len(data)
    for column, cells in enumerate(table.columns):
        if column in taken or len(cells) <= MAX_CLASSES or not is_unique(keys_of(sample(cells))):
            continue
        keys = keys_of(cells)
        is_index = table.keys[column] in known.UNNAMED and table.header is not None
        numbers = np.array([_number(key, True) for key in keys])
        if readings := _by_other_keys(keys, data, only_index=is_index and is_row_count(table, column)):
            found[column] = readings[0]
        elif is_unique(keys) and numbers.min() >= 0 and (numbers.max() <= size or table.keys[column] == "customid"):
            found[column] = numbers
        elif table.keys[column] == "customid":  # a provider returns a batch in any order
            raise HansError(
                f"{table.place(0)}: the custom_id {quote(cells[0])} is not an id of the data.", fix=_OR_REMOVE_IT
            )
    return found


def _by_order(table: RawTable, data: PairSet, others: Mapping[int, Array]) -> Array:
    origin = data.origin
    if origin and len(table) == len(data):
        return origin.rows
    if len(table) == (len(origin.ids) if origin else len(data)):
        return np.arange(len(table))
    with_dropped = f" ({len(origin.ids):,} with those left out)" if origin and origin.dropped else ""
    problem = f"{table.name} has {counted(len(table), 'prediction')} and no ids, but {data.heading} has "
    problem += counted(len(data), "pair")
    named = [column for column in others if table.keys[column] not in known.UNNAMED or not is_row_count(table, column)]
    choices = [Choice({"id_column": table.as_option(at)}, f"{table.title(at)} says which pair each is") for at in named]
    if table.header is None and len(table) == len(data) + 1 and [as_key(cells[0]) for cells in table.columns] == ["0"]:
        choices.append(Choice({"prediction_column": "0"}, "the first line is the header that pandas gives a Series"))
    if table.header and not any(map(known.is_column_name, table.keys)) and table.unit == "line":
        with_dropped += f". Its first line, {table.titles()!r}, was taken for a header"
    fix = _fix(table, data, "Give one prediction per pair, or add a pairID column.")
    if not origin:
        fix += " For other pairs, give <data>."
    raise HansError(f"{problem}{with_dropped}.", fix="" if choices else fix, choices=choices)


def _refuse_other_orders(table: RawTable, others: Mapping[int, Array]) -> None:
    for column, rows in others.items():
        if (np.diff(rows) < 0).any():
            problem = f"{table.name}: {table.title(column)} could say which pair each row is, in another order."
            choices = [Choice({"id_column": table.as_option(column)}, "it does")]
            raise HansError(problem, fix=_OR_REMOVE_IT, choices=choices)


def _refuse_keys_in_other_orders(table: RawTable, data: PairSet, taken: Collection[int]) -> None:
    """Refuse columns that together repeat a key of the set in another order, whatever their names."""
    rest = [at for at, cells in enumerate(table.columns) if at not in taken and len(cells) > _MOST_ROWS_ALIKE_BY_CHANCE]
    namesakes = {at: set_cells for at in rest if (set_cells := _with_same_values(table.columns[at], data))}
    keys = list(zip(*(keys_of(table.columns[at]) for at in namesakes)))
    if is_unique(keys) and keys != list(zip(*map(keys_of, namesakes.values()))):
        problem = f"{table.name}: the data has the values of {table.titles(list(namesakes))} too, in another order."
        choices = [Choice({"id_column": table.as_option(*namesakes)}, "they say which pair each row is")]
        raise HansError(problem, fix=_OR_REMOVE_IT, choices=choices)


def match_rows(
    table: RawTable, data: PairSet, columns: Sequence[int], shared: Shared, is_chosen: bool, taken: Collection[int]
) -> Match:
    """`taken` are the columns of predictions."""
    origin = data.origin
    is_by_keys = bool(columns) and (len(columns) > 1 or columns[0] in shared)
    is_by_order = not columns or (not is_by_keys and is_row_count(table, columns[0]))
    if is_by_keys:
        rows = _by_shared_keys(table, columns, shared, data)
    else:
        indexes = [column for column, key in enumerate(table.keys) if key in known.UNNAMED and table.header and columns]
        others = _other_ids(table, data, {*columns, *shared, *taken, *indexes}) if is_by_order and not is_chosen else {}
        rows = _by_ids(table, columns[0], is_chosen, data) if columns else _by_order(table, data, others)
        _refuse_other_orders(table, others)
        if origin and not columns:
            _refuse_keys_in_other_orders(table, data, {*shared, *taken, *others})
    if origin:  # so far, they are the rows of its source
        kept_as = np.full(len(origin.ids), LEFT_OUT)
        kept_as[origin.rows] = range(len(data))
        rows = kept_as[rows]
    return Match(rows, columns, shared, is_by_order)
