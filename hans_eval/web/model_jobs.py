"""What the Run tab asks of a model. This runs in a process of its own: see model_process.py."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from hans_decisions import decide
from hans_errors import HansError, HansWarning
from hans_eval.commands.check.check import check
from hans_eval.commands.probe.probe import probe
from hans_eval.commands.score.run_model import run
from hans_eval.commands.score.twin_report import in_words
from hans_eval.common.terminal import OnProgress
from hans_eval.data.catalogue.entries import suites
from hans_eval.measures.figures import percent
from hans_eval.models.model_options import ModelOptions
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.predictor import predict_all
from hans_eval.tables.raw_table import Content
from hans_eval.tables.write_rows import guarded_lines_in
from hans_eval.web.markup import TRAPS_FILE, Shown, message_html, shown_result, table_html
from hans_inputs import read_label_order, read_predictions
from hans_scoring import LABELS, Rule

MODEL_FIELDS = {"label_order": "The model's label order"}
MAX_PROBES = 600
_WHOLE_DOCUMENT = (
    "These take the whole document as the premise. The verdict takes the passages that are closest to a claim, and "
    "needs 50% for entailment."
)
_TRAP_COLUMNS = ("trap", "kind", "premise", "hypothesis", "p_entailment", "source")


def on_sample(model: str, order: str | None, progress: OnProgress, data: str, size: int) -> Shown:
    """A report says how it read long premises."""
    reading: dict[str, Any] = {"by_sentence": True} if data in suites()["grounding"] else {"truncate": True}
    report = run(model, data=data, sample=size, label_order=order, progress=progress, distributed=False, **reading)
    return shown_result(report, MODEL_FIELDS)


def _probabilities(model: str, order: str | None, document: str, claims: Sequence[str]) -> str:
    """Of each claim, with the whole document as its premise. Empty if that is too long for the model."""
    with open_predictor(model, ModelOptions(label_order=read_label_order(order))) as predictor:
        try:
            scores = read_predictions(predict_all(predictor.predict([(document, claim) for claim in claims])))
        except HansError:
            return ""
        decisions = decide(scores, predictor.order, Rule(), predictor.scores)
    assert decisions.order is not None and decisions.probabilities is not None
    columns = np.argsort(decisions.order)
    header = ["Claim", *(LABELS[decisions.order[column]].capitalize() for column in columns)]
    rows = (
        [claim, *(f"{percent(share)}%" for share in row[columns])]
        for claim, row in zip(claims, decisions.probabilities)
    )
    return f"<h2>The model's probabilities</h2><p>{_WHOLE_DOCUMENT}</p>{table_html(header, rows)}"


def on_pair(model: str, order: str | None, progress: OnProgress, document: str, answer: str, question: str) -> Shown:
    given = {"document": [document], "answer": [answer]} | ({"question": [question]} if question else {})
    result = check(model, given, label_order=order, progress=progress, distributed=False)
    preface = f"The model's outputs were read in the label order that you chose: {order}." if order else ""
    claims = [sentence["claim"] for sentence in result.rows[0]["sentences"]]
    probabilities = _probabilities(model, order, document, claims) if claims else ""
    return Shown(f"{shown_result(result, MODEL_FIELDS, preface).html}<div class='hans-report'>{probabilities}</div>")


def on_text(model: str, order: str | None, progress: OnProgress, text: str) -> Shown:
    pasted = Content("your text", text.encode(errors="replace"))  # a string could be a path on the server
    probes = probe(pasted, model=model, sample=MAX_PROBES, label_order=order, progress=progress)
    rows = []
    for trap in probes.fell_for:
        if trap.probabilities:
            score = trap.probabilities["entailment"]
            rows.append((in_words(trap.subcase), trap.subcase, trap.premise, trap.hypothesis, score, trap.source))
    traps = "".join(guarded_lines_in("csv", _TRAP_COLUMNS, (dict(zip(_TRAP_COLUMNS, row)) for row in rows)))
    html, files = shown_result(probes, MODEL_FIELDS)
    return Shown(html, {**files, TRAPS_FILE: traps} if rows else files)


_JOBS: dict[str, Callable[..., Shown]] = {job.__name__: job for job in (on_sample, on_pair, on_text)}


def serve() -> None:
    """Answer each line of JSON on stdin with lines of progress, and then with what to show."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # Ctrl-C in the app's terminal needs no traceback from here
    warnings.filterwarnings("ignore", category=HansWarning)  # they are in the reports
    replies = os.fdopen(os.dup(sys.stdout.fileno()), "w")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # so that no library prints among the replies

    def reply(**message: object) -> None:
        print(json.dumps(message), file=replies, flush=True)

    for request in map(json.loads, sys.stdin):
        job = _JOBS[request.pop("job")]
        try:
            shown = job(**request, progress=lambda done, total: reply(progress=[int(done), int(total)]))
        except HansError as error:
            shown = Shown(message_html(error.message, fields=MODEL_FIELDS))
        reply(shown=shown)
