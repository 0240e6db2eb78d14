"""`run`: from a model to a report."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from hans_eval.analysis.intervals import margin_of_error
from hans_eval.analysis.outcome import Outcome
from hans_eval.analysis.report import Report
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import check_whole_number, stratified_sample
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.models.choosing import ModelOptions, open_predictor
from hans_eval.models.collecting import Collector
from hans_eval.models.endpoint_settings import Endpoint
from hans_eval.models.function import FunctionModel
from hans_eval.models.journal import Journal, JournalBusyError
from hans_eval.models.output import write_run
from hans_eval.models.planning import check_plan, rows_for_margin
from hans_eval.models.predictor import Predictor, short_hash
from hans_eval.models.team import Team, join_team
from hans_eval.progress import notify, progress_bar
from hans_eval.scoring import with_warnings
from hans_eval.storage import StrPath, cache_dir, check_writable
from hans_scoring import SUBCASE_GOLD, Array, Collapse, HansError, LabelOrder, Rule, read_label_order, read_rule


def evaluate_pairs(
    predictor: Predictor,
    collector: Collector,
    data: PairSet,
    rule: Rule,
    *,
    sample: int | None = None,
    margin: float | None = None,
    seed: int = 0,
) -> Outcome:
    def is_correct(rows: Array) -> Array:
        return np.asarray(collector.decisions(rows).two_way == SUBCASE_GOLD[data.subcases[rows]])

    if margin is not None:
        rows = rows_for_margin(data.subcases, margin, seed, is_correct)
    else:
        rows = np.arange(len(data)) if sample is None else stratified_sample(data.subcases, sample, seed)
    outcome = Outcome(
        predictor.identity["model"], data, rows, collector.decisions(rows), rule, model=predictor.identity
    )
    # The advice to use generated pairs is no use to someone who does.
    warnings = [text for text in predictor.warnings if data.kind != "generated" or "--data generated" not in text]
    if margin is not None and (reached := margin_of_error(outcome.correct, outcome.subcases)) > margin:
        warnings.append(f"All {len(rows):,} pairs give a margin of {reached:.4f}, not the {margin:g} asked for.")
    outcome = outcome._replace(warnings=tuple(warnings))
    return outcome._replace(sample=len(rows), seed=seed) if len(rows) < len(data) else outcome


@contextmanager
def _open_journal(
    identity: dict[str, str], plan: object, output: StrPath | None, is_named: bool, team: Team
) -> Iterator[Journal | None]:
    """Beside the output. Without one, in the cache, for models that a later command can name again."""
    journal = None
    if output is not None and (Path(output).is_file() or not Path(output).exists()):
        journal = Journal(Path(f"{os.fspath(output)}.partial"), identity, team.rank)
    elif is_named:
        try:
            (folder := cache_dir() / "runs").mkdir(parents=True, exist_ok=True)
            journal = Journal(folder / f"{short_hash(identity, plan)}.partial", identity, team.rank)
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
    tokenizer: Any = None,
    device: str | None = None,
    dtype: str | None = None,
    batch_size: int | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    prompt: str | None = None,
    answers: str | Sequence[str] | None = None,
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
        tokenizer: for a model that does not come with one.
        device, dtype, revision, trust_remote_code: how to load a named model. The default dtype is float32.
        batch_size: pairs per batch.
        prompt: for language models, text with {premise} and {hypothesis}.
        answers: the words for entailment and non-entailment, or for entailment, neutral and contradiction.
        endpoint: the base URL of an OpenAI-compatible API, or an `Endpoint`.
        progress: whether to show a bar, or a function that is given the pairs done and their total.
        distributed: under a launcher, share the work. Every process must then make this call.
    """
    check_plan(sample, margin, seed)
    rule = read_rule(collapse, threshold)
    if endpoint is not None and rule != Rule():
        raise HansError(f"The rule {rule} needs probabilities, and an endpoint gives labels. Leave it out.")
    if batch_size is not None:
        check_whole_number("The batch size", batch_size, 1)
    if output is not None:
        check_writable(output, (data,))
    order = read_label_order(label_order)
    options = ModelOptions(tokenizer, order, batch_size, device, dtype, revision, trust_remote_code, prompt, answers)

    with ExitStack() as stack:
        team = stack.enter_context(join_team(distributed))
        pairs, fallback_notice = open_with_fallback(data)
        if fallback_notice and team.rank == 0:
            notify(fallback_notice)
        predictor = stack.enter_context(open_predictor(model, endpoint, options))
        identity = {**predictor.identity, "data": pairs.tag}
        if any(other != identity for other in team.gather(identity)):
            raise HansError("The processes have different models or data. Give --data, and the same model, to all.")
        is_named = isinstance(model, (str, os.PathLike))
        journal = stack.enter_context(_open_journal(identity, (sample, margin, seed), output, is_named, team))
        if restart:
            _discard(journal, team)
        on_progress = stack.enter_context(_progress(progress if team.rank == 0 else False))
        collector = Collector(predictor, pairs, rule, team, journal, on_progress)
        if isinstance(predictor, FunctionModel):
            collector.recheck_saved()
        if collector.predictions and team.rank == 0:
            notify(f"Resuming: {len(collector.predictions):,} predictions were saved.")
        try:
            outcome = evaluate_pairs(predictor, collector, pairs, rule, sample=sample, margin=margin, seed=seed)
            if output is not None and team.rank == 0:
                write_run(output, outcome)
        except (HansError, OSError, KeyboardInterrupt):
            if journal and journal.path.exists():
                notify(f"The predictions so far are saved in {journal.path}. The same command goes on from there.")
            raise
        _discard(journal, team)
    if fallback_notice:
        outcome = outcome._replace(warnings=("These are GENERATED pairs, not the official HANS.", *outcome.warnings))
    return with_warnings(Report([outcome]))


def _discard(journal: Journal | None, team: Team) -> None:
    team.gather(None)  # not before the output is written
    if journal:
        journal.discard()
    team.gather(None)
