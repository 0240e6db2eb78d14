"""All that is known about each pair of a run, for a user's own analysis."""

from typing import Any

import numpy as np

from hans_eval.data.result_keys import BOTH_RIGHT, THREE_WAY
from hans_eval.measures.outcomes import whole_couples
from hans_eval.measures.three_way import top_labels
from hans_eval.runs.run import Run
from hans_eval.runs.run_file import SCORE_COLUMN, probability_columns
from hans_scoring import LABELS

_NAMES = np.array(LABELS)


def _about_the_pairs(run: Run, with_text: bool) -> dict[str, Any]:
    grouping = run.data.grouping
    rows = run.rows.tolist()
    columns: dict[str, Any] = {"pair_id": list(map(run.data.pair_id, rows))}
    texts = ("premise", "hypothesis", *(["template"] if grouping.heuristics else []))
    for field in texts if with_text else ():
        columns[field] = [getattr(run.data.pairs[row], field) for row in rows]
    groups = {"heuristic": grouping.heuristics, grouping.noun: grouping.names}
    columns |= {field: np.array(names)[run.strata] for field, names in groups.items() if any(names)}
    if twins := run.data.twins:
        columns["source"] = np.array(twins.sources)[twins.sentences[run.rows]]
    columns["gold_label"] = _NAMES[run.gold]
    if run.data.three_way is not None:
        columns["three_way_gold_label"] = _NAMES[run.data.three_way[run.rows]]
    return columns


def _both_right(run: Run) -> list[bool | None]:
    """For a trap and for its twin alike. None where the other is missing."""
    traps, twins = whole_couples(run)
    found = np.full(len(run.rows), None)
    found[traps] = found[twins] = (run.correct[traps] & run.correct[twins]).tolist()
    return list(found)


def pair_columns(run: Run, headline: str, with_text: bool) -> dict[str, Any]:
    """`correct` has as many labels as the `headline` measure."""
    decisions = run.decisions
    three_way = top_labels(run)
    top = decisions.top if three_way is None else three_way
    columns = _about_the_pairs(run, with_text)
    columns["prediction"] = _NAMES[decisions.two_way]
    columns["top_label"] = _NAMES[top]
    columns["correct"] = top == run.data.finest_gold[run.rows] if headline == THREE_WAY else run.correct
    if headline == BOTH_RIGHT:
        columns[BOTH_RIGHT] = _both_right(run)
    if run.replies:
        columns["reply"] = [reply.text for reply in run.replies]
    if run.replies and run.follow_ups:
        columns["follow_up"] = [reply.follow_up for reply in run.replies]
    if decisions.probabilities is not None:
        names = probability_columns(decisions.order, decisions.probabilities.shape[1])
        columns |= zip(names, decisions.probabilities.T)
        columns.setdefault("p_entailment", decisions.entailment_probability)
    if run.single_score is not None:
        columns[SCORE_COLUMN] = run.single_score
    return columns
