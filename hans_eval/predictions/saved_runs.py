"""How a file that `run` saved is read: on the set that it names or remembers, and by its own columns."""

import numpy as np

from hans_decisions import Decisions, Scoring
from hans_errors import HansError
from hans_eval.common.errors import listed
from hans_eval.data.custom import USUAL_GROUPS, without_groups
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import sampler
from hans_eval.predictions.column_layout import Layout
from hans_eval.runs.replies.reply import Reply
from hans_eval.runs.replies.reply_labels import are_too_many, unanswered_error
from hans_eval.runs.run import Run
from hans_eval.runs.run_file import (
    CLASS_COLUMN,
    REPLY_COLUMNS,
    SCORE_COLUMN,
    Provenance,
    predicted_labels,
    saved_replies,
)
from hans_eval.runs.saved_set import Edits, saved_set
from hans_eval.tables.cells import sample
from hans_eval.tables.raw_table import RawTable, column_key
from hans_scoring import LABELS, UNPARSED, Array


def given_or_remembered(
    table: RawTable, saved: Provenance, given: PairSet | None, edits: Edits | None
) -> PairSet | None:
    """What a saved run remembers stands in for the set or the group column that was not given.

    It also says which pairs were run, once the set has other gold labels or groups.
    """
    if given is None:
        return saved_set(table, saved, None)
    if not edits and saved.sample and not saved.group_column and column_key(given.group_column) == USUAL_GROUPS:
        return without_groups(given)  # only those draw the sample of a run that remembers no rows
    lacks_groups = saved.group_column and not given.grouping.groups
    return saved_set(table, saved, given) if edits and (any(edits) or lacks_groups) else given


def check_made_on(name: str, saved: Provenance, data: PairSet, edits: Edits | None) -> None:
    if saved.data != data.tag and not (edits and edits.tag):
        problem = f"{name} was made on the data {saved.data}, not on {data.tag}."
        raise HansError(problem, fix="Give the same <data> as the run had. For a part of that set, give both.")
    gains_groups = data.is_saved_part and not saved.group_column
    if (saved.sample or saved.chosen_groups) and not gains_groups and saved.group_column != data.group_column:
        by = f"by {saved.group_column}" if saved.group_column else "without groups"
        raise HansError(f"The pairs of {name} were chosen {by}.", fix="Give the same <group_column> as the run had.")
    if saved.chosen_groups and edits and edits.groups:
        problem = f"{name} has only the groups {listed(saved.chosen_groups)}, and some of its pairs are now in others."
        raise HansError(problem, fix="Run those groups again, or leave out <data>.")


def after_edits(run: Run, saved: Provenance, edits: Edits) -> Run:
    """A sample is drawn by group and gold label, so its size and seed would now draw other pairs."""
    if run.sample and any(edits):
        run = run._replace(sample=run.sample._replace(description=f"{run.sample} of {saved.data} before its edits"))
    return run._replace(reading=run.reading._replace(corrected_labels=edits.labels))


def check_answered(table: RawTable, decisions: Decisions) -> None:
    rows = np.flatnonzero(decisions.two_way == UNPARSED).tolist()
    if are_too_many(len(rows), len(table)):
        texts = table.find([column_key(REPLY_COLUMNS[0])])
        replies = saved_replies(table)[0] if texts is not None else [Reply(LABELS[UNPARSED])] * len(table)
        raise HansError(unanswered_error([replies[row] for row in rows], len(table)).message.at(table.name))


def scoring_as_saved(scoring: Scoring, saved: Provenance) -> Scoring:
    """A single score keeps its meaning under another threshold."""
    if saved.rule.score_of is None:
        return scoring._replace(scores="probabilities")
    rule = scoring.rule or saved.rule
    if rule.threshold is None or rule.score_of not in (None, saved.rule.score_of):
        problem = f"The run has one score per pair, which rises with {LABELS[saved.rule.score_of]}."
        raise HansError(problem, fix="Give <threshold>, and no other <score_of>.")
    return scoring._replace(rule=rule._replace(score_of=saved.rule.score_of))


def saved_layout(table: RawTable, has_label_order: bool) -> Layout:
    """A run that knew no label order wrote its labels by the default one, so a given order overrules them."""
    filled = [column for column, cells in enumerate(table.columns) if sample(cells)]
    scores = [column for column in filled if table.title(column).startswith("p_")]
    if (score := table.find([SCORE_COLUMN])) in filled:
        return Layout(None, single_score=score)
    class_ids = table.find([column_key(CLASS_COLUMN)])
    if has_label_order and class_ids in filled:
        return Layout(class_ids)
    if has_label_order and scores and table.title(scores[0]) == "p_0":
        return Layout(None, scores)
    return Layout(predicted_labels(table), scores)


def describe_missing(table: RawTable, rows: Array, data: PairSet, saved: Provenance) -> str | None:
    """Which of the expected pairs have no prediction, if any. All are expected, unless a saved run says otherwise."""
    if data.is_saved_part:
        lost = saved.pairs - len(np.unique(rows))
        return f"{lost:,} of the {saved.pairs:,} pairs that were saved have no prediction" if lost > 0 else None
    groups = saved.chosen_groups
    expected = sampler(data, saved.sample.seed, groups)(saved.sample.size) if saved.sample else data.rows_of(groups)
    if not (is_expected := np.isin(rows, expected)).all():
        row = int(np.argmin(is_expected))
        problem = f"{table.place(row)}: {data.pair_id(rows[row])} is not in the sample that the file names."
        raise HansError(problem, fix="Keep each run in its own file.")
    missing = expected[~np.isin(expected, rows)]
    if not len(missing):
        return None
    return f"{len(missing):,} of {len(expected):,} pairs have no prediction (first: {data.pair_id(int(missing[0]))})"
