"""What a report on scores says."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hans_errors import HansError, Message
from hans_eval.analysis.diagnosis import Details, Diagnosis, Failure
from hans_eval.analysis.published import Standing
from hans_eval.analysis.scores import Scores
from hans_eval.data.pairs import CONTROL_PREFIX, LABEL_KEYS, OVERALL_KEYS, Grouping
from hans_eval.render.document import (
    Bar,
    Block,
    Chart,
    Document,
    Quotes,
    Table,
    Text,
    key_title,
    percent,
    span,
    with_interval,
)
from hans_eval.render.reading import origin_json, read_json, read_lines
from hans_eval.render.thresholds import control_json, control_table, threshold_blocks, thresholds_json, unseen_cost
from hans_eval.terminal import for_terminal

_DATA_TITLES = {
    "official": "HANS",
    "generated": "Generated HANS-style pairs (not the official set)",
    "custom": "Custom HANS-style pairs (not the official set)",
}
_GOLD_LEGEND = ("entailed: the shortcut is right", "not entailed: the shortcut is wrong")
_GROUPS_SHOWN = 15


def data_title(data: str, grouping: Grouping, chosen_groups: Sequence[str], partial: bool) -> str:
    title = _DATA_TITLES[data] if grouping.heuristics else "Your own pairs (not HANS)"
    only = f", ONLY {len(chosen_groups)} of {len(grouping.groups)} {grouping.noun}s" if chosen_groups else ""
    return title + only + (", PARTIAL" if partial else "")


def key_name(scores: Scores, key: str) -> str:
    return key if key in scores.grouping.names else key_title(key)


def _headline(scores: Scores) -> str:
    pairs = f"{'a sample of ' if scores.sampled else ''}{scores.n:,} pairs"
    accuracy, interval = percent(scores.metrics["accuracy"]), span(scores.intervals["accuracy"])
    if scores.runs:
        return f"Mean accuracy {accuracy}% (SD {100 * scores.std['accuracy']:.1f}, 95% interval {interval}) on {pairs}"
    return f"Accuracy {accuracy}% (95% interval {interval}) on {pairs}"


def _cell(scores: Scores, key: str) -> str:
    if key not in scores.metrics:
        return "no pairs"
    if scores.runs:
        return f"{percent(scores.metrics[key])} \u00b1{100 * scores.std[key]:.1f} ({span(scores.ranges[key])})"
    return with_interval(scores.metrics[key], scores.intervals[key])


def _cell_meaning(scores: Scores) -> str:
    return "Mean \u00b1SD (range)" if scores.runs else "Accuracy, %"


def _chart(scores: Scores, title: str, keys: list[str]) -> Chart:
    grouping = scores.grouping
    if not grouping.heuristics:
        return Chart(title, [Bar(key_name(scores, key), scores.metrics[key], scores.intervals[key]) for key in keys])
    bars = [
        Bar(
            key_name(scores, key), scores.metrics[key], scores.intervals[key], int(grouping.gold[grouping.keys[key][0]])
        )
        for key in keys
        if key in scores.metrics
    ]
    return Chart(title, bars, _GOLD_LEGEND, ("chance", 0.5))


def _by_heuristic(scores: Scores, diagnosis: Diagnosis) -> Iterator[Block]:
    if cells := scores.grouping.cells:
        yield _chart(scores, "Accuracy by heuristic, %", scores.grouping.cell_keys)
        rows = [[name.replace("_", " "), *(_cell(scores, key) for key in keys)] for name, keys in cells.items()]
        header = [_cell_meaning(scores), "Entailment", "Non-entailment"]
        yield Table("Accuracy by heuristic and gold label", header, rows, "lrr")
    if diagnosis.heuristics:
        yield Text("Which shortcuts it takes", [finding.sentence for finding in diagnosis.heuristics.values()])


def _by_group(scores: Scores, details: bool) -> Iterator[Block]:
    """For pairs that test no heuristic."""
    groups = [name for name in scores.grouping.groups if name in scores.metrics]
    shown = (
        groups
        if details or len(groups) <= _GROUPS_SHOWN
        else sorted(groups, key=scores.metrics.__getitem__)[:_GROUPS_SHOWN]
    )
    keys = [*(key for key in LABEL_KEYS if key in scores.metrics), *shown]
    title = "Accuracy by gold label" + (" and group" if groups else "")
    yield _chart(scores, f"{title}, %", keys)
    rows = [[key_name(scores, key), f"{scores.counts[key]:,}", _cell(scores, key)] for key in keys]
    yield Table(title, ["", "Pairs", _cell_meaning(scores)], rows, "lrr")
    if len(shown) < len(groups):
        yield Text(
            "Groups",
            [Message(f"Those are the weakest {len(shown)} of {len(groups)} groups.", "<details=True> shows all.")],
        )


def _context(scores: Scores, diagnosis: Diagnosis) -> Iterator[str]:
    yield from unseen_cost([scores])
    if scores.chosen_groups:
        yield f"The score covers only {', '.join(scores.chosen_groups)}, so it is not comparable with one on all pairs."
    for side, where in ((scores, ""), (scores.control, " in the control")):
        if side and side.truncated:
            yield f"The premises of {side.truncated:,} of {side.n:,} pairs{where} were cut to fit the model."
    if scores.runs:
        yield "The runs range from {}% to {}%.".format(*map(percent, scores.ranges["accuracy"]))
    shares = diagnosis.label_shares["accuracy"]
    yield "Top labels: " + ", ".join(f"{percent(share)}% {label}" for label, share in shares.items()) + "."
    if (overall := diagnosis.auc.get("overall")) is not None:
        yield f"AUC {overall:.3f}: how well P(entailment) ranks the pairs, whatever the threshold."
    if standing := diagnosis.standing:
        yield "McCoy et al. 2019: " + ", ".join(f"{n} {percent(v)}" for n, v in standing.paper_models.items()) + "."
        below, runs = standing.bert_runs_below, f"BERT runs ({span(standing.bert_range)}; McCoy, Min and Linzen 2020)"
        if scores.mended:
            yield f"A mended model has no rank among the {runs}, which were trained on MNLI alone."
        elif below is None:
            yield f"A score at {scores.rule} has no rank among the {runs}, which take the top label."
        elif standing.is_lower_bound:
            yield f"Clearly above {below} of {standing.bert_runs} {runs}."
        else:
            yield f"Above {below} of {standing.bert_runs} {runs}."


def _standing_chart(scores: Scores, standing: Standing) -> Chart:
    bars = [Bar(f"{name} (2019 paper)", accuracy) for name, accuracy in standing.paper_models.items()]
    bars += map(Bar, ("worst of 100 BERT runs", "best of 100 BERT runs"), standing.bert_range)
    bars.append(Bar("this model", scores.metrics["accuracy"], scores.intervals["accuracy"], 1))
    return Chart("Beside published models", sorted(bars, key=lambda bar: -bar.value), reference=("chance", 0.5))


def _hidden_by_mapping(diagnosis: Diagnosis) -> Iterator[Block]:
    shares, confidence = diagnosis.label_shares, diagnosis.confidence
    header = ["Top label, %", *shares["accuracy"], *(["conf."] if confidence else [])]
    rows = [
        [key_title(key), *map(percent, of_key.values()), *([percent(confidence[key])] if confidence else [])]
        for key, of_key in shares.items()
    ]
    title = "Top labels before the two-way mapping" + (", and their mean probability" if confidence else "")
    yield Table(title, header, rows, "l" + "r" * (len(header) - 1))
    if auc := diagnosis.auc:
        rows = [[name.replace("_", " "), f"{value:.3f}"] for name, value in auc.items()]
        yield Table("How well P(entailment) separates the labels", ["Pairs", "AUC"], rows, "lr")


def _caption(failure: Failure) -> str:
    probabilities = ", ".join(f"{percent(value)}% {label}" for label, value in (failure.probabilities or {}).items())
    return f"{failure.pair_id}: {failure.gold_label}, but predicted {failure.predicted}" + (
        f" ({probabilities})" if probabilities else ""
    )


def _details(scores: Scores, diagnosis: Diagnosis, details: Details) -> Iterator[Block]:
    if scores.runs:
        yield Table(
            "Each run", ["Run", "Accuracy, %"], [[run.name, _cell(run, "accuracy")] for run in scores.runs], "lr"
        )
    for name, failures in list(details.failures.items())[:4]:
        yield Quotes(
            f"Failing pairs of {key_name(scores, name)}", [(_caption(f), f.premise, f.hypothesis) for f in failures]
        )
    yield from _hidden_by_mapping(diagnosis)
    if scores.grouping.heuristics:
        present = [name for name in scores.grouping.groups if name in scores.metrics]
        yield _chart(scores, "Accuracy by subcase, %", present)
        rows = [[name, _cell(scores, name)] for name in present]
        yield Table("Accuracy by subcase", ["Subcase", _cell_meaning(scores)], rows, "lr")
    if rows := [[name, details.template_groups[name], percent(value)] for name, value in details.templates.items()]:
        yield Table("Accuracy by template", ["Template", "Subcase", "Accuracy, %"], rows, "llr")
    if scores.speedups is not None:
        yield Text("Speed-ups", [f"Speed-ups in use: {', '.join(scores.speedups) or 'none'}."])
    if details.left_out:
        yield Text("Left out", [details.left_out])


def score_document(scores: Scores, diagnosis: Diagnosis, details: Details | None) -> Document:
    is_hans_style = bool(scores.grouping.heuristics)
    blocks = list(_by_heuristic(scores, diagnosis) if is_hans_style else _by_group(scores, bool(details)))
    if is_hans_style and (weakest := list(filter(scores.is_clearly_weak, scores.weakest_groups(3)))):
        rows = [[name, percent(scores.metrics[name]), scores.grouping.explanations.get(name, "")] for name in weakest]
        blocks.append(Table("Weakest subcases", ["Weakest subcases", "%", "Construction"], rows, "lrl", in_paper=False))
    if scores.control:
        blocks.append(control_table(scores, scores.control))
    if diagnosis.thresholds:
        blocks += threshold_blocks(scores, diagnosis.thresholds)
    blocks.append(Text("In context", list(_context(scores, diagnosis))))
    if diagnosis.standing and diagnosis.standing.bert_runs_below is not None:
        blocks.append(_standing_chart(scores, diagnosis.standing))
    if details:
        blocks += _details(scores, diagnosis, details)
    title = f"{data_title(scores.data, scores.grouping, scores.chosen_groups, scores.partial)}: {scores.name}"
    title += " (MENDED on HANS's constructions)" * scores.mended
    return Document(title, _headline(scores), blocks, scores.warnings, str(scores.signature), read_lines([scores]))


def score_rows(scores: Scores, templates: Mapping[str, float]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for key, value in scores.metrics.items():
        low, high = scores.intervals[key]
        rows.append({"key": key, "accuracy": value, "low": low, "high": high, "n": scores.counts[key]})
        if scores.runs:
            rows[-1] |= dict(zip(("std", "min", "max"), (scores.std[key], *scores.ranges[key])))
    if scores.control:
        rows += [
            row | {"key": CONTROL_PREFIX + row["key"]}
            for row in score_rows(scores.control, {})
            if row["key"] in OVERALL_KEYS
        ]
    return rows + [{"key": name, "accuracy": value} for name, value in templates.items()]


def score_json(scores: Scores, diagnosis: Diagnosis, details: Details | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        "signature": str(scores.signature),
        "warnings": list(scores.warnings),
        **{name: getattr(scores, name) for name in ("name", "data", "n", "partial")},
        "assumed_order": scores.reading.assumed_order,
        "read": read_json(scores.reading),
        "metrics": dict(scores.metrics),
        "intervals": {key: list(interval) for key, interval in scores.intervals.items()},
        "heuristics": {name: finding._asdict() for name, finding in diagnosis.heuristics.items()},
        "label_shares": diagnosis.label_shares,
    }
    for caveat in unseen_cost([scores]):
        result["caveat"] = caveat
    if scores.origin:
        result["read"]["data"] = origin_json(scores.origin)
    if scores.chosen_groups:
        result["subcases"] = list(scores.chosen_groups)
    if scores.mended:
        result["mended"] = True
    if scores.truncated:
        result["truncated"] = scores.truncated
    if control := scores.control:
        result["control"] = control_json(control) | ({"truncated": control.truncated} if control.truncated else {})
        result["read"] |= {"control": origin_json(control.origin)} if control.origin else {}
    if diagnosis.thresholds:
        result["thresholds"] = thresholds_json(scores, diagnosis.thresholds)
    if diagnosis.confidence:
        result |= {"confidence": diagnosis.confidence, "auc": diagnosis.auc}
    if standing := diagnosis.standing:
        result["standing"] = {
            name: getattr(standing, name) for name in ("paper_models", "bert_runs_below", "bert_runs")
        }
    if scores.runs:
        result["std"] = dict(scores.std)
        result["range"] = {key: list(extremes) for key, extremes in scores.ranges.items()}
        result["runs"] = [
            {"name": r.name, "signature": str(r.signature), "metrics": r.metrics, "read": read_json(r.reading)}
            for r in scores.runs
        ]
    if details and scores.speedups is not None:
        result["speedups"] = list(scores.speedups)
    if details and details.left_out:
        result["warnings"].append(details.left_out)
    elif details:
        result["templates"] = dict(details.templates)
        result["failures"] = [
            failure._asdict() | {"probabilities": failure.probabilities}
            for of_group in details.failures.values()
            for failure in of_group
        ]
    return result


def official_text(scores: Scores, templates: Mapping[str, float]) -> str:
    """The output of the HANS authors' script, for programs that parse it."""
    metrics, cells = scores.metrics, scores.grouping.cells
    if not cells:
        raise HansError(
            "The official format is for HANS's subcases, which these pairs lack.", fix="Choose another <format>."
        )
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
