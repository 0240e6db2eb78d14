"""Hold a file's other columns against the data and against the predictions that were read."""

import re
from collections import Counter
from itertools import product
from typing import Any

import numpy as np

from hans_decisions import Decisions
from hans_errors import HansError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import holds_labels, holds_names
from hans_eval.predictions.layout import Layout, open_columns
from hans_eval.tables.cells import is_whole, mostly
from hans_eval.tables.table import RawTable, column_key, is_blank
from hans_inputs import Predictions, parse_label
from hans_scoring import ENTAILMENT, MAX_CLASSES, TWO_WAY, Array

# A spreadsheet that rounds the scores flips a few close calls. Columns that are mismatched flip many.
MIN_AGREEMENT = 0.98
_NAME_IT = "Name the column to score with <prediction_column>."


def _codes(cells: list[Any]) -> Array:
    """One number for each different value, whatever its case and punctuation. A blank cell is -1."""
    texts = ["" if cell is None else str(cell) for cell in cells]
    seen: dict[str, int] = {}
    code = {
        text: -1 if is_blank(text) else seen.setdefault(re.sub(r"\W", "", text[:200].lower()), len(seen))
        for text in dict.fromkeys(texts)
    }
    return np.fromiter(map(code.__getitem__, texts), np.int64, len(texts))


def _said(decisions: Decisions) -> Array:
    """The predictions as `_codes` would number them, without reading the cells again."""
    said = np.where(decisions.classes < 0, decisions.top + MAX_CLASSES, decisions.classes)
    return np.asarray(np.cumsum(np.bincount(said) > 0)[said] - 1)


def _first_out_of_step(codes: Array, truth: Array) -> int | None:
    """However a file codes its gold labels or groups, one value cannot stand for two of them."""
    first_rows = np.full(codes.max() + 2, len(codes) - 1)
    np.minimum.at(first_rows, codes, np.arange(len(codes)))
    wrong = (truth[first_rows[codes]] != truth) & (codes >= 0)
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


def _other_predictions(table: RawTable, columns: list[int], said: Array) -> list[int]:
    """Those of the columns that hold labels, and not the same ones as were read."""
    labelled = {column: _codes(table.columns[column]) for column in columns if holds_labels(table.columns[column])}
    varied = {column: codes for column, codes in labelled.items() if codes.max() > 0}
    return [c for c, codes in varied.items() if not (follows(codes, said, 1) or follows(said, codes, 1))]


def prefer_names(table: RawTable, layout: Layout, scores: Predictions | None, gold: Array) -> Layout:
    """Where a file has its predictions as ids or scores and again as names, the names, which need no label order."""
    if layout.labels is not None and mostly(table.columns[layout.labels], _is_class_id):
        classes = _codes(table.columns[layout.labels])
    elif layout.labels is None and scores and scores.scores is not None and scores.scores.shape[1] > 1:
        classes = scores.scores.argmax(axis=1)
    else:
        return layout
    for column, (key, cells) in enumerate(zip(table.keys, table.columns)):
        if key in (*known.PREDICTIONS, *known.LABELS_OR_GOLD) and holds_names(cells):
            codes = _codes(cells)
            may_be_gold = _first_out_of_step(codes, gold) is None or _has_gold_counts(codes, gold) or codes.max() < 1
            if (key in known.PREDICTIONS or not may_be_gold) and follows(codes, classes):
                return layout._replace(labels=column)
    return layout


def _is_class_id(cell: Any) -> bool:
    return is_whole(cell) or (known.is_label_name(cell) and parse_label(cell) is None)


def _check_gold_column(table: RawTable, layout: Layout, said: Array | None, gold: Array) -> None:
    """A label column beside the predictions must be the gold labels, or what was `said` once more."""
    column = table.find((*known.GOLD, *known.LABELS_OR_GOLD))
    if column is None or column == layout.labels:
        return
    cells = table.columns[column]
    title = table.title(column)
    codes = _codes(cells)
    # A file may number its gold labels in any way, but the word entailment has one meaning.
    named = np.fromiter((cell == "entailment" for cell in cells), bool, len(cells))
    row = _first_out_of_step(codes, gold)
    if row is None and (misplaced := named & (gold != ENTAILMENT)).any():
        row = int(misplaced.argmax())
    if codes.max() < 1 or row is None:  # test sets have one placeholder
        return
    if table.keys[column] in known.GOLD or _has_gold_counts(codes, gold):
        raise HansError(
            f"{table.place(row)}: the gold labels in {title} are out of step with the data by here, at "
            f"{quote(cells[row])}. Give each row its pairID, or keep the data's order."
        )
    if said is not None and not follows(codes, said):
        used = table.titles(layout.prediction_columns)
        problem = f"{table.name}: {title} is neither the gold labels nor the predictions in {used}."
        raise HansError(problem, fix=_NAME_IT)


def _unnamed_gold(table: RawTable, layout: Layout, said: Array, gold: Array) -> list[str]:
    """Under any name, labels that the predictions follow and that count up like the gold ones, but in another order."""
    for column, cells in enumerate(table.columns):
        if column not in (layout.ids, *layout.prediction_columns) and holds_labels(cells):
            codes = _codes(cells)
            is_shuffled = codes.max() < MAX_CLASSES and _has_gold_counts(codes, gold) and not _is_gold(codes, gold)
            if is_shuffled and not follows(codes, said, 1) and (holds_names(cells) or _are_related(codes, said)):
                return [
                    f"In {table.name}, {table.title(column)} looks like the gold labels in another order than the "
                    "data's. The rows seem out of order. Give each row its pairID, or keep the data's order."
                ]
    return []


def _are_related(first: Array, second: Array) -> bool:
    """Whether some value of one goes with some value of the other, four standard errors beyond chance."""
    masks = [[codes == code for code in np.unique(codes)] for codes in (first, second)]
    return any(
        (np.mean(a & b) - a.mean() * b.mean()) * len(a) ** 0.5 > 4 * a.std() * b.std() for a, b in product(*masks)
    )


def _check_one_model(table: RawTable, layout: Layout, said: Array) -> None:
    """Refuse a file with columns such as `pred` and `pred_debiased`."""
    named = [c for c in open_columns(table, layout.ids) if "pred" in table.keys[c] and c not in layout.scores]
    if layout.labels is not None and len(named) > 1 and (rivals := _other_predictions(table, named, said)):
        titles = table.titles([layout.labels, *rivals])
        raise HansError(f"{table.name} has different predictions in {titles}.", fix=_NAME_IT)


def _check_not_gold(table: RawTable, layout: Layout, said: Array, gold: Array, finest_gold: Array) -> list[str]:
    """For labels whose column does not say that they are predictions: could the real ones be elsewhere?"""
    assert layout.labels is not None
    title = table.title(layout.labels)
    # Three labels that are right as two, but not as three, are no copy of the gold ones.
    is_gold = _is_gold(said, finest_gold if said.max() > 1 else gold)
    others = [column for column in open_columns(table, layout.ids) if column != layout.labels]
    if is_gold or _has_gold_counts(said, gold):
        rivals = [c for c in others if _codes(table.columns[c]).max() > 0 or holds_names(table.columns[c])]
    else:
        rivals = _other_predictions(table, others, said)
    if rivals:
        raise HansError(
            f"{table.name}: {title} {'holds' if is_gold else 'may hold'} the gold labels. Are the predictions "
            f"in {table.titles(rivals)}?",
            fix=_NAME_IT,
        )
    if is_gold and set(table.keys) & set(known.DATA_COLUMNS):
        problem = f"{table.name} is HANS data: it holds gold labels but no predictions."
        raise HansError(problem, fix="Add a column named prediction.")
    if is_gold and gold.min() != gold.max():
        return [f"In {table.name}, {title} matches the gold labels in every row. Check that it holds predictions."]
    return []


def check_label_columns(
    table: RawTable, layout: Layout, decisions: Decisions, finest_gold: Array, chosen: bool
) -> list[str]:
    """Were the predictions told from the gold labels, and from another model's? Returns warnings."""
    gold = TWO_WAY[finest_gold]
    said = _said(decisions)
    _check_gold_column(table, layout, None if chosen else said, gold)
    warnings = _check_not_gold(table, layout, said, gold, finest_gold) if layout.may_be_gold else []
    if not chosen and not layout.may_be_gold:
        _check_one_model(table, layout, said)
    return warnings + _unnamed_gold(table, layout, said, gold)


def _check_groups(table: RawTable, rows: Array, data: PairSet, fix: str) -> None:
    strata = data.strata[rows]
    grouping = data.grouping
    group = "subcase" if grouping.heuristics else data.group_column
    for field, verb, names in ((group, "is", grouping.names), ("heuristic", "tests", grouping.heuristics)):
        if not (field and names) or (column := table.find([column_key(field)])) is None:
            continue
        cells = list(map(str, table.columns[column]))
        keys = list(map(column_key, names))
        key_of = {cell: column_key(cell) for cell in set(cells)}
        for row, (cell, stratum) in enumerate(zip(cells, strata.tolist())):
            # "Heuristic" can also mean something of the user's own.
            if key_of[cell] != keys[stratum] and ((field == "subcase" and grouping.heuristics) or key_of[cell] in keys):
                raise HansError(
                    f"{table.place(row)}: the {field} is {quote(cell)}, but {data.pair_id(rows[row])} {verb} "
                    f"{names[stratum][:100]}. {fix}"
                )
    if grouping.heuristics and (column := table.find(["template"])) is not None:
        codes = _codes(table.columns[column])
        # A template belongs to one group. Fewer templates than groups are something else, such as a prompt's.
        if codes.max() >= len(grouping.names) and (at := _first_out_of_step(codes, strata)) is not None:
            template = quote(table.columns[column][at])
            raise HansError(f"{table.place(at)}: the template {template} is out of step with the data. {fix}")


def check_against_data(table: RawTable, layout: Layout, rows: Array, data: PairSet) -> list[str]:
    """Compare whatever else the file says about its pairs with the data. Returns warnings."""
    fix = "Add a pairID column, or keep the data's order." if layout.ids is None else "Check the ids."
    _check_groups(table, rows, data, fix)
    sentences = {"premise": table.find(known.PREMISES), "hypothesis": table.find(known.HYPOTHESES)}
    present = {field: column for field, column in sentences.items() if column is not None}
    if present and not data.at_hand():
        return [f"The sentences in {table.name} were not checked, since the official pairs are not downloaded yet."]
    for field, column in present.items():
        for row, (cell, index) in enumerate(zip(table.columns[column], rows.tolist())):
            expected = getattr(data.pairs[index], field)
            if cell != expected and not is_blank(cell) and column_key(cell) != column_key(expected):
                raise HansError(
                    f"{table.place(row)}: the {field} {quote(cell)} does not match {data.pair_id(index)}, "
                    f"{quote(expected)}.",
                    fix=f"If these are generated pairs or the train split, give <data>. {fix}",
                )
    return []
