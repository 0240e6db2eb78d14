"""What a report says about its control and its thresholds."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from hans_errors import Message
from hans_eval.analysis.scores import Scores
from hans_eval.analysis.thresholds import AtThreshold
from hans_eval.data.pairs import OVERALL_KEYS
from hans_eval.render.document import Block, Picture, Table, Text, percent, with_interval


def short_name(scores: Scores) -> str:
    return {"official": "HANS", "generated": "Generated", "custom": "Your pairs"}[scores.data]


def unseen_cost(sides: Iterable[Scores]) -> list[str]:
    """For HANS scores at a chosen threshold with no control. It is no warning, since nothing was guessed."""
    thresholds = [side.rule.threshold for side in sides if side.grouping.heuristics and not side.control]
    if (threshold := max((own for own in thresholds if own is not None), default=None)) is None:
        return []
    cost = "reject ordinary entailed" if threshold >= 0.5 else "accept ordinary non-entailed"
    problem = f"A threshold of {threshold:g} may {cost} pairs, and with no control this score hides how many."
    return [Message(problem, "To see that, give `run` such pairs as <control>.")]


def control_table(scores: Scores, control: Scores) -> Table:
    rows = [
        [
            name,
            f"{side.n:,}",
            *(
                with_interval(side.metrics[key], side.intervals[key]) if key in side.metrics else "no pairs"
                for key in OVERALL_KEYS
            ),
        ]
        for name, side in ((short_name(scores), scores), ("Control", control))
    ]
    return Table(
        "Beside the control", ["Accuracy, %", "Pairs", "Overall", "Entailment", "Non-entailment"], rows, "lrrrr"
    )


def control_json(control: Scores) -> dict[str, Any]:
    return {"n": control.n, **{key: control.metrics.get(key) for key in OVERALL_KEYS}}


def _draw(thresholds: list[float], lines: dict[str, list[float]], file_format: str) -> bytes:
    from hans_eval.render.plots import threshold_plot

    return threshold_plot(thresholds, lines, file_format)


def threshold_blocks(scores: Scores, sweep: Sequence[AtThreshold]) -> Iterator[Block]:
    headings = {
        "accuracy": "HANS accuracy" if scores.data == "official" else "Accuracy",
        "false_entailment_rate": "False entailments",
        "control_entailment_accuracy" if scores.control else "entailment_accuracy": "Control accepted"
        if scores.control
        else "Entailed accepted",
    }
    lines = {
        heading: [getattr(at, field) for at in sweep]
        for field, heading in headings.items()
        if getattr(sweep[0], field) is not None
    }
    thresholds = [at.threshold for at in sweep]
    names = [f"{threshold:g}{' (chosen)' * (threshold == scores.rule.threshold)}" for threshold in thresholds]
    rows = [[name, *map(percent, values)] for name, *values in zip(names, *lines.values())]
    yield Table("By threshold on P(entailment), %", ["Threshold", *lines], rows, "l" + "r" * len(lines))
    if scores.control:
        note = "Control accepted is the share of the control's entailed pairs that are still called entailed."
    elif scores.grouping.heuristics:
        note = "These entailed pairs are easy ones. Only a control shows how many ordinary ones a threshold rejects."
    else:
        note = "Entailed accepted is the share of the entailed pairs that are still called entailed."
    yield Text("Reading the thresholds", [f"False entailments are non-entailed pairs called entailed. {note}"])
    yield Picture("What each threshold gains and costs", partial(_draw, thresholds, lines))


def thresholds_json(scores: Scores, sweep: Sequence[AtThreshold]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in at._asdict().items() if scores.control or "control" not in name} for at in sweep
    ]
