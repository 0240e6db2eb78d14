"""The training step in each checkpoint's name, for a curve."""

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from hans_errors import HansError, quote
from hans_eval.commands.compare.system_names import as_paths, short_names
from hans_eval.predictions.set_files import files_in, may_be_a_run
from hans_eval.runs.run import SEED_IN_NAME, without_seed

# Not a part of 1.5, 10,000 or 2e4.
_NUMBER = re.compile(r"(?i)(?<!\d)(\d{1,18})([km]?)(?![a-z\d]|[.,]\d|_\d{3}(?!\d))")
_MULTIPLES = {"": 1, "k": 10**3, "m": 10**6}
_STEP_WORDS = {  # the finer unit first
    unit: re.compile(rf"(?i)(?<![a-z])(?:{words})[-_= ]?(?=\d)")
    for unit, words in (("step", "checkpoint|ckpt|steps?|iter(?:ation)?"), ("epoch", "epoch"))
}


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


def _files_under(path: Path, by_set: bool) -> list[Path]:
    """With several sets, a folder of their files stays whole."""
    if not path.is_dir():
        return [path]
    folders = sorted(inner for inner in path.iterdir() if inner.is_dir() and may_be_a_run(inner))
    if folders:
        return [file for folder in folders for file in _files_under(folder, by_set)]
    files = files_in(path)
    return (
        [path]
        if by_set and not any(word.search(file.name) for file in files for word in _STEP_WORDS.values())
        else files
    )


def _checkpoints(name: str, source: Any, by_set: bool) -> Mapping[str, Any]:
    """A system with a step of its own stays whole if each file has another seed, whatever step each stopped at."""
    paths = [file for path in as_paths(source) for file in _files_under(path, by_set)]
    names = short_names(paths)
    steps = {_step_in(short) for short in names if any(word.search(short) for word in _STEP_WORDS.values())}
    seeds = {tuple(SEED_IN_NAME.findall(short)) for short in names}
    are_its_seeds = _step_in(name) is not None and len(seeds) == len(names) > 1
    if len(steps) < 2 or are_its_seeds:
        return {name: source}
    return dict(zip(names, paths))


def split_by_step(systems: Mapping[str, Any], by_set: bool) -> dict[str, Any]:
    """A folder's or a pattern's files with different steps are checkpoints. Those that differ in a seed are seeds."""
    by_name: dict[str, dict[str, Any]] = {}
    for name, source in systems.items():
        found = _checkpoints(name, source, by_set)
        for checkpoint, path in found.items():
            whole = checkpoint if checkpoint == name or without_seed(name) == name else f"{name}/{checkpoint}"
            seeds = by_name.setdefault(without_seed(whole).strip("/-_ ") or whole, {})
            if whole in seeds:
                raise HansError(
                    f"The step of {quote(checkpoint)} is ambiguous: two systems have it. Make a curve for each."
                )
            seeds[whole] = path
    split: dict[str, Any] = {}
    for shared, seeds in by_name.items():
        split |= seeds if len(seeds) == 1 else {shared: list(seeds.values())}
    return split


def find_steps(names: Iterable[str]) -> dict[str, int]:
    """In the order of the steps."""
    named: dict[tuple[str, int], str] = {}
    for name in names:
        if (step := _step_in(name)) is None:
            raise HansError(f"The step of {quote(name)} is ambiguous or missing. Name it, as in step-500=PATH.")
        if named.setdefault(step, name) != name:
            problem = f"The step {step[1]} is ambiguous: both {quote(named[step])} and {quote(name)} have it."
            raise HansError(problem, fix="Put the seeds of a step in one folder, and make a curve for each method.")
    if len({unit for unit, _ in named}) > 1:
        raise HansError("The steps are ambiguous: some names count epochs, and others steps. Use one unit.")
    return {named[step]: step[1] for step in sorted(named)}
