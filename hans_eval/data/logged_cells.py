"""The text in a cell as tools log it: a string, a list, an object around a text, a chat, or any of those printed."""

import json
import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from hans_errors import HansError, quote
from hans_eval.tables.cells import joined_text, unprinted
from hans_eval.tables.raw_table import RawTable, column_key

_T = TypeVar("_T")

TEXT_KEYS = ("pagecontent", "text", "content", "documentcontent", "passage", "chunk", "snippet", "body")
# Beside a passage's text, these say where it came from. Any other field is a fact of the document.
_BOOKKEEPING = re.compile(
    r"(?:id|index|idx|score|rank|url|uri|path|type|source|metadata|meta|page|pagenumber|similarity|distance|embedding|"
    r"vector|lang|language|filename|createdat|updatedat|timestamp|role|speaker|offset|chunk)$"
)
_USER = ("user", "human")


def _value(cell: Any) -> Any:
    return unprinted(cell.tolist() if hasattr(cell, "tolist") else cell)


def text_key(record: Mapping[Any, Any]) -> Any:
    """The key of the text that this object is wrapped around, if it has one."""
    keys = {column_key(key): key for key, value in record.items() if isinstance(value, str)}
    return next((keys[name] for name in TEXT_KEYS if name in keys), None)


def _as_json(record: Mapping[Any, Any]) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else joined_text(value)

    return json.dumps(record, ensure_ascii=False, default=plain)


def _facts_beside(record: Mapping[Any, Any], key: Any) -> dict[Any, Any]:
    others = {name: value for name, value in record.items() if name != key and value is not None}
    return {name: value for name, value in others.items() if not _BOOKKEEPING.search(column_key(name))}


def _is_json_text(cell: Any) -> bool:
    return isinstance(cell, str) and cell.lstrip("[{ \t\r\n").startswith('"')


def _is_a_record(value: Any) -> bool:
    return isinstance(value, Mapping) and text_key(value) is None


def passages_of(cell: Any) -> tuple[str, ...]:
    """A record stays whole, as JSON. Raises TypeError, with the object, for what is neither text nor such."""
    value = _value(cell)
    items = value if isinstance(value, (list, tuple)) else [value]
    if _is_json_text(cell) and all(map(_is_a_record, items)):
        return (cell.strip(),)
    if isinstance(value, (list, tuple)):
        return tuple(passage for item in value for passage in passages_of(item))
    if not isinstance(value, Mapping):
        return tuple(filter(None, [joined_text(value)]))
    if (key := text_key(value)) is None:
        return (_as_json(value),) if value else ()
    facts = _facts_beside(value, key)
    title = facts.pop("title") if isinstance(facts.get("title"), str) else ""
    return (*filter(None, [title.strip(), value[key].strip()]), *passages_of(facts))


def _speaker(turn: Any) -> str:
    return str(turn.get("role") or turn.get("speaker") or turn.get("type")).lower() if isinstance(turn, Mapping) else ""


def _said(cell: Any, is_the_users: bool) -> str:
    value = _value(cell)
    if isinstance(value, (list, tuple)):
        if any(_speaker(turn) in _USER for turn in value):
            value = [turn for turn in value if _speaker(turn) in _USER][-1:] if is_the_users else value[-1:]
            value = [turn for turn in value if (_speaker(turn) in _USER) is is_the_users]
        elif _is_json_text(cell) and any(map(_is_a_record, value)):
            return str(cell).strip()
        return " ".join(filter(None, (_said(item, is_the_users) for item in value)))
    if not isinstance(value, Mapping):
        return joined_text(value)
    key = text_key(value)
    if _is_json_text(cell) and (key is None or _facts_beside(value, key)):  # a model wrote this JSON
        return str(cell).strip()
    if key is not None:
        return str(value[key]).strip()
    if all(inner is None for inner in value.values()):  # how Parquet stores a failed request
        return ""
    raise TypeError(value)


def answer_of(cell: Any) -> str:
    """Of a chat, its last turn, unless that is the user's."""
    return _said(cell, is_the_users=False)


def question_of(cell: Any) -> str:
    """Of a chat, the user's last turn."""
    return _said(cell, is_the_users=True)


def read_cells(
    table: RawTable, title: str, cells: Iterable[Any], read: Callable[[Any], _T], fix: str = "Turn it into text first."
) -> list[_T]:
    found: list[_T] = []
    try:
        for cell in cells:
            found.append(read(cell))  # so that the error knows its row
    except TypeError as error:
        problem = f"{table.place(len(found))}: {title} holds the object {quote(error.args[0])}, which is not text."
        raise HansError(problem, fix=fix) from None
    return found
