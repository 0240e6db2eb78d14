"""Lower bounds on figures, for CI."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import TypeAlias

from hans_errors import HansError, quote
from hans_eval.data.pairs import group_name
from hans_eval.data.result_keys import (
    ACCURACY,
    AUC,
    BALANCED,
    BOTH_RIGHT,
    CONSISTENCY,
    CONTROL_KEYS,
    CONTROL_PREFIX,
    MACRO_F1,
    THREE_WAY,
    on_set,
)
from hans_eval.measures.figures import Figure
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_eval.measures.text_slices import FEATURES, text_figures

Gates: TypeAlias = Mapping[str, float] | str | Sequence[str]

_NEEDS = {
    **dict.fromkeys((THREE_WAY, MACRO_F1), "it needs three labels in both the set and the predictions"),
    AUC: "it needs scores, and pairs of both gold labels",
    BALANCED: "it needs pairs of both gold labels",
    BOTH_RIGHT: "it needs probes",
    CONSISTENCY: "it needs all the pairs of a set that has contrast sets",
}


def _parse_gate(text: str) -> tuple[str, float]:
    key, _, value = (part.strip() for part in text.rpartition("="))
    try:
        return key, float(value[:-1] + "e-2" if value.endswith("%") else value)
    except ValueError:
        raise HansError(f"The gate {quote(text)} is not KEY=VALUE. Expected, say, accuracy=0.6.") from None


def read_gates(given: Gates | None) -> dict[str, float]:
    """From minimums by key, or texts such as accuracy=60%. Of two gates on one key, the stricter holds."""
    texts = [given] if isinstance(given, str) else given or ()
    gates: dict[str, float] = {}
    for key, minimum in given.items() if isinstance(given, Mapping) else map(_parse_gate, texts):
        if not 0 <= minimum <= 1:
            raise HansError(f"The gate on {key} is {minimum:g}. Expected a fraction from 0 to 1, such as 0.6, or 60%.")
        gates[group_name(key)] = max(minimum, gates.get(group_name(key), 0))
    return gates


def read_margin(points: bool | float | None) -> float | None:
    """As a fraction."""
    if points is None or isinstance(points, bool):
        return 0.0 if points else None
    if not (isinstance(points, Real) and 0 <= points < 100):
        raise HansError(f"The margin is {quote(points)}.", fix="Give <fail_if_worse> points from 0 to 100, such as 1.")
    return points / 100


def _keys_for(system: SystemScores, name: str, key: str) -> set[str]:
    """Under which a gate reaches a figure of that set: alone, and together with the others of its role."""
    names = (name, "hans", "HANS") if system.by_set[name].data.is_official else (name,)
    return {*(on_set(own, key) for own in names), CONTROL_PREFIX + key if name in system.controls else key}


def _gated(system: SystemScores, figures: Callable[[Scores], Mapping[str, Figure]]) -> dict[str, dict[str, Figure]]:
    """By a gate's key, and then by the set's name."""
    found: dict[str, dict[str, Figure]] = {}
    for name, scores in system.by_set.items():
        for key, figure in figures(scores).items():
            for spelling in _keys_for(system, name, key):
                found.setdefault(spelling, {})[name] = figure
    return found


def _refusal(system: SystemScores, wanted: str) -> HansError:
    problem = f"The gate on {wanted} cannot be checked"
    if wanted in CONTROL_KEYS and not system.controls:
        return HansError(f"{problem}: there are no such pairs.", fix="Give `run` some as <control>.")
    possible = {
        key: question.measure
        for name, scores in system.by_set.items()
        for own, question in scores.questions.items()
        for key in _keys_for(system, name, own)
    }
    if wanted in possible:
        return HansError(
            f"{problem}: {_NEEDS.get(possible[wanted], 'no pair belongs to it. Score data that has some')}."
        )
    near = get_close_matches(wanted, sorted(possible), 1) or [ACCURACY]
    problem = f"The gate's key {quote(wanted)} is unknown. Expected a result key, such as {near[0]}."
    return HansError(problem, fix="<format=csv> lists them all.")


def failed_gates(system: SystemScores, minimums: Gates) -> list[str]:
    """A key without a set's name holds for each set that has it, and one that starts with control_ for each control."""
    gates = read_gates(minimums)
    if gates and (partial := next((scores for scores in system.by_set.values() if scores.partial), None)):
        raise HansError(f"{partial.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
    if gates and system.left_out:
        raise HansError(f"A gate would miss {', '.join(system.left_out)}. Give every run the same sets and controls.")
    gated = _gated(system, lambda scores: scores.figures)
    if of_text := gates.keys() - gated.keys():
        gated = _gated(system, _text_figures_at_hand) | gated
        lacking = [name for name, own in system.by_set.items() if not own.data.has_text and not own.is_control]
        if lacking and (slices := [key for key in of_text if key.startswith(FEATURES)]):
            raise HansError(f"The gate on {slices[0]} needs the text of {lacking[0]}.", fix="Give that set as <data>.")
    failures = []
    for key, least in gates.items():
        if not (figures := gated.get(key)):
            raise _refusal(system, key)
        for name, figure in figures.items():
            if figure.value < least:
                failures.append(f"{key} is {figure.value:.7g}{f' on {name}' * (len(figures) > 1)}, below {least:.7g}")
    return failures


def _text_figures_at_hand(scores: Scores) -> Mapping[str, Figure]:
    """A slip in a key should start no download."""
    return text_figures(scores) if scores.data.at_hand() else {}
