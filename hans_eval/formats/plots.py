"""Plots as PNG, SVG or PDF."""

import io
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import cycle, groupby
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np

from hans_errors import HansError, quote
from hans_eval.commands.audit.baseline_scores import BaselineScore
from hans_eval.commands.compare.leaderboard import Leaderboard, SystemRow
from hans_eval.commands.compare.table_columns import Column
from hans_eval.common.storage import Output, StrPath
from hans_eval.common.terminal import for_terminal
from hans_eval.data.result_keys import chance

MAX_BARS = 16
_FONT = "DejaVu Sans"
_WIDTH = 6.3  # inches: the text of a two-column paper
# Okabe and Ito's colours, dark and light in turn. Hatches, dashes and markers tell the series apart in grey.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#F0E442", "#D55E00", "#56B4E9", "#CC79A7", "#BBBBBB")
_HATCHES = ("", "////", "....", "", "\\\\\\\\", "xxxx", "----", "", "||||")
_LINES = (("#0072B2", "-", "o"), ("#E69F00", "--", "s"), ("#009E73", ":", "^"))
_CHANCE = {"color": "grey", "linewidth": 0.6, "linestyle": "--", "zorder": 0}
_MOST_UPRIGHT_NAMES = 7  # of heuristics, in full
_CHARACTERS_ACROSS = 90
_PANELS_ACROSS = 4
_MOST_POINTS = 25_000
_STYLE: Any = {
    "font.size": 8,
    "axes.titlesize": 8,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "hatch.linewidth": 0.4,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # publishers refuse Type 3 fonts
    "svg.hashsalt": "hans-eval",  # or its ids would be random
    "text.parse_math": False,
    "text.usetex": False,
}
_WITHOUT_DATE = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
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
    fonts = dict.fromkeys(
        [_FONT, *filter(None, (_font_with(character) for character in text if not character.isascii()))]
    )
    with _styling, matplotlib.rc_context(_STYLE | {"font.family": list(fonts)}):
        figure = Figure(figsize=(_WIDTH, height), layout="constrained")
        draw(figure)
        figure.savefig(buffer, format=file_format, dpi=300, metadata=_WITHOUT_DATE[file_format])
    return buffer.getvalue()


def _percentages(rows: Sequence[SystemRow], columns: Sequence[Column]) -> Any:
    """Values, lower ends and upper ends, each by row and column. What is not known is not a number."""
    figures = [[row.figure(column.set_name, column.key) for column in columns] for row in rows]
    cells = [[(own.value, *(own.interval or [np.nan] * 2)) if own else [np.nan] * 3 for own in row] for row in figures]
    return 100 * np.array(cells).transpose(2, 0, 1)


def _heuristic_of(board: Leaderboard) -> dict[str, str]:
    cells = board.main.data.grouping.cells
    return {key: name.replace("_", " ").capitalize() for name, keys in cells.items() for key in keys}


def _bars(figure: Any, board: Leaderboard, columns: Sequence[Column], labels: list[str], legend_columns: int) -> None:
    rows = [*board.rows, *board.published]
    axes = figure.add_subplot()
    starts_a_group = [at > 0 and column.group != columns[at - 1].group for at, column in enumerate(columns)]
    places = np.arange(len(columns)) + 0.3 * np.cumsum(starts_a_group)
    width = 0.84 / len(rows)
    bars = []
    series = zip(*_percentages(rows, columns), cycle(_COLOURS), cycle(_HATCHES))
    for index, (value, low, high, colour, hatch) in enumerate(series):
        at = places + (index - (len(rows) - 1) / 2) * width
        bars.append(axes.bar(at, value, width, color=colour, hatch=hatch, edgecolor="black", linewidth=0.4))
        errors = [value - low, high - value]
        axes.errorbar(at, value, errors, fmt="none", color="black", linewidth=0.7, capsize=1, capthick=0.7)
    chances = [100 * chance(column.key) for column in columns]
    axes.hlines(chances, places - 0.5, places + 0.5, **_CHANCE)
    axes.set(ylim=(0, 102), ylabel="Accuracy, %", xlim=(places[0] - 0.6, places[-1] + 0.6))
    heuristics = _heuristic_of(board) if len(columns) <= _MOST_UPRIGHT_NAMES else {}
    names = [
        heuristics.get(column.key, "").replace(" ", "\n") or _drawable(for_terminal(column.heading))
        for column in columns
    ]
    is_crowded = not heuristics and len(names) * max(map(len, names)) > _CHARACTERS_ACROSS
    axes.set_xticks(places, names, **({"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}))
    for title, own in groupby(zip(columns, places), lambda placed: placed[0].group):
        axes.text(
            np.mean([place for _, place in own]), 105, _drawable(for_terminal(title)), ha="center", fontweight="bold"
        )
    legend = figure.legend(bars, ["x"] * len(bars), loc="outside lower center", ncols=legend_columns, handleheight=1.2)
    for text, label in zip(legend.get_texts(), labels):  # only now, or a name that starts with _ would be left out
        text.set_text(label)


def _curves(figure: Any, board: Leaderboard, columns: Sequence[Column]) -> None:
    rows = board.rows
    heuristics = _heuristic_of(board)
    looks = dict(zip(dict.fromkeys(heuristics.values()), _LINES))
    panels: dict[str, list[Column]] = {}
    for column in columns:
        title = (
            column.group
            if column.key in heuristics
            else ", ".join(filter(None, [column.heading, column.group.lower()]))
        )
        panels.setdefault(title, []).append(column)
    steps = [row.step for row in rows]
    lines: dict[str, Any] = {}
    across = min(len(panels), _PANELS_ACROSS)
    for number, (title, own) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(-(-len(panels) // across), across, number)
        axes.tick_params(labelleft=(number - 1) % across == 0)
        for column in own:
            colour, dashes, marker = looks.get(heuristics.get(column.key, ""), ("black", "-", "D"))
            value, low, high = _percentages(rows, [column])[:, :, 0]
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markevery": max(1, len(rows) // 12)}
            (line,) = axes.plot(steps, value, **look, linewidth=1.1, markersize=3, clip_on=False)
            axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
            lines |= {heuristics[column.key]: line} if column.key in heuristics else {}
        axes.axhline(100 * chance(own[0].key), **_CHANCE)
        axes.set(title=_drawable(for_terminal(title)), xlabel="Training step", ylim=(0, 100))
        axes.locator_params("x", nbins=4, integer=True)
        axes.xaxis.set_major_formatter(lambda step, _: f"{step / 1000:g}k" if step >= 10_000 else f"{step:g}")
    figure.axes[0].set_ylabel("Accuracy, %")
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, handlelength=3)


def systems_plot(board: Leaderboard, columns: Sequence[Column], title: str | None, file_format: str) -> bytes:
    """Curves with bands, or grouped bars, each with 95% intervals."""
    labels = [for_terminal(row.name if len(row.name) <= 90 else f"{row.name[:87]}...") for row in board.rows]
    labels = [_drawable(label) + " (mended)" * row.mended for label, row in zip(labels, board.rows)]
    labels += [f"{row.name} (published{f', {row.runs} runs' if row.runs > 1 else ''})" for row in board.published]
    if not board.is_curve and len(labels) > MAX_BARS:
        problem = f"{len(labels)} systems are too many for bars; the limit is {MAX_BARS}."
        raise HansError(problem, fix="Plot fewer, or give <curve=True>.")
    across = min(len(labels), max(1, 105 // (max(map(len, labels)) + 9)))
    height = 2.3 * -(-len(board.sets) // _PANELS_ACROSS) if board.is_curve else 2.3 + 0.18 * -(-len(labels) // across)

    def draw(figure: Any) -> None:
        if title:
            figure.suptitle(_drawable(for_terminal(title)), fontsize=8)
        if board.is_curve:
            _curves(figure, board, columns)
        else:
            _bars(figure, board, columns, labels, across)

    return _plot(height, file_format, draw, "".join([*labels, *board.sets]))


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


def data_map(rows: Any, file_format: str) -> bytes:
    """From a frame of confidence, variability and correctness."""

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xlabel="Variability", ylabel="Confidence", ylim=(-0.02, 1.02))
        shown = rows.sample(min(len(rows), _MOST_POINTS), random_state=0)
        size = min(12, 20_000 / len(shown))
        colours = {"c": shown["correctness"], "cmap": "cividis_r", "vmin": 0, "vmax": 1}
        points = axes.scatter(shown["variability"], shown["confidence"], size, linewidths=0, rasterized=True, **colours)
        figure.colorbar(points, label="Share of the epochs in which it was right")
        box = {"boxstyle": "round", "facecolor": "white", "edgecolor": "grey", "alpha": 0.85}
        for name, place in {"easy": (0.15, 0.9), "ambiguous": (0.85, 0.5), "hard": (0.15, 0.1)}.items():
            axes.text(*place, name, transform=axes.transAxes, ha="center", va="center", bbox=box)

    return _plot(4.2, file_format, draw)
