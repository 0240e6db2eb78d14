"""Lower bounds on result keys, for CI."""

from __future__ import annotations

from collections.abc import Collection, Mapping

from hans_eval.analysis.scores import Scores
from hans_scoring import HansError, quote


def check_gates(gates: Mapping[str, float], keys: Collection[str]) -> None:
    for key, minimum in gates.items():
        if key not in keys:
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
        raise HansError(f"The gate on {empty[0]} cannot be checked: no pair belongs to it. Score data that has some.")


def failed_gates(scores: Scores, gates: Mapping[str, float]) -> list[str]:
    if gates and scores.partial:
        raise HansError(f"{scores.name} is partial, so a gate could pass on the easy pairs. Score every pair.")
    check_gates(gates, scores.grouping.keys)
    metrics = scores.metrics
    check_gates_apply(gates, metrics)
    return [f"{key} is {metrics[key]:.7g}, below {least:.7g}" for key, least in gates.items() if metrics[key] < least]
