"""What a report says about its control and its thresholds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from hans_errors import Message
from hans_eval.commands.score.three_way_report import three_way_json
from hans_eval.data.result_keys import OVERALL_KEYS
from hans_eval.formats.document import Block, Picture, TableBlock, Text
from hans_eval.formats.plots import LINE_LOOKS, draw_plot
from hans_eval.formats.wording import KEY_HEADINGS, measure_name, span, with_interval, with_notes
from hans_eval.measures.chosen_threshold import ChosenThreshold
from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_eval.measures.thresholds import AtThreshold


def unseen_cost(systems: Iterable[SystemScores]) -> list[str]:
    """For HANS scores at a chosen threshold with no other set. It is no warning, since nothing was guessed."""
    alone = [system for system in systems if all(scores.grouping.heuristics for scores in system.by_set.values())]
    thresholds = [system.main.rule.threshold for system in alone if system.main.rule.threshold is not None]
    if not thresholds:
        return []
    threshold = max(thresholds)
    cost = "reject ordinary entailed" if threshold >= 0.5 else "accept ordinary non-entailed"
    problem = f"A threshold of {threshold:g} may {cost} pairs, and with no control this score hides how many."
    return [Message(problem, "To see that, give `run` such pairs as <control>.")]


def control_table(system: SystemScores) -> TableBlock:
    def cell(side: Scores, key: str) -> str:
        return with_interval(side.metrics[key], side.intervals[key]) if key in side.metrics else "no pairs"

    controls = [("Control" if len(system.controls) == 1 else name, side) for name, side in system.controls.items()]
    sides = [(system.main.data.heading, system.main), *controls]
    rows = [[name, f"{side.n:,}", *(cell(side, key) for key in OVERALL_KEYS)] for name, side in sides]
    corner = "Two-way, %" if any(side.data.merges_labels for _, side in sides) else "Accuracy, %"
    return TableBlock("Beside the control", [corner, "Pairs", *KEY_HEADINGS.values()], rows)


def control_json(control: Scores) -> dict[str, Any]:
    return {"n": control.n, **{key: control.value(key) for key in OVERALL_KEYS}, **three_way_json(control)}


def controls_json(system: SystemScores) -> list[dict[str, Any]]:
    controls = system.controls.values()
    return [{"name": control.data.name, **control_json(control), **control.beside_headline} for control in controls]


def chosen_threshold_block(chosen: ChosenThreshold, controls: int) -> Block:
    lines = [
        f"For at most {100 * chosen.target:g}% false entailments, use a threshold of {chosen.threshold}. It is "
        f"the lowest that keeps to that rate on {chosen.chosen_on:,} pairs, with a margin for chance.",
        f"The figures are at that threshold, on the other {chosen.n:,} pairs. It lets "
        f"{percent(chosen.false_entailment_rate)}% ({span(chosen.interval)}) of the non-entailed ones through.",
    ]
    if chosen.entailment_accuracy is not None and chosen.usual_entailment_accuracy is not None:
        lines.append(
            f"It accepts {percent(chosen.entailment_accuracy)}% of the entailed ones. Without a threshold, the model "
            f"accepts {percent(chosen.usual_entailment_accuracy)}%."
        )
    if chosen.control_entailment_accuracy is not None:
        whose = "the control's entailed pairs" if controls == 1 else "the entailed pairs of the control that loses most"
        lines.append(f"It accepts {percent(chosen.control_entailment_accuracy)}% of {whose}.")
    return Text("The chosen threshold", lines)


def _threshold_plot(thresholds: list[float], lines: dict[str, list[float]], file_format: str) -> bytes:
    """The thresholds are evenly spaced, whatever their values, since those crowd towards 1."""

    def draw(figure: Any) -> None:
        axes = figure.add_subplot(xlabel="Threshold on P(entailment)", ylabel="%", ylim=(0, 100))
        for (label, values), (colour, dashes, marker) in zip(lines.items(), LINE_LOOKS):
            look = {"color": colour, "linestyle": dashes, "marker": marker, "markersize": 3, "linewidth": 1.1}
            axes.plot(100 * np.array(values), **look, label=label, clip_on=False)
        axes.set_xticks(range(len(thresholds)), [f"{threshold:g}" for threshold in thresholds])
        axes.grid(axis="y", linewidth=0.3)
        figure.legend(loc="outside lower center", ncols=3, handlelength=3)

    return draw_plot(2.6, file_format, draw)


def threshold_blocks(system: SystemScores, sweep: Sequence[AtThreshold]) -> Iterator[Block]:
    scores = system.main
    accuracy = "HANS accuracy" if scores.data.is_official else measure_name(scores.data).capitalize()
    columns: dict[str, list[Any]] = {accuracy: [at.accuracy for at in sweep]}
    columns["False entailments"] = [at.false_entailment_rate for at in sweep]
    if system.controls:
        columns["Control accepted"] = [at.control_entailment_accuracy for at in sweep]
    else:
        columns["Entailed accepted"] = [at.entailment_accuracy for at in sweep]
    lines = {heading: values for heading, values in columns.items() if None not in values}
    thresholds = [at.threshold for at in sweep]
    names = [with_notes(f"{threshold:g}", {"chosen": threshold == scores.rule.threshold}) for threshold in thresholds]
    rows = [[name, *map(percent, values)] for name, *values in zip(names, *lines.values())]
    yield TableBlock("By threshold on P(entailment), %", ["Threshold", *lines], rows)
    if system.controls:
        note = "Control accepted is the share of the control's entailed pairs that are still called entailed."
        if len(system.controls) > 1:
            note += " Of several controls, it is the lowest."
    elif scores.grouping.heuristics:
        note = "These entailed pairs are easy ones. Only a control shows how many ordinary ones a threshold rejects."
    else:
        note = "Entailed accepted is the share of the entailed pairs that are still called entailed."
    yield Text("Reading the thresholds", [f"False entailments are non-entailed pairs called entailed. {note}"])
    yield Picture("What each threshold gains and costs", partial(_threshold_plot, thresholds, lines))


def thresholds_json(system: SystemScores, sweep: Sequence[AtThreshold]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in at._asdict().items() if system.controls or "control" not in name}
        for at in sweep
    ]
