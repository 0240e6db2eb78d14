"""From a predictor to a `Run` on one set: resume what was saved, share out the rest, and save as it goes."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from hans_decisions import Decisions, Scoring
from hans_doubts import Evidence, refuse_ambiguous, refuse_doubts
from hans_errors import HansError, Message, RowError
from hans_eval.common.errors import counted
from hans_eval.common.terminal import OnProgress
from hans_eval.measures.intervals import margin_of_error
from hans_eval.models.long_inputs.chunking import predict_in_windows
from hans_eval.models.predictor import Batches, Predictor, TextPair, check_has_questions, predict_all
from hans_eval.models.running.processes import Processes
from hans_eval.models.running.workload import Workload
from hans_eval.runs.journal import WINDOW_ORDER, Journal
from hans_eval.runs.run import Reading, Run
from hans_inputs import format_order
from hans_scoring import ENTAILMENT, LABELS, Array

_ROWS_TO_RECHECK = 30
_LONG_PREMISE = 100  # words
_FEWEST_LONG_PREMISES, _RARELY = 10, 0.2


def _about_long_premises(run: Run) -> list[str]:
    """Models that were trained on sentences often reject whatever follows a document."""
    if run.data.is_built_in:
        return []
    is_long = np.array([run.data.pairs[row].premise.count(" ") >= _LONG_PREMISE for row in run.rows.tolist()])
    accepted = run.correct[is_long & (run.gold == ENTAILMENT)]
    if len(accepted) < _FEWEST_LONG_PREMISES or accepted.mean() >= _RARELY:
        return []
    problem = f"The model accepts only {accepted.sum():,} of the {len(accepted):,} entailed pairs with a long premise."
    return [Message(problem, "<by_sentence=True> gives it short passages instead.")]


class PredictionLoop:
    def __init__(self, predictor: Predictor, workload: Workload, processes: Processes) -> None:
        """Refuses pairs that are too long, before any prediction."""
        self._predictor = predictor
        self._workload = workload
        self._data = workload.data
        self.set_name = workload.data.heading
        self._processes = processes
        check_has_questions(predictor, self.set_name, bool(self._data.questions))
        self._long_rows = self._check_lengths()
        self.identity = {**predictor.identity, "data": self._data.tag, **predictor.setup}
        if more := predictor.more_of(self._data):
            self.identity["set of questions or passages"] = more
        self._is_chunked = workload.chunk and bool(self._long_rows)
        if self._is_chunked:
            self.identity["reading of long premises"] = "in windows"
            # What the outputs mean decides the window that is kept. Other rows are saved unread.
            if (score_of := workload.rule.score_of) is not None:
                self.identity["scores"] = LABELS[score_of]
            if predictor.order:
                self.identity[WINDOW_ORDER] = format_order(predictor.order)
        self.journal: Journal | None = None
        self.predictions: dict[int, Any] = {}

    def resume(self, journal: Journal | None) -> None:
        self.journal = journal
        self._merge(journal.load() if journal else {})
        self.predictions = self._predictor.go_on_from(self.predictions)
        if not self._predictor.is_identified:
            self._recheck(sorted(self.predictions), "this function does not reproduce, so it is from another model")
        elif journal and WINDOW_ORDER in journal.unconfirmed:
            in_windows = [row for row in self._long_rows if row in self.predictions]
            self._recheck(in_windows, "kept other windows, so it has a different label order")

    def _merge(self, new_predictions: dict[int, Any]) -> None:
        for items in self._processes.gather(list(new_predictions.items())):
            self.predictions.update(items)

    def _texts(self, rows: list[int]) -> list[TextPair]:
        return self._predictor.inputs(self._data, rows)

    def _place(self, error: RowError, rows: list[int]) -> Message:
        return error.problem.at(f"{self._predictor.system.model}, on {self._data.pair_id(rows[error.index])}")

    def _decide(self, rows: list[int], predictions: list[Any]) -> Decisions:
        option = self._workload.scores_for
        if option:
            self._predictor.check_gives_scores(option)
        try:
            decisions = self._predictor.decide(predictions, self._workload.rule)
        except RowError as error:
            raise HansError(self._place(error, rows)) from None
        refuse_ambiguous(decisions, self._evidence(rows))
        if self._workload.max_false_entailment is not None and decisions.log_odds is None:
            problem = (
                f"A threshold needs probabilities or logits, and {self._predictor.system.model} gives {decisions.kind}."
            )
            raise HansError(problem, fix="Give its scores, or leave out <max_false_entailment>.")
        return decisions

    def _evidence(self, rows: Array | list[int]) -> Evidence:
        data = self._data
        return Evidence(data.gold[rows], data.vocabulary.convention, on_hans=bool(data.grouping.heuristics))

    def _refuse_doubts(self, decisions: Decisions, rows: Array) -> None:
        """Label names that come straight from the model leave nothing to misread."""
        is_typed = decisions.log_odds is not None and not self._predictor.order_is_stored
        if decisions.by_convention or decisions.classes.max() >= 0 or is_typed:
            scoring = Scoring(checks=self._workload.checks, order_is_stored=self._predictor.order_is_stored)
            refuse_doubts(decisions, self._evidence(rows), scoring)

    def _predict(self, pairs: Sequence[TextPair], is_chunked: bool) -> Batches:
        if is_chunked:
            return predict_in_windows(self._predictor, self._workload.rule, pairs)
        return self._predictor.predict(pairs)

    def _recheck(self, saved: list[int], if_changed: str) -> None:
        """Predict some of these rows again, where the file alone does not show that they are this run's."""
        rows = saved[:: max(1, len(saved) // _ROWS_TO_RECHECK)][:_ROWS_TO_RECHECK]
        if not rows or not self.journal:
            return
        now = self._decide(rows, predict_all(self._predict(self._texts(rows), self._is_chunked)))
        then = self._decide(rows, [self.predictions[row] for row in rows])
        has_changed = (now.top != then.top).any()
        if now.probabilities is not None and then.probabilities is not None:
            has_changed |= abs(now.probabilities - then.probabilities).max() > 0.01
        if has_changed:
            self.journal.is_ours = False
            problem = f"{self.journal.path} holds an unfinished run that {if_changed}."
            raise HansError(problem, fix="Finish that run, choose another output, or give <restart=True>.")

    @property
    def known_rows(self) -> list[int]:
        """The rows that will be run, whatever the answers are."""
        selection = self._workload.selection
        return [] if selection.margin else selection.candidates(self._data).tolist()

    def predict_with(self, wanted: Mapping["PredictionLoop", Sequence[int]], on_progress: OnProgress) -> None:
        """Predict the rows that these loops still lack in one pool, since few pairs of one set have the same length."""
        total = sum(map(len, wanted.values()))
        missing = [(loop, row) for loop, rows in wanted.items() for row in rows if row not in loop.predictions]
        share = missing[self._processes.rank :: self._processes.size]
        new: dict[PredictionLoop, dict[int, Any]] = {loop: {} for loop in wanted}
        done = total - len(missing)
        on_progress(done, total)
        if share:
            is_chunked = any(loop._is_chunked for loop in wanted)
            with closing(self._predict([loop._texts([row])[0] for loop, row in share], is_chunked)) as batches:
                for positions, predictions in batches:
                    batch: dict[PredictionLoop, dict[int, Any]] = {}
                    for position, prediction in zip(positions, predictions):
                        loop, row = share[position]
                        batch.setdefault(loop, {})[row] = prediction
                    for loop, by_row in batch.items():
                        loop._save(by_row)
                        new[loop] |= by_row
                    on_progress(done + sum(map(len, new.values())) * len(missing) // len(share), total)
        for loop, by_row in new.items():
            loop._merge(by_row)

    def _save(self, batch: Mapping[int, Any]) -> None:
        rows, predictions = list(batch), list(batch.values())
        self._decide(rows, predictions)  # fail on the first batch, not after the last
        if self.journal:
            self.journal.append(rows, predictions)

    def _answers(self, rows: Array, on_progress: OnProgress) -> Decisions:
        wanted: list[int] = rows.tolist()
        self.predict_with({self: wanted}, on_progress)
        return self._decide(wanted, [self.predictions[row] for row in wanted])

    def _check_lengths(self) -> list[int]:
        """The rows whose premises have to be cut or divided, if that is allowed."""
        remedy = None
        if self._workload.truncate:
            remedy = "truncate"
        elif self._workload.chunk:
            remedy = "chunk"
        window = self._predictor.window
        model = self._predictor.system.model
        if window is None:
            if remedy:
                problem = f"The option {remedy} does not apply to {model}, whose limit is unknown."
                raise HansError(problem, fix=f"Leave out <{remedy}>.")
            return []
        rows = self._workload.selection.candidates(self._data).tolist()
        lengths = {rows[at]: length for at, length in window.overflows(self._texts(rows)).items()}
        too_long = list(lengths)
        where = f" of {self._data.origin.name}" if self._data.origin else ""
        limit = f"more than the {window.tokens:,} tokens that {model} takes"
        if hopeless := window.long_hypotheses(self._texts(too_long)):
            problem = f"Even without its premise, {self._data.pair_id(too_long[min(hopeless)])}{where} has {limit}."
            raise HansError(problem, fix="Shorten its hypothesis, or any prompt.")
        if too_long and not remedy:
            first = f"{self._data.pair_id(too_long[0])}, with {lengths[too_long[0]]:,}"
            problem = f"{counted(len(too_long), f'pair{where} has', f'pairs{where} have')} {limit} (first: {first})."
            fix = (
                "In `run` or `probe`, give <by_sentence=True> to pick the evidence, or <chunk=True> to read all. "
                "In `run` or `mend`, <truncate=True> cuts them."
            )
            raise HansError(problem, fix=fix)
        return too_long

    def _warnings(self, run: Run) -> list[str]:
        data = self._data
        warnings = list(self._predictor.warnings)
        if run.is_training_data and data.grouping.heuristics:
            problem = f"The card of {run.system.model} lists HANS as training data."
            warnings.append(Message(problem, "For pairs it has not seen, give <data=generated>."))
        if not self._workload.by_sentence:
            warnings += _about_long_premises(run)
        asked = self._workload.selection.margin
        if asked is not None and (reached := margin_of_error(run.correct, data, run.rows)) > asked:
            warnings.append(f"All {len(run.rows):,} pairs give a margin of {reached:.4f}, not the {asked:g} asked for.")
        return warnings

    def run(self, on_progress: OnProgress) -> Run:
        data = self._data
        predictor = self._predictor
        selection = self._workload.selection
        groups = selection.groups(data)
        rate = self._workload.max_false_entailment
        rows = selection.rows(data, lambda rows: self._answers(rows, on_progress).two_way == data.gold[rows], rate)
        decisions = self._answers(rows, on_progress)
        self._refuse_doubts(decisions, rows)
        too_long = int(np.isin(rows, self._long_rows).sum())
        run = Run(
            name=predictor.system.model,
            data=data,
            rows=rows,
            decisions=decisions,
            rule=self._workload.rule,
            system=predictor.system,
            sample=self._workload.sample_of(rows),
            is_training_data=not set(data.card_names).isdisjoint(predictor.training_data),
            is_control=self._workload.is_control,
            reading=Reading.of(decisions, self._workload.rule)._replace(answers=predictor.answers),
            speedups=None if predictor.speedups is None else tuple(predictor.speedups),
            versions=predictor.versions,
            chosen_groups=groups,
            truncated=0 if self._is_chunked else too_long,
            chunked=too_long if self._is_chunked else 0,
        )
        run = run._replace(warnings=tuple(self._warnings(run)))
        return predictor.completed(run, [self.predictions[row] for row in rows.tolist()])
