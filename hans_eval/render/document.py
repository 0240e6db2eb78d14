"""What a report says, apart from how it looks. Every string in here is plain text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple, TypeAlias


class Table(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    align: str  # "l" or "r" for each column
    in_paper: bool = True  # whether LaTeX gets it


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
    png: bytes


class Quotes(NamedTuple):
    """Example pairs, each as (caption, premise, hypothesis)."""

    title: str
    pairs: Sequence[tuple[str, str, str]]


Block: TypeAlias = Table | Text | Chart | Picture | Quotes


class Document(NamedTuple):
    title: str
    headline: str
    blocks: Sequence[Block]
    warnings: Sequence[str]
    signature: str
    read: Sequence[str] = ()  # a line for each way in which the input was read


def percent(value: float) -> str:
    """One decimal, but a score that is not 0 or 1 is never shown as one."""
    text = f"{100 * value:.1f}"
    return {"0.0": "<0.1", "100.0": ">99.9"}.get(text, text) if 0 < value < 1 else text


def span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f}-{100 * interval[1]:.1f}"


def with_interval(value: float, interval: tuple[float, float]) -> str:
    return f"{percent(value)} ({span(interval)})"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def key_title(key: str) -> str:
    """A summary key in words."""
    if key == "accuracy":
        return "overall"
    words = key.removesuffix("_accuracy").replace("non_entailment", "non-entailment").replace("_", " ")
    return f"all {words}" if key.endswith("_accuracy") else ", ".join(words.rsplit(" ", 1))
