"""Keep users' text as text in every output format. HTML is escaped by its template."""

from __future__ import annotations

import re
import unicodedata

_LATEX = {
    **{mark: "\\" + mark for mark in "&%$#_{}"},
    **{mark: "{" + mark + "}" for mark in "[]*"},  # they would be read as options of a line break
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\`{}",
    '"': "''",
    "\u00b1": r"$\pm$",
}
_LATEX_ACCENTS = {"\u0300": "`", "\u0301": "'", "\u0302": "^", "\u0303": "~", "\u0308": '"', "\u0327": "c"}


def for_terminal(text: str) -> str:
    """Spell out control characters, which could recolour the screen or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u200d" else ascii(c)[1:-1] for c in text)


def for_markdown(text: str) -> str:
    text = for_terminal(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore between letters is not emphasis. A colon or dot could start a bare link.
    return re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"  # pdflatex would stop at it


def for_latex(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", for_terminal(text))))
    return escaped.replace("--", "-{}-")


def for_spreadsheet(cell: object) -> object:
    """A leading apostrophe stops a spreadsheet from running text as a formula."""
    return "'" + cell if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell
