"""`table`: from many runs to a paper's table and figure."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

from hans_errors import HansError, HansWarning
from hans_eval.commands.compare.leaderboard import Leaderboard, tabulate, tabulate_logs, with_published
from hans_eval.commands.compare.system_names import name_systems, paths_of, read_systems
from hans_eval.commands.compare.table_fields import leaderboard_json, leaderboard_rows
from hans_eval.commands.compare.table_report import draw_leaderboard, leaderboard_document
from hans_eval.commands.compare.trainer_log import find_logs, read_logs
from hans_eval.commands.compare.training_steps import find_steps, split_by_step
from hans_eval.common.storage import StrPath
from hans_eval.data.set_options import GoldLabels
from hans_eval.data.sources import Data, each_source
from hans_eval.formats.delivery import Delivery, paths_in, predictions_at_risk
from hans_eval.formats.document import Document
from hans_eval.formats.plots import plot_format, plot_output, undrawable
from hans_eval.formats.result import Format, Result
from hans_eval.measures.chosen_threshold import check_rate
from hans_eval.predictions.read_options import ReadKeywords, ReadOptions
from hans_eval.predictions.set_files import without_reports
from hans_eval.runs.run import Run
from hans_inputs import LabelOrder
from hans_scoring import Collapse, ScoreKind


class Table(Result):
    """Systems side by side. Made by `hans_eval.table`.

    Attributes:
        systems: for each, its `name`, the number of `runs`, `metrics`, `std`, `intervals`, `step` and `differences`,
            which are about the first set, and `by_set`, with its figures on each.
        sets: their names.
        published: the published rows, if asked for, each with its `source`.
    """

    def __init__(self, board: Leaderboard) -> None:
        super().__init__(board.signature, board.warnings)
        self._board = board
        self.systems = list(board.rows)
        self.sets = list(board.sets)
        self.published = list(board.published)

    def __repr__(self) -> str:
        return f"<Table of {len(self.systems)} systems on {self._board.main.data.kind} pairs>"

    def save_plot(self, path: StrPath, *, overwrite: bool = False) -> None:
        """Plot grouped bars, or for a curve its lines.

        Args:
            path: a name that ends in .png, .svg or .pdf.
            overwrite: replace a file that hans-eval did not write.

        Raises:
            HansError: for another ending, a file that holds no plot, or more than 16 bars.

        Examples:
            >>> pairs = hans_eval.generate(per_subcase=1)
            >>> hans_eval.table({"gold": [pair.label for pair in pairs]}, data=pairs).save_plot("bars.png")
        """
        plot_output(path, overwrite).write(draw_leaderboard(self._board, plot_format(path)))
        for problem in undrawable([*(row.name for row in self._board.rows), *self.sets]):
            warnings.warn(HansWarning(problem), stacklevel=2)

    def _json(self, details: bool) -> dict[str, Any]:
        return leaderboard_json(self._board)

    def _document(self, details: bool) -> Document:
        return leaderboard_document(self._board, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return leaderboard_rows(self._board, details)


def table(
    *systems: Any,
    baseline: str | None = None,
    curve: bool = False,
    published: bool = False,
    plot: StrPath | None = None,
    data: Data | Sequence[Data] | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    group_column: str | None = None,
    label_order: LabelOrder | Mapping[str | None, LabelOrder] | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    score_of: str | None = None,
    max_false_entailment: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    scores: ScoreKind | None = None,
    id_column: str | None = None,
    answers: str | Sequence[str] | None = None,
    answer_pattern: str | None = None,
    encoding: str | None = None,
    checks: bool = True,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Table:
    """Make the table of a paper: a row for each system, and columns for each set.

    Args:
        systems: each a file, a folder of seeds, "NAME=PATH", a `Report`, or a mapping from names to anything that
            `score` takes. With `curve`, also a trainer_state.json in which `HansCallback` logged.
        baseline: the name of the system that the others are tested against.
        curve: order the systems by the training step in their names.
        max_false_entailment: as in `compare`.
        published: add the published models' rows.
        plot: a .png, .svg or .pdf file for the figure.
        label_order: for every system whose files do not name their labels, or a mapping from systems' names to their
            orders, with None for all others, or a list of texts such as "NAME=A,B,C".
        data, premise_column, hypothesis_column, label_column, gold_labels, group_column, collapse, threshold,
            score_of, partial, prediction_column, scores, id_column, answers, answer_pattern, encoding, checks, format,
            details, html, overwrite: as in `score`.

    Returns:
        A `Table`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, systems on different samples of a set, or two of one name on one set.

    Examples:
        >>> pairs = hans_eval.generate(per_subcase=1)
        >>> right = [pair.label for pair in pairs]
        >>> fooled = ["entailment" if pair.heuristic == "constituent" else pair.label for pair in pairs]
        >>> result = hans_eval.table({"fooled": fooled, "right": right}, data=pairs, baseline="fooled")
        >>> [(system.name, round(system.metrics["accuracy"], 2)) for system in result.systems]
        [('fooled', 0.83), ('right', 1.0)]
    """
    keywords = ReadKeywords(
        data=data,
        premise_column=premise_column,
        hypothesis_column=hypothesis_column,
        label_column=label_column,
        gold_labels=gold_labels,
        group_column=group_column,
        label_order=None,  # which each system may have of its own
        collapse=collapse,
        threshold=threshold,
        score_of=score_of,
        partial=partial,
        prediction_column=prediction_column,
        scores=scores,
        id_column=id_column,
        answers=answers,
        answer_pattern=answer_pattern,
        encoding=encoding,
        checks=checks,
    )
    named = name_systems(without_reports(systems))
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    delivery.check(data, plot, predictions_at_risk(html, *paths_of(named)))
    if plot is not None:
        plot_output(plot, overwrite).check(paths_in(data), predictions_at_risk(plot, *paths_of(named)))
    if logs := find_logs(named):
        if not curve:
            raise HansError(f"{logs[0][0]} is a Trainer's log, with a score for each step.", fix="Give <curve=True>.")
        if label_order or max_false_entailment or keywords.options() != ReadOptions():
            problem = "A Trainer's log is already scored, so no option can apply to it."
            raise HansError(problem, fix="Give them to HansCallback.")
        by_step, notes = read_logs(logs)
        board = tabulate_logs(by_step, baseline, notes)
    else:
        named = split_by_step(named, by_set=len(each_source(data)) > 1) if curve else named
        steps = find_steps(named) if curve else {}

        def read(options: ReadOptions) -> dict[str, list[Run]]:
            check_rate(max_false_entailment, options.scoring.rule)
            return read_systems(named, label_order, options)

        runs = keywords.advising(read)
        board = tabulate({name: runs[name] for name in steps or runs}, steps, baseline, max_false_entailment)
    result = Table(with_published(board) if published else board)
    if plot is not None:
        result.save_plot(plot, overwrite=overwrite)
    return delivery.deliver(result)
