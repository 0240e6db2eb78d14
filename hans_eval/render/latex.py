"""LaTeX tables to `\\input` into a paper. They use booktabs if it is loaded, and need no package."""

from __future__ import annotations

import re
import unicodedata

from hans_eval.render.document import Document, Table
from hans_eval.terminal import for_terminal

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
_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))
_ROWS_PER_FLOAT = 40  # a float cannot break across pages


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"  # pdflatex would stop at it


def _escape(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", for_terminal(text))))
    return escaped.replace("--", "-{}-")


def _cell(text: str) -> str:
    with_minus_signs = re.sub(r"(?<![\w)])-(?=\d)", "$-$", _escape(text))
    return re.sub(r"(?<=\.\d)-(?=\d+\.\d)", "--", with_minus_signs)


def _float(table: Table, start: int, caption: str) -> str:
    header, *rows = (
        "    " + " & ".join(map(_cell, row)) + r" \\"
        for row in (table.header, *table.rows[start : start + _ROWS_PER_FLOAT])
    )
    lines = [r"\begin{table}[htbp]", r"  \centering\small", "  " + _RULES, rf"  \begin{{tabular}}{{{table.align}}}"]
    lines += [r"    \toprule", header, r"    \midrule", *rows, r"    \bottomrule", r"  \end{tabular}"]
    return "\n".join([*lines, rf"  \caption{{{caption}}}", r"\end{table}"])


def to_latex(document: Document) -> str:
    comments = [document.signature, *document.read, *(f"Warning: {warning}" for warning in document.warnings)]
    parts = ["\n".join(f"% {_comment(comment)}" for comment in comments)]
    for table in (block for block in document.blocks if isinstance(block, Table) and block.in_paper):
        caption = f"{_escape(table.title)}. {_escape(document.title)}. {_cell(document.headline)}"
        parts += [_float(table, start, caption) for start in range(0, len(table.rows), _ROWS_PER_FLOAT)]
    return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    # ASCII on one line, and without ^^, which TeX reads as a character code.
    return text.encode("unicode_escape").decode().replace("^^", "^ ^")
