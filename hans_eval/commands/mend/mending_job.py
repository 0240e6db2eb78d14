"""A whole mending: check the inputs, score, train, score again, and deliver the folder."""

import gc
import os
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from dataclasses import astuple, dataclass, replace
from typing import Any

import numpy as np

from hans_errors import HansError
from hans_eval.commands.mend.fine_tuning import make_examples, train
from hans_eval.commands.mend.gains_and_costs import Answered, Evaluation, TrainingRecord, evaluate_mending
from hans_eval.commands.mend.material import MaterialOptions, make_material
from hans_eval.commands.mend.schedule import Schedule
from hans_eval.commands.mend.training_pairs import off_limits, pair_key, read_replay_data
from hans_eval.commands.mend.workspace import Workspace
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.measures.system_scores import score_system
from hans_eval.models.local.classifier import Classifier
from hans_eval.models.local.local_model import LocalModel, is_classifier, load_model, transformers_bars
from hans_eval.models.local.mended_mark import mark_mended, unseen_subcases
from hans_eval.models.model_options import Loading
from hans_eval.models.predictor import predict_all, short_hash
from hans_eval.models.running.processes import Processes
from hans_eval.models.running.runner import Runner
from hans_eval.models.running.workload import Workload
from hans_eval.runs.journal import Journal, as_in_version_3
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, LABELS


@dataclass(frozen=True, kw_only=True)
class MendingJob:
    """`hans_eval.mend` says what each one means."""

    model: str
    loading: Loading
    label_order: tuple[int, ...] | None
    replay_source: Any  # the option `keep`
    replay_options: SetOptions
    material: MaterialOptions
    schedule: Schedule
    workload: Workload  # of the evaluation
    workspace: Workspace
    checks: bool
    restart: bool
    progress: bool
    notes: Sequence[str]  # warnings so far


def _load_original(job: MendingJob, held_out: Iterable[str]) -> LocalModel:
    local = load_model(job.model, job.loading)
    if local.checker:
        raise HansError(f"{job.model} takes one string, and mend trains on pairs. Use an NLI classifier.")
    if not is_classifier(local.model):
        raise HansError(f"{job.model} is a prompted model, and mend trains sequence classifiers. Use one of those.")
    if hasattr(local.model, "active_peft_config"):
        raise HansError(f"{job.model} is an adapter that cannot be merged into its base, so it cannot be mended.")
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
    job: MendingJob, processes: Processes, describe: Callable[[Evaluation], tuple[str, dict[str, Any]]]
) -> Evaluation:
    """`describe` gives the card and the record for the new folder."""
    schedule = job.schedule
    workspace = job.workspace
    seed = job.workload.selection.seed
    show_progress = job.progress and processes.is_first
    held_out = tuple(HANS_SUBCASES.names[subcase] for subcase in job.material.held_subcases)
    words = job.material.words
    barred, knows_official = off_limits(*job.workload.sets)
    labelled_set = job.material.source if isinstance(job.material.source, PairSet) else None
    # The model's old answers to the user's labelled_set pairs would contradict their labels.
    not_replayed = barred | set(map(pair_key, labelled_set.pairs if labelled_set else ()))
    replay = read_replay_data(job.replay_source, job.replay_options, job.workload.controls, not_replayed, seed)
    replayed = replay.pairs[: schedule.steps * schedule.replay_per_step]
    material = make_material(job.material, schedule.steps * schedule.generated_per_step, replay.pairs, barred, seed)
    workload = replace(job.workload, controls=replay.controls)
    notes = [*job.notes, *replay.warnings]
    if words and not knows_official:
        notes.append("Without the official files, it was not checked that your words make none of their pairs.")

    def open_journal(identity: dict[str, str], suffix: str) -> Journal:
        # Another tokenizer must meet this file and be refused, since the checkpoints were trained with the first.
        name = short_hash(as_in_version_3(identity))
        return Journal(workspace.folder / f"{name}.partial", identity, processes.rank)

    def run_on(sets: Workload, title: str, model: Classifier) -> list[Run]:
        runner = Runner(model, sets, processes)
        with runner.saving(open_journal):
            return runner.run(title, job.progress)

    def score(title: str, model: Classifier) -> Answered:
        runs = [run.read_with(label_order=job.label_order) for run in run_on(workload, title, model)]
        runs = [run._replace(is_checked=job.checks) for run in runs]
        withheld = run_on(Workload(data=material.withheld, truncate=True), title, model) if material.withheld else []
        if control := next((run for run in runs if run.is_control), None):
            return Answered(runs, withheld, control.decisions.classes)
        logits = predict_all(model.predict(model.window.usable(replay.unlabelled)))
        return Answered(runs, withheld, np.argmax(logits, axis=1))

    with ExitStack() as stack:
        stack.enter_context(transformers_bars(show_progress))
        local = _load_original(job, held_out)
        original = Classifier(local, job.label_order, None)
        assert original.order is not None
        Runner(original, workload, processes)  # refuses pairs that are too long, before anything is written
        plan = {
            "label order": str(original.order),
            "schedule or seed": str((*astuple(schedule), seed)),
            "pairs": short_hash(material.pairs, replayed),
            "model": local.system.revision,
        }
        if processes.is_first:
            stack.enter_context(workspace.claimed(plan, job.restart))
        is_trained = processes.gather(processes.is_first and workspace.model.exists())[0]
        try:
            before = score("Scoring the original", original)
            if workload.max_false_entailment is not None:
                score_system(before.runs, workload.max_false_entailment)  # if none will do, that costs no training
            if not is_trained:
                examples = make_examples(original, material, replayed, schedule)
                entailment = original.order.index(ENTAILMENT)
                upper_only = material.has_probes  # their sentences are longer, and would take too long
                with workspace.naming_disk_errors(), transformers_bars(False):  # or each checkpoint draws one
                    train(local, entailment, examples, schedule, seed, workspace.folder, show_progress, upper_only)
                    if processes.is_first:
                        _name_labels(local.model.config, original.order)
                        mark_mended(local.model.config, job.material.kind, held_out)
                        workspace.save_model(local.model, local.tokenizer)
                processes.wait()
            del local, original  # one model at a time is in memory
            after = score("Scoring the mended model", _load_mended(job))
        except (HansError, OSError, KeyboardInterrupt):
            processes.notify(f"The work so far is saved in {workspace.folder}. The same command goes on from there.")
            raise
        training = TrainingRecord(
            keep=replay.name,
            generated_pairs=material.from_templates,
            ordinary_pairs=len(replayed),
            held_out=held_out,
            words=words.hash if words else None,
            steps=schedule.steps,
            learning_rate=schedule.learning_rate,
            seed=seed,
            source=job.material.kind,
            probe_pairs=0 if labelled_set else len(material.pairs) - material.from_templates,
            own_pairs=len(material.pairs) if labelled_set else 0,
            own_set=labelled_set.tag if labelled_set else None,
            text=material.text,
            held_out_kinds=job.material.held_kinds,
        )
        evaluation = evaluate_mending(before, after, training, notes, workload.max_false_entailment)
        gc.collect()  # the model's weights are mapped until then, and Windows cannot rename their folder
        processes.wait()
        if processes.is_first:
            workspace.publish(*describe(evaluation))
    processes.wait()
    return evaluation
