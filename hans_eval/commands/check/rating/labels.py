"""Read people's labels, and trace each row to the answer that it is about."""

import hashlib
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

from hans_errors import HansError, quote
from hans_eval.commands.check.rating.verdict_files import IDS, QUOTED_SENTENCE, Verdicts, cells_named, id_of, yes_or_no
from hans_eval.grounding.verdicts import SUPPORTED
from hans_eval.tables.raw_table import RawTable

CODE = "code"
_CODE_PREFIX = "s1"  # the version of the sheet
_CODE_LENGTH = 12
_AS_LETTERS = str.maketrans("0123456789", "ghjkmnpqrs")  # which no spreadsheet takes for a number or a date
_LIKE_A_CODE = re.compile(rf"{_CODE_PREFIX}[a-s]{{{_CODE_LENGTH}}}")
# An id that a spreadsheet may save in another form: 007, 1-2, 3e5 or a number of twelve digits.
_LIKE_A_NUMBER = re.compile(r"(?![1-9]\d{0,10}$|0$)[\d.,:/ +eE-]+")


class AnswerKey(NamedTuple):
    pipeline: int
    id: str


class SheetRow(NamedTuple):
    is_supported: bool | None
    place: str


class Pipelines:
    """The verdicts on one pipeline or two, and a code for each answer that holds only for those very verdicts."""

    def __init__(self, files: Sequence[Verdicts]) -> None:
        self.files = files
        self.names = " or ".join(file.name for file in files)
        are_alike = len({file.digest for file in files}) < len(files)
        self._salts = [file.digest + file.name if are_alike else file.digest for file in files]

    def code_of(self, answer: AnswerKey) -> str:
        digest = hashlib.sha256(ascii(f"{self._salts[answer.pipeline]}:{answer.id}").encode()).hexdigest()
        return _CODE_PREFIX + digest[:_CODE_LENGTH].translate(_AS_LETTERS)

    @cached_property
    def _by_code(self) -> dict[str, AnswerKey]:
        answers = (AnswerKey(at, answer_id) for at, file in enumerate(self.files) for answer_id in file.by_id)
        return {self.code_of(answer): answer for answer in answers}

    def _by_its_code(self, place: str, code: str, shown_id: str) -> AnswerKey:
        if (answer := self._by_code.get(code)) is None:
            problem = f"{place}: the row {quote(shown_id or code)} was not drawn from the verdicts in {self.names}."
            fix = (
                "Give all the files of verdicts that the sheet was made from, as they were then. "
                "One pipeline's labels do not correct another's rate, so new answers need a new sheet."
            )
            raise HansError(problem, fix=fix)
        if shown_id not in ("", answer.id) and shown_id.lower() != code and not _LIKE_A_NUMBER.fullmatch(answer.id):
            problem = f"{place}: the id {quote(shown_id)} does not belong to this row's code."
            raise HansError(problem, fix=f"If its label is still in the right row, make its id {code}.")
        return answer

    def trace(self, place: str, code: str, shown_id: str, sheet_pipeline: int | None) -> AnswerKey:
        """`sheet_pipeline` is known if each pipeline has a sheet to itself."""
        having = [at for at, file in enumerate(self.files) if shown_id in file.by_id]
        if not having and not code:
            code = shown_id
        if _LIKE_A_CODE.fullmatch(code.lower()):
            return self._by_its_code(place, code.lower(), shown_id)
        if not having:
            problem = f"the id {quote(shown_id)} is not in {self.names}" if shown_id else "this label has no id"
            raise HansError(f"{place}: {problem}.", fix="Label only answers that have a verdict, under their ids.")
        if len(having) == 1:
            return AnswerKey(having[0], shown_id)
        if sheet_pipeline is None:
            problem = f"{place}: both files have the id {quote(shown_id)}, so its label could be about either answer."
            fix = "Make one sheet for both with <to_label>, or give <labels> a sheet for each file, in their order."
            raise HansError(problem, fix=fix)
        return AnswerKey(sheet_pipeline, shown_id)


def _check_columns(table: RawTable) -> None:
    table.refuse_long_rows()
    if table.find([*IDS, CODE]) is None or table.find([SUPPORTED]) is None:
        problem = f"{table.name} needs the columns id and supported. It has: {table.titles()}."
        raise HansError(problem, fix="Keep the first row of the sheet as it was written.")
    if QUOTED_SENTENCE in table.keys:
        problem = f"{table.name} is the output of `check`, so its column supported is the checker's opinion."
        raise HansError(problem, fix="Make a sheet for people to label, with <to_label>.")


def read_rows(sheets: Sequence[RawTable], pipelines: Pipelines, one_for_each: bool) -> dict[AnswerKey, SheetRow]:
    """With those that have no label yet. An answer that stands twice counts once."""
    found: dict[AnswerKey, SheetRow] = {}
    for number, table in enumerate(sheets):
        _check_columns(table)
        columns: list[Sequence[Any]] = [cells_named(table, *keys) for keys in ([CODE], IDS, [SUPPORTED])]
        for at, (code, shown_id, label) in enumerate(zip(*columns)):
            row = SheetRow(yes_or_no(table, at, label), table.place(at))
            if not (id_of(code) or id_of(shown_id)) and row.is_supported is None:
                continue
            answer = pipelines.trace(row.place, id_of(code), id_of(shown_id), number if one_for_each else None)
            earlier = found.get(answer, row)
            if {earlier.is_supported, row.is_supported} == {True, False}:
                problem = f"{row.place}: this answer has the opposite label in {earlier.place}."
                raise HansError(problem, fix="Decide on one.")
            found[answer] = row if earlier.is_supported is None else earlier
    return found
