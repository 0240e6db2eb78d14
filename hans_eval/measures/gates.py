"""Bounds on figures, for CI."""

from collections.abc import Callable, Mapping, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import NamedTuple, TypeAlias

from hans_errors import HansError, quote
from hans_eval.data.pairs import group_name
from hans_eval.data.result_keys import ACCURACY, CONTROL_PREFIX, on_set
from hans_eval.measures.figures import Figure
from hans_eval.measures.measure_table import MEASURES
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.system_scores import SystemScores
from hans_eval.measures.text_slices import FEATURES, text_figures

Bounds: TypeAlias = Mapping[str, float] | str | Sequence[str]  # by key, or as texts such as accuracy=60%


class Gate(NamedTuple):
    key: str
    bound: float
    is_upper: bool

    def check_side(self, more_is_better: bool) -> None:
        """On the wrong side, it would pass the worst system and fail the best."""
        if self.is_upper == more_is_better:
            better, given, wanted = ("More", "over", "under") if more_is_better else ("Less", "under", "over")
            problem = f"{better} is better in {self.key}, so that gate would fail the better system."
            raise HansError(problem, fix=f"Give <fail_{wanted}={self.key}={self.bound:g}> instead of <fail_{given}>.")

    def failures(self, value: float, where: str = "") -> list[str]:
        """A message, if the value is beyond the bound."""
        is_beyond = value > self.bound if self.is_upper else value < self.bound
        side = "above" if self.is_upper else "below"
        return [f"{self.key} is {value:.7g}{where}, {side} {self.bound:.7g}"] if is_beyond else []


def _parse_bound(text: str) -> tuple[str, float]:
    key, _, value = (part.strip() for part in text.rpartition("="))
    try:
        return key, float(value[:-1] + "e-2" if value.endswith("%") else value)
    except ValueError:
        raise HansError(f"The gate {quote(text)} is not KEY=VALUE. Expected, say, accuracy=0.6.") from None


def _read_bounds(given: Bounds | None, is_upper: bool) -> list[Gate]:
    """Of two on one key, the stricter holds."""
    texts = [given] if isinstance(given, str) else given or ()
    stricter = min if is_upper else max
    bounds: dict[str, float] = {}
    for key, bound in given.items() if isinstance(given, Mapping) else map(_parse_bound, texts):
        if not 0 <= bound <= 1:
            raise HansError(f"The gate on {key} is {bound:g}. Expected a fraction from 0 to 1, such as 0.6, or 60%.")
        bounds[group_name(key)] = stricter(bound, bounds.get(group_name(key), bound))
    return [Gate(key, bound, is_upper) for key, bound in bounds.items()]


def read_gates(fail_under: Bounds | None, fail_over: Bounds | None) -> list[Gate]:
    return _read_bounds(fail_under, is_upper=False) + _read_bounds(fail_over, is_upper=True)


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
    return {*(on_set(spelling, key) for spelling in names), CONTROL_PREFIX + key if name in system.controls else key}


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
    if wanted in (CONTROL_PREFIX + key for key in MEASURES) and not system.controls:
        return HansError(f"{problem}: there are no such pairs.", fix="Give `run` some as <control>.")
    possible = {
        spelling: MEASURES[question.measure]
        for name, scores in system.by_set.items()
        for key, question in scores.questions.items()
        for spelling in _keys_for(system, name, key)
    }
    if wanted in possible:
        if needs := possible[wanted].needs:
            return HansError(f"{problem}: it needs {needs}.")
        return HansError(f"{problem}: no pair belongs to it. Score data that has some.")
    near = get_close_matches(wanted, sorted(possible), 1) or [ACCURACY]
    problem = f"The gate's key {quote(wanted)} is unknown. Expected a result key, such as {near[0]}."
    return HansError(problem, fix="<format=csv> lists them all.")


def failed_gates(system: SystemScores, gates: Sequence[Gate]) -> list[str]:
    """A key without a set's name holds for each set that has it, and one that starts with control_ for each control."""
    if gates and (partial := next((scores for scores in system.by_set.values() if scores.partial), None)):
        raise HansError(f"{partial.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
    if gates and system.left_out:
        raise HansError(f"A gate would miss {', '.join(system.left_out)}. Give every run the same sets and controls.")
    gated = _gated(system, lambda scores: scores.figures)
    if of_text := [gate.key for gate in gates if gate.key not in gated]:
        gated = _gated(system, _text_figures_at_hand) | gated
        lacking = [name for name, scores in system.by_set.items() if not (scores.data.has_text or scores.is_control)]
        if lacking and (slices := [key for key in of_text if key.startswith(FEATURES)]):
            raise HansError(f"The gate on {slices[0]} needs the text of {lacking[0]}.", fix="Give that set as <data>.")
    failures = []
    for gate in gates:
        if not (figures := gated.get(gate.key)):
            raise _refusal(system, gate.key)
        for name, figure in figures.items():
            gate.check_side(MEASURES[figure.measure].more_is_better)
            failures += gate.failures(figure.value, f" on {name}" if len(figures) > 1 else "")
    return failures


def _text_figures_at_hand(scores: Scores) -> Mapping[str, Figure]:
    """A slip in a key should start no download."""
    return text_figures(scores) if scores.data.at_hand() else {}
