"""From a predictor to a `Run`: choose the pairs, resume what was saved, share out the rest, and save as it goes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from hans_errors import HansError, Message, RowError, quote
from hans_eval.analysis.intervals import margin_of_error
from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import sampler
from hans_eval.errors import check_whole_number
from hans_eval.models.function import FunctionModel
from hans_eval.models.predictor import Predictor, SawHans, TextPair, predict_all
from hans_eval.models.processes import ALONE, Processes
from hans_eval.predictions.guesses import label_order_guess
from hans_eval.predictions.journal import Journal
from hans_eval.predictions.replies import label_replies
from hans_eval.predictions.run import Answers, Reply, Run, Sample, Scoring
from hans_inputs import read_predictions
from hans_scoring import LABELS, Array, Rule

OnProgress: TypeAlias = Callable[[int, int], object]  # is given the pairs done and their total

_ROWS_TO_RECHECK = 30
# In pairs. A first round that is too small could stop on a lucky streak.
_FIRST_ROUND, _LATER_ROUNDS = 300, 150


@dataclass(frozen=True)
class Plan:
    """Which pairs a run predicts: all, a sample, or rounds until the interval is narrow enough."""

    sample: int | None = None
    margin: float | None = None
    seed: int = 0
    subcases: str | Sequence[str] | None = None

    def __post_init__(self) -> None:
        check_whole_number("The seed", self.seed, 0)
        if self.sample is not None and self.margin is not None:
            raise HansError("A sample size and a margin each decide how many pairs are run. Give one of them.")
        if self.sample is not None:
            check_whole_number("The sample size", self.sample, 1)
        if self.margin is not None and not (isinstance(self.margin, Real) and 0 < self.margin < 0.5):
            raise HansError(f"The margin is {quote(self.margin)}. Expected a fraction between 0 and 0.5, such as 0.01.")

    def groups(self, data: PairSet) -> tuple[str, ...]:
        """Empty for all."""
        chosen = () if self.subcases is None else data.grouping.select(self.subcases)
        return chosen if len(chosen) < len(data.grouping.groups) else ()

    def candidates(self, data: PairSet) -> Array:
        """The rows that it may come to."""
        groups = self.groups(data)
        return data.rows_of(groups) if self.sample is None else sampler(data, self.seed, groups)(self.sample)

    def rows(self, data: PairSet, is_correct: Callable[[Array], Array]) -> Array:
        """For a margin, a sample grows until overall accuracy is known well enough, or the pairs run out."""
        candidates = self.candidates(data)
        if self.margin is None:
            return candidates
        sample, size = sampler(data, self.seed, self.groups(data)), _FIRST_ROUND
        while True:
            rows = sample(size)
            if margin_of_error(is_correct(rows), data.strata[rows]) <= self.margin or len(rows) == len(candidates):
                return rows
            size = len(rows) + _LATER_ROUNDS


class PredictionLoop:
    def __init__(
        self,
        predictor: Predictor,
        data: PairSet,
        rule: Rule,
        processes: Processes = ALONE,
        journal: Journal | None = None,
    ) -> None:
        self._predictor, self._data, self._rule = predictor, data, rule
        self._processes, self._journal = processes, journal
        self.predictions: dict[int, Any] = {}
        self._too_long: list[int] | None = None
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

    def _answers(self, rows: Array, on_progress: OnProgress) -> Answers:
        wanted: list[int] = rows.tolist()
        missing = [row for row in wanted if row not in self.predictions]
        share = missing[self._processes.rank :: self._processes.size]
        new: dict[int, Any] = {}
        done = len(wanted) - len(missing)
        on_progress(done, len(wanted))
        if share:
            with closing(self._predictor.predict(self._texts(share))) as batches:
                for positions, predictions in batches:
                    batch_rows = [share[position] for position in positions]
                    self._decide(batch_rows, list(predictions))  # fail on the first batch, not after the last
                    if self._journal:
                        self._journal.append(batch_rows, predictions)
                    new.update(zip(batch_rows, predictions))
                    on_progress(done + len(new) * len(missing) // len(share), len(wanted))
        self._merge(new)
        return self._decide(wanted, [self.predictions[row] for row in wanted])

    def check_lengths(self, plan: Plan, truncate: bool = False) -> list[int]:
        """Before any prediction: the rows whose premises have to be cut, if that is allowed."""
        window, rows = self._predictor.window, plan.candidates(self._data).tolist()
        lengths = {rows[at]: length for at, length in window.overflows(self._texts(rows)).items()} if window else {}
        self._too_long = too_long = list(lengths)
        if not (window and too_long):
            return too_long
        model, where = self._predictor.system.model, f" of {self._data.origin.name}" if self._data.origin else ""
        if hopeless := window.overflows([("a", hypothesis) for _, hypothesis in self._texts(too_long)]):
            pair_id = self._data.pair_id(too_long[min(hopeless)])
            raise HansError(
                f"Even without its premise, {pair_id}{where} has more than the {window.tokens:,} tokens that {model} "
                "takes. Shorten its hypothesis, or any prompt."
            )
        if not truncate:
            raise HansError(
                f"{len(too_long):,} pair(s){where} have more than the {window.tokens:,} tokens that {model} takes "
                f"(first: {self._data.pair_id(too_long[0])}, with {lengths[too_long[0]]:,}).",
                fix="Shorten them, or give <truncate=True> to cut their premises.",
            )
        return too_long

    def run(self, plan: Plan, on_progress: OnProgress = lambda done, total: None) -> Run:
        data, groups = self._data, plan.groups(self._data)
        too_long = self.check_lengths(plan) if self._too_long is None else self._too_long
        rows = plan.rows(data, lambda rows: self._answers(rows, on_progress).decisions.two_way == data.gold[rows])
        sample = Sample(len(rows), plan.seed) if len(rows) < len(data.rows_of(groups)) else None
        answers, system = self._answers(rows, on_progress), self._predictor.system  # which can change while it predicts
        reading = answers.reading._replace(answers=self._predictor.answers)
        run = Run(system.model, data, rows, answers.decisions, answers.log_odds, self._rule, system, sample, reading)
        run = run._replace(chosen_groups=groups, truncated=int(np.isin(rows, too_long).sum()))
        may_be_hans = data.kind != "generated" and bool(data.grouping.heuristics) and not data.words
        warnings = [text for text in self._predictor.warnings if may_be_hans or not isinstance(text, SawHans)]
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
