"""Read the answers to check, with their documents and questions, from a file, a table or strings."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import counted
from hans_eval.common.storage import path_exists
from hans_eval.data.answers import Answer
from hans_eval.data.custom import ID_NAMES
from hans_eval.data.nli import about_ragged_rows, open_table, passages_in, read_sentences, texts, with_chosen_paths
from hans_eval.data.nli_columns import Columns, could_be_a_header, find_question, find_sentences
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_source
from hans_eval.tables.cells import add_path_column, as_text, is_number, mostly
from hans_eval.tables.raw_table import RawTable, column_key

# A link, a name with a document's ending, or a path.
_FILE_OR_LINK = re.compile(
    r"(?i)(?:https?|s3|gs|file)://\S+"
    r"|[^\n]{1,250}\.(?:txt|md|rst|pdf|html?|docx?|rtf|odt|jsonl?|csv|tsv|xml|ya?ml)"
    r"|(?:\.{0,2}|~|[a-z]:)[/\\]\S+"
)


class GivenAnswers(NamedTuple):
    name: str
    answers: Sequence[Answer]
    ids: Sequence[Any]  # as the table has them, or else by position
    columns: Mapping[str, str]  # what each one was read as
    warnings: Sequence[str]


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
    found = [given] if isinstance(given, (str, os.PathLike)) else list(given)
    if path := next((text for text in found if isinstance(text, os.PathLike)), None):
        raise _place_error(what, path)
    return found


def _as_table(data: Any, responses: Sequence[str] | str | None) -> Any:
    """One document may serve all answers."""
    if responses is not None:
        if isinstance(responses, str) and _is_a_place(responses) and path_exists(responses):
            raise _place_error("answer", responses)
        answers = _each_text("answer", responses)
        documents = _each_text("document", data)
        if isinstance(data, str):
            documents *= len(answers)
        if len(documents) != len(answers) or not answers:
            counts = f"You gave {counted(len(documents), 'document')} and {counted(len(answers), 'answer')}."
            raise HansError(counts, fix="Give one document for each answer, or one for all.")
        return {"document": documents, "answer": answers}
    if isinstance(data, list) and data and all(type(row) in (list, tuple) and len(row) == 2 for row in data):
        return dict(zip(("document", "answer"), zip(*data)))
    return data


def _refuse_a_possible_header(table: RawTable, options: SetOptions) -> None:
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
    columns = find_sentences(named, options)
    names = {
        "premise_column": named.as_option(columns.premise),
        "hypothesis_column": named.as_option(columns.hypothesis),
    }
    raise HansError(problem, choices=[Choice(names, "they are names")], fix=fix)


def _questions(table: RawTable, chosen: str | None, taken: Collection[int]) -> tuple[int | None, list[str]]:
    add_path_column(table, chosen)
    column = find_question(table, taken) if chosen is None else table.choose(chosen, "question_column")
    if column in taken:
        raise HansError(f"{table.name}: the documents, answers and questions need three different columns.")
    return column, [""] * len(table) if column is None else texts(table, column, "question_column")


def read_answers(
    data: Any,
    responses: Sequence[str] | str | None,
    options: SetOptions,
    id_column: str | None,
    question_column: str | None,
) -> GivenAnswers:
    source, name = open_source(_as_table(data, responses), options.role)
    more_names = (*ID_NAMES, column_key(id_column), column_key(question_column))
    as_given = open_table(source, options, more_names, has_labels=False).copy()
    as_given.name = name or as_given.name
    as_given.refuse_long_rows()
    _refuse_a_possible_header(as_given, options)

    def read(settled: SetOptions) -> tuple[RawTable, Columns, tuple[list[str], list[str]]]:
        table = with_chosen_paths(as_given, settled)
        columns = find_sentences(table, settled)
        return table, columns, read_sentences(table, columns, settled)

    table, columns, (documents, written) = options.advising(read)
    if not written:
        raise HansError(f"{table.name} has no rows. Give one for each answer.")
    if mostly(documents, _is_a_place):
        raise _place_error("document", next(filter(_is_a_place, documents)))
    questions_at, questions = _questions(table, question_column, [columns.premise, columns.hypothesis])
    roles = {"premise": columns.premise, "hypothesis": columns.hypothesis, "question": questions_at}
    ids_at = table.find(ID_NAMES) if id_column is None else table.choose(id_column, "id_column")
    cells = [""] * len(written) if ids_at is None else table.columns[ids_at]
    return GivenAnswers(
        name=table.name,
        answers=list(map(Answer, passages_in(table, columns.premise), written, questions)),
        ids=[cell if as_text(cell) else f"row{row}" for row, cell in enumerate(cells)],
        columns={role: table.title(at) for role, at in roles.items() if at is not None},
        warnings=about_ragged_rows(table),
    )
