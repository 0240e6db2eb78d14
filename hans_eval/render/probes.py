"""What `probe` says about its text."""

from collections.abc import Mapping, Sequence

from hans_eval.probing.prober import ALL_KINDS
from hans_eval.render.document import Block, Document, TableBlock, Text


def probes_document(
    name: str,
    read: str,
    sentences: Mapping[str, int],
    kinds: Mapping[str, int],
    absent: Sequence[str],
    skipped: Mapping[str, int],
    scored: Document | None,
) -> Document:
    """`absent` are the kinds that the whole text lacks. `scored` is the report on a model, if one was run."""
    used = "{used:,} of {read:,} sentences".format(**sentences)
    lines = ["The labels follow from how the pairs were made. Read some: each names its source."]
    lines += [f"The text gave no {', '.join(absent)}."] if absent else []
    reasons = [[reason, f"{count:,}"] for reason, count in skipped.items()]
    why: list[Block] = [TableBlock("Sentences without a trap", ["Skipped", "Sentences"], reasons, in_paper=False)]
    about_text = why if reasons else []
    if scored:
        blocks = [*scored.blocks, *about_text, Text("The text", [f"The pairs come from {used}.", *lines])]
        return Document(f"Probes from {name}: {scored.title}", scored.headline, blocks, [read, *scored.read[:1]])
    rows = [[kind, f"{count:,}", ALL_KINDS[kind].explanation] for kind, count in kinds.items()]
    table = TableBlock("Traps by kind", ["Kind", "Sentences", "Construction"], rows, text_columns=(0, 2))
    headline = f"{sum(kinds.values()):,} traps, each with a twin, from {used}"
    return Document(f"Probes from {name}", headline, [table, *about_text, Text("The text", lines)], [read])
