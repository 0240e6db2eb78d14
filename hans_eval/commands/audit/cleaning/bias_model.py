"""A bias model's out-of-fold probabilities for each train row, and the row weights that follow from them."""

from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse

from hans_errors import HansError, quote
from hans_eval.commands.audit.artifact_causes import heuristic_rows
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator, OutOfFold
from hans_eval.commands.audit.features import bleu, count_words_by_label, words_in_premise
from hans_eval.commands.audit.learners import TrainingRows, without_solver_warnings
from hans_scoring import ENTAILMENT

Bias: TypeAlias = Literal["hypothesis_only", "word_overlap"]
_C_OF_WORDS, _C_OF_OVERLAP = 0.03, 3.0


def _scaled_words(has_word: Any, training: TrainingRows) -> Any:
    """Scale each word by its strongest z-score with a label, so that a sure cue counts fully and noise stays small."""
    counts = count_words_by_label(has_word[training.rows], training.labels)
    z = (counts.observed - counts.expected) / np.sqrt(np.maximum(counts.expected * (1 - counts.prior), 1))
    return has_word.multiply(np.abs(z).max(axis=1)[None]).tocsr()


def _overlap_features(validator: CrossValidator) -> Any:
    """The features that HANS's shortcuts go by: shared words, the heuristics that fit, and BLEU."""
    corpus = validator.corpus
    shared, total = words_in_premise(corpus, corpus.word_counts)
    applies = heuristic_rows(corpus, validator.data._replace(parses=None))
    flags = [np.isin(np.arange(len(corpus)), rows) for rows in applies.values()]
    return sparse.csr_matrix(np.column_stack([shared / np.maximum(total, 1), *flags, bleu(corpus)]))


@without_solver_warnings()
def bias_probabilities(validator: CrossValidator, bias: Bias) -> OutOfFold:
    if bias not in get_args(Bias):
        raise HansError(f"The bias is {quote(bias)}. Expected {' or '.join(get_args(Bias))}.")
    if bias == "word_overlap":
        features = _overlap_features(validator)
        found = validator.predict_out_of_fold(lambda _: features, _C_OF_OVERLAP)
    else:
        found = validator.predict_out_of_fold(partial(_scaled_words, validator.hypothesis_features), _C_OF_WORDS)
    return found.calibrated(validator.data.labels)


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
