"""What a report says, apart from how it looks. Every string in here is plain text."""

import re
from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import groupby
from typing import NamedTuple, TypeAlias


class TableBlock(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    text_columns: Collection[int] = (0,)  # the others hold figures
    in_paper: bool = True  # whether LaTeX gets it

    @property
    def align(self) -> str:
        return "".join("l" if column in self.text_columns else "r" for column in range(len(self.header)))


class Cell(NamedTuple):
    text: str
    spread: str = ""  # a standard deviation
    best: bool = False
    significant: bool = False


def grouped(titled: Iterable[tuple[str, str]]) -> list[tuple[str, list[str]]]:
    """The columns under each heading, from each one with its heading."""
    return [(title, [column for _, column in under_it]) for title, under_it in groupby(titled, lambda pair: pair[0])]


class Grid(NamedTuple):
    """A table of systems, for the full width of a paper."""

    title: str
    corner: str
    groups: Sequence[tuple[str, Sequence[str]]]  # each heading, with the columns under it
    sections: Sequence[tuple[str, Sequence[tuple[str, Sequence[Cell]]]]]  # each heading, with its named rows
    notes: Sequence[str] = ()
    subject: str | None = None  # for its caption, if it is not the document's title

    @property
    def columns(self) -> list[str]:
        return [column for _, columns in self.groups for column in columns]

    def pages(self, room: int, width: Callable[[str, Sequence[Cell]], int]) -> list["Grid"]:
        """Its columns in as many grids as it takes to fit. `width` is that of a column with its cells."""
        rows = [cells for _, section in self.sections for _, cells in section]
        widths = [width(column, [cells[at] for cells in rows]) for at, column in enumerate(self.columns)]
        starts = [0]
        for at in range(1, len(widths)):
            starts += [at] if sum(widths[starts[-1] : at + 1]) > room else []
        return [self._columns(slice(start, end)) for start, end in zip(starts, [*starts[1:], len(widths)])]

    def _columns(self, kept: slice) -> "Grid":
        titled = [(title, column) for title, columns in self.groups for column in columns][kept]
        sections = [(title, [(name, cells[kept]) for name, cells in rows]) for title, rows in self.sections]
        return self._replace(groups=grouped(titled), sections=sections)

    @property
    def has_best(self) -> bool:
        return any(cell.best for _, rows in self.sections for _, cells in rows for cell in cells)


class HeatMap(NamedTuple):
    """Shown in HTML only."""

    title: str
    columns: Sequence[str]
    rows: Sequence[tuple[str, Sequence[float]]]  # from 0 to 1


class Text(NamedTuple):
    title: str
    lines: Sequence[str]


class Bar(NamedTuple):
    label: str
    value: float  # from 0 to 1
    interval: tuple[float, float] | None = None
    series: int = 0
    chance: float | None = None  # where it is not the chart's reference


class Chart(NamedTuple):
    """Shown in HTML only, so it repeats what a table or text says."""

    title: str
    bars: Sequence[Bar]
    legend: Sequence[str] = ()
    reference: tuple[str, float] | None = None


class Picture(NamedTuple):
    """Shown in HTML only."""

    title: str
    draw: Callable[[str], bytes]  # in a format, and only if it is shown


class Quotes(NamedTuple):
    """Example pairs, each as (caption, premise, hypothesis)."""

    title: str
    pairs: Sequence[tuple[str, str, str]]
    roles: tuple[str, str] = ("Premise", "Hypothesis")


class Folds(NamedTuple):
    """Shown in HTML only, where each part is folded away under its title."""

    title: str
    parts: Sequence[Quotes]


class MarkedSentence(NamedTuple):
    text: str
    verdict: str
    reason: str
    score: str
    evidence: str
    new_words: Sequence[str] = ()

    @property
    def parts(self) -> list[tuple[str, bool]]:
        """Its text in pieces, each with whether it is one of the new words."""
        if not self.new_words:
            return [(self.text, False)]
        words = "|".join(map(re.escape, sorted(self.new_words, key=len, reverse=True)))
        pieces = re.split(rf"((?<![^\W\d])(?<!\d)(?:{words})(?!\d)(?!(?<=[^\W\d])\w))", self.text)
        return [(piece, at % 2 == 1) for at, piece in enumerate(pieces) if piece]


class MarkedAnswer(NamedTuple):
    caption: str
    verdict: str
    sentences: Sequence[MarkedSentence]
    skipped: Sequence[str] = ()

    @property
    def deciding(self) -> list[MarkedSentence]:
        """The sentences that have its verdict."""
        return [sentence for sentence in self.sentences if sentence.verdict == self.verdict]


class Marked(NamedTuple):
    """Answers with their evidence. HTML shows them whole, and other formats only the sentences that decide."""

    title: str
    answers: Sequence[MarkedAnswer]


Block: TypeAlias = TableBlock | Grid | HeatMap | Text | Chart | Picture | Quotes | Folds | Marked


class Document(NamedTuple):
    title: str
    headline: str
    blocks: Sequence[Block]
    read: Sequence[str] = ()  # a line for each way in which the input was read
    warnings: Sequence[str] = ()
    signature: str = ""
