"""`mend`: from a classifier to a mended one, and a `Mending` that says what changed."""

import os
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from hans_errors import HansError
from hans_eval.commands.compare.comparison_report import difference_rows
from hans_eval.commands.mend.gains_and_costs import Evaluation
from hans_eval.commands.mend.material import MaterialOptions, Source, open_material, read_hold_out
from hans_eval.commands.mend.mend_report import all_differences, mending_document, mending_json, model_card
from hans_eval.commands.mend.schedule import Schedule
from hans_eval.commands.mend.workspace import RECORD, Workspace
from hans_eval.commands.probe.documents import check_not_a_document
from hans_eval.commands.score.score import Report
from hans_eval.common.errors import require_extra
from hans_eval.common.storage import StrPath, check_output_name, is_within, path_exists
from hans_eval.data.generator.words import read_words
from hans_eval.data.set_options import GoldLabels, SetOptions
from hans_eval.data.sources import Data, open_controls, open_with_fallback
from hans_eval.formats.delivery import Delivery, paths_in
from hans_eval.formats.document import Document
from hans_eval.formats.result import Format, Result, options_worded
from hans_eval.measures.chosen_threshold import check_rate
from hans_eval.models.model_options import Loading
from hans_eval.models.running.pair_selection import PairSelection
from hans_eval.models.running.processes import join_processes
from hans_eval.models.running.workload import Workload
from hans_inputs import LabelOrder, read_label_order


class Mending(Result):
    """What mending a model gained and cost. Made by `hans_eval.mend`.

    Attributes:
        before, after: each model's `Report`, whose `control` is the one on in-distribution pairs if those have labels.
        differences: a `Difference` for each result key, as after minus before.
        seen, held_out: with `hold_out`, the `Difference` over the subcases that were trained on, and over the others.
        unseen: for each set that was not trained on, a `Difference` as `two_way`, `three_way` and `auc`, or None.
        worse_subcases: all that lost accuracy, the largest loss first.
        agreement: the share of the unseen in-distribution pairs that keep their top label.
    """

    def __init__(self, evaluation: Evaluation) -> None:
        super().__init__(evaluation.signature, evaluation.warnings)
        self._evaluation = evaluation
        self.before, self.after = map(Report, evaluation.contrast.sides)
        self.differences = dict(evaluation.contrast.differences)
        self.worse_subcases = evaluation.worse_subcases
        by_part = {name: part.difference for name, part in evaluation.parts.items()}
        self.seen = by_part.get("seen")
        self.held_out = by_part.get("held_out")
        self.unseen = dict(evaluation.unseen)
        self.agreement = evaluation.agreement.rate

    def __repr__(self) -> str:
        was, now = (side.metrics["accuracy"] for side in (self.before, self.after))
        return f"<Mending of {self.before.name!r}: accuracy {was:.5f} to {now:.5f}>"

    def _json(self, details: bool) -> dict[str, Any]:
        return mending_json(self._evaluation)

    def _document(self, details: bool) -> Document:
        return mending_document(self._evaluation, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return difference_rows(all_differences(self._evaluation))


def _card_and_record(evaluation: Evaluation) -> tuple[str, dict[str, Any]]:
    mending = Mending(evaluation)
    with options_worded(str):  # the folder is the same whichever edge asked for it
        report = mending.render("markdown", details=True)
        mended = evaluation.contrast.candidate.sources[0].system.mended
        return model_card(mending.before.name, report, mended), mending.to_dict()


def _check_output(output: StrPath, inputs: Iterable[StrPath], text: Any) -> None:
    """The whole folder is replaced, and it gets a model card."""
    check_output_name(output)
    for path in inputs:
        is_earlier_output = Path(path) == Path(output) and path_exists(Path(output, RECORD))
        if path_exists(path) and is_within(path, output) and not is_earlier_output:  # that may be named "probes"
            raise HansError(f"{output} holds {path}, which this command reads.", fix="Give <output> a new folder.")
    check_not_a_document(Path(output, "README.md"), text)


def mend(
    model: StrPath,
    *,
    keep: Any,
    output: StrPath,
    keep_premise_column: str | None = None,
    keep_hypothesis_column: str | None = None,
    keep_label_column: str | None = None,
    keep_gold_labels: GoldLabels | None = None,
    control: Data | Sequence[Data] | None = None,
    control_premise_column: str | None = None,
    control_hypothesis_column: str | None = None,
    control_label_column: str | None = None,
    control_gold_labels: GoldLabels | None = None,
    source: Source | Data = "probes",
    source_premise_column: str | None = None,
    source_hypothesis_column: str | None = None,
    source_label_column: str | None = None,
    source_gold_labels: GoldLabels | None = None,
    text: Any = None,
    text_column: str | None = None,
    hold_out: str | Iterable[str] = (),
    words: StrPath | None = None,
    seed: int = 0,
    steps: int = Schedule.steps,
    learning_rate: float = Schedule.learning_rate,
    data: Data | Sequence[Data] | None = None,
    premise_column: str | None = None,
    hypothesis_column: str | None = None,
    label_column: str | None = None,
    gold_labels: GoldLabels | None = None,
    sample: int | None = None,
    truncate: bool = False,
    max_false_entailment: float | None = None,
    restart: bool = False,
    label_order: LabelOrder | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    encoding: str | None = None,
    checks: bool = True,
    progress: bool = True,
    format: Format | None = None,
    details: bool = False,
    html: StrPath | None = None,
    overwrite: bool = False,
) -> Mending:
    """Fine-tune a classifier on traps, save it, and score it before and after.

    If it stops, the same call goes on from what was saved. Under a launcher, every process must make the call.

    Args:
        model: a sequence classifier's Hub name or folder.
        keep: the replay data: in-distribution pairs, on which the model is held to its own predictions.
            They need no labels.
        keep_premise_column, keep_hypothesis_column, keep_label_column, keep_gold_labels: how to read it,
            as in `score`.
        output: the folder for the new model.
        control: labelled pairs that show the cost, or a list of such sets. The default is a held-out part of `keep`.
        control_premise_column, control_hypothesis_column, control_label_column, control_gold_labels: how to read it,
            as in `score`.
        source: train on "probes" from real text, on HANS's "templates", on "both", or on a labelled set of your own, of
            which a fifth is held out and scored. The flag is `--from`.
        source_premise_column, source_hypothesis_column, source_label_column, source_gold_labels: how to read that set.
        text, text_column: what the probes are made of, as in `probe`. The default is the sentences of `keep`.
        hold_out: subcases, kinds of probe or heuristics that are not trained on, and are reported apart.
        words: a TOML file with your own nouns and verbs for the generated pairs.
        seed: picks the training pairs, their order and the sample.
        steps, learning_rate: how long and how hard to train.
        data, sample, truncate: the pairs of the evaluation, as in `run`. The default is all official pairs.
        premise_column, hypothesis_column, label_column, gold_labels: how to read `data`, as in `score`.
        max_false_entailment: as in `compare`, for the two models.
        restart: discard an unfinished mending instead of resuming it.
        label_order, revision, trust_remote_code: as in `run`.
        progress: whether to show progress bars.
        encoding, checks, format, details, html: as in `score`.
        overwrite: as in `score`. A folder that mend did not write, or that was edited since, is kept as OUTPUT.bak.

    Returns:
        A `Mending`. Its warnings are also raised as `HansWarning`.

    Raises:
        HansError: for bad input, a model that is no classifier, or an `output` that holds something else.

    Examples:
        >>> numbers = range(300)
        >>> replay = {"premise": [f"{n} dogs ran." for n in numbers], "hypothesis": ["Dogs ran." for n in numbers]}
        >>> model = "cross-encoder/nli-MiniLM2-L6-H768"
        >>> quick = {"source": "templates", "steps": 2, "data": "generated", "sample": 30}
        >>> result = hans_eval.mend(model, keep=replay, output="mended", **quick)
        >>> result.before.n, result.after.name
        (30, 'mended')
    """
    require_extra("models", "Mending a model", "accelerate")
    if not isinstance(model, (str, os.PathLike)):
        raise HansError(f"The model is a {type(model).__name__}. Give a name, or a folder from save_pretrained.")
    delivery = Delivery(format=format, details=details, html=html, overwrite=overwrite)
    inputs = paths_in(keep, control, words, data, text, source)
    delivery.check(model, output, inputs)
    _check_output(output, inputs, text)
    check_rate(max_false_entailment, None)
    schedule = Schedule(steps, learning_rate)
    selection = PairSelection(sample=sample, seed=seed)
    workspace = Workspace(output, os.fspath(model), overwrite)
    source_columns = SetOptions(
        source_premise_column,
        source_hypothesis_column,
        source_label_column,
        source_gold_labels,
        encoding=encoding,
        role="source",
    )
    trained_on = open_material(source, source_columns)
    held_subcases, held_kinds = read_hold_out(hold_out or (), trained_on)
    material = MaterialOptions(
        source=trained_on,
        text=text,
        text_column=text_column,
        encoding=encoding,
        words=None if words is None else read_words(words, encoding),
        held_subcases=held_subcases,
        held_kinds=held_kinds,
    )
    columns = SetOptions(premise_column, hypothesis_column, label_column, gold_labels, encoding=encoding)
    replay_columns = SetOptions(
        keep_premise_column, keep_hypothesis_column, keep_label_column, keep_gold_labels, encoding=encoding, role="keep"
    )
    control_columns = SetOptions(
        control_premise_column,
        control_hypothesis_column,
        control_label_column,
        control_gold_labels,
        encoding=encoding,
        role="control",
    )
    sets, notice = open_with_fallback(data, columns)
    if not all(pairs.grouping.heuristics or pairs.twins for pairs in sets):
        raise HansError("The data have no HANS subcases or probes to evaluate on.", fix="Give such pairs as <control>.")
    workload = Workload(
        data=sets[0],
        more_data=sets[1:],
        max_false_entailment=max_false_entailment,
        selection=selection,
        controls=open_controls(control, control_columns),
        truncate=truncate,
        checks=checks and not isinstance(label_order, Mapping),
    )
    workload.check_request(())
    from hans_eval.commands.mend.mending_job import MendingJob, mend_model  # loads torch

    job = MendingJob(
        model=os.fspath(model),
        loading=Loading(revision=revision, trust_remote_code=trust_remote_code),
        label_order=read_label_order(label_order),
        replay_source=keep,
        replay_options=replay_columns,
        material=material,
        schedule=schedule,
        workload=workload,
        workspace=workspace,
        checks=checks,
        restart=restart,
        progress=progress,
        notes=[notice] if notice else [],
    )
    with join_processes(distributed=True) as processes:
        evaluation = mend_model(job, processes, _card_and_record)
    return delivery.among(processes).deliver(Mending(evaluation))
