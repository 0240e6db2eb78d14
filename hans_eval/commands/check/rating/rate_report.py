"""What `rate` says about one pipeline or two."""

from collections.abc import Iterator, Sequence
from typing import Any

from hans_eval.commands.check.rating.corrected_rate import CorrectedRate
from hans_eval.common.errors import counted
from hans_eval.formats.document import Bar, Block, Chart, Document, TableBlock, Text
from hans_eval.formats.wording import percent_or_dash, points, span, with_interval
from hans_eval.grounding.verdicts import NO_ANSWER, NO_CLAIM
from hans_eval.measures.figures import percent
from hans_eval.measures.intervals import Estimate

_TITLE = "Supported answers"
_SCOPE = "An interval is for these answers, not future ones. It trusts the labels."


def rate_json(rate: CorrectedRate) -> dict[str, Any]:
    return {
        "name": rate.name,
        "supported": rate.estimate.value,
        "interval": rate.estimate.interval,
        "checker_supported": rate.checker_supported,
        "answered": rate.answered,
        "n": rate.n,
        "labelled": rate.labelled,
        "labels_to_halve": rate.labels_to_halve,
        "by_verdict": rate.by_verdict,
    }


def _row(name: str, verdict: str, n: int | None, labelled: int | None, estimate: Sequence[Any]) -> dict[str, Any]:
    value, interval = estimate
    low, high = interval or (None, None)
    counts = {"name": name, "verdict": verdict, "n": n, "labelled": labelled}
    return counts | {"supported": value, "low": low, "high": high}


def rate_rows(rate: CorrectedRate) -> list[dict[str, Any]]:
    shares = {"checker_supported": rate.checker_supported, "answered": rate.answered}
    rows = [_row(rate.name, "all", rate.n, rate.labelled, rate.estimate) | shares]
    for verdict, (n, labelled, supported, interval, right) in rate.by_verdict.items():
        rows.append(_row(rate.name, verdict, n, labelled, (supported, interval)) | {"right": right})
    return rows


def difference_row(difference: Estimate) -> dict[str, Any]:
    return _row("difference", "all", None, None, difference)


def rate_warnings(rate: CorrectedRate) -> Iterator[str]:
    if rate.labels_without_claim:
        labels = counted(rate.labels_without_claim, "label is", "labels are")
        yield f"{labels} left out, since by {rate.name} those answers make no claim."
    for verdict, counts in rate.by_verdict.items():
        if not counts.labelled and verdict not in (NO_CLAIM, NO_ANSWER):
            answers = counted(counts.n, "answer")
            yield f"The verdict {verdict} has {answers} in {rate.name}, and no label. The interval allows for any."


def _verdict_table(rate: CorrectedRate, title: str, corner: str) -> TableBlock:
    rows = []
    for verdict, (n, labelled, supported, interval, right) in rate.by_verdict.items():
        share = "-" if supported is None else with_interval(supported, interval)
        rows.append([verdict, f"{n:,}", f"{labelled:,}", share, percent_or_dash(right)])
    return TableBlock(title, [corner, "Answers", "Labelled", "Really supported, %", "Right, %"], rows)


def _chart(rates: Sequence[CorrectedRate]) -> Chart:
    bars = []
    for rate in rates:
        of_file = f"{rate.name}: " if len(rates) > 1 else ""
        bars.append(Bar(f"{of_file}really", *rate.estimate))
        if rate.checker_supported is not None:
            bars.append(Bar(f"{of_file}by the checker", rate.checker_supported, series=1))
    return Chart("Supported, % of the answers that make a claim", bars)


def _about_more_labels(rate: CorrectedRate, of_file: str = "") -> str:
    if not rate.labels_to_halve:
        return f"Every answer{of_file} that makes a claim has a label, so the share is exact."
    more = counted(rate.labels_to_halve, "more label")
    return f"About {more}{of_file} would halve the interval, which makes {rate.labelled + rate.labels_to_halve:,}."


def rate_document(rate: CorrectedRate, read: str) -> Document:
    share, interval = rate.estimate
    headline = (
        f"{percent(share)}% of the answers that make a claim are supported (95% interval {span(interval)}), "
        f"by {counted(rate.labelled, 'label')}"
    )
    beside = [f"Answered: {percent(rate.answered)}% of the {rate.n:,} answers make a claim."]
    if rate.checker_supported is not None:
        beside.insert(0, f"The checker alone says {percent(rate.checker_supported)}%.")
    blocks: list[Block] = [
        Text("Beside the rate", beside),
        _chart([rate]),
        _verdict_table(rate, "What the labels say about each verdict", "Verdict"),
        Text("How sure it is", [_about_more_labels(rate), _SCOPE]),
    ]
    return Document(f"{_TITLE} in {rate.name}", headline, blocks, [read])


def _finding(baseline: CorrectedRate, candidate: CorrectedRate, difference: Estimate) -> str:
    low, high = difference.interval
    if low <= 0 <= high:
        return "The interval includes 0, so these labels do not show which is better."
    better, worse = (candidate, baseline) if low > 0 else (baseline, candidate)
    finding = f"More of the answers that make a claim are supported in {better.name}."
    if percent(better.answered) != percent(worse.answered) and better.answered < worse.answered:
        finding += f" But it answers less often: {percent(better.answered)}% against {percent(worse.answered)}%."
    return finding


def comparison_document(baseline: CorrectedRate, candidate: CorrectedRate, difference: Estimate, read: str) -> Document:
    rates = (baseline, candidate)
    low, high = map(points, difference.interval)
    headline = f"The supported share changes by {points(difference.value)} points (95% interval {low} to {high})"
    rows = [
        [rate.name, with_interval(*rate.estimate), percent_or_dash(rate.checker_supported), percent(rate.answered)]
        for rate in rates
    ]
    blocks: list[Block] = [
        Text("Which is better", [_finding(baseline, candidate, difference)]),
        _chart(rates),
        TableBlock("The two pipelines", ["In %", "Really supported", "By the checker", "Answered"], rows),
        *(_verdict_table(rate, f"Each verdict in {rate.name}", rate.name) for rate in rates),
        Text("How sure it is", [*(_about_more_labels(rate, f" of {rate.name}") for rate in rates), _SCOPE]),
    ]
    return Document(f"{_TITLE}, from {baseline.name} to {candidate.name}", headline, blocks, [read])
