"""How figures and result keys are written, in every report."""

from collections.abc import Sequence

from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import BALANCED, BOTH_RIGHT, THREE_WAY
from hans_eval.measures.figures import percent

KEY_HEADINGS = {"accuracy": "Overall", "entailment_accuracy": "Entailment", "non_entailment_accuracy": "Non-entailment"}
TRAINING_DATA = "the model's card lists this set, or the one that it comes from, as training data."
_MOST_DECIMALS = 17
_MEASURE_NAMES = {THREE_WAY: "three-way accuracy", BALANCED: "balanced accuracy", BOTH_RIGHT: "both right"}


def decimals_to_tell(value: float, *bounds: float) -> int:
    """At least two, and enough that the value as shown is on its true side of each bound: 0.899 is not 0.90."""

    def is_clear(places: int, bound: float) -> bool:
        shown = round(value, places)
        if value == bound:
            return shown == bound
        return shown != round(bound, places) and (shown < bound) == (value < bound)

    enough = (places for places in range(2, _MOST_DECIMALS) if all(is_clear(places, bound) for bound in bounds))
    return next(enough, _MOST_DECIMALS)


def span(interval: tuple[float, float] | None) -> str:
    return f"{100 * interval[0]:.1f}-{100 * interval[1]:.1f}" if interval else "-"


def with_interval(value: float, interval: tuple[float, float] | None) -> str:
    return f"{percent(value)} ({span(interval)})"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def measure_name(data: PairSet, measure: str = "accuracy") -> str:
    """Plain accuracy says so where it could be taken for the set's headline."""
    plain = "two-way accuracy" if data.merges_labels else "accuracy per pair" if data.twins else "accuracy"
    return _MEASURE_NAMES.get(measure, plain)


def measure_heading(data: PairSet, measure: str) -> str:
    """As short as a column."""
    name = _MEASURE_NAMES.get(measure, "per pair" if data.twins else "two-way")
    return name.removesuffix(" accuracy").capitalize()


def data_title(data: PairSet, chosen_groups: Sequence[str], partial: bool) -> str:
    groups = data.grouping.groups
    of_all = f" of {len(groups)}" * (len(groups) > len(chosen_groups))  # a saved run knows no others
    only = f", ONLY {len(chosen_groups)}{of_all} {data.grouping.noun}s" if chosen_groups else ""
    return data.title + only + (", PARTIAL" if partial else "")


def key_title(key: str) -> str:
    """A summary key in words."""
    if key == "accuracy":
        return "overall"
    words = key.removesuffix("_accuracy").replace("non_entailment", "non-entailment").replace("_", " ")
    return f"all {words}" if key.endswith("_accuracy") else ", ".join(words.rsplit(" ", 1))


def is_too_wide(interval: tuple[float, float]) -> bool:
    """For the interval of a difference: whether it leaves nearly every outcome open."""
    return interval[1] - interval[0] >= 1
