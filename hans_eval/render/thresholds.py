"""What a report says about its control and its thresholds."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from hans_errors import Message
from hans_eval.analysis.chosen_threshold import ChosenThreshold
from hans_eval.analysis.scores import Scores
from hans_eval.analysis.thresholds import AtThreshold
from hans_eval.data.result_keys import OVERALL_KEYS
from hans_eval.render.document import Block, Picture, TableBlock, Text
from hans_eval.render.three_way import accuracy_name, three_way_json
from hans_eval.render.wording import KEY_HEADINGS, percent, span, with_interval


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


def control_table(scores: Scores) -> TableBlock:
    def cell(side: Scores, key: str) -> str:
        return with_interval(side.metrics[key], side.intervals[key]) if key in side.metrics else "no pairs"

    controls = [("Control" if len(scores.controls) == 1 else own.set_name, own) for own in scores.controls]
    sides = [(short_name(scores), scores), *controls]
    rows = [[name, f"{side.n:,}", *(cell(side, key) for key in OVERALL_KEYS)] for name, side in sides]
    corner = "Two-way, %" if any(side.has_three_gold_labels for _, side in sides) else "Accuracy, %"
    return TableBlock("Beside the control", [corner, "Pairs", *KEY_HEADINGS.values()], rows)


def control_json(control: Scores) -> dict[str, Any]:
    return {"n": control.n, **{key: control.metrics.get(key) for key in OVERALL_KEYS}, **three_way_json(control)}


def controls_json(scores: Scores) -> list[dict[str, Any]]:
    return [{"name": own.set_name, **control_json(own), "auc": own.auc} for own in scores.controls]


def chosen_threshold_block(chosen: ChosenThreshold) -> Block:
    lines = [
        f"For at most {100 * chosen.target:g}% false entailments, use a threshold of {chosen.threshold}. It is "
        f"the lowest whose upper 95% bound meets that, on {chosen.chosen_on:,} pairs.",
        f"On the other {chosen.n:,}, it lets {percent(chosen.false_entailment_rate)}% ({span(chosen.interval)}) of the "
        "non-entailed pairs through.",
    ]
    if chosen.entailment_accuracy is not None and chosen.usual_entailment_accuracy is not None:
        lines.append(
            f"It accepts {percent(chosen.entailment_accuracy)}% of the entailed ones, against "
            f"{percent(chosen.usual_entailment_accuracy)}% as scored above."
        )
    if chosen.control_entailment_accuracy is not None:
        lines.append(f"It accepts {percent(chosen.control_entailment_accuracy)}% of the control's entailed pairs.")
    return Text("The chosen threshold", lines)


def chosen_threshold_rows(chosen: ChosenThreshold) -> list[dict[str, Any]]:
    shares = {"false_entailment_rate": chosen.false_entailment_rate, "entailment_accuracy": chosen.entailment_accuracy}
    return [{"key": f"chosen_{key}", "accuracy": share, "threshold": chosen.threshold} for key, share in shares.items()]


def threshold_blocks(scores: Scores, sweep: Sequence[AtThreshold]) -> Iterator[Block]:
    from hans_eval.render.plots import threshold_plot  # loads scipy

    columns: dict[str, list[Any]] = {}
    columns["HANS accuracy" if scores.data == "official" else accuracy_name(scores)] = [at.accuracy for at in sweep]
    columns["False entailments"] = [at.false_entailment_rate for at in sweep]
    if scores.control:
        columns["Control accepted"] = [at.control_entailment_accuracy for at in sweep]
    else:
        columns["Entailed accepted"] = [at.entailment_accuracy for at in sweep]
    lines = {heading: values for heading, values in columns.items() if None not in values}
    thresholds = [at.threshold for at in sweep]
    names = [f"{threshold:g}{' (chosen)' * (threshold == scores.rule.threshold)}" for threshold in thresholds]
    rows = [[name, *map(percent, values)] for name, *values in zip(names, *lines.values())]
    yield TableBlock("By threshold on P(entailment), %", ["Threshold", *lines], rows)
    if scores.control:
        note = "Control accepted is the share of the control's entailed pairs that are still called entailed."
    elif scores.grouping.heuristics:
        note = "These entailed pairs are easy ones. Only a control shows how many ordinary ones a threshold rejects."
    else:
        note = "Entailed accepted is the share of the entailed pairs that are still called entailed."
    yield Text("Reading the thresholds", [f"False entailments are non-entailed pairs called entailed. {note}"])
    yield Picture("What each threshold gains and costs", partial(threshold_plot, thresholds, lines))


def thresholds_json(scores: Scores, sweep: Sequence[AtThreshold]) -> list[dict[str, Any]]:
    return [
        {name: value for name, value in at._asdict().items() if scores.control or "control" not in name} for at in sweep
    ]
