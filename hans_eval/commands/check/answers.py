"""Answers with their documents, and no labels."""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_errors import Choice, HansError, quote
from hans_eval.common.errors import counted
from hans_eval.common.storage import path_exists
from hans_eval.data.custom import ID_NAMES
from hans_eval.data.nli import about_ragged_rows, open_table, read_sentences, with_chosen_paths
from hans_eval.data.nli_columns import could_be_a_header, find_sentences
from hans_eval.data.pairs import Grouping, Origin, Pair, PairSet, Vocabulary, source_ids
from hans_eval.data.result_keys import ACCURACY
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_source
from hans_eval.tables.cells import as_text, is_number, mostly
from hans_eval.tables.raw_table import RawTable, column_key
from hans_inputs import Convention
from hans_scoring import ENTAILMENT, LABELS

# A link, a name with a document's ending, or a path.
_FILE_OR_LINK = re.compile(
    r"(?i)(?:https?|s3|gs|file)://\S+"
    r"|[^\n]{1,250}\.(?:txt|md|rst|pdf|html?|docx?|rtf|odt|jsonl?|csv|tsv|xml|ya?ml)"
    r"|(?:\.{0,2}|~|[a-z]:)[/\\]\S+"
)
_ALL_SUPPORTED = Grouping([""], np.array([ENTAILMENT], np.int8), {ACCURACY: [0]}, (), {})


class Answers(NamedTuple):
    """As a set that claims every answer to be supported, so that a run is right where it finds support."""

    data: PairSet
    origin: Origin
    ids: Sequence[Any]  # as the table has them, or else by position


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
    texts = [given] if isinstance(given, (str, os.PathLike)) else list(given)
    if path := next((text for text in texts if isinstance(text, os.PathLike)), None):
        raise _place_error(what, path)
    return texts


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


def read_answers(
    data: Any, responses: Sequence[str] | str | None, options: SetOptions, id_column: str | None = None
) -> Answers:
    source, name = open_source(_as_table(data, responses), options.role)
    id_names = (*ID_NAMES, column_key(id_column))
    as_given = open_table(source, options, id_names, has_labels=False).copy()
    as_given.name = name or as_given.name
    as_given.refuse_long_rows()
    _refuse_a_possible_header(as_given, options)

    def read(settled: SetOptions) -> tuple[dict[str, str], tuple[list[str], list[str]]]:
        table = with_chosen_paths(as_given, settled)
        columns = find_sentences(table, settled)
        titles = {"premise": table.title(columns.premise), "hypothesis": table.title(columns.hypothesis)}
        return titles, read_sentences(table, columns, settled)

    titles, (documents, answers) = options.advising(read)
    if not answers:
        raise HansError(f"{as_given.name} has no rows. Give one for each answer.")
    if mostly(documents, _is_a_place):
        raise _place_error("document", next(filter(_is_a_place, documents)))
    ids_at = as_given.find(ID_NAMES) if id_column is None else as_given.choose(id_column, "id_column")
    cells = [""] * len(answers) if ids_at is None else as_given.columns[ids_at]
    warnings = tuple(about_ragged_rows(as_given))
    origin = Origin(as_given.name, titles, list(map(as_text, cells)), np.arange(len(answers)), warnings)
    origin = origin._replace(vocabulary=Vocabulary(convention=Convention(has_no_labels=True)))
    ids = source_ids(origin)
    blank = Pair(*[""] * len(Pair._fields))._replace(label=LABELS[ENTAILMENT])
    pairs = [blank._replace(premise=p, hypothesis=h, pair_id=pair_id) for p, h, pair_id in zip(documents, answers, ids)]
    data = PairSet("custom", _ALL_SUPPORTED, np.zeros(len(pairs), int), pairs.copy, origin=origin)
    return Answers(
        data,
        origin,
        [cell if as_written else f"row{row}" for row, (cell, as_written) in enumerate(zip(cells, origin.ids))],
    )
