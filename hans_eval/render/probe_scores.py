"""What a report says about a model's answers to probes."""

from collections.abc import Iterator, Mapping
from typing import Any

from hans_eval.analysis.twins import BothRight, TwinScores
from hans_eval.probing.traps import KINDS
from hans_eval.render.document import Bar, Block, Chart, TableBlock, Text
from hans_eval.render.wording import percent, span, with_interval

_MIN_SENTENCES_TO_JUDGE = 10
_WEAKEST_KINDS = 3


def twins_headline(scores: TwinScores) -> str:
    overall = scores.overall
    return (
        f"Trap and twin both right: {percent(overall.both_right)}% (95% interval {span(overall.interval)}), from "
        f"{overall.sentences:,} sentences"
    )


def _table(title: str, corner: str, parts: Mapping[str, BothRight]) -> TableBlock:
    rows = [
        [name, f"{own.sentences:,}", percent(own.trap_accuracy), percent(own.twin_accuracy), with_interval(*own[-2:])]
        for name, own in parts.items()
    ]
    return TableBlock(title, [corner, "Sentences", "Traps", "Twins", "Both right"], rows)


def twin_blocks(scores: TwinScores) -> Iterator[Block]:
    by_kind = {kind: scores.by_kind[kind] for kind in (*KINDS, *scores.by_kind) if kind in scores.by_kind}
    yield Chart("Both right, by kind, %", [Bar(kind, own.both_right, own.interval) for kind, own in by_kind.items()])
    yield _table("Accuracy by kind", "Accuracy, %", {"all": scores.overall} | by_kind)
    lines = ["A trap is not entailed, and its twin is. A model that always gives one answer has both right for none."]
    if few := [kind for kind, own in by_kind.items() if own.sentences < _MIN_SENTENCES_TO_JUDGE]:
        lines.append(f"There are too few sentences to judge {', '.join(few)}.")
    yield Text("Reading the table", lines)
    weak = [kind for kind, own in by_kind.items() if kind in KINDS and kind not in few and own.trap_accuracy < 1]
    if weakest := sorted(weak, key=lambda kind: by_kind[kind].trap_accuracy)[:_WEAKEST_KINDS]:
        rows = [[kind, percent(1 - by_kind[kind].trap_accuracy), KINDS[kind].explanation] for kind in weakest]
        yield TableBlock("What it falls for most", ["Falls for", "%", "Construction"], rows, (0, 2), in_paper=False)
    if scores.by_length:
        yield _table("Accuracy by premise length", "Words in the premise", scores.by_length)


def twins_json(scores: TwinScores) -> dict[str, Any]:
    return {"both_right": scores.overall.both_right, "twins": scores}


def twins_rows(scores: TwinScores) -> list[dict[str, Any]]:
    overall = scores.overall
    low, high = overall.interval
    return [{"key": "both_right", "accuracy": overall.both_right, "low": low, "high": high, "n": overall.couples}]
