"""A table's cells, JSON's values and lines such as "Weight: 2 kg", each as a short statement."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hans_eval.tables.cells import is_too_deep

_YES = {"yes", "true", "y", "included", "\u2713", "\u2714", "\u2705"}
_NO = {"no", "false", "n", "none", "not included", "\u2717", "\u2718", "\u274c"}
_UNKNOWN = {"", "-", "\u2013", "\u2014", "n/a", "null", "?"}
_TITLE_KEYS = ("name", "title", "product", "plan", "model")
_PLAIN_HEADERS = {"", "#", "item", "name", "title", "type", "category", "option", "topic", "service", "detail", "field"}
_HEADERS_OF_KEYS = {"feature", "attribute", "property", "aspect", "spec", "specification", "metric", "criteria"}
_HEADERS_OF_VALUES = {"value", "details", "detail", "description", "information", "info", "answer"}
_LINE = re.compile(r"(?P<key>[^\W\d][^:.,!?]{0,39}): (?P<value>\S.{0,79})")
_MOST_WORDS_IN_A_KEY, _MOST_WORDS_IN_A_VALUE = 4, 6


class Field(NamedTuple):
    title: str  # of its record, if that has one
    key: str
    value: str

    @property
    def is_known(self) -> bool:
        return self.value.lower() not in _UNKNOWN

    @property
    def statement(self) -> str:
        """The wording decides: a small model takes "The SSO of Team is No" to say that Team has SSO."""
        title, key, value = self.title, self.key, self.value.rstrip(".")
        if value.lower().rstrip("\ufe0f") in _NO:
            return f"{title}: no {key}." if title else f"No {key}."
        if value.lower().rstrip("\ufe0f") in _YES:
            return f"{title} has {key}." if title else f"There is {key}."
        if not key:
            return f"{title}: {value}." if title else f"{value}."
        return f"The {key} of {title} is {value}." if title else f"{key}: {value}."


def _lowered(key: str) -> str:
    return " ".join(word.lower() if word.istitle() else word for word in key.split())


def field_of_line(line: str, title: str) -> Field | None:
    found = _LINE.fullmatch(line)
    if not found or len(found["key"].split()) > _MOST_WORDS_IN_A_KEY:
        return None
    is_short = len(found["value"].split()) <= _MOST_WORDS_IN_A_VALUE and not re.search(r"[.!?] \S", found["value"])
    return Field(title, _lowered(found["key"]), found["value"]) if is_short else None


def table_fields(rows: Sequence[Sequence[str]]) -> Iterator[Field]:
    """A row is about its first cell, unless the first column names properties. Then a column is about its header."""
    (corner, *headers), *body = rows
    for first, *cells in body:
        if not headers:
            yield Field("", _lowered(corner), first)
        for header, cell in zip(headers, cells):
            if header.lower() in _HEADERS_OF_VALUES:
                yield Field("", _lowered(first), cell)
            elif corner.lower() in _HEADERS_OF_KEYS or (not corner and len(headers) > 1):
                yield Field(header, _lowered(first), cell)
            elif corner.lower() in _PLAIN_HEADERS or corner.lower() in first.lower():
                yield Field(first, _lowered(header), cell)
            else:
                yield Field(f"{first} {_lowered(corner)}", _lowered(header), cell)


def _in_words(key: str) -> str:
    return _lowered(re.sub(r"(?<=[a-z]{2})(?=[A-Z][a-z])|_", " ", key))


def _title_in_a_list(record: Mapping[str, Any], outer_title: str) -> str:
    """Without a name, its first field tells it from the others, as in "order A17"."""
    key, value = next(iter(record.items()), ("", None))
    is_a_number = type(value) is int and (not outer_title or key.lower().endswith("id"))
    is_short = isinstance(value, str) and 0 < len(value.split()) <= _MOST_WORDS_IN_A_KEY
    return f"{_in_words(key)} {value}" if is_a_number or is_short else outer_title


def _fields_in(value: Any, title: str, keys: Sequence[str]) -> Iterator[Field]:
    if isinstance(value, Mapping):
        names = (name for key, name in value.items() if key.lower() in _TITLE_KEYS and isinstance(name, str))
        title = next(names, title)
        for key, inner in value.items():
            is_the_title = inner is title or (isinstance(inner, (str, int)) and title == f"{_in_words(key)} {inner}")
            yield from _fields_in(inner, "" if is_the_title else title, [*keys[-1:], _in_words(key)])
    elif isinstance(value, list):
        for item in value:
            if isinstance(item, Mapping):
                yield from _fields_in(item, _title_in_a_list(item, title), [])
            else:
                yield from _fields_in(item, title, keys)
    else:
        yield Field(title, " ".join(keys), value if isinstance(value, str) else json.dumps(value))


def json_fields(text: str) -> list[Field] | None:
    """None unless it is a JSON object, or a list of such."""
    if not re.match(r"\s*(?:\[\s*)?\{", text):
        return None
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return None if is_too_deep(value) else list(_fields_in(value, "", []))
