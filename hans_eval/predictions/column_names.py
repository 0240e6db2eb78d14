"""What people call the columns of a prediction file, what their cells hold, and where the header is."""

import re
from collections.abc import Sequence
from typing import Any

from hans_eval.tables.cells import as_number, holds_fractions, is_number, is_whole, mostly, sample
from hans_eval.tables.header import HEADER_SEARCH_ROWS
from hans_eval.tables.table import RawTable, column_key, is_blank
from hans_inputs import parse_label

# Without case, spaces and punctuation, as `column_key` writes them. The most telling come first.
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
PREMISES = ("sentence1", "premise", "texta")
HYPOTHESES = ("sentence2", "hypothesis", "textb")
DATA_COLUMNS = (*PREMISES, *HYPOTHESES, "heuristic", "subcase", "template")

_KNOWN = {*PAIR_IDS, *ROW_INDEXES, *PREDICTIONS, *SCORE_ROWS, *LABELS_OR_GOLD, *GOLD, *DATA_COLUMNS}
DOCUMENT_ID = "docid"  # of lm-eval
ID_ENDINGS = ("id", "idx", "index")  # as in doc_id and example_idx
SPLIT_PREFIX = "(?:dev|test|eval|val|validation)[-_]"  # as in the guids of transformers' processors
_PAIR_ID = re.compile(r"(?<![a-z\d])(?:ex|row|gen\d+-s\d+-n\d+-(?:m[\da-f]+-)?(?:w[\da-f]+-)?)\d+(?![a-z\d])")
_AFFIX = "probability|probs?|proba|scores?|logits?|logprob|label|class|pred|p"
_SHORT_NAMES = {
    "ent": "entailment",
    "neu": "neutral",
    "neut": "neutral",
    "con": "contradiction",
    "contra": "contradiction",
}
_CLASS = (
    r"(?:non|not)?entail(?:ment|ed|s)?|neutral|contradict(?:ion)?|(?:not|un)?support(?:s|ed)|refute[sd]|nei|"
    rf"notenoughinfo|{'|'.join(_SHORT_NAMES)}|(?<=.)(?:yes|no)|[enc\d]"
)
_SCORE_NAME = re.compile(rf"({_AFFIX})?({_CLASS})({_AFFIX})?")


def score_name(key: str) -> tuple[tuple[str, str], str] | None:
    """For a key such as `probneutral` or `logit0`: what stands before and after the class, and the class."""
    match = _SCORE_NAME.fullmatch(key)
    return None if match is None else ((match[1], match[3]), _SHORT_NAMES.get(match[2], match[2]))


def is_column_name(key: str) -> bool:
    """Bare label names and digits do not count, since they are also data."""
    return key in _KNOWN or bool((found := score_name(key)) and any(found[0]) and not is_label_name(key))


def is_answer_name(key: str) -> bool:
    return key in (*PREDICTIONS, *SCORE_ROWS, *LABELS_OR_GOLD, *GOLD, "score") or score_name(key) is not None


def is_label_name(cell: Any) -> bool:
    return parse_label(cell) is not None or bool(re.fullmatch(r"(?i)\s*label[_ ]?\d\s*", str(cell)[:100]))


def is_score_row(cell: Any) -> bool:
    if isinstance(cell, dict):
        return "label" not in cell  # a pipeline's top label with its score
    return isinstance(cell, list) or (isinstance(cell, str) and cell.lstrip().startswith("["))


def pair_id_in(cell: Any) -> str | None:
    """An id such as ex17, alone or inside a key such as gpt4-ex17."""
    is_one_word = isinstance(cell, str) and len(cell) <= 200 and len(cell.split()) == 1
    found = _PAIR_ID.findall(cell.lower()) if is_one_word else []
    return str(found[0]) if len(found) == 1 else None


def is_pair_id(cell: Any) -> bool:
    return pair_id_in(cell) is not None


def is_index(cells: list[Any], key: str = "") -> bool:
    """Three different numbers could be labels, unless the column's name rules that out."""
    values = sample(cells)
    different = len(set(map(str, values)))
    return (different > 3 or key == DOCUMENT_ID) and 2 * different > len(values) and all(map(is_whole, values))


def holds_names(cells: Sequence[Any]) -> bool:
    return mostly(cells, lambda cell: parse_label(cell) is not None)


def holds_labels(cells: Sequence[Any]) -> bool:
    return mostly(cells, lambda cell: is_label_name(cell) or as_number(cell) in (0, 1, 2))


def _is_data(cell: Any) -> bool:
    return any(test(cell) for test in (is_label_name, is_number, is_score_row, is_pair_id))


def is_truth_value(cell: Any) -> bool:
    return column_key(cell) in ("true", "false", "yes", "no") or as_number(cell) in (0, 1)


def _drop_titles(table: RawTable) -> None:
    """A title starts with words, and fills fewer cells than the rows below it."""
    for _ in range(min(HEADER_SEARCH_ROWS, len(table) - 1)):
        first, last = (sum(not is_blank(cells[row]) for cells in table.columns) for row in (0, -1))
        if first >= last or is_blank(corner := table.columns[0][0]) or _is_data(corner):
            return
        table.drop_first_row()


def settle_header(table: RawTable) -> None:
    """Recognise a header that has no known name in it: label names, pandas' 0,1,2, or a user's own."""
    if table.header is not None or len(table) < 2 or table.unit == "item":
        return
    _drop_titles(table)
    if len(table) < 2:
        return
    first, second = ([cells[row] for cells in table.columns] for row in (0, 1))
    named = [(cell, below) for cell, below in zip(first, second) if not is_blank(cell)]
    if [as_number(cell) for cell, _ in named] == list(range(len(named))):
        over_data = not all(is_whole(below) for _, below in named) and (len(named) > 1 or not is_number(named[0][1]))
        is_header = isinstance(first[-1], (str, int)) and (over_data or is_blank(first[0]))
    elif len(named) > 1 and all(is_label_name(cell) and is_number(below) for cell, below in named):
        is_header = True
    elif len(named) == 1 and column_key(first[0]) == "supported":  # a label, or the name of a column of yes and no
        is_header = all(map(is_truth_value, sample(table.columns[0][1:]))) or holds_fractions(table.columns[0][1:])
    else:
        is_header = bool(named) and not any(_is_data(cell) for cell, _ in named)
    if is_header:
        table.promote_first_row()


def promote_series_header(table: RawTable, pairs: int) -> bool:
    """pandas writes 0 above a Series that has no name. It looks like a prediction, but for being one too many."""
    is_there = table.header is None and len(table.columns) == 1 and len(table) == pairs + 1 and table.unit != "item"
    is_there = is_there and str(table.columns[0][0]).strip() == "0"
    if is_there:
        table.promote_first_row()
    return is_there
