"""The training step in each checkpoint's name, for a curve."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from hans_errors import HansError, quote
from hans_eval.predictions.run_reader import files_in
from hans_eval.systems.naming import as_paths, short_names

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


def split_by_step(systems: Mapping[str, Any]) -> dict[str, Any]:
    """Files of a folder or pattern whose names have different steps are checkpoints, not seeds."""
    split: dict[str, Any] = {}
    for name, source in systems.items():
        paths = [file for path in as_paths(source) for file in (files_in(path) if path.is_dir() else [path])]
        names = short_names(paths)
        steps = {_step_in(own) for own in names if any(word.search(own) for word in _STEP_WORDS.values())}
        found = dict(zip(names, paths)) if len(steps) > 1 else {name: source}
        if twice := found.keys() & split.keys():
            name = quote(twice.pop())
            raise HansError(f"The step of {name} is ambiguous: two systems have it. Make a curve for each.")
        split |= found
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
