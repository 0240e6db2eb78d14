"""What both tasks share: the pairs in an order that stays balanced under a limit, and the result keys."""

from hans_decisions import decide
from hans_errors import HansError
from hans_eval.data.pairs import Pair, PairSet
from hans_eval.data.sampling import balanced_order
from hans_eval.data.subcases import HANS_SUBCASES
from hans_inputs import read_predictions, read_references, read_subcases
from hans_scoring import Rule, breakdown

CELL_KEYS = HANS_SUBCASES.cell_keys


def in_balanced_order(data: PairSet) -> list[Pair]:
    if not data.grouping.heuristics:
        problem = "This task reports HANS's heuristics, so its pairs need HANS's subcases."
        raise HansError(problem, fix="Use `hans-eval run` for others.")
    return [data.pairs[row] for row in balanced_order(data.strata, data.gold).tolist()]


def accuracies(predictions: list[object], labels: list[str], subcases: list[str]) -> dict[str, float]:
    """The accuracy under every key that has pairs. Scores are in the order entailment, non-entailment."""
    decisions = decide(read_predictions(predictions), None, Rule(), "logits")
    return breakdown(decisions.two_way, read_references(labels), read_subcases(subcases))
