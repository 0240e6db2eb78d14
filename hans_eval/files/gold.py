"""Tell a prediction file's gold labels from its predictions, and one model's predictions from another's."""

from __future__ import annotations

import re
from collections import Counter
from typing import Any

import numpy as np

from hans_eval.files.cells import holds_labels, holds_names
from hans_eval.files.column_names import DATA_COLUMNS, GOLD, LABELS_OR_GOLD
from hans_eval.files.layout import OPTION, Layout, open_columns
from hans_eval.files.table import Table, is_blank
from hans_scoring import ENTAILMENT, MAX_CLASSES, Array, Decisions, HansError, quote

# A spreadsheet that rounds the scores flips a few close calls. Columns that are mismatched flip many.
MIN_AGREEMENT = 0.98


def _codes(cells: list[Any]) -> Array:
    """One number for each different value, whatever its case and punctuation. A blank cell is -1."""
    texts = ["" if cell is None else str(cell) for cell in cells]
    seen: dict[str, int] = {}
    code = {
        text: -1 if is_blank(text) else seen.setdefault(re.sub(r"\W", "", text.lower()), len(seen))
        for text in dict.fromkeys(texts)
    }
    return np.fromiter(map(code.__getitem__, texts), np.int64, len(texts))


def _said(decisions: Decisions) -> Array:
    """The predictions as `_codes` would number them, without reading the cells again."""
    said = np.where(decisions.classes < 0, decisions.top + MAX_CLASSES, decisions.classes)
    return np.asarray(np.cumsum(np.bincount(said) > 0)[said] - 1)


def _first_out_of_step(codes: Array, gold: Array) -> int | None:
    """However a file codes its gold labels, one value cannot stand for both of them."""
    first_rows = np.full(codes.max() + 2, len(codes) - 1)
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    wrong = (gold[first_rows[codes]] != gold) & (codes >= 0)
    return int(wrong.argmax()) if wrong.any() else None


def _is_gold(codes: Array, gold: Array) -> bool:
    most = MAX_CLASSES if gold.min() != gold.max() else 1
    return int(codes.max()) < most and _first_out_of_step(codes, gold) is None


def follows(codes: Array, classes: Array, share: float = MIN_AGREEMENT) -> bool:
    """Whether each class comes with one value, in that share of the rows."""
    commonest: dict[int, int] = {}
    for (class_id, _), count in Counter(zip(classes.tolist(), codes.tolist())).items():
        commonest[class_id] = max(count, commonest.get(class_id, 0))
    return sum(commonest.values()) >= share * len(codes)


def _has_gold_counts(codes: Array, gold: Array) -> bool:
    """As gold labels have even when their rows are out of order."""
    return np.count_nonzero(gold == ENTAILMENT) in np.bincount(codes + 1)[1:] and gold.min() != gold.max()


def _other_predictions(table: Table, columns: list[int], said: Array) -> list[int]:
    """Those of the columns that hold labels, and not the same ones as were read."""
    labelled = {column: _codes(table.columns[column]) for column in columns if holds_labels(table.columns[column])}
    varied = {column: codes for column, codes in labelled.items() if codes.max() > 0}
    return [c for c, codes in varied.items() if not (follows(codes, said, 1) or follows(said, codes, 1))]


def check_one_model(table: Table, layout: Layout, decisions: Decisions) -> None:
    """Refuse a file with columns such as `pred` and `pred_debiased`."""
    named = [c for c in open_columns(table, layout.ids) if "pred" in table.keys[c] and c not in layout.scores]
    if layout.labels is not None and len(named) > 1 and (rivals := _other_predictions(table, named, _said(decisions))):
        raise HansError(
            f"{table.name} has different predictions in {table.titles([layout.labels, *rivals])}. Name one "
            f"column with {OPTION}."
        )


def check_not_gold(table: Table, layout: Layout, decisions: Decisions, gold: Array) -> list[str]:
    """For labels whose column does not say that they are predictions: could the real ones be elsewhere?"""
    assert layout.labels is not None
    title, said = table.title(layout.labels), _said(decisions)
    is_gold = _is_gold(said, gold)
    others = [column for column in open_columns(table, layout.ids) if column != layout.labels]
    if is_gold or _has_gold_counts(said, gold):
        rivals = [c for c in others if _codes(table.columns[c]).max() > 0 or holds_names(table.columns[c])]
    else:
        rivals = _other_predictions(table, others, said)
    if rivals:
        raise HansError(
            f"{table.name}: {title} {'holds' if is_gold else 'may hold'} the gold labels. Are the predictions "
            f"in {table.titles(rivals)}? Name their column with {OPTION}."
        )
    if is_gold and set(table.keys) & set(DATA_COLUMNS):
        raise HansError(
            f"{table.name} is HANS data: it holds gold labels but no predictions. Add a column named "
            "prediction, or get predictions with `hans-eval run`."
        )
    if is_gold and gold.min() != gold.max():
        return [f"In {table.name}, {title} matches the gold labels in every row. Check that it holds predictions."]
    return []


def account_for_labels(table: Table, layout: Layout, decisions: Decisions, gold: Array, chosen: bool) -> Layout:
    """A label column beside the predictions must be the gold labels, or the same predictions once more.

    In the second case, the layout that is returned reads them, since names need no label order.
    """
    column = table.find((*GOLD, *LABELS_OR_GOLD))
    if column is None or column == layout.labels:
        return layout
    cells, title = table.columns[column], table.title(column)
    codes = _codes(cells)
    if codes.max() < 1 or (row := _first_out_of_step(codes, gold)) is None:  # test sets have one placeholder
        return layout
    if table.keys[column] in GOLD or _has_gold_counts(codes, gold):
        raise HansError(
            f"{table.place(row)}: the gold labels in {title} are out of step with the data by here, at "
            f"{quote(cells[row])}. Give each row its pairID, or keep the data's order."
        )
    if chosen:
        return layout
    if not follows(codes, _said(decisions)):
        used = table.titles(layout.scores if layout.labels is None else [layout.labels])
        raise HansError(
            f"{table.name}: {title} is neither the gold labels nor the predictions in {used}. Name the column "
            f"to score with {OPTION}."
        )
    return layout._replace(labels=column) if holds_names(cells) and decisions.classes.min() >= 0 else layout
