"""A whole mending: check the inputs, score, train, score again, and deliver the folder."""

import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from hans_errors import HansError
from hans_eval.analysis.chosen_threshold import choose_threshold
from hans_eval.data.generator.words import WordList
from hans_eval.data.set_options import SetOptions
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.mending.evaluation import Agreement, Outcome, TrainingRecord, evaluate_mending
from hans_eval.mending.schedule import Schedule
from hans_eval.mending.training import make_examples, train
from hans_eval.mending.training_pairs import generated_pairs, off_limits, read_replay_data
from hans_eval.mending.workspace import Workspace
from hans_eval.models.classifier import Classifier
from hans_eval.models.local_model import LocalModel, is_classifier, load_model, transformers_bars
from hans_eval.models.mended_mark import mark_mended, unseen_subcases
from hans_eval.models.options import Loading
from hans_eval.models.predictor import predict_all, short_hash
from hans_eval.models.processes import Processes
from hans_eval.models.runner import Runner
from hans_eval.models.workload import Workload
from hans_eval.runs.journal import Journal
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, LABELS, Array


@dataclass(frozen=True, kw_only=True)
class MendingJob:
    """`hans_eval.mend` says what each one means."""

    model: str
    loading: Loading
    label_order: tuple[int, ...] | None
    replay_source: Any  # the option `keep`
    replay_options: SetOptions
    held_out: Sequence[int]
    words: WordList | None
    schedule: Schedule
    workload: Workload  # of the evaluation
    max_false_entailment: float | None
    workspace: Workspace
    restart: bool
    progress: bool
    notes: Sequence[str]  # warnings so far


def _load_original(job: MendingJob, held_out: Iterable[str]) -> LocalModel:
    local = load_model(job.model, job.loading)
    if not is_classifier(local.model):
        raise HansError(f"{job.model} is a prompted model, and mend trains sequence classifiers. Use one of those.")
    unseen = unseen_subcases(local.model.config)
    if unseen is not None and (seen := [name for name in held_out if name not in unseen]):
        problem = f"{job.model} was mended on {seen[0]} before, so that cannot be held out."
        raise HansError(problem, fix="Start from the original.")
    return local


def _load_mended(job: MendingJob) -> Classifier:
    """The evaluation is of the saved files, not of what is in memory."""
    saved = load_model(os.fspath(job.workspace.model), replace(job.loading, revision=None))
    return Classifier(saved._replace(system=saved.system._replace(model=job.workspace.name)), None, None)


def _name_labels(config: Any, order: Sequence[int]) -> None:
    config.id2label = {class_id: LABELS[label] for class_id, label in enumerate(order)}
    config.label2id = {name: class_id for class_id, name in config.id2label.items()}


def mend_model(
    job: MendingJob, processes: Processes, describe: Callable[[Outcome], tuple[str, dict[str, Any]]]
) -> Outcome:
    """`describe` gives the card and the record for the new folder."""
    schedule = job.schedule
    workspace = job.workspace
    seed = job.workload.selection.seed
    show_progress = job.progress and processes.is_first
    held_out = tuple(HANS_SUBCASES.names[subcase] for subcase in job.held_out)
    barred, knows_official = off_limits(job.workload.data, *job.workload.controls)
    replay = read_replay_data(job.replay_source, job.replay_options, job.workload.controls, barred, seed)
    replayed = replay.pairs[: schedule.steps * schedule.replay_per_step]
    generated = generated_pairs(schedule.steps * schedule.generated_per_step, job.held_out, job.words, barred, seed)
    workload = replace(job.workload, controls=replay.controls)
    notes = [*job.notes, *replay.warnings]
    if job.words and not knows_official:
        notes.append("Without the official files, it was not checked that your words make none of their pairs.")

    def open_journal(identity: dict[str, str], suffix: str) -> Journal:
        return Journal(workspace.folder / f"{short_hash(identity)}.partial", identity, processes.rank)

    def score(title: str, model: Classifier) -> tuple[Run, Array]:
        """With its top class on each in-distribution pair."""
        runner = Runner(model, workload, processes)
        with runner.saving(open_journal):
            run = runner.run(title, job.progress)
        if run.control:
            return run, run.control.decisions.classes
        return run, np.argmax(predict_all(model.predict(model.window.usable(replay.unlabelled))), axis=1)

    with ExitStack() as stack:
        stack.enter_context(transformers_bars(show_progress))
        local = _load_original(job, held_out)
        original = Classifier(local, job.label_order, None)
        Runner(original, workload, processes)  # refuses pairs that are too long, before anything is written
        plan = {
            "label order": str(original.order),
            "schedule or seed": str((*astuple(schedule), seed)),
            "pairs": short_hash([pair[:3] for pair in generated], replayed),
            "model": local.system.revision,
        }
        if processes.is_first:
            stack.enter_context(workspace.claimed(plan, job.restart))
        is_trained = processes.gather(processes.is_first and workspace.model.exists())[0]
        try:
            before, old_labels = score("Scoring the original", original)
            if job.max_false_entailment is not None:
                choose_threshold([before], job.max_false_entailment)  # too few pairs should not cost a training
            if not is_trained:
                examples = make_examples(original, generated, replayed, schedule)
                entailment = original.order.index(ENTAILMENT)
                train(local, entailment, examples, schedule, seed, workspace.folder, show_progress)
                if processes.is_first:
                    _name_labels(local.model.config, original.order)
                    mark_mended(local.model.config, held_out)
                    workspace.save_model(local.model, local.tokenizer)
                processes.wait()
            del local, original  # one model at a time is in memory
            after, new_labels = score("Scoring the mended model", _load_mended(job))
        except (HansError, OSError, KeyboardInterrupt):
            processes.notify(f"The work so far is saved in {workspace.folder}. The same command goes on from there.")
            raise
        agreement = Agreement(len(old_labels), float(np.mean(old_labels == new_labels)))
        training = TrainingRecord(
            keep=replay.name,
            generated_pairs=len(generated),
            ordinary_pairs=len(replayed),
            held_out=held_out,
            words=job.words.hash if job.words else None,
            steps=schedule.steps,
            learning_rate=schedule.learning_rate,
            seed=seed,
        )
        outcome = evaluate_mending(before, after, agreement, training, notes, job.max_false_entailment)
        processes.wait()
        if processes.is_first:
            workspace.publish(*describe(outcome))
    processes.wait()
    return outcome
