"""GitHub-flavoured Markdown."""

from __future__ import annotations

from hans_eval.render.document import Block, Document, Quotes, Table, Text
from hans_eval.render.escape import for_markdown


def _block(block: Block) -> list[str]:
    if isinstance(block, Table):
        header, *rows = ("| " + " | ".join(map(for_markdown, row)) + " |" for row in (block.header, *block.rows))
        return [header, "|" + "|".join(" --- " if side == "l" else " ---: " for side in block.align) + "|", *rows]
    if isinstance(block, Text):
        return [f"- {for_markdown(line)}" for line in block.lines]
    if isinstance(block, Quotes):
        return ["- {}\n  - Premise: {}\n  - Hypothesis: {}".format(*map(for_markdown, pair)) for pair in block.pairs]
    return []


def to_markdown(document: Document) -> str:
    parts = [f"## {for_markdown(document.title)}", f"**{for_markdown(document.headline)}**"]
    parts += [f"> Warning: {for_markdown(warning)}" for warning in document.warnings]
    for block in document.blocks:
        if lines := _block(block):
            parts += [f"### {for_markdown(block.title)}", "\n".join(lines)]
    parts.append(f"Signature: {for_markdown(document.signature)}")
    return "\n\n".join(parts) + "\n"
