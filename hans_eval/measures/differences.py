"""The differences between systems on one set, and which of their tests are corrected together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from hans_eval.data.result_keys import ACCURACY, THREE_WAY
from hans_eval.measures.intervals import Interval
from hans_eval.measures.measure_table import MEASURES, MeasuresAsAttributes, compared_measures
from hans_eval.measures.set_scores import Scores, are_comparable, group_key, shared_headline
from hans_eval.measures.significance import ALPHA, TestResult, holm
from hans_eval.runs.run import check_same_pairs


class Difference(NamedTuple):
    """The interval is for this difference alone. `p_value` allows for the other comparisons of its family."""

    baseline: float
    candidate: float
    delta: float
    interval: Interval
    p_value: float
    uncorrected_p_value: float

    @classmethod
    def of(cls, baseline: float, candidate: float, tested: TestResult) -> "Difference":
        return cls(baseline, candidate, candidate - baseline, tested.interval(), tested.p_value, tested.p_value)

    @property
    def is_significant(self) -> bool:
        return self.p_value < ALPHA

    def is_clearly_worse(self, measure: str = ACCURACY) -> bool:
        return self.is_significant and (self.delta < 0 if MEASURES[measure].more_is_better else self.delta > 0)


@dataclass(frozen=True)
class SetDifferences(MeasuresAsAttributes):
    """On a whole set, each by a test of its own."""

    n: int
    headline_measure: str
    by_measure: Mapping[str, Difference]

    @property
    def headline(self) -> Difference:
        return self.by_measure[self.headline_measure]

    @property
    def two_way(self) -> Difference:
        return self.by_measure[ACCURACY]

    @property
    def three_way(self) -> Difference | None:
        return self.by_measure.get(THREE_WAY)

    def as_json(self) -> dict[str, Any]:
        accuracies = {"n": self.n, "two_way": self.two_way, "three_way": self.three_way}
        return (
            accuracies | self.beside_headline | {"headline": self.headline, "headline_measure": self.headline_measure}
        )


def can_be_tested(baseline_runs: int, candidate_runs: int) -> bool:
    return (baseline_runs == 1) == (candidate_runs == 1)


def tested_under(key: str, baseline: Scores, candidate: Scores) -> TestResult:
    _, measure, strata = baseline.questions[key]
    # By position, since a saved run numbers its strata in its own way.
    positions = np.flatnonzero(np.isin(baseline.sources[0].strata, strata))
    before, after = ([run.take(positions) for run in side.sources] for side in (baseline, candidate))
    return MEASURES[measure].method.test(before, after)


def _difference(key: str, baseline: Scores, candidate: Scores) -> Difference:
    tested = tested_under(key, baseline, candidate)
    return Difference.of(baseline.figures[key].value, candidate.figures[key].value, tested)


def three_way_groups(scores: Scores, headline: str) -> list[str]:
    """Their keys, if the headline is three-way."""
    return [group_key(group, headline) for group in scores.groups] if headline == THREE_WAY else []


def families(baseline: Scores, headline: str) -> list[list[str]]:
    """The keys whose tests are corrected together: each measure alone, those by gold label, and the groups."""
    measures = compared_measures(headline)
    by_gold_label = [key for key in baseline.grouping.summary_keys if key not in measures and key in baseline.figures]
    found = [*([key] for key in measures if key in baseline.figures), by_gold_label, baseline.groups]
    return [*found, three_way_groups(baseline, headline)]


def differences(baseline: Scores, candidates: Sequence[Scores], headline: str) -> list[dict[str, Difference]]:
    """Each candidate minus the baseline, under every key that both have. A family has the tests of all candidates."""
    found: list[dict[str, Difference]] = [{} for _ in candidates]
    for keys in families(baseline, headline):
        family = {
            (number, key): _difference(key, baseline, candidate)
            for number, candidate in enumerate(candidates)
            for key in keys
            if key in candidate.figures and are_comparable(key, [baseline, *candidates])
        }
        corrected = holm([difference.p_value for difference in family.values()]).tolist()
        for ((number, key), difference), p_value in zip(family.items(), corrected):
            found[number][key] = difference._replace(p_value=p_value)
    return found


def set_differences(baseline: Scores, candidate: Scores) -> SetDifferences:
    check_same_pairs([*baseline.sources, *candidate.sources])
    headline = shared_headline([baseline, candidate])
    keys = [key for key in compared_measures(headline) if key in baseline.figures and key in candidate.figures]
    keys = [key for key in keys if are_comparable(key, [baseline, candidate])]
    return SetDifferences(baseline.n, headline, {key: _difference(key, baseline, candidate) for key in keys})
