"""The true share of supported answers, from labels that were drawn at random within each of a checker's verdicts."""

import math
from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import islice
from typing import NamedTuple

from hans_eval.measures.intervals import Z_95, Estimate

LEAST_OF_A_VERDICT = 2
MOST_WITHOUT_LABELS = Fraction(5, 100)  # of the answers may have a verdict that no labelled answer has


class Stratum(NamedTuple):
    """The answers that have one verdict."""

    size: int
    labelled: int
    supported: float  # of the labelled ones. A forecast has fractions.


def share_without_labels(strata: Sequence[Stratum]) -> Fraction:
    return Fraction(sum(size for size, labelled, _ in strata if not labelled), sum(size for size, _, _ in strata))


def true_rate(strata: Sequence[Stratum]) -> Estimate:
    """Agresti and Coull's interval, on an effective number of labels as in Korn and Graubard (1998).

    Half counts keep a verdict whose labels all agree from claiming that it has no variance.
    """
    known = [stratum for stratum in strata if stratum.labelled]
    total = sum(stratum.size for stratum in known)
    value = float(sum(Fraction(size * supported) / labelled for size, labelled, supported in known) / total)
    smoothed = variance = 0.0
    for size, labelled, supported in known:
        weight, share = size / total, (supported + 0.5) / (labelled + 1)
        smoothed += weight * share
        variance += weight**2 * (1 - labelled / size) * share * (1 - share) / max(labelled - 1, 1)
    added = Z_95**2 * variance / (smoothed * (1 - smoothed))  # z² over the effective number of labels
    center = (value + added / 2) / (1 + added)
    half_width = math.sqrt(center * (1 - center) * added / (1 + added))
    low, high = max(0.0, center - half_width), min(1.0, center + half_width)
    unknown = float(share_without_labels(strata))
    return Estimate(value, ((1 - unknown) * low, (1 - unknown) * high + unknown))


def _order_of_draws(sizes: Sequence[int], drawn: Sequence[int]) -> Iterator[int]:
    """The stratum of each further answer: two of each, and then in proportion, as Sainte-Laguë shares out seats."""
    counts = list(drawn)

    def priority(at: int) -> tuple[int, float]:
        beyond_least = counts[at] - LEAST_OF_A_VERDICT
        return max(0, -beyond_least), sizes[at] / (2 * max(0, beyond_least) + 1)

    while with_more := [at for at, size in enumerate(sizes) if counts[at] < size]:
        at = max(with_more, key=priority)
        counts[at] += 1
        yield at


def further_draws(sizes: Sequence[int], drawn: Sequence[int], total: int) -> list[int]:
    """How many more of each stratum make that total, or exhaust the answers."""
    chosen = list(islice(_order_of_draws(sizes, drawn), max(0, total - sum(drawn))))
    return [chosen.count(at) for at in range(len(sizes))]


def labels_to_halve(strata: Sequence[Stratum]) -> int:
    """How many more labels would halve the interval, if they said what the present ones do."""
    present = true_rate(strata)
    shares = [supported / labelled if labelled else present.value for _, labelled, supported in strata]
    forecast = list(strata)
    draws = _order_of_draws([stratum.size for stratum in strata], [stratum.labelled for stratum in strata])
    for more, at in enumerate(draws, 1):
        labelled = forecast[at].labelled + 1
        forecast[at] = Stratum(strata[at].size, labelled, shares[at] * labelled)
        if true_rate(forecast).width <= present.width / 2:
            return more
    return 0
