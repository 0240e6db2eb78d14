"""Plain text for an 80-column terminal. Not through tabulate, whose import is too slow for `score`."""

import textwrap
import unicodedata
from collections.abc import Iterable

from hans_eval.common.terminal import for_terminal
from hans_eval.formats.document import Block, Cell, Document, Grid, Marked, Quotes, TableBlock, Text

WIDTH = 80
_NARROWEST_COLUMN = 7
_LEAST_ROOM_FOR_NAMES = 14
_UNDER_A_LABEL = " " * 13


def wrap(text: str, indent: str = "", hanging: str = "") -> list[str]:
    line = indent + for_terminal(text)
    if len(line) <= WIDTH:
        return [line]
    return textwrap.wrap(line, WIDTH, subsequent_indent=hanging, break_long_words=False, break_on_hyphens=False)


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)


def _table(table: TableBlock) -> list[str]:
    rows = [table.header, *table.rows]
    widths = [max(map(_width, column)) for column in zip(*rows)]
    lines = []
    for row in rows:
        gaps = [" " * (width - _width(cell)) for cell, width in zip(row, widths)]
        cells = [cell + gap if side == "l" else gap + cell for cell, gap, side in zip(row, gaps, table.align)]
        lines.append("  ".join(cells).rstrip())
    return lines


def _marked(cell: Cell) -> str:
    return f"[{cell.text}]" if cell.best else cell.text + ("*" if cell.significant else " ")


def _column_widths(grid: Grid) -> list[int]:
    """The first of a group makes room for the group's title."""
    widths = []
    for title, columns in grid.groups:
        of_group = [max(_width(column) + 1, _NARROWEST_COLUMN) for column in columns]
        of_group[0] += max(0, _width(title) + 3 - sum(of_group) - len(of_group)) if title else 0
        widths += of_group
    return widths


def _grid(grid: Grid) -> list[str]:
    for room in range(WIDTH - _LEAST_ROOM_FOR_NAMES, 0, -1):
        pages = grid.pages(room, lambda column, _: max(_width(column) + 1, _NARROWEST_COLUMN) + 1)
        if all(sum(widths) + len(widths) <= WIDTH - _LEAST_ROOM_FOR_NAMES for widths in map(_column_widths, pages)):
            break
    notes = " ".join([*(["[ ] marks the best."] if grid.has_best else []), *grid.notes])
    parts = [*map(_page, pages), *([wrap(notes)] if notes else [])]
    return [line for part in parts for line in ("", *part)][1:]


def _page(grid: Grid) -> list[str]:
    """Standard deviations go under their means, and a long name on a line of its own."""
    rows = [row for _, section in grid.sections for row in section]
    widths = _column_widths(grid)
    names = [grid.corner, *(name for name, _ in rows)]
    room = min(max(map(_width, names)), WIDTH - 1 - sum(widths) - len(widths))

    def line(name: str, cells: Iterable[str]) -> list[str]:
        above, name = (wrap(name), "") if _width(name) > room else ([], name)
        figures = "".join(" " * (width + 1 - _width(cell)) + cell for cell, width in zip(cells, widths))
        return [*above, (name + " " * (room - _width(name)) + figures).rstrip()]

    spans = iter(widths)
    headings = ""
    for title, columns in grid.groups:
        span = sum(next(spans) + 1 for _ in columns)
        headings += f"  {f' {title} '.center(span - 3, '-').strip():{span - 2}}" if title else " " * span
    lines = [(" " * room + headings).rstrip()] if headings.strip() else []
    lines += line(grid.corner, (f"{column} " for column in grid.columns))
    for title, section in grid.sections:
        lines += ["", *wrap(title)] if title else []
        for name, cells in section:
            lines += line(name, map(_marked, cells))
            if any(cell.spread for cell in cells):
                lines += line("", (f"\u00b1{cell.spread} " if cell.spread else "" for cell in cells))
    return lines


def _block(block: Block) -> list[str]:
    if isinstance(block, TableBlock):
        return _table(block)
    if isinstance(block, Grid):
        return _grid(block)
    if isinstance(block, Text):
        return [part for line in block.lines for part in wrap(line, hanging="  ")]
    lines = []
    if isinstance(block, Quotes):
        lines += wrap(block.title)
        indent = " " * (max(map(len, block.roles)) + 6)
        for caption, *pair in block.pairs:
            lines += wrap(caption, "  ", "  ")
            for role, text in zip(block.roles, pair):
                lines += wrap(text, f"    {role}:".ljust(len(indent)), indent)
    if isinstance(block, Marked):
        lines += wrap(block.title)
        for answer in block.answers:
            lines += wrap(answer.caption, "  ", "  ")
            for sentence in answer.deciding:
                lines += wrap(sentence.text, "    Says:    ", _UNDER_A_LABEL)
                lines += wrap(sentence.evidence or "nothing", "    Found:   ", _UNDER_A_LABEL)
                lines += wrap(sentence.reason, "    Why:     ", _UNDER_A_LABEL)
            for skipped in answer.skipped:
                lines += wrap(skipped, "    Skipped: ", _UNDER_A_LABEL)
    return lines


def to_text(document: Document) -> str:
    parts = [wrap(document.title) + wrap(document.headline), *map(_block, document.blocks)]
    read = [part for line in document.read for part in wrap(line, hanging="  ")]
    parts.append([*read, document.signature])  # that is never wrapped, so that it can be copied
    return "\n\n".join("\n".join(lines) for lines in parts if lines) + "\n"
