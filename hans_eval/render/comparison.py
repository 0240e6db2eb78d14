"""What a comparison says."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from hans_eval.analysis.comparison import Contrast, Difference
from hans_eval.data.pairs import LABEL_KEYS
from hans_eval.render.document import Bar, Block, Chart, Document, Table, Text, p_value, percent
from hans_eval.render.reading import read_json, read_lines
from hans_eval.render.scores import data_title, key_name
from hans_eval.render.thresholds import unseen_cost

_LARGEST_CHANGES = 5
_SCOPE = {
    "mcnemar": "McNemar's paired test compares these two checkpoints, not their methods: seeds of one recipe "
    "usually differ by it too. To compare methods, give a folder of seeds for each.",
    "welch": "Welch's test across seeds compares the two methods.",
}


def _interval(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*(100 * bound for bound in difference.interval))


def _table(comparison: Contrast, title: str, corner: str, keys: Iterable[str]) -> Table:
    rows = []
    for key in keys:
        if d := comparison.differences.get(key):
            figures = [percent(d.baseline), percent(d.candidate), f"{100 * d.delta:+.1f}", _interval(d)]
            rows.append([key_name(comparison.baseline, key), *figures, p_value(d.p_value)])
    return Table(title, [corner, "Base", "Cand.", "Diff.", "95% interval", "p"], rows, "lrrrrr")


def _findings(comparison: Contrast) -> list[str]:
    differences = comparison.differences
    worse = [
        f"{key_name(comparison.baseline, key)} ({100 * differences[key].delta:+.1f})"
        for key in comparison.regressions
        if key != "accuracy"
    ]
    if not worse:
        regressions = (
            "No gold label, heuristic or subcase got significantly worse."
            if comparison.baseline.grouping.heuristics
            else "No gold label or group got significantly worse."
        )
    elif differences["accuracy"].delta > 0:
        regressions = f"The overall gain hides regressions: {'; '.join(worse)}."
    else:
        regressions = f"Regressions: {'; '.join(worse)}."
    corrected = "Below the overall row, p-values (Holm) and intervals (Bonferroni) are corrected for multiple tests."
    return [regressions, *unseen_cost([comparison.baseline, comparison.candidate]), _SCOPE[comparison.test], corrected]


def comparison_document(comparison: Contrast, details: bool) -> Document:
    differences, sides = comparison.differences, (comparison.baseline, comparison.candidate)
    overall, grouping = differences["accuracy"], comparison.baseline.grouping
    groups, noun = grouping.groups, grouping.noun
    by = "heuristic and gold label" if grouping.heuristics else "gold label"
    verdict = ("better" if overall.delta > 0 else "worse") if overall.is_significant else "not clearly different"
    headline = f"The candidate is {verdict}: {100 * overall.delta:+.1f} points ({_interval(overall)})"
    bars = [
        Bar("" if series else key_name(side, key), side.metrics[key], side.intervals[key], series)
        for key in grouping.cell_keys or LABEL_KEYS
        for series, side in enumerate(sides)
        if key in differences
    ]
    blocks: list[Block] = [
        _table(comparison, f"Differences by {by}", "Accuracy, %", grouping.summary_keys),
        Text("Findings", _findings(comparison)),
        Chart(f"Accuracy by {by}, %", bars, ("baseline", "candidate"), ("chance", 0.5)),
    ]
    changed = [name for name in groups if name in differences and differences[name].delta]
    largest = sorted(changed, key=lambda name: -abs(differences[name].delta))[:_LARGEST_CHANGES]
    if details and groups:
        blocks.append(_table(comparison, f"Differences by {noun}", noun.capitalize(), groups))
    elif largest:
        blocks.append(_table(comparison, f"Largest changes by {noun}", "Largest changes", largest))
    base, candidate = (f"{side.name} ({len(side.runs)} seeds)" if side.runs else side.name for side in sides)
    data = data_title(sides[0].data, grouping, sides[0].chosen_groups, any(side.partial for side in sides))
    title = f"{data}: baseline {base}, candidate {candidate}"
    return Document(title, headline, blocks, comparison.warnings, str(comparison.signature), read_lines(sides))


def comparison_rows(comparison: Contrast) -> list[dict[str, Any]]:
    return [
        {"key": key, "baseline": d.baseline, "candidate": d.candidate, "delta": d.delta}
        | {
            "low": d.interval[0],
            "high": d.interval[1],
            "p_value": d.p_value,
            "uncorrected_p_value": d.uncorrected_p_value,
        }
        for key, d in comparison.differences.items()
    ]


def comparison_json(comparison: Contrast) -> dict[str, Any]:
    sides = {"baseline": comparison.baseline, "candidate": comparison.candidate}
    return {
        "signature": str(comparison.signature),
        "warnings": list(comparison.warnings),
        "data": comparison.baseline.data,
        "n": comparison.baseline.n,
        **{role: {"name": side.name, "runs": len(side.runs) or 1} for role, side in sides.items()},
        "read": {role: read_json(side.reading) for role, side in sides.items()},
        "test": comparison.test,
        "scope": _SCOPE[comparison.test],
        "differences": {key: d._asdict() | {"interval": list(d.interval)} for key, d in comparison.differences.items()},
        "regressions": comparison.regressions,
    }
