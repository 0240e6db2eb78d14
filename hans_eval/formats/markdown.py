"""GitHub-flavoured Markdown."""

import re

from hans_eval.formats.document import Block, Cell, Document, Grid, Marked, Quotes, TableBlock, Text


def _escape(text: str) -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # An underscore between letters is not emphasis. A colon or dot could start a bare link.
    return re.sub(r"[\\`*\[\]|~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.", r"\\\g<0>", text)


def _cell(cell: Cell) -> str:
    text = _escape(f"{cell.text}*" if cell.significant else cell.text)
    if cell.best:
        text = f"**{text}**"
    return f"{text} \u00b1 {cell.spread}" if cell.spread else text


def _grid(grid: Grid) -> list[str]:
    header = [f"{title}: {column}" if title else column for title, columns in grid.groups for column in columns]
    rows = [list(map(_escape, [grid.corner, *header])), ["---", *["---:"] * len(header)]]
    for title, section in grid.sections:
        rows += [[f"*{_escape(title)}*", *[""] * len(header)]] if title else []
        rows += [[_escape(name.strip()), *map(_cell, cells)] for name, cells in section]
    return [*(f"| {' | '.join(row)} |" for row in rows), *(["", _escape(" ".join(grid.notes))] if grid.notes else [])]


def markdown_block(block: Block) -> list[str]:
    if isinstance(block, TableBlock):
        header, *rows = ("| " + " | ".join(map(_escape, row)) + " |" for row in (block.header, *block.rows))
        return [header, "|" + "|".join(" --- " if side == "l" else " ---: " for side in block.align) + "|", *rows]
    if isinstance(block, Grid):
        return _grid(block)
    if isinstance(block, Text):
        return [f"- {_escape(line)}" for line in block.lines]
    if isinstance(block, Quotes):
        item = "- {{}}\n  - {}: {{}}\n  - {}: {{}}".format(*block.roles)
        return [item.format(*map(_escape, pair)) for pair in block.pairs]
    lines = []
    for answer in block.answers if isinstance(block, Marked) else ():
        lines.append(f"- {_escape(answer.caption)}")
        for sentence in answer.deciding:
            says = "".join(f"**{_escape(text)}**" if is_new else _escape(text) for text, is_new in sentence.parts)
            found = _escape(sentence.evidence or "nothing")
            lines += [f"  - Says: {says}", f"    - Found: {found}", f"    - Why: {_escape(sentence.reason)}"]
        lines += [f"  - Skipped: {_escape(skipped)}" for skipped in answer.skipped]
    return lines


def to_markdown(document: Document) -> str:
    parts = [f"## {_escape(document.title)}", f"**{_escape(document.headline)}**"]
    parts += [f"> Warning: {_escape(warning)}" for warning in document.warnings]
    for block in document.blocks:
        if lines := markdown_block(block):
            parts += [f"### {_escape(block.title)}", "\n".join(lines)]
    parts += [*map(_escape, document.read), f"Signature: {_escape(document.signature)}"]
    return "\n\n".join(parts) + "\n"
