"""What every result can do: show itself, in any format and in any edge's words."""

from __future__ import annotations

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from importlib import import_module
from typing import Any, Literal, TypeAlias, TypeVar, get_args

from hans_errors import HansError, HansWarning, Message, quote
from hans_eval.render.document import Document
from hans_eval.storage import FileKind, StrPath, write_file
from hans_eval.terminal import for_terminal

FORMAT_VERSION = 1
HTML_FILE = FileKind("an HTML page", rb"(?i)\s*<(!doctype html|html)")
Format: TypeAlias = Literal["text", "json", "markdown", "latex", "csv", "html", "official"]
Wording: TypeAlias = Callable[[Message], str]  # how an edge names the options in a message
_R = TypeVar("_R", bound="Result")


class Result(ABC):
    signature: str
    warnings: list[str]

    @abstractmethod
    def _json(self, details: bool) -> dict[str, Any]: ...

    @abstractmethod
    def _document(self, details: bool) -> Document: ...

    @abstractmethod
    def _rows(self, details: bool) -> list[dict[str, Any]]: ...

    def _official(self) -> str:
        raise HansError("The official format is for scores only. Choose text, json, markdown, latex or csv.")

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        """The fields of the JSON format."""
        return _json_fields(self, details, str)

    def render(self, format: Format = "text", *, details: bool = False) -> str:
        """The result as text, json, markdown, latex, csv, html or official. HTML always has the details."""
        return present(self, format, details, str)

    def save_html(self, path: StrPath) -> None:
        """Write one page that works offline."""
        write_file(path, self.render("html"), HTML_FILE)

    def __str__(self) -> str:
        return "".join(f"Warning: {for_terminal(warning)}\n" for warning in self.warnings) + self.render()

    def _repr_html_(self) -> str:
        return html_fragment(self, False, str)


def _worded(value: Any, wording: Wording) -> Any:
    """A copy with every `Message` in it worded."""
    if isinstance(value, Mapping):
        return {key: _worded(item, wording) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))(_worded(item, wording) for item in value)
    return wording(value) if isinstance(value, Message) else value


def _json_fields(result: Result, details: bool, wording: Wording) -> dict[str, Any]:
    return {"format_version": FORMAT_VERSION, **_worded(result._json(details), wording)}


def html_fragment(result: Result, details: bool, wording: Wording) -> str:
    from hans_eval.render.html import to_html

    return to_html(_worded(result._document(details), wording), whole_page=False)


def present(result: Result, format: str, details: bool, wording: Wording) -> str:
    if format in ("text", "markdown", "latex", "html"):
        write = getattr(import_module(f"hans_eval.render.{format}"), f"to_{format}")
        return str(write(_worded(result._document(details or format == "html"), wording)))
    if format == "json":
        import json

        return json.dumps(_json_fields(result, details, wording), indent=2, allow_nan=False) + "\n"
    if format == "csv":
        from hans_eval.tables.writing import records_to_csv

        read = " ".join(result._document(False).read)
        constants = {"signature": result.signature} | ({"read": read} if read else {})
        return records_to_csv([row | constants for row in result._rows(details)])
    if format == "official":
        return result._official()
    raise HansError(f"The format {quote(format)} is unknown. Expected one of: {', '.join(get_args(Format))}.")


def with_warnings(result: _R) -> _R:
    """Raise a result's warnings as Python warnings, at the caller of the public function."""
    for message in result.warnings:
        warnings.warn(HansWarning(message), stacklevel=3)
    return result
