"""From one table of predictions to a `Run`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hans_eval.data.official import official_set
from hans_eval.data.pairs import PairSet
from hans_eval.predictions.answers import decide_both, read_labels, read_scores
from hans_eval.predictions.columns import settle_header
from hans_eval.predictions.cross_checks import check_label_columns, check_same_pairs, prefer_names
from hans_eval.predictions.ids import find_id_column, is_unnamed_index, one_row_per_pair, rows_by_id
from hans_eval.predictions.layout import Layout, find_layout
from hans_eval.predictions.run import Reading, Run, Sample
from hans_eval.predictions.run_file import LABEL_COLUMN, Provenance, read_provenance
from hans_eval.tables.table import Table, column_key
from hans_scoring import (
    Array,
    Decisions,
    HansError,
    Predictions,
    Rule,
    decide,
)


class ReadOptions(NamedTuple):
    data: PairSet | None = None
    order: tuple[int, ...] | None = None
    rule: Rule | None = None
    partial: bool = False
    prediction_column: str | None = None
    refuse_doubtful_order: bool = False


def in_order(name: str, count: int, data: PairSet, hint: str = "") -> Array:
    if count != len(data):
        raise HansError(
            f"{name} has {count:,} predictions and no ids, but there are {len(data):,} {data.kind} pairs. "
            f"Give one prediction per pair, or add a pairID column.{hint}"
        )
    return np.arange(count)


def _data_for(table: Table, layout: Layout, chosen: PairSet | None, provenance: Provenance | None) -> PairSet:
    first_id = "" if layout.ids is None else str(table.columns[layout.ids][0])
    data = chosen
    # "generated" alone means the default set, but the ids know better which generated set it is.
    if first_id.strip().lower().startswith("gen") and (chosen is None or chosen.kind == "generated"):
        from hans_eval.data.generator.recipe import Recipe

        recipe = Recipe.from_id(first_id)
        if recipe and (chosen is None or chosen.id_prefix == Recipe().id_prefix != recipe.id_prefix):
            data = recipe.pair_set()
    data = data or official_set()
    if provenance and provenance.data != data.tag:
        raise HansError(
            f"{table.name} was made on the data {provenance.data}, not on {data.tag}.",
            fix="Give the same <data> as the run had.",
        )
    return data


def _describe_missing(table: Table, rows: Array, data: PairSet, sample: Sample | None) -> str | None:
    """Which of the expected pairs have no prediction, if any."""
    expected = np.full(len(data), sample is None)
    if sample:
        from hans_eval.data.sampling import stratified_sample

        expected[stratified_sample(data.strata, *sample)] = True
        if not expected[rows].all():
            row = int(np.argmin(expected[rows]))
            raise HansError(
                f"{table.place(row)}: {data.pair_id(rows[row])} is not in the sample that the file names. "
                "Keep each run in its own file."
            )
    total = int(expected.sum())
    expected[rows] = False
    if not expected.any():
        return None
    return f"{expected.sum():,} of {total:,} pairs have no prediction (first: {data.pair_id(int(expected.argmax()))})"


def _take(decisions: Decisions, rows: Array) -> Decisions:
    two_way, top, classes, order, probabilities = decisions
    return Decisions(
        two_way[rows], top[rows], classes[rows], order, None if probabilities is None else probabilities[rows]
    )


def _decide(
    table: Table, layout: Layout, scores: Predictions | None, options: ReadOptions, saved: Rule
) -> tuple[Decisions, list[str]]:
    order, rule = options.order, options.rule or saved
    labels = read_labels(table, layout)
    if labels and scores:
        return decide_both(table.name, labels, scores, order, None if rule == saved else rule, saved)
    if scores:
        if layout.score_names and len(layout.score_names) == 1 and rule.threshold is None:
            raise HansError(f"{table.name} has only P(entailment).", fix="Give a threshold, such as <threshold=0.5>.")
        return decide(scores, order, rule), []
    assert labels is not None
    decisions = decide(labels, order, Rule() if rule == saved else rule)
    if order and labels.scores is None and decisions.classes.max() < 0:
        return decisions, [f"The label order has no effect on {table.name}, which has label names."]
    return decisions, []


def read_run(table: Table, options: ReadOptions) -> Run:
    had_header = table.header is not None
    settle_header(table)
    table.refuse_long_rows()
    provenance, chosen = read_provenance(table), options.prediction_column is not None
    _, saved_rule, system, sample = provenance or Provenance()
    layout = find_layout(table, find_id_column(table), options.prediction_column)
    if provenance and not chosen:
        # A run that knew no label order wrote its labels by the default one, so a given order overrules them.
        overruled = options.order and layout.scores and not layout.score_names
        layout = layout._replace(
            labels=None if overruled else table.find([column_key(LABEL_COLUMN)]), may_be_gold=False
        )

    data = _data_for(table, layout, options.data, provenance)
    with table.naming_rows():
        scores = read_scores(table, layout)
        if layout.ids is None and len(table) != len(data):
            _decide(table, layout, scores, options, saved_rule)  # a bad cell may be the cause, and is named first
        guessed = (
            f" Its first line, {table.titles()!r}, was read as a header." if table.header and not had_header else ""
        )
        rows = (
            in_order(table.name, len(table), data, guessed)
            if layout.ids is None
            else rows_by_id(table, layout.ids, data)
        )
        if not (provenance or chosen):
            layout = prefer_names(table, layout, scores, data.gold[rows])
        decisions, warnings = _decide(table, layout, scores, options, saved_rule)

    if not provenance:
        warnings += check_label_columns(table, layout, decisions, data.gold[rows], chosen)
    by_index = layout.ids is not None and is_unnamed_index(table, layout.ids)
    if by_index and (np.diff(rows) < 0).any():
        warnings.append(
            f"The rows of {table.name} were matched to the pairs by their unnamed index. If that is not each "
            "pair's position in the data, remove it."
        )
    warnings += check_same_pairs(table, layout, rows, data)
    keep = one_row_per_pair(table, rows, [decisions.two_way, decisions.top], data)
    if missing := _describe_missing(table, rows, data, sample):
        if not options.partial:
            raise HansError(f"{table.name}: {missing}.", fix="Add them, or give <partial=True> to score the rest.")
        warnings.append(f"Partial score: {missing}.")
    reading = Reading(
        None if layout.ids is None else table.title(layout.ids),
        tuple(map(table.title, layout.prediction_columns)),
        layout.ids is None or (by_index and np.array_equal(rows, np.arange(len(data)))),
    )
    rule, decisions = options.rule or saved_rule, _take(decisions, keep)
    return Run(table.name, data, rows[keep], decisions, rule, system, sample, reading, bool(missing), tuple(warnings))
