"""What a report says about a model's answers to probes."""

from collections.abc import Collection, Iterator, Mapping
from typing import Any

from hans_eval.commands.score.twin_scores import BothRight, TwinScores
from hans_eval.common.errors import counted
from hans_eval.data.result_keys import BOTH_RIGHT
from hans_eval.data.trap_kinds import FAR_EVIDENCE, FILLER, TRAP_EXPLANATIONS
from hans_eval.formats.document import Bar, Block, Chart, TableBlock, Text
from hans_eval.formats.wording import chance_line, span, with_interval
from hans_eval.measures.figures import percent

_WEAKEST_KINDS = 3
_STRAIN_NAMES = {FILLER: "with filler", FAR_EVIDENCE: "with far evidence"}


def in_words(kind: str) -> str:
    """A kind of the user's own has only its name."""
    return TRAP_EXPLANATIONS.get(kind, kind)


def twins_headline(scores: TwinScores) -> str:
    overall = scores.overall
    return (
        f"Trap and twin both right: {percent(overall.both_right)}% (95% interval {span(overall.interval)}), from "
        f"{counted(overall.sentences, 'sentence')}"
    )


def _table(title: str, corner: str, parts: Mapping[str, BothRight]) -> TableBlock:
    rows = []
    for name, part in parts.items():
        alone = map(percent, (part.trap_accuracy, part.twin_accuracy))
        rows.append([name, f"{part.sentences:,}", *alone, with_interval(part.both_right, part.interval)])
    return TableBlock(title, [corner, "Sentences", "Traps", "Twins", "Both right"], rows)


def _moved(shares: tuple[float, float]) -> str:
    return " to ".join(map(percent, shares))


def twin_blocks(scores: TwinScores, shown: Collection[str]) -> Iterator[Block]:
    """`shown` are the kinds that enough sentences gave."""
    of_all = {kind: scores.by_kind[kind] for kind in (*TRAP_EXPLANATIONS, *scores.by_kind) if kind in scores.by_kind}
    by_kind = {kind: part for kind, part in of_all.items() if kind in shown}
    rows_of_kinds = {"all": scores.overall} | by_kind
    charted = {"all": scores.overall} | of_all
    bars = [
        Bar(f"{in_words(kind)} ({part.couples:,})", part.both_right, part.interval) for kind, part in charted.items()
    ]
    yield Chart("Trap and twin both right (traps), %", bars, reference=chance_line(BOTH_RIGHT))
    yield _table("Accuracy by kind", "Accuracy, %", rows_of_kinds)
    lines = ["A trap is not entailed, and its twin is. A model that always gives one answer has both right for none."]
    if few := [kind for kind in scores.by_kind if kind not in shown]:
        lines.append(f"The table leaves out {counted(len(few), 'kind')} with too few sentences to judge.")
    yield Text("Reading the table", lines)
    plain_kinds = TRAP_EXPLANATIONS.keys() - _STRAIN_NAMES
    weak = [kind for kind, shares in by_kind.items() if kind in plain_kinds and shares.trap_accuracy < 1]
    if weakest := sorted(weak, key=lambda kind: by_kind[kind].trap_accuracy)[:_WEAKEST_KINDS]:
        rows = [[kind, percent(1 - by_kind[kind].trap_accuracy), in_words(kind)] for kind in weakest]
        yield TableBlock("What it falls for most", ["Falls for", "%", "Construction"], rows, (0, 2), in_paper=False)
    if scores.moves:
        rows = [
            [
                _STRAIN_NAMES[kind],
                f"{move.couples:,}",
                _moved(move.traps_accepted),
                _moved(move.twins_accepted),
                percent(move.changed),
            ]
            for kind, move in scores.moves.items()
        ]
        header = ["The same pairs, %", "Traps", "Traps accepted", "Twins accepted", "Changed"]
        yield TableBlock("How verdicts move", header, rows)
    if scores.by_length:
        yield _table("Accuracy by premise length", "Words in the premise", scores.by_length)


def twins_json(scores: TwinScores) -> dict[str, Any]:
    return {"both_right": scores.overall.both_right, "twins": scores}
