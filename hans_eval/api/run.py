"""`run`: from a model to a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple

from hans_eval.analysis.gates import check_gates_apply
from hans_eval.api.result import with_warnings
from hans_eval.api.score import Report
from hans_eval.data.examples import draw_examples
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.errors import check_whole_number
from hans_eval.models.endpoint import Endpoint
from hans_eval.models.prediction_loop import Plan, PredictionLoop
from hans_eval.models.predictor import Loading, short_hash
from hans_eval.models.predictors import ModelOptions, open_predictor
from hans_eval.models.processes import Processes, join_processes
from hans_eval.predictions.journal import Journal, JournalBusyError
from hans_eval.predictions.run_file import RUN_FILE, write_run
from hans_eval.storage import StrPath, cache_dir, check_writable
from hans_eval.terminal import notify, progress_bar
from hans_scoring import (
    Collapse,
    HansError,
    LabelOrder,
    Rule,
    ScoreKind,
    breakdown,
    check_score_kind,
    read_label_order,
    read_rule,
)


@contextmanager
def _open_journal(
    identity: dict[str, str], options: RunOptions, is_named: bool, processes: Processes
) -> Iterator[Journal | None]:
    """Beside the output. Without one, in the cache, for models that a later command can name again."""
    journal, output, plan = None, options.output, options.plan
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        journal = Journal(Path(f"{os.fspath(output)}.partial"), identity, processes.rank)
    elif is_named:
        try:
            (folder := cache_dir() / "runs").mkdir(parents=True, exist_ok=True)
            journal = Journal(folder / f"{short_hash(identity, astuple(plan))}.partial", identity, processes.rank)
        except (JournalBusyError, OSError) as error:
            notify(f"This run cannot be resumed if it stops: {error}")
    with closing(journal) if journal else ExitStack():
        yield journal


@contextmanager
def _progress(setting: bool | Callable[[int, int], object]) -> Iterator[Callable[[int, int], object]]:
    bars: list[Any] = []
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if not bars:  # only now is it known how much was saved
                bars.append(stack.enter_context(progress_bar("Predicting", total, "pair", bool(setting), initial=done)))
            bars[0].total = total
            bars[0].update(done - bars[0].n)

        yield setting if callable(setting) else update


class RunOptions(NamedTuple):
    data: Data | None
    plan: Plan
    rule: Rule
    model: ModelOptions
    output: StrPath | None
    restart: bool
    progress: bool | Callable[[int, int], object]
    distributed: bool
    shots: int
    gates: Mapping[str, float] = MappingProxyType({})  # only checked for keys that the data lack


def run_options(keywords: Mapping[str, Any]) -> RunOptions:
    """From the keywords of `run`."""
    given = SimpleNamespace(**keywords)
    plan, rule = Plan(given.sample, given.margin, given.seed), read_rule(given.collapse, given.threshold)
    if given.endpoint is not None and rule != Rule():
        raise HansError(f"The rule {rule} needs probabilities, and an endpoint gives labels. Leave it out.")
    if given.batch_size is not None:
        check_whole_number("The batch size", given.batch_size, 1)
    if given.output is not None:
        check_writable(given.output, [given.data], RUN_FILE)
    check_score_kind(given.scores)
    loading, order = Loading(*(keywords[name] for name in Loading._fields)), read_label_order(given.label_order)
    model = ModelOptions(
        loading,
        order,
        given.batch_size,
        given.prompt,
        given.answers,
        given.endpoint,
        given.scores,
        given.answer_pattern,
        given.plain,
    )
    return RunOptions(
        given.data, plan, rule, model, given.output, given.restart, given.progress, given.distributed, given.shots
    )


def _discard(journal: Journal | None, processes: Processes) -> None:
    processes.gather(None)  # not before the first process has delivered
    if journal:
        journal.discard()
    processes.gather(None)


@contextmanager
def running(model: Any, options: RunOptions) -> Iterator[Report]:
    """Yield the report. The saved predictions go only when the block that delivers it has ended well."""
    with ExitStack() as stack:
        processes = stack.enter_context(join_processes(options.distributed))
        tell = notify if processes.rank == 0 else lambda message: None
        pairs, fallback_notice = open_with_fallback(options.data)
        if fallback_notice:
            tell(fallback_notice)
        check_gates_apply(options.gates, breakdown(pairs.gold, pairs.gold, pairs.strata, pairs.grouping.keys))
        examples = draw_examples(pairs, options.shots, options.plan.seed)
        predictor = stack.enter_context(
            open_predictor(model, options.model._replace(shots=examples if examples.pairs else None))
        )
        identity = {**predictor.system.known(), "data": pairs.tag}
        if any(other != identity for other in processes.gather(identity)):
            raise HansError(
                "The processes have different models or data.", fix="Give the same model and <data> to all."
            )
        journal = stack.enter_context(
            _open_journal(identity, options, isinstance(model, (str, os.PathLike)), processes)
        )
        if options.restart:
            _discard(journal, processes)
        try:
            with _progress(options.progress if processes.rank == 0 else False) as on_progress:
                loop = PredictionLoop(predictor, pairs, options.rule, processes, journal, on_progress)
                if loop.predictions:
                    tell(f"Resuming: {len(loop.predictions):,} predictions were saved.")
                finished = loop.run(options.plan)
            if options.output is not None and processes.rank == 0 and (kept := write_run(options.output, finished)):
                tell(f"The run that was in {options.output} is kept as {kept}.")
            notices = ["These are GENERATED pairs, not the official HANS."] if fallback_notice else []
            yield Report([finished._replace(warnings=(*notices, *finished.warnings))])
        except (HansError, OSError, KeyboardInterrupt):
            if journal and journal.is_ours:
                tell(f"The predictions so far are saved in {journal.path}. The same command goes on from there.")
            raise
        _discard(journal, processes)


def run(
    model: Any,
    *,
    data: Data | None = None,
    sample: int | None = None,
    margin: float | None = None,
    seed: int = 0,
    output: StrPath | None = None,
    restart: bool = False,
    label_order: LabelOrder | None = None,
    collapse: Collapse | None = None,
    threshold: float | None = None,
    scores: ScoreKind | None = None,
    tokenizer: Any = None,
    device: Any = None,
    dtype: str | None = None,
    batch_size: int | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    prompt: str | None = None,
    answers: str | Sequence[str] | None = None,
    shots: int = 0,
    answer_pattern: str | None = None,
    plain: bool = False,
    endpoint: str | Endpoint | None = None,
    progress: bool | Callable[[int, int], object] = True,
    distributed: bool = True,
) -> Report:
    """Run a model on HANS and score it. If the run stops, the same call goes on from what was saved.

    Args:
        model: a Hub name, a folder, a transformers model or pipeline, the name of a model at `endpoint`, or a
            function from lists of premises and hypotheses to a list of predictions.
        data: as in `score`. The default is the official pairs, or generated ones if those cannot be had.
        sample: run this many pairs, rounded up to equally many per subcase.
        margin: run pairs until the 95% interval of overall accuracy has at most this half-width.
        seed: picks the sample.
        output: a CSV file for the predictions.
        restart: discard an unfinished run instead of resuming it.
        label_order, collapse, threshold: as in `score`. A classifier's config gives the default order.
        scores: whether a function returns "probabilities" or "logits".
        tokenizer: a tokenizer or its name, for a model that does not come with one.
        device, dtype, revision, trust_remote_code: how to load a named model. The default dtype is float32.
        batch_size: pairs per batch.
        prompt: for language models, text with {premise} and {hypothesis}.
        answers: the words for entailment and non-entailment, or for entailment, neutral and contradiction.
        shots: how many labelled examples come before each pair. `seed` picks them.
        answer_pattern: for an endpoint, a regular expression whose last match in a reply is the answer.
        plain: turn all speed-ups off.
        endpoint: the base URL of an OpenAI-compatible API, or an `Endpoint`.
        progress: whether to show a bar, or a function that is given the pairs done and their total.
        distributed: under a launcher, share the work. Every process must then make this call.
    """
    with running(model, run_options(locals())) as report:
        return with_warnings(report)
