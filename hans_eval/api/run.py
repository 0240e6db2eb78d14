"""`run`: from a model to a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from dataclasses import astuple
from pathlib import Path
from types import MappingProxyType, SimpleNamespace
from typing import Any, NamedTuple

from hans_errors import HansError
from hans_eval.analysis.gates import check_gates, check_gates_apply, with_control
from hans_eval.api.result import with_warnings
from hans_eval.api.score import Report
from hans_eval.data.examples import draw_examples
from hans_eval.data.pairs import PairSet
from hans_eval.data.sources import Data, open_data, open_with_fallback
from hans_eval.errors import check_whole_number
from hans_eval.models.endpoint import Endpoint
from hans_eval.models.prediction_loop import Plan, PredictionLoop
from hans_eval.models.predictor import Loading, short_hash
from hans_eval.models.predictors import ModelOptions, open_predictor
from hans_eval.models.processes import Processes, join_processes
from hans_eval.predictions.journal import Journal, JournalBusyError
from hans_eval.predictions.run_file import RUN_FILE, write_run
from hans_eval.storage import StrPath, cache_dir, check_writable
from hans_eval.terminal import notify, progress_updates
from hans_inputs import LabelOrder, check_score_kind, read_label_order, read_rule
from hans_scoring import Collapse, Rule, ScoreKind, breakdown


@contextmanager
def _open_journal(
    identity: dict[str, str], options: RunOptions, is_named: bool, processes: Processes, part: str
) -> Iterator[Journal | None]:
    """Beside the output. Without one, in the cache, for models that a later command can name again."""
    journal, output, ending = None, options.output, f"{part}.partial"
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        journal = Journal(Path(os.fspath(output) + ending), identity, processes.rank)
    elif is_named:
        plan = astuple(options.plan)[: 3 if options.plan.subcases is None else 4]  # as in the names of release 0.1.0
        try:
            (folder := cache_dir() / "runs").mkdir(parents=True, exist_ok=True)
            journal = Journal(folder / (short_hash(identity, plan) + ending), identity, processes.rank)
        except (JournalBusyError, OSError) as error:
            notify(f"This run cannot be resumed if it stops: {error}")
    with closing(journal) if journal else ExitStack():
        yield journal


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
    group_column: str | None
    control: Data | None
    gates: Mapping[str, float] = MappingProxyType({})  # only checked for keys that the data lack


class _Part(NamedTuple):
    """The scored pairs or the control, each with a journal of its own."""

    title: str
    suffix: str
    data: PairSet
    plan: Plan


def run_options(keywords: Mapping[str, Any]) -> RunOptions:
    """From the keywords of `run`."""
    given = SimpleNamespace(**keywords)
    plan, rule = (
        Plan(given.sample, given.margin, given.seed, given.subcases),
        read_rule(given.collapse, given.threshold),
    )
    if given.endpoint is not None and rule != Rule():
        raise HansError(f"The rule {rule} needs probabilities, and an endpoint gives labels. Leave it out.")
    if given.batch_size is not None:
        check_whole_number("The batch size", given.batch_size, 1)
    if given.output is not None:
        check_writable(given.output, [given.data, given.control], RUN_FILE)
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
        truncate=given.truncate,
    )
    return RunOptions(
        given.data,
        plan,
        rule,
        model,
        given.output,
        given.restart,
        given.progress,
        given.distributed,
        given.shots,
        given.group_column,
        given.control,
    )


def _discard(journals: Iterable[Journal | None], processes: Processes) -> None:
    processes.gather(None)  # not before the first process has delivered
    for journal in filter(None, journals):
        journal.discard()
    processes.gather(None)


def _check_gates(options: RunOptions, pairs: PairSet, control: PairSet | None) -> None:
    rows = options.plan.candidates(pairs)
    present = breakdown(pairs.gold[rows], pairs.gold[rows], pairs.strata[rows], pairs.grouping.keys)
    check_gates(options.gates, pairs.grouping.keys)
    check_gates_apply(options.gates, with_control(present, breakdown(control.gold, control.gold) if control else None))


def open_control(source: Data) -> PairSet:
    control = open_data(source, role="control")
    if control.grouping.heuristics:
        raise HansError(
            "The control has HANS's subcases, so its pairs are no ordinary ones.",
            fix="Give <control> in-distribution pairs, such as MultiNLI's dev set.",
        )
    return control


@contextmanager
def running(model: Any, options: RunOptions) -> Iterator[Report]:
    """Yield the report. The saved predictions go only when the block that delivers it has ended well."""
    with ExitStack() as stack:
        processes = stack.enter_context(join_processes(options.distributed))
        tell = notify if processes.rank == 0 else lambda message: None
        pairs, fallback_notice = open_with_fallback(options.data, options.group_column)
        if fallback_notice:
            tell(fallback_notice)
        control = None if options.control is None else open_control(options.control)
        _check_gates(options, pairs, control)
        examples = draw_examples(pairs, options.shots, options.plan.seed)
        predictor = stack.enter_context(
            open_predictor(model, options.model._replace(shots=examples if examples.pairs else None))
        )
        parts = [_Part("Predicting", "", pairs, options.plan)]
        parts += [_Part("Predicting the control", ".control", control, Plan())] if control else []
        identities = [{**predictor.system.known(), "data": part.data.tag} for part in parts]
        if any(other != identities for other in processes.gather(identities)):
            raise HansError(
                "The processes have different models or data.", fix="Give the same model and <data> to all."
            )
        is_named = isinstance(model, (str, os.PathLike))
        journals = [
            stack.enter_context(_open_journal(identity, options, is_named, processes, part.suffix))
            for identity, part in zip(identities, parts)
        ]
        if options.restart:
            _discard(journals, processes)
        try:
            loops = [
                PredictionLoop(predictor, part.data, options.rule, processes, own) for part, own in zip(parts, journals)
            ]
            for loop, part in zip(loops, parts):
                loop.check_lengths(part.plan, options.model.truncate)
            if saved := sum(len(loop.predictions) for loop in loops):
                tell(f"Resuming: {saved:,} predictions were saved.")
            runs = []
            for loop, part in zip(loops, parts):
                with progress_updates(options.progress if processes.rank == 0 else False, part.title) as on_progress:
                    runs.append(loop.run(part.plan, on_progress))
            finished = runs[0]._replace(control=runs[1] if control else None)
            if options.output is not None and processes.rank == 0 and (kept := write_run(options.output, finished)):
                tell(f"The run that was in {options.output} is kept as {kept}.")
            notices = ["These are GENERATED pairs, not the official HANS."] if fallback_notice else []
            yield Report([finished._replace(warnings=(*notices, *finished.warnings))])
        except (HansError, OSError, KeyboardInterrupt):
            if (journal := journals[0]) and journal.is_ours:
                tell(f"The predictions so far are saved in {journal.path}. The same command goes on from there.")
            raise
        _discard(journals, processes)


def run(
    model: Any,
    *,
    data: Data | None = None,
    group_column: str | None = None,
    subcases: str | Sequence[str] | None = None,
    control: Data | None = None,
    truncate: bool = False,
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
        data, group_column: as in `score`. The default is the official pairs, or generated ones if those cannot be had.
        subcases: run only these subcases, heuristics or groups.
        control: ordinary, labelled pairs, which are all scored too and shown beside the others.
        truncate: cut the premises of pairs that are too long for the model, instead of refusing them.
        sample: run this many pairs. On HANS, that is rounded up to equally many per subcase.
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
