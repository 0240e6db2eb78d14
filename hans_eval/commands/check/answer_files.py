"""Read the answers to check, with their documents and questions, from a file, a table or strings."""

import hashlib
import os
import re
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

from hans_errors import Choice, HansError, quote
from hans_eval.commands.check.answer_columns import COLUMN_NAMES, OPTIONS, AnswerColumns, Fields, cells_at
from hans_eval.common.advice import with_all_options
from hans_eval.common.errors import counted
from hans_eval.common.storage import path_exists
from hans_eval.data.answers import Answer
from hans_eval.data.logged_cells import answer_of, passages_of, question_of, read_cells
from hans_eval.data.nli import TOO_FEW_FIELDS, about_rows, expected_of_a_set, open_table
from hans_eval.data.nli_columns import could_be_a_header
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_source
from hans_eval.tables.cells import as_text, is_number
from hans_eval.tables.file_parts import Parts, parts_of_file
from hans_eval.tables.raw_table import RawTable, column_key

# A link, a name with a document's ending, or a path.
_FILE_OR_LINK = re.compile(
    r"(?i)(?:https?|s3|gs|file)://\S+"
    r"|[^\n]{1,250}\.(?:txt|md|rst|pdf|html?|docx?|rtf|odt|jsonl?|csv|tsv|xml|ya?ml)"
    r"|(?:\.{0,2}|~|[a-z]:)[/\\]\S+"
)


def _is_a_place(text: object) -> bool:
    """A sentence may end in a file's name too."""
    if not isinstance(text, str):
        return isinstance(text, os.PathLike)
    return bool(_FILE_OR_LINK.fullmatch(text)) and (" " not in text or path_exists(text))


def _place_error(what: str, place: Any) -> HansError:
    problem = f"The {what} {quote(str(place))} looks like the name of a file or a page, and not like its text."
    return HansError(problem, fix="Give the text itself, as Path(NAME).read_text() returns it.")


def _each_text(what: str, given: Any) -> list[Any]:
    """From one text, or a list of them."""
    found = [given] if isinstance(given, (str, os.PathLike, Mapping)) else list(given)
    if path := next((text for text in found if isinstance(text, os.PathLike)), None):
        raise _place_error(what, path)
    return found


def as_table(data: Any, responses: Sequence[str] | str | None) -> Any:
    """One document may serve all answers."""
    if responses is not None:
        if isinstance(responses, str) and _is_a_place(responses) and path_exists(responses):
            raise _place_error("answer", responses)
        answers = _each_text("answer", responses)
        documents = _each_text("document", data)
        if isinstance(data, (str, Mapping)):
            documents *= len(answers)
        if len(documents) != len(answers) or not answers:
            counts = f"You gave {counted(len(documents), 'document')} and {counted(len(answers), 'answer')}."
            fix = "Give one document for each answer, or one text for all. Put a document's passages in a nested list."
            raise HansError(counts, fix=fix)
        return {"document": documents, "answer": answers}
    if isinstance(data, list) and data and all(type(row) in (list, tuple) and len(row) == 2 for row in data):
        return dict(zip(("document", "answer"), zip(*data)))
    return data


def _refuse_a_possible_header(table: RawTable, options: Mapping[str, str | None]) -> None:
    """Without labels, nothing tells unknown column names from a short document and its answer."""
    if not could_be_a_header(table):
        return
    first = [as_text(cells[0]) for cells in table.columns]
    problem = f"{table.place(0)}: {quote(', '.join(first))} could be the column names, or a document and its answer."
    fix = "You can start the file with the names document and answer."
    if any(map(is_number, first)):  # which an option would take for a column's number
        raise HansError(problem, fix=fix)
    named = table.copy()
    named.promote_first_row()
    columns = Fields([named]).columns(options)
    names = {"premise_column": columns.document, "hypothesis_column": columns.answer}
    raise HansError(problem, choices=[Choice(names, "they are names")], fix=fix)


def _divided(cell: Any, separator: str) -> Any:
    """A Markdown table keeps its bars."""
    if not isinstance(cell, str) or cell.startswith("["):
        return cell
    has_a_table = re.search(r"\| ?:?---", cell)
    return re.split(r"(?<=[^\s|:-])\|(?=[^\s|:-])", cell) if has_a_table else cell.split(separator)


def answers_in(table: RawTable, columns: AnswerColumns) -> list[Answer]:
    table.refuse_long_rows()
    read: list[list[Any]] = []
    for role, read_cell in (("document", passages_of), ("answer", answer_of), ("question", question_of)):
        path = columns.by_role.get(role)
        cells = [None] * len(table) if path is None else cells_at(table, path)
        if role == "document" and columns.passage_separator:
            cells = [_divided(cell, columns.passage_separator) for cell in cells]
        fix = f"Give <{OPTIONS[role]}> the path to the text in it, such as {path}.text."
        read.append(read_cells(table, str(path), cells, read_cell, fix))
    return list(map(Answer, *read))


def refuse_places(answers: Sequence[Answer]) -> None:
    documents = [" ".join(answer.passages) for answer in answers if answer.passages]
    places = list(filter(_is_a_place, documents))
    if 2 * len(places) > len(documents):
        raise _place_error("document", places[0])


class GivenAnswers:
    """All rows are read once when it is made, so that a fault in the last one costs no work. None is kept."""

    def __init__(self, name: str, parts: Parts, columns: AnswerColumns) -> None:
        self.name = name
        self.columns = columns
        self._parts = parts
        self._digest = hashlib.sha256()
        self.n = 0
        roles_found = set()
        short_rows, first_short_row = 0, ""
        for part in parts():
            answers = answers_in(part, columns)
            refuse_places(answers)
            for answer in answers:
                self._digest.update(ascii(answer).encode())
                roles_found |= {role for role, value in zip(OPTIONS, answer) if value}
            self.n += len(answers)
            short_rows += len(part.short_rows)
            first_short_row = first_short_row or "".join(map(part.place, part.short_rows[:1]))
        self._refuse_an_empty_column(roles_found)
        self.warnings = [about_rows(short_rows, TOO_FEW_FIELDS, first_short_row)] if short_rows else []

    def _refuse_an_empty_column(self, roles_found: set[str]) -> None:
        if not self.n:
            raise HansError(f"{self.name} has no rows. Give one for each answer.")
        for role, path in self.columns.by_role.items():
            is_suspect = "." in path or (role == "document" and self.n > 1)
            if role != "id" and role not in roles_found and is_suspect:
                problem = f"No row of {self.name} has anything in {path}."
                raise HansError(problem, fix=f"Give <{OPTIONS[role]}> the place of the {role}s.")

    @property
    def tag(self) -> str:
        return f"answers@{self._digest.hexdigest()[:12]}"

    def _with_ids(self) -> Generator[tuple[Any, Answer], None, None]:
        for part in self._parts():
            ids = [None] * len(part) if self.columns.id is None else cells_at(part, self.columns.id)
            yield from zip(ids, answers_in(part, self.columns))

    def __iter__(self) -> Iterator[tuple[Any, Answer]]:
        """Each with its id. Rows that a log has gained meanwhile are left out."""
        digest = hashlib.sha256()
        with closing(self._with_ids()) as rows:
            for row, (answer_id, answer) in enumerate(islice(rows, self.n)):
                digest.update(ascii(answer).encode())
                yield answer_id if as_text(answer_id) else f"row{row}", answer
        if digest.digest() != self._digest.digest():
            problem = f"{self.name} changed while it was checked."
            raise HansError(problem, fix="Check a copy of it, and give <restart=True>.")


def _parts(source: Any, name: str | None, options: Mapping[str, str | None], encoding: str | None) -> Parts:
    reading = SetOptions(options["premise_column"], options["hypothesis_column"], encoding=encoding)
    names = COLUMN_NAMES.union(map(column_key, options.values()))
    if isinstance(source, (str, os.PathLike)) and (parts := parts_of_file(source, expected_of_a_set(reading, names))):
        return parts
    whole = open_table(source, reading, names, has_labels=False).copy()
    whole.name = name or whole.name
    return lambda: [whole]


def read_answers(
    data: Any, responses: Sequence[str] | str | None, options: Mapping[str, str | None], encoding: str | None
) -> GivenAnswers:
    """`options` has the columns that the user chose, by keyword."""
    parts = _parts(*open_source(as_table(data, responses), "data"), options, encoding)
    if (first := next(iter(parts()), None)) is None:
        raise HansError(f"{data} is empty: it has 0 rows of data. Check that the export finished.")
    first.refuse_long_rows()
    _refuse_a_possible_header(first, options)
    fields = Fields(parts())
    columns = with_all_options(lambda settled: fields.columns({**options, **settled}))
    return GivenAnswers(first.name, parts, columns)
