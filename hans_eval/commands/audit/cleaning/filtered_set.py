"""The filter on an audit's train set, with what a model of the kept rows still learns about untouched ones."""

from typing import NamedTuple

import numpy as np

from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.cleaning.row_filter import Kept, filter_easy_rows
from hans_eval.commands.audit.findings import Filtered
from hans_eval.commands.audit.inspection import inspect_one_sided
from hans_eval.commands.audit.splits import Splits
from hans_eval.data.nli import NliData
from hans_scoring import Array


class FilteredSet(NamedTuple):
    """The rows are positions in the whole train set."""

    given_rows: Array
    kept: Kept

    @property
    def kept_rows(self) -> Array:
        return np.asarray(self.given_rows[self.kept.rows])


def filter_set(validator: CrossValidator, without: Array | None, show_progress: bool) -> FilteredSet:
    """`without` is a mask of the rows to set apart."""
    rows = np.arange(len(validator.data.labels))
    if without is not None:
        rows = rows[~without]
        validator = CrossValidator(validator.data.take(rows), validator.seed)
    return FilteredSet(rows, filter_easy_rows(validator, show_progress))


def _by_label(data: NliData, filtered: FilteredSet) -> dict[str, dict[str, int]]:
    given, kept = data.labels[filtered.given_rows], data.labels[filtered.kept_rows]
    return {
        data.classes[label]: {"rows": int((given == label).sum()), "kept": int((kept == label).sum())}
        for label in np.unique(given)
    }


def filter_figures(validator: CrossValidator, splits: Splits, filtered: FilteredSet, show_progress: bool) -> Filtered:
    """Where there is no eval set and the filter got every row, it runs again without a fifth, which is untouched."""
    whole, kept = validator.data, filtered.kept
    set_apart = len(whole.labels) - len(filtered.given_rows)
    untouched, trial = splits.evaluation, filtered
    if splits.fifth is not None:
        untouched = whole.take(np.flatnonzero(splits.fifth))
        trial = filtered if set_apart else filter_set(validator, splits.fifth, show_progress)
    before, after = (
        inspect_one_sided(whole.take(rows), untouched, validator.seed).findings.baselines.get("hypothesis_only")
        for rows in (trial.given_rows, trial.kept_rows)
    )
    return Filtered(
        rows=len(kept.rows),
        rounds=kept.rounds,
        labels=_by_label(whole, filtered),
        set_apart=set_apart,
        verdict=kept.audit.verdict,
        baselines=kept.audit.baselines,
        untouched_auc=after.auc if after else None,
        unfiltered_auc=before.auc if before else None,
        balanced_accuracy=after.balanced_accuracy if after else None,
        unfiltered_balanced_accuracy=before.balanced_accuracy if before else None,
    )
