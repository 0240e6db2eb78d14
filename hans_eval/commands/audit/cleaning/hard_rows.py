"""The eval rows that the hypothesis-only model gets wrong, if they make a fair test."""

import numpy as np

from hans_errors import HansError
from hans_eval.commands.audit.audit_verdict import leads
from hans_eval.commands.audit.duplicates import is_also_in
from hans_eval.commands.audit.findings import Hard
from hans_eval.commands.audit.inspection import Inspection
from hans_eval.commands.audit.splits import Splits
from hans_eval.measures.figures import percent
from hans_scoring import Array

_MOST_OF_ONE_LABEL = 0.9
_FIX = "Leave out <hard_output>."


def _may_be_hard(splits: Splits, beside_filter: bool) -> Array:
    """A mask of the eval rows that no model can have trained on."""
    if splits.fifth is None:
        return ~is_also_in(splits.evaluation, splits.train)
    if splits.in_folds and not beside_filter:
        return np.ones(len(splits.fifth), bool)
    return ~is_also_in(splits.evaluation, splits.whole.take(np.flatnonzero(~splits.fifth)))


def hard_rows(splits: Splits, inspection: Inspection, beside_filter: bool) -> tuple[Array, Hard]:
    """Their positions in the eval set, and their counts. Beside a filtered set, they come from a fifth."""
    evaluation = splits.evaluation
    score = inspection.findings.baselines.get("hypothesis_only")
    if score is None or inspection.by_hypothesis is None:
        raise HansError("There are no hard rows, since there are too few different hypotheses to learn from.", fix=_FIX)
    if not leads(score):
        problem = (
            f"There are no hard rows, since the hypothesis-only model is not clearly better than guessing: its AUC is "
            f"{percent(score.auc)}. The rows that it gets wrong are no harder than the others."
        )
        raise HansError(problem, fix=_FIX)
    rows = np.flatnonzero((inspection.by_hypothesis != evaluation.labels) & _may_be_hard(splits, beside_filter))
    counts = {
        evaluation.classes[label]: int((evaluation.labels[rows] == label).sum())
        for label in np.unique(evaluation.labels)
    }
    if not len(rows):
        raise HansError(
            "There are no hard rows: each is given away by its hypothesis, or is in the train set.", fix=_FIX
        )
    commonest = max(counts, key=counts.__getitem__)
    if counts[commonest] > _MOST_OF_ONE_LABEL * len(rows):
        problem = (
            f"The hard rows would be no fair test: {counts[commonest]:,} of the {len(rows):,} are {commonest}, so a "
            "model that always says that would pass."
        )
        raise HansError(problem, fix=_FIX)
    return rows, Hard(len(rows), counts)
