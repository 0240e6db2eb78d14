"""What the report on a mending says, and the mended model's card."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from hans_errors import Message
from hans_eval.analysis.comparison import Difference
from hans_eval.analysis.scores import Scores
from hans_eval.data.pairs import CONTROL_PREFIX, OVERALL_KEYS
from hans_eval.mending.proof import Proof
from hans_eval.render.comparison import (
    CORRECTED,
    cell_chart,
    difference_json,
    difference_row,
    difference_table,
    signed_span,
)
from hans_eval.render.document import Block, Document, Table, Text, percent, with_interval
from hans_eval.render.markdown import to_markdown
from hans_eval.render.reading import origin_json, read_lines
from hans_eval.render.scores import data_title
from hans_eval.render.thresholds import control_json, short_name

_SIDES = ("Before", "After")
_PARTS = {"seen": "  seen", "held_out": "  held out", "control": "Control"}
_CARD_TAGS = ("hans-eval", "trained-on-hans-constructions")


def _summary(proof: Proof) -> Table:
    rows = []
    for name, (n, intervals, change) in proof.parts.items():
        figures = map(with_interval, (change.baseline, change.candidate), intervals)
        title = _PARTS.get(name) or short_name(proof.contrast.baseline)
        rows.append([title, f"{n:,}", *figures, f"{100 * change.delta:+.1f} ({signed_span(change)})"])
    return Table("Before and after", ["Accuracy, %", "Pairs", *_SIDES, "Change"], rows, "lrrrr")


def _meaning(proof: Proof) -> Iterator[str]:
    training, agreement = proof.training, proof.agreement
    yield (
        f"The two models give the same top label to {percent(agreement.rate)}% of {agreement.n:,} ordinary pairs that "
        "were not trained on." + " Those have no labels, so their accuracy is unknown." * ("control" not in proof.parts)
    )
    yield (
        f"The model was trained on HANS's constructions: {training.generated_pairs:,} generated pairs, none of them "
        f"official, beside {training.ordinary_pairs:,} pairs of {training.keep}. Its score is not comparable with that "
        "of a model trained on MNLI alone."
    )
    seen = "A high score on constructions that it was trained on shows little."
    if training.held_out:
        yield f"{seen} The test of generalisation is the held-out subcases: {', '.join(training.held_out)}."
    else:
        yield Message(seen, "To test generalisation, give <hold_out> some subcases.")
    yield (
        "Intervals are 95%, and p is from McNemar's paired test. Both are about these two checkpoints: another seed "
        "gives other figures."
    )
    yield CORRECTED


def mending_document(proof: Proof, details: bool) -> Document:
    contrast, held_out = proof.contrast, proof.training.held_out
    before, after, grouping = contrast.baseline, contrast.candidate, contrast.baseline.grouping
    blocks: list[Block] = [
        _summary(proof),
        difference_table(contrast, "By heuristic and gold label", "Accuracy, %", grouping.summary_keys, _SIDES),
        cell_chart(contrast, "Accuracy by heuristic and gold label, %", ("before", "after")),
    ]
    if held_out:
        blocks.append(difference_table(contrast, "Held-out subcases", "Held out", held_out, _SIDES))
    if worse := proof.worse_subcases:
        blocks.append(difference_table(contrast, "Subcases that got worse", "Got worse", worse, _SIDES))
    else:
        blocks.append(Text("Subcases that got worse", ["No subcase got worse."]))
    if details:
        blocks.append(difference_table(contrast, "By subcase", "Subcase", grouping.groups, _SIDES))
    if details and before.control and after.control:
        on_control = contrast._replace(baseline=before.control, differences=proof.control_differences)
        blocks.append(difference_table(on_control, "The control by gold label", "Control, %", OVERALL_KEYS, _SIDES))
    blocks.append(Text("What this shows", list(_meaning(proof))))
    changes = {
        name: f"{percent(part.difference.baseline)}% to {percent(part.difference.candidate)}%"
        for name, part in proof.parts.items()
    }
    headline = f"Accuracy went from {changes['all']}" + (
        f", and the control's from {changes['control']}" if "control" in changes else ""
    )
    pairs = data_title(before.data, grouping, (), False) + ", a sample" * before.sampled
    title = f"{pairs}: {before.name}, mended as {after.name}"
    return Document(title, headline, blocks, proof.warnings, str(proof.signature), read_lines([before, after]))


def _differences(proof: Proof) -> dict[str, Difference]:
    return {
        **proof.contrast.differences,
        **{f"{name}_accuracy": proof.parts[name].difference for name in ("seen", "held_out") if name in proof.parts},
        **{CONTROL_PREFIX + key: own for key, own in proof.control_differences.items() if key in OVERALL_KEYS},
    }


def mending_rows(proof: Proof) -> list[dict[str, Any]]:
    return [difference_row(key, own) for key, own in _differences(proof).items()]


def _side_json(proof: Proof, scores: Scores, side: int) -> dict[str, Any]:
    parts = {f"{name}_accuracy": part for name, part in proof.parts.items() if name != "all"}
    intervals = {**scores.intervals, **{key: part.intervals[side] for key, part in parts.items()}}
    return {
        "name": scores.name,
        "metrics": dict(scores.metrics),
        "control": scores.control and control_json(scores.control),
        **{key: part.difference[side] for key, part in parts.items() if not key.startswith(CONTROL_PREFIX)},
        "intervals": {key: list(interval) for key, interval in intervals.items()},
    }


def mending_json(proof: Proof) -> dict[str, Any]:
    before, after = proof.contrast.baseline, proof.contrast.candidate
    control = before.control and before.control.origin
    return {
        "signature": str(proof.signature),
        "warnings": list(proof.warnings),
        "data": before.data,
        "n": before.n,
        "read": {"label_order": list(before.reading.label_order), "control": control and origin_json(control)},
        "before": _side_json(proof, before, 0),
        "after": _side_json(proof, after, 1),
        "test": proof.contrast.test,
        "differences": {key: difference_json(own) for key, own in _differences(proof).items()},
        "worse_subcases": proof.worse_subcases,
        "agreement": proof.agreement._asdict(),
        "training": proof.training._asdict() | {"held_out": list(proof.training.held_out)},
    }


def model_card(proof: Proof) -> str:
    import yaml

    source = proof.contrast.baseline.name
    metadata = {"library_name": "transformers", "pipeline_tag": "text-classification", "tags": list(_CARD_TAGS)}
    metadata |= {} if Path(source).exists() else {"base_model": source}  # the Hub refuses a path
    return (
        f"---\n{yaml.safe_dump(metadata)}---\n\n# A mended NLI model\n\n"
        "**This model was trained on HANS's constructions** (McCoy, Pavlick and Linzen 2019), by `hans-eval mend`. Its "
        "HANS score is not comparable with that of a model trained on MNLI alone. The licence of the original model "
        f"applies.\n\n{to_markdown(mending_document(proof, details=True))}"
    )
