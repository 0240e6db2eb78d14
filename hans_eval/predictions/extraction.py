"""Other tools' outputs as a plain table: nested fields become columns, and replies become labels."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hans_errors import HansError, Message, quote
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.column_names import is_label_name
from hans_eval.predictions.layout import has_scores, open_columns
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.replies.reply import FAILED, FILTERED, Reply, ending_of, text_of
from hans_eval.runs.run import Reading
from hans_eval.runs.run_file import LABEL_COLUMN, REPLY_COLUMNS, saved_replies
from hans_eval.tables.cells import as_number, as_text, is_number, mostly, sample, with_objects
from hans_eval.tables.dotted_paths import ABSENT, add_path_column, cells_at
from hans_eval.tables.table import RawTable, column_key
from hans_scoring import LABELS, UNPARSED

if TYPE_CHECKING:
    from hans_eval.replies.reader import ReplyReader

# Where batch results and harness logs keep the answer, with where they say why it ended.
_ANSWER_PATHS = {
    "response.body.choices.0.message.content": "response.body.choices.0.finish_reason",
    "response.body.choices.0.text": "response.body.choices.0.finish_reason",
    "response.body.output": "response.body.status",
    "result.message.content": "result.message.stop_reason",
    "filtered_resps": "",
}
_DOCUMENT = "doc"  # of lm-eval
_PIPELINE_LISTS = ("labels", "scores")
_THREE_CHOICES = (
    ("true", "yes", "always", "correct", "guaranteed"),
    ("neither", "maybe", "sometimes", "inconclusive", "possible", "unknown", "neutral"),
    ("false", "no", "never", "incorrect", "impossible"),
)
_CHOICE_PATH = "arguments.gen_args_{}.arg_1"
_ABOUT_THE_PAIR = {"pairid", *known.PREMISES, *known.HYPOTHESES, "subcase"}
_REPLY_NAME = re.compile("(reply|replies|response|completion|output|generation|generatedtext|content|answer)s?$")


class Extracted(NamedTuple):
    prediction_column: str | None
    reading: Reading | None = None  # what the plain table no longer shows
    replies: Sequence[Reply] = ()
    warnings: Sequence[str] = ()


def _add_pair_fields(table: RawTable, data: PairSet, id_column: str | None) -> tuple[str | None, list[str]]:
    """A harness numbers its documents as it likes, so the pair's own id or sentences say which it is.

    Returns where the ids came from, unless that is a column of the file, and warnings.
    """
    source = None
    documents = cells_at(table, _DOCUMENT) or [None]
    for field in documents[0] if isinstance(documents[0], dict) else ():
        if column_key(field) in _ABOUT_THE_PAIR and (cells := cells_at(table, f"{_DOCUMENT}.{field}")):
            table.set_column(field, [None if cell is ABSENT else cell for cell in cells])
            source = f"{_DOCUMENT}.{field}" if column_key(field) == "pairid" and not id_column else source
    if id_column or "pairid" in table.keys or known.DOCUMENT_ID not in table.keys:
        return source, []
    sides = [side for side in map(table.find, (known.PREMISES, known.HYPOTHESES)) if side is not None]
    if len(sides) == 2 and data.at_hand():
        id_of = {(column_key(pair.premise), column_key(pair.hypothesis)): pair.pair_id for pair in data.pairs}
        premises, hypotheses = (map(column_key, table.columns[side]) for side in sides)
        ids = list(map(id_of.get, zip(premises, hypotheses)))
        if all(ids) and len(set(ids)) == len(ids):
            table.set_column("pairID", ids)
            return f"the sentences of {_DOCUMENT}", []
    problem = "doc_id counts the task's documents, and was taken for each pair's position in the data."
    fix = "If the task keeps the data's order, give <id_column=doc_id>."
    return None, [Message(f"In {table.name}, {problem}", fix)]


def _are_likelihoods(cell: Any) -> bool:
    return isinstance(cell, list) and len(cell) > 1 and all(isinstance(c, list) and c and is_number(c[0]) for c in cell)


def _usual_answers(choices: list[str]) -> str:
    """With a third choice such as Neither, no and false mean contradiction."""
    found = [next((word for word in choices if word.lower() in words), None) for words in _THREE_CHOICES]
    return ",".join(filter(None, found)) if all(found) else "yes,no"


def _score_choices(table: RawTable, path: str, cells: list[Any], options: ReadOptions) -> Extracted:
    """A log-likelihood for each choice. Choices that spell one answer are summed."""
    if len({len(cell) if _are_likelihoods(cell) else 0 for cell in cells}) > 1:
        raise HansError(f"{table.name}: the rows of {path} have different numbers of choices. Keep one task per file.")
    matrix = np.array([[as_number(choice[0]) for choice in cell] for cell in cells])
    choices = [cells_at(table, _CHOICE_PATH.format(number)) for number in range(matrix.shape[1])]
    if not all(choices):
        table.set_column(path, matrix.tolist())
        return Extracted(path)
    words = np.array([[as_text(word) for word in own or ()] for own in choices]).T
    reader = options.reply_reader(_usual_answers(words[0].tolist()))
    label_of = {word: reader.read(word) for word in dict.fromkeys(map(str, words.flat))}
    if unknown := [word for word, label in label_of.items() if label == UNPARSED]:
        problem = f"{table.name}: the choice {quote(unknown[0])} is no usual answer."
        raise HansError(problem, fix="Name the choices with <answers>.")
    labels = np.vectorize(label_of.get)(words)
    order = sorted(set(label_of.values()))
    by_label = [np.logaddexp.reduce(np.where(labels == label, matrix, -np.inf), axis=1).tolist() for label in order]
    table.set_column(path, [{LABELS[label]: score for label, score in zip(order, row)} for row in zip(*by_label)])
    return Extracted(path, Reading(scores="logits", answers=tuple(label_of)))


def _label(table: RawTable, column: int, replies: Sequence[Reply], reader: ReplyReader, source: str) -> Extracted:
    from hans_eval.replies.labelling import label_replies

    table.columns[column], warnings = label_replies(reader, replies)
    reading = Reading(prediction_columns=(source,), scores="replies", answers=reader.answers)
    return Extracted((table.header[column] if table.header else "") or str(column + 1), reading, replies, warnings)


def _holds_replies(table: RawTable, column: int, options: ReadOptions) -> bool:
    """A few odd cells among labels are mistakes, unless the column's name or an option says that it is text."""
    cells = table.columns[column]
    if options.reads_replies or not mostly(cells, lambda cell: isinstance(cell, str) and not is_number(cell)):
        return options.reads_replies
    is_named = bool(_REPLY_NAME.search(table.keys[column]))
    if all(map(is_label_name, set(map(str, cells)))) if is_named else mostly(cells, is_label_name):
        return False
    reader = options.reply_reader()
    parsed = [reader.read(as_text(cell)) != UNPARSED for cell in sample(cells)]
    return any(parsed) if is_named else 2 * sum(parsed) > len(parsed)


def _likely_column(table: RawTable, chosen: str | None) -> int | None:
    if chosen is not None:
        is_one_column = chosen in (table.header or ()) or "," not in chosen
        return table.choose(chosen, "prediction_column") if is_one_column else None
    named = table.find(known.PREDICTIONS)
    if named is not None or has_scores(table):
        return named
    rest = [column for column in open_columns(table, None) if not mostly(table.columns[column], known.is_pair_id)]
    texts = [column for column in rest if _REPLY_NAME.search(table.keys[column])]
    has_labels = any(mostly(table.columns[column], is_label_name) for column in rest if column not in texts)
    candidates = texts if texts and not has_labels else rest
    return candidates[0] if len(candidates) == 1 else None


def _from_path(table: RawTable, path: str, options: ReadOptions) -> Extracted | None:
    """A request that failed has no answer, so its pair is missing."""
    if (cells := cells_at(table, path)) is None:
        return None
    endings = list(map(ending_of, cells_at(table, _ANSWER_PATHS.get(path, "")) or [""] * len(cells)))
    parents = cells_at(table, path.rpartition(".")[0]) if path in _ANSWER_PATHS else None
    answered = [
        row
        for row, (cell, ending) in enumerate(zip(parents or cells, endings))
        if (cell is not ABSENT or ending == FILTERED) and ending != FAILED
    ]
    table.keep_rows(answered)
    cells = [None if cells[row] is ABSENT else cells[row] for row in answered]
    endings = [endings[row] for row in answered]
    if not cells:
        raise HansError(f"{table.name} has only failed requests. Send them again.")
    if _are_likelihoods(cells[0]):
        return _score_choices(table, path, cells, options)
    column = table.set_column(path, cells)
    if path not in _ANSWER_PATHS and not _holds_replies(table, column, options):
        return Extracted(path)
    return _label(table, column, list(map(Reply, map(text_of, cells), endings)), options.reply_reader(), path)


def _from_pipeline(table: RawTable, chosen: str | None) -> Extracted | None:
    """A zero-shot pipeline's labels, in the order of their scores."""
    header = table.header or ()
    if chosen not in (None, *_PIPELINE_LISTS) or not all(name in header for name in _PIPELINE_LISTS):
        return None
    labels, scores = (with_objects(table.columns[header.index(name)]) for name in _PIPELINE_LISTS)
    if not mostly(labels, lambda cell: isinstance(cell, list)):
        return None
    table.set_column("scores", [dict(zip(_PIPELINE_LISTS, row)) for row in zip(labels, scores)])
    table.set_column("labels", [None] * len(table))
    if chosen is None and table.find(known.PREDICTIONS) is not None:
        return Extracted(None)
    return Extracted("scores", Reading(prediction_columns=_PIPELINE_LISTS))


def extract(table: RawTable, options: ReadOptions, data: PairSet, is_saved_run: bool) -> Extracted:
    """Changes the table."""
    chosen = options.prediction_column
    if is_saved_run:
        if not options.reads_replies and chosen != REPLY_COLUMNS[0]:
            return Extracted(chosen)
        replies, asked = saved_replies(table)
        labels = table.choose(LABEL_COLUMN, "prediction_column")
        return _label(table, labels, replies, options.reply_reader(asked), REPLY_COLUMNS[0])
    add_path_column(table, options.id_column)
    if pipeline := _from_pipeline(table, chosen):
        return pipeline
    if chosen is None:
        paths = list(_ANSWER_PATHS) if table.find(known.PREDICTIONS) is None else []
    else:
        is_nested = chosen in _ANSWER_PATHS or ("." in chosen and chosen not in (table.header or ()))
        paths = [chosen] if is_nested else []
    for path in paths:
        if found := _from_path(table, path, options):
            ids, warnings = _add_pair_fields(table, data, options.id_column)
            reading = (found.reading or Reading())._replace(id_column=ids)
            return found._replace(reading=reading, warnings=[*warnings, *found.warnings])
    if (column := _likely_column(table, chosen)) is not None and _holds_replies(table, column, options):
        replies = [Reply(as_text(cell)) for cell in table.columns[column]]
        return _label(table, column, replies, options.reply_reader(), table.title(column))
    if options.reads_replies:
        raise HansError(f"{table.name} has no clear column of replies.", fix="Name it with <prediction_column>.")
    return Extracted(chosen)
