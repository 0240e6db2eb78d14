"""A weight for each train row, which is low where the hypothesis gives the label away."""

from typing import Any

import numpy as np

from hans_eval.artifacts.causes import heuristic_rows
from hans_eval.artifacts.learners import without_solver_warnings
from hans_eval.cleaning.cross_validation import CrossValidator
from hans_scoring import ENTAILMENT


@without_solver_warnings()
def weight_columns(validator: CrossValidator) -> dict[str, list[Any]]:
    """The inputs of reweighting and of a product of experts."""
    data = validator.data
    rows = np.arange(len(data.labels))
    probabilities, folds, _ = validator.predict_out_of_fold(validator.hypothesis_features, validator.training(rows, 0))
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
