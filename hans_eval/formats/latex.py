"""LaTeX tables to `\\input` into a paper. They use booktabs if it is loaded, and need no package."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence

from hans_eval.formats.document import Cell, Document, Grid, TableBlock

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
_PARTIAL_RULE = r"\ifdefined\cmidrule\else\def\cmidrule(#1)#2{\cline{#2}}\fi"
_ON_NARROW_PAGES = r"\ifdim\textwidth<440pt\scriptsize\let\scriptsize\tiny\setlength{\tabcolsep}{0.5pt}\fi"
_LONGEST_UNBROKEN_NAME = 22  # which fits a quarter of a narrow page
_CHARACTERS_BESIDE_NAMES = 76  # of a two-column paper's width
_ROWS_PER_FLOAT = 40  # a float cannot break across pages


def _latex_character(character: str) -> str:
    if character in _LATEX or character.isascii():
        return _LATEX.get(character, character)
    base, *marks = list(unicodedata.normalize("NFD", character))
    if base.isascii() and base.isalpha() and len(marks) == 1 and marks[0] in _LATEX_ACCENTS:
        return f"\\{_LATEX_ACCENTS[marks[0]]}{{{base}}}"
    return f"(U+{ord(character):04X})"  # pdflatex would stop at it


def _escape(text: str) -> str:
    escaped = "".join(map(_latex_character, unicodedata.normalize("NFC", text)))
    return escaped.replace("--", "-{}-")


def _cell(text: str) -> str:
    with_minus_signs = re.sub(r"(?<![\w)])-(?=\d)", "$-$", _escape(text))
    return re.sub(r"(?<=\.\d)-(?=\d+\.\d)", "--", with_minus_signs)


def _float(table: TableBlock, start: int, caption: str, label: str) -> str:
    cells = (table.header, *table.rows[start : start + _ROWS_PER_FLOAT])
    header, *rows = ("    " + " & ".join(map(_cell, row)) + r" \\" for row in cells)
    lines = [r"\begin{table}[htbp]", r"  \centering\small", "  " + _RULES, rf"  \begin{{tabular}}{{{table.align}}}"]
    lines += [r"    \toprule", header, r"    \midrule", *rows, r"    \bottomrule", r"  \end{tabular}"]
    return "\n".join([*lines, rf"  \caption{{{caption}}}", f"  {label}", r"\end{table}"])


def _grid_cell(cell: Cell) -> str:
    text = rf"\textbf{{{_cell(cell.text)}}}" if cell.best else _cell(cell.text)
    if cell.spread:
        text += rf"{{\scriptsize$\pm${cell.spread}}}"
    return text + r"\rlap{$^*$}" if cell.significant else text


def _row_name(name: str) -> str:
    """It may break after any punctuation, and a long run of letters anywhere."""
    parts = re.findall(r"[^\W_]{1,12}[\W_]?|[\W_]", unicodedata.normalize("NFC", name.strip()))
    text = _escape(name.strip()) if len(name) <= _LONGEST_UNBROKEN_NAME else r"\allowbreak{}".join(map(_escape, parts))
    return rf"\quad {text}" if name.startswith(" ") else text


def _column_width(heading: str, cells: Sequence[Cell]) -> int:
    """In digits, which are narrower than most names' letters."""
    shown = (f"{cell.text}\u00b1{cell.spread}" if cell.spread else cell.text for cell in cells)
    return 1 + max(len(heading) * 5 // 4, *map(len, shown))


def _grid_floats(grid: Grid, caption: str, labels: Iterator[str]) -> Iterator[str]:
    width = len(grid.columns) + 1
    body = []
    for title, rows in grid.sections:
        body += [rf"\midrule \multicolumn{{{width}}}{{@{{}}l}}{{\textit{{{_escape(title)}}}}} \\"] if title else []
        body += [" & ".join([_row_name(name), *map(_grid_cell, cells)]) + r" \\" for name, cells in rows]
    head = []
    if any(title for title, _ in grid.groups):
        titles = [""]
        rules = ""
        start = 2
        for title, columns in grid.groups:
            titles.append(rf"\multicolumn{{{len(columns)}}}{{c}}{{{_escape(title)}}}")
            rules += rf"\cmidrule(lr){{{start}-{start + len(columns) - 1}}}" if title else ""
            start += len(columns)
        head = [" & ".join(titles) + r" \\", rules]
    head.append(" & ".join(map(_escape, [grid.corner, *grid.columns])) + r" \\")
    is_long = any(len(name) > _LONGEST_UNBROKEN_NAME for _, rows in grid.sections for name, _ in rows)
    columns = r"@{\extracolsep{\fill}}" + (r"p{0.25\textwidth}" if is_long else "l") + "r" * (width - 1) + "@{\\ }"
    notes = " ".join([*(["The best is in bold."] if grid.has_best else []), *map(_escape, grid.notes)])
    for first in range(0, len(body), _ROWS_PER_FLOAT):
        rows_here = [r"\toprule", *head, r"\midrule", *body[first : first + _ROWS_PER_FLOAT], r"\bottomrule"]
        lines = [r"\centering\small\setlength{\tabcolsep}{3pt}", _ON_NARROW_PAGES, _RULES, _PARTIAL_RULE]
        lines.append(rf"\begin{{tabular*}}{{\textwidth}}{{{columns}}}")
        lines += [f"  {row}" for row in rows_here]
        lines += [r"\end{tabular*}", rf"\caption{{{caption}. {notes}}}", next(labels)]
        yield "\n".join([r"\begin{table*}[t]", *(f"  {line}" for line in lines), r"\end{table*}"])


def _labels(subject: str, title: str, uses: Counter[str]) -> Iterator[str]:
    """For the floats of one table. They hold no figure or system's name, so that a new run keeps them."""
    words = re.findall(r"[a-z0-9]+", f"{re.split('[,:]', subject)[0]} {title}".lower())
    name = "-".join(words)
    while True:
        uses[name] += 1
        yield rf"\label{{tab:{name}{f':{uses[name]}' if uses[name] > 1 else ''}}}"


def to_latex(document: Document) -> str:
    comments = [document.signature, *document.read, *(f"Warning: {warning}" for warning in document.warnings)]
    parts = ["\n".join(f"% {_comment(comment)}" for comment in comments)]
    uses: Counter[str] = Counter()
    for table in (block for block in document.blocks if isinstance(block, TableBlock) and block.in_paper):
        caption = f"{_escape(table.title)}. {_escape(document.title)}. {_cell(document.headline)}"
        labels = _labels(document.title, table.title, uses)
        parts += [_float(table, start, caption, next(labels)) for start in range(0, len(table.rows), _ROWS_PER_FLOAT)]
    for grid in (block for block in document.blocks if isinstance(block, Grid)):
        subject = document.title if grid.subject is None else grid.subject
        labels = _labels(subject, grid.title, uses)
        for page in grid.pages(_CHARACTERS_BESIDE_NAMES, _column_width):
            parts += _grid_floats(page, _escape(". ".join(filter(None, (grid.title, subject)))), labels)
    return "\n\n".join(parts) + "\n"


def _comment(text: str) -> str:
    # ASCII on one line, and without ^^, which TeX reads as a character code.
    return text.encode("unicode_escape").decode().replace("^^", "^ ^")
