"""Lower bounds on result keys, for CI."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from numbers import Real
from typing import TypeAlias

from hans_errors import HansError, quote
from hans_eval.analysis.scores import Scores
from hans_eval.data.pairs import group_name
from hans_eval.data.result_keys import CONTROL_KEYS, CONTROL_PREFIX, OVERALL_KEYS

Gates: TypeAlias = Mapping[str, float] | str | Sequence[str]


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


def check_gates_apply(gates: Mapping[str, float], keys: Collection[str], with_pairs: Collection[str]) -> None:
    """`keys` are all that the data have, and `with_pairs` those that are scored."""
    for key in gates:
        if key in with_pairs:
            continue
        problem = f"The gate on {key} cannot be checked"
        if key in CONTROL_KEYS:
            raise HansError(f"{problem}: there are no such pairs.", fix="Give `run` some as <control>.")
        if key in keys:
            raise HansError(f"{problem}: no pair belongs to it. Score data that has some.")
        near = get_close_matches(key, keys, 1) or ["accuracy"]
        problem = f"The gate's key {quote(key)} is unknown. Expected a result key, such as {near[0]}."
        raise HansError(problem, fix="<format=csv> lists them all.")


def with_control(metrics: Mapping[str, float], control: Mapping[str, float] | None) -> dict[str, float]:
    return {**metrics, **{CONTROL_PREFIX + key: control[key] for key in OVERALL_KEYS if control and key in control}}


def failed_gates(scores: Scores, minimums: Gates) -> list[str]:
    gates = read_gates(minimums)
    if gates and scores.partial:
        raise HansError(f"{scores.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
    metrics = with_control(scores.metrics, scores.control and scores.control.metrics)
    check_gates_apply(gates, scores.grouping.keys, metrics)
    return [f"{key} is {metrics[key]:.7g}, below {least:.7g}" for key, least in gates.items() if metrics[key] < least]
