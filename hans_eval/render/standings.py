"""What a table of systems says."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from typing import Any

from hans_eval.analysis.comparison import Difference
from hans_eval.analysis.standings import Row, Standings
from hans_eval.render.comparison import difference_json
from hans_eval.render.document import KEY_HEADINGS, Block, Cell, Document, Grid, HeatMap, Picture, Text, percent
from hans_eval.render.plots import MAX_BARS, systems_plot
from hans_eval.render.reading import read_json, read_lines
from hans_eval.render.scores import data_title
from hans_eval.render.thresholds import unseen_cost

_HEADINGS = {"lexical_overlap": "Lex.", "subsequence": "Subs.", "constituent": "Const."}
_ROOM_BESIDE_SUBCASES = 48  # of 80 columns


def _is_sampled(standings: Standings) -> bool:
    return any(scores.sampled for scores in standings.scores) or (not standings.scores and standings.n != 30_000)


def _title(standings: Standings) -> str:
    size = (
        "logged by HansCallback"
        if standings.n is None
        else f"{'a sample of ' * _is_sampled(standings)}{standings.n:,} pairs"
    )
    return f"{data_title(standings.data, standings.grouping, standings.chosen_groups, standings.partial)}, {size}"


def draw(standings: Standings, file_format: str) -> bytes:
    """A plot travels without its report, so it says itself if it is not of plain official scores."""
    is_plain = standings.data == "official" and not (
        standings.partial or standings.chosen_groups or _is_sampled(standings)
    )
    return systems_plot(standings, None if is_plain else _title(standings), file_format)


def _cell(standings: Standings, row: Row, key: str) -> Cell:
    # Scores that look the same are both the best.
    best = percent(max(other.metrics[key] for other in standings.rows))
    is_best = row.source is None and len(standings.rows) > 1 and percent(row.metrics[key]) == best
    return Cell(percent(row.metrics[key]), f"{100 * row.std[key]:.1f}" if row.std else "", is_best)


def _change(row: Row, baseline: Row, key: str) -> Cell:
    is_significant = bool(row.differences and row.differences[key].is_significant)
    return Cell(f"{100 * (row.metrics[key] - baseline.metrics[key]):+.1f}", significant=is_significant)


def _lines(standings: Standings, row: Row, keys: Sequence[str]) -> Iterator[tuple[str, list[Cell]]]:
    yield (
        row.name.strip() + (f" ({row.runs} runs)" if row.runs > 1 else "") + " (mended)" * row.mended,
        [_cell(standings, row, key) for key in keys],
    )
    if (baseline := standings.baseline) and row.name != baseline.name and row.source is None:
        yield (
            "  difference" if row.differences else "  difference, untested",
            [_change(row, baseline, key) for key in keys],
        )


def _main_grid(standings: Standings) -> Grid:
    keys, cells = standings.columns, standings.grouping.cells
    groups = [("", [KEY_HEADINGS[key] for key in keys if key in KEY_HEADINGS])]
    for side, title in enumerate(("Entailment", "Non-entailment")):
        if columns := [_HEADINGS[name] for name, pair in cells.items() if pair[side] in keys]:
            groups.append((title, columns))
    sections = [("", [line for row in standings.rows for line in _lines(standings, row, keys)])]
    for source, rows in groupby(standings.published, lambda row: row.source):
        sections.append((f"Published: {source}", [line for row in rows for line in _lines(standings, row, keys)]))
    notes = ["The heuristics are lexical overlap, subsequence and constituent."] if cells else []
    if any(row.std for row in (*standings.rows, *standings.published)):
        notes.append("Several runs give their mean \u00b1 standard deviation.")
    if standings.baseline:
        notes.append(f"Differences are from {standings.baseline.name}.")
    if any(row.differences for row in standings.rows):
        assert standings.baseline is not None
        test = (
            "Welch's test across seeds"
            if standings.baseline.runs > 1
            else "McNemar's test (of checkpoints, not methods)"
        )
        notes.append(f"* p < 0.05 by {test}, Holm-corrected for the number of systems and keys.")
    return Grid("Accuracy, %", "System", groups, sections, notes)


def _subcase_grids(standings: Standings, subcases: list[str]) -> Iterator[Grid]:
    """With the systems as columns, as many as fit."""
    pages: list[list[tuple[str, list[Cell]]]] = [[]]
    for row in standings.rows:
        (_, scores), *changes = _lines(standings, row, subcases)
        name = row.name if len(row.name) <= 36 else f"...{row.name[-33:]}"
        columns = [(name, scores), *(("diff.", cells) for _, cells in changes)]
        if sum(max(len(heading) + 2, 8) for heading, _ in (*pages[-1], *columns)) > _ROOM_BESIDE_SUBCASES:
            pages.append([])
        pages[-1] += columns
    for page in filter(None, pages):
        rows = list(zip(subcases, zip(*(cells for _, cells in page))))
        noun = standings.grouping.noun
        yield Grid(f"Accuracy by {noun}, %", noun.capitalize(), [("", [heading for heading, _ in page])], [("", rows)])


def standings_document(standings: Standings, details: bool) -> Document:
    rows = standings.rows
    blocks: list[Block] = [_main_grid(standings)]
    blocks += [Text("No control", [caveat]) for caveat in unseen_cost(standings.scores)]
    if standings.is_curve or len(rows) + len(standings.published) <= MAX_BARS:
        by = "by heuristic" if standings.grouping.heuristics else "by gold label"
        title = f"Accuracy {'over training' if standings.is_curve else by}, with 95% intervals"
        blocks.append(Picture(title, partial(draw, standings)))
    if subcases := [name for name in standings.grouping.groups if name in rows[0].metrics]:
        values = [(name, [row.metrics[name] for row in rows]) for name in subcases]
        blocks.append(
            HeatMap(f"Heat map of accuracy by {standings.grouping.noun}, %", [row.name for row in rows], values)
        )
        blocks += _subcase_grids(standings, subcases) if details or not standings.grouping.heuristics else ()
    best = max(rows, key=lambda row: row.metrics["accuracy"])
    headline = f"{'Highest overall: ' * (len(rows) > 1)}{best.name}, {percent(best.metrics['accuracy'])}%"
    read = read_lines(standings.scores) if standings.scores else ["Read: the scores that HansCallback logged."]
    return Document(_title(standings), headline, blocks, standings.warnings, str(standings.signature), read)


def _differences(row: Row, baseline: Row | None) -> dict[str, dict[str, Any]]:
    if baseline is None or row.name == baseline.name or row.source:
        return {}
    if row.differences:
        return {key: difference_json(own) for key, own in row.differences.items()}
    pairs = {key: (baseline.metrics[key], now) for key, now in row.metrics.items()}
    return {
        key: dict.fromkeys(Difference._fields) | {"baseline": was, "candidate": now, "delta": now - was}
        for key, (was, now) in pairs.items()
    }


def _row_json(row: Row, baseline: Row | None) -> dict[str, Any]:
    intervals = {key: list(interval) for key, interval in row.intervals.items()}
    optional = {
        "step": row.step,
        "differences": _differences(row, baseline) or None,
        "source": row.source,
        "mended": row.mended or None,
    }
    always = {"name": row.name, "runs": row.runs, "metrics": row.metrics, "std": row.std, "intervals": intervals}
    return always | {name: value for name, value in optional.items() if value is not None}


def standings_json(standings: Standings) -> dict[str, Any]:
    systems = [_row_json(row, standings.baseline) for row in standings.rows]
    for system, scores in zip(systems, standings.scores):
        system["read"] = read_json(scores.reading)
    return {
        "signature": str(standings.signature),
        "warnings": list(standings.warnings),
        **{name: getattr(standings, name) for name in ("data", "n", "partial")},
        "baseline": standings.baseline and standings.baseline.name,
        "systems": systems,
        "published": [_row_json(row, None) for row in standings.published],
    }


def standings_rows(standings: Standings, details: bool) -> list[dict[str, Any]]:
    records = []
    for row in (*standings.rows, *standings.published):
        changes = _differences(row, standings.baseline)
        record: dict[str, Any] = {"name": row.name, "runs": row.runs, "step": row.step, "source": row.source}
        record["mended"] = row.mended or None
        for key in row.metrics if details or not standings.grouping.heuristics else standings.columns:
            figures = {"std": row.std.get(key), **dict(zip(("low", "high"), row.intervals.get(key, ())))}
            figures |= {name: changes[key][name] for name in ("delta", "p_value") if changes}
            record |= {key: row.metrics[key], **{f"{key}_{name}": value for name, value in figures.items()}}
        records.append(record)
    used = [
        name
        for name in dict.fromkeys(name for record in records for name in record)
        if any(r.get(name) is not None for r in records)
    ]
    return [{name: record.get(name) for name in used} for record in records]
