"""What `HansCallback` logs, and how it is found again in a trainer_state.json."""

import json
from collections.abc import Mapping, Sequence
from itertools import permutations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hans_errors import HansError, quote
from hans_eval.commands.compare.system_names import as_paths
from hans_eval.data.pairs import Kind, PairSet
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.predictions.run_reader import EXPECTED
from hans_eval.runs.run import without_seed
from hans_eval.tables.read_file import read_text

FILE_NAME = "trainer_state.json"
_PREFIXES: dict[Kind, str] = {"official": "hans_", "generated": "hans_generated_", "custom": "hans_custom_"}


class Logged(NamedTuple):
    data: Kind
    n: int | None  # None if the log lacks it
    metrics: dict[str, float]


def as_logs(logged: Logged) -> dict[str, float]:
    return {_PREFIXES[logged.data] + key: value for key, value in {**logged.metrics, "n": logged.n or 0}.items()}


def logged_set(kind: Kind) -> PairSet:
    """A log remembers no pairs."""
    return PairSet(kind, HANS_SUBCASES, np.zeros(0, np.int8), list, has_text=False)


def is_trainer_log(source: object) -> bool:
    if not (isinstance(source, Path) and source.is_file()):
        return False
    with source.open("rb") as stream:
        return source.name == FILE_NAME or b'"global_step"' in stream.read(4096)


def _logged(entry: dict[str, Any], place: str) -> Logged | None:
    kind = next((kind for kind, prefix in _PREFIXES.items() if f"{prefix}accuracy" in entry), None)
    if kind is None:
        return None
    prefix = _PREFIXES[kind]
    metrics = {key: entry[prefix + key] for key in HANS_SUBCASES.keys if prefix + key in entry}
    for key, value in metrics.items():
        if type(value) not in (int, float) or not 0 <= value <= 1:
            raise HansError(f"{place}: {key} is {quote(value)}. Expected the fraction that HansCallback logged.")
    size = entry.get(f"{prefix}n")
    return Logged(kind, int(size) if isinstance(size, (int, float)) and 0 < size < 1e9 else None, metrics)


def read_trainer_log(path: Path) -> tuple[dict[int, Logged], list[str]]:
    """The scores by step, and warnings."""
    text = read_text(path, EXPECTED)
    by_step: dict[int, Logged] = {}
    warnings = []
    try:
        entries = [(int(entry["step"]), entry) for entry in json.loads(text)["log_history"]]
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        problem = f"{path} is not a Trainer's state with a log_history."
        raise HansError(problem, fix="Write it with trainer.save_state().") from None
    for step, entry in entries:
        if (logged := _logged(entry, f"{path}, step {step}")) and by_step.setdefault(step, logged) != logged:
            problem = f"{path} has different scores for step {step}, as after loading the best checkpoint."
            warnings.append(f"{problem} The first count.")
    if not by_step:
        raise HansError(f"{path} has no HANS scores. Add hans_eval.HansCallback to the Trainer.")
    return by_step, warnings


def find_logs(systems: Mapping[str, Any]) -> list[list[Path]]:
    """Each system's logs, one for each seed. Empty if the systems are predictions."""
    logs = {}
    for name, source in systems.items():
        paths = [path / FILE_NAME if (path / FILE_NAME).is_file() else path for path in as_paths(source)]
        if paths and all(map(is_trainer_log, paths)):
            logs[name] = paths
    if 0 < len(logs) < len(systems):
        first = next(iter(logs.values()))[0]
        raise HansError(f"{first} is a Trainer's log, and other systems are predictions. Give only one kind.")
    by_recipe: dict[str, list[Path]] = {}
    for name, paths in logs.items():
        by_recipe.setdefault(without_seed(name), []).extend(paths)
    return list(by_recipe.values())


def read_logs(logs: Sequence[Sequence[Path]]) -> tuple[dict[int, list[Logged]], list[str]]:
    """Each step's scores for each seed, and warnings. Several systems must be checkpoints of one training."""
    curves, warnings = [], []
    for paths in logs:
        seeds, notes = zip(*map(read_trainer_log, paths))
        warnings += [note for of_seed in notes for note in of_seed]
        if len(seeds) > 1 and any(a.items() <= b.items() for a, b in permutations(seeds, 2)):
            problem = f"{paths[0]} and the logs beside it repeat each other, so they are no seeds."
            raise HansError(problem, fix="Give the last one.")
        curves.append({step: [seed[step] for seed in seeds if step in seed] for step in set().union(*seeds)})
    longest = max(curves, key=len)
    for paths, curve in zip(logs, curves):
        if differing := [step for step, scores in curve.items() if longest.get(step) != scores]:
            raise HansError(
                f"The step {min(differing)} is ambiguous: {paths[0]} is from another training than the others. Make "
                "a curve for each method, and give its seeds as one system, such as NAME=seed*/trainer_state.json."
            )
    return longest, warnings
