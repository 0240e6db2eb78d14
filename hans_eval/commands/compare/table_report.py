"""What a table of systems says."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby

from hans_eval.commands.compare.leaderboard import Leaderboard, SystemRow, TabulatedSet
from hans_eval.commands.compare.table_columns import (
    THRESHOLD,
    Column,
    column_notes,
    headline_columns,
    last_columns,
    main_columns,
    measure_columns,
    set_heading,
)
from hans_eval.commands.compare.table_plot import MAX_BARS, systems_plot
from hans_eval.commands.score.threshold_report import unseen_cost
from hans_eval.common.errors import counted, listed
from hans_eval.data.result_keys import ACCURACY, THREE_WAY
from hans_eval.formats.citations import citation_blocks
from hans_eval.formats.document import Block, Cell, Document, Grid, HeatMap, Picture, Text, grouped
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import read_lines
from hans_eval.formats.wording import capitalised, data_title, measure_name, points, with_notes
from hans_eval.measures.figures import percent
from hans_eval.measures.measure_table import MEASURES
from hans_eval.measures.set_scores import group_key

_MOST_SETS_BESIDE_DETAILS = 2
_LONGEST_COLUMN_NAME = 36


def _set_title(tabulated: TabulatedSet) -> str:
    title = data_title(tabulated.data, tabulated.chosen_groups, tabulated.partial)
    if tabulated.n is None:
        return f"{title}, logged by HansCallback"
    return f"{title}, a sample of {tabulated.n:,} pairs" if tabulated.sampled else f"{title}, {tabulated.n:,} pairs"


def _title(board: Leaderboard) -> str:
    others = len(board.sets) - 1
    return _set_title(board.main) + (f", and {counted(others, 'other set')}" if others else "")


def _leading_columns(board: Leaderboard) -> list[Column]:
    if len(board.sets) == 1:
        return main_columns(board)
    return headline_columns(board) + (main_columns(board)[1:] if len(board.sets) <= _MOST_SETS_BESIDE_DETAILS else [])


def draw_leaderboard(board: Leaderboard, file_format: str) -> bytes:
    are_panels = board.is_curve and len(board.sets) > 1
    columns = headline_columns(board) if are_panels else _leading_columns(board)
    columns += [column for column in measure_columns(board) if MEASURES[column.key].in_plots]
    return systems_plot(board, columns, file_format)


def _cell(board: Leaderboard, row: SystemRow, column: Column) -> Cell:
    if column.key == THRESHOLD:
        return Cell(f"{row.scores.main.rule.threshold:.4f}" if row.scores else "-")
    if (figure := row.figure(column.set_name, column.key)) is None:
        return Cell("-")
    rivals = [rival.value for other in board.rows if (rival := other.figure(column.set_name, column.key))]
    best = max if MEASURES[figure.measure].more_is_better else min
    # Scores that look the same are both the best.
    is_best = row.source is None and len(rivals) > 1 and percent(figure.value) == percent(best(rivals))
    return Cell(percent(figure.value), "" if figure.std is None else f"{100 * figure.std:.1f}", is_best)


def _change(row: SystemRow, baseline: SystemRow, column: Column) -> Cell:
    was, now = (side.figure(column.set_name, column.key) for side in (baseline, row))
    if was is None or now is None:
        return Cell("")
    tested = row.changes.get(column.set_name, {}).get(column.key)
    return Cell(points(now.value - was.value), significant=bool(tested and tested.is_significant))


def _test_names(baseline: SystemRow, columns: Sequence[Column]) -> str:
    if baseline.runs > 1:
        return "Welch's test across seeds"
    usual = MEASURES[ACCURACY].method.test_name
    measures = [MEASURES[key] for key in dict.fromkeys(column.key for column in columns) if key in MEASURES]
    others = [measure for measure in measures if measure.method.test_name != usual]
    exceptions = "".join(f", or for {measure.title} by {measure.method.test_name}" for measure in others)
    return f"{usual} (of checkpoints, not methods){exceptions}"


def _star_notes(board: Leaderboard, columns: Sequence[Column], corrected_for: str) -> Iterator[str]:
    if board.baseline and any(row.changes for row in board.rows):
        yield f"* p < 0.05 by {_test_names(board.baseline, columns)}."
        yield f"It is Holm-corrected for {corrected_for}."
        if len({column.set_name for column in columns}) > 1:
            yield "There is no correction for the number of sets."


def _lines(board: Leaderboard, row: SystemRow, columns: Sequence[Column]) -> Iterator[tuple[str, list[Cell]]]:
    name = with_notes(row.name.strip(), {f"{row.runs} runs": row.runs > 1, "mended": row.mended})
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
    corrected_for = "the number of systems"
    if any(column.key in board.main.data.grouping.summary_keys and column.key != ACCURACY for column in columns):
        corrected_for += ", and in the columns by gold label for the number of those too"
    notes += _star_notes(board, columns, corrected_for)
    return Grid(title, "System", grouped((column.group, column.heading) for column in columns), sections, notes)


def _grids(board: Leaderboard, details: bool) -> Iterator[Grid]:
    if len(board.sets) <= _MOST_SETS_BESIDE_DETAILS:
        yield _grid(board, "Accuracy, %", _leading_columns(board) + last_columns(board, details))
        return
    # The notes give each set's size, but not that some of its groups are missing.
    of_sets = _grid(board, "Accuracy on each set, %", _leading_columns(board))
    yield of_sets if board.main.chosen_groups else of_sets._replace(subject="")
    title = f"Accuracy on {set_heading(board, board.main_name)}, %"
    yield _grid(board, title, main_columns(board) + last_columns(board, details))._replace(
        subject=_set_title(board.main)
    )


def _group_blocks(board: Leaderboard, set_name: str, details: bool) -> Iterator[Block]:
    """With the systems as columns."""
    tabulated = board.sets[set_name]
    data = tabulated.data
    rows = [row for row in board.rows if set_name in row.figures]
    groups = tabulated.scores[0].groups_to_show if tabulated.scores else data.grouping.groups
    columns = [Column(set_name, group_key(group, tabulated.headline), heading=group) for group in groups]
    if not (columns := [column for column in columns if rows[0].figure(set_name, column.key)]):
        return
    measure = measure_name(data, THREE_WAY if tabulated.headline == THREE_WAY else data.group_measure)
    of_set = f" of {set_heading(board, set_name)}" if len(board.sets) > 1 else ""
    by_group = f"{measure} by {data.grouping.noun}{of_set}, %"
    values = [(column.heading, [row.figures[set_name][column.key].value for row in rows]) for column in columns]
    yield HeatMap(f"Heat map of {by_group}", [row.name for row in rows], values)
    if details or not data.grouping.heuristics:
        systems = []
        for row in rows:
            (_, cells), *changes = _lines(board, row, columns)
            name = row.name if len(row.name) <= _LONGEST_COLUMN_NAME else f"...{row.name[3 - _LONGEST_COLUMN_NAME :]}"
            systems += [(name, cells), *(("diff.", differences) for _, differences in changes)]
        lines = list(zip((column.heading for column in columns), zip(*(cells for _, cells in systems))))
        corner = data.grouping.noun.capitalize() if measure == "accuracy" else measure.capitalize()
        notes = list(_star_notes(board, columns, f"the number of systems and {data.grouping.noun}s"))
        headings = [("", [name for name, _ in systems])]
        subject = _set_title(tabulated)
        yield Grid(capitalised(by_group), corner + of_set, headings, [("", lines)], notes, subject)


def _headline(board: Leaderboard) -> str:
    main = board.main
    values = {row.name: row.figures[board.main_name][main.headline].value for row in board.main_rows}
    best = percent(max(values.values()))
    winners = [name for name, value in values.items() if percent(value) == best]
    measure = measure_name(main.data, main.headline)
    if len(board.sets) > 1:
        measure += f" on {set_heading(board, board.main_name)}"
    opening = f"Highest {measure}" if len(values) > 1 else capitalised(measure)
    if len(winners) > 1:
        opening += ", a tie"
    scores = {row.name: row.scores.main for row in board.main_rows if row.scores}
    return f"{opening}: {listed(winners, 5)}, {best}%" + options_clause(scores, board.max_false_entailment)


def _plotted_by(board: Leaderboard) -> str:
    if board.is_curve:
        return "over training"
    if len(board.sets) > 1:
        return "by set"
    return "by heuristic" if board.main.data.grouping.heuristics else "by gold label"


def leaderboard_document(board: Leaderboard, details: bool) -> Document:
    systems = [row.scores for row in board.rows if row.scores]
    blocks: list[Block] = [*_grids(board, details), *(Text("No control", [caveat]) for caveat in unseen_cost(systems))]
    if board.is_curve or len(board.rows) + len(board.published) <= MAX_BARS:
        blocks.append(Picture(f"Accuracy {_plotted_by(board)}, with 95% intervals", partial(draw_leaderboard, board)))
    for name in board.sets if details else [board.main_name]:
        blocks += _group_blocks(board, name, details)
    blocks += citation_blocks(shown.data for shown in board.sets.values())
    read = read_lines(systems) if systems else ["Read: the scores that HansCallback logged."]
    return Document(_title(board), _headline(board), blocks, read)
