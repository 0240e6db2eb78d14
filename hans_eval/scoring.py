"""`score` and `compare`: from predictions to a result."""

from __future__ import annotations

import os
import warnings
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from hans_eval.analysis.outcome import Outcome
from hans_eval.analysis.report import Report
from hans_eval.data.sources import Data, open_data
from hans_eval.files.predictions import ReadOptions, is_file, read_outcome
from hans_eval.render.result import Result
from hans_scoring import (
    SUBCASES,
    Collapse,
    HansError,
    HansWarning,
    LabelOrder,
    parse_label,
    read_label_order,
    read_rule,
)

if TYPE_CHECKING:
    from hans_eval.analysis.comparison import Comparison

_R = TypeVar("_R", bound=Result)


def with_warnings(result: _R) -> _R:
    """Raise a result's warnings as Python warnings, at the caller of the public function."""
    for message in result.warnings:
        warnings.warn(message, HansWarning, stacklevel=3)
    return result


def _files_in(folder: Path) -> list[Path]:
    files = sorted(path for path in folder.iterdir() if not path.name.startswith((".", "~$")))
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
        return is_file(first) or isinstance(first, Report) or shape[0] >= len(SUBCASES)
    return parse_label(first) is None and (bool(Path(first).suffix[1:2].isalpha()) or Path(first).is_file())


def _read(sources: Any, options: ReadOptions) -> list[Outcome]:
    outcomes: list[Outcome] = []
    for source in sources:
        if isinstance(source, Report):
            if options.rule or options.order:
                raise HansError("A Report is already scored, so no option can apply to it. Pass its predictions.")
            outcomes += source._outcomes
        elif isinstance(source, (str, os.PathLike)) and Path(source).is_dir():
            outcomes += _read(_files_in(Path(source)), options)
        elif _is_list_of_runs(source):
            outcomes += _read(source, options)
        else:
            outcomes.append(read_outcome(source, options))
    if len(outcomes) > 1:
        outcomes = [o._replace(name=f"run {i}") if o.name == "predictions" else o for i, o in enumerate(outcomes, 1)]
    return outcomes


def _options(
    data: Data | None,
    label_order: LabelOrder | None,
    collapse: Collapse | None,
    threshold: float | None,
    partial: bool,
    prediction_column: str | None,
    doubtful_order: str,
) -> ReadOptions:
    if doubtful_order not in ("warn", "error"):
        raise HansError(f'doubtful_order is {doubtful_order!r}. Expected "warn" or "error".')
    return ReadOptions(
        data=None if data is None else open_data(data),
        order=read_label_order(label_order),
        rule=None if collapse is None and threshold is None else read_rule(collapse, threshold),
        partial=partial,
        prediction_column=prediction_column,
        refuse_doubtful_order=doubtful_order == "error",
    )


def score(
    predictions: Any,
    *more: Any,
    data: Data | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    doubtful_order: Literal["warn", "error"] = "warn",
) -> Report:
    """Score predictions on HANS. Several sets of predictions are treated as seeds, and averaged.

    Args:
        predictions: a file, a folder or list of files, a table, or one label, id or score row per pair.
        data: "official", "generated", a file in the HANS layout, or the pairs from `generate`. By default
            the ids tell, and predictions without ids are taken for official ones.
        label_order: the label of each id or score column, as names, `id2label` or `label2id`.
        collapse: "argmax" (the default) takes the top label. "sum" compares P(entailment) with the rest.
        threshold: call a pair entailed when P(entailment) is at least this.
        partial: score a file that lacks some pairs.
        prediction_column: where the predictions are, if the file leaves that open.
        doubtful_order: what to do when no label order is given and the predictions contradict the default.
    """
    options = _options(data, label_order, collapse, threshold, partial, prediction_column, doubtful_order)
    return with_warnings(Report(_read([predictions, *more], options)))


def compare(
    baseline: Any,
    candidate: Any,
    *,
    data: Data | None = None,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    partial: bool = False,
    prediction_column: str | None = None,
    doubtful_order: Literal["warn", "error"] = "warn",
) -> Comparison:
    """Test the differences between two checkpoints, or between two sets of seeds.

    Each side is anything that `score` takes, or a `Report`. The options are those of `score`.
    """
    from hans_eval.analysis.comparison import Comparison

    options = _options(data, label_order, collapse, threshold, partial, prediction_column, doubtful_order)
    sides = {"baseline": baseline, "candidate": candidate}
    names = [os.fspath(side) if isinstance(side, (str, os.PathLike)) else role for role, side in sides.items()]
    return with_warnings(Comparison(_read([baseline], options), _read([candidate], options), names))
