"""A bias model's out-of-fold probabilities for each train row."""

from functools import partial
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy import sparse

from hans_errors import HansError, quote
from hans_eval.commands.audit.artifact_causes import heuristic_rows
from hans_eval.commands.audit.cleaning.cross_validation import CrossValidator, OutOfFold
from hans_eval.commands.audit.features import bleu, count_words_by_label, words_in_premise
from hans_eval.commands.audit.learners import TrainingRows, without_solver_warnings

Bias: TypeAlias = Literal["hypothesis_only", "word_overlap"]
_C_OF_WORDS, _C_OF_OVERLAP = 0.03, 3.0


def _scaled_words(has_word: Any, training: TrainingRows) -> Any:
    """Scale each word by its strongest z-score with a label, so that a sure cue counts fully and noise stays small."""
    z = count_words_by_label(has_word[training.rows], training.labels).z
    return has_word.multiply(np.abs(z).max(axis=1)[None]).tocsr()


@without_solver_warnings()
def by_words(validator: CrossValidator, has_word: Any) -> OutOfFold:
    return validator.predict_out_of_fold(partial(_scaled_words, has_word), _C_OF_WORDS)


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
        found = by_words(validator, validator.hypothesis_features)
    return found.calibrated(validator.data.labels)
