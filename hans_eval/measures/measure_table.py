"""Every measure, once. Reports, tables, comparisons, plots and gates loop over this table."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from hans_eval.data.result_keys import ACCURACY, BALANCED, BOTH_RIGHT, OVERALL_KEYS, THREE_WAY
from hans_eval.measures import outcomes
from hans_eval.measures.calibration import calibration_error, calibration_interval, calibration_test
from hans_eval.measures.methods import BalancedShare, Method, Share, Statistic
from hans_eval.measures.significance import TestResult, auc_test
from hans_eval.measures.three_way import macro_f1
from hans_eval.runs.run import Run
from hans_scoring import ENTAILMENT, area_under_curve

MACRO_F1 = "three_way_macro_f1"
CONSISTENCY = "consistency"  # the share of contrast sets that are wholly right
AUC = "auc"
ECE = "ece"


class Measure(NamedTuple):
    title: str  # as within a sentence
    method: Method
    needs: str = ""  # beyond some pairs, for a gate that cannot be checked
    meaning: str = ""  # a measure that has one stands beside the headline, in every report, comparison and table
    more_is_better: bool = True
    chance: float | None = None  # what answers by lot would score
    by_group: bool = False  # whether each group of a user's set gets it too
    on_hans: bool = True
    in_plots: bool = True  # if it stands beside the headline
    in_hans_table: bool = True  # without details. That table is nearly as wide as a terminal.
    follows_headline: bool = False  # by three labels or by two, so that it compares only systems of one headline
    details_title: str = ""  # of its table by heuristic


def _auc(run: Run) -> float | None:
    entailed = run.gold == ENTAILMENT
    if run.log_odds is None or entailed.all() or not entailed.any():
        return None
    return area_under_curve(run.log_odds, entailed)


def _delong(baseline: Run, candidate: Run) -> TestResult:
    assert baseline.log_odds is not None and candidate.log_odds is not None
    return auc_test(baseline.log_odds, candidate.log_odds, baseline.gold == ENTAILMENT, baseline.units)


_ACCURACY = Measure("accuracy", Share(outcomes.of_pairs), chance=1 / 2, by_group=True)
_THREE_LABELS = "three labels in both the set and the predictions"

MEASURES = {
    **dict.fromkeys(OVERALL_KEYS, _ACCURACY),
    THREE_WAY: Measure(
        "three-way accuracy", Share(outcomes.by_three_labels), _THREE_LABELS, chance=1 / 3, by_group=True
    ),
    MACRO_F1: Measure("macro F1", Statistic(macro_f1), _THREE_LABELS),
    BOTH_RIGHT: Measure("both right", Share(outcomes.of_couples), "probes", chance=1 / 4),
    BALANCED: Measure(
        "balanced accuracy", BalancedShare(), "pairs of both gold labels", chance=1 / 2, by_group=True, on_hans=False
    ),
    CONSISTENCY: Measure(
        "consistency", Share(outcomes.of_contrast_sets), "all the pairs of a set that has contrast sets"
    ),
    AUC: Measure(
        "AUC",
        Statistic(_auc, _delong, "DeLong's test"),
        "scores, and pairs of both gold labels",
        meaning="how well it ranks the pairs",
        chance=1 / 2,
        in_plots=False,
        details_title="How well P(entailment) separates the labels",
    ),
    ECE: Measure(
        "ECE",
        Statistic(calibration_error, calibration_test, "the delta method", calibration_interval),
        "probabilities",
        meaning="error in its confidence",
        more_is_better=False,
        in_plots=False,
        in_hans_table=False,
        follows_headline=True,
        details_title="Expected calibration error",
    ),
}


def beside_headline() -> dict[str, Measure]:
    return {key: measure for key, measure in MEASURES.items() if measure.meaning}


def compared_measures(headline: str) -> list[str]:
    """Those in which systems are compared on a whole set."""
    return list(dict.fromkeys([headline, ACCURACY, THREE_WAY, *beside_headline()]))


class MeasuresAsAttributes:
    """Each measure that stands beside the headline is an attribute, which is None where it does not apply."""

    by_measure: Mapping[str, Any]

    @property
    def beside_headline(self) -> dict[str, Any]:
        return {key: self.by_measure.get(key) for key in beside_headline()}

    if not TYPE_CHECKING:  # or any misspelt name would pass

        def __getattr__(self, name: str) -> Any:
            if name not in beside_headline():
                raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
            return self.by_measure.get(name)
