"""What was found about an answer's claims, and the verdict that a threshold makes of that."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from hans_decisions import Decisions, decide
from hans_eval.grounding.claims import Skipped
from hans_inputs import SCORED, Predictions, read_predictions
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, Array, Rule

SUPPORTED, UNSUPPORTED, UNCONFIRMED = "supported", "unsupported", "unconfirmed"
NO_CLAIM, NO_ANSWER = "no claim", "no answer"
VERDICTS = (SUPPORTED, UNSUPPORTED, UNCONFIRMED, NO_CLAIM, NO_ANSWER)
EMPTY_DOCUMENT, NO_VERDICT = "The document is empty.", "The model gave no verdict."
# Beyond every threshold: of a claim that nothing can support, and of an answer that needs no support.
NO_SUPPORT, FULL_SUPPORT = -1e30, 1e30


class Finding(NamedTuple):
    """About one claim. No threshold has a part in it, so that it can be saved."""

    text: str  # as the answer has it
    claim: str  # as the model got it
    support: float | None  # any score that rises with entailment. None if the model gave no verdict.
    is_scored: bool  # unlike a bare yes or no
    evidence: list[str]  # the parts of the passage that supports it best
    closest: list[str]  # those of the passage that is most like it
    new_words: list[str]
    is_accused: bool  # so that it is unsupported, and not only unconfirmed, where its support falls short
    reason: str  # for that verdict

    def verdict(self, is_supported: bool) -> str:
        if is_supported:
            return SUPPORTED
        return UNSUPPORTED if self.is_accused else UNCONFIRMED


class Findings(NamedTuple):
    """About one answer."""

    claims: Sequence[Finding]
    skipped: Sequence[Skipped]
    tokens: Sequence[int] = ()  # read and written, by a server's count

    @classmethod
    def of(cls, saved: Sequence[Any]) -> "Findings":
        claims, skipped, tokens = saved
        return cls([Finding(*claim) for claim in claims], [Skipped(*part) for part in skipped], tokens)

    @property
    def support(self) -> float:
        """That of its weakest claim. NaN if a claim got no verdict, and no other settles it."""
        if not self.claims:
            return FULL_SUPPORT if self.skipped else NO_SUPPORT
        scores = [np.nan if claim.support is None else claim.support for claim in self.claims]
        return NO_SUPPORT if NO_SUPPORT in scores else float(np.min(scores))

    @property
    def lacks_a_verdict(self) -> bool:
        return any(claim.support is None for claim in self.claims) and self.support != NO_SUPPORT

    @property
    def is_scored(self) -> bool:
        return all(claim.is_scored for claim in self.claims)


def decide_by_support(support: Array, rule: Rule) -> Decisions:
    """Support is the log-odds of entailment, or a score on the model's own scale that was turned to rise with it."""
    if rule.score_of is not None:
        scores = support if rule.score_of == ENTAILMENT else -support
        return decide(Predictions(np.full(len(scores), SCORED), scores[:, None]), None, rule)
    logits = np.column_stack([support, np.zeros(len(support))])
    decisions = decide(read_predictions(logits), (ENTAILMENT, NON_ENTAILMENT), rule, "logits")
    two_way = np.where(support == NO_SUPPORT, NON_ENTAILMENT, decisions.two_way).astype(np.int8)  # at any threshold
    return decisions._replace(two_way=two_way, classes=np.full_like(decisions.classes, -1))
