"""From whatever a user gives as predictions, to runs: files, folders, lists, tables and arrays."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from hans_decisions import Scoring
from hans_errors import HansError
from hans_eval.common.errors import listed
from hans_eval.common.storage import path_exists
from hans_eval.data.catalogue.entries import entries
from hans_eval.data.catalogue.named_sets import open_named
from hans_eval.data.pairs import PairSet, bare_name
from hans_eval.predictions.column_names import GOLD, LABELS_OR_GOLD, is_column_name
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.set_files import (
    files_by_set,
    files_in,
    files_matching,
    is_among_sources,
    is_named_for,
    mentions,
    other_files,
    set_of_file,
)
from hans_eval.predictions.subsets import on_part, refuse_a_near_part, rows_in
from hans_eval.predictions.table_to_run import read_run
from hans_eval.runs.run import Run, without_seed
from hans_eval.runs.run_file import UNFINISHED_RUN_MARK, Provenance, read_provenance, split_by_set
from hans_eval.runs.saved_set import edits_since
from hans_eval.tables.objects import in_memory_table
from hans_eval.tables.raw_table import Expected, RawTable, column_key, is_file
from hans_eval.tables.read_file import open_file, read_table
from hans_inputs import as_column, logits_of, parse_label
from hans_scoring import SUBCASES

EXPECTED = Expected(size=256 << 20, rows=1_000_000, cells=8_000_000, is_column_name=is_column_name)
_UNNAMED = "predictions"


class HasRuns:
    """A result that can stand in for the predictions that it was made from."""

    _runs: tuple[Run, ...]


def _is_list_of_runs(source: Any) -> bool:
    if not isinstance(source, (list, tuple)) or hasattr(source, "_fields") or not source:
        return False
    first = source[0]
    if not isinstance(first, str):
        shape = getattr(first, "shape", None) or (len(first) if isinstance(first, list) else 0,)
        return is_file(first) or isinstance(first, HasRuns) or shape[0] >= len(SUBCASES)
    is_name = " " not in first and Path(first).suffix[1:2].isalpha()  # as against a reply
    return parse_label(first) is None and (is_name or path_exists(first))


def _on_given_sets(runs: Sequence[Run], options: ReadOptions) -> list[Run]:
    """Of runs that know their own sets: those on the given ones or on wholes of them, with the controls."""
    tags = {data.tag for data in options.sets}
    promoted = tags - {run.data.tag for run in runs if not run.is_control}
    runs = [run._replace(is_control=False) if run.data.tag in promoted else run for run in runs]
    on_given = [run for run in runs if run.data.tag in tags and not run.is_control]
    parts = _on_parts(runs, options.sets)
    controls = [run for run in runs if run.is_control]
    return [*on_given, *parts, *controls] if on_given or parts else []


def _is_on(run: Run, data: PairSet) -> bool:
    """Whether the run is on that set. Any generated pairs count as "generated", since their ids say which they are."""
    return run.data.tag == data.tag or (data.is_built_in and run.data.kind == data.kind)


def _on_parts(runs: Sequence[Run], sets: Sequence[PairSet]) -> list[Run]:
    """Runs for each set that has none of its own, cut from those on a set of which it is a part."""
    found = []
    for data in (data for data in sets if not any(_is_on(run, data) for run in runs)):
        parts = [part for run in runs if (part := on_part(run, data))]
        found += [part for part in parts if part.reading.part_of == parts[0].reading.part_of]
    return found


def _runs_of_report(report: HasRuns, options: ReadOptions) -> list[Run]:
    is_rescored = options.scoring.rule or (
        options.scoring._replace(checks=True) != Scoring() and not options.order_is_fallback
    )
    runs = [run._replace(is_from_table=False) for run in report._runs]
    wanted = options.data
    is_regrouped = wanted and _is_on(runs[0], wanted) and wanted.group_column not in ("", runs[0].data.group_column)
    on_given = _on_given_sets(runs, options)
    is_elsewhere = options.sets and not on_given and not any(_is_on(runs[0], data) for data in options.sets)
    if is_rescored or is_regrouped or (is_elsewhere and not options.any_set):
        raise HansError("A Report is already scored, so no option can apply to it. Pass its predictions.")
    return on_given or runs


def _could_be_on(path: Path, data: PairSet, options: ReadOptions, is_expected: bool) -> bool:
    """A user's sets can be translations of each other, so a fit counts only where such a file is expected."""
    try:
        rows = len(_open(path, options.encoding))
        sizes = {len(data), len(data.origin.ids) if data.origin else len(data)}
        if is_expected and {rows, rows - 1} & sizes:  # 1 for a header
            return True
        run, *_ = _read_one(path, replace(options.on(data), any_set=False))
    except HansError:
        return False
    return is_expected or run.reading.is_saved_run


def _refuse_to_leave_out(path: Path, data: PairSet, runs: Sequence[Run], options: ReadOptions) -> None:
    """Only its name could say which set a file is on. So its contents, or a part of its name, can only refuse."""
    is_on_a_named_set = any(is_named_for(path, name) for name in entries())
    if (is_on_a_named_set and data.is_published) or not path.is_file() or is_among_sources(path, options.sets):
        return
    files = [Path(run.name) for run in runs if _is_on(run, data)]
    stands_among_seeds = sum(file.parent == path.parent for file in files) > 1 or not without_seed(bare_name(path))
    is_expected = not files or data.is_published or stands_among_seeds
    if (mentions(path, data.name) and not is_on_a_named_set) or _could_be_on(path, data, options, is_expected):
        problem = f"{path} could hold predictions on {data.name}, but it is not named for a set."
        fix = (
            f"If it does, name it {data.name}{path.suffix}, or as a seed {data.name}_seed2{path.suffix}. "
            f"If not, move it out of the folder, or give its set as <data={bare_name(path)}=PATH>."
        )
        raise HansError(problem, fix=fix)


def _read_folder(folder: Path, options: ReadOptions) -> list[Run]:
    by_set = files_by_set(folder, options.sets)
    if not by_set:
        return _read_each(files_in(folder), options)
    runs = [run for data, files in by_set.items() for run in _read_each(files, options.on(data))]
    runs += _on_parts(runs, options.sets)
    others = other_files(folder, [path for files in by_set.values() for path in files])
    for path, data in product(others, options.sets):
        _refuse_to_leave_out(path, data, runs, options)
    left_out = tuple(dict.fromkeys(path.name for path in others))
    return [run._replace(reading=run.reading._replace(left_out=left_out)) for run in runs]


def _read_source(source: Any, options: ReadOptions) -> list[Run]:
    if isinstance(source, str) and "*" in source and not path_exists(source):
        source = files_matching(source) or source
    if type(source) is tuple:  # a named one is Trainer's whole output
        source = logits_of(source)
    by_name = {data.name: data for data in options.sets} if len(options.sets) > 1 else {}
    if isinstance(source, HasRuns):
        return _runs_of_report(source, options)
    if isinstance(source, (str, os.PathLike)) and Path(source).is_dir():
        return [run._replace(folder=os.fspath(source)) for run in _read_folder(Path(source), options)]
    if isinstance(source, Mapping) and source and source.keys() <= by_name.keys():
        return [run for name, on_set in source.items() for run in read_runs([on_set], options.on(by_name[name]))]
    return _read_each(source, options) if _is_list_of_runs(source) else _read_one(source, options)


def _read_each(sources: Iterable[Any], options: ReadOptions) -> list[Run]:
    by_source = [_read_source(source, options) for source in sources]
    return [
        run._replace(name=f"run {number}") if run.name == _UNNAMED and len(by_source) > 1 else run
        for number, runs in enumerate(by_source, 1)
        for run in runs
    ]


def read_runs(sources: Iterable[Any], options: ReadOptions) -> list[Run]:
    """One system's runs on all its sets. A source is predictions, a result, or a folder, pattern or list of those."""
    runs = _read_each(sources, options)
    return runs + _on_parts(runs, options.sets) if len(options.sets) > 1 else runs


def check_has_sets(runs: Sequence[Run], sets: Sequence[PairSet], who: str) -> None:
    for data in sets:
        if not any(_is_on(run, data) for run in runs):
            for run in runs:
                refuse_a_near_part(run.data, data, run.data.name)
            fix = f"Add a file {data.name}.csv, or with any other ending, or leave that set out of <data>."
            raise HansError(f"{who} predictions on {data.name}.", fix=fix)


def check_same_seeds(runs: Sequence[Run], sets: Sequence[PairSet]) -> None:
    counts = {data.name: sum(_is_on(run, data) and not run.is_control for run in runs) for data in sets}
    if len(set(counts.values())) > 1:
        by_set = ", ".join(f"{count} on {name}" for name, count in counts.items())
        raise HansError(f"The sets have different numbers of runs: {by_set}. Give every seed the same sets.")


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


def _read_saved(parts: Sequence[RawTable], options: ReadOptions) -> list[Run]:
    saved = [read_provenance(part) or Provenance() for part in parts]
    if len(parts) < saved[0].sets:
        problem = f"{parts[0].name} has only {len(parts)} of the {saved[0].sets} sets that were saved."
        raise HansError(problem, fix="Restore the whole file.")
    given = {data.tag: data for data in options.sets}
    unclaimed = [data for data in options.sets if all(data.tag != provenance.data for provenance in saved)]
    runs = []
    for part, provenance in zip(parts, saved):
        corrected = (data for data in unclaimed if edits_since(part, provenance, data))
        runs.append(read_run(part, options.on(given.get(provenance.data) or next(corrected, None))))
    if (on_given := _on_given_sets(runs, options)) or not options.sets or options.any_set:
        return on_given or runs
    for run, data in product(runs, options.sets):
        refuse_a_near_part(run.data, data, run.name)
    return [read_run(parts[0], options.on(options.sets[0])), *runs[1:]]  # which says what set it was made on


def _set_of(source: Any, name: str, sets: Sequence[PairSet]) -> PairSet | None:
    """Of several, the one that a file is named for, or the one of which all others are parts."""
    if len(sets) < 2:
        return sets[0] if sets else None
    if is_file(source) and (named := set_of_file(name, sets)):
        return named
    largest = max(sets, key=len)
    if all(data is largest or rows_in(largest, data) is not None for data in sets):
        return largest
    for data in sets:
        refuse_a_near_part(largest, data, largest.name)
    files = listed([f"{data.name}.csv" for data in sets])
    fix = f"Give a folder with a file for each, such as {files}. Any ending will do, and <data=NAME=PATH> names a set."
    raise HansError(f"There are {len(sets)} sets, and nothing says which of them {name} is about.", fix=fix)


def _read_plain(source: Any, table: RawTable, options: ReadOptions) -> Run:
    """Predictions for more rows than a named part has are on its whole."""
    data = _set_of(source, table.name, options.sets)
    if data is None or not (data.entry and data.entry.part_of) or len(table) <= len(data) + 1:  # 1 for a header
        return read_run(table, options.on(data))
    run = on_part(read_run(table, options.on(open_named(data.entry.part_of))), data)
    assert run is not None
    return run


def _read_one(source: Any, options: ReadOptions) -> list[Run]:
    if isinstance(source, tuple) and hasattr(source, "predictions"):  # from Trainer.predict
        source = logits_of(source.predictions)
    if hasattr(source, "to_frame") and hasattr(source, "iloc"):  # a Series, whose name can say what it holds
        says_what_it_holds = column_key(source.name) not in ("", *GOLD, *LABELS_OR_GOLD) and source.dtype.kind in "biuf"
        source = source.to_frame(source.name if says_what_it_holds else "prediction")
    table = _open(source, options.encoding) if is_file(source) else in_memory_table(_UNNAMED, source, with_index=True)
    if table is None:
        runs = [_read_plain(source, _plain_list(source), replace(options, prediction_column=None, id_column=None))]
    elif parts := split_by_set(table):
        runs = _read_saved(parts, options)
    else:
        runs = [_read_plain(source, table, options)]
    return [
        run._replace(is_from_table=table is not None or options.reads_replies).read_with(
            label_order=options.scoring.label_order,
            scores=options.scoring.scores,
            prediction_column=options.prediction_column,
            id_column=options.id_column,
            answers=options.answers,
            answer_pattern=options.answer_pattern,
        )
        for run in runs
    ]
