"""From one table of predictions to a `Run`."""

from dataclasses import replace

import numpy as np

from hans_errors import HansError, Message, RowError
from hans_eval.data.official import official_set
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import guesses, ids
from hans_eval.predictions.column_names import is_column_name, pair_id_in, promote_series_header, settle_header
from hans_eval.predictions.cross_checks import check_against_data, check_label_columns, prefer_names
from hans_eval.predictions.extraction import extract
from hans_eval.predictions.labels_and_scores import read_answers, read_scores
from hans_eval.predictions.layout import Layout, find_layout
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.shared_keys import SharedKeys
from hans_eval.runs.run import Answers, Run
from hans_eval.runs.run_file import CLASS_COLUMN, LABEL_COLUMN, Provenance, read_provenance
from hans_eval.runs.saved_set import saved_set
from hans_eval.tables.table import RawTable, column_key
from hans_scoring import Array


class NoEffect(Message):
    """A warning that an option did nothing for one file."""


def in_order(name: str, count: int, data: PairSet, hint: str = "") -> Array:
    if count != len(data):
        with_dropped = f" ({len(data.origin.ids):,} with those left out)" if data.origin and data.origin.dropped else ""
        raise HansError(
            f"{name} has {count:,} predictions and no ids, but there are {len(data):,} {data.kind} pairs"
            f"{with_dropped}. Give one prediction per pair, or add a pairID column.{hint}"
        )
    return np.arange(count)


def _with_saved_set(table: RawTable, provenance: Provenance, options: ReadOptions) -> ReadOptions:
    """What a saved run remembers stands in for the set or the group column that was not given."""
    given = options.data
    if given and given.tag != provenance.data:
        if not options.any_set:
            return options
        given = None
    if given and (given.grouping.groups or not provenance.group_column):
        return options
    return replace(options, data=saved_set(table, provenance, given) or given)


def _data_for(table: RawTable, layout: Layout, chosen: PairSet | None, provenance: Provenance | None) -> PairSet:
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
        problem = f"{table.name} was made on the data {provenance.data}, not on {data.tag}."
        raise HansError(problem, fix="Give the same <data> as the run had.")
    is_selection = provenance and (provenance.sample or provenance.chosen_groups)
    if provenance and is_selection and provenance.group_column != data.group_column:
        by = f"by {provenance.group_column}" if provenance.group_column else "without groups"
        problem = f"The pairs of {table.name} were chosen {by}."
        raise HansError(problem, fix="Give the same <group_column> as the run had.")
    return data


def _describe_missing(table: RawTable, rows: Array, data: PairSet, provenance: Provenance) -> str | None:
    """Which of the expected pairs have no prediction, if any."""
    if data.is_saved_part:
        lost = provenance.pairs - len(data)
        return f"{lost:,} of the {provenance.pairs:,} pairs that were saved have no prediction" if lost > 0 else None
    sample = provenance.sample
    groups = provenance.chosen_groups
    expected = np.full(len(data), not (sample or groups))
    if sample or groups:
        from hans_eval.data.sampling import sampler

        expected[sampler(data, sample.seed, groups)(sample.size) if sample else data.rows_of(groups)] = True
        if not expected[rows].all():
            row = int(np.argmin(expected[rows]))
            problem = f"{table.place(row)}: {data.pair_id(rows[row])} is not in the sample that the file names."
            raise HansError(problem, fix="Keep each run in its own file.")
    total = int(expected.sum())
    expected[rows] = False
    if not expected.any():
        return None
    return f"{expected.sum():,} of {total:,} pairs have no prediction (first: {data.pair_id(int(expected.argmax()))})"


def _find_layout(table: RawTable, options: ReadOptions, chosen: str | None, is_saved_run: bool) -> Layout:
    layout = find_layout(table, ids.find_id_column(table, options.id_column), chosen)
    if not is_saved_run or chosen is not None:
        return layout
    # A run that knew no label order wrote its labels by the default one, so a given order overrules them.
    class_ids = table.find([column_key(CLASS_COLUMN)])
    if options.scoring.label_order and class_ids is not None:
        return layout._replace(labels=class_ids, may_be_gold=False)
    overruled = options.scoring.label_order and layout.scores and not layout.score_names
    return layout._replace(labels=None if overruled else table.find([column_key(LABEL_COLUMN)]), may_be_gold=False)


def _align(table: RawTable, layout: Layout, is_chosen: bool, data: PairSet) -> tuple[Array, bool, list[str]]:
    """Each row's pair, whether that rests on their order alone, and warnings."""
    if layout.ids is None:
        has_odd_header = table.header and not any(map(is_column_name, table.keys))
        hint = f" Its first line, {table.titles()!r}, was read as a header." if has_odd_header else ""
        return in_order(table.name, len(table), data, hint), True, []
    try:
        rows = ids.rows_by_id(table, layout.ids, is_chosen, data)
    except HansError:
        if is_chosen or len(table) != len(data) or not ids.counts_upward(table, layout.ids):
            raise
        return np.arange(len(data)), True, []  # the numbers are the user's own, and the rows are in their order
    if is_chosen or not ids.is_unnamed_index(table, layout.ids):
        return rows, False, []
    problem = f"The rows of {table.name} were matched to the pairs by their unnamed index."
    fix = f"If that is each pair's position in the data, give <id_column={layout.ids + 1}>. Otherwise remove it."
    warnings: list[str] = [Message(problem, fix)] if (np.diff(rows) < 0).any() else []
    return rows, np.array_equal(rows, np.arange(len(data))), warnings


def without_effect(name: str, answers: Answers, options: ReadOptions) -> list[str]:
    """For predictions without scores. These are no errors, because other files of one call may need the option."""
    warnings: list[str] = []
    if options.scoring.label_order and answers.kind == "label names" and not options.order_is_fallback:
        warnings.append(NoEffect(f"The label order has no effect on {name}, which has label names."))
    if options.scoring.scores and answers.log_odds is None:
        warnings.append(NoEffect(f"The kind of scores has no effect on {name}, which has {answers.kind}."))
    return warnings


def _doubts(table: RawTable, layout: Layout, answers: Answers, gold: Array, options: ReadOptions) -> list[str]:
    warnings = guesses.verdict_guess(table, layout) + guesses.confidence_guess(table, layout, answers.decisions)
    if doubt := answers.doubt:
        warnings.append(doubt.problem.at(table.place(doubt.index)) if isinstance(doubt, RowError) else doubt.message)
    if options.scoring.label_order is None:
        warnings += guesses.numbered_probability_guess(table, layout, answers.decisions, gold)
        warnings += guesses.label_order_guess(answers.decisions, gold)
    return warnings if layout.scores else warnings + without_effect(table.name, answers, options)


def _prepare(table: RawTable, options: ReadOptions) -> list[str]:
    """Settle the header. Returns warnings."""
    settle_header(table)
    has_series_header = promote_series_header(table, len(options.data or official_set()))
    table.refuse_long_rows()
    if not has_series_header or options.prediction_column == "0":
        return []
    problem = f"The first line of {table.name}, 0, was taken for the header that pandas gives a Series."
    return [Message(problem, "Give <prediction_column=0> to confirm it.")]


def read_run(table: RawTable, options: ReadOptions) -> Run:
    warnings = _prepare(table, options)
    provenance = read_provenance(table)
    saved = provenance or Provenance()
    options = _with_saved_set(table, provenance, options) if provenance else options
    found = extract(table, options, options.data or official_set(), provenance is not None)
    has_chosen_column = found.prediction_column is not None
    shared_keys = SharedKeys(table, options.data)
    options = replace(options, id_column=shared_keys.join(options.id_column))
    layout = _find_layout(table, options, found.prediction_column, provenance is not None)
    data = _data_for(table, layout, options.data, provenance)
    labelled = ids.skip_unlabelled(table, layout.ids, options.id_column is not None, data)

    with table.naming_rows():
        scores = read_scores(table, layout, options.scoring.label_order)
        scoring = options.scoring_for(scores)
        scoring = replace(scoring, scores=None) if provenance else scoring
        if layout.ids is None and len(table) != len(data):
            read_answers(table, layout, scores, scoring, saved.rule)  # a bad cell may be the cause, so it comes first
        rows, assumed_order, about_ids = _align(table, layout, options.id_column is not None, data)
        gold = data.gold[rows]
        layout = layout if provenance or has_chosen_column else prefer_names(table, layout, scores, gold)
        answers = read_answers(table, layout, scores, scoring, saved.rule)

    warnings += shared_keys.check(layout.ids, rows, answers.decisions.two_way)
    if not provenance:
        warnings += check_label_columns(table, layout, answers.decisions, data.finest_gold[rows], has_chosen_column)
    warnings += about_ids + _doubts(table, layout, answers, gold, options)
    warnings += check_against_data(table, layout, rows, data)
    is_in_order = np.array_equal(rows, np.arange(len(data)))
    if data.kind != "custom" and is_in_order and not ids.is_by_pair_id(table, layout.ids):
        warnings += guesses.row_order_guess(answers.decisions, data.strata)
    warnings += found.warnings

    distinct = ids.one_row_per_pair(table, rows, [answers.decisions.two_way, answers.decisions.top], data)
    if missing := _describe_missing(table, rows, data, saved):
        if not options.partial:
            raise HansError(f"{table.name}: {missing}.", fix="Add them, or give <partial=True> to score the rest.")
        warnings.append(f"Partial score: {missing}.")
    answers = answers.take(distinct)
    used = layout.prediction_columns if answers.log_odds is not None else layout.prediction_columns[:1]
    reading = answers.reading._replace(
        id_column=None if layout.ids is None else table.title(layout.ids),
        prediction_columns=tuple(map(table.title, used)),
        assumed_order=assumed_order,
        answer_format=saved.system.answer_format or None,
    )
    if found.reading:
        reading = reading._replace(**{field: value for field, value in found.reading._asdict().items() if value})
    return Run(
        name=table.name,
        data=data,
        rows=rows[distinct],
        decisions=answers.decisions,
        log_odds=answers.log_odds,
        rule=scoring.rule or saved.rule,
        system=saved.system._replace(pattern=options.answer_pattern or "") if found.replies else saved.system,
        sample=saved.sample,
        reading=reading,
        replies=tuple(found.replies[row] for row in labelled[distinct].tolist()) if found.replies else (),
        partial=bool(missing),
        chosen_groups=saved.chosen_groups,
        truncated=saved.truncated,
        chunked=saved.chunked,
        versions=saved.versions,
        follow_ups=saved.follow_ups,
        usage=saved.usage,
        warnings=tuple(warnings),
        is_from_table=True,
    )
