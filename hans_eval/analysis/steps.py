"""The metric's steps, pair by pair."""

from __future__ import annotations

from typing import Any, NamedTuple

from hans_scoring import (
    LABELS,
    LabelOrder,
    Rule,
    breakdown,
    decide,
    read_label_order,
    read_predictions,
    read_references,
)


class Step(NamedTuple):
    probabilities: list[float]
    top_label: str
    two_way_label: str
    gold_label: str


def trace(scores: Any, references: Any, label_order: LabelOrder, rule: Rule) -> tuple[list[Step], float]:
    """Each row's way from scores to a verdict, and the accuracy."""
    decisions = decide(read_predictions(scores), read_label_order(label_order), rule)
    gold = read_references(references)
    assert decisions.probabilities is not None
    rows = zip(decisions.probabilities.tolist(), decisions.top, decisions.two_way, gold, strict=True)
    steps = [Step(row, *(LABELS[label] for label in labels)) for row, *labels in rows]
    return steps, breakdown(decisions.two_way, gold)["accuracy"]
