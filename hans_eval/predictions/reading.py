"""From one table of predictions to a `Run`."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from hans_errors import HansError, Message, RowError
from hans_eval.data.official import official_set
from hans_eval.data.pairs import PairSet
from hans_eval.predictions.answers import read_answers, read_scores
from hans_eval.predictions.columns import is_column_name, pair_id_in, promote_series_header, settle_header
from hans_eval.predictions.cross_checks import check_label_columns, check_same_pairs, prefer_names
from hans_eval.predictions.extraction import Extraction, extract
from hans_eval.predictions.guesses import (
    confidence_guess,
    label_order_guess,
    numbered_probability_guess,
    row_order_guess,
    verdict_guess,
)
from hans_eval.predictions.ids import (
    counts_upward,
    find_id_column,
    is_by_pair_id,
    is_unnamed_index,
    one_row_per_pair,
    rows_by_id,
    skip_unlabelled,
)
from hans_eval.predictions.layout import Layout, find_layout
from hans_eval.predictions.run import Answers, Run, Scoring
from hans_eval.predictions.run_file import CLASS_COLUMN, LABEL_COLUMN, Provenance, read_provenance
from hans_eval.tables.table import Table, column_key
from hans_inputs import Predictions
from hans_scoring import Array


class NoEffect(Message):
    """A warning that an option did nothing for one file."""


class ReadOptions(NamedTuple):
    data: PairSet | None = None
    scoring: Scoring = Scoring()
    partial: bool = False
    extraction: Extraction = Extraction()
    refuse_doubtful_order: bool = False
    order_is_fallback: bool = False  # for the files whose score columns are not named for their labels

    def scoring_for(self, scores: Predictions | None) -> Scoring:
        return self.scoring._replace(order=None) if self.order_is_fallback and scores and scores.order else self.scoring


def in_order(name: str, count: int, data: PairSet, hint: str = "") -> Array:
    if count != len(data):
        with_dropped = f" ({len(data.origin.ids):,} with those left out)" if data.origin and data.origin.dropped else ""
        raise HansError(
            f"{name} has {count:,} predictions and no ids, but there are {len(data):,} {data.kind} pairs"
            f"{with_dropped}. Give one prediction per pair, or add a pairID column.{hint}"
        )
    return np.arange(count)


def _data_for(table: Table, layout: Layout, chosen: PairSet | None, provenance: Provenance | None) -> PairSet:
    first_id = "" if layout.ids is None else pair_id_in(table.columns[layout.ids][0]) or ""
    data = chosen
    # "generated" alone means the default set, but the ids know better which generated set it is.
    if first_id.startswith("gen") and (chosen is None or chosen.kind == "generated"):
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
    is_selection = provenance and (provenance.sample or provenance.chosen_groups)
    if provenance and is_selection and provenance.group_column != data.group_column:
        by = f"by {provenance.group_column}" if provenance.group_column else "without groups"
        raise HansError(
            f"The pairs of {table.name} were chosen {by}.", fix="Give the same <group_column> as the run had."
        )
    return data


def _describe_missing(table: Table, rows: Array, data: PairSet, provenance: Provenance) -> str | None:
    """Which of the expected pairs have no prediction, if any."""
    sample, groups = provenance.sample, provenance.chosen_groups
    expected = np.full(len(data), not (sample or groups))
    if sample or groups:
        from hans_eval.data.sampling import sampler

        expected[sampler(data, sample.seed, groups)(sample.size) if sample else data.rows_of(groups)] = True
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


def _find_layout(table: Table, options: ReadOptions, chosen: str | None, is_saved_run: bool) -> Layout:
    layout = find_layout(table, find_id_column(table, options.extraction.id_column), chosen)
    if not is_saved_run or chosen is not None:
        return layout
    # A run that knew no label order wrote its labels by the default one, so a given order overrules them.
    if options.scoring.order and (class_ids := table.find([column_key(CLASS_COLUMN)])) is not None:
        return layout._replace(labels=class_ids, may_be_gold=False)
    overruled = options.scoring.order and layout.scores and not layout.score_names
    return layout._replace(labels=None if overruled else table.find([column_key(LABEL_COLUMN)]), may_be_gold=False)


def _align(table: Table, layout: Layout, chosen: bool, data: PairSet) -> tuple[Array, bool, list[str]]:
    """Each row's pair, whether that rests on their order alone, and warnings."""
    if layout.ids is None:
        hint = (
            f" Its first line, {table.titles()!r}, was read as a header."
            if table.header and not any(map(is_column_name, table.keys))
            else ""
        )
        return in_order(table.name, len(table), data, hint), True, []
    is_index = not chosen and is_unnamed_index(table, layout.ids)
    try:
        rows = rows_by_id(table, layout.ids, chosen, data)
    except HansError:
        if chosen or len(table) != len(data) or not counts_upward(table, layout.ids):
            raise
        return np.arange(len(data)), True, []  # the numbers are the user's own, and the rows are in their order
    if not is_index:
        return rows, False, []
    problem = f"The rows of {table.name} were matched to the pairs by their unnamed index."
    fix = f"If that is each pair's position in the data, give <id_column={layout.ids + 1}>. Otherwise remove it."
    return (
        rows,
        np.array_equal(rows, np.arange(len(data))),
        [Message(problem, fix)] if (np.diff(rows) < 0).any() else [],
    )


def _doubts(table: Table, layout: Layout, answers: Answers, gold: Array, options: ReadOptions) -> list[str]:
    doubt, decisions, warnings = answers.doubt, answers.decisions, verdict_guess(table, layout)
    warnings += confidence_guess(table, layout, decisions)
    if doubt:
        warnings.append(doubt.problem.at(table.place(doubt.index)) if isinstance(doubt, RowError) else doubt.message)
    if options.scoring.order is None:
        warnings += numbered_probability_guess(table, layout, decisions, gold) + label_order_guess(decisions, gold)
    elif answers.kind == "label names" and not (layout.scores or options.order_is_fallback):
        warnings.append(NoEffect(f"The label order has no effect on {table.name}, which has label names."))
    return warnings


def read_run(table: Table, options: ReadOptions) -> Run:
    warnings: list[str] = []
    settle_header(table)
    if (
        promote_series_header(table, len(options.data or official_set()))
        and options.extraction.prediction_column != "0"
    ):
        problem = f"The first line of {table.name}, 0, was taken for the header that pandas gives a Series."
        warnings.append(Message(problem, "Give <prediction_column=0> to confirm it."))
    table.refuse_long_rows()
    provenance = read_provenance(table)
    found = extract(table, options.extraction, options.data or official_set(), provenance is not None)
    chosen = found.prediction_column is not None
    saved = provenance or Provenance()
    saved_rule, system = saved.rule, saved.system
    layout = _find_layout(table, options, found.prediction_column, provenance is not None)
    data = _data_for(table, layout, options.data, provenance)
    labelled = skip_unlabelled(table, layout.ids, options.extraction.id_column is not None, data)

    with table.naming_rows():
        scores = read_scores(table, layout, options.scoring.order)
        scoring = options.scoring_for(scores)
        scoring = scoring._replace(scores=None) if provenance else scoring
        if layout.ids is None and len(table) != len(data):
            read_answers(table, layout, scores, scoring, saved_rule)  # a bad cell may be the cause, so it comes first
        rows, assumed_order, about_ids = _align(table, layout, options.extraction.id_column is not None, data)
        gold = data.gold[rows]
        layout = layout if provenance or chosen else prefer_names(table, layout, scores, gold)
        answers = read_answers(table, layout, scores, scoring, saved_rule)
    warnings += [] if provenance else check_label_columns(table, layout, answers.decisions, gold, chosen)
    warnings += about_ids + _doubts(table, layout, answers, gold, options) + check_same_pairs(table, layout, rows, data)
    if data.kind != "custom" and np.array_equal(rows, np.arange(len(data))) and not is_by_pair_id(table, layout.ids):
        warnings += row_order_guess(answers.decisions, data.strata)

    warnings += found.warnings
    keep = one_row_per_pair(table, rows, [answers.decisions.two_way, answers.decisions.top], data)
    if missing := _describe_missing(table, rows, data, saved):
        if not options.partial:
            raise HansError(f"{table.name}: {missing}.", fix="Add them, or give <partial=True> to score the rest.")
        warnings.append(f"Partial score: {missing}.")
    answers = answers.take(keep)
    used = layout.prediction_columns if answers.log_odds is not None else layout.prediction_columns[:1]
    reading = answers.reading._replace(
        id_column=None if layout.ids is None else table.title(layout.ids),
        prediction_columns=tuple(map(table.title, used)),
        assumed_order=assumed_order,
    )
    if found.reading:
        reading = reading._replace(**{field: value for field, value in found.reading._asdict().items() if value})
    if found.replies:
        system = system._replace(pattern=options.extraction.answer_pattern or "")
    run = Run(
        table.name,
        data,
        rows[keep],
        answers.decisions,
        answers.log_odds,
        scoring.rule or saved_rule,
        system,
        saved.sample,
    )
    return run._replace(
        reading=reading,
        replies=tuple(found.replies[row] for row in labelled[keep].tolist()) if found.replies else (),
        partial=bool(missing),
        chosen_groups=saved.chosen_groups,
        truncated=saved.truncated,
        warnings=tuple(warnings),
    )
