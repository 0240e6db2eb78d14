"""What the report on a mending says, and the mended model's card."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from hans_errors import Message
from hans_eval.commands.compare.comparison_report import (
    CORRECTED,
    about_thresholds,
    by_set_json,
    cell_chart,
    difference_table,
    set_table,
    side_thresholds_json,
    signed_span,
)
from hans_eval.commands.mend.gains_and_costs import OWN_HELD_OUT, Evaluation
from hans_eval.commands.score.threshold_report import control_json, controls_json
from hans_eval.data.result_keys import ACCURACY, CONTROL_PREFIX, OVERALL_KEYS
from hans_eval.formats.document import Block, Document, TableBlock, Text
from hans_eval.formats.given_options import options_clause
from hans_eval.formats.what_was_read import origin_json, read_lines
from hans_eval.formats.wording import measure_name, points, with_interval
from hans_eval.measures.differences import Difference
from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_eval.runs.run import ONLY_PROBES, OWN_PAIRS

_SIDES = ("Before", "After")
_PARTS = {"seen": "  seen", "held_out": "  held out", "control": "Control", "control_three_way": "  three-way"}
# By what the model was trained on.
_CARD_NOTICES = {
    "templates": (
        "trained-on-hans-constructions",
        "**This model was trained on HANS's constructions** (McCoy, Pavlick and Linzen 2019), by `hans-eval mend`. Its "
        "HANS score is not comparable with that of a model trained on MNLI alone.",
    ),
    OWN_PAIRS: ("trained-on-own-pairs", "This model was trained further on labelled pairs, by `hans-eval mend`."),
    ONLY_PROBES: (
        "trained-on-probes",
        "**This model was trained on traps made from real text**, by `hans-eval mend`. It saw no template of HANS "
        "(McCoy, Pavlick and Linzen 2019), but the kinds of trap were chosen with HANS in mind.",
    ),
}


def _first_control(system: SystemScores) -> Scores | None:
    return next(iter(system.controls.values()), None)


def _has_three_labels(evaluation: Evaluation) -> bool:
    control = _first_control(evaluation.contrast.sides[0])
    return control is not None and control.data.merges_labels


def _summary(evaluation: Evaluation) -> TableBlock:
    rows = []
    for name, (n, intervals, change) in evaluation.parts.items():
        figures = map(with_interval, (change.baseline, change.candidate), intervals)
        title = _PARTS.get(name) or evaluation.contrast.baseline.data.heading
        if name == "control" and _has_three_labels(evaluation):
            title += ", two-way"
        rows.append([title, f"{n:,}", *figures, f"{points(change.delta)} ({signed_span(change)})"])
    return TableBlock("Before and after", ["Accuracy, %", "Pairs", *_SIDES, "Change"], rows)


def _falls(evaluation: Evaluation) -> str:
    falls = evaluation.falls
    if not falls:
        return "No group or set clearly fell."
    verb = "fell" if all(fall.delta < 0 for fall in falls.values()) else "got worse"
    parts = (f"{name} ({percent(fall.baseline)} to {percent(fall.candidate)})" for name, fall in falls.items())
    return f"Clearly {verb}: {', '.join(parts)}."


def _material(evaluation: Evaluation) -> Iterator[str]:
    training = evaluation.training
    beside = f"beside {training.ordinary_pairs:,} pairs of {training.keep}"
    probes = f"{training.probe_pairs:,} traps and twins from real text"
    if training.own_set:
        yield f"The model was trained on {training.own_pairs:,} of your labelled pairs, {beside}."
        yield "The held-out pairs are like those, and were not trained on. Other sets show what carries over."
        return
    if training.source == "probes":
        yield f"The model was trained on {probes}, {beside}. Their kinds were chosen with HANS in mind."
        if not evaluation.contrast.candidate.saw_templates:
            yield "It saw no HANS template, so a gain on HANS is transfer."
        return
    and_probes = f"and {probes}, " if training.probe_pairs else ""
    yield (
        f"The model was trained on HANS's constructions: {training.generated_pairs:,} generated pairs, none of them "
        f"official, {and_probes}{beside}. Its score is not comparable with that "
        "of a model trained on MNLI alone."
    )
    seen = "A high score on constructions that it was trained on shows little."
    if training.held_out:
        yield f"{seen} The test of generalisation is the held-out subcases: {', '.join(training.held_out)}."
    else:
        yield Message(seen, "To test generalisation, give <hold_out> some subcases, or <source=probes>.")


def _meaning(evaluation: Evaluation) -> Iterator[str]:
    same = f"{percent(evaluation.agreement.rate)}% of {evaluation.agreement.n:,} ordinary pairs"
    unknown = "" if "control" in evaluation.parts else " Those have no labels, so their accuracy is unknown."
    yield f"The two models give the same top label to {same} that were not trained on.{unknown}"
    yield from _material(evaluation)
    yield (
        "Intervals are 95%, and p is from McNemar's paired test. Both are about these two checkpoints: another seed "
        "gives other figures."
    )
    yield from about_thresholds(evaluation.contrast)
    yield CORRECTED


def mending_document(evaluation: Evaluation, details: bool) -> Document:
    contrast = evaluation.contrast
    before, after = contrast.baseline, contrast.candidate
    grouping = before.grouping
    blocks: list[Block] = [
        *([set_table(contrast, evaluation.unseen, "Never seen", _SIDES)] if evaluation.unseen else []),
        Text("What clearly fell", [_falls(evaluation)]),
        _summary(evaluation),
        difference_table(contrast, "By heuristic and gold label", "Accuracy, %", grouping.summary_keys, _SIDES),
        cell_chart(contrast, "Accuracy by heuristic and gold label, %", ("before", "after")),
    ]
    further = list(contrast.by_set)[1:]
    if seen := {name: contrast.by_set[name] for name in further if name not in evaluation.unseen}:
        blocks.append(set_table(contrast, seen, "Further sets", _SIDES))
    if held_out := evaluation.training.held_out:
        blocks.append(difference_table(contrast, "Held-out subcases", "Held out", held_out, _SIDES))
    if worse := evaluation.worse_subcases:
        blocks.append(difference_table(contrast, "Subcases that got worse", "Got worse", worse, _SIDES))
    else:
        blocks.append(Text("Subcases that got worse", ["No subcase got worse."]))
    if details:
        blocks.append(difference_table(contrast, "By subcase", "Subcase", grouping.groups, _SIDES))
    if details and evaluation.control_differences:
        on_control = contrast._replace(differences=evaluation.control_differences)
        blocks.append(difference_table(on_control, "The control by gold label", "Control, %", OVERALL_KEYS, _SIDES))
    blocks.append(Text("What this shows", list(_meaning(evaluation))))
    changes = {
        name: f"{percent(part.difference.baseline)}% to {percent(part.difference.candidate)}%"
        for name, part in evaluation.parts.items()
    }
    headline = f"Accuracy went from {changes['all']}"
    if (main := contrast.main).headline_measure != ACCURACY:
        name = measure_name(before.data, main.headline_measure).capitalize()
        headline = f"{name} went from {percent(main.headline.baseline)}% to {percent(main.headline.candidate)}%"
    elif "held_out" in changes:
        headline = f"Held-out accuracy went from {changes['held_out']}"
    elif after.saw_templates:
        headline = f"Accuracy on the constructions that it was trained on went from {changes['all']}"
    if withheld := evaluation.unseen.get(OWN_HELD_OUT):
        change = f"{percent(withheld.headline.baseline)}% to {percent(withheld.headline.candidate)}%"
        measure = "Three-way accuracy" if withheld.three_way else "Accuracy"
        headline = f"{measure} on your held-out pairs went from {change}"
    if "control_three_way" in changes:
        headline += f", and the control's three-way accuracy from {changes['control_three_way']}"
    elif "control" in changes:
        whose = "the control's two-way accuracy" if _has_three_labels(evaluation) else "the control's"
        headline += f", and {whose} from {changes['control']}"
    headline += options_clause({"the original": before, "the mended model": after}, contrast.max_false_entailment)
    pairs = f"{before.data.title}, a sample" if before.sampled else before.data.title
    title = f"{pairs}: {before.name}, mended as {after.name}"
    return Document(title, headline, blocks, read_lines(contrast.sides))


def all_differences(evaluation: Evaluation) -> dict[str, Difference]:
    parts = {name: part for name, part in evaluation.parts.items() if name not in ("all", "control")}
    on_control = evaluation.control_differences
    return {
        **evaluation.contrast.differences,
        **{f"{name}_accuracy": part.difference for name, part in parts.items()},
        **{CONTROL_PREFIX + key: on_control[key] for key in OVERALL_KEYS if key in on_control},
    }


def _side_json(evaluation: Evaluation, side: int) -> dict[str, Any]:
    system = evaluation.contrast.sides[side]
    scores, control = system.main, _first_control(system)
    parts = {f"{name}_accuracy": part for name, part in evaluation.parts.items() if name != "all"}
    return {
        "name": scores.name,
        "metrics": scores.metrics,
        **scores.beside_headline,
        "control": control and control_json(control),
        "controls": controls_json(system),
        **{key: part.difference[side] for key, part in parts.items() if not key.startswith(CONTROL_PREFIX)},
        "intervals": {**scores.intervals, **{key: part.intervals[side] for key, part in parts.items()}},
    }


def mending_json(evaluation: Evaluation) -> dict[str, Any]:
    before, after = evaluation.contrast.baseline, evaluation.contrast.candidate
    first = _first_control(evaluation.contrast.sides[0])
    control = first and first.data.origin
    return {
        "data": before.data.kind,
        "n": before.n,
        "read": {"label_order": before.reading.label_order, "control": control and origin_json(control)},
        "before": _side_json(evaluation, 0),
        "after": _side_json(evaluation, 1),
        "test": evaluation.contrast.test,
        "differences": all_differences(evaluation),
        "worse_subcases": evaluation.worse_subcases,
        "agreement": evaluation.agreement,
        "training": evaluation.training,
        "by_set": by_set_json(evaluation.contrast.by_set),
        "unseen": {name: overall.as_json() for name, overall in evaluation.unseen.items()},
        "falls": evaluation.falls,
        "controls": controls_json(evaluation.contrast.sides[1]),
        "versions": after.versions,
        **side_thresholds_json(evaluation.contrast),
    }


def model_card(source: str, report: str, mended: str) -> str:
    """For a model that was mended from `source`, with the report in Markdown. `mended` is as in `System`."""
    tag, notice = _CARD_NOTICES.get(mended, _CARD_NOTICES["templates"])
    metadata = {"library_name": "transformers", "pipeline_tag": "text-classification", "tags": ["hans-eval", tag]}
    metadata |= {} if Path(source).exists() else {"base_model": source}  # the Hub refuses a path
    licence = "The licence of the original model applies."
    return f"---\n{yaml.safe_dump(metadata)}---\n\n# A mended NLI model\n\n{notice} {licence}\n\n{report}"
