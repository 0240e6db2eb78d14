"""What a comparison says."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

from hans_eval.analysis.comparison import Contrast, Difference
from hans_eval.data.pairs import LABEL_KEYS
from hans_eval.render.document import Bar, Block, Chart, Document, Table, Text, p_value, percent
from hans_eval.render.reading import read_json, read_lines
from hans_eval.render.scores import data_title, key_name
from hans_eval.render.thresholds import unseen_cost

_LARGEST_CHANGES = 5
CORRECTED = "Below the overall row, p-values (Holm) and intervals (Bonferroni) are corrected for multiple tests."
_SCOPE = {
    "mcnemar": "McNemar's paired test compares these two checkpoints, not their methods: seeds of one recipe "
    "usually differ by it too. To compare methods, give a folder of seeds for each.",
    "welch": "Welch's test across seeds compares the two methods.",
}


def signed_span(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*(100 * bound for bound in difference.interval))


def difference_table(
    comparison: Contrast, title: str, corner: str, keys: Iterable[str], sides: Sequence[str] = ("Base", "Cand.")
) -> Table:
    rows = []
    for key in keys:
        if d := comparison.differences.get(key):
            figures = [percent(d.baseline), percent(d.candidate), f"{100 * d.delta:+.1f}", signed_span(d)]
            rows.append([key_name(comparison.baseline, key), *figures, p_value(d.p_value)])
    return Table(title, [corner, *sides, "Diff.", "95% interval", "p"], rows, "lrrrrr")


def cell_chart(comparison: Contrast, title: str, legend: Sequence[str]) -> Chart:
    bars = [
        Bar("" if series else key_name(side, key), side.metrics[key], side.intervals[key], series)
        for key in comparison.baseline.grouping.cell_keys or LABEL_KEYS
        for series, side in enumerate((comparison.baseline, comparison.candidate))
        if key in comparison.differences
    ]
    return Chart(title, bars, legend, ("chance", 0.5))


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
    return [regressions, *unseen_cost([comparison.baseline, comparison.candidate]), _SCOPE[comparison.test], CORRECTED]


def comparison_document(comparison: Contrast, details: bool) -> Document:
    differences, sides = comparison.differences, (comparison.baseline, comparison.candidate)
    overall, grouping = differences["accuracy"], comparison.baseline.grouping
    groups, noun = grouping.groups, grouping.noun
    by = "heuristic and gold label" if grouping.heuristics else "gold label"
    verdict = ("better" if overall.delta > 0 else "worse") if overall.is_significant else "not clearly different"
    headline = f"The candidate is {verdict}: {100 * overall.delta:+.1f} points ({signed_span(overall)})"
    blocks: list[Block] = [
        difference_table(comparison, f"Differences by {by}", "Accuracy, %", grouping.summary_keys),
        Text("Findings", _findings(comparison)),
        cell_chart(comparison, f"Accuracy by {by}, %", ("baseline", "candidate")),
    ]
    changed = [name for name in groups if name in differences and differences[name].delta]
    largest = sorted(changed, key=lambda name: -abs(differences[name].delta))[:_LARGEST_CHANGES]
    if details and groups:
        blocks.append(difference_table(comparison, f"Differences by {noun}", noun.capitalize(), groups))
    elif largest:
        blocks.append(difference_table(comparison, f"Largest changes by {noun}", "Largest changes", largest))
    base, candidate = (
        side.name + f" ({len(side.runs)} seeds)" * bool(side.runs) + " (mended)" * side.mended for side in sides
    )
    data = data_title(sides[0].data, grouping, sides[0].chosen_groups, any(side.partial for side in sides))
    title = f"{data}: baseline {base}, candidate {candidate}"
    return Document(title, headline, blocks, comparison.warnings, str(comparison.signature), read_lines(sides))


def difference_row(key: str, d: Difference) -> dict[str, Any]:
    figures = {
        "baseline": d.baseline,
        "candidate": d.candidate,
        "delta": d.delta,
        **dict(zip(("low", "high"), d.interval)),
    }
    return {"key": key, **figures, "p_value": d.p_value, "uncorrected_p_value": d.uncorrected_p_value}


def comparison_rows(comparison: Contrast) -> list[dict[str, Any]]:
    return [difference_row(key, d) for key, d in comparison.differences.items()]


def difference_json(difference: Difference) -> dict[str, Any]:
    return difference._asdict() | {"interval": list(difference.interval)}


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
        "differences": {key: difference_json(d) for key, d in comparison.differences.items()},
        "regressions": comparison.regressions,
    }
