"""Plots as PNG, SVG or PDF."""

import io
from collections.abc import Callable, Iterable
from functools import cache
from itertools import cycle
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from hans_errors import HansError, quote
from hans_eval.analysis.leaderboard import Leaderboard, SystemRow
from hans_eval.artifacts.measures import BaselineScore
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.render.wording import KEY_HEADINGS
from hans_eval.storage import Output, StrPath
from hans_eval.terminal import for_terminal

MAX_BARS = 16
_FONT = "DejaVu Sans"
_WIDTH = 6.3  # inches: the text of a two-column paper
# Okabe and Ito's colours, dark and light in turn. Hatches, dashes and markers tell the series apart in grey.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#F0E442", "#D55E00", "#56B4E9", "#CC79A7", "#BBBBBB")
_HATCHES = ("", "////", "....", "", "\\\\\\\\", "xxxx", "----", "", "||||")
_LINES = (("#0072B2", "-", "o"), ("#E69F00", "--", "s"), ("#009E73", ":", "^"))
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "text.parse_math": False,
    "text.usetex": False,
}
_styling = Lock()  # matplotlib's settings are the whole process's


def plot_format(path: StrPath) -> str:
    ending = Path(path).suffix[1:].lower()
    if ending not in ("png", "svg", "pdf"):
        raise HansError(f"Cannot write {path} in that format. Use a name that ends in .png, .svg or .pdf.")
    return ending


def plot_output(path: StrPath, overwrite: bool) -> Output:
    plot_format(path)
    return Output(path, "a plot", overwrite)


@cache
def _font_with(character: str) -> str | None:
    """matplotlib's own font if that has it, or else any other that is installed."""
    from matplotlib import font_manager

    fonts = sorted(font_manager.fontManager.ttflist, key=lambda font: (font.name != _FONT, font.name))
    usable = (font for font in fonts if font.style == "normal" and "Last Resort" not in font.name)
    return next(
        (font.name for font in usable if font_manager.get_font(font.fname).get_char_index(ord(character))), None
    )


def _drawable(text: str) -> str:
    return "".join(own if own.isascii() or _font_with(own) else f"(U+{ord(own):04X})" for own in text)


def undrawable(names: Iterable[str]) -> list[str]:
    """A warning, if no font has all their characters."""
    name = next((name for name in map(for_terminal, names) if _drawable(name) != name), None)
    fix = "Install a font that has them, such as Noto Sans CJK, or give the system another name."
    return [f"No font has all characters of {quote(name)}, so the plot shows their code points. {fix}"] if name else []


def _plot(height: float, file_format: str, draw: Callable[[Any], None], text: str = "") -> bytes:
    """`text` is what it shows of a user's own."""
    import matplotlib
    from matplotlib.figure import Figure

    buffer = io.BytesIO()
    fonts = dict.fromkeys([_FONT, *(_font_with(own) for own in text if not own.isascii())])
    with _styling, matplotlib.rc_context(_STYLE | {"font.family": list(fonts)}):
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        draw(figure)
        figure.savefig(buffer, format=file_format, dpi=300)
    return buffer.getvalue()


def _percentages(rows: list[SystemRow], keys: list[str]) -> Any:
    """Values, lower ends and upper ends, each by row and key. Without an interval, the ends are not numbers."""
    cells = [[(row.metrics[key], *row.intervals.get(key, (np.nan, np.nan))) for key in keys] for row in rows]
    return 100 * np.array(cells).transpose(2, 0, 1)


def _bars(figure: Any, board: Leaderboard, labels: list[str], legend_columns: int) -> None:
    rows = [*board.rows, *board.published]
    keys = board.columns
    axes = figure.add_subplot()
    cells = {key: (name, side) for name, pair in board.grouping.cells.items() for side, key in enumerate(pair)}
    places = np.arange(len(keys)) + [0.3 * (1 + cells[key][1]) if key in cells else 0 for key in keys]
    width = 0.84 / len(rows)
    bars = []
    series = zip(*_percentages(rows, keys), cycle(_COLOURS), cycle(_HATCHES))
    for index, (value, low, high, colour, hatch) in enumerate(series):
        at = places + (index - (len(rows) - 1) / 2) * width
        bars.append(axes.bar(at, value, width, color=colour, hatch=hatch, edgecolor="black", linewidth=0.4))
        errors = [value - low, high - value]
        axes.errorbar(at, value, errors, fmt="none", color="black", linewidth=0.7, capsize=1, capthick=0.7)
    axes.axhline(50, color="grey", linewidth=0.6, linestyle="--", zorder=0)
    axes.set(ylim=(0, 102), ylabel="Accuracy, %", xlim=(places[0] - 0.6, places[-1] + 0.6))
    names = [cells[key][0].replace("_", "\n").capitalize() if key in cells else KEY_HEADINGS[key] for key in keys]
    axes.set_xticks(places, names)
    for side, title in enumerate(("Entailment", "Non-entailment")):
        if own := [place for place, key in zip(places, keys) if key in cells and cells[key][1] == side]:
            axes.text(np.mean(own), 105, title, ha="center", fontweight="bold")
    legend = figure.legend(bars, ["x"] * len(bars), loc="outside lower center", ncols=legend_columns, handleheight=1.2)
    for text, label in zip(legend.get_texts(), labels):  # only now, or a name that starts with _ would be left out
        text.set_text(label)


def _curves(figure: Any, board: Leaderboard) -> None:
    rows = list(board.rows)
    cells = board.grouping.cells
    panels = {"Overall": {"accuracy": ("black", "-", "D")}}
    for side, title in enumerate(("Entailment", "Non-entailment")):
        by_heuristic = cells.values() or [LABEL_KEYS]
        panels[title] = {keys[side]: look for keys, look in zip(by_heuristic, _LINES) if keys[side] in board.columns}
    panels = {title: own for title, own in panels.items() if own}
    steps = [row.step for row in rows]
    lines: dict[str, Any] = {}
    for axes, (title, own) in zip(figure.subplots(1, len(panels), sharey=True, squeeze=False)[0], panels.items()):
        for key, (colour, dashes, marker) in own.items():
            value, low, high = _percentages(rows, [key])[:, :, 0]
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markevery": max(1, len(rows) // 12)}
            (line,) = axes.plot(steps, value, **look, linewidth=1.1, markersize=3, clip_on=False)
            axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
            lines |= {name.replace("_", " ").capitalize(): line for name, keys in cells.items() if key in keys}
        axes.axhline(50, color="grey", linewidth=0.6, linestyle="--", zorder=0)
        axes.set(title=title, xlabel="Training step", ylim=(0, 100))
        axes.locator_params("x", nbins=4, integer=True)
        axes.xaxis.set_major_formatter(lambda step, _: f"{step / 1000:g}k" if step >= 10_000 else f"{step:g}")
    figure.axes[0].set_ylabel("Accuracy, %")
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, handlelength=3)


def systems_plot(board: Leaderboard, title: str | None, file_format: str) -> bytes:
    """Curves with bands, or grouped bars, each with 95% intervals."""
    labels = [for_terminal(row.name if len(row.name) <= 90 else f"{row.name[:87]}...") for row in board.rows]
    labels = [_drawable(label) + " (mended)" * row.mended for label, row in zip(labels, board.rows)]
    labels += [f"{row.name} (published{f', {row.runs} runs' if row.runs > 1 else ''})" for row in board.published]
    if not board.is_curve and len(labels) > MAX_BARS:
        problem = f"{len(labels)} systems are too many for bars; the limit is {MAX_BARS}."
        raise HansError(problem, fix="Plot fewer, or give <curve=True>.")
    across = min(len(labels), max(1, 105 // (max(map(len, labels)) + 9)))
    height = 2.3 if board.is_curve else 2.3 + 0.18 * -(-len(labels) // across)

    def draw(figure: Any) -> None:
        if title:
            figure.suptitle(title, fontsize=8)
        if board.is_curve:
            _curves(figure, board)
        else:
            _bars(figure, board, labels, across)

    return _plot(height, file_format, draw, "".join(labels))


def threshold_plot(thresholds: list[float], lines: dict[str, list[float]], file_format: str) -> bytes:
    """The thresholds are evenly spaced, whatever their values, since those crowd towards 1."""

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xlabel="Threshold on P(entailment)", ylabel="%", ylim=(0, 100))
        for (label, values), (colour, dashes, marker) in zip(lines.items(), _LINES):
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markersize": 3, "linewidth": 1.1}
            axes.plot(100 * np.array(values), **look, label=label, clip_on=False)
        axes.set_xticks(range(len(thresholds)), [f"{threshold:g}" for threshold in thresholds])
        axes.grid(axis="y", linewidth=0.3)
        figure.legend(loc="outside lower center", ncols=3, handlelength=3)

    return _plot(2.6, file_format, draw)


def learning_curve(by_size: dict[int, dict[str, BaselineScore]], file_format: str) -> bytes:
    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xscale="log", xlabel="Training pairs", ylabel="Eval accuracy, % (95% interval)")
        sizes = list(by_size)
        for name in by_size[sizes[0]]:
            scores = [by_size[size][name] for size in sizes]
            (line,) = axes.plot(sizes, [100 * score.accuracy for score in scores], marker="o", label=name)
            low, high = ([100 * score.interval[end] for score in scores] for end in (0, 1))
            axes.fill_between(sizes, low, high, color=line.get_color(), alpha=0.15, linewidth=0)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.minorticks_off()
        figure.legend(loc="outside right center", reverse=True)

    return _plot(3.5, file_format, draw)
