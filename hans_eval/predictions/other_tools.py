"""Other tools' outputs as a plain table: batch results, lm-eval's logs and a zero-shot pipeline's lists."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from hans_errors import Choice, HansError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.runs.replies.reply import FAILED, FILTERED, Reply, ending_of, text_of
from hans_eval.tables.cells import (
    ABSENT,
    add_path_column,
    as_key,
    as_number,
    as_text,
    cells_at,
    is_number,
    mostly,
    with_objects,
)
from hans_eval.tables.raw_table import RawTable, column_key
from hans_scoring import LABELS, UNPARSED

# Where batch results and harness logs keep the answer, with where they say why it ended.
_ANSWER_PATHS = {
    "response.body.choices.0.message.content": "response.body.choices.0.finish_reason",
    "response.body.choices.0.text": "response.body.choices.0.finish_reason",
    "response.body.output": "response.body.status",
    "result.message.content": "result.message.stop_reason",
    "filtered_resps": "",
}
_PIPELINE_LISTS = ("labels", "scores")
_THREE_CHOICES = (
    ("true", "yes", "always", "correct", "guaranteed"),
    ("neither", "maybe", "sometimes", "inconclusive", "possible", "unknown", "neutral"),
    ("false", "no", "never", "incorrect", "impossible"),
)
_CHOICE_PATH = "arguments.gen_args_{}.arg_1"
_ABOUT_THE_PAIR = {"pairid", *known.PREMISES, *known.HYPOTHESES, "subcase"}


class Flattened(NamedTuple):
    """Where the table now has the predictions and the ids, if the tool's format says."""

    prediction_column: str | None
    id_column: str | None
    read: Mapping[str, Any] = {}  # the fields of a `Reading` that the plain table no longer shows


def _identify_documents(table: RawTable, data: PairSet, chosen: str | None) -> Flattened:
    """lm-eval numbers its documents as it likes, so the pair's own id or sentences say which it is."""
    documents = cells_at(table, "doc") or [None]
    fields = (
        [name for name in documents[0] if column_key(name) in _ABOUT_THE_PAIR] if isinstance(documents[0], dict) else []
    )
    for name in fields:
        table.set_column(name, [None if cell is ABSENT else cell for cell in cells_at(table, f"doc.{name}") or ()])
    if chosen == "doc_id" and data.id_prefix is None:
        table.set_column("doc_id", [f"row{as_key(cell)}" for cell in cells_at(table, "doc_id") or ()])
    if chosen is not None:
        return Flattened(None, chosen)
    if id_field := next((name for name in fields if column_key(name) == "pairid"), None):
        return Flattened(None, id_field, {"id_column": f"doc.{id_field}"})
    sides = [side for side in map(table.find, (known.PREMISES, known.HYPOTHESES)) if side is not None]
    if len(sides) == 2 and data.at_hand():
        id_of = {(column_key(pair.premise), column_key(pair.hypothesis)): pair.pair_id for pair in data.pairs}
        ids = list(map(id_of.get, zip(*(map(column_key, table.columns[side]) for side in sides))))
        if all(ids) and len(set(ids)) == len(ids):
            table.set_column("the sentences of doc", ids)
            return Flattened(None, "the sentences of doc", {"id_column": "the sentences of doc"})
    problem = f"In {table.name}, doc_id counts the task's documents, and nothing else says which pair each is."
    raise HansError(problem, choices=[Choice({"id_column": "doc_id"}, "the task keeps the data's order")])


def _are_likelihoods(cell: Any) -> bool:
    return isinstance(cell, list) and len(cell) > 1 and all(isinstance(c, list) and c and is_number(c[0]) for c in cell)


def _usual_answers(choices: list[str]) -> str:
    """With a third choice such as Neither, no and false mean contradiction."""
    found = [next((word for word in choices if word.lower() in words), None) for words in _THREE_CHOICES]
    return ",".join(filter(None, found)) if all(found) else "yes,no"


def _score_choices(table: RawTable, path: str, cells: list[Any], options: ReadOptions) -> dict[str, Any]:
    """A log-likelihood for each choice. Choices that spell one answer are summed."""
    if len({len(cell) if _are_likelihoods(cell) else 0 for cell in cells}) > 1:
        raise HansError(f"{table.name}: the rows of {path} have different numbers of choices. Keep one task per file.")
    matrix = np.array([[as_number(choice[0]) for choice in cell] for cell in cells])
    choices = [cells_at(table, _CHOICE_PATH.format(number)) for number in range(matrix.shape[1])]
    if not all(choices):
        table.set_column(path, matrix.tolist())
        return {}
    words = np.array([[as_text(word) for word in cells_of_choice or ()] for cells_of_choice in choices]).T
    reader = options.reply_reader(_usual_answers(words[0].tolist()))
    label_of = {word: reader.read(word) for word in dict.fromkeys(map(str, words.flat))}
    if unknown := [word for word, label in label_of.items() if label == UNPARSED]:
        problem = f"{table.name}: the choice {quote(unknown[0])} is no usual answer."
        raise HansError(problem, fix="Name the choices with <answers>, with the one for entailment first.")
    labels = np.vectorize(label_of.get)(words)
    order = sorted(set(label_of.values()))
    by_label = [np.logaddexp.reduce(np.where(labels == label, matrix, -np.inf), axis=1).tolist() for label in order]
    table.set_column(path, [{LABELS[label]: score for label, score in zip(order, row)} for row in zip(*by_label)])
    return {"answers": tuple(label_of)}


def _replies(table: RawTable, path: str, cells: list[Any]) -> list[Reply | None]:
    """A request that failed has none, so its pair is missing."""
    endings = map(ending_of, cells_at(table, _ANSWER_PATHS[path]) or [""] * len(cells))
    parents = cells_at(table, path.rpartition(".")[0]) or cells
    return [
        None if ending == FAILED or (parent is ABSENT and ending != FILTERED) else Reply(text_of(cell), ending)
        for cell, parent, ending in zip((None if cell is ABSENT else cell for cell in cells), parents, endings)
    ]


def flatten(table: RawTable, options: ReadOptions, data: PairSet) -> Flattened:
    """Add plain columns to the table for another tool's nested output, and say which ones to read."""
    chosen, ids = options.prediction_column, options.id_column
    add_path_column(table, ids)
    is_unnamed = chosen is None and table.find(known.PREDICTIONS) is None
    labels, scores = (with_objects(cells_at(table, name) or ()) for name in _PIPELINE_LISTS)
    if scores and mostly(labels, lambda cell: isinstance(cell, list)):
        table.set_column("scores", [dict(zip(_PIPELINE_LISTS, row)) for row in zip(labels, scores)])
        table.set_column("labels", [None] * len(table))
        if is_unnamed or chosen in _PIPELINE_LISTS:
            return Flattened("scores", ids, {"prediction_columns": _PIPELINE_LISTS})
    for path in _ANSWER_PATHS:
        if (is_unnamed or chosen == path) and (cells := cells_at(table, path)):
            found = _identify_documents(table, data, ids) if "docid" in table.keys else Flattened(None, ids)
            if "customid" in table.keys:
                table.drop_column("id")  # the provider's
            if _are_likelihoods(cells[0]):
                return Flattened(path, found.id_column, {**found.read, **_score_choices(table, path, cells, options)})
            replies = _replies(table, path, cells)
            are_scores = options.scoring.rule and options.scoring.rule.score_of is not None
            table.set_column(path, [reply and reply.text for reply in replies] if are_scores else replies)
            return found._replace(prediction_column=path)
    add_path_column(table, chosen)
    return Flattened(chosen, ids)
