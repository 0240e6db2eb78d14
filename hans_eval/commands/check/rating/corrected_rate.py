"""One pipeline's true rate from its verdicts and its labels, or the reason that there is none."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from hans_errors import HansError
from hans_eval.commands.check.answer_shares import ANSWERED
from hans_eval.commands.check.rating.labels import SheetRow
from hans_eval.commands.check.rating.verdict_files import NOT_SUPPORTED, Verdicts
from hans_eval.common.errors import listed
from hans_eval.grounding.verdicts import SUPPORTED, UNSUPPORTED, VERDICTS
from hans_eval.measures.figures import percent
from hans_eval.measures.intervals import Estimate, Interval
from hans_eval.measures.true_rate import MOST_WITHOUT_LABELS, Stratum, labels_to_halve, share_without_labels, true_rate

_SAYS_SUPPORTED = {SUPPORTED: True, UNSUPPORTED: False, NOT_SUPPORTED: False}
_ROWS_NAMED = 3


class OfVerdict(NamedTuple):
    """The shares are of its labelled answers, and None without any."""

    n: int
    labelled: int = 0
    supported: float | None = None
    interval: Interval | None = None
    right: float | None = None  # for a verdict that says yes or no


class CorrectedRate(NamedTuple):
    name: str
    estimate: Estimate
    by_verdict: Mapping[str, OfVerdict]
    claiming: int
    checker_supported: float | None  # None where the verdicts' names do not say which is yes
    labels_to_halve: int
    labels_without_claim: int  # which do not count

    @property
    def n(self) -> int:
        return sum(counts.n for counts in self.by_verdict.values())

    @property
    def labelled(self) -> int:
        return sum(counts.labelled for counts in self.by_verdict.values())

    @property
    def answered(self) -> float:
        return self.claiming / self.n

    @property
    def shares(self) -> dict[str, float]:
        """By the keys of gates."""
        unsupported = round(1 - self.estimate.value, 12)  # so that it meets a gate that it equals
        return {SUPPORTED: self.estimate.value, UNSUPPORTED: unsupported, ANSWERED: self.answered}


def _of_verdict(verdict: str, stratum: Stratum) -> OfVerdict:
    if not stratum.labelled:
        return OfVerdict(stratum.size)
    supported, interval = true_rate([stratum])
    right = None
    if verdict in _SAYS_SUPPORTED:
        agreeing = stratum.supported if _SAYS_SUPPORTED[verdict] else stratum.labelled - stratum.supported
        right = agreeing / stratum.labelled
    return OfVerdict(stratum.size, stratum.labelled, supported, interval, right)


def _no_grounds(file: Verdicts, strata: Mapping[str, Stratum], rows: Mapping[str, SheetRow]) -> HansError:
    lacking = [verdict for verdict, stratum in strata.items() if not stratum.labelled]
    if len(lacking) == len(strata):
        problem = f"No answer of {file.name} that makes a claim has a label yet."
    else:
        share = percent(float(share_without_labels(list(strata.values()))))
        problem = (
            f"No labelled answer of {file.name} has the verdict {' or '.join(lacking)}, "
            f"as {share}% of its answers do. So there is no rate yet."
        )
    waiting = {
        verdict: [row.place for answer_id, row in rows.items() if file.by_id[answer_id] == verdict]
        for verdict in lacking
    }
    if not all(waiting.values()):
        return HansError(problem, fix="Draw some to label: give <data> the answers, <to_label> a sheet, and <sample>.")
    places = sorted(place for of_verdict in waiting.values() for place in of_verdict[:_ROWS_NAMED])
    where = "" if len(lacking) == len(strata) else f" It needs at least these rows: {listed(places)}."
    return HansError(problem + where, fix="Write yes or no under supported, from the top of the sheet down.")


def corrected_rate(file: Verdicts, rows: Mapping[str, SheetRow]) -> CorrectedRate:
    """`rows` are this pipeline's, by id."""
    labels = Counter((file.by_id[answer_id], row.is_supported) for answer_id, row in rows.items())
    labelled = {verdict: labels[verdict, True] + labels[verdict, False] for verdict in file.counts}
    strata = {
        verdict: Stratum(size, labelled[verdict], labels[verdict, True]) for verdict, size in file.claiming.items()
    }
    if share_without_labels(list(strata.values())) > MOST_WITHOUT_LABELS:
        raise _no_grounds(file, strata, rows)
    claiming = sum(file.claiming.values())
    has_known_verdicts = SUPPORTED in strata or strata.keys() <= {*VERDICTS, NOT_SUPPORTED}
    return CorrectedRate(
        name=file.name,
        estimate=true_rate(list(strata.values())),
        by_verdict={
            verdict: _of_verdict(verdict, strata[verdict]) if verdict in strata else OfVerdict(size)
            for verdict, size in file.counts.items()
        },
        claiming=claiming,
        checker_supported=file.counts.get(SUPPORTED, 0) / claiming if has_known_verdicts else None,
        labels_to_halve=labels_to_halve(list(strata.values())),
        labels_without_claim=sum(count for verdict, count in labelled.items() if verdict not in strata),
    )
