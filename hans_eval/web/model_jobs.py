"""What the Run tab asks of a model. This runs in a process of its own: see model_process.py."""

import json
import os
import signal
import sys
import warnings
from collections.abc import Callable
from typing import Any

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
_TRAP_COLUMNS = ("trap", "kind", "premise", "hypothesis", "p_entailment", "source")


def on_sample(model: str, order: str | None, progress: OnProgress, data: str, size: int) -> Shown:
    """A report says how it read long premises."""
    reading: dict[str, Any] = {"by_sentence": True} if data in suites()["grounding"] else {"truncate": True}
    report = run(model, data=data, sample=size, label_order=order, progress=progress, distributed=False, **reading)
    return shown_result(report, MODEL_FIELDS)


def _all_labels(model: str, order: str | None, pair: tuple[str, str]) -> str:
    with open_predictor(model, ModelOptions(label_order=read_label_order(order))) as predictor:
        scores = read_predictions(predict_all(predictor.predict([pair])))
        decisions = decide(scores, predictor.order, Rule(), predictor.scores)
    assert decisions.order is not None and decisions.probabilities is not None
    ranked = sorted(zip(decisions.probabilities[0].tolist(), decisions.order), key=lambda item: -item[0])
    table = table_html(["Label", "Probability"], ([LABELS[label], f"{percent(share)}%"] for share, label in ranked))
    says = "In the label order that you chose, the model says" if order else "The model says"
    return f"<p class='hans-total'>{says}: {LABELS[ranked[0][1]]}</p>{table}"


def on_pair(model: str, order: str | None, progress: OnProgress, document: str, answer: str) -> Shown:
    """Where the model read just these two texts, its other labels are shown too."""
    result = check(model, document, answer, label_order=order, progress=progress, distributed=False)
    read = [(sentence["evidence"], sentence["text"]) for sentence in result.rows[0]["sentences"]]
    labels = _all_labels(model, order, (document, answer)) if read == [(document, answer)] else ""
    return Shown(labels + shown_result(result, MODEL_FIELDS).html)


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
