"""All that a model is asked in one run."""

from collections.abc import Mapping
from dataclasses import dataclass

from hans_errors import HansError
from hans_eval.analysis.gates import check_gates_apply, with_control
from hans_eval.analysis.pair_selection import PairSelection
from hans_eval.data.pairs import PairSet
from hans_scoring import Rule, breakdown


@dataclass(frozen=True, kw_only=True)
class Workload:
    data: PairSet
    selection: PairSelection = PairSelection()
    controls: tuple[PairSet, ...] = ()  # of which every pair is run
    rule: Rule = Rule()
    truncate: bool = False
    chunk: bool = False
    checks: bool = False  # whether to test that the predictions' reading is plausible

    def __post_init__(self) -> None:
        if self.truncate and self.chunk:
            raise HansError("A long premise is either cut or read in windows.", fix="Give <truncate> or <chunk>.")

    def check_gates(self, gates: Mapping[str, float]) -> None:
        """Before any prediction, since a run can take hours."""
        rows = self.selection.candidates(self.data)
        gold = self.data.gold[rows]
        scored = breakdown(gold, gold, self.data.strata[rows], self.data.grouping.keys)
        on_control = breakdown(self.controls[0].gold, self.controls[0].gold) if self.controls else None
        check_gates_apply(gates, self.data.grouping.keys, with_control(scored, on_control))
