"""A whole mending: check the inputs, score, train, score again, and deliver the folder."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack, closing
from dataclasses import astuple
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.data.pairs import PairSet
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.mending.material import Ordinary, generated_pairs, off_limits, read_ordinary
from hans_eval.mending.proof import Agreement, Outcome, Training, prove
from hans_eval.mending.schedule import Schedule
from hans_eval.mending.training import make_examples, train
from hans_eval.mending.workspace import Workspace
from hans_eval.models.classifier import Classifier
from hans_eval.models.loading import LocalModel, is_classifier, load_model
from hans_eval.models.mended_mark import mark_mended, unseen_subcases
from hans_eval.models.prediction_loop import Plan, PredictionLoop
from hans_eval.models.predictor import Loading, TextPair, predict_all, short_hash
from hans_eval.models.processes import Processes
from hans_eval.predictions.journal import Journal
from hans_eval.predictions.run import Run
from hans_eval.terminal import notify, progress_updates
from hans_scoring import ENTAILMENT, LABELS, Array, Rule

if TYPE_CHECKING:
    from hans_eval.data.generator.words import WordList


class Request(NamedTuple):
    """What the user asked for."""

    model: str
    loading: Loading
    label_order: tuple[int, ...] | None
    keep: Any
    data: PairSet
    control: PairSet | None
    held_out: Sequence[int]
    words: WordList | None
    schedule: Schedule
    plan: Plan
    truncate: bool
    restart: bool
    progress: bool
    notes: Sequence[str]  # warnings so far


def _load_source(request: Request, held_out: Iterable[str]) -> LocalModel:
    local = load_model(request.model, request.loading)
    if not is_classifier(local.model):
        raise HansError(f"{request.model} is a prompted model, and mend trains sequence classifiers. Use one of those.")
    unseen = unseen_subcases(local.model.config)
    if unseen is not None and (seen := [name for name in held_out if name not in unseen]):
        raise HansError(
            f"{request.model} was mended on {seen[0]} before, so that cannot be held out. Start from the original."
        )
    return local


class _Scorer:
    """Runs a model on the proof's pairs, and saves the predictions in the workspace as they come."""

    def __init__(self, request: Request, ordinary: Ordinary, workspace: Workspace, processes: Processes) -> None:
        self._request, self._workspace, self._processes = request, workspace, processes
        self._parts = [("", request.data, request.plan)]
        self._parts += [(", on the control", ordinary.control, Plan())] if ordinary.control else []
        self._unlabelled = ordinary.unlabelled

    def check_lengths(self, model: Classifier) -> None:
        for _, data, plan in self._parts:
            PredictionLoop(model, data, Rule()).check_lengths(plan, self._request.truncate)
        assert model.window is not None
        hopeless = model.window.overflows([("a", hypothesis) for _, hypothesis in self._unlabelled])
        self._unlabelled = [pair for at, pair in enumerate(self._unlabelled) if at not in hopeless]

    def score(self, title: str, model: Classifier) -> tuple[Run, Array]:
        """With its top class on each ordinary pair."""
        runs, show = [], self._request.progress and self._processes.rank == 0
        for where, data, plan in self._parts:
            identity = {**model.system.known(), "data": data.tag}
            journal = Journal(
                self._workspace.folder / f"{short_hash(identity)}.partial", identity, self._processes.rank
            )
            with closing(journal), progress_updates(show, title + where) as on_progress:
                loop = PredictionLoop(model, data, Rule(), self._processes, journal)
                loop.check_lengths(plan, self._request.truncate)
                runs.append(loop.run(plan, on_progress))
        if runs[1:]:
            return runs[0]._replace(control=runs[1]), runs[1].decisions.classes
        return runs[0], np.argmax(predict_all(model.predict(self._unlabelled)), axis=1)


def _name_labels(config: Any, order: Sequence[int]) -> None:
    config.id2label = {class_id: LABELS[label] for class_id, label in enumerate(order)}
    config.label2id = {name: class_id for class_id, name in config.id2label.items()}


def mend_model(
    request: Request,
    workspace: Workspace,
    processes: Processes,
    describe: Callable[[Outcome], tuple[str, dict[str, Any]]],
) -> Outcome:
    """`describe` gives the card and the record for the new folder."""
    schedule, seed, is_first = request.schedule, request.plan.seed, processes.rank == 0
    held_out = tuple(HANS_SUBCASES.names[subcase] for subcase in request.held_out)
    barred, knows_official = off_limits(request.data, request.control)
    ordinary = read_ordinary(request.keep, request.control, barred, seed)
    generated = generated_pairs(schedule.steps * schedule.generated, request.held_out, request.words, barred, seed)
    notes = [*request.notes, *ordinary.warnings]
    if request.words and not knows_official:
        notes.append("Without the official files, it was not checked that your words make none of their pairs.")
    local = _load_source(request, held_out)
    original, scorer = Classifier(local, request.label_order, None), _Scorer(request, ordinary, workspace, processes)
    scorer.check_lengths(original)
    assert original.order is not None
    kept: list[TextPair] = ordinary.kept[: schedule.steps * schedule.ordinary]
    plan = {
        "label order": str(original.order),
        "schedule or seed": str((*astuple(schedule), seed)),
        "pairs": short_hash([pair[:3] for pair in generated], kept),
        "model": local.system.revision,
    }

    with ExitStack() as stack:
        if is_first:
            stack.enter_context(workspace.claimed(plan, request.restart))
        is_trained = processes.gather(is_first and workspace.model.exists())[0]
        try:
            before, old_labels = scorer.score("Scoring the original", original)
            if not is_trained:
                examples = make_examples(original, generated, kept, schedule)
                train(
                    local,
                    original.order.index(ENTAILMENT),
                    examples,
                    schedule,
                    seed,
                    workspace.folder,
                    request.progress and is_first,
                )
                if is_first:
                    _name_labels(local.model.config, original.order)
                    mark_mended(local.model.config, held_out)
                    workspace.save_model(local.model, local.tokenizer)
                processes.gather(None)
            # The proof is of the saved files, not of what is in memory.
            del local, original
            saved = load_model(os.fspath(workspace.model), request.loading._replace(revision=None))
            mended = Classifier(saved._replace(system=saved.system._replace(model=workspace.name)), None, None)
            after, new_labels = scorer.score("Scoring the mended model", mended)
        except (HansError, OSError, KeyboardInterrupt):
            if is_first:
                notify(f"The work so far is saved in {workspace.folder}. The same command goes on from there.")
            raise
        agreement = Agreement(len(old_labels), float(np.mean(old_labels == new_labels)))
        words = request.words.hash if request.words else None
        training = Training(
            ordinary.name, len(generated), len(kept), held_out, words, schedule.steps, schedule.learning_rate, seed
        )
        outcome = Outcome(before, after, prove(before, after, agreement, training, notes))
        del saved, mended  # Windows cannot move files that are mapped into memory
        processes.gather(None)
        if is_first:
            workspace.publish(*describe(outcome))
    processes.gather(None)
    return outcome
