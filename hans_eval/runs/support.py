"""How well a document supports a sentence, and the verdict that a rule makes of that."""

from typing import NamedTuple

import numpy as np

from hans_decisions import Decisions, decide
from hans_eval.common.sentences import Span
from hans_inputs import SCORED, Predictions, read_predictions
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, Array, Rule

NO_SUPPORT = -1e30  # of a sentence without evidence, and of an answer without a sentence


class Checked(NamedTuple):
    """One sentence of an answer, with the sentences of the document that support it best."""

    sentence: list[Span]  # after any words that lead to its list
    support: float | None  # any score that rises with entailment. None if the model gave no answer.
    evidence: list[Span]


def decide_by_support(support: Array, rule: Rule) -> Decisions:
    """Support is the log-odds of entailment, or a score on the model's own scale that was turned to rise with it."""
    if rule.score_of is not None:
        scores = support if rule.score_of == ENTAILMENT else -support
        return decide(Predictions(np.full(len(scores), SCORED), scores[:, None]), None, rule)
    logits = np.column_stack([support, np.zeros(len(support))])
    decisions = decide(read_predictions(logits), (ENTAILMENT, NON_ENTAILMENT), rule, "logits")
    two_way = np.where(support == NO_SUPPORT, NON_ENTAILMENT, decisions.two_way).astype(np.int8)  # at any threshold
    return decisions._replace(two_way=two_way, classes=np.full_like(decisions.classes, -1))
