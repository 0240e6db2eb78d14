"""Write a run as a CSV that the authors' script and `score` both read."""

from __future__ import annotations

import numpy as np

from hans_eval.analysis.outcome import Outcome
from hans_eval.files.provenance import Provenance
from hans_eval.render.csv_table import to_csv
from hans_eval.storage import StrPath, write_text
from hans_scoring import LABELS, TWO_WAY


def _probability_columns(order: tuple[int, ...] | None, width: int) -> list[str]:
    names = [LABELS[label].replace("-", "_") for label in order or ()]
    if len(set(names)) < width:
        # Without a name for each class, numbers keep them apart. `score` finds entailment from the labels.
        names = [str(class_id) for class_id in range(width)]
    return [f"p_{name}" for name in names]


def write_run(path: StrPath, outcome: Outcome) -> None:
    decisions = outcome.decisions
    # The top label where it agrees with the decision, which under a threshold it may not.
    labels = np.where(TWO_WAY[decisions.top] == decisions.two_way, decisions.top, decisions.two_way)
    probabilities = np.empty((len(labels), 0)) if decisions.probabilities is None else decisions.probabilities
    provenance = Provenance(outcome.data.tag, outcome.sample, outcome.seed, outcome.rule, dict(outcome.model))
    constants = provenance.as_columns()
    header = ["pairID", "gold_label", *_probability_columns(decisions.order, probabilities.shape[1]), *constants]
    rows = (
        [outcome.data.pair_id(row), LABELS[label], *scores, *constants.values()]
        for row, label, scores in zip(outcome.rows.tolist(), labels.tolist(), probabilities.tolist())
    )
    write_text(path, to_csv(header, rows))
