"""What a table of systems says."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from hans_eval.analysis.comparison import Difference
from hans_eval.analysis.leaderboard import Leaderboard, SystemRow
from hans_eval.render.document import Block, Cell, Document, Grid, HeatMap, Picture, Text
from hans_eval.render.given_options import options_clause
from hans_eval.render.plots import MAX_BARS, systems_plot
from hans_eval.render.scores import data_title
from hans_eval.render.set_columns import SetColumn, set_columns
from hans_eval.render.three_way import three_way_json
from hans_eval.render.thresholds import unseen_cost
from hans_eval.render.what_was_read import read_as_json, read_lines
from hans_eval.render.wording import KEY_HEADINGS, percent, points

_HEADINGS = {"lexical_overlap": "Lex.", "subsequence": "Subs.", "constituent": "Const."}
_CSV_FIGURES = ("std", "low", "high", "delta", "p_value")
_ROOM_BESIDE_SUBCASES = 48  # of 80 columns


def _is_sampled(board: Leaderboard) -> bool:
    return any(scores.sampled for scores in board.scores) or (not board.scores and board.n != 30_000)


def _title(board: Leaderboard) -> str:
    size = "logged by HansCallback" if board.n is None else f"{'a sample of ' * _is_sampled(board)}{board.n:,} pairs"
    return f"{data_title(board.data, board.grouping, board.chosen_groups, board.partial)}, {size}"


def draw_leaderboard(board: Leaderboard, file_format: str) -> bytes:
    """A plot travels without its report, so it says itself if it is not of plain official scores."""
    is_plain = board.data == "official" and not (board.partial or board.chosen_groups or _is_sampled(board))
    return systems_plot(board, None if is_plain else _title(board), file_format)


def _cell(board: Leaderboard, row: SystemRow, key: str | SetColumn) -> Cell:
    if isinstance(key, SetColumn):
        return key.cell(board, row)
    if key not in row.metrics:
        return Cell("-")
    # Scores that look the same are both the best.
    best = percent(max(other.metrics[key] for other in board.rows))
    is_best = row.source is None and len(board.rows) > 1 and percent(row.metrics[key]) == best
    return Cell(percent(row.metrics[key]), f"{100 * row.std[key]:.1f}" if row.std else "", is_best)


def _change(row: SystemRow, baseline: SystemRow, key: str | SetColumn) -> Cell:
    if isinstance(key, SetColumn):
        return key.change(row, baseline)
    if key not in row.metrics:
        return Cell("")
    is_significant = bool(row.differences and row.differences[key].is_significant)
    return Cell(points(row.metrics[key] - baseline.metrics[key]), significant=is_significant)


def _lines(board: Leaderboard, row: SystemRow, keys: Sequence[str | SetColumn]) -> Iterator[tuple[str, list[Cell]]]:
    name = row.name.strip() + (f" ({row.runs} runs)" if row.runs > 1 else "") + " (mended)" * row.mended
    yield name, [_cell(board, row, key) for key in keys]
    if board.baseline and row.name != board.baseline.name and row.source is None:
        name = "  difference" if row.differences else "  difference, untested"
        yield name, [_change(row, board.baseline, key) for key in keys]


def _main_grid(board: Leaderboard) -> Grid:
    before, after, notes = set_columns(board)
    keys: list[str | SetColumn] = [*before, *board.columns, *after]
    cells = board.grouping.cells
    overall = [KEY_HEADINGS[key] for key in board.columns if key in KEY_HEADINGS]
    if len(board.sets) > 1 and board.data == "official":
        overall[0] = board.sets[0]
    groups = [("", [*(column.heading for column in before), *overall])]
    for side, title in enumerate(("Entailment", "Non-entailment")):
        if columns := [_HEADINGS[name] for name, pair in cells.items() if pair[side] in keys]:
            groups.append((title, columns))
    groups += [("", [column.heading for column in after])] if after else []
    sections = [("", [line for row in (*board.rows, *board.elsewhere) for line in _lines(board, row, keys)])]
    for source, rows in groupby(board.published, lambda row: row.source):
        sections.append((f"Published: {source}", [line for row in rows for line in _lines(board, row, keys)]))
    notes += ["The heuristics are lexical overlap, subsequence and constituent."] if cells else []
    if any(row.std for row in (*board.rows, *board.published)):
        notes.append("Several runs give their mean \u00b1 standard deviation.")
    if board.baseline:
        notes.append(f"Differences are from {board.baseline.name}.")
    if board.baseline and any(row.differences for row in board.rows):
        has_seeds = board.baseline.runs > 1
        test = "Welch's test across seeds" if has_seeds else "McNemar's test (of checkpoints, not methods)"
        notes.append(f"* p < 0.05 by {test}, Holm-corrected for the number of systems and keys.")
    if board.scores and board.scores[0].has_three_gold_labels:
        notes.append(f"{', '.join(overall)} are two-way: neutral and contradiction count as one label.")
    return Grid("Accuracy, %", "System", groups, sections, notes)


def _subcase_grids(board: Leaderboard, subcases: list[str]) -> Iterator[Grid]:
    """With the systems as columns, as many as fit."""
    pages: list[list[tuple[str, list[Cell]]]] = [[]]
    for row in board.rows:
        (_, scores), *changes = _lines(board, row, subcases)
        name = row.name if len(row.name) <= 36 else f"...{row.name[-33:]}"
        columns = [(name, scores), *(("diff.", cells) for _, cells in changes)]
        if sum(max(len(heading) + 2, 8) for heading, _ in (*pages[-1], *columns)) > _ROOM_BESIDE_SUBCASES:
            pages.append([])
        pages[-1] += columns
    for page in filter(None, pages):
        rows = list(zip(subcases, zip(*(cells for _, cells in page))))
        noun = board.grouping.noun
        yield Grid(f"Accuracy by {noun}, %", noun.capitalize(), [("", [heading for heading, _ in page])], [("", rows)])


def leaderboard_document(board: Leaderboard, details: bool) -> Document:
    rows = board.rows
    blocks: list[Block] = [_main_grid(board)]
    blocks += [Text("No control", [caveat]) for caveat in unseen_cost(board.scores)]
    if board.is_curve or len(rows) + len(board.published) <= MAX_BARS:
        by = "by heuristic" if board.grouping.heuristics else "by gold label"
        title = f"Accuracy {'over training' if board.is_curve else by}, with 95% intervals"
        blocks.append(Picture(title, partial(draw_leaderboard, board)))
    if subcases := [name for name in board.grouping.groups if name in rows[0].metrics]:
        values = [(name, [row.metrics[name] for row in rows]) for name in subcases]
        blocks.append(HeatMap(f"Heat map of accuracy by {board.grouping.noun}, %", [row.name for row in rows], values))
        blocks += _subcase_grids(board, subcases) if details or not board.grouping.heuristics else ()
    best = max(rows, key=lambda row: row.metrics["accuracy"])
    headline = f"{'Highest overall: ' * (len(rows) > 1)}{best.name}, {percent(best.metrics['accuracy'])}%"
    headline += " two-way" if board.scores and board.scores[0].has_three_gold_labels else ""
    headline += options_clause({row.name: own for row, own in zip(rows, board.scores)}, board.max_false_entailment)
    read = read_lines(board.scores) if board.scores else ["Read: the scores that HansCallback logged."]
    return Document(_title(board), headline, blocks, read)


def _differences(row: SystemRow, baseline: SystemRow | None) -> dict[str, dict[str, Any]]:
    if baseline is None or row.name == baseline.name or row.source or not row.metrics:
        return {}
    if row.differences:
        return {key: own._asdict() for key, own in row.differences.items()}
    pairs = {key: (baseline.metrics[key], now) for key, now in row.metrics.items()}
    return {
        key: dict.fromkeys(Difference._fields) | {"baseline": was, "candidate": now, "delta": now - was}
        for key, (was, now) in pairs.items()
    }


def _row_json(row: SystemRow, baseline: SystemRow | None) -> dict[str, Any]:
    optional = {
        "step": row.step,
        "differences": _differences(row, baseline) or None,
        "source": row.source,
        "mended": row.mended or None,
    }
    always = {"name": row.name, "runs": row.runs, "metrics": row.metrics, "std": row.std, "intervals": row.intervals}
    always["by_set"] = row.by_set
    return always | {name: value for name, value in optional.items() if value is not None}


def leaderboard_json(board: Leaderboard) -> dict[str, Any]:
    systems = [_row_json(row, board.baseline) for row in (*board.rows, *board.elsewhere)]
    for system, scores in zip(systems, board.scores):
        system |= {"read": read_as_json(scores.reading), "auc": scores.auc, **three_way_json(scores)}
    return {
        **{name: getattr(board, name) for name in ("data", "n", "partial")},
        "baseline": board.baseline and board.baseline.name,
        "sets": board.sets,
        "systems": systems,
        "published": [_row_json(row, None) for row in board.published],
    }


def _column_names(board: Leaderboard, taken: Iterable[str]) -> dict[str, str]:
    """For each key. If a group's columns could be taken for others, every group's are written as group[NAME]."""
    keys = list(board.rows[0].metrics)
    names = [*taken, *(key + suffix for key in keys for suffix in ("", *(f"_{name}" for name in _CSV_FIGURES)))]
    collide = len(set(names)) < len(names)
    return {key: f"group[{key}]" if collide and key in board.grouping.groups else key for key in keys}


def leaderboard_rows(board: Leaderboard, details: bool) -> list[dict[str, Any]]:
    before, after, _ = set_columns(board)
    extra = {
        own.measure if own.set_name == board.sets[0] else f"set[{own.set_name}]_{own.measure}": own
        for own in (*before, *after)
    }
    title = _column_names(board, ["name", "runs", "step", "source", "mended", "signature", "read", *extra])
    records = []
    for row in (*board.rows, *board.elsewhere, *board.published):
        changes = _differences(row, board.baseline)
        record: dict[str, Any] = {"name": row.name, "runs": row.runs, "step": row.step, "source": row.source}
        record["mended"] = row.mended or None
        for key in row.metrics if details or not board.grouping.heuristics or not row.metrics else board.columns:
            change = changes.get(key, {})
            figures = (
                row.std.get(key),
                *row.intervals.get(key, (None, None)),
                change.get("delta"),
                change.get("p_value"),
            )
            record[title[key]] = row.metrics[key]
            record |= {f"{title[key]}_{name}": value for name, value in zip(_CSV_FIGURES, figures)}
        records.append(record | {name: column.of(row) for name, column in extra.items()})
    names = dict.fromkeys(name for record in records for name in record)
    used = [name for name in names if any(record.get(name) is not None for record in records)]
    return [{name: record.get(name) for name in used} for record in records]
