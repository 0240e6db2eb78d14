"""What a report says, apart from how it looks. Every string in here is plain text."""

from collections.abc import Callable, Collection, Sequence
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


class Grid(NamedTuple):
    """A table of systems, for the full width of a paper."""

    title: str
    corner: str
    groups: Sequence[tuple[str, Sequence[str]]]  # each heading, with the columns under it
    sections: Sequence[tuple[str, Sequence[tuple[str, Sequence[Cell]]]]]  # each heading, with its named rows
    notes: Sequence[str] = ()

    @property
    def columns(self) -> list[str]:
        return [column for _, columns in self.groups for column in columns]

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


Block: TypeAlias = TableBlock | Grid | HeatMap | Text | Chart | Picture | Quotes


class Document(NamedTuple):
    title: str
    headline: str
    blocks: Sequence[Block]
    read: Sequence[str] = ()  # a line for each way in which the input was read
    warnings: Sequence[str] = ()
    signature: str = ""
