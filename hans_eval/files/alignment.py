"""Match a file's rows to HANS pairs, and check that they are the pairs that the file says."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_eval.files.cells import as_number
from hans_eval.files.column_names import HYPOTHESES, PREMISES
from hans_eval.files.id_column import SPLIT_PREFIX, is_called_pair_id
from hans_eval.files.layout import Layout
from hans_eval.files.table import Table, column_key, is_blank
from hans_scoring import HEURISTICS, SUBCASE_HEURISTIC, SUBCASES, Array, HansError, quote, read_subcases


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
    number = as_number(re.sub(f"^{SPLIT_PREFIX}", "", text).removeprefix(prefix))
    return int(number) if number is not None and number.is_integer() and 0 <= number < 2**31 else -1


def _custom_rows(table: Table, column: int, texts: list[str], data: PairSet) -> list[int]:
    """In a user's own data, a bare number can be a position, or stand for an id such as ex7."""
    by_id = {pair.pair_id.lower(): row for row, pair in enumerate(data.pairs)}
    numbers = [_number_in(text, "") for text in texts]
    by_name = [by_id.get(text, by_id.get(str(n), by_id.get(f"ex{n}", -1))) for text, n in zip(texts, numbers)]
    if max(by_name) < 0 and not any(re.fullmatch(r"(ex)?\d+", pair_id) for pair_id in by_id):
        return numbers
    if is_called_pair_id(table, column) or by_name == numbers or not 0 <= min(numbers) <= max(numbers) < len(data):
        return by_name
    if min(by_name) >= 0:
        raise HansError(
            f"{table.name}: {table.title(column)} could hold positions in the data, or its ids. If ids, rename it "
            "to pairID. If the rows are in the data's order, remove it."
        )
    return numbers if len(set(numbers)) == len(data) else by_name


def rows_by_id(table: Table, column: int, data: PairSet) -> Array:
    cells, prefix = table.columns[column], data.id_prefix
    rows = None if prefix is None else _regular_rows(cells, prefix)
    if rows is None:
        texts = [str(cell).strip().lower() for cell in cells]
        rows = np.array([_number_in(t, prefix) for t in texts] if prefix else _custom_rows(table, column, texts, data))
    if (unknown := (rows < 0) | (rows >= len(data))).any():
        row = int(np.argmax(unknown))
        from_one = as_number(cells[row]) == len(data)
        fix = "Row numbers must start at 0." if from_one else "If the pairs are from other data, give --data."
        raise HansError(
            f"{table.place(row)}: {quote(cells[row])} is not an id of the {data.kind} pairs, which run from "
            f"{data.pair_id(0)} to {data.pair_id(len(data) - 1)}. {fix}"
        )
    return rows


def one_row_per_pair(table: Table, rows: Array, answers: list[Array], data: PairSet) -> Array:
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


def check_same_pairs(table: Table, layout: Layout, rows: Array, data: PairSet) -> list[str]:
    """Compare whatever else the file says about its pairs with the data. Returns warnings."""
    fix = "Add a pairID column, or keep the data's order." if layout.ids is None else "Check the ids."
    if (column := table.find(["subcase"])) is not None:
        with table.naming_rows():
            wrong = read_subcases(table.columns[column]) != data.subcases[rows]
        if wrong.any():
            row = int(np.argmax(wrong))
            raise HansError(
                f"{table.place(row)}: the subcase is {quote(table.columns[column][row])}, but "
                f"{data.pair_id(rows[row])} is {SUBCASES[data.subcases[rows[row]]]}. {fix}"
            )
    elif (column := table.find(["heuristic"])) is not None:
        heuristics = {column_key(name): name for name in HEURISTICS}
        named = {cell: heuristics.get(column_key(cell)) for cell in set(map(str, table.columns[column]))}
        for row, (cell, subcase) in enumerate(zip(table.columns[column], data.subcases[rows].tolist())):
            if named[str(cell)] not in (None, SUBCASE_HEURISTIC[subcase]):
                raise HansError(
                    f"{table.place(row)}: the heuristic is {quote(cell)}, but {data.pair_id(rows[row])} tests "
                    f"{SUBCASE_HEURISTIC[subcase]}. {fix}"
                )
    if (column := table.find(["template"])) is not None:
        _check_templates(table, column, data.subcases[rows], fix)

    sentences = {"premise": table.find(PREMISES), "hypothesis": table.find(HYPOTHESES)}
    present = {field: column for field, column in sentences.items() if column is not None}
    if present and not data.at_hand():
        return [f"The sentences in {table.name} were not checked against the official ones. --details does it."]
    for field, column in present.items():
        for row, (cell, index) in enumerate(zip(table.columns[column], rows.tolist())):
            expected = getattr(data.pairs[index], field)
            if cell != expected and not is_blank(cell) and column_key(cell) != column_key(expected):
                raise HansError(
                    f"{table.place(row)}: the {field} {quote(cell)} does not match {data.pair_id(index)}, "
                    f"{quote(expected)}. If these are generated pairs or the train split, give --data. {fix}"
                )
    return []


def _check_templates(table: Table, column: int, subcases: Array, fix: str) -> None:
    """A HANS template belongs to one subcase. Other templates, such as a prompt's, do not count."""
    cells = list(map(str, table.columns[column]))
    if len(set(cells)) <= len(SUBCASES):
        return
    subcase_of: dict[str, int] = {}
    for row, (cell, subcase) in enumerate(zip(cells, subcases.tolist())):
        if subcase_of.setdefault(cell, subcase) != subcase:
            raise HansError(f"{table.place(row)}: the template {quote(cell)} is out of step with the data. {fix}")
