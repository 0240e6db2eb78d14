"""What every result is: a frozen value that shows itself, in any format and in any edge's words."""

import json
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, TypeAlias, get_args

from hans_errors import HansError, Message, quote
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import for_terminal
from hans_eval.formats.document import Document
from hans_eval.formats.html import to_html
from hans_eval.formats.latex import to_latex
from hans_eval.formats.markdown import to_markdown
from hans_eval.formats.text import to_text
from hans_eval.tables.write_rows import records_to_csv

FORMAT_VERSION = 1
HTML_FILE = "a page"
Format: TypeAlias = Literal["text", "json", "markdown", "latex", "csv", "html", "official", "model-index"]
Wording: TypeAlias = Callable[[Message], str]  # how an edge names the options in a message

_WRITERS: dict[str, Callable[[Document], str]] = {
    "text": to_text,
    "markdown": to_markdown,
    "latex": to_latex,
    "html": to_html,
}
_CAPTIONS = ("name", "train_name", "eval_name", "warnings")
_wording: ContextVar[Wording] = ContextVar("wording", default=str)


@contextmanager
def options_worded(wording: Wording) -> Iterator[None]:
    """Within this block, results name options that way. Outside, they name them as keywords."""
    token = _wording.set(wording)
    try:
        yield
    finally:
        _wording.reset(token)


def _worded(value: Any) -> Any:
    return _wording.get()(value) if isinstance(value, Message) else value


def _shown(value: Any) -> Any:
    """A copy of a document for any format, with its messages worded and its control characters spelled out."""
    if isinstance(value, (list, tuple)):
        return getattr(value, "_make", type(value))(map(_shown, value))
    return for_terminal(_worded(value)) if isinstance(value, str) else value


def _as_json(value: Any) -> Any:
    """A copy in JSON's types, in which a named tuple is an object."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, Mapping):
        return {key: _as_json(item) for key, item in value.items()}
    return list(map(_as_json, value)) if isinstance(value, (list, tuple)) else _worded(value)


def check_format(format: str) -> None:
    if format not in get_args(Format):
        raise HansError(f"The format {quote(format)} is unknown. Expected one of: {', '.join(get_args(Format))}.")


class Result(ABC):
    """Its figures cannot be set. Its names and warnings can, for a caption of one's own.

    Attributes:
        signature: one line that says what makes the result comparable.
        warnings: what a reader of the result should know.
    """

    def __init__(self, signature: object, warnings: Iterable[str]) -> None:
        self.signature = str(signature)
        self.warnings = list(warnings)

    def __setattr__(self, name: str, value: object) -> None:
        if name in vars(self) and name not in _CAPTIONS:
            raise AttributeError(f"This {type(self).__name__} is frozen, so its {name} cannot be set.")
        super().__setattr__(name, value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, type(self)) and self.to_dict() == other.to_dict()

    def __hash__(self) -> int:
        return hash(self.signature)

    @abstractmethod
    def _json(self, details: bool) -> dict[str, Any]: ...

    @abstractmethod
    def _document(self, details: bool) -> Document: ...

    @abstractmethod
    def _rows(self, details: bool) -> list[dict[str, Any]]: ...

    def _for_scores_only(self, format: Format) -> str:
        raise HansError(f"The {format} format is for scores only. Choose text, json, markdown, latex or csv.")

    def _whole_document(self, details: bool) -> Any:
        return _shown(self._document(details)._replace(warnings=self.warnings, signature=self.signature))

    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        """The fields of the JSON format.

        Args:
            details: add what only a detailed report has, such as templates and failing pairs.

        Returns:
            Plain values, in a copy of their own.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> hans_eval.score([pair.label for pair in pairs], data=pairs).to_dict()["n"]
            30
        """
        fields = self._json(details)
        warnings = [*self.warnings, *fields.pop("warnings", ())]
        head = {"format_version": FORMAT_VERSION, "signature": self.signature, "warnings": warnings}
        return dict(_as_json(head | fields))

    def render(self, format: Format = "text", *, details: bool = False) -> str:
        """The result for people or programs to read.

        Args:
            format: "text", "json", "markdown", "latex", "csv", "html", or for scores "official" and "model-index".
            details: show every table, with examples. HTML always does.

        Returns:
            The text, which ends in a line break.

        Raises:
            HansError: if the format is unknown, or not one of this result's.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> report = hans_eval.score([pair.label for pair in pairs], data=pairs)
            >>> report.render("csv").startswith("key,accuracy")
            True
        """
        check_format(format)
        if format == "json":
            return json.dumps(self.to_dict(details=details), indent=2, allow_nan=False) + "\n"
        if format == "csv":
            read = " ".join(self._document(False).read)
            constants = {"signature": self.signature} | ({"read": read} if read else {})
            return records_to_csv([row | constants for row in self._rows(details)])
        if format in ("official", "model-index"):
            return self._for_scores_only(format)
        return _WRITERS[format](self._whole_document(details or format == "html"))

    def save_html(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Write one page that works offline.

        Args:
            path: a new file, or an earlier page that was not edited.
            overwrite: replace a file that hans-eval did not write, or that was edited since.

        Raises:
            HansError: if the file cannot be written, or holds something else.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> hans_eval.score([pair.label for pair in pairs], data=pairs).save_html("report.html")
        """
        Output(path, HTML_FILE, overwrite).write(self.render("html"))

    def __str__(self) -> str:
        return "".join(f"Warning: {for_terminal(warning)}\n" for warning in self.warnings) + self.render()

    def _repr_html_(self, details: bool = False) -> str:
        return to_html(self._whole_document(details), whole_page=False)
