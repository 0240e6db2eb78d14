"""From one table of predictions to a `Run`: find the columns, read them, match the rows, and refuse any doubt."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from hans_decisions import Decisions
from hans_doubts import Evidence, refuse_doubts
from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import counted
from hans_eval.common.storage import path_exists
from hans_eval.data.catalogue.named_sets import open_named
from hans_eval.data.catalogue.rows import set_of_ids
from hans_eval.data.generator.recipe import Recipe
from hans_eval.data.nli_columns import has_sentences
from hans_eval.data.official import official_set
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions import cross_checks, row_matching, saved_runs
from hans_eval.predictions.column_layout import Layout, find_layout
from hans_eval.predictions.label_columns import Answers, from_labels, from_replies
from hans_eval.predictions.other_tools import flatten
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.score_columns import from_scores, from_single_score
from hans_eval.predictions.subsets import keep_rows_of_part
from hans_eval.runs.run import Reading, Run
from hans_eval.runs.run_file import REPLY_COLUMNS, Provenance, read_provenance, saved_replies
from hans_eval.runs.saved_set import edits_since
from hans_eval.tables.cells import as_key, as_text, sample
from hans_eval.tables.raw_table import RawTable
from hans_scoring import ENTAILMENT, Array, Rule

_NO_ANSWER = {"", "nan", "none", "null", "n/a", "na", "<na>", '""', "error", "timeout"}


def _refuse_verdicts_without_a_set(table: RawTable) -> None:
    """A checker's verdicts on answers that have no gold labels."""
    ids = table.find(known.IDS)
    if ids is None or {"verdict", "weakestsentence"}.isdisjoint(table.keys):
        return
    is_a_pair_id = not (known.pair_id_in(table.columns[ids][0]) or "row").startswith("row")
    names_a_set = is_a_pair_id or len(table) == len(official_set()) or set_of_ids(table.columns[ids])
    if "weakestsentence" in table.keys or not names_a_set:
        problem = (
            f"{table.name} has a checker's verdicts, and no set was given to score them on. To learn how many "
            "answers are really supported, or which of two pipelines is better, use `rate`."
        )
        raise HansError(problem, fix="To score the checker itself, give <data> the answers with their gold labels.")


def _pairs_of(table: RawTable, given: PairSet | None) -> PairSet:
    """Without a set, or with "generated" alone, the ids say which it is."""
    ids = [found for cells in table.columns for cell in sample(cells)[:1] if (found := known.pair_id_in(cell))]
    recipe = next(filter(None, map(Recipe.from_id, ids)), None) if given is None or given.id_prefix else None
    default_prefix = Recipe().id_prefix
    if recipe and (given is None or (given.id_prefix == default_prefix and recipe.id_prefix != default_prefix)):
        return recipe.pair_set()
    if given is None and (name := next(filter(None, map(set_of_ids, table.columns)), None)):
        return open_named(name)
    data = given or official_set()
    is_about_hans = ids or len(table) == len(data) or {"subcase", "filteredresps"} & set(table.keys)
    if given is None and not is_about_hans and has_sentences(table) and len(table.columns) > 2:
        problem = f"{table.name} has sentences of its own, and no set was given to score it on."
        if path_exists(table.name):
            raise HansError(
                problem, choices=[Choice({"data": table.name})], fix="<data> names the file with the gold labels."
            )
        raise HansError(problem, fix="Give the pairs with their gold labels as <data>.")
    return data


def _refuse_an_assumed_set(table: RawTable, match: row_matching.Match, data: PairSet) -> None:
    """Any set can have the ids 0, 1 and so on. Only all of HANS's numbers, or its own ids or subcases, name it."""
    has_its_ids = any(known.pair_id_in(cell) for column in match.columns for cell in sample(table.columns[column]))
    has_its_text = "subcase" in table.keys or (has_sentences(table) and data.at_hand())  # which are checked
    if has_its_ids or has_its_text or len(np.unique(match.rows)) == len(data):
        return
    problem = (
        f"{table.name} has {counted(len(table), 'row')} with numbers for ids, such as "
        f"{quote(table.columns[match.columns[0]][0])}, and nothing says which set they are about."
    )
    fix = "Give <data> the file with their gold labels. For a part of HANS, give <data=official> and <partial=True>."
    raise HansError(problem, fix=fix)


def _answered_rows(table: RawTable, layout: Layout, options: ReadOptions) -> Array:
    """A checker leaves the cell empty where it failed."""
    no_answer = _NO_ANSWER - set(map(str.lower, options.reply_reader().answers))

    def is_missing(cell: Any) -> bool:
        return not isinstance(cell, (list, tuple, dict)) and as_text(cell).lower() in no_answer

    columns = layout.columns if layout.labels is None else [layout.labels]
    answered = np.flatnonzero(~np.all([list(map(is_missing, table.columns[column])) for column in columns], axis=0))
    if not len(answered):
        raise HansError(f"{table.name} has no prediction in any row, as if every request failed. Make them again.")
    return answered


def _with_rows(table: RawTable, rows: Array) -> RawTable:
    part = table.copy()
    if len(rows) < len(table):
        part.keep_rows(rows.tolist())
    return part


def _read_answers(table: RawTable, layout: Layout, options: ReadOptions, data: PairSet, saved: Rule) -> Answers:
    scoring = options.scoring
    is_other_rule = scoring.rule not in (None, saved)
    with table.naming_rows():
        if layout.single_score is not None and (layout.labels is None or is_other_rule):
            return from_single_score(table, layout.single_score, scoring, layout.is_named)
        labels = None if layout.labels is None else from_labels(table, layout.labels, options, data.vocabulary)
        if layout.scores and not (labels and labels.replies):
            return from_scores(table, layout.scores, labels, scoring, saved, options.order_is_fallback)
        if labels is None or is_other_rule:
            problem = f"the rule {scoring.rule} needs probabilities or logits, and these are labels."
            raise HansError(problem, fix="Name the scores with <prediction_column>, or leave the rule out.")
        return labels


def _one_row_per_pair(table: RawTable, rows: Array, decisions: Decisions, data: PairSet) -> Array:
    """The table's rows in the data's order. A repeated id must repeat its answer too."""
    _, first, pair = np.unique(rows, return_index=True, return_inverse=True)
    differs = (decisions.two_way != decisions.two_way[first][pair]) | (decisions.top != decisions.top[first][pair])
    if differs.any():
        row = int(np.argmax(differs))
        raise HansError(
            f"{table.place(row)}: {data.pair_id(rows[row])} has a different prediction on {table.unit} "
            f"{table.numbers[first[pair[row]]]}. Keep one prediction per pair."
        )
    return np.asarray(first)


def _missing_error(table: RawTable, column: int, unanswered: Array, missing: str) -> HansError:
    problem = f"{table.name}: {missing}."
    if len(unanswered):
        row = int(unanswered[0])
        problem = (
            f"{table.place(row)}: the prediction is missing ({quote(table.columns[column][row])}). Expected "
            f"entailment, non-entailment, neutral, contradiction, or a score. In all, {missing}."
        )
    return HansError(problem, choices=[Choice({"partial": True}, "the rest should be scored without those")])


def _without_effect(decisions: Decisions, options: ReadOptions) -> list[str]:
    """These are no errors, because other files of one call may need the option."""
    warnings = []
    if options.scoring.label_order and decisions.kind == "label names" and not options.order_is_fallback:
        warnings.append("The label order has no effect, since the predictions are label names.")
    if options.scoring.scores and decisions.log_odds is None:
        warnings.append(f"The kind of scores has no effect, since the predictions are {decisions.kind}.")
    return warnings


def _reading(table: RawTable, ids: Sequence[int], answers: Answers, rule: Rule, saved: Provenance) -> Reading:
    is_plain_list = table.header is None and table.unit == "index"
    return Reading.of(answers.decisions, rule)._replace(
        id_column=",".join(map(table.title, ids)) or None,
        prediction_columns=() if is_plain_list else tuple(map(table.title, answers.columns)),
        answers=answers.words,
        assumed_order=not ids,
        answer_format=saved.system.answer_format or None,
    )


def _as_run(
    table: RawTable,
    data: PairSet,
    match: row_matching.Match,
    answered: Array,
    answers: Answers,
    options: ReadOptions,
    saved: Provenance,
) -> Run:
    """`answers` are those of the table's `answered` rows."""
    labelled = np.flatnonzero(match.rows[answered] != row_matching.LEFT_OUT)
    if not len(labelled):
        raise HansError(f"{table.name} has predictions only for rows without a label. Check the ids.")
    scored, rows = _with_rows(table, answered[labelled]), match.rows[answered[labelled]]
    distinct = _one_row_per_pair(scored, rows, answers.decisions.take(labelled), data)
    missing = saved_runs.describe_missing(scored, rows, data, saved)
    if missing and not options.partial:
        unanswered = np.setdiff1d(np.flatnonzero(match.rows != row_matching.LEFT_OUT), answered)
        raise _missing_error(table, answers.columns[0], unanswered, missing)
    kept = labelled[distinct]
    rule = saved_runs.scoring_as_saved(options.scoring, saved).rule or saved.rule
    return Run(
        name=table.name,
        data=data,
        rows=rows[distinct],
        decisions=answers.decisions.take(kept),
        rule=rule,
        system=saved.system._replace(pattern=options.answer_pattern or "") if answers.replies else saved.system,
        sample=saved.sample,
        reading=_reading(table, match.columns, answers, rule, saved),
        replies=tuple(answers.replies[row] for row in kept.tolist()) if answers.replies else (),
        partial=bool(missing),
        is_checked=options.scoring.checks and saved.is_checked,
        is_control=saved.is_control,
        is_training_data=saved.is_training_data,
        chosen_groups=saved.chosen_groups,
        truncated=saved.truncated,
        chunked=saved.chunked,
        versions=saved.versions,
        follow_ups=saved.follow_ups,
        usage=saved.usage,
        warnings=(*answers.warnings, *([f"Partial score: {missing}."] if missing else [])),
    )


def _refuse_doubts(run: Run, answers: Answers, by_order: bool, options: ReadOptions) -> None:
    on_hans = bool(run.data.grouping.heuristics)
    evidence = Evidence(
        gold=run.gold,
        convention=run.data.vocabulary.convention,
        on_hans=on_hans,
        subcases=run.strata if on_hans and by_order else None,
        is_advice=options.is_advice,
        meanings=answers.meanings,
    )
    try:
        refuse_doubts(run.decisions, evidence, options.scoring)
    except HansError as error:
        raise HansError(error.message.at(run.name)) from None


def _read_saved_run(table: RawTable, saved: Provenance, options: ReadOptions) -> Run:
    edits = edits_since(table, saved, options.data)
    data = _pairs_of(table, saved_runs.given_or_remembered(table, saved, options.data, edits))
    saved_runs.check_made_on(table.name, saved, data, edits)
    if saved.set_name and options.data is None:
        data.given_name = saved.set_name
    order = options.scoring.label_order
    is_for_other_files = order is not None and options.order_is_fallback and order[0] != ENTAILMENT
    if is_for_other_files:
        options = replace(options, scoring=options.scoring._replace(label_order=None))
    has_label_order = options.scoring.label_order is not None
    if options.reads_replies or options.prediction_column == REPLY_COLUMNS[0]:
        replies, asked = saved_replies(table)
        with table.naming_rows():
            answers = from_replies(replies, table.choose(REPLY_COLUMNS[0], "prediction_column"), options, asked)
    else:
        layout = saved_runs.saved_layout(table, has_label_order)
        if chosen := table.choose_several(options.prediction_column, "prediction_column"):
            layout = find_layout(table, (), chosen, options.scoring.rule or Rule())
        as_saved = replace(options, scoring=saved_runs.scoring_as_saved(options.scoring, saved))
        answers = _read_answers(table, layout, as_saved, data, saved.rule)
        if options.scoring.checks and saved.is_checked:
            saved_runs.check_answered(table, answers.decisions)
    match = row_matching.match_rows(table, data, table.choose_several("pairID", "id_column"), {}, True, ())
    run = _as_run(table, data, match, np.arange(len(table)), answers, options, saved)
    if has_label_order:  # otherwise it is read as when it ran, and was checked then
        _refuse_doubts(run, answers, False, options)
    if edits:
        run = saved_runs.after_edits(run, saved, edits)
    return run._replace(reading=run.reading._replace(is_saved_run=not options.prediction_column))


def _read_predictions(table: RawTable, options: ReadOptions) -> Run:
    if options.data is None and not options.prediction_column:
        _refuse_verdicts_without_a_set(table)
    data = _pairs_of(table, options.data)
    found = flatten(table, options, data)
    is_part = keep_rows_of_part(table, data, found.id_column)
    chosen = table.choose_several(found.prediction_column, "prediction_column")
    shared = row_matching.shared_columns(table, data, chosen, table.choose_several(found.id_column, "id_column"))
    ids = [
        column for column in row_matching.find_id_columns(table, data, found.id_column, shared) if column not in chosen
    ]
    taken = {*ids, *shared, *row_matching.about_the_rows(table, data, shared)}
    roles = data.origin.columns.values() if data.origin else ()
    elsewhere = [
        at
        for at in shared
        if at not in ids and table.title(at) not in roles and row_matching.holds_the_set(table, data)
    ]
    layout = find_layout(table, taken, chosen, options.scoring.rule or Rule(), elsewhere)
    answered = _answered_rows(table, layout, options)
    answers = _read_answers(_with_rows(table, answered), layout, options, data, Rule())
    match = row_matching.match_rows(table, data, ids, shared, found.id_column is not None, layout.columns)
    if options.data is None and data.is_built_in and match.columns:
        _refuse_an_assumed_set(table, match, data)

    labelled = np.flatnonzero(match.rows[answered] != row_matching.LEFT_OUT)
    scored = _with_rows(table, answered[labelled])
    if len(scored):
        said = answers.decisions.two_way[labelled]
        cross_checks.check(scored, layout, said, match._replace(rows=match.rows[answered[labelled]]), data, options)
    run = _as_run(table, data, match, answered, answers, options, Provenance())
    if run.decisions.by_convention and known.MAY_MEAN_NO.search(table.keys[layout.columns[0]]) and not layout.scores:
        problem = f"{table.name}: {table.title(layout.columns[0])} may be named for another label than entailment."
        raise HansError(problem, choices=answers.meanings)
    _refuse_doubts(run, answers, match.is_by_order, options)
    warnings = (*run.warnings, *_without_effect(run.decisions, options))
    reading = run.reading._replace(**found.read, part_of="a larger set" if is_part else None)
    return run._replace(reading=reading, warnings=warnings)


def read_run(table: RawTable, options: ReadOptions) -> Run:
    known.settle_header(table)
    if table.header is None and str(options.prediction_column) == "0" and as_key(table.columns[0][0]) == "0":
        table.promote_first_row()  # of a pandas Series
    table.refuse_long_rows()
    saved = read_provenance(table)
    return _read_saved_run(table, saved, options) if saved else _read_predictions(table, options)
