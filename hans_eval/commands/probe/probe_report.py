"""What `probe` says about its text, and about the traps that a model fell for."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from hans_eval.commands.probe.fact_traps import STRAINS
from hans_eval.commands.score.diagnosis import Failure
from hans_eval.commands.score.twin_report import in_words
from hans_eval.common.errors import counted
from hans_eval.formats.document import Block, Document, Folds, Quotes, TableBlock, Text

_QUOTED, _QUOTED_IN_DETAIL = 3, 8
_MOST_LISTED = 300  # of one kind
_ROLES = ("Given", "It accepts")


class TextSummary(NamedTuple):
    name: str
    read: str  # how, in one line
    sentences: Mapping[str, int]
    kinds: Mapping[str, int]
    absent: Sequence[str]  # the kinds that the whole text lacks
    skipped: Mapping[str, int]

    @property
    def used(self) -> str:
        return f"{self.sentences['used']:,} of {counted(self.sentences['read'], 'sentence')}"


def _about_the_text(text: TextSummary, *opening: str) -> Iterator[Block]:
    if reasons := [[reason, f"{count:,}"] for reason, count in text.skipped.items()]:
        yield TableBlock("Sentences without a trap", ["Skipped", "Sentences"], reasons, in_paper=False)
    lines = [*opening, "The labels follow from how the pairs were made. Read some: each names its source."]
    if text.absent:
        lines.append(f"The text lacks what {counted(len(text.absent), 'other kind')} of trap would need.")
    yield Text("The text", lines)


def _fallen_blocks(text: TextSummary, fallen: Sequence[Failure], details: bool) -> Iterator[Block]:
    """The shortest trap of the kinds that it fell for most often, and then all of them."""
    traps = counted(sum(text.kinds.values()), "trap")
    if not fallen:
        yield Text("The traps", [f"The model fell for none of the {traps}."])
        return
    by_kind: dict[str, list[Failure]] = {}
    for trap in sorted(fallen, key=lambda trap: len(trap.premise)):
        by_kind.setdefault(trap.subcase, []).append(trap)
    kinds = sorted(by_kind, key=lambda kind: (kind in STRAINS, -len(by_kind[kind])))
    quoted = [
        (
            f"{in_words(kind)} ({counted(len(by_kind[kind]), 'time')})",
            by_kind[kind][0].premise,
            by_kind[kind][0].hypothesis,
        )
        for kind in kinds[: _QUOTED_IN_DETAIL if details else _QUOTED]
    ]
    yield Quotes(f"The model fell for {len(fallen):,} of {traps}, such as", quoted, _ROLES)
    yield Folds("The traps that it fell for, by kind", [_of_kind(kind, by_kind[kind], text) for kind in kinds])


def _of_kind(kind: str, fallen: Sequence[Failure], text: TextSummary) -> Quotes:
    title = f"{in_words(kind)}: {len(fallen):,} of {text.kinds[kind]:,}"
    if len(fallen) > _MOST_LISTED:
        title += f", of which these are the shortest {_MOST_LISTED}"
    return Quotes(title, [("", trap.premise, trap.hypothesis) for trap in fallen[:_MOST_LISTED]], _ROLES)


def probes_document(text: TextSummary) -> Document:
    rows = [[kind, f"{count:,}", in_words(kind)] for kind, count in text.kinds.items()]
    table = TableBlock("Traps by kind", ["Kind", "Sentences", "Construction"], rows, text_columns=(0, 2))
    headline = f"{counted(sum(text.kinds.values()), 'trap')}, each with a twin, from {text.used}"
    return Document(f"Probes from {text.name}", headline, [table, *_about_the_text(text)], [text.read])


def probed_model_document(text: TextSummary, scored: Document, fallen: Sequence[Failure], details: bool) -> Document:
    """`scored` is the report on the model, with its name as the title."""
    about_the_text = _about_the_text(text, f"The pairs come from {text.used}.")
    blocks = [*_fallen_blocks(text, fallen, details), *scored.blocks, *about_the_text]
    return Document(f"Probes from {text.name}: {scored.title}", scored.headline, blocks, [text.read, *scored.read[:1]])
