"""What a data set's label column says: NLI's labels, or classes of its own."""

import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.errors import listed
from hans_eval.tables.cells import as_number
from hans_eval.tables.table import RawTable, column_key
from hans_inputs import format_order, parse_label, read_label_order
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, UNPARSED, Array

UNLABELLED = -1
MAX_OWN_CLASSES = 50
_NO_LABEL = ("", "-", "-1", "-1.0", "-100", "hidden", "none", "nan", "null")
# Beside the spellings that predictions may have.
_DATA_SET_SPELLINGS = {
    **dict.fromkeys(("entailing", "grounded", "faithful", "attributable"), ENTAILMENT),
    **dict.fromkeys(("notentailing", "nonentailing", "ungrounded", "notgrounded"), NON_ENTAILMENT),
    **dict.fromkeys(("unfaithful", "notfaithful", "notattributable", "hallucinated", "hallucination"), NON_ENTAILMENT),
    "contradicting": CONTRADICTION,
}
_TRUTH_IDS = {"false": "0", "no": "0", "true": "1", "yes": "1"}
# The names of columns that answer a question, by what 1 and true mean under them.
_QUESTIONS = {
    ENTAILMENT: re.compile("(is)?(supported|entailed|entails|grounded|faithful|consistent|attributable)"),
    NON_ENTAILMENT: re.compile("(is|has)?(hallucinat(ed|ions?)|(un|not)(supported|grounded|faithful)|inconsistent)"),
}
_ORDERS = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}
_TARGETS_OF_SLIPS = [*map(column_key, LABELS[:UNPARSED]), "supports", "refutes", "notenoughinfo"]
# Among NLI's labels, others that are rarer than this are taken for slips, not for classes.
_MIN_OTHER_ROWS, _MIN_OTHER_SHARE = 5, 0.05


class Labels(NamedTuple):
    codes: Array
    classes: tuple[str, ...] = LABELS  # the name of each code
    notes: tuple[str, ...] = ()
    meanings: Mapping[str, str] = {}  # of the values that are not written as their class's name


def nli_label(name: object) -> int | None:
    label = parse_label(name)
    return _DATA_SET_SPELLINGS.get(column_key(name)) if label in (None, UNPARSED) else label


def is_nli_word(name: str) -> bool:
    """True and false could answer any question."""
    return nli_label(name) is not None and name.lower() not in _TRUTH_IDS


def is_unlabelled(cell: object) -> bool:
    return str(cell).strip().lower() in _NO_LABEL


def meaning_of_true(key: str) -> int | None:
    """Under a column of that name."""
    return next((label for label, pattern in _QUESTIONS.items() if pattern.fullmatch(key)), None)


def _value(cell: Any) -> str:
    """So that 1, "1" and "1.0" are one label, and so are the two encodings of an accent."""
    number = as_number(cell)
    if number is None or not number.is_integer():
        return unicodedata.normalize("NFC", str(cell).strip())
    return f"{number:.0f}"


def _key(value: str) -> str:
    return _TRUTH_IDS.get(value.casefold(), value.casefold())


def _by_id(names: Sequence[str]) -> dict[str, str]:
    return {str(class_id): name for class_id, name in enumerate(names)}


def names_by_id(order: GoldLabels) -> dict[str, str]:
    """From names in the order of their ids, `id2label` or `label2id`. If one is entailment, all have to be NLI's."""
    if isinstance(order, Mapping):
        return _by_id([LABELS[label] for label in read_label_order(order) or ()])
    names = list(map(_value, order.split(",") if isinstance(order, str) else order))
    labels = list(map(nli_label, names))
    if None in labels and len(set(names)) == len(names) > 1 and not {ENTAILMENT, CONTRADICTION} & set(labels):
        return _by_id(names)
    spelled_out = [name if label is None else LABELS[label] for name, label in zip(names, labels)]
    return _by_id([LABELS[label] for label in read_label_order(spelled_out) or ()])


def _given_meanings(options: SetOptions, values: Collection[str]) -> dict[str, str]:
    """The name that `gold_labels` gives each value, by its `_key`."""
    given = options.gold_labels
    assert given is not None
    if not isinstance(given, Mapping):
        names = list(map(_value, given.split(",") if isinstance(given, str) else given))
        if names and all("=" in name for name in names):
            given = dict(name.rsplit("=", 1) for name in names)
        elif all(map(is_nli_word, names)) or not {*map(str.casefold, names)} & {*map(str.casefold, values)}:
            return names_by_id(names)
        elif len(names) in _ORDERS and len(set(map(_key, names))) == len(names):
            return {_key(name): LABELS[label] for name, label in zip(names, _ORDERS[len(names)])}
        else:
            problem = f"The gold labels are {quote(','.join(names))}. Expected two or three different values."
            raise HansError(problem, fix=f"For more, give <{options.option('gold_labels')}> as VALUE=LABEL,...")
    if all(type(meaning) is int for meaning in given.values()):  # label2id
        return names_by_id(given)
    return {_key(_value(value)): _value(meaning) for value, meaning in given.items()}


def _stored_names(table: RawTable, column: int) -> dict[str, str]:
    stored = table.class_names.get(table.title(column), [])
    says_nothing = all(column_key(name).removeprefix("label").isdecimal() for name in stored)  # as LABEL_0
    return {} if says_nothing else _by_id(stored)


def _usual_meanings(table: RawTable, column: int, values: Collection[str], option: str) -> tuple[dict[str, str], str]:
    """What ids and truth values mean where no option says, with a warning if that is a guess."""
    key = table.keys[column]
    of_true = meaning_of_true(key)
    if of_true is not None and {"0", "1"} >= set(map(_key, values)):
        return {"1": LABELS[of_true], "0": LABELS[1 - of_true]}, ""
    ids = [int(value) for value in values if value.isdecimal()]
    if ids:
        order = _ORDERS[3 if max(ids) > 1 else 2]
        problem = f"The label ids of {table.name} were taken as {format_order(order)}."
        other_way = f" If 1 means supported, that is <{option}=non-entailment,entailment>." * (len(order) == 2)
        return _by_id([LABELS[label] for label in order]), Message(problem, f"Give <{option}> to be sure.{other_way}")
    if any(value.lower() in _TRUTH_IDS for value in values) and not re.search("label|gold|entail|^$", key):
        problem = f"In {table.title(column)} of {table.name}, true and yes were taken for entailment."
        return {}, Message(problem, f"Give <{option}> the two values, with the one for entailment first.")
    return {}, ""


def _are_classes(others: Mapping[str, int], rows: int) -> bool:
    """Whether names that are not NLI's are meant."""
    from difflib import get_close_matches

    count = sum(others.values())
    if count < rows and count < max(_MIN_OTHER_ROWS, _MIN_OTHER_SHARE * rows):
        return False
    return count == rows or not any(get_close_matches(column_key(name), _TARGETS_OF_SLIPS, 1, 0.8) for name in others)


class _LabelColumn:
    """Each different value is read once."""

    def __init__(self, table: RawTable, column: int, options: SetOptions) -> None:
        self._table = table
        self._column = column
        self._option = options.option("gold_labels")
        self._column_option = options.option("label_column")
        texts = list(map(str, table.columns[column]))
        value_of = {text: _value(text) for text in dict.fromkeys(texts)}
        self._cells = [value_of[text] for text in texts]
        self._counts = Counter(self._cells)
        self._stored = _stored_names(table, column)
        self._given: dict[str, str] = {}
        if options.gold_labels is not None:
            self._given = _given_meanings(options, [*self._counts, *self._stored.values()])
        self._values = [value for value in self._counts if _key(value) in self._given or not is_unlabelled(value)]

    def _name(self, value: str) -> str:
        """By the option, or else by the set's class names."""
        stored = self._stored.get(value, value)
        if not self._given:
            return stored
        by_stored = self._given.get(stored.casefold())
        return by_stored or self._given.get(_key(value), value)

    def _place(self, value: str) -> str:
        return self._table.place(self._cells.index(value))

    def _labels(self, code_of: Mapping[str, int], classes: tuple[str, ...], note: str) -> Labels:
        codes = np.array([code_of.get(cell, UNLABELLED) for cell in self._cells], np.int8)
        meanings = {value: classes[code] for value, code in sorted(code_of.items())}
        is_plain = all(value == name or is_nli_word(value) for value, name in meanings.items())
        return Labels(codes, classes, (note,) if note else (), {} if is_plain else meanings)

    def _own_classes(self, note: str) -> Labels:
        spellings: dict[str, str] = {}
        for name in map(self._name, self._values):
            spellings.setdefault(name.casefold(), name)
        if len(spellings) > MAX_OWN_CLASSES or any(as_number(name) and not name.isdecimal() for name in spellings):
            raise HansError(
                f"{self._table.name} has {len(spellings):,} different values in {self._table.title(self._column)}, "
                f"such as {quote(max(spellings.values(), key=len))}. Expected up to {MAX_OWN_CLASSES} classes.",
                fix=f"Turn scores into classes, or give <{self._column_option}> another column.",
            )
        code = {key: index for index, key in enumerate(sorted(spellings))}
        code_of = {value: code[self._name(value).casefold()] for value in self._values}
        return self._labels(code_of, tuple(spellings[key] for key in code), note)

    def _refuse_unnamed_ids(self) -> None:
        names = self._given or self._stored
        for value in self._values if names else ():
            if _key(value).isdecimal() and self._name(value) == value and _key(value) not in names:
                problem = f"{quote(value)} is not the id of one of the labels {listed(list(names.values()))}"
                raise HansError(f"{self._place(value)}: {problem}.", fix=f"Correct it, or <{self._option}>.")

    def read(self, own_allowed: bool, own_evident: bool) -> Labels:
        table = self._table
        self._refuse_unnamed_ids()
        name_of = {value: self._name(value) for value in self._values}
        if own_evident and not self._given and not any("entail" in name.lower() for name in name_of.values()):
            if own_allowed:
                return self._own_classes("")
            problem = f"By its columns, {table.name} is not about entailment."
            raise HansError(problem, fix=f"To use it as if it were, say what its labels mean with <{self._option}>.")

        is_named = bool(self._given or self._stored)
        guess = ""
        if not self._given and (not self._stored or not own_allowed) and not all(map(is_nli_word, name_of.values())):
            has_other_names = None in map(nli_label, self._stored.values())
            unnamed = {value: value for value in self._values} if has_other_names else name_of
            usual, guess = _usual_meanings(table, self._column, unnamed.values(), self._option)
            has_ids = any(map(str.isdecimal, unnamed.values()))
            for value, name in unnamed.items():
                name_of[value] = usual.get(name if has_ids else _key(name), name)
        label_of = {value: nli_label(name) for value, name in name_of.items()}
        unknown = {value: self._counts[value] for value, label in label_of.items() if label is None}
        if not unknown:
            return self._labels({value: label or 0 for value, label in label_of.items()}, LABELS, guess)

        first = next(iter(unknown))
        problem = f"{self._place(first)}: {quote(name_of[first])} is not an NLI label"
        if own_allowed and (is_named or _are_classes(unknown, sum(map(self._counts.__getitem__, self._values)))):
            looks_like_nli = len(unknown) < len(label_of) and not is_named
            return self._own_classes(f"{problem}, so all labels were taken as the set's own." * looks_like_nli)
        raise HansError(
            f"{problem}. Expected entailment, non-entailment, neutral, contradiction, their ids, or - for no label.",
            fix=f"For other values, give <{self._option}> as VALUE=LABEL,... or list them, with entailment's first.",
        )


def read_labels(table: RawTable, column: int, options: SetOptions, *, own_allowed: bool, own_evident: bool) -> Labels:
    """With `own_evident`, the columns' names show that ids and truth values are not about entailment."""
    return _LabelColumn(table, column, options).read(own_allowed, own_evident)
