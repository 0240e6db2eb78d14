"""The systems of a table: their names, their runs or logs, and their training steps."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import permutations
from numbers import Integral
from pathlib import Path, PurePath
from typing import Any

from hans_errors import HansError, quote
from hans_eval.predictions.reading import ReadOptions
from hans_eval.predictions.run import Run
from hans_eval.predictions.sources import files_in, may_be_a_run, read_runs
from hans_eval.predictions.trainer_log import FILE_NAME, Logged, is_trainer_log, read_trainer_log
from hans_inputs import read_label_order

# Not a part of 1.5, 10,000 or 2e4.
_NUMBER = re.compile(r"(?i)(?<!\d)(\d{1,18})([km]?)(?![a-z\d]|[.,]\d|_\d{3}(?!\d))")
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6}
_STEP_WORDS = {  # the finer unit first
    unit: re.compile(rf"(?i)(?<![a-z])(?:{words})[-_= ]?(?=\d)")
    for unit, words in (("step", "checkpoint|ckpt|steps?|iter(?:ation)?"), ("epoch", "epoch"))
}


def _locate(text: str) -> Path | list[Path] | None:
    if text == "-" or (text and os.path.exists(text)):  # noqa: PTH110  # Path raises on a long name
        return Path(text)
    return sorted(filter(may_be_a_run, map(Path, glob.glob(text)))) or None  # noqa: PTH207  # Path.glob takes no absolute pattern


def _split(text: str) -> tuple[str | None, Any]:
    """PATH or NAME=PATH. Either can have = in it, and a PATH can be a pattern for the files of several seeds."""
    if found := _locate(text):
        return None if isinstance(found, Path) else text, found
    for mark in re.finditer("=", text):
        if found := _locate(os.path.expanduser(text[mark.end() :])):  # noqa: PTH111
            return text[: mark.start()].strip() or None, found
    raise HansError(f"Cannot read {text}: there is no such file or folder. Expected PATH or NAME=PATH.")


def _short_names(paths: Sequence[PurePath]) -> list[str]:
    """The last parts of each path, as many as it takes to tell them all apart."""
    wholes = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  # resolve would follow links
    ending = re.compile(r"(?i)(\.[a-z]{2,7})?(\.gz|\.bz2|\.xz)?$")
    bare = [path if path.is_dir() else path.with_name(ending.sub("", path.name) or path.name) for path in wholes]
    parts = [path.parts for path in (bare if len(set(bare)) == len(bare) else wholes)]
    names = []
    for own in parts:
        depth = next((d for d in range(1, len(own)) if all(p[-d:] != own[-d:] for p in parts if p != own)), len(own))
        names.append("/".join(own[-depth:]))
    return names


def name_systems(given: Sequence[Any]) -> dict[str, Any]:
    """Each system's predictions by its name, from paths, NAME=PATH, reports, and mappings from name to predictions."""
    found: list[tuple[str | None, Any]] = []
    for item in given[0] if len(given) == 1 and isinstance(given[0], (list, tuple)) else given:
        if isinstance(item, Mapping):
            found += [(str(name), _locate(own) or own if isinstance(own, str) else own) for name, own in item.items()]
        elif isinstance(item, (str, os.PathLike)):
            found.append(_split(os.fspath(item)))
        else:
            name = getattr(item, "name", None)
            found.append(
                (name if isinstance(name, str) and name != "predictions" else f"system {len(found) + 1}", item)
            )
    if not found:
        raise HansError("A table needs at least one system. Give a file, a folder of seeds, or NAME=PATH.")
    short = iter(_short_names([source for name, source in found if name is None]))
    systems: dict[str, Any] = {}
    for name, source in found:
        if (name := name or next(short)) in systems:
            raise HansError(
                f"Two systems are named {quote(name)}. Name each with NAME=PATH. Seeds go in one folder, or in one "
                "pattern such as NAME=seed*.csv."
            )
        systems[name] = source
    return systems


def _as_paths(source: Any) -> list[Path]:
    items = source if isinstance(source, (list, tuple)) else [source]
    is_paths = all(isinstance(item, (str, os.PathLike)) and os.path.exists(item) for item in items)  # noqa: PTH110
    return list(map(Path, items)) if is_paths else []


def paths_of(systems: Mapping[str, Any]) -> list[Path]:
    return [path for source in systems.values() for path in _as_paths(source)]


def read_systems(systems: Mapping[str, Any], label_order: Any, options: ReadOptions) -> dict[str, list[Run]]:
    """`label_order` is one order for all that need one, or maps systems' names, and None, to orders."""
    by_system = isinstance(label_order, Mapping) and all(
        not isinstance(order, (Integral, str)) or "," in str(order) for order in label_order.values()
    )
    orders = label_order if by_system else {None: label_order}
    if unknown := [name for name in orders if name is not None and name not in systems]:
        names = ", ".join(map(quote, list(systems)[:20]))
        raise HansError(
            f"There is a label order for {quote(unknown[0])}, but the systems are: {names}. Use one of those."
        )
    runs = {}
    for name, source in systems.items():
        scoring = options.scoring._replace(order=read_label_order(orders.get(name, orders.get(None))))
        runs[name] = read_runs([source], options._replace(scoring=scoring, order_is_fallback=name not in orders))
    return runs


def find_logs(systems: Mapping[str, Any]) -> list[list[Path]]:
    """Each system's logs, one for each seed. Empty if the systems are predictions."""
    logs = []
    for source in systems.values():
        paths = [path / FILE_NAME if (path / FILE_NAME).is_file() else path for path in _as_paths(source)]
        logs += [paths] if paths and all(map(is_trainer_log, paths)) else []
    if 0 < len(logs) < len(systems):
        raise HansError(f"{logs[0][0]} is a Trainer's log, and other systems are predictions. Give only one kind.")
    return logs


def read_logs(logs: Sequence[Sequence[Path]]) -> tuple[dict[int, list[Logged]], list[str]]:
    """Each step's scores for each seed, and warnings. Several systems must be checkpoints of one training."""
    curves, warnings = [], []
    for paths in logs:
        seeds, notes = zip(*map(read_trainer_log, paths))
        warnings += [note for own in notes for note in own]
        if len(seeds) > 1 and any(a.items() <= b.items() for a, b in permutations(seeds, 2)):
            raise HansError(
                f"{paths[0]} and the logs beside it repeat each other, so they are no seeds. Give the last one."
            )
        curves.append({step: [seed[step] for seed in seeds if step in seed] for step in set().union(*seeds)})
    longest = max(curves, key=len)
    for paths, curve in zip(logs, curves):
        if differing := [step for step, scores in curve.items() if longest.get(step) != scores]:
            raise HansError(
                f"The step {min(differing)} is ambiguous: {paths[0]} is from another training than the others. Make "
                "a curve for each method, and give its seeds as one system, such as NAME=seed*/trainer_state.json."
            )
    return longest, warnings


def _step_in(name: str) -> tuple[str, int] | None:
    """The unit and the number after a word such as checkpoint, or else the only number that is not a seed's."""
    unit = next((unit for unit, word in _STEP_WORDS.items() if word.search(name)), "")
    if unit:
        numbers = [_NUMBER.match(name, place.end()) for place in _STEP_WORDS[unit].finditer(name)]
    else:
        rest = re.sub(r"(?i)seed[-_= ]?\d+", "", name)
        numbers = [_NUMBER.search(rest)] if len(re.findall(r"\d+", rest)) == 1 else []
    steps = {number and (unit or "step", int(number[1]) * _MULTIPLES[number[2].lower()]) for number in numbers}
    return steps.pop() if len(steps) == 1 else None


def split_by_step(systems: Mapping[str, Any]) -> dict[str, Any]:
    """Files of a folder or pattern whose names have different steps are checkpoints, not seeds."""
    split: dict[str, Any] = {}
    for name, source in systems.items():
        paths = [file for path in _as_paths(source) for file in (files_in(path) if path.is_dir() else [path])]
        names = _short_names(paths)
        steps = {_step_in(own) for own in names if any(word.search(own) for word in _STEP_WORDS.values())}
        found = dict(zip(names, paths)) if len(steps) > 1 else {name: source}
        if twice := found.keys() & split.keys():
            raise HansError(
                f"The step of {quote(twice.pop())} is ambiguous: two systems have it. Make a curve for each."
            )
        split |= found
    return split


def find_steps(names: Iterable[str]) -> dict[str, int]:
    """In the order of the steps."""
    named: dict[tuple[str, int], str] = {}
    for name in names:
        if (step := _step_in(name)) is None:
            raise HansError(f"The step of {quote(name)} is ambiguous or missing. Name it, as in step-500=PATH.")
        if named.setdefault(step, name) != name:
            raise HansError(
                f"The step {step[1]} is ambiguous: both {quote(named[step])} and {quote(name)} have it. Put the seeds "
                "of a step in one folder, and make a curve for each method."
            )
    if len({unit for unit, _ in named}) > 1:
        raise HansError("The steps are ambiguous: some names count epochs, and others steps. Use one unit.")
    return {named[step]: step[1] for step in sorted(named)}
