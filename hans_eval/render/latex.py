"""LaTeX tables to `\\input` into a paper. They use booktabs if it is loaded, and need no package."""

from __future__ import annotations

import re

from hans_eval.render.document import Document, Table
from hans_eval.render.escape import for_latex

_RULES = "".join(rf"\providecommand{{\{rule}rule}}{{\hline}}" for rule in ("top", "mid", "bottom"))
_ROWS_PER_FLOAT = 40  # a float cannot break across pages


def _cell(text: str) -> str:
    with_minus_signs = re.sub(r"(?<![\w)])-(?=\d)", "$-$", for_latex(text))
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
    comments = [document.signature, *(f"Warning: {warning}" for warning in document.warnings)]
    parts = ["\n".join(f"% {_comment(comment)}" for comment in comments)]
    for table in (block for block in document.blocks if isinstance(block, Table) and block.in_paper):
        caption = f"{for_latex(table.title)}. {for_latex(document.title)}. {_cell(document.headline)}"
        parts += [_float(table, start, caption) for start in range(0, len(table.rows), _ROWS_PER_FLOAT)]
    return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    # ASCII on one line, and without ^^, which TeX reads as a character code.
    return text.encode("unicode_escape").decode().replace("^^", "^ ^")
