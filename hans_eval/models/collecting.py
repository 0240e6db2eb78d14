"""Collect a model's predictions: resume what was saved, share out the rest, and save as it goes."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing
from typing import Any

from hans_eval.data.pairs import PairSet
from hans_eval.models.journal import Journal
from hans_eval.models.predictor import Predictor, TextPair, predict_all
from hans_eval.models.team import ALONE, Team
from hans_scoring import Array, Decisions, HansError, RowError, Rule, decide, read_predictions

_ROWS_TO_RECHECK = 30


class Collector:
    def __init__(
        self,
        predictor: Predictor,
        data: PairSet,
        rule: Rule,
        team: Team = ALONE,
        journal: Journal | None = None,
        on_progress: Callable[[int, int], object] = lambda done, total: None,
    ) -> None:
        self._predictor, self._data, self._rule = predictor, data, rule
        self._team, self._journal, self._on_progress = team, journal, on_progress
        self.predictions: dict[int, Any] = {}
        self._merge(journal.load() if journal else {})

    def _merge(self, own: dict[int, Any]) -> None:
        for items in self._team.gather(list(own.items())):
            self.predictions.update(items)

    def _texts(self, rows: list[int]) -> list[TextPair]:
        return [(pair.premise, pair.hypothesis) for pair in map(self._data.pairs.__getitem__, rows)]

    def _decide(self, rows: list[int], predictions: list[Any]) -> Decisions:
        try:
            return decide(read_predictions(predictions), self._predictor.order, self._rule)
        except RowError as error:
            name, pair_id = self._predictor.identity["model"], self._data.pair_id(rows[error.index])
            raise HansError(f"{name}, on {pair_id}: {error.problem}") from None

    def recheck_saved(self) -> None:
        """For a function, whose name and code say too little about what it computes."""
        saved = sorted(self.predictions)
        rows = saved[:: max(1, len(saved) // _ROWS_TO_RECHECK)][:_ROWS_TO_RECHECK]
        if not rows or not self._journal:
            return
        now = self._decide(rows, predict_all(self._predictor.predict(self._texts(rows))))
        then = self._decide(rows, [self.predictions[row] for row in rows])
        scores = now.probabilities, then.probabilities
        moved = scores[0] is not None and scores[1] is not None and abs(scores[0] - scores[1]).max() > 0.01
        if moved or (now.top != then.top).any():
            raise HansError(
                f"{self._journal.path} holds an unfinished run that this function does not reproduce, so it is "
                "from another model. Choose another output, or pass restart=True."
            )

    def decisions(self, rows: Array) -> Decisions:
        wanted: list[int] = rows.tolist()
        missing = [row for row in wanted if row not in self.predictions]
        share = missing[self._team.rank :: self._team.size]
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
