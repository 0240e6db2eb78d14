"""What a data set's label column says: NLI's labels, or classes of its own."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.tables.cells import as_number
from hans_eval.tables.table import RawTable, column_key
from hans_inputs import LabelOrder, format_order, parse_label, read_label_order
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, UNPARSED, Array

UNLABELLED = -1
MAX_OWN_CLASSES = 50
_NO_LABEL = ("", "-", "-1", "-1.0", "-100", "hidden", "none", "nan", "null")
# Beside the spellings that predictions may have. Most are FEVER's.
_DATA_SET_SPELLINGS = {
    **dict.fromkeys(("supports", "supported", "entailing"), ENTAILMENT),
    **dict.fromkeys(("refutes", "refuted", "contradicting"), CONTRADICTION),
    **dict.fromkeys(("notenoughinfo", "notenoughinformation", "nei"), NEUTRAL),
    **dict.fromkeys(("notentailing", "nonentailing"), NON_ENTAILMENT),
}
_TARGETS_OF_SLIPS = [*map(column_key, LABELS[:UNPARSED]), "supports", "refutes", "notenoughinfo"]
# Among NLI's labels, others that are rarer than this are taken for slips, not for classes.
_MIN_OTHER_ROWS, _MIN_OTHER_SHARE = 5, 0.05


class Labels(NamedTuple):
    codes: Array
    classes: tuple[str, ...] = LABELS  # the name of each code
    notes: tuple[str, ...] = ()


def nli_label(name: object) -> int | None:
    label = parse_label(name)
    return _DATA_SET_SPELLINGS.get(column_key(name)) if label in (None, UNPARSED) else label


def is_unlabelled(cell: object) -> bool:
    return str(cell).strip().lower() in _NO_LABEL


def read_id_names(order: LabelOrder | None) -> tuple[str, ...] | None:
    """The name of each label id. If two of them are NLI's, all have to be."""
    if order is None:
        return None
    names = [name.strip() for name in order.split(",")] if isinstance(order, str) else list(map(str, order))
    if not isinstance(order, Mapping):
        labels = list(map(nli_label, names))
        if None not in labels:
            order = [LABELS[label] for label in labels if label is not None]
        elif len(set(names)) == len(names) > 1 and not {ENTAILMENT, CONTRADICTION} & set(labels):
            return tuple(names)
    return tuple(LABELS[label] for label in read_label_order(order) or ())


def _name(cell: Any, id_names: Sequence[Any] | None) -> str:
    """So that 1, "1" and "1.0" are one label, and so are the two encodings of an accent."""
    number = as_number(cell)
    if number is None or not number.is_integer():
        return unicodedata.normalize("NFC", str(cell).strip())
    return str(id_names[int(number)]) if id_names and 0 <= number < len(id_names) else f"{number:.0f}"


def _are_classes(others: Mapping[str, int], rows: int) -> bool:
    """Whether names that are not NLI's are meant."""
    from difflib import get_close_matches

    if (count := sum(others.values())) < rows and count < max(_MIN_OTHER_ROWS, _MIN_OTHER_SHARE * rows):
        return False
    return count == rows or not any(get_close_matches(column_key(name), _TARGETS_OF_SLIPS, 1, 0.8) for name in others)


def _own_labels(table: RawTable, column: int, cells: list[Any], name_of: Mapping[Any, str], why: str) -> Labels:
    spellings: dict[str, str] = {}
    for name in name_of.values():
        spellings.setdefault(name.casefold(), name)
    if len(spellings) > MAX_OWN_CLASSES or any(as_number(name) and not name.isdecimal() for name in spellings):
        raise HansError(
            f"{table.name} has {len(spellings):,} different values in {table.title(column)}, such as "
            f"{quote(max(spellings.values(), key=len))}. Expected up to {MAX_OWN_CLASSES} class names or ids.",
            fix="Turn scores into classes, or give <label_column> another column.",
        )
    code = {key: index for index, key in enumerate(sorted(spellings))}
    code_of = {cell: code[name.casefold()] for cell, name in name_of.items()}
    codes = np.array([code_of.get(cell, UNLABELLED) for cell in cells], np.int8)
    return Labels(codes, tuple(spellings[key] for key in code), (why,) if why else ())


def read_labels(
    table: RawTable, column: int, id_names: Sequence[str] | None, *, own_allowed: bool, own_evident: bool
) -> Labels:
    """With `own_evident`, the columns' names show that ids and truth values are not about entailment."""
    cells = [cell if isinstance(cell, (str, bool)) else str(cell) for cell in table.columns[column]]
    counts = {cell: count for cell, count in Counter(cells).items() if not is_unlabelled(cell)}
    ids = {number for cell in counts if (number := as_number(cell)) is not None and number >= 0}
    stored = table.class_names.get(table.title(column))
    # Names such as LABEL_0 say nothing.
    if stored and all(column_key(name).removeprefix("label").isdecimal() for name in stored):
        stored = None
    names = id_names or (stored if stored and (own_allowed or None not in map(nli_label, stored)) else None)
    name_of = {cell: _name(cell, names) for cell in counts}
    if own_evident and not id_names and not any("entail" in name.lower() for name in name_of.values()):
        if not own_allowed:
            raise HansError(
                f"By its columns, {table.name} is not about entailment. To use it as if it were, write the labels in "
                f"{table.title(column)} as entailment and non-entailment."
            )
        return _own_labels(table, column, cells, name_of, "")

    guess: tuple[str, ...] = ()
    label_of = {cell: nli_label(name) for cell, name in name_of.items()}
    if ids and not names:
        order = (ENTAILMENT, NEUTRAL, CONTRADICTION) if max(ids) > 1 else (ENTAILMENT, NON_ENTAILMENT)
        label_of = {cell: nli_label(_name(cell, format_order(order).split(","))) for cell in counts}
        fix = "<label_order> changes that." if own_allowed else "Write them as names to be sure."
        guess = (Message(f"The label ids of {table.name} were taken as {format_order(order)}.", fix),)
    if not (unknown := [cell for cell in counts if label_of[cell] is None]):
        return Labels(np.array([label_of.get(cell, UNLABELLED) for cell in cells], np.int8), LABELS, guess)

    place, first = table.place(cells.index(unknown[0])), quote(name_of[unknown[0]])
    if names and as_number(name_of[unknown[0]]) is not None:
        raise HansError(f"{place}: {first} is not the id of one of the labels {', '.join(names)}. Correct it.")
    others = {str(cell): counts[cell] for cell in unknown}
    if own_allowed and (names or _are_classes(others, sum(counts.values()))):
        looks_like_nli = len(unknown) < len(counts) and not names
        why = f"{place}: {first} is not an NLI label, so all labels were taken as the set's own." * looks_like_nli
        return _own_labels(table, column, cells, name_of, why)
    problem = f"{place}: {first} is not an NLI label."
    fix = "Expected entailment, non-entailment, neutral, contradiction, their ids, or - for no label."
    raise HansError(problem, fix=fix)
