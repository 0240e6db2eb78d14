"""What a data set's label column says: NLI's labels, or classes of its own."""

import unicodedata
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from itertools import permutations
from typing import Any, NamedTuple

import numpy as np

from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import listed
from hans_eval.data.nli_columns import MEANING_OF_TRUE, NLI_NAMES, Columns
from hans_eval.data.pairs import Vocabulary
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.tables.cells import as_number
from hans_eval.tables.raw_table import RawTable, column_key
from hans_inputs import (
    Convention,
    format_order,
    is_nli_name,
    is_truth_value,
    parse_label,
    read_label_order,
    usual_order,
)
from hans_scoring import CONTRADICTION, ENTAILMENT, LABELS, NEUTRAL, NON_ENTAILMENT, TWO_WAY, UNPARSED, Array

UNLABELLED = -1
LABELS_BY_COUNT = {2: (ENTAILMENT, NON_ENTAILMENT), 3: (ENTAILMENT, NEUTRAL, CONTRADICTION)}

_MAX_OWN_CLASSES = 50
_NO_LABEL = ("", "-", "-1", "-100", "hidden", "none", "nan", "null")
NOT_ABOUT_ENTAILMENT = {"isduplicate", "isparaphrase", "question1"}
_TARGETS_OF_SLIPS = [*map(column_key, LABELS[:UNPARSED]), "supports", "refutes", "notenoughinfo"]
# Among NLI's labels, others that are rarer than this are taken for slips, not for classes.
_MIN_OTHER_ROWS, _MIN_OTHER_SHARE = 5, 0.05
_MOST_USUAL_UNLABELLED_SHARE = 0.2


class Labels(NamedTuple):
    codes: Array
    classes: tuple[str, ...]  # the name of each code
    vocabulary: Vocabulary


def _value(cell: Any) -> str:
    """So that 1, "1" and "1.0" are one label, and so are the two encodings of an accent."""
    number = as_number(cell)
    if number is None or not number.is_integer():
        return unicodedata.normalize("NFC", str(cell).strip())
    return f"{number:.0f}"


def label_key(cell: Any) -> str:
    """What an option has to say to mean this value. False and no count as 0, and true and yes as 1."""
    if is_truth_value(cell):
        return "1" if parse_label(cell) == ENTAILMENT else "0"
    return _value(cell).casefold()


def is_unlabelled(cell: object) -> bool:
    return _value(cell).lower() in _NO_LABEL


def _label(name: str) -> int | None:
    """The label that a name says by itself. True and yes say none, since they could answer any question."""
    label = parse_label(name)
    return None if label == UNPARSED or is_truth_value(name) else label


def _by_id(names: Sequence[str]) -> dict[str, str]:
    return {str(class_id): name for class_id, name in enumerate(names)}


def names_by_id(order: GoldLabels) -> dict[str, str]:
    """From names in the order of their ids, `id2label` or `label2id`. If one is entailment, all have to be NLI's."""
    if not isinstance(order, Mapping):
        order = list(map(_value, order.split(",") if isinstance(order, str) else order))
        labels = set(map(parse_label, order))
        are_distinct = len(set(order)) == len(order)
        if None in labels and are_distinct and len(order) > 1 and not {ENTAILMENT, CONTRADICTION} & labels:
            return _by_id(order)
    return _by_id([LABELS[label] for label in read_label_order(order) or ()])


def _given_names(given: GoldLabels, values: Collection[str], option: str) -> dict[str, str]:
    """The name that `gold_labels` gives each value, by its `label_key`."""
    if not isinstance(given, Mapping):
        names = list(map(_value, given.split(",") if isinstance(given, str) else given))
        same = label_key if any(map(is_truth_value, values)) else str.casefold
        if names and all("=" in name for name in names):
            given = dict(name.rsplit("=", 1) for name in names)
        elif None not in map(_label, names) or not {*map(same, names)} & {*map(same, values)}:
            try:
                return names_by_id(names)
            except HansError:
                if (word := next((name for name in names if _label(name) is None), None)) is None:
                    raise
                problem = f"The gold labels have {quote(word)}, which is no NLI label, and no value in the set."
                fix = f"Give <{option}> the set's own values, or names such as entailment,neutral,contradiction."
                raise HansError(problem, fix=fix) from None
        elif len(names) in LABELS_BY_COUNT and len(set(map(label_key, names))) == len(names):
            return {label_key(name): LABELS[label] for name, label in zip(names, LABELS_BY_COUNT[len(names)])}
        else:
            problem = f"The gold labels are {quote(','.join(names))}. Expected two or three different values."
            raise HansError(problem, fix=f"For more, give <{option}> as VALUE=LABEL,...")
    if all(type(meaning) is int for meaning in given.values()):  # label2id
        return names_by_id(given)
    return {label_key(value): _value(meaning) for value, meaning in given.items()}


def _three_way_choices(option: str) -> list[Choice]:
    """Every order of the ids, the usual ones first. Knowing which is entailment leaves the other two open."""
    every = (format_order(order) for order in permutations(LABELS_BY_COUNT[3]))
    choices = []
    for order in dict.fromkeys([*(usual_order(3, at) for at in range(3)), *every]):
        entailment, neutral = (order.split(",").index(LABELS[label]) for label in (ENTAILMENT, NEUTRAL))
        choices.append(Choice({option: order}, f'"{entailment}" means entailment and "{neutral}" neutral'))
    return choices


class _LabelColumn:
    """Each different value is read once."""

    def __init__(self, table: RawTable, columns: Columns, options: SetOptions) -> None:
        self._table = table
        self._columns = columns
        self._title = table.title(columns.label)
        self._key = table.keys[columns.label]
        self._options = options
        self._option = options.option("gold_labels")
        texts = table.columns[columns.label]
        value_of = {text: _value(text) for text in dict.fromkeys(texts)}
        self._cells = [value_of[text] for text in texts]
        self._counts = Counter(self._cells)
        stored = table.class_names.get(self._title, [])
        says_nothing = all(column_key(name).removeprefix("label").isdecimal() for name in stored)  # as LABEL_0
        self._stored = {} if says_nothing else _by_id(stored)
        self._given: dict[str, str] = {}
        if options.gold_labels is not None:
            self._given = _given_names(options.gold_labels, [*self._counts, *stored], self._option)
        self._is_other_task = any(table.keys[column] in NOT_ABOUT_ENTAILMENT for column in columns)

    def _declared(self, usual_ids: bool) -> dict[str, str]:
        """The name of each `label_key`, by the option, the set's class names, the column's name, or convention."""
        if self._given:
            by_name = {key: self._given.get(name.casefold()) for key, name in self._stored.items()}
            return self._given | {key: name for key, name in by_name.items() if name}
        if self._stored or self._is_other_task:
            return self._stored
        values = [value for value in self._counts if not is_unlabelled(value)]
        are_truth_values = all(map(is_truth_value, values))
        of_true = ENTAILMENT if are_truth_values and self._key in NLI_NAMES["label"] else MEANING_OF_TRUE.get(self._key)
        if of_true is not None and set(map(label_key, values)) <= {"0", "1"}:
            return {"1": LABELS[of_true], "0": LABELS[1 - of_true]}
        return _by_id([LABELS[label] for label in TWO_WAY[:3]]) if usual_ids and not are_truth_values else {}

    def _refusal(self, value: str, problem: str, fix: str, choices: Sequence[Choice] = ()) -> HansError:
        return HansError(f"{self._table.place(self._cells.index(value))}: {problem}", fix=fix, choices=choices)

    def _choices(self, values: Sequence[str]) -> list[Choice]:
        """Of two values, either may be entailment. NLI sets mostly give it the id 0, and grounding data the id 1."""
        if sorted(values) == ["0", "1"]:
            is_nli = self._table.keys[self._columns.premise] in NLI_NAMES["premise"][:2]
            likelier_first = (0, 1) if is_nli else (1, 0)
            meanings = {str(at): usual_order(2, at) for at in likelier_first}
        elif set(values) <= {"0", "1", "2"}:
            return _three_way_choices(self._option)
        elif len(values) == 2:
            first, second = sorted(values, key=lambda value: (_label(value) or 0, -(as_number(label_key(value)) or 0)))
            orders = [(first, second), (second, first)]
            meanings = {yes: f"{yes},{no}" for yes, no in orders if not _label(yes) and _label(no) != ENTAILMENT}
        else:
            return []
        return [Choice({self._option: order}, f"{quote(value)} means entailment") for value, order in meanings.items()]

    def _refuse_unknown(self, value: str, values: Sequence[str]) -> HansError:
        if meaning := self._given.get(label_key(value)):
            problem = f"the gold labels that were given call {quote(value)} {quote(meaning)}, which is no NLI label."
        elif self._given:
            problem = f"{quote(value)} is in {self._title}, and not among the gold labels that were given."
        elif set(map(_label, values)) == {None} and len(values) <= len(LABELS):
            hypotheses = self._table.columns[self._columns.hypothesis]
            seen = ", ".join(
                f"{quote(label)} for {quote(hypotheses[self._cells.index(label)])}" for label in sorted(values)
            )
            problem = f"nothing says what the labels in {self._title} mean. It has {seen}."
        else:
            problem = f"{quote(value)} is not an NLI label. Expected entailment, non-entailment, neutral, "
            problem += "contradiction, or - for no label."
        choices = self._choices(values)
        fix = f"For other labels, say in <{self._option}> what each means, as in 5=entailment,1=contradiction."
        return self._refusal(value, problem, "" if len(values) == 2 else fix, choices)

    def _refuse_a_dropped_class(self, name_of: Mapping[str, str]) -> None:
        """-1 and none mark the few rows without a label, but some sets have a class of that name."""
        if not name_of or self._stored:
            return
        for value, count in self._counts.items():
            is_dropped = value.lower() in ("-1", "none") and label_key(value) not in self._given
            if is_dropped and count >= max(_MIN_OTHER_ROWS, _MOST_USUAL_UNLABELLED_SHARE * len(self._cells)):
                problem = f"{quote(value)} is in {count:,} of {len(self._cells):,} rows, so it could be a class."
                fix = f"Give <{self._option}> as VALUE=LABEL,... with {value}=- if it marks rows without a label."
                raise self._refusal(value, problem, fix, self._choices([*name_of, value]))

    def _are_own_classes(self, unknown: Sequence[str], name_of: Mapping[str, str]) -> bool:
        """Whether the unknown values are classes of the set's own, and not slips among NLI's labels."""
        count = sum(self._counts[value] for value in unknown)
        rows = sum(self._counts[value] for value in name_of)
        if count == rows or self._given or self._stored:
            return True
        is_slip = any(get_close_matches(column_key(value), _TARGETS_OF_SLIPS, 1, 0.8) for value in unknown)
        return count >= max(_MIN_OTHER_ROWS, _MIN_OTHER_SHARE * rows) and not is_slip

    def _labels(self, code_of: Mapping[str, int], classes: tuple[str, ...], vocabulary: Vocabulary) -> Labels:
        codes = np.array([code_of.get(cell, UNLABELLED) for cell in self._cells], np.int8)
        meanings = {value: classes[code] for value, code in sorted(code_of.items())}
        is_plain = all(value == name or _label(value) is not None for value, name in meanings.items())
        return Labels(codes, classes, vocabulary._replace(meanings={} if is_plain else meanings))

    def _own_classes(self, name_of: Mapping[str, str]) -> Labels:
        spellings = {name.casefold(): name for name in reversed(list(name_of.values()))}
        if len(spellings) > _MAX_OWN_CLASSES or any((as_number(name) or 0) % 1 for name in spellings):
            raise HansError(
                f"{self._table.name} has {len(spellings):,} different values in {self._title}, such as "
                f"{quote(max(spellings.values(), key=len))}. Expected up to {_MAX_OWN_CLASSES} classes.",
                fix=f"Turn scores into classes, or give <{self._options.option('label_column')}> another column.",
            )
        keys = sorted(spellings)
        code_of = {value: keys.index(name.casefold()) for value, name in name_of.items()}
        return self._labels(code_of, tuple(spellings[key] for key in keys), Vocabulary())

    def _vocabulary(self, label_of: Mapping[str, int], declared: Mapping[str, str]) -> Vocabulary:
        by_key = {key: label for key, name in declared.items() if (label := _label(name)) is not None}
        are_ids = all(value.isdecimal() for value in label_of)
        ids = tuple(by_key.get(str(class_id)) for class_id in range(len(by_key))) if are_ids else ()
        is_an_order = ids.count(ENTAILMENT) == 1 and None not in ids and len(ids) in LABELS_BY_COUNT
        is_truth = any(map(is_truth_value, label_of)) or (are_ids and self._key not in NLI_NAMES["label"])
        convention = Convention(
            order=tuple(by_key[str(class_id)] for class_id in range(len(ids))) if is_an_order else None,
            has_other_ids=not (is_an_order and ids[0] == ENTAILMENT) and not all(map(is_nli_name, label_of)),
            has_other_truth=is_truth and len(by_key) == 2 and by_key.get("0") == ENTAILMENT,
        )
        words = {key: label for key, label in by_key.items() if as_number(key) is None}
        words |= {
            name.casefold(): by_key[key] for key, name in self._stored.items() if _label(name) is None and key in by_key
        }
        possible = {*by_key.values(), *label_of.values()}
        # Sets with entailment and neutral alone use that for non-entailment.
        has_three = CONTRADICTION in possible and NON_ENTAILMENT not in possible and len(by_key) != 2
        return Vocabulary({}, words, convention, has_three, NEUTRAL in possible)

    def read(self, own_classes: bool, usual_ids: bool) -> Labels:
        declared = self._declared(usual_ids)
        name_of = {value: declared.get(label_key(value), value) for value in self._counts}
        name_of = {value: name for value, name in name_of.items() if not is_unlabelled(name)}
        self._refuse_a_dropped_class(name_of)
        for value in name_of:
            if declared and label_key(value).isdecimal() and label_key(value) not in declared:
                problem = f"{quote(value)} is not the id of one of the labels {listed(list(declared.values()))}."
                raise self._refusal(value, problem, f"Correct it, or <{self._option}>.")
        label_of = {value: label for value, name in name_of.items() if (label := _label(name)) is not None}
        if self._is_other_task and not self._given and not any(map(is_nli_name, name_of.values())):
            if own_classes:
                return self._own_classes(name_of)
            problem = f"By its columns, {self._table.name} is not about entailment."
            raise HansError(problem, fix=f"To use it as if it were, say what its labels mean with <{self._option}>.")
        unknown = [value for value in name_of if value not in label_of]
        if not unknown:
            return self._labels(label_of, LABELS, self._vocabulary(label_of, declared))
        if own_classes and self._are_own_classes(unknown, name_of):
            return self._own_classes(name_of)
        raise self._refuse_unknown(unknown[0], list(name_of))


def read_labels(
    table: RawTable, columns: Columns, options: SetOptions, *, own_classes: bool, usual_ids: bool
) -> Labels:
    """Read the label column, whose cells have to be text already."""
    return _LabelColumn(table, columns, options).read(own_classes, usual_ids)
