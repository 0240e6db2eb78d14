"""What people call the columns of a prediction file."""

from __future__ import annotations

import re

from hans_eval.files.cells import (
    is_label_name,
)

# Column keys (see `column_key`), the most telling first.
PAIR_IDS = ("pairid", "pairids", "exampleid", "guid", "uid", "id", "ids")
ROW_INDEXES = ("idx", "index", "unnamed0")
PREDICTIONS = (
    "prediction", "predictions", "predictedlabel", "predictedlabels", "predlabel", "predlabels", "pred",
    "preds", "predicted", "predictionlabel", "labelpred", "ypred", "predictedclass", "predclass",
    "modelprediction", "predict", "guess",
)  # fmt: skip
SCORE_ROWS = (
    "predictedscores", "logits", "probabilities", "probs", "scores", "predictedprobabilities",
    "predictedprobs", "predprobs", "labelprobs", "labellogits", "logprobs",
)  # fmt: skip
# The official layout calls its predictions gold_label. Elsewhere these hold the real gold label.
LABELS_OR_GOLD = ("goldlabel", "label", "labels")
GOLD = (
    "gold", "golds", "goldanswer", "truelabel", "truelabels", "trueclass", "ytrue", "truth", "groundtruth", "gt",
    "actual", "expected", "reference", "references", "target", "targets", "labelids",
)  # fmt: skip
# Whether a prediction was right. As True and False, or 1 and 0, these look just like predictions.
VERDICTS = (
    "correct", "iscorrect", "correctness", "acc", "accuracy", "match", "exactmatch", "right", "isright", "wrong",
    "incorrect", "error", "iserror", "hit", "pass", "passed", "success", "ok",
)  # fmt: skip
PREMISES, HYPOTHESES = ("sentence1", "premise", "texta"), ("sentence2", "hypothesis", "textb")
DATA_COLUMNS = (*PREMISES, *HYPOTHESES, "heuristic", "subcase", "template")

_KNOWN = {*PAIR_IDS, *ROW_INDEXES, *PREDICTIONS, *SCORE_ROWS, *LABELS_OR_GOLD, *GOLD, *DATA_COLUMNS}
ID_ENDINGS = ("id", "idx", "index")  # as in doc_id and example_idx
_AFFIX = "probability|probs?|proba|scores?|logits?|logprob|label|class|pred|p"
_SHORT_NAMES = {
    "ent": "entailment",
    "neu": "neutral",
    "neut": "neutral",
    "con": "contradiction",
    "contra": "contradiction",
}
_CLASS = (
    rf"(?:non|not)?entail(?:ment|ed|s)?|neutral|contradict(?:ion)?|{'|'.join(_SHORT_NAMES)}|(?<=.)(?:yes|no)|[enc\d]"
)
_SCORE_NAME = re.compile(rf"({_AFFIX})?({_CLASS})({_AFFIX})?")


def score_name(key: str) -> tuple[tuple[str, str], str] | None:
    """For a key such as `probneutral` or `logit0`: what stands before and after the class, and the class."""
    match = _SCORE_NAME.fullmatch(key)
    return None if match is None else ((match[1], match[3]), _SHORT_NAMES.get(match[2], match[2]))


def is_column_name(key: str) -> bool:
    """Bare label names and digits do not count, since they are also data."""
    return key in _KNOWN or bool((found := score_name(key)) and any(found[0]) and not is_label_name(key))
