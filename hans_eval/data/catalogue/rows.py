"""Every named set in one layout: id, premise, hypothesis and label, and any group, question and contrast set."""

import json
import re
from collections.abc import Sequence
from typing import Any

from hans_eval.common.errors import DataUnavailableError
from hans_eval.data.catalogue.entries import HANS, Entry, entries, one_name
from hans_eval.data.catalogue.files import file_tables, hub_table
from hans_eval.data.nli_labels import LABELS_BY_COUNT
from hans_eval.data.official import read_official
from hans_eval.data.result_keys import THREE_WAY
from hans_eval.tables.cells import joined_text
from hans_eval.tables.raw_table import RawTable, column_key
from hans_scoring import ENTAILMENT, LABELS, NON_ENTAILMENT

_SNLI_COLUMNS = {"premise": ["sentence1"], "hypothesis": ["sentence2"], "label": ["gold_label"]}
_ID = re.compile(r"([a-z-]+)-\d+")


def label_names(entry: Entry) -> list[str]:
    return [LABELS[label] for label in LABELS_BY_COUNT[3 if entry.headline == THREE_WAY else 2]]


def set_of_ids(cells: Sequence[object]) -> str | None:
    """Only all of a set's ids name it, since a user's own may look like some."""
    found = _ID.fullmatch(str(cells[0])) if cells else None
    entry = entries().get(found[1]) if found and found[1] != HANS else None
    is_whole = entry and set(map(str, cells)) == {f"{entry.name}-{row}" for row in range(entry.pairs)}
    return entry.name if entry and is_whole else None


def _cells(table: RawTable, titles: Sequence[str]) -> list[Any] | None:
    column = table.find(list(map(column_key, titles)))
    return None if column is None else list(table.columns[column])


def _join_rated_sentences(table: RawTable) -> None:
    """A summary is supported if most raters said yes to each of its sentences."""

    def is_supported(sentence: Any) -> bool:
        votes = [rating["response"] == "yes" for rating in sentence["responses"]]
        return 2 * sum(votes) > len(votes)

    summaries = _cells(table, ["summary_sentences"]) or []
    table.set_column("summary", [" ".join(rated["sentence"] for rated in summary) for summary in summaries])
    labels = [ENTAILMENT if all(map(is_supported, summary)) else NON_ENTAILMENT for summary in summaries]
    table.set_column("supported", [LABELS[label] for label in labels])


def _one_row_an_answer(table: RawTable) -> RawTable:
    """A source's answers. One is supported if nobody marked a span in it."""
    rows = []
    for source, answers in zip(_cells(table, ["source"]) or [], _cells(table, ["responses"]) or []):
        if isinstance(source, str):
            question, document = None, source
        elif "passages" in source:
            question, document = source["question"], source["passages"]
        else:
            question, document = None, json.dumps(source, ensure_ascii=False)
        for answer in answers:
            label = LABELS[NON_ENTAILMENT if answer["labels"] else ENTAILMENT]
            rows.append((document, answer["response"], label, answer["model"], question))
    columns = dict(zip(("sentence1", "sentence2", "gold_label", "model", "question"), map(list, zip(*rows))))
    if not any(columns["question"]):
        del columns["question"]
    return RawTable(table.name, list(columns), list(columns.values()))


def _whole(entry: Entry) -> dict[str, list[Any]]:
    tables = [("", hub_table(entry, entry.hub))] if entry.hub else list(file_tables(entry))
    columns: dict[str, list[Any]] = {}
    in_turn = {file.group: file.rows_per_contrast_set for file in entry.files}
    for group, table in tables:
        if entry.layout == "rated_sentences":
            _join_rated_sentences(table)
        elif entry.layout == "marked_answers":
            table = _one_row_an_answer(table)
        titles = {**_SNLI_COLUMNS, **entry.columns, **{key: [key] for key in entry.keys}}
        found = {role: cells for role, names in titles.items() if (cells := _cells(table, names)) is not None}
        if len(tables) > 1:
            found["group"] = [group] * len(table)
        if size := in_turn.get(group):
            found["contrast_set"] = [row // size for row in range(len(table))]
        for role, cells in found.items():
            columns.setdefault(role, []).extend(map(joined_text, cells))
    ids = {name: class_id for class_id, name in enumerate(label_names(entry))}
    columns["label"] = [ids[entry.labels.get(value, value)] for value in columns["label"]]
    if "group" in columns:
        columns["group"] = [re.findall(entry.group_pattern, value)[0] for value in columns["group"]]
    return {"id": [f"{entry.name}-{row}" for row in range(len(columns["label"]))], **columns}


def _hard_part(entry: Entry) -> dict[str, list[Any]]:
    """The rows of another set that this one's file marks as hard. They keep their ids."""
    whole = _whole(entries()[entry.part_of])
    ((_, marks),) = file_tables(entry)
    if whole.get("pairID") not in (None, _cells(marks, ["pairID"])):
        raise DataUnavailableError(
            f"The rows of {entry.part_of} are not in their published order, so its hard ones are unknown."
        )
    is_hard = [cell == "1" for cell in _cells(marks, ["hardness"]) or ()]
    return {role: [cell for cell, kept in zip(cells, is_hard) if kept] for role, cells in whole.items()}


def _official() -> dict[str, list[Any]]:
    pairs = read_official("validation")
    fields = {
        "id": "pair_id",
        **{name: name for name in ("premise", "hypothesis", "label", "heuristic", "subcase", "template")},
    }
    columns = {title: [getattr(pair, field) for pair in pairs] for title, field in fields.items()}
    return columns | {"label": list(map(LABELS.index, columns["label"]))}


def named_table(source: str) -> RawTable:
    """A named set as a table, with the source's own ids in further columns."""
    name = one_name(source)
    entry = entries()[name]
    if name == HANS:
        columns = _official()
    elif entry.part_of:
        columns = _hard_part(entry)
    else:
        columns = _whole(entry)
    table = RawTable(name, list(columns), list(columns.values()))
    table.class_names = {"label": label_names(entry)}
    return table
