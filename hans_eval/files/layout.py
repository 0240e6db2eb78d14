"""Work out which columns of a prediction file hold the ids, the labels and the scores."""

from __future__ import annotations

import re
from typing import Any, NamedTuple

from hans_eval.files.cells import (
    as_number,
    holds_fractions,
    holds_labels,
    is_label_name,
    is_number,
    is_score_row,
    is_whole,
    mostly,
    sample,
)
from hans_eval.files.table import HEADER_SEARCH_ROWS, Table, is_blank
from hans_scoring import HansError, parse_label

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
GOLD = ("gold", "truelabel", "ytrue", "reference", "references", "target", "groundtruth", "labelids")
PREMISES, HYPOTHESES = ("sentence1", "premise"), ("sentence2", "hypothesis")
DATA_COLUMNS = (*PREMISES, *HYPOTHESES, "heuristic", "subcase", "template")

_KNOWN = {*PAIR_IDS, *ROW_INDEXES, *PREDICTIONS, *SCORE_ROWS, *LABELS_OR_GOLD, *GOLD, *DATA_COLUMNS}
_AFFIX = "probability|probs?|proba|scores?|logits?|logprob|label|class|pred|p"
_SCORE_NAME = re.compile(rf"({_AFFIX})?((?:non|not)?entail(?:ment|ed|s)?|neutral|contradiction|[enc\d])({_AFFIX})?")
OPTION = "--prediction-column (prediction_column= in Python)"


class Layout(NamedTuple):
    ids: int | None
    labels: int | None
    scores: list[int]  # one column for each class, or one column of whole rows
    score_names: list[str] | None = None
    may_be_gold: bool = False  # `labels` has a name that gold labels have too


def is_column_name(key: str) -> bool:
    """Bare label names and digits do not count, since they are also data."""
    return key in _KNOWN or bool(
        (match := _SCORE_NAME.fullmatch(key)) and (match[1] or match[3]) and not is_label_name(key)
    )


def _is_pair_id(cell: Any) -> bool:
    return isinstance(cell, str) and bool(re.fullmatch(r"(?i)\s*(ex|row|gen\d+-[\w-]*-)\d+\s*", cell))


def _is_index(cells: list[Any]) -> bool:
    values = sample(cells)
    different = len(set(map(str, values)))
    return different > 3 and 2 * different > len(values) and all(map(is_whole, values))


def _is_data(cell: Any) -> bool:
    return any(test(cell) for test in (is_label_name, is_number, is_score_row, _is_pair_id))


def _drop_titles(table: Table) -> None:
    """A title starts with words, and fills fewer cells than the rows below it."""
    for _ in range(min(HEADER_SEARCH_ROWS, len(table) - 1)):
        first, last = (sum(not is_blank(cells[row]) for cells in table.columns) for row in (0, -1))
        if first >= last or is_blank(corner := table.columns[0][0]) or _is_data(corner):
            return
        table.drop_first_row()


def settle_header(table: Table) -> None:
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
    else:
        is_header = bool(named) and not any(_is_data(cell) for cell, _ in named)
    if is_header:
        table.promote_first_row()


def _id_column(table: Table) -> int | None:
    by_content = [column for column, cells in enumerate(table.columns) if mostly(cells, _is_pair_id)]
    named = table.find(PAIR_IDS)
    if by_content:
        return named if named in by_content else by_content[0]
    if named is not None or (named := table.find(ROW_INDEXES)) is not None:
        return named
    if len(table.columns) < 2:
        return None
    if table.header is None:
        return 0 if _is_index(table.columns[0]) else None
    unnamed = next((column for column, key in enumerate(table.keys) if not key), None)
    if unnamed is None or not _is_index(cells := table.columns[unnamed]):
        return None
    from_one = as_number(cells[0]) == 1 and list(map(as_number, cells)) == list(range(1, len(cells) + 1))
    return None if from_one else unnamed  # R numbers its rows from 1


def _score_columns(table: Table) -> tuple[list[int], list[str] | None]:
    """Columns such as p_entailment, p_neutral or logit_0, logit_1, with the labels that they name."""
    families: dict[tuple[str, str], dict[int, str]] = {}
    for column, key in enumerate(table.keys):
        if (match := _SCORE_NAME.fullmatch(key)) and mostly(table.columns[column], is_number):
            families.setdefault((match[1], match[3]), {})[column] = match[2]
    for family in sorted(families.values(), key=len, reverse=True):
        names = list(family.values())
        if len(names) > 1 and all(name.isdecimal() for name in names):
            if all(holds_labels(table.columns[column]) for column in family) and not _is_one_hot(table, list(family)):
                continue
            return sorted(family, key=family.__getitem__), None
        if len(names) > 1 and not any(name.isdecimal() for name in names):
            return list(family), names
        if names[0].startswith("entail") and parse_label(names[0]) is not None:
            return list(family), names
    rows = table.find(SCORE_ROWS)
    return ([rows] if rows is not None and mostly(table.columns[rows], is_score_row) else []), None


def _is_one_hot(table: Table, columns: list[int]) -> bool:
    rows = zip(*(table.columns[column] for column in columns))
    return all(sum(as_number(cell) or 0 for cell in row) == 1 for row in rows)


def _by_content(table: Table, ids: int | None) -> Layout:
    keys = table.keys
    rest = [
        column
        for column, cells in enumerate(table.columns)
        if column != ids and sample(cells) and keys[column] not in (*GOLD, *DATA_COLUMNS, *ROW_INDEXES)
    ]
    if len(rest) > 1:
        rest = [column for column in rest if not _is_index(table.columns[column])] or rest
    if len(rest) == 1:
        return _single(table, ids, rest[0])
    names = [column for column in rest if mostly(table.columns[column], is_label_name)]
    numeric = [column for column in rest if mostly(table.columns[column], is_number)]
    fractional = [column for column in numeric if holds_fractions(table.columns[column])]
    if len(names) == 1 and numeric == fractional:
        return Layout(ids, names[0], [])
    # A header that says nothing known about its numbers could just as well mean loss and confidence.
    if not names and table.header is None and numeric == rest:
        whole_scores = len(rest) == 3 and not any(holds_labels(table.columns[column]) for column in rest)
        if rest and (numeric == fractional or whole_scores or _is_one_hot(table, rest)):
            return Layout(ids, None, rest)
    if not names and not numeric:
        raise HansError(
            f"{table.name} holds no predictions. Its columns are: {table.titles()}. Add one named prediction."
        )
    raise HansError(
        f"{table.name}: cannot tell where the predictions are among {table.titles(sorted(names + numeric))}. "
        f"Give {OPTION} one column's name or number, or the score columns separated by commas."
    )


def _single(table: Table, ids: int | None, column: int) -> Layout:
    return Layout(ids, None, [column]) if mostly(table.columns[column], is_score_row) else Layout(ids, column, [])


def find_layout(table: Table, prediction_column: str | None) -> Layout:
    ids = _id_column(table)
    scores, names = _score_columns(table)
    if prediction_column is not None:
        parts = [prediction_column] if prediction_column in (table.header or ()) else prediction_column.split(",")
        chosen = [table.choose(part.strip(), OPTION) for part in parts]
        ids = None if ids in chosen else ids
        if len(chosen) == 1:
            return _single(table, ids, chosen[0])
        named = names and set(chosen) <= set(scores)
        return Layout(ids, None, chosen, [(names or [])[scores.index(c)] for c in chosen] if named else None)
    if (labels := table.find(PREDICTIONS)) is not None:
        layout = _single(table, ids, labels)
        return layout if layout.scores else Layout(ids, labels, scores, names)
    if scores:
        return Layout(ids, None, scores, names)
    if (labels := table.find(LABELS_OR_GOLD)) is not None:
        return Layout(ids, labels, [], may_be_gold=True)
    return _by_content(table, ids)
