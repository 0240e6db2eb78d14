"""The CSV in which a run is saved. The authors' script reads it, and its constant columns say how it was made."""

import json
import re
from itertools import repeat
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.replies.reply import Reply
from hans_eval.runs.run import Run, Sample, System
from hans_eval.storage import FileKind, Output, make_backup
from hans_eval.tables.cells import as_number, as_text
from hans_eval.tables.table import RawTable, column_key
from hans_inputs import read_rule
from hans_scoring import LABELS, TWO_WAY, Rule

FORMAT_VERSION = 1
_VERSION_COLUMN = "hans_eval_format"
LABEL_COLUMN = "gold_label"  # as the authors' script calls the predictions
RUN_FILE = FileKind("a saved run", rf"\W*pairID\W+{LABEL_COLUMN}\W.*\b{_VERSION_COLUMN}\b".encode())
CLASS_COLUMN = "class_id"  # only where no label order was known, so that one can be given later
REPLY_COLUMNS = ("reply", "reply_ending")
_LOST = "not saved"  # the ending of a reply from an unfinished run of release 0.1.0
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


def _probability_columns(order: tuple[int, ...] | None, width: int) -> list[str]:
    names = [LABELS[label].replace("-", "_") for label in order or ()]
    if len(set(names)) < width:
        # Without a name for each class, numbers keep them apart. `score` finds entailment from the labels.
        names = [str(class_id) for class_id in range(width)]
    return [f"p_{name}" for name in names]


def pair_columns(run: Run, with_text: bool) -> dict[str, Any]:
    """All that is known about each pair, for a user's own analysis."""
    decisions = run.decisions
    grouping = run.data.grouping
    rows = run.rows.tolist()
    labels = np.array(LABELS)
    columns: dict[str, Any] = {"pair_id": list(map(run.data.pair_id, rows))}
    texts = ("premise", "hypothesis", *(["template"] if grouping.heuristics else []))
    for field in texts if with_text else ():
        columns[field] = [getattr(run.data.pairs[row], field) for row in rows]
    groups = {"heuristic": grouping.heuristics, grouping.noun: grouping.names}
    columns |= {field: np.array(names)[run.strata] for field, names in groups.items() if any(names)}
    if twins := run.data.twins:
        columns["source"] = np.array(twins.sources)[twins.sentences[run.rows]]
    columns["gold_label"] = labels[run.gold]
    columns["prediction"] = labels[decisions.two_way]
    columns["top_label"] = labels[decisions.top]
    columns["correct"] = run.correct
    if run.replies:
        columns["reply"] = [reply and reply.text for reply in run.replies]
    if decisions.probabilities is not None:
        names = _probability_columns(decisions.order, decisions.probabilities.shape[1])
        columns |= zip(names, decisions.probabilities.T)
        columns.setdefault("p_entailment", decisions.entailment_probability)
    return columns


def _one_line(text: str) -> str:
    """The authors' script reads line by line."""
    return text.replace("\\", "\\\\").replace("\n", "\\n").replace("\r", "\\r")


def _as_csv(run: Run) -> str:
    from hans_eval.tables.write_rows import to_spreadsheet

    decisions = run.decisions
    # The top label where it agrees with the decision, which under a threshold it may not.
    labels = np.where(TWO_WAY[decisions.top] == decisions.two_way, decisions.top, decisions.two_way)
    probabilities = np.empty((len(labels), 0)) if decisions.probabilities is None else decisions.probabilities
    size, seed = run.sample or ("all", "")
    constants = {"data": run.data.tag, "sample": size, "seed": seed, "collapse": str(run.rule), **run.system.known()}
    optional = {
        "grouped_by": run.data.group_column,
        "only_groups": run.chosen_groups and json.dumps(run.chosen_groups),
        "truncated_pairs": run.truncated,
        "chunked_pairs": run.chunked,
    }
    constants |= {name: value for name, value in optional.items() if value}
    constants[_VERSION_COLUMN] = FORMAT_VERSION
    names = _probability_columns(decisions.order, probabilities.shape[1])
    if not names and decisions.order is None and decisions.classes.min() >= 0:
        names = [CLASS_COLUMN]
        probabilities = decisions.classes[:, None]
    replies = [(_one_line(reply.text), reply.ending) if reply else ("", _LOST) for reply in run.replies]
    if replies:
        constants["answers"] = ",".join(run.reading.answers)
    header = ["pairID", LABEL_COLUMN, *names, *constants, *(REPLY_COLUMNS if replies else ())]
    ids = map(run.data.pair_id, run.rows.tolist())
    by_pair = zip(ids, labels.tolist(), probabilities.tolist(), replies or repeat(()))
    rows = ([pair_id, LABELS[label], *scores, *constants.values(), *reply] for pair_id, label, scores, reply in by_pair)
    return to_spreadsheet(header, rows)


def write_run(output: Output, run: Run) -> Path | None:
    """Returns where the run that was there before has been kept, if it was a different one."""
    content = _as_csv(run).encode(errors="replace")
    target = Path(output.path)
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


def read_provenance(table: RawTable) -> Provenance | None:
    if column_key(_VERSION_COLUMN) not in table.keys:
        return None
    if _whole_number(table, _VERSION_COLUMN) > FORMAT_VERSION:
        raise HansError(f"{table.name} was written by a newer hans-eval. Upgrade to read it.")
    collapse, _, threshold = _constant(table, "collapse").lower().partition("=")
    rule = read_rule(threshold=as_number(threshold)) if as_number(threshold) is not None else read_rule(collapse)
    sampled = _constant(table, "sample").lower() != "all"
    return Provenance(
        data=_constant(table, "data").lower(),
        rule=rule,
        system=System(*(_constant(table, field) for field in System._fields)),
        sample=Sample(_whole_number(table, "sample"), _whole_number(table, "seed")) if sampled else None,
        group_column=_constant(table, "grouped_by"),
        chosen_groups=_chosen_groups(table),
        truncated=_whole_number(table, "truncated_pairs") if _constant(table, "truncated_pairs") else 0,
        chunked=_whole_number(table, "chunked_pairs") if _constant(table, "chunked_pairs") else 0,
    )


def saved_replies(table: RawTable) -> tuple[list[Reply], str]:
    """With the answer words that the run asked for."""
    texts, endings = (table.find([column_key(name)]) for name in REPLY_COLUMNS)
    if texts is None or endings is None or _LOST in table.columns[endings]:
        raise HansError(f"{table.name} was saved without its replies.", fix="Leave out <answers> and <answer_pattern>.")
    escapes = {"n": "\n", "r": "\r"}
    cells = (re.sub(r"^'(?=\s*[=+@-])", "", as_text(cell)) for cell in table.columns[texts])
    plain = (re.sub(r"\\(.)", lambda escape: escapes.get(escape[1], escape[1]), cell) for cell in cells)
    return list(map(Reply, plain, map(as_text, table.columns[endings]))), _constant(table, "answers")
