"""The figure of a table of systems: grouped bars, or curves over training."""

from collections.abc import Sequence
from itertools import cycle, groupby
from math import ceil
from typing import Any

import numpy as np

from hans_errors import HansError
from hans_eval.commands.compare.leaderboard import Leaderboard, SystemRow
from hans_eval.commands.compare.table_columns import Column
from hans_eval.common.terminal import for_terminal
from hans_eval.data.result_keys import ACCURACY
from hans_eval.formats.plots import LINE_LOOKS, draw_plot, drawable
from hans_eval.formats.wording import with_notes
from hans_eval.measures.figures import Figure
from hans_eval.measures.measure_table import MEASURES, beside_headline

MAX_BARS = 16
# Okabe and Ito's colours, dark and light in turn. Hatches, dashes and markers tell the series apart in grey.
_COLOURS = ("#0072B2", "#E69F00", "#009E73", "#F0E442", "#D55E00", "#56B4E9", "#CC79A7", "#BBBBBB")
_HATCHES = ("", "////", "....", "", "\\\\\\\\", "xxxx", "----", "", "||||")
_MOST_UPRIGHT_NAMES = 7  # of heuristics, in full
_CHARACTERS_ACROSS = 90
_PANELS_ACROSS = 4
_CHANCE = {"color": "grey", "linewidth": 0.6, "linestyle": "--", "zorder": 0}


def _value_and_ends(figure: Figure | None) -> tuple[float, float, float]:
    if figure is None:
        return np.nan, np.nan, np.nan
    return figure.value, *(figure.interval or (np.nan, np.nan))


def _percentages(rows: Sequence[SystemRow], columns: Sequence[Column]) -> Any:
    """Values, lower ends and upper ends, each by row and column. What is not known is not a number."""
    cells = [[_value_and_ends(row.figure(column.set_name, column.key)) for column in columns] for row in rows]
    return 100 * np.array(cells).transpose(2, 0, 1)


def _chance(column: Column) -> float:
    """In percent. A column by heuristic has accuracy's."""
    chance = MEASURES.get(column.key, MEASURES[ACCURACY]).chance
    return np.nan if chance is None else 100 * chance


def _axis_label(board: Leaderboard, columns: Sequence[Column]) -> str:
    """A plot travels without its report, so it says itself if it is not of plain official scores."""
    sets = board.sets.values()
    notes = {
        "not the official HANS": any(on.data.grouping.heuristics and not on.data.is_official for on in sets),
        "on a sample": any(on.sampled and on.n is not None for on in sets),
        "only some groups": any(on.chosen_groups for on in sets),
        "PARTIAL": any(on.partial for on in sets),
        "logged in training": board.main.n is None,
    }
    unit = "%" if any(column.key in beside_headline() for column in columns) else "Accuracy, %"
    return "\n".join([unit, *(f"({note})" for note, applies in notes.items() if applies)])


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
    chances = list(map(_chance, columns))
    axes.hlines(chances, places - 0.5, places + 0.5, **_CHANCE)
    axes.set(ylim=(0, 102), ylabel=_axis_label(board, columns), xlim=(places[0] - 0.6, places[-1] + 0.6))
    heuristics = _heuristic_of(board) if len(columns) <= _MOST_UPRIGHT_NAMES else {}
    names = [heuristics.get(column.key, "").replace(" ", "\n") or drawable(column.heading) for column in columns]
    is_crowded = not heuristics and len(names) * max(map(len, names)) > _CHARACTERS_ACROSS
    axes.set_xticks(places, names, **({"rotation": 35, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}))
    for title, in_group in groupby(zip(columns, places), lambda placed: placed[0].group):
        axes.text(np.mean([place for _, place in in_group]), 105, drawable(title), ha="center", fontweight="bold")
    legend = figure.legend(bars, ["x"] * len(bars), loc="outside lower center", ncols=legend_columns, handleheight=1.2)
    for text, label in zip(legend.get_texts(), labels):  # only now, or a name that starts with _ would be left out
        text.set_text(label)


def _curves(figure: Any, board: Leaderboard, columns: Sequence[Column]) -> None:
    rows = board.rows
    heuristics = _heuristic_of(board)
    looks = dict(zip(dict.fromkeys(heuristics.values()), LINE_LOOKS))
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
    for number, (title, in_panel) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(ceil(len(panels) / across), across, number)
        axes.tick_params(labelleft=(number - 1) % across == 0)
        for column in in_panel:
            colour, dashes, marker = looks.get(heuristics.get(column.key, ""), ("black", "-", "D"))
            value, low, high = _percentages(rows, [column])[:, :, 0]
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markevery": max(1, len(rows) // 12)}
            (line,) = axes.plot(steps, value, **look, linewidth=1.1, markersize=3, clip_on=False)
            axes.fill_between(steps, low, high, color=colour, alpha=0.18, linewidth=0)
            lines |= {heuristics[column.key]: line} if column.key in heuristics else {}
        axes.axhline(_chance(in_panel[0]), **_CHANCE)
        axes.set(title=drawable(title), xlabel="Training step", ylim=(0, 100))
        axes.locator_params("x", nbins=4, integer=True)
        axes.xaxis.set_major_formatter(lambda step, _: f"{step / 1000:g}k" if step >= 10_000 else f"{step:g}")
    figure.axes[0].set_ylabel(_axis_label(board, columns))
    if lines:
        figure.legend(lines.values(), lines, loc="outside lower center", ncols=3, handlelength=3)


def systems_plot(board: Leaderboard, columns: Sequence[Column], file_format: str) -> bytes:
    """Curves with bands, or grouped bars, each with 95% intervals."""
    labels = [for_terminal(row.name if len(row.name) <= 90 else f"{row.name[:87]}...") for row in board.rows]
    labels = [with_notes(drawable(label), {"mended": row.mended}) for label, row in zip(labels, board.rows)]
    labels += [f"{row.name} (published{f', {row.runs} runs' if row.runs > 1 else ''})" for row in board.published]
    if not board.is_curve and len(labels) > MAX_BARS:
        problem = f"{len(labels)} systems are too many for bars; the limit is {MAX_BARS}."
        raise HansError(problem, fix="Plot fewer, or give <curve=True>.")
    across = min(len(labels), max(1, 105 // (max(map(len, labels)) + 9)))
    height = 2.3 * ceil(len(board.sets) / _PANELS_ACROSS) if board.is_curve else 2.3 + 0.18 * ceil(len(labels) / across)

    def draw(figure: Any) -> None:
        if board.is_curve:
            _curves(figure, board, columns)
        else:
            _bars(figure, board, columns, labels, across)

    return draw_plot(height, file_format, draw, "".join([*labels, *board.sets]))
