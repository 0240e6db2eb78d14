"""All that is known of each train row: what the hypothesis-only model thinks of it, and why."""

from typing import Any

import numpy as np

from hans_eval.commands.audit.artifact_causes import heuristic_rows
from hans_eval.commands.audit.cleaning.bias_model import bias_probabilities
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.cues import CueTests
from hans_eval.commands.audit.duplicates import Duplicates
from hans_eval.commands.audit.features import bag_of_words
from hans_eval.data.custom import ID_NAMES
from hans_eval.data.nli import NliData
from hans_scoring import ENTAILMENT


def _ids(data: NliData) -> list[Any]:
    assert data.table is not None
    column = data.table.find(ID_NAMES)
    return [f"row{row}" if column is None else data.table.columns[column][row] for row in data.source_rows.tolist()]


def row_columns(validator: CrossValidator, duplicates: Duplicates) -> dict[str, list[Any]]:
    data, corpus = validator.data, validator.corpus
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
    by_heuristic = heuristic_rows(corpus, data) if data.is_nli else {}
    for heuristic, applies in by_heuristic.items():
        columns[heuristic] = ["none"] * len(rows)
        for row in applies:
            columns[heuristic][row] = "supporting" if data.labels[row] == ENTAILMENT else "contradicting"
    tests = CueTests(bag_of_words(corpus, corpus.hypotheses), data.labels, validator.sentences)
    return columns | {
        "id": _ids(data),
        "cue": tests.strongest_of_each_row(corpus.terms.names),
        "repeats": duplicates.repeats.tolist(),
        "conflicts": duplicates.conflicts.tolist(),
    }
