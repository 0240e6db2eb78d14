"""From whatever a user gives as predictions, to runs: files, folders, lists, tables and arrays."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hans_doubts import label_order_doubt
from hans_errors import HansError, Message
from hans_eval.data.official import official_set
from hans_eval.errors import LabelOrderError
from hans_eval.predictions.columns import GOLD, is_column_name, score_name
from hans_eval.predictions.guesses import label_order_guess, row_order_guess
from hans_eval.predictions.ids import labelled_rows
from hans_eval.predictions.reading import ReadOptions, in_order, read_run
from hans_eval.predictions.run import Answers, Run
from hans_eval.predictions.run_file import UNFINISHED_RUN_MARK
from hans_eval.storage import BACKUP_SUFFIX
from hans_eval.tables.in_memory import in_memory_table
from hans_eval.tables.reading import open_file, read_table
from hans_eval.tables.table import Expected, Table, column_key, is_file
from hans_inputs import parse_label, read_predictions
from hans_scoring import SUBCASES, Rule

EXPECTED = Expected(is_column_name, size=256 << 20, rows=1_000_000, cells=8_000_000)
_UNNAMED = "predictions"


class Scored:
    """A result that can stand in for the predictions that it was made from."""

    def __init__(self, runs: Iterable[Run]) -> None:
        self._runs = tuple(runs)


def may_be_a_run(path: Path) -> bool:
    """Not hidden, and none of the backups, pages and plots that are written beside runs."""
    return not path.name.startswith((".", "~$")) and path.suffix not in (BACKUP_SUFFIX, ".html", ".png", ".svg", ".pdf")


def files_in(folder: Path) -> list[Path]:
    files = sorted(filter(may_be_a_run, folder.iterdir()))
    if inner := next((path for path in files if path.is_dir()), None):
        raise HansError(f"{inner} is a folder, which would be left out. Keep only one file per seed in {folder}.")
    if not files:
        raise HansError(f"The folder {folder} has no files. Put one prediction file per seed in it.")
    return files


def _is_list_of_runs(source: Any) -> bool:
    if not isinstance(source, (list, tuple)) or hasattr(source, "_fields") or not source:
        return False
    first = source[0]
    if not isinstance(first, str):
        shape = getattr(first, "shape", None) or (len(first) if isinstance(first, list) else 0,)
        return is_file(first) or isinstance(first, Scored) or shape[0] >= len(SUBCASES)
    is_name = " " not in first and Path(first).suffix[1:2].isalpha()  # as against a reply
    return parse_label(first) is None and (is_name or os.path.isfile(first))  # noqa: PTH113  # Path raises on long text


def read_runs(sources: Iterable[Any], options: ReadOptions) -> list[Run]:
    """Each source is one run's predictions, a result, or a folder or list of those."""
    runs: list[Run] = []
    for source in sources:
        if isinstance(source, Scored):
            if options.scoring.rule or (any(options.scoring) and not options.order_is_fallback):
                raise HansError("A Report is already scored, so no option can apply to it. Pass its predictions.")
            runs += source._runs
        elif isinstance(source, (str, os.PathLike)) and Path(source).is_dir():
            runs += [run._replace(folder=os.fspath(source)) for run in read_runs(files_in(Path(source)), options)]
        elif _is_list_of_runs(source):
            runs += read_runs(source, options)
        else:
            runs.append(_read_one(source, options))
    if len(runs) > 1:
        runs = [run._replace(name=f"run {i}") if run.name == _UNNAMED else run for i, run in enumerate(runs, 1)]
    return runs


def _read_one(source: Any, options: ReadOptions) -> Run:
    if isinstance(source, tuple) and hasattr(source, "predictions"):  # from Trainer.predict
        source = source.predictions
    if hasattr(source, "to_frame") and hasattr(source, "iloc") and (key := column_key(source.name)) not in GOLD:
        # A Series' name can say whose probability it is, or that it holds verdicts.
        source = source.to_frame() if key and (score_name(key) or source.dtype.kind in "bi") else source
    table = _open(source) if is_file(source) else in_memory_table(_UNNAMED, source, with_index=True)
    run = _from_values(source, options) if table is None else read_run(table, options)
    if (
        options.refuse_doubtful_order
        and run.decisions.order is None
        and (doubt := label_order_doubt(run.decisions, run.gold))
    ):
        raise LabelOrderError(Message(doubt).at(run.name))
    return run


def _open(source: Any) -> Table:
    file = open_file(source, EXPECTED)
    if file.data.startswith(f'{{"{UNFINISHED_RUN_MARK}"'.encode()):
        raise HansError(f"{file.name} is an unfinished run. Repeat the same run to finish it.")
    return read_table(file, EXPECTED)


def _from_values(values: Any, options: ReadOptions) -> Run:
    if options.extraction.reads_replies:
        return read_run(Table(_UNNAMED, ["reply"], [list(values)], unit="item"), options)
    data, predictions = options.data or official_set(), read_predictions(values)
    scores = predictions.scores
    if scores is not None and scores.shape[1] > 1 and not predictions.order and not (scores % 1).any():
        # Whole numbers may be ids beside gold labels, which only the rules for tables tell from scores.
        return read_run(Table(_UNNAMED, None, scores.T.tolist(), range(len(scores)), "index"), options)
    labelled = labelled_rows(count := len(predictions.codes), data)
    rows = in_order(
        "The input", count if labelled is None else len(labelled), data, " Join batches into one list or array."
    )
    answers = Answers.of(predictions, options.scoring_for(predictions))
    answers = answers if labelled is None else answers.take(labelled)
    warnings = [*([answers.doubt.message] if answers.doubt else []), *label_order_guess(answers.decisions, data.gold)]
    warnings += row_order_guess(answers.decisions, data.strata) if data.kind != "custom" else []
    run = Run(_UNNAMED, data, rows, answers.decisions, answers.log_odds, options.scoring.rule or Rule())
    return run._replace(reading=answers.reading._replace(assumed_order=True), warnings=tuple(warnings))
