"""Go through the answers: resume what was saved, share out the rest, and save as it goes."""

from collections.abc import Sequence
from contextlib import closing
from typing import Any

import numpy as np

from hans_errors import HansError
from hans_eval.common.terminal import OnProgress
from hans_eval.data.answers import Answer
from hans_eval.grounding.verdicts import Findings
from hans_eval.models.long_inputs.by_sentence import BySentence
from hans_eval.models.predictor import predict_all
from hans_eval.models.running.processes import Processes
from hans_eval.runs.journal import Journal

_ANSWERS_TO_RECHECK = 30


def _refuse_another_function(
    reader: BySentence, answers: Sequence[Answer], saved: dict[int, Any], journal: Journal
) -> None:
    """A function's name and code say too little about what it computes."""
    rows = sorted(saved)[:: max(1, len(saved) // _ANSWERS_TO_RECHECK)][:_ANSWERS_TO_RECHECK]
    now = predict_all(reader.predict([answers[row] for row in rows]))
    then = [Findings.of(saved[row]) for row in rows]
    if not np.allclose([found.support for found in now], [found.support for found in then], atol=0.05):
        journal.is_ours = False
        problem = f"{journal.path} holds an unfinished check that this function does not reproduce."
        raise HansError(problem, fix="Finish that one, choose another output, or give <restart=True>.")


def _merged(found: dict[int, Any], processes: Processes) -> dict[int, Any]:
    return {row: findings for items in processes.gather(list(found.items())) for row, findings in items}


def findings_of(
    reader: BySentence,
    answers: Sequence[Answer],
    journal: Journal | None,
    processes: Processes,
    on_progress: OnProgress,
    needs_scores: bool,
) -> list[Findings]:
    saved = reader.go_on_from(_merged(journal.load() if journal else {}, processes))
    if saved and journal and not reader.is_identified:
        _refuse_another_function(reader, answers, saved, journal)
    if saved:
        processes.notify(f"Resuming: {len(saved):,} answers were checked.")
    missing = [row for row in range(len(answers)) if row not in saved]
    share = missing[processes.rank :: processes.size]
    new: dict[int, Any] = {}
    on_progress(len(saved), len(answers))
    with closing(reader.predict([answers[row] for row in share])) as batches:
        for positions, found in batches:
            rows = [share[position] for position in positions]
            if journal:
                journal.append(rows, found)
            if needs_scores:  # a server without them should not be paid for the rest
                reader.refuse_unscored(found, "threshold")
            new.update(zip(rows, found))
            on_progress(len(saved) + len(new) * len(missing) // len(share), len(answers))
    everything = saved | _merged(new, processes)
    findings = [Findings.of(everything[row]) for row in range(len(answers))]
    if needs_scores:
        reader.refuse_unscored(findings, "threshold")
    reader.refuse_unanswered(findings)
    return findings
