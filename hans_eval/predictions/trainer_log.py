"""What `HansCallback` logs, and how it is found again in a trainer_state.json."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any, NamedTuple

from hans_errors import HansError, quote
from hans_eval.data.pairs import Kind
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.predictions.run import Run
from hans_eval.predictions.sources import EXPECTED
from hans_eval.tables.reading import decode, open_file

FILE_NAME = "trainer_state.json"
_PREFIXES: dict[Kind, str] = {"official": "hans_", "generated": "hans_generated_", "custom": "hans_custom_"}


class Logged(NamedTuple):
    data: Kind
    n: int | None  # release 0.1.0 did not log it
    metrics: dict[str, float]


def as_logs(run: Run) -> dict[str, float]:
    return {_PREFIXES[run.data.kind] + key: value for key, value in {**run.metrics, "n": len(run.rows)}.items()}


def is_trainer_log(source: object) -> bool:
    if not (isinstance(source, Path) and source.is_file()):
        return False
    with source.open("rb") as stream:
        return source.name == FILE_NAME or b'"global_step"' in stream.read(4096)


def _logged(entry: dict[str, Any], place: str) -> Logged | None:
    kind = next((kind for kind, prefix in _PREFIXES.items() if f"{prefix}accuracy" in entry), None)
    if kind is None:
        return None
    metrics = {key: entry[name] for key in HANS_SUBCASES.keys if (name := _PREFIXES[kind] + key) in entry}
    for key, value in metrics.items():
        if type(value) not in (int, float) or not 0 <= value <= 1:
            raise HansError(f"{place}: {key} is {quote(value)}. Expected the fraction that HansCallback logged.")
    size = entry.get(f"{_PREFIXES[kind]}n")
    return Logged(kind, int(size) if isinstance(size, (int, float)) and 0 < size < 1e9 else None, metrics)


def read_trainer_log(path: Path) -> tuple[dict[int, Logged], list[str]]:
    """The scores by step, and warnings."""
    text, by_step, warnings = decode(open_file(path, EXPECTED)), dict[int, Logged](), []
    try:
        entries = [(int(entry["step"]), entry) for entry in json.loads(text)["log_history"]]
    except (ValueError, LookupError, TypeError, RecursionError, OverflowError):
        raise HansError(
            f"{path} is not a Trainer's state with a log_history. Write it with trainer.save_state()."
        ) from None
    for step, entry in entries:
        if (logged := _logged(entry, f"{path}, step {step}")) and by_step.setdefault(step, logged) != logged:
            warnings.append(
                f"{path} has different scores for step {step}, as after loading the best checkpoint. The first count."
            )
    if not by_step:
        raise HansError(f"{path} has no HANS scores. Add hans_eval.HansCallback to the Trainer.")
    return by_step, warnings
