"""Whose rows give their labels away: the hypothesis-only figure for each source, genre or annotator."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from hans_eval.commands.audit.audit_verdict import leads
from hans_eval.commands.audit.baseline_scores import MIN_ROWS_PER_LABEL, Scored, score_baseline
from hans_eval.commands.audit.cleaning.bias_model import by_words
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator
from hans_eval.commands.audit.findings import OfGroup
from hans_eval.commands.audit.repeats import HYPOTHESIS
from hans_scoring import Array


def _probabilities(validator: CrossValidator, numbers: Array) -> Array:
    """The model has each word once for all groups and once for each, since annotators have habits of their own."""
    has_word = validator.hypothesis_features.tocoo()
    keys = numbers[has_word.row].astype(np.int64) * has_word.shape[1] + has_word.col
    distinct, columns = np.unique(keys, return_inverse=True)
    in_group = sparse.csr_matrix((has_word.data, (has_word.row, columns)), (len(numbers), len(distinct)))
    return by_words(validator, sparse.hstack([has_word, in_group], "csr")).without_priors


def group_artifacts(validator: CrossValidator, groups: Sequence[str]) -> dict[str, OfGroup]:
    """On all train rows, in folds. The highest AUC comes first."""
    names, numbers = np.unique(groups, return_inverse=True)
    probabilities = _probabilities(validator, numbers)
    found = {}
    for number, name in enumerate(names.tolist()):
        rows = np.flatnonzero(numbers == number)
        labels = validator.data.labels[rows]
        if validator.is_blind or np.count_nonzero(np.bincount(labels) >= MIN_ROWS_PER_LABEL) < 2:
            found[name] = OfGroup(len(rows))
            continue
        score = score_baseline(probabilities[rows], Scored(labels, validator.sentences[:, rows], True), [HYPOTHESIS])
        found[name] = OfGroup(len(rows), score.auc, score.auc_interval, score.balanced_accuracy, leads(score))
    return dict(sorted(found.items(), key=lambda item: -(item[1].auc or 0)))
