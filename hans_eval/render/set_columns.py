"""A table's columns for its further sets, three-way accuracy, the AUC and each system's threshold."""

import re
from collections.abc import Callable
from typing import NamedTuple

from hans_eval.analysis.leaderboard import Leaderboard, SetFigures, SystemRow
from hans_eval.render.document import Cell
from hans_eval.render.wording import percent, points

_WIDEST_HEADING = 10


class SetColumn(NamedTuple):
    set_name: str
    heading: str
    measure: str  # as a key of the CSV
    value: Callable[[SetFigures], float | None]
    std: Callable[[SetFigures], float | None] = lambda figures: None

    def of(self, row: SystemRow) -> float | None:
        return self.value(row.by_set[self.set_name]) if self.set_name in row.by_set else None

    def cell(self, board: Leaderboard, row: SystemRow) -> Cell:
        if (value := self.of(row)) is None:
            return Cell("-")
        if self.measure == "threshold":
            return Cell(f"{value:.4f}")
        values = [own for own in map(self.of, (*board.rows, *board.elsewhere)) if own is not None]
        std = self.std(row.by_set[self.set_name])
        is_best = len(values) > 1 and percent(value) == percent(max(values))
        return Cell(percent(value), "" if std is None else f"{100 * std:.1f}", is_best)

    def change(self, row: SystemRow, baseline: SystemRow) -> Cell:
        was, now = self.of(baseline), self.of(row)
        if was is None or now is None or self.measure == "threshold":
            return Cell("")
        tested = row.by_set[self.set_name].difference
        is_tested = tested is not None and self.measure != "auc" and abs(tested.delta - (now - was)) < 1e-9
        return Cell(points(now - was), significant=bool(tested and is_tested and tested.is_significant))


def _headings(names: tuple[str, ...]) -> list[str]:
    """A long name's first word, if that tells it from the others."""
    short = [name if len(name) <= _WIDEST_HEADING else re.split(r"[\W_]", name)[0] for name in names]
    return [own if own and short.count(own) == 1 else name for own, name in zip(short, names)]


def set_columns(board: Leaderboard) -> tuple[list[SetColumn], list[SetColumn], list[str]]:
    """Those before the main set's accuracies, those after them, and notes."""
    rows = (*board.rows, *board.elsewhere)
    before, after, notes = [], [], []
    for name, heading in zip(board.sets, _headings(board.sets)):
        figures = [row.by_set[name] for row in rows if name in row.by_set]
        is_main = name == board.sets[0]
        is_three_way = all(own.three_way for own in figures)
        if is_three_way:
            accuracy = SetColumn(
                name,
                "3-way" if is_main else heading,
                "three_way_accuracy",
                lambda own: own.three_way and own.three_way.accuracy,
                lambda own: own.three_way and own.three_way.std,
            )
        else:
            accuracy = SetColumn(name, heading, "accuracy", lambda own: own.accuracy, lambda own: own.std)
        if is_three_way or not is_main:
            before.append(accuracy)
            ways = "three-way" if is_three_way else "two-way"
            notes.append(f"{accuracy.heading} is the {ways} accuracy on {figures[0].n:,} pairs of {name}.")
        if is_main and any(own.auc is not None for own in figures):
            after.append(SetColumn(name, "AUC", "auc", lambda own: own.auc))
    if board.max_false_entailment is not None:
        after.append(SetColumn(board.sets[0], "At", "threshold", lambda own: own.threshold))
        notes.append(
            f"Each system is at its own threshold for at most {board.max_false_entailment:g} false entailments, on the "
            "pairs that did not choose it."
        )
    return before, after, notes
