"""Go through the answers, a window at a time: resume what was saved, share out the rest, and save as it goes."""

from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any

import numpy as np

from hans_errors import HansError
from hans_eval.commands.check.answer_files import GivenAnswers
from hans_eval.common.terminal import OnProgress
from hans_eval.data.answers import Answer
from hans_eval.grounding.verdicts import Findings
from hans_eval.models.long_inputs.by_sentence import BySentence
from hans_eval.models.predictor import predict_all
from hans_eval.models.running.processes import Processes
from hans_eval.runs.journal import Journal, Place

_WINDOW = 1000  # answers
_ANSWERS_TO_RECHECK = 30


class CheckLoop:
    def __init__(self, reader: BySentence, journal: Journal | None, processes: Processes, needs_scores: bool) -> None:
        self._reader = reader
        self._journal = journal
        self._processes = processes
        self._needs_scores = needs_scores
        self._is_confirmed = reader.is_identified
        self._places: dict[int, list[Place]] = defaultdict(list)  # by window
        self._done = 0
        for place, rows in journal.rows_by_place() if journal else ():
            self._places[min(rows) // _WINDOW].append(place)
            self._done += len(rows)

    def _merged(self, found: dict[int, Any]) -> dict[int, Any]:
        return {row: findings for items in self._processes.gather(list(found.items())) for row, findings in items}

    def _refuse_another_function(self, answers: dict[int, Answer], saved: dict[int, Any]) -> None:
        """A function's name and code say too little about what it computes."""
        assert self._journal is not None
        rows = sorted(saved)[:: max(1, len(saved) // _ANSWERS_TO_RECHECK)][:_ANSWERS_TO_RECHECK]
        now = [found.support for found in predict_all(self._reader.predict([answers[row] for row in rows]))]
        if not np.allclose(now, [Findings.of(saved[row]).support for row in rows], atol=0.05):
            self._journal.is_ours = False
            problem = f"{self._journal.path} holds an unfinished check that this function does not reproduce."
            raise HansError(problem, fix="Finish that one, choose another output, or give <restart=True>.")
        self._is_confirmed = True

    def _saved(self, window: int, answers: dict[int, Answer]) -> dict[int, Any]:
        loaded = self._journal.load_from(self._places.pop(window, ())) if self._journal else {}
        saved = self._reader.go_on_from(self._merged(loaded))
        if saved and not self._is_confirmed:
            self._refuse_another_function(answers, saved)
        return saved

    def _new(self, answers: dict[int, Answer]) -> Generator[dict[int, Findings], None, None]:
        share = list(answers)[self._processes.rank :: self._processes.size]
        with closing(self._reader.predict([answers[row] for row in share])) as batches:
            for positions, findings in batches:
                rows = [share[position] for position in positions]
                if self._journal:
                    self._journal.append(rows, findings)
                if self._needs_scores:  # a server without them should not be paid for the rest
                    self._reader.refuse_unscored(findings, "threshold")
                yield dict(zip(rows, findings))

    def windows(self, given: GivenAnswers, on_progress: OnProgress) -> Iterator[tuple[Sequence[Any], list[Findings]]]:
        """The ids and the findings, in the data's order."""
        if self._done:
            self._processes.notify(f"Resuming: {min(self._done, given.n):,} answers were checked.")
        on_progress(min(self._done, given.n), given.n)
        remaining = iter(given)
        unanswered = 0
        for window, rows in enumerate(iter(lambda: list(islice(remaining, _WINDOW)), [])):
            answers = {row: answer for row, (_, answer) in enumerate(rows, window * _WINDOW)}
            saved = self._saved(window, answers)
            new: dict[int, Any] = {}
            with closing(self._new({row: answers[row] for row in answers if row not in saved})) as batches:
                for batch in batches:
                    new |= batch
                    self._done += len(batch) * self._processes.size
                    on_progress(min(self._done, given.n), given.n)
            everything = saved | self._merged(new)
            findings = [Findings.of(everything[row]) for row in answers]
            if self._needs_scores:
                self._reader.refuse_unscored(findings, "threshold")
            unanswered += sum(found.lacks_a_verdict for found in findings)
            yield [answer_id for answer_id, _ in rows], findings
        self._reader.refuse_unanswered(unanswered, given.n)
