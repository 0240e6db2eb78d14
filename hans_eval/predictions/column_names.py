"""What people call the columns of a prediction file, and where its header is if it has none of those names."""

import re
from typing import Any

from hans_eval.data.nli_columns import starts_with_a_slip
from hans_eval.tables.cells import as_number, is_number, is_whole
from hans_eval.tables.raw_table import RawTable, is_blank
from hans_inputs import is_truth_value, parse_label

# Without case, spaces and punctuation, as `column_key` writes them. The most telling come first.
IDS = ("pairid", "pairids", "exampleid", "guid", "uid", "id", "ids", "docid", "idx", "index")
UNNAMED = ("", "unnamed0")  # a data frame's index
PREDICTIONS = (
    "prediction", "predictions", "predictedlabel", "predictedlabels", "predlabel", "predlabels", "pred",
    "preds", "predicted", "predictionlabel", "labelpred", "ypred", "predictedclass", "predclass",
    "modelprediction", "predict", "guess",
)  # fmt: skip
SCORE_ROWS = (
    "predictedscores", "logits", "probabilities", "probs", "scores", "predictedprobabilities",
    "predictedprobs", "predprobs", "labelprobs", "labellogits", "logprobs",
)  # fmt: skip
REPLIES = ("reply", "replies", "response", "completion", "output", "generation", "generatedtext", "content", "answer")
# The official layout calls its predictions gold_label. Elsewhere these hold the real gold label.
LABELS_OR_GOLD = ("goldlabel", "label", "labels")
_RIGHT = ("gold", "true", "groundtruth", "gt", "actual", "expected", "reference", "ref", "target", "correct", "human")
_CLASS = ("label", "labels", "class", "classes", "labelid", "labelids", "labelname", "labeltext")
GOLD = (
    "gold", "golds", "goldanswer", "ytrue", "ygold", "truth", "truths", "groundtruth", "groundtruths", "gt", "actual",
    "expected", "reference", "references", "target", "targets", "labelids",
    *(name for right in _RIGHT for noun in _CLASS for name in (right + noun, noun + right) if name != "goldlabel"),
)  # fmt: skip
# These say how good or how sure a prediction was, and look just like one.
ABOUT_PREDICTIONS = (
    "correct", "iscorrect", "correctness", "acc", "accuracy", "match", "exactmatch", "right", "isright", "wrong",
    "incorrect", "error", "iserror", "hit", "pass", "passed", "success", "ok", "loss", "confidence",
)  # fmt: skip
PREMISES = ("sentence1", "premise", "texta")
HYPOTHESES = ("sentence2", "hypothesis", "textb")
DATA_COLUMNS = (*PREMISES, *HYPOTHESES, "heuristic", "subcase", "template")
# A part of a name decides nothing, but under one of these, true or a high score may not mean entailment.
MAY_MEAN_NO = re.compile("(?:non|not)entail|contradict|neutral|(?:not|un)(?:support|faithful|ground)|refute|hallucinat")
_KNOWN = {*IDS, "unnamed0", *PREDICTIONS, *SCORE_ROWS, *LABELS_OR_GOLD, *GOLD, *DATA_COLUMNS}

_MAX_TITLE_LENGTH = 60
_PAIR_ID = re.compile(r"(?<![a-z\d])(?:ex|row|gen\d+-s\d+-n\d+-(?:m[\da-f]+-)?(?:w[\da-f]+-)?)\d+(?![a-z\d])")
_AFFIX = "probability|probs?|proba|scores?|logits?|logprob|label|class|pred|p"
_SHORT_NAMES = {"ent": "e", "neu": "n", "neut": "n", "con": "c", "contra": "c"}
_SCORE_NAME = re.compile(rf"({_AFFIX})?(.+?)({_AFFIX})?")


def score_name(key: str) -> tuple[str, str] | None:
    """For a key such as `probneutral` or `logit0`: what kind of score it says, and of which label or class id."""
    if match := _SCORE_NAME.fullmatch(key[:80]):
        name = _SHORT_NAMES.get(match[2], match[2])
        if parse_label(name) is not None or (name.isdecimal() and len(name) == 1):
            return match[1] or match[3] or "", name
    return None


def is_label_name(cell: Any) -> bool:
    return parse_label(cell) is not None or bool(re.fullmatch(r"(?i)\s*label[_ ]?\d\s*", str(cell)[:100]))


def is_column_name(key: str) -> bool:
    """Bare label names and digits do not count, since they are also data."""
    return key in _KNOWN or bool((found := score_name(key)) and found[0] and not is_label_name(key))


def is_label(cell: Any) -> bool:
    return is_label_name(cell) or as_number(cell) in (0, 1, 2)


def is_zero_or_one(cell: Any) -> bool:
    return is_truth_value(cell) or as_number(cell) in (0, 1)


def is_score_row(cell: Any) -> bool:
    if isinstance(cell, dict):
        return "label" not in cell  # a pipeline's top label with its score
    return type(cell) in (list, tuple) or (isinstance(cell, str) and bool(re.match(r"\s*\[\s*[-\d{]", cell)))


def pair_id_in(cell: Any) -> str | None:
    """An id such as ex17, alone or inside a key such as gpt4-ex17."""
    is_one_word = isinstance(cell, str) and len(cell) <= 200 and len(cell.split()) == 1
    found = _PAIR_ID.findall(cell.lower()) if is_one_word else []
    return str(found[0]) if len(found) == 1 else None


def _starts_with_a_title(cells: list[Any]) -> bool:
    """A label's name is one only above numbers or truth values. A sentence is a reply."""
    title = cells[0]
    if not isinstance(title, str) or is_number(title) or is_score_row(title) or pair_id_in(title) or title in cells[1:]:
        return False
    if is_label_name(title):
        return is_number(cells[1]) or (is_truth_value(cells[1]) and not is_truth_value(title))
    return len(title) <= _MAX_TITLE_LENGTH and not title.endswith((".", "!")) and not starts_with_a_slip(cells)


def settle_header(table: RawTable) -> None:
    """Recognise a header that has no known name in it: pandas' 0,1,2, label names over scores, or a user's own."""
    if table.header is not None or len(table) < 2 or table.unit not in ("line", "row"):
        return
    titled = [cells for cells in table.columns if not is_blank(cells[0])]
    titles = [cells[0] for cells in titled]
    if list(map(as_number, titles)) == list(range(len(titles))):
        has_index = len(titled) < len(table.columns)
        over_other_values = not all(is_whole(cells[1]) for cells in titled) and isinstance(titles[-1], (str, int))
        is_header = has_index or (over_other_values and (len(titled) > 1 or not is_number(titled[0][1])))
    else:
        is_header = all(map(_starts_with_a_title, titled))
    if is_header:
        table.promote_first_row()
