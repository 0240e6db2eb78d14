"""What every result can do: print itself, in any format."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_args

from hans_eval.render.escape import for_terminal
from hans_eval.storage import StrPath, write_text
from hans_scoring import HansError, quote

if TYPE_CHECKING:
    from hans_eval.render.document import Document

FORMAT_VERSION = 1
Format: TypeAlias = Literal["text", "json", "markdown", "latex", "csv", "html", "official"]


class Result(ABC):
    signature: str
    warnings: list[str]

    @abstractmethod
    def to_dict(self, *, details: bool = False) -> dict[str, Any]:
        """What `--format json` prints."""

    @abstractmethod
    def _document(self, details: bool) -> Document: ...

    @abstractmethod
    def _rows(self, details: bool) -> list[dict[str, Any]]:
        """The rows of `--format csv`."""

    def _official(self) -> str:
        raise HansError("The official format is for scores only. Choose text, json, markdown, latex or csv.")

    def render(self, format: Format = "text", *, details: bool = False) -> str:
        """The result as text, json, markdown, latex, csv, html or official. HTML always has the details."""
        if format == "text":
            from hans_eval.render.text import to_text

            return to_text(self._document(details))
        if format == "json":
            import json

            return json.dumps(self.to_dict(details=details), indent=2, allow_nan=False) + "\n"
        if format == "markdown":
            from hans_eval.render.markdown import to_markdown

            return to_markdown(self._document(details))
        if format == "latex":
            from hans_eval.render.latex import to_latex

            return to_latex(self._document(details))
        if format == "csv":
            from hans_eval.render.csv_table import records_to_csv

            return records_to_csv([row | {"signature": self.signature} for row in self._rows(details)])
        if format == "html":
            from hans_eval.render.html import to_html

            return to_html(self._document(True))
        if format == "official":
            return self._official()
        raise HansError(f"The format {quote(format)} is unknown. Expected one of: {', '.join(get_args(Format))}.")

    def save_html(self, path: StrPath) -> None:
        """Write one page that works offline."""
        write_text(path, self.render("html"))

    def __str__(self) -> str:
        return "".join(f"Warning: {for_terminal(warning)}\n" for warning in self.warnings) + self.render()

    def _repr_html_(self) -> str:
        from hans_eval.render.html import to_html

        return to_html(self._document(False), whole_page=False)
