"""How figures and result keys are written, in every report."""

from collections.abc import Mapping, Sequence

from hans_eval.data.pairs import PairSet
from hans_eval.data.result_keys import ACCURACY, OVERALL_KEYS
from hans_eval.measures.figures import percent
from hans_eval.measures.measure_table import MEASURES

KEY_HEADINGS = {"accuracy": "Overall", "entailment_accuracy": "Entailment", "non_entailment_accuracy": "Non-entailment"}
TRAINING_DATA = "the model's card lists this set, or the one that it comes from, as training data."
_MOST_DECIMALS = 17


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


def capitalised(text: str) -> str:
    """`str.capitalize` would make Auc of AUC."""
    return text[:1].upper() + text[1:]


def measure_name(data: PairSet, measure: str = ACCURACY) -> str:
    """Plain accuracy says so where it could be taken for the set's headline."""
    if measure not in OVERALL_KEYS:
        return MEASURES[measure].title
    if data.merges_labels:
        return "two-way accuracy"
    return "accuracy per pair" if data.twins else "accuracy"


def measure_heading(data: PairSet, measure: str) -> str:
    """As short as a column."""
    if measure not in OVERALL_KEYS:
        return capitalised(MEASURES[measure].title.removesuffix(" accuracy"))
    return "Per pair" if data.twins else "Two-way"


def percent_or_dash(value: float | None) -> str:
    return "-" if value is None else percent(value)


def chance_line(measure: str) -> tuple[str, float] | None:
    """As a chart's reference."""
    chance = MEASURES[measure].chance
    return None if chance is None else ("chance", chance)


def with_notes(name: str, notes: Mapping[str, object]) -> str:
    """The name, and after it in brackets each note that applies."""
    return name + "".join(f" ({note})" for note, applies in notes.items() if applies)


def data_title(data: PairSet, chosen_groups: Sequence[str], partial: bool) -> str:
    title = data.title
    if chosen_groups:
        count = len(data.grouping.groups)
        of_all = f" of {count}" if count > len(chosen_groups) else ""  # a saved run knows no others
        title += f", ONLY {len(chosen_groups)}{of_all} {data.grouping.noun}s"
    return f"{title}, PARTIAL" if partial else title


def key_title(key: str) -> str:
    """A summary key in words."""
    if key == "accuracy":
        return "overall"
    words = key.removesuffix("_accuracy").replace("non_entailment", "non-entailment").replace("_", " ")
    return f"all {words}" if key.endswith("_accuracy") else ", ".join(words.rsplit(" ", 1))


def is_too_wide(interval: tuple[float, float]) -> bool:
    """For the interval of a difference: whether it leaves nearly every outcome open."""
    return interval[1] - interval[0] >= 1
