"""Plots as PNG, SVG or PDF."""

from __future__ import annotations

import io
from importlib.util import find_spec
from pathlib import Path

from hans_eval.artifacts.findings import BaselineScore
from hans_eval.errors import MissingExtraError, install_hint
from hans_eval.storage import FileKind, StrPath
from hans_scoring import HansError

PLOT_FILE = FileKind("a plot", rb"(?s)\x89PNG|%PDF-1.4\n%\xac\xdc|<\?xml.{0,500}<svg")


def can_plot() -> bool:
    return find_spec("matplotlib") is not None


def plot_format(path: StrPath) -> str:
    if not can_plot():
        raise MissingExtraError(f"A plot needs matplotlib. {install_hint('audit')}")
    if (ending := Path(path).suffix[1:].lower()) not in ("png", "svg", "pdf"):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .png, .svg or .pdf.")
    return ending


def learning_curve(by_size: dict[int, dict[str, BaselineScore]], file_format: str) -> bytes:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 4), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="Training pairs", ylabel="Eval accuracy, % (95% interval)")
    sizes = list(by_size)
    for name in by_size[sizes[0]]:
        scores = [by_size[size][name] for size in sizes]
        (line,) = axes.plot(sizes, [100 * score.accuracy for score in scores], marker="o", label=name)
        low, high = ([100 * score.interval[end] for score in scores] for end in (0, 1))
        axes.fill_between(sizes, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
    axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
    axes.minorticks_off()
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside right center", frameon=False, reverse=True)
    buffer = io.BytesIO()
    figure.savefig(buffer, format=file_format, dpi=150)
    return buffer.getvalue()
