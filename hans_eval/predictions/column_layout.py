"""Which columns of a prediction file hold the labels and the scores. Names decide, and cells only advise."""

from collections.abc import Collection, Mapping, Sequence
from math import isclose
from typing import Any, NamedTuple

from hans_errors import Choice, HansError
from hans_eval.data.nli_columns import MEANING_OF_TRUE, holds_classes
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import is_label, is_score_row, is_zero_or_one, score_name
from hans_eval.tables.cells import as_number, holds_fractions, is_number, mostly, sample
from hans_eval.tables.raw_table import RawTable
from hans_inputs import is_nli_name, parse_label
from hans_scoring import ENTAILMENT, MAX_CLASSES, Rule

_NOT_PREDICTIONS = {*known.GOLD, *known.ABOUT_PREDICTIONS, *known.DATA_COLUMNS, *known.IDS}
_MOST_CHOICES = 3


class Layout(NamedTuple):
    labels: int | None
    scores: Sequence[int] = ()  # one column for each class, or one column of whole rows
    single_score: int | None = None
    is_named: bool = True  # whether a name or an option says that these are predictions
    rivals: Sequence[int] = ()  # where else they could be, if nothing says so

    @property
    def columns(self) -> list[int]:
        return [column for column in (self.labels, self.single_score, *self.scores) if column is not None]


def _could_be_verdicts(cells: Sequence[Any]) -> bool:
    """True and false, or 1 and 0, say "it was right" as often as "it is entailed"."""
    return all(map(is_zero_or_one, sample(cells)))


def where_else(table: RawTable, columns: Sequence[int]) -> list[Choice]:
    choices = []
    for column in columns[:_MOST_CHOICES]:
        caveat = " rather than whether they were right" if _could_be_verdicts(table.columns[column]) else ""
        condition = f"{table.title(column)} holds the predictions{caveat}"
        choices.append(Choice({"prediction_column": table.as_option(column)}, condition))
    return choices


def _one_column(table: RawTable, column: int, rule: Rule) -> Layout:
    cells = table.columns[column]
    if mostly(cells, is_score_row):
        return Layout(None, [column])
    is_score = holds_fractions(cells) or (rule.threshold is not None and mostly(cells, is_number))
    return Layout(None, single_score=column) if is_score else Layout(column)


def _named_predictions(table: RawTable) -> int | None:
    """Of several such columns, one with label names, which need no label order. The others must agree with it."""
    named = [column for column, key in enumerate(table.keys) if key in known.PREDICTIONS]
    labelled = [column for column in named if mostly(table.columns[column], is_label)]
    if len(labelled) > 1:
        values = [list(map(str, table.columns[column])) for column in labelled]
        if len(set(zip(*values))) > max(len(set(cells)) for cells in values):
            problem = f"{table.name} has different predictions in {table.titles(labelled)}."
            raise HansError(problem, choices=where_else(table, labelled))
    return min(labelled or named, key=lambda column: mostly(table.columns[column], is_number), default=None)


def _are_one_for_each_class(table: RawTable, kind: str, family: Mapping[int, str]) -> bool:
    """Whether the columns are one score for each class, and not two judges' scores, two metrics or counts of claims."""
    if kind.startswith("log") or "0" in family.values() or all(map(is_nli_name, family.values())):
        return True
    rows = zip(*(map(as_number, sample(table.columns[column])) for column in family))
    return all(isclose(sum(filter(None, row)), 1, abs_tol=0.02) for row in rows if None not in row)


def _named_scores(table: RawTable) -> Layout:
    """Such as p_entailment, p_neutral or logit_0, logit_1; or only p_entailment; or one column of whole rows."""
    families: dict[tuple[str, bool], dict[int, str]] = {}
    for column, key in enumerate(table.keys):
        if (found := score_name(key)) and mostly(table.columns[column], is_number):
            families.setdefault((found[0], found[1].isdecimal()), {})[column] = found[1]
    for (kind, is_numbered), family in sorted(families.items(), key=lambda item: -len(item[1])):
        if len(family) > 1 and _are_one_for_each_class(table, kind, family):
            return Layout(None, sorted(family, key=lambda column: family[column]) if is_numbered else list(family))
        if len(family) > 1:
            continue
        ((column, name),) = family.items()
        if kind and parse_label(name) == ENTAILMENT and holds_fractions(table.columns[column]):
            return Layout(None, single_score=column)
    rows = table.find(known.SCORE_ROWS)
    return Layout(None, [rows] if rows is not None and mostly(table.columns[rows], is_score_row) else ())


def _could_hold_predictions(cells: Sequence[Any]) -> bool:
    return holds_fractions(cells) or holds_classes(cells) or mostly(cells, is_label) or mostly(cells, is_score_row)


def _without_a_name(table: RawTable, rest: list[int], rule: Rule) -> Layout:
    """No name says where the predictions are, so they are read only if nothing else could be them."""
    keys, columns = table.keys, table.columns
    if table.header is None and 1 < len(rest) <= MAX_CLASSES and all(mostly(columns[at], is_number) for at in rest):
        return Layout(None, rest)
    if len(rest) == 1 and keys[rest[0]] in ("", "0"):  # a plain list needs no name
        return _one_column(table, rest[0], rule)
    candidates = [at for at in rest if keys[at] in known.REPLIES or _could_hold_predictions(columns[at])] or rest
    scores = [at for at in candidates if holds_fractions(columns[at])]
    others = [at for at in candidates if at not in scores]
    if len(others) == 1 and keys[others[0]] in (*known.LABELS_OR_GOLD, *known.REPLIES, *MEANING_OF_TRUE):
        return Layout(others[0], is_named=keys[others[0]] in known.REPLIES, rivals=scores)
    if len(candidates) == 1 and not _could_be_verdicts(columns[candidates[0]]):
        return _one_column(table, candidates[0], rule)._replace(is_named=False)
    if not candidates:
        problem = f"{table.name} holds no predictions. Its columns are: {table.titles()}."
        raise HansError(problem, fix="Add one named prediction, or name it with <prediction_column>.")
    choices = where_else(table, sorted(candidates, key=lambda at: "pred" not in keys[at]))
    if 1 < len(scores) <= MAX_CLASSES:
        choices.insert(0, Choice({"prediction_column": table.as_option(*scores)}, "those are a score for each label"))
    problem = f"In {table.name}, no name says that there are predictions in {table.titles(candidates)}."
    raise HansError(problem, choices=choices)


def _single_score(table: RawTable, rest: list[int], elsewhere: Sequence[int]) -> Layout:
    numeric = [column for column in (*rest, *elsewhere) if mostly(table.columns[column], is_number)]
    numeric = [column for column in numeric if table.keys[column] not in known.LABELS_OR_GOLD]
    candidates = [column for column in numeric if table.keys[column] in known.PREDICTIONS] or numeric
    if any(holds_fractions(table.columns[column]) for column in numeric):  # beside which 1 and 0 are verdicts
        candidates = [column for column in candidates if not _could_be_verdicts(table.columns[column])] or numeric
    if not candidates:
        problem = f"{table.name} has no column that is known to hold a score. Its columns are: {table.titles()}."
        raise HansError(problem, fix="Name it with <prediction_column>, or leave out <score_of>.")
    if len(candidates) > 1:
        problem = f"In {table.name}, the score could be in any of {table.titles(candidates)}."
        raise HansError(problem, choices=where_else(table, candidates))
    return Layout(None, single_score=candidates[0])


def find_layout(
    table: RawTable, taken: Collection[int], chosen: Sequence[int], rule: Rule, elsewhere: Sequence[int] = ()
) -> Layout:
    """`taken` columns identify the pair or repeat the set's. Those also in `elsewhere` may hold a checker's output."""
    if chosen:
        return Layout(None, chosen) if len(chosen) > 1 else _one_column(table, chosen[0], rule)
    rest = [
        column
        for column, key in enumerate(table.keys)
        if column not in taken and key not in _NOT_PREDICTIONS and sample(table.columns[column])
    ]
    if rule.score_of is not None:
        return _single_score(table, rest, elsewhere)
    labels = _named_predictions(table)
    named = Layout(None) if labels is None else _one_column(table, labels, rule)
    if (scores := _named_scores(table)).columns and not named.scores:
        return scores._replace(labels=named.labels)
    layout = named if named.columns else _without_a_name(table, rest, rule)
    if layout.is_named:
        return layout
    return layout._replace(rivals=[*layout.rivals, *(at for at in elsewhere if holds_classes(table.columns[at]))])
