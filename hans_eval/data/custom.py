"""A user's NLI data as a set of pairs, grouped by HANS's subcases, by groups of its own, or not at all."""

import re
from collections.abc import Sequence
from dataclasses import replace
from difflib import get_close_matches
from typing import Any

import numpy as np

from hans_errors import HansError, Message, RowError, quote
from hans_eval.common.memory import collector_paused
from hans_eval.data.nli import NliData, open_table, passages_in, read_pairs, texts, with_chosen_paths
from hans_eval.data.nli_columns import find_question
from hans_eval.data.pairs import (
    LAYOUT,
    Grouping,
    Origin,
    Pair,
    PairSet,
    Twins,
    content_hash,
    first_bad_id,
    group_name,
    source_ids,
)
from hans_eval.data.result_keys import LABEL_KEYS
from hans_eval.data.set_options import SetOptions
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.tables.cells import add_path_column, as_text
from hans_eval.tables.raw_table import RawTable, column_key
from hans_inputs import check_aligned, read_subcases
from hans_scoring import LABELS, TWO_WAY, Array

MAX_GROUPS = 1000
NO_GROUP = "(no group)"
USUAL_GROUPS = "group"  # the key of the column that is used without being asked for

_NAMES = {field: (column_key(column), column_key(field)) for column, field in LAYOUT.items()}
ID_NAMES = ("pairid", "uid", "guid", "exampleid", "id", "idx")
_CONTRAST_SETS = ("contrastset", "contrastsetid", "contrastid", "caseid")
_PROBE_ID = re.compile(r"(?P<couple>(?P<sentence>probe\d+(?P<context>c?)-\d+)-\w+)-(?:trap|twin)")
_HANS_NAMES = {name.lower() for name in HANS_SUBCASES.names}


def _texts(table: RawTable, column: int | None, rows: Array) -> list[str]:
    return [""] * len(rows) if column is None else [as_text(table.columns[column][row]) for row in rows.tolist()]


def _are_hans_subcases(table: RawTable, groups: list[str], rows: Array, is_chosen: bool) -> bool:
    """Names of one's own among HANS's have to be meant: otherwise a slip would make a new group."""
    others = [name for name in dict.fromkeys(groups) if name.lower() not in _HANS_NAMES]
    if len(others) in (0, len(set(groups))):
        return not others
    for name in others[:MAX_GROUPS]:
        near = get_close_matches(name, HANS_SUBCASES.names, 1, cutoff=0.9 if is_chosen else 0.6)
        if near or not is_chosen:
            raise HansError(
                f"{table.place(rows[groups.index(name)])}: {quote(name)} is not a HANS subcase, and others in its "
                f"column are. Expected a name such as {(near or HANS_SUBCASES.names)[0]}.",
                fix="" if is_chosen else "For groups of your own, give <group_column=subcase>.",
            )
    return False


def _origin(table: RawTable, data: NliData, id_column: int | None, group_column: int | None) -> Origin:
    ids = _texts(table, id_column, np.arange(len(table)))
    named = {"id": id_column if any(ids) else None, "group": group_column}
    columns = {**data.columns, **{role: table.title(at) for role, at in named.items() if at is not None}}
    keys = dict(zip(table.keys, table.columns)) if table.header else {}
    keys |= {"": table.index} if table.index else {}
    keys.pop(column_key(data.columns["label"]), None)
    return Origin(data.name, columns, ids, data.source_rows, data.notes, keys, data.vocabulary, table.class_names)


def _pairs(data: NliData, origin: Origin, **given: Sequence[str]) -> list[Pair]:
    ids = source_ids(origin)
    fields = {
        "premise": data.premises,
        "hypothesis": data.hypotheses,
        "label": [LABELS[label] for label in TWO_WAY[data.labels].tolist()],
        "pair_id": [ids[row] for row in origin.rows.tolist()],
        **given,
    }
    return list(map(Pair, *(fields.get(field) or [""] * len(data.labels) for field in Pair._fields)))


def _hans_style_set(table: RawTable, data: NliData, column: int | None, groups: list[str]) -> PairSet:
    subcases = read_subcases(groups)
    rows = data.source_rows
    try:
        check_aligned(TWO_WAY[data.labels], subcases)
    except RowError as error:
        raise HansError(error.problem.at(table.place(rows[error.index]))) from None
    origin = _origin(table, data, table.find(_NAMES["pair_id"]), column)
    if any(origin.ids) and (row := first_bad_id(origin.ids)) is not None:
        raise HansError(f"{table.place(row)}: the id {quote(origin.ids[row])} is empty or used twice. Make ids unique.")
    optional = [field for field in Pair._fields if "parse" in field or field == "template"]
    pairs = _pairs(
        data,
        origin,
        subcase=[HANS_SUBCASES.names[subcase] for subcase in subcases],
        heuristic=[HANS_SUBCASES.heuristics[subcase] for subcase in subcases],
        **{field: _texts(table, table.find(_NAMES[field]), rows) for field in optional},
    )
    return PairSet("custom", HANS_SUBCASES, subcases, pairs.copy, origin=origin)


def _plain_grouping(groups: list[str], gold: Array) -> tuple[Grouping, Array]:
    """With each pair's stratum."""
    names = list(dict.fromkeys(groups))
    index = {name: position for position, name in enumerate(names)}
    present, strata = np.unique(2 * np.array([index[name] for name in groups]) + gold, return_inverse=True)
    of_stratum, labels = np.divmod(present, 2)
    keys = {"accuracy": list(range(len(present)))}
    keys |= {key: np.flatnonzero(labels == label).tolist() for label, key in enumerate(LABEL_KEYS)}
    keys |= {name: np.flatnonzero(of_stratum == at).tolist() for name, at in index.items() if name}
    return Grouping([names[at] for at in of_stratum], labels.astype(np.int8), keys, (), {}), strata


def _check_group_count(groups: Sequence[str], name: str, title: str) -> None:
    if (count := len(set(groups))) > MAX_GROUPS:
        problem = f"{name} has {count:,} different values in {title}, and the limit is {MAX_GROUPS:,} groups."
        raise HansError(problem, fix="Give <group_column> a coarser one.")


def _plain_set(table: RawTable, data: NliData, column: int | None, groups: list[str]) -> PairSet:
    origin = _origin(table, data, table.find(ID_NAMES), column if any(groups) else None)
    if column is not None and any(groups):
        groups = [group_name(name) or NO_GROUP for name in groups]
        _check_group_count(groups, data.name, table.title(column))
        origin = origin._replace(warnings=(*origin.warnings, *_near_namesakes(groups, data.name)))
    grouping, strata = _plain_grouping(groups, TWO_WAY[data.labels])
    pairs = _pairs(data, origin, subcase=groups)
    # Without the groups, so that a saved run can be scored by another column.
    digest = content_hash(pair._replace(subcase="") for pair in pairs)
    questions, passages = _questions_and_passages(table, data)
    three_way = data.labels if data.vocabulary.has_three_labels else None
    return PairSet(
        "custom",
        grouping,
        strata,
        pairs.copy,
        known_digest=digest,
        origin=origin,
        three_way=three_way,
        questions=questions,
        passages=passages,
        twins=_twins(table, data, pairs),
        contrast_sets=_contrast_sets(_texts(table, table.find(_CONTRAST_SETS), data.source_rows)),
    )


def _questions_and_passages(table: RawTable, data: NliData) -> tuple[list[str], list[tuple[str, ...]]]:
    """Each is empty unless the set has them."""
    roles = {
        role: at for role, title in data.columns.items() for at in range(len(table.keys)) if table.title(at) == title
    }
    questions = _texts(table, find_question(table, roles.values()), data.source_rows)
    premises = passages_in(table, roles["premise"])
    passages = [premises[row] for row in data.source_rows.tolist()]
    return questions if any(questions) else [], passages if any(len(parts) > 1 for parts in passages) else []


def _contrast_sets(marks: Sequence[str]) -> Array | None:
    """A row without a mark stands alone."""
    first_rows: dict[str, int] = {}
    numbers = np.array([first_rows.setdefault(mark, row) if mark else row for row, mark in enumerate(marks)])
    return numbers if len(np.unique(numbers)) < len(numbers) else None


def _twins(table: RawTable, data: NliData, pairs: Sequence[Pair]) -> Twins | None:
    ids = [_PROBE_ID.fullmatch(pair.pair_id) for pair in pairs]
    found = list(filter(None, ids))
    if len(found) < len(ids):
        return None
    couples = np.unique([match["couple"] for match in found], return_inverse=True)[1]
    _, first_rows, sentences = np.unique([match["sentence"] for match in found], return_index=True, return_inverse=True)
    sources = _texts(table, table.find(["source"]), data.source_rows[first_rows])
    return Twins(couples, sentences, sources, any(match["context"] for match in found))


def _near_namesakes(groups: list[str], name: str) -> list[str]:
    seen: dict[str, str] = {}
    for group in dict.fromkeys(groups):
        if (first := seen.setdefault(group.casefold(), group)) != group:
            problem = f"In {name}, the groups {quote(first)} and {quote(group)} were kept apart."
            return [Message(problem, "If they are one, spell them alike.")]
    return []


def _groups(table: RawTable, column: int | None) -> list[str]:
    """Of every row."""
    if column is None:
        return [""] * len(table)
    groups = texts(table, column, "group_column")
    by_id = {str(class_id): name for class_id, name in enumerate(table.class_names.get(table.title(column), ()))}
    return [by_id.get(group, "") for group in groups] if by_id else groups


def groups_in(origin: Origin, title: str) -> list[str] | None:
    """Each pair's group by a column that the set was not grouped by. None if it has no such column."""
    first_step = title if column_key(title) in origin.keys else title.partition(".")[0]
    if (cells := origin.keys.get(column_key(first_step))) is None:
        return None
    table = RawTable(origin.name, [first_step], [cells])
    table.class_names = dict(origin.class_names)
    add_path_column(table, title)
    groups = _groups(table, table.choose(title, "group_column"))
    return [group_name(groups[row]) or NO_GROUP for row in origin.rows.tolist()]


def groups_of(data: NliData, title: str) -> list[str]:
    """Each pair's, by a column or a dotted path of its table."""
    assert data.table is not None
    table = data.table.copy()
    add_path_column(table, title)
    of_all_rows = _groups(table, table.choose(title, "group_column"))
    groups = [group_name(of_all_rows[row]) or NO_GROUP for row in data.source_rows.tolist()]
    _check_group_count(groups, data.name, title)
    return groups


def without_groups(data: PairSet) -> PairSet:
    assert data.origin is not None
    grouping, strata = _plain_grouping([""] * len(data), data.gold)
    columns = {role: title for role, title in data.origin.columns.items() if role != "group"}
    pairs = [pair._replace(subcase="") for pair in data.pairs]
    return replace(
        data, grouping=grouping, strata=strata, load=pairs.copy, origin=data.origin._replace(columns=columns)
    )


def _read_set(as_given: RawTable, options: SetOptions) -> PairSet:
    chosen = options.group_column
    table = with_chosen_paths(as_given, options)
    column = table.find(["subcase", USUAL_GROUPS]) if chosen is None else table.choose(chosen, "group_column")
    is_by_subcase = chosen is None and "subcase" in table.keys
    is_unasked = chosen is None and column is not None and not is_by_subcase
    notes = []
    if column is not None and is_unasked and (count := len(set(map(str, table.columns[column])))) > MAX_GROUPS:
        notes.append(f"The column {table.title(column)} is not used, since its {count:,} groups are too many.")
        column = None
    of_all_rows = _groups(table, column)
    # HANS's subcases confirm what the label ids mean, or refute it.
    data = read_pairs(table, options, usual_ids={name.lower() for name in of_all_rows} <= _HANS_NAMES)
    data = data._replace(notes=(*data.notes, *notes))
    groups = [of_all_rows[row] for row in data.source_rows.tolist()]
    is_hans_style = _are_hans_subcases(table, groups, data.source_rows, not is_by_subcase)
    return (_hans_style_set if is_hans_style else _plain_set)(table, data, column, groups)


@collector_paused()
def read_custom(source: Any, options: SetOptions, name: str | None = None) -> PairSet:
    table = open_table(source, options, [key for keys in _NAMES.values() for key in keys]).copy()
    table.name = name or table.name
    table.refuse_long_rows()
    return options.advising(lambda settled: _read_set(table, settled))
