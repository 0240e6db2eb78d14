"""What `run` and `check` share: the rule for a model's scores, and where an unfinished run is saved."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from hans_errors import HansError
from hans_eval.common.storage import StrPath, cache_dir
from hans_eval.common.terminal import notify
from hans_eval.models.predictor import Predictor, short_hash
from hans_eval.models.running.processes import Processes
from hans_eval.models.running.runner import Runner
from hans_eval.models.running.workload import Workload
from hans_eval.runs.journal import Journal, JournalBusyError, as_in_version_3
from hans_inputs import read_rule
from hans_scoring import Rule


def rule_for_a_model(collapse: str | None, threshold: float | None, score_of: str | None) -> Rule:
    """One logit needs no threshold, since its sign is the verdict."""
    return read_rule(collapse, 0.0 if threshold is None and score_of is not None else threshold, score_of)


def check_has_threshold(predictor: Predictor, threshold: float | None, score_of: str | None) -> None:
    if not predictor.has_one_logit:
        read_rule(None, threshold, score_of)


def open_journal(
    model: Any, output: StrPath | None, selection: object, rank: int, identity: dict[str, str], suffix: str = ""
) -> Journal | None:
    """Beside the output. Without one, in the cache, for models that a later command can name again."""
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        return Journal(Path(f"{os.fspath(output)}{suffix}.partial"), identity, rank, Path(output))
    if not isinstance(model, (str, os.PathLike)):
        return None
    folder = cache_dir() / "runs"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        older, current = (
            folder / f"{short_hash(fields, selection)}{suffix}.partial"
            for fields in (as_in_version_3(identity), identity)
        )
        return Journal(older if older.exists() else current, identity, rank)
    except (JournalBusyError, OSError) as error:
        notify(f"This run cannot be resumed if it stops: {error}")
        return None


@contextmanager
def saying_where_it_is_saved(journals: Sequence[Journal], processes: Processes) -> Iterator[None]:
    try:
        yield
    except (HansError, OSError, KeyboardInterrupt):
        if path := next((journal.path for journal in journals if journal.is_ours), None):
            processes.notify(f"The predictions so far are saved in {path}. The same command goes on from there.")
        raise


@contextmanager
def saving_runner(
    model: Any, predictor: Predictor, workload: Workload, processes: Processes, output: StrPath | None, restart: bool
) -> Iterator[Runner]:
    runner = Runner(predictor, workload, processes)
    journals = partial(open_journal, model, output, workload.selection.key, processes.rank)
    with saying_where_it_is_saved(runner.journals, processes), runner.saving(journals, restart):
        yield runner
