"""Which files of a folder hold predictions, and on which set."""

import os
import re
from collections.abc import Collection, Sequence
from glob import glob
from pathlib import Path
from typing import Any

from hans_errors import HansError
from hans_eval.common.errors import listed
from hans_eval.common.storage import BACKUP_SUFFIX, path_exists
from hans_eval.data.pairs import PairSet, bare_name
from hans_eval.runs.run import without_seed

_REPORT_SUFFIXES = (".html", ".htm", ".png", ".svg", ".pdf")


def is_a_report(path: Path) -> bool:
    """A page or a plot."""
    return path.suffix.lower() in _REPORT_SUFFIXES


def may_be_a_run(path: Path) -> bool:
    """Not hidden, and none of the backups and reports that are written beside runs."""
    return not (path.name.startswith((".", "~$")) or path.suffix == BACKUP_SUFFIX or is_a_report(path))


def without_reports(sources: Sequence[Any]) -> list[Any]:
    """A shell's runs/* also gives the pages and plots that lie among the runs."""

    def is_kept(source: Any) -> bool:
        return not (isinstance(source, (str, os.PathLike)) and is_a_report(Path(source)) and path_exists(source))

    return list(filter(is_kept, sources)) or list(sources)


def files_matching(pattern: str) -> list[Path]:
    """The files that a Unix shell would give for the pattern. Windows' shells leave that to the program."""
    return sorted(filter(may_be_a_run, map(Path, glob(pattern))))  # noqa: PTH207  # Path.glob takes no absolute pattern


def files_in(folder: Path) -> list[Path]:
    files = sorted(filter(may_be_a_run, folder.iterdir()))
    if inner := next((path for path in files if path.is_dir()), None):
        fix = (
            f"Keep only one file per seed in {folder}, or name the sets of the files in each seed's folder with <data>."
        )
        raise HansError(f"{inner} is a folder, which would be left out.", fix=fix)
    if not files:
        raise HansError(f"The folder {folder} has no files. Put one prediction file per seed in it.")
    return files


def is_named_for(path: str | Path, set_name: str) -> bool:
    """Whether the file is named like SET.csv, or like the seeds SET_seed2.csv and SET2.csv."""
    name = bare_name(path).casefold()
    is_numbered = re.fullmatch(rf"{re.escape(set_name.casefold())}[-_. ]?\d+", name)
    return bool(is_numbered) or set_name.casefold() in (name, without_seed(name).strip("-_. "))


def mentions(path: Path, set_name: str) -> bool:
    """Whether the file's name has the set's in it, as SET_rerun.csv and bert-SET.csv do."""
    return bool(re.search(rf"(?<![^\W\d_]){re.escape(set_name.casefold())}(?![^\W\d_])", path.name.casefold()))


def is_among_sources(path: Path, sets: Sequence[PairSet]) -> bool:
    """Whether it is the file that one of the sets was read from."""
    return any(data.origin and path_exists(data.origin.name) and path.samefile(data.origin.name) for data in sets)


def other_files(folder: Path, used: Collection[Path]) -> list[Path]:
    """All else that is in a system's folder, or in the folders in it."""
    inner = [path for path in folder.iterdir() if path.is_dir() and may_be_a_run(path)]
    found = [path for parent in (folder, *inner) for path in parent.iterdir() if may_be_a_run(path)]
    return sorted({*found} - {*used, *inner})


def set_of_file(path: str | Path, sets: Sequence[PairSet]) -> PairSet | None:
    return max((data for data in sets if is_named_for(path, data.name)), key=lambda data: len(data.name), default=None)


def _on_each_set(folder: Path, sets: Sequence[PairSet]) -> dict[PairSet, list[Path]]:
    found: dict[PairSet, list[Path]] = {}
    files = [path for path in sorted(folder.iterdir()) if path.is_file() and may_be_a_run(path)]
    for data in sets:
        paths = [path for path in files if set_of_file(path, sets) is data]
        if not paths and data.entry and data.entry.part_of:
            paths = [path for path in files if is_named_for(path, data.entry.part_of)]
        if paths:
            found[data] = paths
    for data, paths in found.items():
        if len({bare_name(path).casefold() for path in paths}) < len(paths):
            raise HansError(
                f"{folder} has several files for {data.name}: {listed([path.name for path in paths])}. Keep one."
            )
    return found


def files_by_set(folder: Path, sets: Sequence[PairSet]) -> dict[PairSet, list[Path]]:
    """Each set's files in a system's folder, or in its seeds' folders. Empty if the files are simply seeds."""
    inner = sorted(path for path in folder.iterdir() if path.is_dir() and may_be_a_run(path))
    if not (inner or len(sets) > 1 or any(data.given_name for data in sets)):
        return {}
    found = {parent: files for parent in (folder, *inner) if (files := _on_each_set(parent, sets))}
    if folder in found and len(found) > 1:
        raise HansError(f"{folder} has predictions both in itself and in {list(found)[1]}. Give each seed a folder.")
    present = [data for data in sets if any(data in files for files in found.values())]
    if folder not in found:
        for seed_folder in inner:
            if missing := [data.name for data in present if data not in found.get(seed_folder, {})]:
                problem = f"{seed_folder} has no file {missing[0]}.*, which other seeds have."
                raise HansError(f"{problem} Add it, or move that folder.")
    return {data: [path for files in found.values() for path in files[data]] for data in present}
