"""What a `Report` says."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from hans_eval.analysis import diagnosis
from hans_eval.analysis.published import BERT_RUN_ACCURACY, PAPER_ACCURACY
from hans_eval.data.constructions import EXPLANATIONS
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
from hans_scoring import CELLS, GROUPS, HEURISTICS, SUBCASE_GOLD, SUBCASES, tally

if TYPE_CHECKING:
    from hans_eval.analysis.report import Report

_DATA_TITLES = {
    "official": "HANS",
    "generated": "Generated HANS-style pairs (not the official set)",
    "custom": "Custom HANS-style pairs (not the official set)",
}
_GOLD_LEGEND = ("entailed: the shortcut is right", "not entailed: the shortcut is wrong")


def data_title(report: Report) -> str:
    return _DATA_TITLES[report.data] + (", PARTIAL" if report.partial else "")


def _headline(report: Report) -> str:
    sampled = report._outcomes[0].sample is not None
    pairs = f"{'a sample of ' if sampled else ''}{report.n:,} pairs"
    accuracy, interval = percent(report.metrics["accuracy"]), span(report.intervals["accuracy"])
    if report.runs:
        return f"Mean accuracy {accuracy}% (SD {100 * report.std['accuracy']:.1f}, 95% interval {interval}) on {pairs}"
    return f"Accuracy {accuracy}% (95% interval {interval}) on {pairs}"


def _cell(report: Report, key: str) -> str:
    if key not in report.metrics:
        return "no pairs"
    if report.runs:
        return f"{percent(report.metrics[key])} \u00b1{100 * report.std[key]:.1f} ({span(report._range(key))})"
    return with_interval(report.metrics[key], report.intervals[key])


def _cell_meaning(report: Report) -> str:
    return "Mean \u00b1SD (range)" if report.runs else "Accuracy, %"


def _heuristic_table(report: Report) -> Table:
    rows = [
        [h.replace("_", " "), _cell(report, f"{h}_entailment"), _cell(report, f"{h}_non_entailment")]
        for h in HEURISTICS
    ]
    return Table(
        "Accuracy by heuristic and gold label", [_cell_meaning(report), "Entailment", "Non-entailment"], rows, "lrr"
    )


def _chart(report: Report, title: str, labels: dict[str, str]) -> Chart:
    bars = [
        Bar(label, report.metrics[key], report.intervals[key], int(SUBCASE_GOLD[GROUPS[key][0]]))
        for key, label in labels.items()
        if key in report.metrics
    ]
    return Chart(title, bars, _GOLD_LEGEND, ("chance", 0.5))


def _context(report: Report) -> Iterator[str]:
    outcomes = report._outcomes
    if report.runs:
        yield "The runs range from {}% to {}%.".format(*map(percent, report._range("accuracy")))
    shares = diagnosis.label_shares(outcomes)["accuracy"]
    yield "Top labels: " + ", ".join(f"{percent(share)}% {label}" for label, share in shares.items()) + "."
    if (overall := diagnosis.auc(outcomes).get("overall")) is not None:
        yield f"AUC {overall:.3f}: real learning raises it, a moved threshold does not."
    if report._is_comparable_with_published:
        yield "McCoy et al. 2019: " + ", ".join(f"{n} {percent(v)}" for n, v in PAPER_ACCURACY.items()) + "."
        below = diagnosis.standing(report.metrics["accuracy"])["bert_runs_below"]
        spread = span((BERT_RUN_ACCURACY[0], BERT_RUN_ACCURACY[-1]))
        yield f"Above {below} of 100 BERT runs ({spread}; McCoy, Min and Linzen 2020)."
    if any(outcome.assumed_order for outcome in outcomes):
        yield f"No ids were given, so the {report.data} order of the pairs was assumed."


def _standing_chart(report: Report) -> Chart:
    bars = [Bar(f"{name} (2019 paper)", accuracy) for name, accuracy in PAPER_ACCURACY.items()]
    bars += [Bar("worst of 100 BERT runs", BERT_RUN_ACCURACY[0]), Bar("best of 100 BERT runs", BERT_RUN_ACCURACY[-1])]
    bars.append(Bar("this model", report.metrics["accuracy"], report.intervals["accuracy"], 1))
    return Chart("Beside published models", sorted(bars, key=lambda bar: -bar.value), reference=("chance", 0.5))


def _hidden_by_mapping(report: Report) -> Iterator[Block]:
    shares, confidence = diagnosis.label_shares(report._outcomes), diagnosis.confidence(report._outcomes)
    header = ["Top label, %", *shares["accuracy"], *(["conf."] if confidence else [])]
    rows = [
        [key_title(key), *map(percent, of_key.values()), *([percent(confidence[key])] if confidence else [])]
        for key, of_key in shares.items()
    ]
    title = "Top labels before the two-way mapping" + (", and their mean probability" if confidence else "")
    yield Table(title, header, rows, "l" + "r" * (len(header) - 1))
    if auc := diagnosis.auc(report._outcomes):
        rows = [[name.replace("_", " "), f"{value:.3f}"] for name, value in auc.items()]
        yield Table("How well P(entailment) separates the labels", ["Pairs", "AUC"], rows, "lr")


def _details(report: Report) -> Iterator[Block]:
    if not report._text_problem:
        for name in diagnosis.weakest_subcases(report.metrics, 4):
            pairs = [
                (f"{f.pair_id}: {f.gold_label}, but predicted {f.predicted}", f.premise, f.hypothesis)
                for f in report.failures(name)
            ]
            yield Quotes(f"Failing pairs of {name}", pairs)
    yield from _hidden_by_mapping(report)
    present = [name for name in SUBCASES if name in report.metrics]
    yield _chart(report, "Accuracy by subcase, %", {name: name for name in present})
    rows = [[name, _cell(report, name)] for name in present]
    yield Table("Accuracy by subcase", ["Subcase", _cell_meaning(report)], rows, "lr")
    if not report._text_problem and report.templates:
        subcase_of = {pair.template: pair.subcase for pair in report._outcomes[0].data.pairs}
        rows = [[name, subcase_of[name], percent(value)] for name, value in report.templates.items()]
        yield Table("Accuracy by template", ["Template", "Subcase", "Accuracy, %"], rows, "llr")


def score_document(report: Report, details: bool) -> Document:
    findings = diagnosis.heuristic_findings(report._outcomes)
    blocks: list[Block] = [
        _chart(report, "Accuracy by heuristic, %", {key: key_title(key) for key in CELLS}),
        _heuristic_table(report),
    ]
    if findings:
        blocks.append(Text("Which shortcuts it takes", [finding.sentence for finding in findings.values()]))
    if weakest := diagnosis.weakest_subcases(report.metrics, 3):
        rows = [[name, percent(report.metrics[name]), EXPLANATIONS[name]] for name in weakest]
        blocks.append(Table("Weakest subcases", ["Weakest subcases", "%", "Construction"], rows, "lrl", in_paper=False))
    blocks.append(Text("In context", list(_context(report))))
    if report._is_comparable_with_published:
        blocks.append(_standing_chart(report))
    warnings = list(report.warnings)
    if details:
        if report.runs:
            rows = [[run.name, _cell(run, "accuracy")] for run in report.runs]
            blocks.append(Table("Each run", ["Run", "Accuracy, %"], rows, "lr"))
        blocks += _details(report)
        if report._text_problem:
            blocks.append(Text("Left out", [report._text_problem]))
    return Document(f"{data_title(report)}: {report.name}", _headline(report), blocks, warnings, report.signature)


def score_rows(report: Report, details: bool) -> list[dict[str, Any]]:
    _, total = tally(report._outcomes[0].correct, report._outcomes[0].subcases)
    rows: list[dict[str, Any]] = []
    for key, value in report.metrics.items():
        low, high = report.intervals[key]
        rows.append({"key": key, "accuracy": value, "low": low, "high": high, "n": int(total[GROUPS[key]].sum())})
        if report.runs:
            rows[-1] |= dict(zip(("std", "min", "max"), (report.std[key], *report._range(key))))
    if details:
        rows += [{"key": name, "accuracy": value} for name, value in report.templates.items()]
    return rows
