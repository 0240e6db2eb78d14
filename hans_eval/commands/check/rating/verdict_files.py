"""Read any checker's verdicts on a pipeline's answers."""

import hashlib
import os
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any

from hans_errors import HansError, quote
from hans_eval.commands.check.check import Check
from hans_eval.commands.check.checked_rows import EMPTY_ANSWER
from hans_eval.common.errors import listed
from hans_eval.data.custom import ID_NAMES
from hans_eval.grounding.verdicts import NO_ANSWER, NO_CLAIM, SUPPORTED, VERDICTS
from hans_eval.tables.cells import as_key, as_text
from hans_eval.tables.file_parts import parts_of_file
from hans_eval.tables.objects import in_memory_table
from hans_eval.tables.raw_table import Expected, RawTable, is_file
from hans_eval.tables.read_file import open_file, read_table
from hans_eval.tables.write_rows import unguarded

NOT_SUPPORTED = "not supported"
QUOTED_SENTENCE = "weakestsentence"  # the key of a column that only `check` writes
IDS = ("id", *ID_NAMES)
_COLUMN_NAMES = {*IDS, "code", "verdict", SUPPORTED}
EXPECTED = Expected(size=2 << 30, rows=3_000_000, cells=100_000_000, is_column_name=_COLUMN_NAMES.__contains__)
_NO_VERDICT = "no verdict"
_MOST_VERDICTS = 20
_YES_OR_NO = {
    **dict.fromkeys(["yes", "y", "true", "1", SUPPORTED], True),
    **dict.fromkeys(["no", "n", "false", "0", "unsupported", NOT_SUPPORTED], False),
}


class Verdicts:
    def __init__(self, name: str, by_id: dict[str, str], quoted_sentences: dict[str, str]) -> None:
        self.name = name
        self.by_id = by_id
        self.quoted_sentences = quoted_sentences  # by id, where the checker quotes a part of the answer
        counts = Counter(by_id.values())
        in_order = [*(verdict for verdict in VERDICTS if verdict in counts), *sorted(counts.keys() - VERDICTS)]
        self.counts = {verdict: counts[verdict] for verdict in sorted(in_order, key=_is_without_a_claim)}
        self.claiming = {verdict: count for verdict, count in self.counts.items() if not _is_without_a_claim(verdict)}

    @cached_property
    def digest(self) -> str:
        """The same in any format and any order of the rows. A sheet's codes rest on it, so it must not change."""
        return hashlib.sha256(ascii(sorted(self.by_id.items())).encode()).hexdigest()


def _is_without_a_claim(verdict: str) -> bool:
    return verdict in (NO_CLAIM, NO_ANSWER)


def id_of(cell: Any) -> str:
    return unguarded(as_key(cell))


def _words_of(cell: Any) -> str:
    return " ".join(id_of(cell).casefold().replace("_", " ").split())


def yes_or_no(table: RawTable, row: int, cell: Any) -> bool | None:
    if not (words := _words_of(cell)):
        return None
    if words not in _YES_OR_NO:
        problem = f"{table.place(row)}: {quote(cell)} does not say whether the answer is supported."
        raise HansError(problem, fix="Expected yes, no, true, false, 1 or 0, or an empty cell.")
    return _YES_OR_NO[words]


def table_of(source: Any, name: str, expected: Expected) -> RawTable:
    """`name` is for one that is no file."""
    if is_file(source):
        return read_table(open_file(source, expected), expected)
    table = in_memory_table(name, source.rows if isinstance(source, Check) else source)
    if table is None or not len(table):
        raise HansError(f"{quote(source)} cannot be {name}. Expected a file, or a table with rows.")
    return table


def cells_named(table: RawTable, *keys: str) -> Sequence[Any]:
    """Empty ones, if it has no such column."""
    column = table.find(keys)
    return [None] * len(table) if column is None else table.columns[column]


def _verdicts_in(table: RawTable) -> list[str]:
    if table.find(IDS) is None or table.find(["verdict", SUPPORTED]) is None:
        problem = f"{table.name} needs the columns id and verdict. It has: {table.titles()}."
        raise HansError(problem, fix="Give the output of `check`, or rename the columns of another checker's.")
    if "verdict" in table.keys:
        return [_words_of(cell) or _NO_VERDICT for cell in cells_named(table, "verdict")]
    names = {True: SUPPORTED, False: NOT_SUPPORTED, None: _NO_VERDICT}
    return [
        NO_ANSWER if note == EMPTY_ANSWER else names[yes_or_no(table, row, cell)]
        for row, (cell, note) in enumerate(zip(cells_named(table, SUPPORTED), cells_named(table, "note")))
    ]


def _parts(source: Any, name: str, encoding: str | None) -> Iterable[RawTable]:
    expected = EXPECTED._replace(encoding=encoding)
    if isinstance(source, (str, os.PathLike)) and (parts := parts_of_file(source, expected)):
        return parts()
    return [table_of(source, name, expected)]


def read_verdicts(source: Any, name: str, encoding: str | None) -> Verdicts:
    """`name` is for those that are no file."""
    by_id: dict[str, str] = {}
    quoted_sentences: dict[str, str] = {}
    for table in _parts(source, name, encoding):
        name = table.name
        table.refuse_long_rows()
        rows = zip(map(id_of, cells_named(table, *IDS)), _verdicts_in(table), cells_named(table, QUOTED_SENTENCE))
        for row, (answer_id, verdict, sentence) in enumerate(rows):
            if not answer_id or answer_id in by_id:
                problem = f"the id {quote(answer_id)} occurs twice" if answer_id else "this row has no id"
                raise HansError(f"{table.place(row)}: {problem}.", fix="Give each answer an id of its own.")
            by_id[answer_id] = verdict
            if sentence := as_text(sentence):
                quoted_sentences[answer_id] = sentence
    verdicts = Verdicts(name, by_id, quoted_sentences)
    if len(verdicts.counts) > _MOST_VERDICTS:
        problem = f"{name} has {len(verdicts.counts):,} different verdicts ({listed(list(verdicts.counts), 3)[:200]})."
        raise HansError(
            problem, fix=f"The limit is {_MOST_VERDICTS}. Turn a score into a few bands, such as low and high."
        )
    if not verdicts.claiming:
        raise HansError(f"No answer in {name} makes a claim, so there is nothing to label, and no rate.")
    return verdicts
