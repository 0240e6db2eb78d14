"""From whatever a user gives as predictions, to runs: files, folders, lists, tables and arrays."""

import os
from collections.abc import Iterable
from dataclasses import replace
from glob import glob
from pathlib import Path
from typing import Any

import numpy as np

from hans_decisions import Scoring
from hans_errors import HansError
from hans_eval.predictions.column_names import GOLD, LABELS_OR_GOLD, is_column_name
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.table_to_run import read_run
from hans_eval.runs.run import Run
from hans_eval.runs.run_file import UNFINISHED_RUN_MARK, split_by_set
from hans_eval.storage import BACKUP_SUFFIX, path_exists
from hans_eval.tables.objects import in_memory_table
from hans_eval.tables.read_file import open_file, read_table
from hans_eval.tables.table import Expected, RawTable, column_key, is_file
from hans_inputs import as_column, parse_label
from hans_scoring import SUBCASES

EXPECTED = Expected(size=256 << 20, rows=1_000_000, cells=8_000_000, is_column_name=is_column_name)
_UNNAMED = "predictions"


class HasRuns:
    """A result that can stand in for the predictions that it was made from."""

    _runs: tuple[Run, ...]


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
        return is_file(first) or isinstance(first, HasRuns) or shape[0] >= len(SUBCASES)
    is_name = " " not in first and Path(first).suffix[1:2].isalpha()  # as against a reply
    return parse_label(first) is None and (is_name or path_exists(first))


def _runs_of_report(report: HasRuns, options: ReadOptions) -> list[Run]:
    is_rescored = options.scoring.rule or (
        options.scoring._replace(checks=True) != Scoring() and not options.order_is_fallback
    )
    scored = report._runs[0].data
    wanted = options.data
    is_regrouped = wanted and wanted.group_column not in ("", scored.group_column)
    is_other_data = wanted and wanted.tag != scored.tag and not wanted.kind == scored.kind == "generated"
    if is_rescored or (not options.any_set if is_other_data else is_regrouped):
        raise HansError("A Report is already scored, so no option can apply to it. Pass its predictions.")
    return [run._replace(is_from_table=False) for run in report._runs]


def files_matching(pattern: str) -> list[Path]:
    """As a Unix shell would have found them, and Windows' do not."""
    return sorted(filter(may_be_a_run, map(Path, glob(pattern))))  # noqa: PTH207  # Path.glob takes no absolute pattern


def read_runs(sources: Iterable[Any], options: ReadOptions) -> list[Run]:
    """Each source is one run's predictions, a result, or a folder, pattern or list of those."""
    runs: list[Run] = []
    for source in sources:
        if isinstance(source, str) and "*" in source and not path_exists(source):
            source = files_matching(source) or source
        if isinstance(source, HasRuns):
            runs += _runs_of_report(source, options)
        elif isinstance(source, (str, os.PathLike)) and Path(source).is_dir():
            runs += [run._replace(folder=os.fspath(source)) for run in read_runs(files_in(Path(source)), options)]
        elif _is_list_of_runs(source):
            runs += read_runs(source, options)
        else:
            runs.append(_read_one(source, options))
    if len(runs) > 1:
        runs = [run._replace(name=f"run {i}") if run.name == _UNNAMED else run for i, run in enumerate(runs, 1)]
    return runs


def _open(source: Any, encoding: str | None) -> RawTable:
    expected = EXPECTED._replace(encoding=encoding)
    file = open_file(source, expected)
    if file.data.startswith(f'{{"{UNFINISHED_RUN_MARK}"'.encode()):
        raise HansError(f"{file.name} is an unfinished run. Repeat the same run to finish it.")
    return read_table(file, expected)


def _plain_list(values: Any) -> RawTable:
    """One label, id or row of scores per pair."""
    cells = as_column(values, _UNNAMED)
    if not len(cells):
        raise HansError("There are 0 predictions. Give one for each pair.")
    if isinstance(cells, np.ndarray):
        columns = cells.reshape(len(cells), -1).T.tolist()
    else:
        columns = [[cell.tolist() if hasattr(cell, "tolist") else cell for cell in cells]]
    return RawTable(_UNNAMED, None, columns, range(len(cells)), "index")


def _read_one(source: Any, options: ReadOptions) -> Run:
    if isinstance(source, tuple) and hasattr(source, "predictions"):  # from Trainer.predict
        source = source.predictions
    if hasattr(source, "to_frame") and hasattr(source, "iloc"):  # a Series, whose name can say what it holds
        says_what_it_holds = column_key(source.name) not in ("", *GOLD, *LABELS_OR_GOLD) and source.dtype.kind in "biuf"
        source = source.to_frame(source.name if says_what_it_holds else "prediction")
    table = _open(source, options.encoding) if is_file(source) else in_memory_table(_UNNAMED, source, with_index=True)
    if table is None:
        run = read_run(_plain_list(source), replace(options, prediction_column=None, id_column=None))
        run = run._replace(is_from_table=options.reads_replies)
    else:
        main, *controls = split_by_set(table)
        on_controls = tuple(read_run(part, replace(options, data=None)) for part in controls)
        run = read_run(main, options)._replace(controls=on_controls, is_from_table=True)
    return run.read_with(
        label_order=options.scoring.label_order,
        scores=options.scoring.scores,
        prediction_column=options.prediction_column,
        id_column=options.id_column,
        answers=options.answers,
        answer_pattern=options.answer_pattern,
    )
