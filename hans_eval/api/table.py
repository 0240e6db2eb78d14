"""`table`: from many runs to a paper's table and figure."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Literal

from hans_errors import HansError
from hans_eval.analysis.standings import Standings, tabulate, tabulate_logs, with_published
from hans_eval.api.result import Result, with_warnings
from hans_eval.api.score import read_options
from hans_eval.data.sources import Data
from hans_eval.predictions.systems import (
    find_logs,
    find_steps,
    name_systems,
    paths_of,
    read_logs,
    read_systems,
    split_by_step,
)
from hans_eval.render.document import Document
from hans_eval.render.plots import PLOT_FILE, plot_format
from hans_eval.render.standings import draw, standings_document, standings_json, standings_rows
from hans_eval.storage import StrPath, check_writable, write_file
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind


class Table(Result):
    """Systems side by side. Made by `hans_eval.table`.

    Attributes:
        systems: for each, its `name`, the number of `runs`, `metrics`, `std`, `intervals`, `step` and `differences`.
        published: the published rows, if asked for, each with its `source`.
    """

    def __init__(self, standings: Standings) -> None:
        self._standings = standings
        self.systems, self.published = list(standings.rows), list(standings.published)
        self.signature, self.warnings = str(standings.signature), list(standings.warnings)

    def __repr__(self) -> str:
        return f"<Table of {len(self.systems)} systems on {self._standings.data} pairs>"

    def save_plot(self, path: StrPath) -> None:
        """Plot grouped bars, or for a curve its lines, as PNG, SVG or PDF by the file's name."""
        write_file(path, draw(self._standings, plot_format(path)), PLOT_FILE)

    def _json(self, details: bool) -> dict[str, Any]:
        return standings_json(self._standings)

    def _document(self, details: bool) -> Document:
        return standings_document(self._standings, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return standings_rows(self._standings, details)


def table(
    *systems: Any,
    baseline: str | None = None,
    curve: bool = False,
    published: bool = False,
    plot: StrPath | None = None,
    data: Data | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | Mapping[str | None, LabelOrder] | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    doubtful_order: Literal["warn", "error"] = "warn",
) -> Table:
    """Make the table of a paper: a row for each system, on the same pairs.

    Args:
        systems: each a file, a folder of seeds, "NAME=PATH", a `Report`, or a mapping from names to anything that
            `score` takes. With `curve`, also a trainer_state.json in which `HansCallback` logged.
        baseline: the name of the system that the others are tested against.
        curve: order the systems by the training step in their names.
        published: add the published models' rows.
        plot: a .png, .svg or .pdf file for the figure.
        label_order: for every system whose files do not name their labels, or a mapping from systems' names to their
            orders, with None for all others.

    The other options are those of `score`.
    """
    options, named = read_options(locals() | {"label_order": None}), name_systems(systems)
    if plot is not None:
        plot_format(plot)
        check_writable(plot, [data, *paths_of(named)], PLOT_FILE)
    if logs := find_logs(named):
        if not curve:
            raise HansError(f"{logs[0][0]} is a Trainer's log, with a score for each step.", fix="Give <curve=True>.")
        if any(options.scoring) or label_order is not None or data is not None:
            raise HansError(
                "A Trainer's log is already scored, so no option can apply to it. Give them to HansCallback."
            )
        by_step, warnings = read_logs(logs)
        standings = tabulate_logs(by_step, baseline, warnings)
    else:
        named = split_by_step(named) if curve else named
        steps = find_steps(named) if curve else {}
        runs = read_systems(named, label_order, options)
        standings = tabulate({name: runs[name] for name in steps or runs}, steps, baseline)
    result = Table(with_published(standings) if published else standings)
    if plot is not None:
        result.save_plot(plot)
    return with_warnings(result)
