"""From a predictor to a `Run`: choose the pairs, resume what was saved, share out the rest, and save as it goes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from hans_eval.analysis.intervals import margin_of_error
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import draw_order, stratified_sample
from hans_eval.errors import check_whole_number
from hans_eval.models.function import FunctionModel
from hans_eval.models.predictor import Predictor, SawHans, TextPair, predict_all
from hans_eval.models.processes import ALONE, Processes
from hans_eval.predictions.guesses import label_order_guess
from hans_eval.predictions.journal import Journal
from hans_eval.predictions.replies import label_replies
from hans_eval.predictions.run import Answers, Reply, Run, Sample, Scoring
from hans_scoring import LABELS, Array, HansError, Message, RowError, Rule, quote, read_predictions

_ROWS_TO_RECHECK = 30
# Per stratum. A first round that is too small could stop on a lucky streak.
_FIRST_ROUND, _LATER_ROUNDS = 10, 5


@dataclass(frozen=True)
class Plan:
    """Which pairs a run predicts: all, a sample, or rounds until the interval is narrow enough."""

    sample: int | None = None
    margin: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        check_whole_number("The seed", self.seed, 0)
        if self.sample is not None and self.margin is not None:
            raise HansError("A sample size and a margin each decide how many pairs are run. Give one of them.")
        if self.sample is not None:
            check_whole_number("The sample size", self.sample, 1)
        if self.margin is not None and not (isinstance(self.margin, Real) and 0 < self.margin < 0.5):
            raise HansError(f"The margin is {quote(self.margin)}. Expected a fraction between 0 and 0.5, such as 0.01.")

    def rows(self, strata: Array, is_correct: Callable[[Array], Array]) -> Array:
        """For a margin, a sample grows until overall accuracy is known well enough, or the pairs run out."""
        if self.margin is None:
            return np.arange(len(strata)) if self.sample is None else stratified_sample(strata, self.sample, self.seed)
        place, per_stratum = draw_order(strata, self.seed), _FIRST_ROUND
        while True:
            rows = np.flatnonzero(place < per_stratum)
            if margin_of_error(is_correct(rows), strata[rows]) <= self.margin or len(rows) == len(strata):
                return rows
            per_stratum += _LATER_ROUNDS


class PredictionLoop:
    def __init__(
        self,
        predictor: Predictor,
        data: PairSet,
        rule: Rule,
        processes: Processes = ALONE,
        journal: Journal | None = None,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> None:
        self._predictor, self._data, self._rule = predictor, data, rule
        self._processes, self._journal, self._on_progress = processes, journal, on_progress
        self.predictions: dict[int, Any] = {}
        self._merge(journal.load() if journal else {})
        if isinstance(predictor, FunctionModel):
            self._recheck_saved()

    def _merge(self, own: dict[int, Any]) -> None:
        for items in self._processes.gather(list(own.items())):
            self.predictions.update(items)

    def _texts(self, rows: list[int]) -> list[TextPair]:
        return [(pair.premise, pair.hypothesis) for pair in map(self._data.pairs.__getitem__, rows)]

    def _place(self, error: HansError, rows: list[int]) -> Message:
        if not isinstance(error, RowError):
            return error.message
        return error.problem.at(f"{self._predictor.system.model}, on {self._data.pair_id(rows[error.index])}")

    def _replies(self, predictions: list[Any]) -> list[Reply | None]:
        """None for a label that an unfinished run of format 1 saved without its reply."""
        return (
            [Reply(**value) if isinstance(value, dict) else None for value in predictions]
            if self._predictor.reader
            else []
        )

    def _decide(self, rows: list[int], predictions: list[Any]) -> Answers:
        if reader := self._predictor.reader:
            replies = self._replies(predictions)
            predictions = [LABELS[reader.read(reply)] if reply else saved for reply, saved in zip(replies, predictions)]
        try:
            return Answers.of(
                read_predictions(predictions), Scoring(self._predictor.order, self._rule, self._predictor.scores)
            )
        except RowError as error:
            raise HansError(self._place(error, rows)) from None

    def _recheck_saved(self) -> None:
        """For a function, whose name and code say too little about what it computes."""
        saved = sorted(self.predictions)
        rows = saved[:: max(1, len(saved) // _ROWS_TO_RECHECK)][:_ROWS_TO_RECHECK]
        if not rows or not self._journal:
            return
        now = self._decide(rows, predict_all(self._predictor.predict(self._texts(rows)))).decisions
        then = self._decide(rows, [self.predictions[row] for row in rows]).decisions
        scores = now.probabilities, then.probabilities
        moved = scores[0] is not None and scores[1] is not None and abs(scores[0] - scores[1]).max() > 0.01
        if moved or (now.top != then.top).any():
            self._journal.is_ours = False
            raise HansError(
                f"{self._journal.path} holds an unfinished run that this function does not reproduce, so it is "
                "from another model.",
                fix="Choose another output, or give <restart=True>.",
            )

    def _answers(self, rows: Array) -> Answers:
        wanted: list[int] = rows.tolist()
        missing = [row for row in wanted if row not in self.predictions]
        share = missing[self._processes.rank :: self._processes.size]
        new: dict[int, Any] = {}
        done = len(wanted) - len(missing)
        self._on_progress(done, len(wanted))
        if share:
            with closing(self._predictor.predict(self._texts(share))) as batches:
                for positions, predictions in batches:
                    batch_rows = [share[position] for position in positions]
                    self._decide(batch_rows, list(predictions))  # fail on the first batch, not after the last
                    if self._journal:
                        self._journal.append(batch_rows, predictions)
                    new.update(zip(batch_rows, predictions))
                    self._on_progress(done + len(new) * len(missing) // len(share), len(wanted))
        self._merge(new)
        return self._decide(wanted, [self.predictions[row] for row in wanted])

    def run(self, plan: Plan) -> Run:
        data = self._data
        rows = plan.rows(data.strata, lambda rows: self._answers(rows).decisions.two_way == data.gold[rows])
        sample = Sample(len(rows), plan.seed) if len(rows) < len(data) else None
        answers, system = self._answers(rows), self._predictor.system  # which can change while it predicts
        reading = answers.reading._replace(answers=self._predictor.answers)
        run = Run(system.model, data, rows, answers.decisions, answers.log_odds, self._rule, system, sample, reading)
        warnings = [
            text for text in self._predictor.warnings if not (isinstance(text, SawHans) and data.kind == "generated")
        ]
        warnings += [self._place(answers.doubt, rows.tolist())] if answers.doubt else []
        warnings += label_order_guess(run.decisions, run.gold)
        if plan.margin is not None and (reached := margin_of_error(run.correct, run.strata)) > plan.margin:
            warnings.append(
                f"All {len(rows):,} pairs give a margin of {reached:.4f}, not the {plan.margin:g} asked for."
            )
        if reader := self._predictor.reader:
            replies = self._replies([self.predictions[row] for row in rows.tolist()])
            warnings += label_replies(reader, list(filter(None, replies)))[1]
            system, reading = system._replace(pattern=reader.pattern or ""), reading._replace(scores="replies")
            run = run._replace(replies=tuple(replies), system=system, reading=reading)
        speedups = self._predictor.speedups
        return run._replace(warnings=tuple(warnings), speedups=None if speedups is None else tuple(speedups))
