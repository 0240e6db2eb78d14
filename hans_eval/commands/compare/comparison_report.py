"""What a comparison says."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from hans_errors import Message
from hans_eval.commands.compare.contrast import Contrast
from hans_eval.commands.score.score_report import key_name
from hans_eval.commands.score.threshold_report import unseen_cost
from hans_eval.data.result_keys import ACCURACY, LABEL_KEYS, THREE_WAY, on_set
from hans_eval.formats.document import Bar, Block, Chart, Document, TableBlock, Text
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import read_as_json, read_lines
from hans_eval.formats.wording import (
    data_title,
    is_too_wide,
    measure_heading,
    measure_name,
    p_value,
    points,
    with_notes,
)
from hans_eval.measures.differences import Difference, SetDifferences
from hans_eval.measures.figures import percent
from hans_eval.measures.measure_table import AUC, ECE, MEASURES, beside_headline

_LARGEST_CHANGES = 5
_SLIGHT_CHANGE = 0.01  # in the AUC, which scaling three logits moves a little
CORRECTED = (
    "Each interval is for that difference alone. By gold label and by group, p allows for the number of such "
    "comparisons (Holm), so it can be above 0.05 where the interval leaves out zero."
)
_SCOPE = {
    "mcnemar": "McNemar's paired test compares these two checkpoints, not their methods: seeds of one recipe "
    "usually differ by it too. To compare methods, give a folder of seeds for each.",
    "welch": "Welch's test across seeds compares the two methods on these very pairs.",
}


def signed_span(difference: Difference) -> str:
    return "too few to judge" if is_too_wide(difference.interval) else " to ".join(map(points, difference.interval))


def _set_heading(comparison: Contrast, name: str) -> str:
    scores = comparison.sides[0].by_set.get(name)
    return scores.data.heading if scores and scores.data.name == name else name


def set_table(
    comparison: Contrast, by_set: Mapping[str, SetDifferences], title: str, sides: Sequence[str] = ("Base", "Cand.")
) -> TableBlock:
    """`by_set` may also have parts of the comparison's sets."""
    sets = {name: scores.data for name, scores in comparison.sides[0].by_set.items()}
    rows = []
    for name, overall in by_set.items():
        data = sets.get(name)
        rows.append([f"{_set_heading(comparison, name)} ({overall.n:,})", "", "", "", "", ""])
        plain = "two-way" if overall.three_way or (data and data.merges_labels) else "accuracy"
        short_names = {THREE_WAY: "three-way", ACCURACY: plain}
        other_headline = [] if overall.headline_measure in short_names else [overall.headline_measure]
        for key in (*other_headline, *short_names, *beside_headline()):
            if difference := overall.by_measure.get(key):
                rows.append([f"  {short_names.get(key, MEASURES[key].title)}", *_figures(difference)])
    return TableBlock(title, [f"{title} (pairs), %", *sides, "Diff.", "95% interval", "p"], rows)


def _figures(difference: Difference) -> list[str]:
    shares = map(percent, (difference.baseline, difference.candidate))
    return [*shares, points(difference.delta), signed_span(difference), p_value(difference.p_value)]


def _may_be_a_shift(overall: SetDifferences) -> bool:
    accuracy_rose = overall.two_way.is_significant and overall.two_way.delta > 0
    ranking = overall.by_measure.get(AUC)
    return accuracy_rose and ranking is not None and ranking.interval[0] <= 0


def about_thresholds(comparison: Contrast) -> list[str]:
    """Whether a gain is more than a shift of the threshold."""
    if comparison.max_false_entailment is not None:
        old, new = (side.rule.threshold for side in (comparison.baseline, comparison.candidate))
        return [
            f"Each side is at its own threshold for at most {100 * comparison.max_false_entailment:g}% false "
            f"entailments: {old} and {new}. The figures are on the pairs that did not choose them."
        ]
    shifts = [_set_heading(comparison, name) for name, overall in comparison.by_set.items() if _may_be_a_shift(overall)]
    if not shifts:
        return []
    problem = f"On {', '.join(shifts)}, accuracy rose and the AUC did not clearly rise. A threshold may gain as much."
    return [Message(problem, "<max_false_entailment> compares each side at its own.")]


def about_confidence(comparison: Contrast) -> Iterator[str]:
    for name, overall in comparison.by_set.items():
        calibration, ranking = overall.by_measure.get(ECE), overall.by_measure.get(AUC)
        if not (calibration and ranking and calibration.is_significant):
            continue
        is_slight = abs(ranking.delta) < _SLIGHT_CHANGE
        if is_slight or not ranking.is_significant:
            ece, auc = (
                f"{percent(change.baseline)} to {percent(change.candidate)}" for change in (calibration, ranking)
            )
            where = f"On {_set_heading(comparison, name)}, the" if len(comparison.by_set) > 1 else "The"
            how = "hardly changed" if is_slight else "did not clearly change"
            yield f"{where} confidence changed (ECE {ece}), and the ranking {how} (AUC {auc})."


def _name_of(comparison: Contrast, key: str) -> str:
    group = comparison.baseline.figures[key].group if key in comparison.baseline.figures else ""
    return group if group in comparison.baseline.groups else key_name(comparison.baseline, key)


def difference_table(
    comparison: Contrast, title: str, corner: str, keys: Iterable[str], sides: Sequence[str] = ("Base", "Cand.")
) -> TableBlock:
    rows = []
    for key in keys:
        if difference := comparison.differences.get(key):
            rows.append([_name_of(comparison, key), *_figures(difference)])
    return TableBlock(title, [corner, *sides, "Diff.", "95% interval", "p"], rows)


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
    shown = {*comparison.baseline.grouping.summary_keys, *comparison.group_keys.values()} - {ACCURACY}
    keys = [key for key in comparison.regressions if key in shown]
    worse = [f"{_name_of(comparison, key)} ({points(differences[key].delta)})" for key in keys]
    some_are_unjudged = any(is_too_wide(difference.interval) for difference in differences.values())
    if not worse:
        parts = "gold label, heuristic or subcase" if comparison.baseline.grouping.heuristics else "gold label or group"
        regressions = f"No {parts} got significantly worse."
        if some_are_unjudged:
            regressions += " But some could not be judged, so a loss there would not show."
    elif comparison.main.headline.delta > 0:
        regressions = f"The overall gain hides regressions: {'; '.join(worse)}."
    else:
        regressions = f"Regressions: {'; '.join(worse)}."
    others = [(_set_heading(comparison, name), overall.headline) for name, overall in comparison.by_set.items()][1:]
    if fallen := [f"{name} ({points(headline.delta)})" for name, headline in others if headline.is_clearly_worse()]:
        regressions += f" These sets clearly fell: {', '.join(fallen)}."
    findings = [
        regressions,
        *about_thresholds(comparison),
        *about_confidence(comparison),
        *unseen_cost(comparison.sides),
    ]
    if comparison.test != "mcnemar" and some_are_unjudged:
        findings.append("Where there are too few to judge, more seeds would narrow the interval.")
    return [*findings, _SCOPE[comparison.test], CORRECTED]


def _group_blocks(comparison: Contrast, details: bool, of_set: str = "") -> Iterator[Block]:
    """Without details, those that changed most."""
    data, differences = comparison.baseline.data, comparison.differences
    keys = list(map(comparison.group_keys.__getitem__, comparison.baseline.groups_to_show))
    if not keys:
        return
    noun, measure = data.grouping.noun, comparison.baseline.figures[keys[0]].measure
    name = measure_name(data, measure)
    if details:
        corner = noun.capitalize() if data.grouping.heuristics else f"{name.capitalize()}, %"
        if of_set:
            corner = f"{of_set}, {measure_heading(data, measure).lower()}"
        yield difference_table(comparison, f"Differences by {noun}{of_set and f' of {of_set}'}", corner, keys)
    elif changed := [key for key in keys if differences[key].delta]:
        largest = sorted(changed, key=lambda key: -abs(differences[key].delta))[:_LARGEST_CHANGES]
        corner = "Largest changes" + ("" if name == "accuracy" else f", {measure_heading(data, measure).lower()}")
        yield difference_table(comparison, f"Largest changes by {noun}", corner, largest)


def comparison_document(comparison: Contrast, details: bool) -> Document:
    sides = (comparison.baseline, comparison.candidate)
    overall = comparison.main.headline
    data = comparison.baseline.data
    grouping = comparison.baseline.grouping
    by = "heuristic and gold label" if grouping.heuristics else "gold label"
    verdict = ("better" if overall.delta > 0 else "worse") if overall.is_significant else "not clearly different"
    headline = f"The candidate is {verdict}: {points(overall.delta)} points ({signed_span(overall)})"
    headline += f" of {measure_name(data, comparison.main.headline_measure)}"
    if len(comparison.by_set) > 1:
        headline += f" on {data.heading}"
    accuracy = measure_name(data).capitalize()
    headline += options_clause({"the baseline": sides[0], "the candidate": sides[1]}, comparison.max_false_entailment)
    blocks: list[Block] = [
        difference_table(comparison, f"Differences by {by}", f"{accuracy}, %", grouping.summary_keys),
        Text("Findings", _findings(comparison)),
        cell_chart(comparison, f"{accuracy} by {by}, %", ("baseline", "candidate")),
    ]
    if len(comparison.by_set) > 1 or len(comparison.main.by_measure) > 1:
        is_first = len(comparison.by_set) > 1 or comparison.main.headline_measure != ACCURACY
        blocks.insert(0 if is_first else 1, set_table(comparison, comparison.by_set, "By set"))
    if details and len(comparison.by_set) > 1:
        for name in comparison.by_set:
            blocks += _group_blocks(comparison.on_set(name), details, name)
    else:
        blocks += _group_blocks(comparison, details)
    base, candidate = (
        with_notes(side.name, {f"{len(side.runs)} seeds": side.runs, "mended": side.mended}) for side in sides
    )
    is_partial = any(side.partial for side in comparison.sides)
    title = f"{data_title(data, sides[0].chosen_groups, is_partial)}: baseline {base}, candidate {candidate}"
    return Document(title, headline, blocks, read_lines(comparison.sides))


def keyed_differences(comparison: Contrast, details: bool) -> dict[str, Difference]:
    """By the keys that a report on either side has."""
    system = comparison.sides[1]
    found: dict[str, Difference] = {}
    for name, overall in comparison.by_set.items():
        is_main = overall is comparison.main
        changes = {**(comparison.on_set(name).differences if is_main or details else {}), **overall.by_measure}
        is_the_set = is_main and not system.is_suite
        found |= {key if is_the_set else on_set(name, key): change for key, change in changes.items()}
    return found


def by_set_json(by_set: Mapping[str, SetDifferences]) -> dict[str, Any]:
    return {
        name: overall.as_json() | {"accuracy": overall.two_way, "interval": overall.two_way.interval}
        for name, overall in by_set.items()
    }


def difference_rows(differences: Mapping[str, Difference]) -> list[dict[str, Any]]:
    rows = []
    for key, (baseline, candidate, delta, (low, high), corrected, uncorrected) in differences.items():
        figures = {"baseline": baseline, "candidate": candidate, "delta": delta, "low": low, "high": high}
        rows.append({"key": key, **figures, "p_value": corrected, "uncorrected_p_value": uncorrected})
    return rows


def side_thresholds_json(comparison: Contrast) -> dict[str, Any]:
    thresholds = {"baseline": comparison.baseline.rule.threshold, "candidate": comparison.candidate.rule.threshold}
    return {} if comparison.max_false_entailment is None else {"thresholds": thresholds}


def comparison_json(comparison: Contrast, details: bool) -> dict[str, Any]:
    by_set = by_set_json(comparison.by_set)
    for name in by_set if details else ():
        by_set[name]["differences"] = comparison.on_set(name).differences
    sides = {"baseline": comparison.baseline, "candidate": comparison.candidate}
    return {
        "data": comparison.baseline.data.kind,
        "n": comparison.baseline.n,
        **{role: {"name": side.name, "runs": len(side.runs) or 1} for role, side in sides.items()},
        "read": {role: read_as_json(side.reading) for role, side in sides.items()},
        "test": comparison.test,
        "scope": _SCOPE[comparison.test],
        "differences": comparison.differences,
        "regressions": comparison.regressions,
        "sets": list(comparison.by_set),
        "by_set": by_set,
        "headline": comparison.main.headline,
        "headline_measure": comparison.main.headline_measure,
        **comparison.main.beside_headline,
        **side_thresholds_json(comparison),
        **({"three_way": comparison.main.three_way} if comparison.main.three_way else {}),
    }
