"""Small read-only tables in the page."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape


def table_html(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Each cell carries its heading, so that a phone can show a row as a card."""
    head = "".join(f"<th>{escape(name)}</th>" for name in header)
    body = "".join(
        "<tr>"
        + "".join(f'<td data-name="{escape(name)}">{escape(cell)}</td>' for name, cell in zip(header, row))
        + "</tr>"
        for row in rows
    )
    return f'<table class="hans-table"><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>'
