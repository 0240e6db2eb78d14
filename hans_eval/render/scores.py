"""What a report on scores says."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hans_errors import HansError, Message
from hans_eval.analysis.diagnosis import Details, Diagnosis, Failure
from hans_eval.analysis.published import Standing
from hans_eval.analysis.scores import Scores
from hans_eval.data.pairs import Grouping
from hans_eval.data.result_keys import CONTROL_PREFIX, LABEL_KEYS
from hans_eval.render.causes import cause_blocks
from hans_eval.render.document import Bar, Block, Chart, Document, Quotes, TableBlock, Text
from hans_eval.render.given_options import options_clause
from hans_eval.render.probe_scores import twin_blocks, twins_headline, twins_json, twins_rows
from hans_eval.render.replies import replies_json, reply_lines
from hans_eval.render.three_way import accuracy_name, three_way_blocks, three_way_json, three_way_rows
from hans_eval.render.thresholds import (
    chosen_threshold_block,
    control_json,
    control_table,
    controls_json,
    threshold_blocks,
    thresholds_json,
    unseen_cost,
)
from hans_eval.render.what_was_read import origin_json, read_as_json, read_lines
from hans_eval.render.wording import key_title, percent, span, with_interval
from hans_eval.terminal import for_terminal

_DATA_TITLES = {
    "official": "HANS",
    "generated": "Generated HANS-style pairs (not the official set)",
    "custom": "Custom HANS-style pairs (not the official set)",
}
_GOLD_LEGEND = ("entailed: the shortcut is right", "not entailed: the shortcut is wrong")
_GROUPS_SHOWN = 15
_MIN_PAIRS_TO_JUDGE = 10


def data_title(data: str, grouping: Grouping, chosen_groups: Sequence[str], partial: bool) -> str:
    title = _DATA_TITLES[data] if grouping.heuristics else "Your own pairs (not HANS)"
    of_all = f" of {len(grouping.groups)}" * (len(grouping.groups) > len(chosen_groups))  # a saved run knows no others
    only = f", ONLY {len(chosen_groups)}{of_all} {grouping.noun}s" if chosen_groups else ""
    return title + only + (", PARTIAL" if partial else "")


def key_name(scores: Scores, key: str) -> str:
    return key if key in scores.grouping.names else key_title(key)


def _headline(scores: Scores) -> str:
    pairs = f"{'a sample of ' if scores.sampled else ''}{scores.n:,} pairs"
    if scores.twins:
        return f"{twins_headline(scores.twins)} in {pairs}" + ", as the mean of the runs" * bool(scores.runs)
    accuracy = percent(scores.metrics["accuracy"])
    interval = span(scores.intervals["accuracy"])
    spread = f"SD {100 * scores.std['accuracy']:.1f}, " if scores.runs else ""
    figures = f"{accuracy_name(scores).lower()} {accuracy}% ({spread}95% interval {interval})"
    if scores.three_way:
        figures = f"three-way accuracy {percent(scores.three_way.accuracy)}%, {figures}"
    return f"Mean {figures} on {pairs}" if scores.runs else f"{figures[0].upper()}{figures[1:]} on {pairs}"


def _cell(scores: Scores, key: str) -> str:
    if key not in scores.metrics:
        return "no pairs"
    if scores.runs:
        return f"{percent(scores.metrics[key])} \u00b1{100 * scores.std[key]:.1f} ({span(scores.ranges[key])})"
    if scores.counts[key] < _MIN_PAIRS_TO_JUDGE and key in scores.groups:
        return f"{percent(scores.metrics[key])} (too few to judge)"
    return with_interval(scores.metrics[key], scores.intervals[key])


def _cell_meaning(scores: Scores) -> str:
    meaning = "Mean \u00b1SD (range)" if scores.runs else "Accuracy, %"
    return f"Two-way {meaning[0].lower()}{meaning[1:]}" if scores.has_three_gold_labels else meaning


def _chart(scores: Scores, title: str, keys: list[str]) -> Chart:
    grouping = scores.grouping
    bars = []
    for key in filter(scores.metrics.__contains__, keys):
        series = int(grouping.gold[grouping.keys[key][0]]) if grouping.heuristics else 0
        bars.append(Bar(key_name(scores, key), scores.metrics[key], scores.intervals[key], series))
    return Chart(title, bars, _GOLD_LEGEND, ("chance", 0.5)) if grouping.heuristics else Chart(title, bars)


def _by_heuristic(scores: Scores, diagnosis: Diagnosis) -> Iterator[Block]:
    if cells := scores.grouping.cells:
        yield _chart(scores, "Accuracy by heuristic, %", scores.grouping.cell_keys)
        rows = [[name.replace("_", " "), *(_cell(scores, key) for key in keys)] for name, keys in cells.items()]
        header = [_cell_meaning(scores), "Entailment", "Non-entailment"]
        yield TableBlock("Accuracy by heuristic and gold label", header, rows)
    if diagnosis.heuristics:
        yield Text("Which shortcuts it takes", [finding.sentence for finding in diagnosis.heuristics.values()])


def _by_group(scores: Scores, details: bool) -> Iterator[Block]:
    """For pairs that test no heuristic."""
    groups = shown = scores.groups
    if len(groups) > _GROUPS_SHOWN and not details:
        shown = sorted(groups, key=scores.metrics.__getitem__)[:_GROUPS_SHOWN]
    keys = [*(key for key in LABEL_KEYS if key in scores.metrics), *shown]
    title = f"{accuracy_name(scores)} by gold label" + (" and group" if groups else "")
    yield _chart(scores, f"{title}, %", keys)
    rows = [[key_name(scores, key), f"{scores.counts[key]:,}", _cell(scores, key)] for key in keys]
    yield TableBlock(title, ["", "Pairs", _cell_meaning(scores)], rows)
    if (balanced := scores.by_gold_label["accuracy"].balanced_accuracy) is not None:
        meaning = "the mean of the accuracies on entailed and on non-entailed pairs"
        yield Text("Balanced accuracy", [f"Balanced accuracy {percent(balanced)}%: {meaning}."])
    if any(scores.by_gold_label[name].balanced_accuracy is not None for name in shown):
        shares = {name: scores.by_gold_label[name] for name in shown}
        rows = [[name, *("-" if share is None else percent(share) for share in own)] for name, own in shares.items()]
        yield TableBlock("Groups by gold label", ["By gold label, %", "Entailment", "Non-entailment", "Balanced"], rows)
    if len(shown) < len(groups):
        note = f"Those are the weakest {len(shown)} of {len(groups)} groups."
        yield Text("Groups", [Message(note, "<details=True> shows all.")])


def _context_lines(scores: Scores, diagnosis: Diagnosis) -> Iterator[str]:
    yield from unseen_cost([scores])
    if scores.chosen_groups:
        yield f"The score covers only {', '.join(scores.chosen_groups)}, so it is not comparable with one on all pairs."
    for side, where in ((scores, ""), *((control, " in the control") for control in scores.controls)):
        if side.truncated:
            yield f"The premises of {side.truncated:,} of {side.n:,} pairs{where} were cut to fit the model."
        if side.chunked:
            yield f"The premises of {side.chunked:,} of {side.n:,} pairs{where} were read in overlapping windows."
    if scores.runs:
        yield "The runs range from {}% to {}%.".format(*map(percent, scores.ranges["accuracy"]))
    shares = diagnosis.label_shares["accuracy"]
    yield "Top labels: " + ", ".join(f"{percent(share)}% {label}" for label, share in shares.items()) + "."
    if (overall := diagnosis.auc.get("overall")) is not None:
        yield f"AUC {overall:.3f}: how well P(entailment) ranks the pairs, whatever the threshold."
    if standing := diagnosis.standing:
        yield "McCoy et al. 2019: " + ", ".join(f"{n} {percent(v)}" for n, v in standing.paper_models.items()) + "."
        below = standing.bert_runs_below
        runs = f"BERT runs ({span(standing.bert_range)}; McCoy, Min and Linzen 2020)"
        if scores.mended:
            yield f"A mended model has no rank among the {runs}, which were trained on MNLI alone."
        elif below is None:
            yield f"A score at {scores.rule} has no rank among the {runs}, which take the top label."
        elif not below:
            yield f"Not {'clearly ' * standing.is_lower_bound}above any of the {standing.bert_runs} {runs}."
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
    shares = diagnosis.label_shares
    confidence = diagnosis.confidence
    header = ["Top label, %", *shares["accuracy"], *(["conf."] if confidence else [])]
    rows = [
        [key_title(key), *map(percent, of_key.values()), *([percent(confidence[key])] if confidence else [])]
        for key, of_key in shares.items()
    ]
    title = "Top labels before the two-way mapping" + (", and their mean probability" if confidence else "")
    yield TableBlock(title, header, rows)
    if auc := diagnosis.auc:
        rows = [[name.replace("_", " "), f"{value:.3f}"] for name, value in auc.items()]
        yield TableBlock("How well P(entailment) separates the labels", ["Pairs", "AUC"], rows)


def _caption(failure: Failure) -> str:
    probabilities = ", ".join(f"{percent(value)}% {label}" for label, value in (failure.probabilities or {}).items())
    mistake = f"{failure.source or failure.pair_id}: {failure.gold_label}, but predicted {failure.predicted}"
    return f"{mistake} ({probabilities})" if probabilities else mistake


def _details(scores: Scores, diagnosis: Diagnosis, details: Details) -> Iterator[Block]:
    if scores.runs:
        yield TableBlock(
            "Each run", ["Run", "Accuracy, %"], [[run.name, _cell(run, "accuracy")] for run in scores.runs]
        )
    if details.failures:
        yield from cause_blocks(scores, details.causes)
    for name, failures in list(details.failures.items())[:4]:
        quoted = [(_caption(failure), failure.premise, failure.hypothesis) for failure in failures]
        yield Quotes(f"Failing pairs of {key_name(scores, name)}", quoted)
    yield from _hidden_by_mapping(diagnosis)
    if scores.grouping.heuristics:
        yield _chart(scores, "Accuracy by subcase, %", scores.groups)
        rows = [[name, _cell(scores, name)] for name in scores.groups]
        yield TableBlock("Accuracy by subcase", ["Subcase", _cell_meaning(scores)], rows)
    if rows := [[name, details.template_groups[name], percent(value)] for name, value in details.templates.items()]:
        yield TableBlock("Accuracy by template", ["Template", "Subcase", "Accuracy, %"], rows, text_columns=(0, 1))
    if scores.speedups is not None:
        yield Text("Speed-ups", [f"Speed-ups in use: {', '.join(scores.speedups) or 'none'}."])
    if details.left_out:
        yield Text("Left out", [details.left_out])


def score_document(scores: Scores, diagnosis: Diagnosis, details: Details | None) -> Document:
    is_hans_style = bool(scores.grouping.heuristics)
    if scores.twins:
        blocks = list(twin_blocks(scores.twins))
    else:
        blocks = list(_by_heuristic(scores, diagnosis) if is_hans_style else _by_group(scores, bool(details)))
    if is_hans_style and (weakest := list(filter(scores.is_clearly_weak, scores.weakest_groups(3)))):
        rows = [[name, percent(scores.metrics[name]), scores.grouping.explanations.get(name, "")] for name in weakest]
        header = ["Weakest subcases", "%", "Construction"]
        blocks.append(TableBlock(header[0], header, rows, text_columns=(0, 2), in_paper=False))
    blocks += three_way_blocks(scores)
    if scores.control:
        blocks.append(control_table(scores))
    for control in scores.controls:
        blocks += three_way_blocks(control, " of " + (control.set_name if scores.controls[1:] else "the control"))
    if about_replies := list(reply_lines(scores)):
        blocks.insert(0, Text("The replies", about_replies))
    if diagnosis.chosen_threshold:
        blocks.insert(0, chosen_threshold_block(diagnosis.chosen_threshold))
    if diagnosis.thresholds:
        blocks += threshold_blocks(scores, diagnosis.thresholds)
    blocks.append(Text("In context", list(_context_lines(scores, diagnosis))))
    if diagnosis.standing and diagnosis.standing.bert_runs_below is not None:
        blocks.append(_standing_chart(scores, diagnosis.standing))
    if details:
        blocks += _details(scores, diagnosis, details)
    title = f"{data_title(scores.data, scores.grouping, scores.chosen_groups, scores.partial)}: {scores.name}"
    material = "HANS's constructions" if scores.saw_templates else "probes from real text"
    title += f" (MENDED on {material})" if scores.mended else ""
    return Document(title, _headline(scores) + options_clause({scores.name: scores}), blocks, read_lines([scores]))


def score_rows(scores: Scores, templates: Mapping[str, float]) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for key, value in scores.metrics.items():
        low, high = scores.intervals[key]
        rows.append({"key": key, "accuracy": value, "low": low, "high": high, "n": scores.counts[key]})
        if scores.runs:
            rows[-1] |= dict(zip(("std", "min", "max"), (scores.std[key], *scores.ranges[key])))
    rows += three_way_rows(scores) + (twins_rows(scores.twins) if scores.twins else [])
    if scores.control:
        overall = [row for row in score_rows(scores.control, {}) if row["key"] not in scores.control.groups]
        rows += [row | {"key": CONTROL_PREFIX + row["key"]} for row in overall]
    return rows + [{"key": name, "accuracy": value} for name, value in templates.items()]


def _long_pairs_json(scores: Scores) -> dict[str, int]:
    return {name: count for name, count in (("truncated", scores.truncated), ("chunked", scores.chunked)) if count}


def _failure_json(failure: Failure) -> dict[str, Any]:
    """Only a probe has a source."""
    return {name: value for name, value in failure._asdict().items() if name != "source" or value is not None}


def score_json(scores: Scores, diagnosis: Diagnosis, details: Details | None) -> dict[str, Any]:
    result: dict[str, Any] = {
        **{name: getattr(scores, name) for name in ("name", "data", "n", "partial")},
        "assumed_order": scores.reading.assumed_order,
        "read": read_as_json(scores.reading),
        "metrics": scores.metrics,
        "intervals": scores.intervals,
        "heuristics": diagnosis.heuristics,
        "label_shares": diagnosis.label_shares,
        **three_way_json(scores),
    }
    if scores.by_gold_label:
        result["balanced_accuracy"] = scores.by_gold_label["accuracy"].balanced_accuracy
        result["groups"] = {
            name: {"n": scores.counts[name], **scores.by_gold_label[name]._asdict()} for name in scores.groups
        }
    for caveat in unseen_cost([scores]):
        result["caveat"] = caveat
    if scores.origin:
        result["read"]["data"] = origin_json(scores.origin)
    if scores.chosen_groups:
        result["subcases"] = scores.chosen_groups
    if scores.mended:
        result["mended"] = True
    result |= _long_pairs_json(scores) | (twins_json(scores.twins) if scores.twins else {})
    if control := scores.control:
        result["control"] = control_json(control) | _long_pairs_json(control)
        result["read"] |= {"control": origin_json(control.origin)} if control.origin else {}
    if scores.controls:
        result["controls"] = controls_json(scores)
    result |= replies_json(scores)
    if scores.versions:
        result["versions"] = scores.versions
    if diagnosis.chosen_threshold:
        result["chosen_threshold"] = diagnosis.chosen_threshold
    if diagnosis.thresholds:
        result["thresholds"] = thresholds_json(scores, diagnosis.thresholds)
    if diagnosis.confidence:
        result |= {"confidence": diagnosis.confidence, "auc": diagnosis.auc}
    elif diagnosis.auc:
        result["auc"] = diagnosis.auc
    if standing := diagnosis.standing:
        fields = ("paper_models", "bert_runs_below", "bert_runs")
        result["standing"] = {name: getattr(standing, name) for name in fields}
    if scores.runs:
        result["std"] = scores.std
        result["range"] = scores.ranges
        result["runs"] = [
            {"name": r.name, "signature": str(r.signature), "metrics": r.metrics, "read": read_as_json(r.reading)}
            for r in scores.runs
        ]
    if details and scores.speedups is not None:
        result["speedups"] = scores.speedups
    if details and details.left_out:
        result["warnings"] = [details.left_out]
    elif details:
        result["causes"] = details.causes
        result["templates"] = details.templates
        result["failures"] = [_failure_json(failure) for of_group in details.failures.values() for failure in of_group]
    return result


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
