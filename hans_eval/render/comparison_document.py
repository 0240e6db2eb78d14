"""What a `Comparison` says."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from hans_eval.analysis.diagnosis import SUMMARY_KEYS
from hans_eval.render.document import Bar, Block, Chart, Document, Table, Text, key_title, p_value, percent
from hans_eval.render.score_document import data_title
from hans_scoring import CELLS, SUBCASES

if TYPE_CHECKING:
    from hans_eval.analysis.comparison import Comparison, Difference

_LARGEST_CHANGES = 5


def _interval(difference: Difference) -> str:
    return "{:+.1f} to {:+.1f}".format(*(100 * bound for bound in difference.interval))


def _name(key: str) -> str:
    return key if key in SUBCASES else key_title(key)


def _table(comparison: Comparison, title: str, corner: str, keys: Iterable[str]) -> Table:
    rows = [
        [
            _name(key),
            percent(d.baseline),
            percent(d.candidate),
            f"{100 * d.delta:+.1f}",
            _interval(d),
            p_value(d.p_value),
        ]
        for key in keys
        if (d := comparison.differences.get(key))
    ]
    return Table(title, [corner, "Base", "Cand.", "Diff.", "95% interval", "p"], rows, "lrrrrr")


def _findings(comparison: Comparison) -> list[str]:
    differences = comparison.differences
    worse = [
        f"{_name(key)} ({100 * differences[key].delta:+.1f})" for key in comparison.regressions if key != "accuracy"
    ]
    if not worse:
        regressions = "No cell or subcase got significantly worse."
    elif differences["accuracy"].delta > 0:
        regressions = f"The overall gain hides regressions: {'; '.join(worse)}."
    else:
        regressions = f"Regressions: {'; '.join(worse)}."
    corrected = "Below the overall row, p-values (Holm) and intervals (Bonferroni) are corrected for multiple tests."
    return [regressions, comparison._scope, corrected]


def comparison_document(comparison: Comparison, details: bool) -> Document:
    differences, sides = comparison.differences, (comparison.baseline, comparison.candidate)
    overall = differences["accuracy"]
    verdict = ("better" if overall.delta > 0 else "worse") if overall.is_significant else "not clearly different"
    headline = f"The candidate is {verdict}: {100 * overall.delta:+.1f} points ({_interval(overall)})"
    bars = [
        Bar("" if series else key_title(key), side.metrics[key], side.intervals[key], series)
        for key in CELLS
        for series, side in enumerate(sides)
        if key in differences
    ]
    blocks: list[Block] = [
        _table(comparison, "Differences by heuristic and gold label", "Accuracy, %", SUMMARY_KEYS),
        Text("Findings", _findings(comparison)),
        Chart("Accuracy by heuristic, %", bars, ("baseline", "candidate"), ("chance", 0.5)),
    ]
    changed = [name for name in SUBCASES if name in differences and differences[name].delta]
    largest = sorted(changed, key=lambda name: -abs(differences[name].delta))[:_LARGEST_CHANGES]
    if details:
        blocks.append(_table(comparison, "Differences by subcase", "Subcase", SUBCASES))
    elif largest:
        blocks.append(_table(comparison, "Largest changes by subcase", "Largest changes", largest))
    base, candidate = (f"{side.name} ({len(side.runs)} seeds)" if side.runs else side.name for side in sides)
    title = f"{data_title(comparison.candidate)}: baseline {base}, candidate {candidate}"
    return Document(title, headline, blocks, comparison.warnings, comparison.signature)


def comparison_rows(comparison: Comparison) -> list[dict[str, Any]]:
    return [
        {
            "key": key,
            "baseline": d.baseline,
            "candidate": d.candidate,
            "delta": d.delta,
            "low": d.interval[0],
            "high": d.interval[1],
            "p_value": d.p_value,
            "uncorrected_p_value": d.uncorrected_p_value,
        }
        for key, d in comparison.differences.items()
    ]
