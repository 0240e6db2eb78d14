"""`mend`: from a classifier to a mended one, and a `Mending` that says what changed."""

from __future__ import annotations

import os
from collections.abc import Iterable
from typing import Any

from hans_errors import HansError
from hans_eval.api.result import Result, with_warnings
from hans_eval.api.run import open_control
from hans_eval.api.score import Report
from hans_eval.data.generator.recipe import select_subcases
from hans_eval.data.generator.words import read_words
from hans_eval.data.sources import Data, open_with_fallback
from hans_eval.errors import require_extra
from hans_eval.mending.proof import Outcome
from hans_eval.mending.schedule import Schedule
from hans_eval.mending.workspace import Workspace
from hans_eval.models.prediction_loop import Plan
from hans_eval.models.predictor import Loading
from hans_eval.models.processes import join_processes
from hans_eval.render.document import Document
from hans_eval.render.mending import mending_document, mending_json, mending_rows, model_card
from hans_eval.storage import StrPath
from hans_inputs import LabelOrder, read_label_order


class Mending(Result):
    """What mending a model gained and cost. Made by `hans_eval.mend`.

    Attributes:
        before, after: each model's `Report`, whose `control` is the one on ordinary pairs if those have labels.
        differences: a `Difference` for each result key, as after minus before.
        seen, held_out: with `hold_out`, the `Difference` over the subcases that were trained on, and over the others.
        worse_subcases: all that lost accuracy, the largest loss first.
        agreement: the share of the unseen ordinary pairs that keep their top label.
    """

    def __init__(self, outcome: Outcome) -> None:
        self._proof = proof = outcome.proof
        self.before = Report([outcome.before], proof.contrast.baseline)
        self.after = Report([outcome.after], proof.contrast.candidate)
        self.differences, self.worse_subcases = dict(proof.contrast.differences), proof.worse_subcases
        self.seen, self.held_out = (
            part.difference if part else None for part in map(proof.parts.get, ("seen", "held_out"))
        )
        self.agreement, self.signature, self.warnings = proof.agreement.rate, str(proof.signature), list(proof.warnings)

    def __repr__(self) -> str:
        was, now = (side.metrics["accuracy"] for side in (self.before, self.after))
        return f"<Mending of {self.before.name!r}: accuracy {was:.5f} to {now:.5f}>"

    def _json(self, details: bool) -> dict[str, Any]:
        return mending_json(self._proof)

    def _document(self, details: bool) -> Document:
        return mending_document(self._proof, details)

    def _rows(self, details: bool) -> list[dict[str, Any]]:
        return mending_rows(self._proof)


def mend(
    model: StrPath,
    *,
    keep: Any,
    output: StrPath,
    control: Data | None = None,
    hold_out: str | Iterable[str] = (),
    words: StrPath | None = None,
    seed: int = 0,
    steps: int = Schedule.steps,
    learning_rate: float = Schedule.learning_rate,
    data: Data | None = None,
    sample: int | None = None,
    truncate: bool = False,
    restart: bool = False,
    label_order: LabelOrder | None = None,
    revision: str | None = None,
    trust_remote_code: bool = False,
    progress: bool = True,
) -> Mending:
    """Fine-tune a classifier on generated pairs, save it, and score it before and after.

    If it stops, the same call goes on from what was saved. Under a launcher, every process must make the call.

    Args:
        model: a sequence classifier's Hub name or folder.
        keep: ordinary pairs, on which the model is held to its own predictions. They need no labels.
        output: the folder for the new model.
        control: ordinary, labelled pairs that show the cost. The default is a held-out part of `keep`.
        hold_out: subcases or heuristics that are not trained on, and are reported apart.
        words: a TOML file with your own nouns and verbs for the generated pairs.
        seed: picks the training pairs, their order and the sample.
        steps, learning_rate: how long and how hard to train.
        data, sample, truncate: the pairs of the proof, as in `run`. The default is all official pairs.
        restart: discard an unfinished mending instead of resuming it.
        label_order, revision, trust_remote_code: as in `run`.
        progress: whether to show progress bars.
    """
    require_extra("models", "Mending a model", "accelerate")
    if not isinstance(model, (str, os.PathLike)):
        raise HansError(f"The model is a {type(model).__name__}. Give a name, or a folder from save_pretrained.")
    schedule, plan, workspace = (
        Schedule(steps, learning_rate),
        Plan(sample, seed=seed),
        Workspace(output, os.fspath(model)),
    )
    held_out, word_list = sorted(select_subcases(hold_out or ())), None if words is None else read_words(words)
    pairs, notice = open_with_fallback(data)
    if not pairs.grouping.heuristics:
        raise HansError("The data have no HANS subcases to prove anything on.", fix="Give such pairs as <control>.")
    control_set = None if control is None else open_control(control)
    from hans_eval.mending.job import Request, mend_model

    request = Request(
        model=os.fspath(model),
        loading=Loading(revision=revision, trust_remote_code=trust_remote_code),
        label_order=read_label_order(label_order),
        keep=keep,
        data=pairs,
        control=control_set,
        held_out=held_out,
        words=word_list,
        schedule=schedule,
        plan=plan,
        truncate=truncate,
        restart=restart,
        progress=progress,
        notes=[notice] if notice else [],
    )
    with join_processes(distributed=True) as processes:
        outcome = mend_model(
            request, workspace, processes, lambda done: (model_card(done.proof), Mending(done).to_dict())
        )
    return with_warnings(Mending(outcome))
