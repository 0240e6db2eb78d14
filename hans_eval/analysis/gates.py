"""Lower bounds on result keys, for CI."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from hans_errors import HansError, quote
from hans_eval.analysis.scores import Scores
from hans_eval.data.pairs import CONTROL_PREFIX, OVERALL_KEYS

CONTROL_KEYS = tuple(CONTROL_PREFIX + key for key in OVERALL_KEYS)


def check_gates(gates: Mapping[str, float], keys: Collection[str] | None) -> None:
    """`keys` are the data's, if they are known yet."""
    for key, minimum in gates.items():
        if keys is not None and key not in keys and key not in CONTROL_KEYS:
            from difflib import get_close_matches

            near = get_close_matches(key, keys, 1) or ["accuracy"]
            raise HansError(
                f"The gate's key {quote(key)} is unknown. Expected a result key, such as {near[0]}.",
                fix="<format=csv> lists them all.",
            )
        if not 0 <= minimum <= 1:
            raise HansError(f"The gate on {key} is {minimum:g}. Expected a fraction from 0 to 1, such as 0.6, or 60%.")


def check_gates_apply(gates: Mapping[str, float], present: Collection[str]) -> None:
    if empty := [key for key in gates if key not in present]:
        if empty[0] in CONTROL_KEYS:
            raise HansError(
                f"The gate on {empty[0]} cannot be checked: there are no such pairs.",
                fix="Give `run` some as <control>.",
            )
        raise HansError(f"The gate on {empty[0]} cannot be checked: no pair belongs to it. Score data that has some.")


def with_control(metrics: Mapping[str, float], control: Mapping[str, float] | None) -> dict[str, float]:
    return {**metrics, **{CONTROL_PREFIX + key: control[key] for key in OVERALL_KEYS if control and key in control}}


def failed_gates(scores: Scores, gates: Mapping[str, float]) -> list[str]:
    if gates and scores.partial:
        raise HansError(f"{scores.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
    check_gates(gates, scores.grouping.keys)
    metrics = with_control(scores.metrics, scores.control and scores.control.metrics)
    check_gates_apply(gates, metrics)
    return [f"{key} is {metrics[key]:.7g}, below {least:.7g}" for key, least in gates.items() if metrics[key] < least]
