"""The CSV in which a run is saved. Its constant columns say how it was made."""

import json
import re
from collections.abc import Mapping, Sequence
from itertools import repeat
from pathlib import Path, PurePath
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.common.storage import Output, content_hash, make_backup
from hans_eval.data.word_scores import word_scores
from hans_eval.runs.replies.reply import Reply
from hans_eval.runs.run import Run, Sample, System
from hans_eval.tables.cells import as_number, as_text
from hans_eval.tables.raw_table import RawTable, column_key
from hans_eval.tables.write_rows import to_spreadsheet, unguarded
from hans_inputs import read_rule
from hans_scoring import LABELS, TWO_WAY, Rule

# Version 2 has the rows of controls too, and 3 those of further sets, or a single score. All three have the HANS
# authors' name for the predictions, and 4 has a plain one. A run gets the lowest version that holds it.
FORMAT_VERSION = 4
_VERSION_COLUMN = "hans_eval_format"
_AUTHORS_PREDICTION_COLUMN, _PREDICTION_COLUMN = "gold_label", "prediction"
RUN_FILE = "a saved run"
SCORE_COLUMN = "score"  # a single one, on the model's own scale
CLASS_COLUMN = "class_id"  # only where no label order was known, so that one can be given later
# What a user's own set says about each pair, so that the file can be scored without it.
ROW_COLUMN, GOLD_COLUMN, GROUP_COLUMN = "data_row", "true_label", "group"
HASH_COLUMN, CONTRAST_COLUMN = "pair_hash", "contrast_set"
WORD_SCORE_COLUMNS = ("word_overlap", "hypothesis_words")
# Each has the set's number. Its ids start with that too, so that they are unlike the others.
_SET_COLUMN, _CONTROL_COLUMN = "set", "control"
_LIBRARIES = ("transformers", "torch", "sentencex")
REPLY_COLUMNS = ("reply", "reply_ending", "follow_up")
_USAGE = ("prompt_tokens", "completion_tokens", "replies")
REPLY_NOT_SAVED = "not saved"  # the ending of a reply of which only the label is known, which stands as its text
# The first key of the file in which an unfinished run keeps its results.
UNFINISHED_RUN_MARK = "hans_eval_unfinished_run"


class Provenance(NamedTuple):
    data: str = ""  # `PairSet.tag`
    rule: Rule = Rule()
    system: System = System()
    sample: Sample | None = None
    group_column: str = ""  # by which a sample or the chosen groups were taken
    chosen_groups: tuple[str, ...] = ()
    truncated: int = 0
    chunked: int = 0
    data_name: str = ""  # of a user's own set
    pairs: int = 0  # of it that were saved
    versions: Mapping[str, str] = {}
    follow_ups: int = 0
    usage: Mapping[str, int] = {}
    is_checked: bool = True
    set_name: str = ""  # if it was given one
    has_three_labels: bool = False
    is_control: bool = False
    sets: int = 0  # that were saved together, if several
    named_set: str = ""
    is_training_data: bool = False


def probability_columns(order: tuple[int, ...] | None, width: int) -> list[str]:
    names = [LABELS[label].replace("-", "_") for label in order or ()]
    if len(set(names)) < width:
        # Without a name for each class, numbers keep them apart. `score` finds entailment from the labels.
        names = [str(class_id) for class_id in range(width)]
    return [f"p_{name}" for name in names]


def _one_line(text: str) -> str:
    """The authors' script reads line by line."""
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")


def _constants(run: Run) -> dict[str, object]:
    size, seed = (run.sample.size, run.sample.seed) if run.sample else ("all", "")
    constants = {"data": run.data.tag, "sample": size, "seed": seed, "collapse": str(run.rule), **run.system.known()}
    is_custom = not run.data.is_built_in
    optional = {
        "score_of": run.reading.score_of,
        "data_name": is_custom and (PurePath(run.data.origin.name).name if run.data.origin else run.data.name),
        "set_name": run.data.given_name,
        "named_set": is_custom and run.data.entry and run.data.entry.name,
        "listed_as_training_data": run.is_training_data and "yes",
        "set_labels": run.data.three_way is not None and 3,
        "saved_pairs": is_custom and len(run.rows),
        "grouped_by": run.data.group_column,
        "only_groups": run.chosen_groups and json.dumps(run.chosen_groups),
        "truncated_pairs": run.truncated,
        "chunked_pairs": run.chunked,
        "follow_ups": run.follow_ups,
        "checks": not run.is_checked and "off",
        **{f"usage_{name}": count for name, count in run.usage.items()},
        "answers": run.replies and ",".join(run.reading.answers),
        **{f"{library}_version": version for library, version in run.versions.items()},
    }
    return constants | {name: value for name, value in optional.items() if value}


def _prediction_column(version: int) -> str:
    return _AUTHORS_PREDICTION_COLUMN if version < 4 else _PREDICTION_COLUMN


def _saved_columns(run: Run, place: Mapping[str, int], about_file: Mapping[str, int]) -> dict[str, list[Any]]:
    decisions = run.decisions
    data = run.data
    names = np.array(LABELS)
    # The top label where it agrees with the decision, which under a threshold it may not.
    labels = np.where(TWO_WAY[decisions.top] == decisions.two_way, decisions.top, decisions.two_way)
    prefix = "".join(f"{column}{number}:" for column, number in place.items())
    columns = {
        "pairID": [prefix + data.pair_id(row) for row in run.rows.tolist()],
        _prediction_column(about_file[_VERSION_COLUMN]): names[labels].tolist(),
    }
    if decisions.probabilities is not None:
        titles = probability_columns(decisions.order, decisions.probabilities.shape[1])
        columns |= zip(titles, decisions.probabilities.T.tolist())
    elif run.single_score is not None:
        columns[SCORE_COLUMN] = run.single_score.tolist()
    elif decisions.order is None and decisions.classes.min() >= 0:
        columns[CLASS_COLUMN] = decisions.classes.tolist()
    if not data.is_built_in:
        columns[ROW_COLUMN] = run.rows.tolist()
        columns[GOLD_COLUMN] = names[data.finest_gold[run.rows]].tolist()
        columns[HASH_COLUMN] = [data.pair_hashes[row] for row in run.rows.tolist()]
        if (scores := word_scores(data, run.rows)) is not None:
            columns |= zip(WORD_SCORE_COLUMNS, scores.tolist())
        if data.contrast_sets is not None:
            columns[CONTRAST_COLUMN] = data.contrast_sets[run.rows].tolist()
        if data.grouping.groups:
            columns[GROUP_COLUMN] = np.array(data.grouping.names)[run.strata].tolist()
    constants = {**_constants(run), **place, **about_file}
    columns |= {name: [value] * len(labels) for name, value in constants.items()}
    replies = [(_one_line(reply.text), reply.ending, _one_line(reply.follow_up or "")) for reply in run.replies]
    return columns | dict(zip(REPLY_COLUMNS, map(list, zip(*replies))))


def _version(runs: Sequence[Run]) -> int:
    """Only HANS's pairs alone get the authors' layout. Beside any others, gold_label would be taken at its word."""
    if len(runs) > 1 or not runs[0].data.is_built_in:
        return FORMAT_VERSION
    return 1 if runs[0].single_score is None else 3


def _as_csv(runs: Sequence[Run]) -> str:
    main, *further = (run for run in runs if not run.is_control)
    controls = [run for run in runs if run.is_control]
    version = _version(runs)
    about_file = {_VERSION_COLUMN: version} | ({"saved_sets": len(runs)} if version > 1 else {})
    parts = [_saved_columns(main, {}, about_file)]
    parts += [_saved_columns(run, {_SET_COLUMN: number}, about_file) for number, run in enumerate(further, 2)]
    parts += [_saved_columns(run, {_CONTROL_COLUMN: number}, about_file) for number, run in enumerate(controls, 1)]
    names = dict.fromkeys(name for part in parts for name in part)
    header = sorted(names, key=lambda name: name in REPLY_COLUMNS)  # the replies come last
    rows = (row for part in parts for row in zip(*(part.get(name) or repeat("") for name in header)))
    return to_spreadsheet(header, rows)


def write_runs(output: Output, runs: Sequence[Run]) -> Path | None:
    """Returns where the run that was there before has been kept, if it was a different one."""
    content = _as_csv(runs).encode(errors="replace")
    target = Path(output.path)
    output.check_nothing_is_lost(content_hash(content))  # or a refusal would leave a backup
    backup = make_backup(target) if target.is_file() and target.read_bytes() not in (b"", content) else None
    output.write(content)
    return backup


def _constant(table: RawTable, name: str) -> str:
    column = table.find([column_key(name)])
    if column is None:
        return ""
    values = list(map(as_text, table.columns[column]))
    if len(set(values)) > 1:
        row = next(row for row, value in enumerate(values) if value != values[0])
        problem = f"{table.place(row)}: {name} is {quote(values[row])}, but it was {quote(values[0])} above."
        raise HansError(problem, fix="Keep each run in its own file.")
    return values[0].removeprefix("'")


def _whole_number(table: RawTable, name: str) -> int:
    text = _constant(table, name)
    number = as_number(text)
    if number is None or not number.is_integer():
        raise HansError(f"{table.place(0)}: {name} is {quote(text)}. Expected the whole number that run wrote.")
    return int(text) if text.isdecimal() else int(number)


def _chosen_groups(table: RawTable) -> tuple[str, ...]:
    text = _constant(table, "only_groups")
    try:
        return tuple(map(str, json.loads(text or "[]")))
    except (ValueError, TypeError, RecursionError):
        raise HansError(f"{table.place(0)}: only_groups is {quote(text)}. Expected the list that run wrote.") from None


def _count(table: RawTable, name: str) -> int:
    return _whole_number(table, name) if _constant(table, name) else 0


def _check_version(table: RawTable) -> None:
    if _whole_number(table, _VERSION_COLUMN) > FORMAT_VERSION:
        raise HansError(f"{table.name} was written by a newer hans-eval. Upgrade to read it.")


def predicted_labels(table: RawTable) -> int:
    """The column of a saved run that has the predicted labels."""
    return table.choose(_prediction_column(_whole_number(table, _VERSION_COLUMN)), "prediction_column")


def split_by_set(table: RawTable) -> list[RawTable]:
    """The rows of each set of a saved run: the main one, further ones, and then controls. Empty for any other table."""
    if column_key(_VERSION_COLUMN) not in table.keys:
        return []
    _check_version(table)
    columns = (table.find([name]) for name in (_CONTROL_COLUMN, _SET_COLUMN))
    numbers = (
        [0] * len(table) if at is None else [as_number(cell) or 0 for cell in table.columns[at]] for at in columns
    )
    places = list(zip(*numbers))
    parts = []
    for place in sorted(set(places)):
        part = table.copy()
        part.keep_rows([row for row in range(len(places)) if places[row] == place])
        if any(place):
            ids = part.choose("pairID", "id_column")
            part.columns[ids] = [as_text(cell).partition(":")[2] for cell in part.columns[ids]]
        parts.append(part)
    return parts


def read_provenance(table: RawTable) -> Provenance | None:
    if column_key(_VERSION_COLUMN) not in table.keys:
        return None
    _check_version(table)
    collapse, _, threshold = _constant(table, "collapse").lower().partition("=")
    least = as_number(threshold.partition(" ")[0])
    rule = read_rule(collapse) if least is None else read_rule(None, least, _constant(table, "score_of") or None)
    sampled = _constant(table, "sample").lower() != "all"
    return Provenance(
        data=_constant(table, "data").lower(),
        rule=rule,
        system=System(*(_constant(table, field) for field in System._fields)),
        sample=Sample(_whole_number(table, "sample"), _whole_number(table, "seed")) if sampled else None,
        group_column=_constant(table, "grouped_by"),
        chosen_groups=_chosen_groups(table),
        truncated=_count(table, "truncated_pairs"),
        chunked=_count(table, "chunked_pairs"),
        data_name=_constant(table, "data_name"),
        follow_ups=_count(table, "follow_ups"),
        usage={name: count for name in _USAGE if (count := _count(table, f"usage_{name}"))},
        is_checked=_constant(table, "checks") != "off",
        set_name=_constant(table, "set_name"),
        sets=_count(table, "saved_sets"),
        named_set=_constant(table, "named_set"),
        is_training_data=bool(_constant(table, "listed_as_training_data")),
        has_three_labels=bool(_constant(table, "set_labels")),
        is_control=bool(_constant(table, _CONTROL_COLUMN)),
        pairs=_count(table, "saved_pairs"),
        versions={name: version for name in _LIBRARIES if (version := _constant(table, f"{name}_version"))},
    )


def _as_written(cell: Any) -> str:
    escapes = {"n": "\n", "r": "\r"}
    return re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), unguarded(as_text(cell)))


def saved_replies(table: RawTable) -> tuple[list[Reply], str]:
    """Return `(replies, answers)`, with the answer words that the run asked for."""
    texts, endings, follow_ups = (table.find([column_key(name)]) for name in REPLY_COLUMNS)
    if texts is None or endings is None or REPLY_NOT_SAVED in table.columns[endings]:
        raise HansError(f"{table.name} was saved without its replies.", fix="Leave out <answers> and <answer_pattern>.")
    later = [""] * len(table) if follow_ups is None else table.columns[follow_ups]
    cells = zip(table.columns[texts], table.columns[endings], later)
    replies = [Reply(_as_written(text), as_text(ending), _as_written(again) or None) for text, ending, again in cells]
    return replies, _constant(table, "answers")
