"""What `probe` says about its text."""

from collections.abc import Mapping

from hans_eval.probing.traps import KINDS
from hans_eval.render.document import Document, TableBlock, Text


def probes_document(
    name: str, read: str, sentences: Mapping[str, int], kinds: Mapping[str, int], scored: Document | None
) -> Document:
    """`scored` is the report on a model, if one was run."""
    used = "{used:,} of {read:,} sentences".format(**sentences)
    absent = [kind for kind in KINDS if kind not in kinds]
    lines = ["The labels follow from how the pairs were made. Read some: each names its source."]
    lines += [f"The text gave no {', '.join(absent)}."] if absent else []
    if scored:
        blocks = [*scored.blocks, Text("The text", [f"The pairs come from {used}.", *lines])]
        return Document(f"Probes from {name}: {scored.title}", scored.headline, blocks, [read, *scored.read[:1]])
    rows = [[kind, f"{count:,}", KINDS[kind].explanation] for kind, count in kinds.items()]
    table = TableBlock("Traps by kind", ["Kind", "Sentences", "Construction"], rows, text_columns=(0, 2))
    headline = f"{sum(kinds.values()):,} traps, each with a twin, from {used}"
    return Document(f"Probes from {name}", headline, [table, Text("The text", lines)], [read])
