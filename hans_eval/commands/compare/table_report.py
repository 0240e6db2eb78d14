"""What a table of systems says."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from hans_eval.commands.compare.leaderboard import Leaderboard, SystemRow
from hans_eval.commands.compare.table_columns import (
    THRESHOLD,
    Column,
    column_notes,
    headline_columns,
    last_columns,
    main_columns,
    set_heading,
)
from hans_eval.commands.compare.table_plot import MAX_BARS, systems_plot
from hans_eval.commands.score.threshold_report import unseen_cost
from hans_eval.common.errors import counted, listed
from hans_eval.formats.citations import citation_blocks
from hans_eval.formats.document import Block, Cell, Document, Grid, HeatMap, Picture, Text, grouped
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import read_lines
from hans_eval.formats.wording import data_title, measure_name, points
from hans_eval.measures.figures import percent

_MOST_SETS_BESIDE_DETAILS = 2
_LONGEST_COLUMN_NAME = 36


def _main_title(board: Leaderboard) -> str:
    main = board.main
    size = "logged by HansCallback" if main.n is None else f"{'a sample of ' * main.sampled}{main.n:,} pairs"
    return f"{data_title(main.data, main.chosen_groups, main.partial)}, {size}"


def _title(board: Leaderboard) -> str:
    others = len(board.sets) - 1
    return _main_title(board) + (f", and {counted(others, 'other set')}" if others else "")


def _leading_columns(board: Leaderboard) -> list[Column]:
    if len(board.sets) == 1:
        return main_columns(board)
    return headline_columns(board) + (main_columns(board)[1:] if len(board.sets) <= _MOST_SETS_BESIDE_DETAILS else [])


def draw_leaderboard(board: Leaderboard, file_format: str) -> bytes:
    """A plot travels without its report, so it says itself if it is not of plain official scores."""
    is_whole = not any(own.partial or own.chosen_groups or own.sampled for own in board.sets.values())
    title = None if is_whole and board.main.data.is_official else _title(board)
    are_panels = board.is_curve and len(board.sets) > 1
    return systems_plot(board, headline_columns(board) if are_panels else _leading_columns(board), title, file_format)


def _cell(board: Leaderboard, row: SystemRow, column: Column) -> Cell:
    if column.key == THRESHOLD:
        return Cell(f"{row.scores.main.rule.threshold:.4f}" if row.scores else "-")
    if (figure := row.figure(column.set_name, column.key)) is None:
        return Cell("-")
    rivals = [own.value for other in board.rows if (own := other.figure(column.set_name, column.key))]
    # Scores that look the same are both the best.
    is_best = row.source is None and len(rivals) > 1 and percent(figure.value) == percent(max(rivals))
    return Cell(percent(figure.value), "" if figure.std is None else f"{100 * figure.std:.1f}", is_best)


def _change(row: SystemRow, baseline: SystemRow, column: Column) -> Cell:
    was, now = (own.figure(column.set_name, column.key) for own in (baseline, row))
    if was is None or now is None:
        return Cell("")
    tested = row.changes.get(column.set_name, {}).get(column.key)
    return Cell(points(now.value - was.value), significant=bool(tested and tested.is_significant))


def _lines(board: Leaderboard, row: SystemRow, columns: Sequence[Column]) -> Iterator[tuple[str, list[Cell]]]:
    name = row.name.strip() + (f" ({row.runs} runs)" if row.runs > 1 else "") + " (mended)" * row.mended
    yield name, [_cell(board, row, column) for column in columns]
    if board.baseline and row.name != board.baseline.name and row.source is None:
        name = "  difference" if row.changes else "  difference, untested"
        yield name, [_change(row, board.baseline, column) for column in columns]


def _grid(board: Leaderboard, title: str, columns: Sequence[Column]) -> Grid:
    sections = [("", [line for row in board.rows for line in _lines(board, row, columns)])]
    for source, rows in groupby(board.published, lambda row: row.source):
        sections.append((f"Published: {source}", [line for row in rows for line in _lines(board, row, columns)]))
    notes = list(column_notes(board, columns))
    if any(row.runs > 1 for row in (*board.rows, *board.published)):
        notes.append("Several runs give their mean \u00b1 standard deviation.")
    if board.baseline:
        notes.append(f"Differences are from {board.baseline.name}.")
    if board.baseline and any(row.changes for row in board.rows):
        has_seeds = board.baseline.runs > 1
        test = "Welch's test across seeds" if has_seeds else "McNemar's test (of checkpoints, not methods)"
        notes.append(f"* p < 0.05 by {test}, Holm-corrected for the number of systems and groups.")
        if len({column.set_name for column in columns}) > 1:
            notes.append("There is no correction for the number of sets.")
    return Grid(title, "System", grouped((column.group, column.heading) for column in columns), sections, notes)


def _grids(board: Leaderboard) -> Iterator[Grid]:
    if len(board.sets) <= _MOST_SETS_BESIDE_DETAILS:
        yield _grid(board, "Accuracy, %", _leading_columns(board) + last_columns(board))
        return
    # The notes give each set's size, but not that some of its groups are missing.
    of_sets = _grid(board, "Accuracy on each set, %", _leading_columns(board))
    yield of_sets if board.main.chosen_groups else of_sets._replace(subject="")
    title = f"Accuracy on {set_heading(board, board.main_name)}, %"
    yield _grid(board, title, main_columns(board) + last_columns(board))._replace(subject=_main_title(board))


def _group_blocks(board: Leaderboard, details: bool) -> Iterator[Block]:
    """With the systems as columns."""
    data = board.main.data
    rows = board.main_rows
    groups = board.main.scores[0].groups_to_show if board.main.scores else data.grouping.groups
    if not (columns := [Column(board.main_name, name) for name in groups if rows[0].figure(board.main_name, name)]):
        return
    measure = measure_name(data, data.group_measure)
    by_group = f"{measure} by {data.grouping.noun}, %"
    values = [(column.key, [row.figures[board.main_name][column.key].value for row in rows]) for column in columns]
    yield HeatMap(f"Heat map of {by_group}", [row.name for row in rows], values)
    if details or not data.grouping.heuristics:
        systems = []
        for row in rows:
            (_, cells), *changes = _lines(board, row, columns)
            name = row.name if len(row.name) <= _LONGEST_COLUMN_NAME else f"...{row.name[3 - _LONGEST_COLUMN_NAME :]}"
            systems += [(name, cells), *(("diff.", own) for _, own in changes)]
        lines = list(zip((column.key for column in columns), zip(*(cells for _, cells in systems))))
        corner = data.grouping.noun.capitalize() if measure == "accuracy" else measure.capitalize()
        yield Grid(by_group.capitalize(), corner, [("", [name for name, _ in systems])], [("", lines)])


def _headline(board: Leaderboard) -> str:
    main = board.main
    values = {row.name: row.figures[board.main_name][main.headline].value for row in board.main_rows}
    best = percent(max(values.values()))
    winners = [name for name, value in values.items() if percent(value) == best]
    measure = measure_name(main.data, main.headline) + f" on {set_heading(board, board.main_name)}" * (
        len(board.sets) > 1
    )
    opening = f"Highest {measure}" if len(values) > 1 else measure[0].upper() + measure[1:]
    scores = {row.name: row.scores.main for row in board.main_rows if row.scores}
    tied = ", a tie" * (len(winners) > 1)
    return f"{opening}{tied}: {listed(winners, 5)}, {best}%" + options_clause(scores, board.max_false_entailment)


def leaderboard_document(board: Leaderboard, details: bool) -> Document:
    systems = [row.scores for row in board.rows if row.scores]
    blocks: list[Block] = [*_grids(board), *(Text("No control", [caveat]) for caveat in unseen_cost(systems))]
    if board.is_curve or len(board.rows) + len(board.published) <= MAX_BARS:
        by = (
            "by set"
            if len(board.sets) > 1
            else "by heuristic"
            if board.main.data.grouping.heuristics
            else "by gold label"
        )
        title = f"Accuracy {'over training' if board.is_curve else by}, with 95% intervals"
        blocks.append(Picture(title, partial(draw_leaderboard, board)))
    blocks += _group_blocks(board, details)
    blocks += citation_blocks(own.data for own in board.sets.values())
    read = read_lines(systems) if systems else ["Read: the scores that HansCallback logged."]
    return Document(_title(board), _headline(board), blocks, read)
