"""What a command does with its result before it returns it: print it, save a page, warn, and fail on a gate."""

import os
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TypeVar

from hans_errors import HansError, HansWarning
from hans_eval.common.errors import GateError
from hans_eval.common.storage import Output, StrPath, path_exists, real_path
from hans_eval.common.terminal import print_result
from hans_eval.data.sources import split_name
from hans_eval.formats.result import HTML_FILE, Format, Result, check_format
from hans_eval.models.running.processes import Processes
from hans_eval.predictions.set_files import files_matching, is_a_report

_R = TypeVar("_R", bound=Result)


def _existing_paths(source: StrPath) -> list[StrPath]:
    """What PATH, NAME=PATH, FOLDER:SPLIT or a pattern stands for."""
    if path_exists(source):
        return [source]
    if not isinstance(source, str):
        return []
    if (named := split_name(source)) and (paths := _existing_paths(named[1])):
        return paths
    if path_exists(folder := source.rsplit(":", 2)[0]):
        return [folder]
    return [*files_matching(source)] if "*" in source else []


def _is_path(source: object) -> bool:
    return isinstance(source, (str, os.PathLike)) and bool(_existing_paths(source))


def _paths_in(given: object) -> Iterator[StrPath]:
    if isinstance(given, (str, os.PathLike)):
        yield from _existing_paths(given) or [given]  # it may be an output that is yet to be written
    elif isinstance(given, (list, tuple, Mapping)):
        for item in given.values() if isinstance(given, Mapping) else given:
            is_seeds = isinstance(item, (list, tuple)) and all(map(_is_path, item))
            if is_seeds or _is_path(item):
                yield from _paths_in(item)


def paths_in(*arguments: object) -> list[StrPath]:
    """The files and folders that a command's arguments stand for, so that no output replaces one."""
    return [path for given in arguments for path in _paths_in(given)]


def predictions_at_risk(output: StrPath | None, *predictions: object) -> list[StrPath]:
    """Those that the output could replace. In a folder of runs, a page or a plot is none of them."""
    paths = paths_in(*predictions)
    if output is not None and is_a_report(real_path(output)):
        return [path for path in paths if not Path(path).is_dir()]
    return paths


@dataclass(frozen=True, kw_only=True)
class Delivery:
    """`hans_eval.score` says what each one means."""

    format: Format | None
    details: bool
    html: StrPath | None
    overwrite: bool

    def check(self, *other_files: object) -> None:
        """Before the work, with all that the command reads or writes besides."""
        if self.format is not None:
            check_format(self.format)
        elif self.details:
            raise HansError("The details are for a printed report.", fix="Give <format> too, or pass them to render.")
        if self.html is not None:
            Output(self.html, HTML_FILE, self.overwrite).check(paths_in(*other_files))

    def among(self, processes: Processes) -> "Delivery":
        """Of a launcher's processes, only the first prints and writes."""
        return self if processes.is_first else replace(self, format=None, html=None)

    def deliver(self, result: _R, on_delivered: Sequence[Callable[[], None]] = (), failed: Sequence[str] = ()) -> _R:
        """To be called by the public function itself, so that warnings point at its caller."""
        text = self.format and result.render(self.format, details=self.details)
        if self.html is not None:
            result.save_html(self.html, overwrite=self.overwrite)
        try:
            if text:
                print_result(text)
        finally:
            for message in result.warnings:
                warnings.warn(HansWarning(message), stacklevel=3)
        for call in on_delivered:
            call()
        if failed:
            raise GateError(result, list(failed))
        return result
