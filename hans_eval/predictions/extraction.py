"""Other tools' outputs as a plain table: nested fields become columns, and replies become labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import columns as known
from hans_eval.predictions.columns import is_label_name
from hans_eval.predictions.layout import has_scores, open_columns
from hans_eval.predictions.run import ENDINGS, Reading, Reply, text_of
from hans_eval.predictions.run_file import LABEL_COLUMN, REPLY_COLUMNS, saved_replies
from hans_eval.tables.cells import as_number, as_text, is_number, mostly, sample
from hans_eval.tables.paths import ABSENT, cells_at
from hans_eval.tables.table import Table, column_key
from hans_scoring import LABELS, UNPARSED

if TYPE_CHECKING:
    from hans_eval.predictions.replies import ReplyReader

# Where batch results and harness logs keep the answer, with where they say why it ended.
_ANSWER_PATHS = {
    "response.body.choices.0.message.content": "response.body.choices.0.finish_reason",
    "result.message.content": "result.message.stop_reason",
    "filtered_resps": "",
}
_DOCUMENT, _CHOICE_PATH = "doc", "arguments.gen_args_{}.arg_1"  # of lm-eval
_ABOUT_THE_PAIR = {"pairid", *known.PREMISES, *known.HYPOTHESES, "subcase"}
_REPLY_NAME = re.compile("(reply|replies|response|completion|output|generation|generatedtext|content|answer)s?$")


class Extraction(NamedTuple):
    """The options that say where in a file things are, and how its replies are read."""

    id_column: str | None = None
    prediction_column: str | None = None
    answers: str | Sequence[str] | None = None
    answer_pattern: str | None = None

    @property
    def reads_replies(self) -> bool:
        return self.answers is not None or self.answer_pattern is not None

    def reader(self, usual: str = "yes,no") -> ReplyReader:
        from hans_eval.predictions.replies import ReplyReader, read_answer_words

        return ReplyReader(read_answer_words(self.answers or usual), self.answer_pattern)


class Extracted(NamedTuple):
    prediction_column: str | None
    reading: Reading | None = None  # what the plain table no longer shows
    replies: Sequence[Reply] = ()
    warnings: Sequence[str] = ()


def _add_pair_fields(table: Table, data: PairSet, id_column: str | None) -> list[str]:
    """A harness numbers its documents as it likes, so the pair's own id or sentences say which it is."""
    documents = cells_at(table, _DOCUMENT) or [None]
    for field in documents[0] if isinstance(documents[0], dict) else ():
        if column_key(field) in _ABOUT_THE_PAIR and (cells := cells_at(table, f"{_DOCUMENT}.{field}")):
            table.set_column(field, [None if cell is ABSENT else cell for cell in cells])
    if id_column or "pairid" in table.keys or known.DOCUMENT_ID not in table.keys:
        return []
    sides = [table.find(names) for names in (known.PREMISES, known.HYPOTHESES)]
    if sides[0] is not None and sides[1] is not None and data.at_hand():
        id_of = {(column_key(pair.premise), column_key(pair.hypothesis)): pair.pair_id for pair in data.pairs}
        ids = [
            id_of.get((column_key(p), column_key(h))) for p, h in zip(table.columns[sides[0]], table.columns[sides[1]])
        ]
        if all(ids) and len(set(ids)) == len(ids):
            table.set_column("pairID", ids)
            return []
    problem = (
        f"In {table.name}, doc_id counts the task's documents, and was taken for each pair's position in the data."
    )
    return [Message(problem, "If the task keeps the data's order, give <id_column=doc_id>.")]


def _are_likelihoods(cell: Any) -> bool:
    return isinstance(cell, list) and len(cell) > 1 and all(isinstance(c, list) and c and is_number(c[0]) for c in cell)


def _score_choices(table: Table, path: str, cells: list[Any], options: Extraction) -> Extracted:
    """A log-likelihood for each choice. Choices that spell one answer are summed."""
    if len({len(cell) if _are_likelihoods(cell) else 0 for cell in cells}) > 1:
        raise HansError(f"{table.name}: the rows of {path} have different numbers of choices. Keep one task per file.")
    matrix = np.array([[as_number(choice[0]) for choice in cell] for cell in cells])
    choices = [cells_at(table, _CHOICE_PATH.format(number)) for number in range(matrix.shape[1])]
    if not all(choices):
        table.set_column(path, matrix.tolist())
        return Extracted(path)
    words, reader = np.array([[as_text(word) for word in own or ()] for own in choices]).T, options.reader()
    label_of = {word: reader.read(Reply(word)) for word in dict.fromkeys(map(str, words.flat))}
    if unknown := [word for word, label in label_of.items() if label == UNPARSED]:
        raise HansError(
            f"{table.name}: the choice {quote(unknown[0])} is no usual answer.", fix="Name the choices with <answers>."
        )
    labels, order = np.vectorize(label_of.get)(words), sorted(set(label_of.values()))
    by_label = [np.logaddexp.reduce(np.where(labels == label, matrix, -np.inf), axis=1).tolist() for label in order]
    table.set_column(path, [{LABELS[label]: score for label, score in zip(order, row)} for row in zip(*by_label)])
    return Extracted(path, Reading(scores="logits", answers=tuple(label_of)))


def _label(table: Table, column: int, replies: Sequence[Reply], reader: ReplyReader, source: str) -> Extracted:
    from hans_eval.predictions.replies import label_replies

    table.columns[column], warnings = label_replies(reader, replies)
    reading = Reading(prediction_columns=(source,), scores="replies", answers=reader.answers)
    return Extracted((table.header[column] if table.header else "") or str(column + 1), reading, replies, warnings)


def _holds_replies(table: Table, column: int, options: Extraction) -> bool:
    """A few odd cells among labels are mistakes, unless the column's name or an option says that it is text."""
    cells = table.columns[column]
    if options.reads_replies or not mostly(cells, lambda cell: isinstance(cell, str) and not is_number(cell)):
        return options.reads_replies
    is_named = bool(_REPLY_NAME.search(table.keys[column]))
    if all(map(is_label_name, set(map(str, cells)))) if is_named else mostly(cells, is_label_name):
        return False
    reader = options.reader()
    parsed = [reader.read(Reply(as_text(cell))) != UNPARSED for cell in sample(cells)]
    return any(parsed) if is_named else 2 * sum(parsed) > len(parsed)


def _likely_column(table: Table, chosen: str | None) -> int | None:
    if chosen is not None:
        return (
            table.choose(chosen, "prediction_column") if chosen in (table.header or ()) or "," not in chosen else None
        )
    if (named := table.find(known.PREDICTIONS)) is not None or has_scores(table):
        return named
    rest = [column for column in open_columns(table, None) if not mostly(table.columns[column], known.is_pair_id)]
    if any(
        mostly(table.columns[column], is_label_name) and not _REPLY_NAME.search(table.keys[column]) for column in rest
    ):
        return rest[0] if len(rest) == 1 else None
    texts = [column for column in rest if _REPLY_NAME.search(table.keys[column])] or rest
    return texts[0] if len(texts) == 1 else None


def _from_path(table: Table, path: str, options: Extraction) -> Extracted | None:
    """A request that failed has no answer, so its pair is missing."""
    if (cells := cells_at(table, path)) is None:
        return None
    endings = [str(why) for why in cells_at(table, _ANSWER_PATHS.get(path, "")) or [""] * len(cells)]
    parents = cells_at(table, path.rpartition(".")[0]) if path in _ANSWER_PATHS else None
    answered = [row for row, cell in enumerate(parents or cells) if cell is not ABSENT and endings[row] != "error"]
    table.keep_rows(answered)
    cells, endings = (
        [None if cells[row] is ABSENT else cells[row] for row in answered],
        [ENDINGS.get(endings[row], "") for row in answered],
    )
    if not cells:
        raise HansError(f"{table.name} has only failed requests. Send them again.")
    if _are_likelihoods(cells[0]):
        return _score_choices(table, path, cells, options)
    column = table.set_column(path, cells)
    if path not in _ANSWER_PATHS and not _holds_replies(table, column, options):
        return Extracted(path)
    return _label(table, column, list(map(Reply, map(text_of, cells), endings)), options.reader(), path)


def extract(table: Table, options: Extraction, data: PairSet, is_saved_run: bool) -> Extracted:
    """Changes the table."""
    chosen = options.prediction_column
    if is_saved_run:
        if not options.reads_replies and chosen != REPLY_COLUMNS[0]:
            return Extracted(chosen)
        replies, asked = saved_replies(table)
        return _label(
            table, table.choose(LABEL_COLUMN, "prediction_column"), replies, options.reader(asked), REPLY_COLUMNS[0]
        )
    if options.id_column and "." in options.id_column and (ids := cells_at(table, options.id_column)):
        table.set_column(options.id_column, [None if cell is ABSENT else cell for cell in ids])
    is_nested = chosen is not None and (
        chosen in _ANSWER_PATHS or ("." in chosen and chosen not in (table.header or ()))
    )
    paths = [chosen] if is_nested else _ANSWER_PATHS if chosen is None and table.find(known.PREDICTIONS) is None else ()
    for path in map(str, paths):
        if found := _from_path(table, path, options):
            return found._replace(warnings=[*_add_pair_fields(table, data, options.id_column), *found.warnings])
    if (column := _likely_column(table, chosen)) is not None and _holds_replies(table, column, options):
        replies = [Reply(as_text(cell)) for cell in table.columns[column]]
        return _label(table, column, replies, options.reader(), table.title(column))
    if options.reads_replies:
        raise HansError(f"{table.name} has no clear column of replies.", fix="Name it with <prediction_column>.")
    return Extracted(chosen)
