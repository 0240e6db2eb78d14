"""A weight for each train row, which is low where the hypothesis gives the label away."""

from typing import Any

import numpy as np

from hans_eval.commands.audit.artifact_causes import heuristic_rows
from hans_eval.commands.audit.cleaning.bias_model import bias_probabilities
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_scoring import ENTAILMENT


def weight_columns(validator: CrossValidator) -> dict[str, list[Any]]:
    data = validator.data
    rows = np.arange(len(data.labels))
    probabilities, folds, _ = bias_probabilities(validator, "hypothesis_only")
    columns: dict[str, list[Any]] = {
        "row": data.source_rows.tolist(),
        "premise": data.premises,
        "hypothesis": data.hypotheses,
        "label": [data.classes[label] for label in data.labels.tolist()],
        "fold": folds.tolist(),
    }
    for label in np.unique(data.labels):
        name = data.classes[label].replace("-", "_") if data.is_nli else data.classes[label]
        columns[f"p_{name}"] = probabilities[:, label].tolist()
    columns["weight"] = (1 - probabilities[rows, data.labels]).tolist()
    by_heuristic = heuristic_rows(validator.corpus, data) if data.is_nli else {}
    for heuristic, applies in by_heuristic.items():
        columns[heuristic] = ["none"] * len(rows)
        for row in applies:
            columns[heuristic][row] = "supporting" if data.labels[row] == ENTAILMENT else "contradicting"
    return columns
