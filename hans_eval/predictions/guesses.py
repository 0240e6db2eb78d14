"""Readings that neither the user, nor a known name, nor the data settle. Each gets a warning."""

import re

import numpy as np

from hans_decisions import Decisions
from hans_doubts import label_order_doubt
from hans_errors import Message
from hans_eval.errors import LabelOrderError
from hans_eval.predictions.column_names import LABELS_OR_GOLD, is_truth_value
from hans_eval.predictions.layout import Layout, open_columns
from hans_eval.tables.table import RawTable
from hans_scoring import ENTAILMENT, Array

_SAYS_PREDICTIONS = re.compile("(pred(ict(ed|ion))?|entail(ed|ment)?|label|answer|output|response)s?$")
_CLEAR_SHIFT = 5  # standard errors


def label_order_guess(decisions: Decisions, gold: Array) -> list[str]:
    """Class 0 is evidently entailment if it wins most of the entailed pairs."""
    on_entailed = decisions.classes[(gold == ENTAILMENT) & (decisions.classes >= 0)]
    uses_default = not decisions.order and decisions.classes.max() >= 0
    if (
        not uses_default
        or 2 * np.count_nonzero(on_entailed == 0) > len(on_entailed)
        or label_order_doubt(decisions, gold)
    ):
        return []
    problem = "Class 0 was taken for entailment, but the entailed pairs do not bear that out."
    return [Message(problem, "Check the model's id2label, and give <label_order>.")]


def numbered_probability_guess(table: RawTable, layout: Layout, decisions: Decisions, gold: Array) -> list[str]:
    """For one column such as prob_1, with no label order to say what class 1 is."""
    class_id = layout.single_score or ""
    probability = decisions.entailment_probability
    if not class_id.isdecimal() or class_id == "0" or probability is None:
        return []
    named = f"In {table.name}, {table.title(layout.scores[0])} is the probability of class {class_id}"
    on_entailed = probability[gold == ENTAILMENT]
    if len(on_entailed) and np.median(on_entailed) < 0.5:
        problem = f"{named}, which is low on most entailed pairs."
        raise LabelOrderError(problem, fix="Say what the classes are, as in <label_order=entailment,non-entailment>.")
    return [Message(f"{named}, which was taken for entailment.", "Give <label_order> to confirm it.")]


def verdict_guess(table: RawTable, layout: Layout) -> list[str]:
    """True and false, or 1 and 0, say "it was right" as often as "it is entailed". Only a name tells which."""
    if layout.labels is None or not layout.may_be_gold:
        return []
    key = table.keys[layout.labels]
    is_bare = key in ("", "0") and len(open_columns(table, layout.ids)) == 1  # a list of predictions needs no name
    if is_bare or key in LABELS_OR_GOLD or _SAYS_PREDICTIONS.search(key):
        return []
    if not all(map(is_truth_value, set(map(str, table.columns[layout.labels])))):
        return []
    problem = (
        f"In {table.name}, {table.title(layout.labels)} was read as the predictions, but its two values could also "
        "say whether a prediction was right."
    )
    return [Message(problem, "Name the column of predictions with <prediction_column>.")]


def confidence_guess(table: RawTable, layout: Layout, decisions: Decisions) -> list[str]:
    """The top label's probability is never below a third. P(entailment) is, for any model that can say no."""
    probability = decisions.entailment_probability
    if layout.labels is None or not layout.may_be_gold or probability is None or probability.min() < 1 / 3:
        return []
    problem = (
        f"In {table.name}, {table.title(layout.labels)} was read as P(entailment), but it is never low, like the "
        "confidence in the top label."
    )
    return [Message(problem, "Name the column of predictions with <prediction_column>.")]


def row_order_guess(decisions: Decisions, strata: Array) -> list[str]:
    """A subcase's pairs are in random order, so its halves differ only if the rows came in another one."""
    shifts = []
    for own in np.split(decisions.two_way == ENTAILMENT, np.flatnonzero(np.diff(strata)) + 1):
        if len(own) > 1 and (spread := own.std()):
            shifts.append((own[: len(own) // 2].mean() - own[len(own) // 2 :].mean()) * len(own) ** 0.5 / (2 * spread))
    if min(sum(shift > _CLEAR_SHIFT for shift in shifts), sum(shift < -_CLEAR_SHIFT for shift in shifts)) < 2:
        return []
    return [
        "The predictions change abruptly inside several subcases. The rows seem out of order, as after sorting or "
        "joining shards. Give each row its pairID, or keep the data's order."
    ]
