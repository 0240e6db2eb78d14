"""The shares of the verdicts, and the gates on them."""

from collections.abc import Mapping, Sequence

from hans_errors import HansError, quote
from hans_eval.grounding.verdicts import SUPPORTED, UNCONFIRMED, UNSUPPORTED
from hans_eval.measures.gates import Gate

ANSWERED = "answered"
_MORE_IS_BETTER = {SUPPORTED: True, UNSUPPORTED: False, ANSWERED: True}
_LEAST_ANSWERED = 0.95


def shares_of(counts: Mapping[str, int]) -> dict[str, float | None]:
    """The first two are of the answers that make a claim, and None if there are none."""
    claiming = sum(counts[verdict] for verdict in (SUPPORTED, UNSUPPORTED, UNCONFIRMED))
    shares = {verdict: counts[verdict] / claiming if claiming else None for verdict in (SUPPORTED, UNSUPPORTED)}
    return shares | {ANSWERED: claiming / sum(counts.values())}


def check_gates(gates: Sequence[Gate]) -> None:
    for gate in gates:
        if gate.key not in _MORE_IS_BETTER:
            problem = f"The gate's key {quote(gate.key)} is unknown, since these answers have no labels."
            raise HansError(
                problem, fix=f"The keys are {', '.join(_MORE_IS_BETTER)}, as in <fail_under=supported=0.9>."
            )
        gate.check_side(_MORE_IS_BETTER[gate.key])


def failed_share_gates(shares: Mapping[str, float | None], gates: Sequence[Gate]) -> list[str]:
    """To refuse every question must not pass."""
    check_gates(gates)
    answered = shares[ANSWERED] or 0
    has_too_few = answered < _LEAST_ANSWERED and all(gate.key != ANSWERED for gate in gates)
    failures = []
    for gate in gates:
        share = shares[gate.key]
        if share is None:
            failures.append(f"{gate.key} is unknown, since no answer makes a claim")
        elif has_too_few:
            failures.append(
                f"{gate.key} does not count, since only {answered:.1%} of the answers make a claim. "
                f"To allow under {_LEAST_ANSWERED:.0%}, give {ANSWERED} a gate of its own"
            )
        else:
            failures += gate.failures(share)
    return failures
