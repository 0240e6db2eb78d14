"""All that a model is asked in one run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hans_decisions import decide
from hans_errors import HansError
from hans_eval.data.pairs import PairSet
from hans_eval.measures.figures import check_group_names
from hans_eval.measures.gates import Gate, failed_gates
from hans_eval.measures.system_scores import score_system
from hans_eval.models.running.pair_selection import PairSelection
from hans_eval.runs.run import Run, Sample
from hans_inputs import read_predictions
from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT, Array, Rule


@dataclass(frozen=True, kw_only=True)
class Workload:
    data: PairSet
    selection: PairSelection = PairSelection()
    more_data: tuple[PairSet, ...] = ()  # which are sampled like the first
    controls: tuple[PairSet, ...] = ()  # of which every pair is run
    is_control: bool = False
    rule: Rule = Rule()
    max_false_entailment: float | None = None
    truncate: bool = False
    chunk: bool = False
    by_sentence: bool = False
    checks: bool = False  # whether to test that the predictions' reading is plausible

    def __post_init__(self) -> None:
        for data in self.sets:
            check_group_names(data)
        if [self.truncate, self.chunk, self.by_sentence].count(True) > 1:
            problem = "A long premise is either cut, read in windows or read by sentence."
            raise HansError(problem, fix="Give only one of <truncate>, <chunk> and <by_sentence>.")

    @property
    def sets(self) -> tuple[PairSet, ...]:
        return (self.data, *self.more_data, *self.controls)

    @property
    def scores_for(self) -> str | None:
        """An option that needs more of a model than its labels."""
        needs = {
            "threshold": self.rule.threshold is not None,
            "collapse": self.rule != Rule(),
            "max_false_entailment": self.max_false_entailment is not None,
        }
        return next((option for option, is_given in needs.items() if is_given), None)

    def on_each_set(self) -> Iterator[tuple[str, "Workload"]]:
        """Each with the ending that tells its saved predictions from the others'."""
        yield "", self
        # The main set has borne out the reading, so a low score on another is the model's own.
        further = replace(self, more_data=(), controls=(), checks=False, max_false_entailment=None)
        for number, data in enumerate(self.more_data, 2):
            yield f".set{number}", replace(further, data=data, selection=replace(self.selection, subcases=None))
        for number, data in enumerate(self.controls, 1):
            control = replace(further, data=data, selection=PairSelection(), is_control=True)
            yield f".control{number if number > 1 else ''}", control

    def sample_of(self, rows: Array) -> Sample | None:
        is_all = len(rows) == len(self.data.rows_of(self.selection.groups(self.data)))
        return None if is_all else Sample(len(rows), self.selection.seed)

    def _rehearsal(self, has_three_labels: bool) -> Run:
        """The run of a model that is always right."""
        rows = self.selection.candidates(self.data)
        order = (ENTAILMENT, NEUTRAL, CONTRADICTION) if has_three_labels else (ENTAILMENT, NON_ENTAILMENT)
        decisions = decide(read_predictions(np.eye(len(order))[self.data.gold[rows]]), order, Rule())
        run = Run("the run", self.data, rows, decisions, self.rule, is_control=self.is_control)
        return run._replace(sample=self.sample_of(rows), chosen_groups=self.selection.groups(self.data))

    def check_request(self, gates: Sequence[Gate], has_three_labels: bool = True) -> None:
        """Refuses a gate or a rate that no model could meet on these pairs, since a run can take hours."""
        if gates or self.max_false_entailment is not None:
            runs = [on_set._rehearsal(has_three_labels) for _, on_set in self.on_each_set()]
            failed_gates(score_system(runs, self.max_false_entailment), gates)
