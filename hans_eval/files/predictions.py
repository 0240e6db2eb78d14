"""From a prediction file, or predictions in memory, to an `Outcome`."""

from __future__ import annotations

import os
from typing import Any, NamedTuple

import numpy as np

from hans_eval.analysis.outcome import Outcome
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import open_data
from hans_eval.errors import LabelOrderError
from hans_eval.files.alignment import check_same_pairs, one_row_per_pair, rows_by_id
from hans_eval.files.answers import read_decisions
from hans_eval.files.column_names import is_column_name
from hans_eval.files.formats import Content, read_table
from hans_eval.files.gold import account_for_labels, check_not_gold, check_one_model
from hans_eval.files.header import settle_header
from hans_eval.files.id_column import is_unnamed_index
from hans_eval.files.in_memory import in_memory_table
from hans_eval.files.layout import Layout, find_layout
from hans_eval.files.provenance import Provenance, read_provenance
from hans_eval.files.table import Table
from hans_scoring import SUBCASE_GOLD, Array, Decisions, HansError, Rule, decide, label_order_doubt, read_predictions

SIZE_LIMIT = 256 << 20


class ReadOptions(NamedTuple):
    data: PairSet | None = None
    order: tuple[int, ...] | None = None
    rule: Rule | None = None
    partial: bool = False
    prediction_column: str | None = None
    refuse_doubtful_order: bool = False


def is_file(source: object) -> bool:
    return isinstance(source, (str, os.PathLike, Content))


def read_outcome(source: Any, options: ReadOptions) -> Outcome:
    if isinstance(source, tuple) and hasattr(source, "predictions"):  # from Trainer.predict
        source = source.predictions
    if is_file(source):
        outcome = _from_table(read_table(source, is_column_name=is_column_name, size_limit=SIZE_LIMIT), options)
    elif (table := in_memory_table("predictions", source, with_index=True)) is not None:
        outcome = _from_table(table, options)
    else:
        outcome = _from_values(source, options)
    doubt = label_order_doubt(outcome.decisions, outcome.gold)
    if doubt and options.refuse_doubtful_order and outcome.decisions.order is None:
        raise LabelOrderError(f"{outcome.name}: {doubt}")
    return outcome


def _in_order(name: str, count: int, data: PairSet, hint: str = "") -> Array:
    if count != len(data):
        raise HansError(
            f"{name} has {count:,} predictions and no ids, but there are {len(data):,} {data.kind} pairs. "
            f"Give one prediction per pair, or add a pairID column.{hint}"
        )
    return np.arange(count)


def _from_values(values: Any, options: ReadOptions) -> Outcome:
    data, rule = options.data or open_data("official"), options.rule or Rule()
    predictions = read_predictions(values)
    scores = predictions.scores
    if scores is not None and scores.shape[1] > 1 and not predictions.order and not (scores % 1).any():
        # Whole numbers may be ids beside gold labels, which only the rules for tables tell from scores.
        return _from_table(Table("predictions", None, scores.T.tolist(), range(len(scores)), "index"), options)
    rows = _in_order("The input", len(predictions.codes), data, " Join batches into one list or array.")
    return Outcome("predictions", data, rows, decide(predictions, options.order, rule), rule, assumed_order=True)


def _data_for(table: Table, layout: Layout, chosen: PairSet | None, provenance: Provenance | None) -> PairSet:
    first_id = "" if layout.ids is None else str(table.columns[layout.ids][0])
    data = chosen
    # "generated" alone means the default set, but the ids know better which generated set it is.
    if first_id.strip().lower().startswith("gen") and (chosen is None or chosen.kind == "generated"):
        from hans_eval.data.generator.recipe import Recipe

        recipe = Recipe.from_id(first_id)
        if recipe and (chosen is None or chosen.id_prefix == Recipe().id_prefix != recipe.id_prefix):
            data = recipe.pair_set()
    data = data or open_data("official")
    if provenance and provenance.data != data.tag:
        raise HansError(
            f"{table.name} was made on the data {provenance.data}, not on {data.tag}. Give the same --data "
            "as the run had."
        )
    return data


def _count_missing(table: Table, rows: Array, data: PairSet, provenance: Provenance | None) -> tuple[int, str]:
    """How many of the expected pairs have no prediction, and a description of them."""
    expected = np.ones(len(data), bool)
    if provenance and provenance.sample is not None:
        from hans_eval.data.sampling import stratified_sample

        expected[:] = False
        expected[stratified_sample(data.subcases, provenance.sample, provenance.seed or 0)] = True
        if not expected[rows].all():
            row = int(np.argmin(expected[rows]))
            raise HansError(
                f"{table.place(row)}: {data.pair_id(rows[row])} is not in the sample that the file names. "
                "Keep each run in its own file."
            )
    total = int(expected.sum())
    expected[rows] = False
    missing = int(expected.sum())
    return (
        missing,
        f"{missing:,} of {total:,} pairs have no prediction (first: {data.pair_id(int(expected.argmax()))})",
    )


def _take(decisions: Decisions, rows: Array) -> Decisions:
    two_way, top, classes, order, probabilities = decisions
    return Decisions(
        two_way[rows], top[rows], classes[rows], order, None if probabilities is None else probabilities[rows]
    )


def _from_table(table: Table, options: ReadOptions) -> Outcome:
    had_header = table.header is not None
    settle_header(table)
    table.refuse_long_rows()
    provenance = read_provenance(table)
    layout = find_layout(table, options.prediction_column)
    if provenance and options.prediction_column is None:
        # A run that knew no label order wrote its labels by the default one, so a given order overrules them.
        overruled = options.order and layout.scores and not layout.score_names
        layout = layout._replace(labels=None if overruled else table.find(["goldlabel"]), may_be_gold=False)
    saved_rule = provenance.rule if provenance else Rule()
    asked = None if options.rule == saved_rule else options.rule
    decisions, warnings = read_decisions(table, layout, options.order, asked, saved_rule)

    data = _data_for(table, layout, options.data, provenance)
    if layout.ids is None:
        guessed = not had_header and table.header is not None
        hint = f" Its first line, {table.titles()!r}, was read as a header." if guessed else ""
        rows = _in_order(table.name, len(table), data, hint)
    else:
        rows = rows_by_id(table, layout.ids, data)
    gold, chosen = SUBCASE_GOLD[data.subcases[rows]], options.prediction_column is not None
    if not provenance and (better := account_for_labels(table, layout, decisions, gold, chosen)) != layout:
        decisions, warnings = read_decisions(table, better, options.order, asked, saved_rule)
    if layout.may_be_gold:
        warnings += check_not_gold(table, layout, decisions, gold)
    elif not chosen:
        check_one_model(table, layout, decisions)
    in_order = np.array_equal(rows, np.arange(len(data)))
    by_index = layout.ids is not None and is_unnamed_index(table, layout.ids)
    if by_index and (np.diff(rows) < 0).any():
        warnings.append(
            f"The rows of {table.name} were matched to the pairs by their unnamed index. If that is not each "
            "pair's position in the data, remove it."
        )
    warnings += check_same_pairs(table, layout, rows, data)

    keep = one_row_per_pair(table, rows, [decisions.two_way, decisions.top], data)
    missing, description = _count_missing(table, rows, data, provenance)
    if missing and not options.partial:
        raise HansError(f"{table.name}: {description}. Add them, or give --partial to score the rest.")
    if missing:
        warnings.append(f"Partial score: {description}.")
    return Outcome(
        table.name,
        data,
        rows[keep],
        _take(decisions, keep),
        asked or saved_rule,
        sample=provenance.sample if provenance else None,
        seed=provenance.seed if provenance else None,
        model=provenance.model if provenance else {},
        partial=bool(missing),
        assumed_order=layout.ids is None or (by_index and in_order),
        warnings=tuple(warnings),
    )
