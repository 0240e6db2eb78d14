"""A report on scores for programs: JSON, CSV and the HANS authors' format."""

from collections.abc import Mapping
from typing import Any

from hans_errors import HansError
from hans_eval.commands.score.baseline_report import baselines_json
from hans_eval.commands.score.diagnosis import Details, Diagnosis, Failure, lack_of_text
from hans_eval.commands.score.reply_report import replies_json
from hans_eval.commands.score.three_way_report import three_way_json
from hans_eval.commands.score.threshold_report import control_json, controls_json, thresholds_json, unseen_cost
from hans_eval.commands.score.twin_report import twins_json
from hans_eval.commands.score.twin_scores import twin_scores
from hans_eval.common.terminal import for_terminal
from hans_eval.data.result_keys import BALANCED, LABEL_KEYS, THREE_WAY, of_group
from hans_eval.formats.citations import citations
from hans_eval.formats.what_was_read import origin_json, read_as_json
from hans_eval.measures.calibration import reliability
from hans_eval.measures.figures import Figure
from hans_eval.measures.measure_table import CONSISTENCY, ECE, beside_headline
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.signature import sign
from hans_eval.measures.system_scores import SetSummary, SystemScores
from hans_eval.measures.text_slices import text_figures


def figure_rows(system: SystemScores, details: bool) -> list[dict[str, Any]]:
    """The column accuracy holds every measure's value."""

    def of_text(scores: Scores) -> Mapping[str, Figure]:
        return text_figures(scores) if details and not lack_of_text(scores.sources[0]) else {}

    rows = []
    for key, figure in system.figures(of_text).items():
        low, high = figure.interval or (None, None)
        row = {"key": key, "accuracy": figure.value, "low": low, "high": high, "n": figure.n}
        row |= dict(zip(("std", "min", "max"), (figure.std, *figure.range))) if figure.range else {}
        row |= {"threshold": system.chosen_threshold.threshold} if system.chosen_threshold else {}
        rows.append(row | {"set": figure.set_name, "group": figure.group, "measure": figure.measure})
    return rows


def _failure_json(failure: Failure) -> dict[str, Any]:
    """Only a probe has a source."""
    return {name: value for name, value in failure._asdict().items() if name != "source" or value is not None}


def figures_by_group(scores: Scores) -> dict[str, Any]:
    measures = (*LABEL_KEYS, BALANCED, *([THREE_WAY] if scores.three_way else ()))
    return {
        name: {"n": scores.figures[name].n} | {key: scores.value(of_group(name, key)) for key in measures}
        for name in scores.groups
    }


def _groups_json(scores: Scores) -> dict[str, Any]:
    """Of a set without HANS's subcases."""
    consistency = {CONSISTENCY: scores.value(CONSISTENCY)} if CONSISTENCY in scores.figures else {}
    return {BALANCED: scores.value(BALANCED), "groups": figures_by_group(scores), **consistency}


def _measure_intervals(scores: Scores) -> dict[str, Any]:
    figures = {key: scores.figures.get(key) for key in beside_headline()}
    return {f"{key}_interval": figure.interval for key, figure in figures.items() if figure and figure.interval}


def _set_json(scores: Scores) -> dict[str, Any]:
    summary = (
        SetSummary.of(scores).as_json() | three_way_json(scores) | baselines_json(scores) | _measure_intervals(scores)
    )
    del summary["difference"]
    more = {"metrics": scores.metrics, "intervals": scores.intervals, "signature": str(sign(scores.sources))}
    return (
        summary | more | {"data": scores.data.kind, "partial": scores.partial, "training_data": scores.is_training_data}
    )


def _other_sets_json(system: SystemScores) -> dict[str, Any]:
    result: dict[str, Any] = {}
    if control := next(iter(system.controls.values()), None):
        result |= {"control": control_json(control) | control.long_pairs, "controls": controls_json(system)}
    if len(system.by_set) > 1:
        result["by_set"] = {name: _set_json(scores) for name, scores in system.by_set.items()}
    return result


def _read_json(system: SystemScores) -> dict[str, Any]:
    origins = {
        "data": system.main.data.origin,
        "control": next((control.data.origin for control in system.controls.values()), None),
    }
    return read_as_json(system.main.reading) | {role: origin_json(origin) for role, origin in origins.items() if origin}


def _seeds_json(system: SystemScores) -> dict[str, Any]:
    scores = system.main
    runs = [
        {
            "name": seed.name,
            "signature": str(seed.signature),
            "metrics": seed.main.metrics,
            "read": read_as_json(seed.main.reading),
        }
        for seed in system.seeds
    ]
    ranges = {key: figure.range for key, figure in scores.result_keys.items()}
    return {"std": scores.std, "range": ranges, "runs": runs}


def _details_json(scores: Scores, details: Details) -> dict[str, Any]:
    speedups = None if scores.runs else scores.sources[0].speedups
    result: dict[str, Any] = {} if speedups is None else {"speedups": speedups}
    if ECE in scores.figures:
        result["reliability"] = reliability(scores.sources)
    if details.left_out:
        return result | {"warnings": [details.left_out]}
    slices = [
        {"feature": feature, "band": band, "gold_label": label, "key": figure.group, "measure": figure.measure}
        | {"n": figure.n, "accuracy": figure.value, "interval": figure.interval}
        for (feature, band, label), figure in details.slices.items()
    ]
    failures = [_failure_json(failure) for of_group in details.failures.values() for failure in of_group]
    return result | {"causes": details.causes, "templates": details.templates, "failures": failures, "slices": slices}


def score_json(system: SystemScores, diagnosis: Diagnosis, details: Details | None) -> dict[str, Any]:
    scores = system.main
    twins = twin_scores(scores)
    standing = diagnosis.standing
    result: dict[str, Any] = {
        "name": scores.name,
        "data": scores.data.kind,
        "n": scores.n,
        "partial": system.partial,
        "assumed_order": scores.reading.assumed_order,
        "read": _read_json(system),
        "headline": scores.headline.value,
        "headline_measure": scores.headline.measure,
        "metrics": scores.metrics,
        "intervals": scores.intervals,
        "heuristics": diagnosis.heuristics,
        "label_shares": diagnosis.label_shares,
        **three_way_json(scores),
        **baselines_json(scores),
        **({} if scores.grouping.heuristics else _groups_json(scores)),
        **(twins_json(twins) if twins else {}),
        **scores.long_pairs,
        **_other_sets_json(system),
        **replies_json(scores),
    }
    optional = {
        "caveat": next(iter(unseen_cost([system])), None),
        "subcases": scores.chosen_groups,
        "mended": scores.mended,
        "training_data": scores.is_training_data,
        "citations": len(system.by_set) > 1 and list(citations(on_set.data for on_set in system.by_set.values())),
        "versions": scores.versions,
        "chosen_threshold": system.chosen_threshold,
        "thresholds": thresholds_json(system, diagnosis.thresholds),
        "confidence": diagnosis.confidence,
        **diagnosis.beside_headline,
        **_measure_intervals(scores),
        "standing": standing
        and {name: getattr(standing, name) for name in ("paper_models", "bert_runs_below", "bert_runs")},
    }
    result |= {name: value for name, value in optional.items() if value}
    return result | (_seeds_json(system) if scores.runs else {}) | (_details_json(scores, details) if details else {})


def official_text(scores: Scores, templates: Mapping[str, float]) -> str:
    """The output of the HANS authors' script, for programs that parse it."""
    metrics = scores.metrics
    cells = scores.grouping.cells
    if not cells:
        problem = "The official format is for HANS's subcases, which these pairs lack."
        raise HansError(problem, fix="Choose another <format>.")
    sections: dict[str, Mapping[str, float | None]] = {
        "Heuristic entailed": {name: metrics.get(keys[0]) for name, keys in cells.items()},
        "Heuristic non-entailed": {name: metrics.get(keys[1]) for name, keys in cells.items()},
        "Subcase": {name: metrics.get(name) for name in scores.grouping.names},
        "Template": templates,
    }
    return "\n".join(
        f"{title} results:\n"
        + "".join(f"{for_terminal(name)}: {value}\n" for name, value in values.items() if value is not None)
        for title, values in sections.items()
    )
