"""The systems of a table: the name, the files and the label order of each."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from pathlib import Path, PurePath
from typing import Any

from hans_errors import HansError, Message, quote
from hans_eval.common.storage import path_exists
from hans_eval.data.pairs import bare_name
from hans_eval.predictions.read_options import ReadOptions
from hans_eval.predictions.run_reader import check_has_sets, read_runs
from hans_eval.predictions.set_files import files_matching
from hans_eval.runs.run import Run, with_shared_groups


class Together(list[Any]):
    """The sources that were given one name, which have to be on different sets."""


def _locate(text: str) -> Path | list[Path] | None:
    return Path(text) if text == "-" or path_exists(text) else files_matching(text) or None


def _split(text: str) -> tuple[str | None, Any]:
    """PATH or NAME=PATH. Either can have = in it, and a PATH can be a pattern for the files of several seeds."""
    if found := _locate(text):
        return None if isinstance(found, Path) else text, found
    for mark in re.finditer("=", text):
        if found := _locate(os.path.expanduser(text[mark.end() :])):  # noqa: PTH111
            return text[: mark.start()].strip() or None, found
    raise HansError(f"Cannot read {text}: there is no such file or folder. Expected PATH or NAME=PATH.")


def _shortest_ending(steps: tuple[str, ...], others: Sequence[tuple[str, ...]]) -> str:
    endings = (steps[-depth:] for depth in range(1, len(steps)))
    unique = (ending for ending in endings if all(other[-len(ending) :] != ending for other in others))
    return "/".join(next(unique, steps))


def short_names(paths: Sequence[PurePath]) -> list[str]:
    """The last parts of each path, as many as it takes to tell them all apart."""
    wholes = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100  # resolve would follow links
    bare = [path if path.is_dir() else path.with_name(bare_name(path)) for path in wholes]
    parts = [path.parts for path in (bare if len(set(bare)) == len(bare) else wholes)]
    return [_shortest_ending(steps, [other for other in parts if other != steps]) for steps in parts]


def name_systems(given: Sequence[Any]) -> dict[str, Any]:
    """Each system's predictions by its name, from paths, NAME=PATH, reports, and mappings from name to predictions."""
    found: list[tuple[str | None, Any]] = []
    for item in given[0] if len(given) == 1 and isinstance(given[0], (list, tuple)) else given:
        if isinstance(item, Mapping):
            found += [
                (str(name), _locate(source) or source if isinstance(source, str) else source)
                for name, source in item.items()
            ]
        elif isinstance(item, (str, os.PathLike)):
            found.append(_split(os.fspath(item)))
        else:
            name = getattr(item, "name", None)
            is_named = isinstance(name, str) and name != "predictions"
            found.append((name if is_named else f"system {len(found) + 1}", item))
    if not found:
        raise HansError("A table needs at least one system. Give a file, a folder of seeds, or NAME=PATH.")
    short = iter(short_names([source for name, source in found if name is None]))
    systems: dict[str, Any] = {}
    for name, source in found:
        name = name or next(short)
        systems[name] = Together([systems[name], source]) if name in systems else source
    return systems


def as_paths(source: Any) -> list[Path]:
    if isinstance(source, Together):
        return [path for part in source for path in as_paths(part)]
    items = source if isinstance(source, (list, tuple)) else [source]
    is_paths = all(isinstance(item, (str, os.PathLike)) and path_exists(item) for item in items)
    return list(map(Path, items)) if is_paths else []


def paths_of(systems: Mapping[str, Any]) -> list[Path]:
    return [path for source in systems.values() for path in as_paths(source)]


def _orders_by_system(label_order: Any) -> Mapping[str | None, Any]:
    """None stands for every system that needs an order and has none of its own."""
    if isinstance(label_order, Mapping):
        is_one_order = any(
            isinstance(value, (Integral, str)) and "," not in str(value) for value in label_order.values()
        )
        return {None: label_order} if is_one_order else label_order
    label_order = [label_order] if isinstance(label_order, str) and "=" in label_order else label_order
    if not isinstance(label_order, list) or not any("," in str(text) or "=" in str(text) for text in label_order):
        return {None: label_order}
    orders = {name or None: order for name, _, order in (text.rpartition("=") for text in label_order)}
    if len(orders) < len(label_order):
        raise HansError("One system has two label orders.", fix="Give each as <label_order=NAME=A,B,C>.")
    return orders


def _read_system(name: str, source: Any, options: ReadOptions) -> list[Run]:
    if not isinstance(source, Together):
        return read_runs([source], options)
    first, second = (_read_system(name, part, options) for part in source)
    if set.intersection(*({run.data.tag for run in runs if not run.is_control} for runs in (first, second))):
        fix = "Name each with NAME=PATH. Seeds go in one folder, or in one pattern such as NAME=seed*.csv."
        raise HansError(f"Two systems are named {quote(name)}.", fix=fix)
    return first + second


def _for_one_system(name: str, refusal: Message) -> Message:
    """Another order for all would only move the refusal to the systems that the given one fits."""
    choices = [
        choice._replace(options={**choice.options, "label_order": f"{name}={choice.options['label_order']}"})
        if "label_order" in choice.options
        else choice
        for choice in refusal.choices
    ]
    return Message(refusal.problem, refusal.fix, choices)


def read_systems(systems: Mapping[str, Any], label_order: Any, options: ReadOptions) -> dict[str, list[Run]]:
    orders = _orders_by_system(label_order)
    if unknown := [name for name in orders if name is not None and name not in systems]:
        names = ", ".join(map(quote, list(systems)[:20]))
        problem = f"There is a label order for {quote(unknown[0])}, but the systems are: {names}."
        raise HansError(problem, fix="Use one of those.")
    runs = {}
    for name, source in systems.items():
        scoring = options.scoring.with_order(orders.get(name, orders.get(None)))
        for_this_system = replace(options, scoring=scoring, order_is_fallback=name not in orders, any_set=True)
        try:
            runs[name] = _read_system(name, source, for_this_system)
        except HansError as error:
            if error.message.choices and len(systems) > 1 and any(order is not None for order in orders.values()):
                raise HansError(_for_one_system(name, error.message)) from None
            raise
    every = [run for found in runs.values() for run in found]
    options.check_applied_to(every)
    check_has_sets(every, options.sets, "No system has")
    return {name: with_shared_groups(found, every) for name, found in runs.items()}
