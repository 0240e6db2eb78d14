"""A table of systems for programs: JSON and CSV."""

from typing import Any

from hans_eval.commands.compare.leaderboard import Leaderboard, SystemRow, TabulatedSet
from hans_eval.commands.compare.table_columns import THRESHOLD, main_columns
from hans_eval.commands.score.score_fields import figures_by_group
from hans_eval.commands.score.three_way_report import three_way_json
from hans_eval.data.result_keys import on_set
from hans_eval.formats.what_was_read import read_as_json
from hans_eval.measures.differences import Difference, three_way_groups
from hans_eval.measures.measure_table import compared_measures
from hans_eval.measures.set_scores import are_comparable

_SUFFIXES = ("", "_std", "_low", "_high", "_delta", "_p_value")
_ABOUT_THE_ROW = ("name", "runs", "step", "source", "mended", THRESHOLD, "signature", "read")


def _difference(row: SystemRow, baseline: SystemRow | None, set_name: str, key: str) -> dict[str, Any]:
    """Without a test, only the figures and their difference are known."""
    if baseline is None or row.name == baseline.name or row.source:
        return {}
    if tested := row.changes.get(set_name, {}).get(key):
        return tested._asdict()
    was, now = baseline.figure(set_name, key), row.figure(set_name, key)
    if was is None or now is None:
        return {}
    return dict.fromkeys(Difference._fields) | {
        "baseline": was.value,
        "candidate": now.value,
        "delta": now.value - was.value,
    }


def _compared_keys(tabulated: TabulatedSet) -> list[str]:
    return [key for key in compared_measures(tabulated.headline) if are_comparable(key, tabulated.scores)]


def _three_way_groups(tabulated: TabulatedSet) -> list[str]:
    return three_way_groups(tabulated.scores[0], tabulated.headline) if tabulated.scores else []


def _row_json(row: SystemRow, board: Leaderboard) -> dict[str, Any]:
    keys = dict.fromkeys([*row.metrics, *_compared_keys(board.main), *_three_way_groups(board.main)])
    changes = {key: change for key in keys if (change := _difference(row, board.baseline, board.main_name, key))}
    optional = {"step": row.step, "differences": changes or None, "source": row.source, "mended": row.mended or None}
    fields = {name: getattr(row, name) for name in ("name", "runs", "metrics", "std", "intervals")}
    fields["by_set"] = {name: summary.as_json() for name, summary in row.by_set.items()}
    if scores := row.scores and row.scores.by_set.get(board.main_name):
        fields |= {"read": read_as_json(scores.reading), **scores.beside_headline, **three_way_json(scores)}
    for name, scores in row.scores.by_set.items() if row.scores else ():
        if scores.groups and not scores.grouping.heuristics:
            fields["by_set"][name]["groups"] = figures_by_group(scores)
    return fields | {name: value for name, value in optional.items() if value is not None}


def leaderboard_json(board: Leaderboard) -> dict[str, Any]:
    return {
        "data": board.main.data.kind,
        "n": board.main.n,
        "partial": any(tabulated.partial for tabulated in board.sets.values()),
        "baseline": board.baseline and board.baseline.name,
        "sets": list(board.sets),
        "systems": [_row_json(row, board) for row in board.rows],
        "published": [_row_json(row, board) for row in board.published],
    }


def _csv_columns(board: Leaderboard, details: bool) -> dict[str, tuple[str, str]]:
    """The set and key of each. If a group's columns could be taken for others, every group's are group[NAME]."""
    grouping = board.main.data.grouping
    shown = (
        board.rows[0].metrics if details or not grouping.heuristics else [column.key for column in main_columns(board)]
    )
    keys = list(dict.fromkeys([*shown, *_compared_keys(board.main), *_three_way_groups(board.main)]))
    titles = [*_ABOUT_THE_ROW, *(key + suffix for key in keys for suffix in _SUFFIXES)]
    collide = len(set(titles)) < len(titles)
    columns = {f"group[{key}]" if collide and key in grouping.groups else key: (board.main_name, key) for key in keys}
    if len(board.sets) > 1:
        for name, tabulated in board.sets.items():
            groups = [*tabulated.data.grouping.groups, *_three_way_groups(tabulated)] if details else []
            columns |= {on_set(name, key): (name, key) for key in (*_compared_keys(tabulated), *groups)}
    return columns


def leaderboard_rows(board: Leaderboard, details: bool) -> list[dict[str, Any]]:
    columns = _csv_columns(board, details)
    records = []
    for row in (*board.rows, *board.published):
        record: dict[str, Any] = {"name": row.name, "runs": row.runs, "step": row.step, "source": row.source}
        record["mended"] = row.mended or None
        for title, place in columns.items():
            if figure := row.figure(*place):
                change = _difference(row, board.baseline, *place)
                values = (
                    figure.value,
                    figure.std,
                    *(figure.interval or (None, None)),
                    change.get("delta"),
                    change.get("p_value"),
                )
                record |= {title + suffix: value for suffix, value in zip(_SUFFIXES, values)}
        chosen = row.scores and row.scores.chosen_threshold
        records.append(record | {THRESHOLD: chosen.threshold if chosen else None})
    names = dict.fromkeys(name for record in records for name in record)
    used = [name for name in names if any(record.get(name) is not None for record in records)]
    return [{name: record.get(name) for name in used} for record in records]
