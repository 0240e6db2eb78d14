"""Lower bounds on result keys, for CI."""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from hans_scoring import GROUPS, HansError, quote


def _check_gate(key: str, minimum: float) -> None:
    if key not in GROUPS:
        from difflib import get_close_matches

        near = get_close_matches(key, GROUPS, 1) or ["accuracy"]
        raise HansError(
            f"The gate's key {quote(key)} is unknown. Expected a result key, such as {near[0]}. "
            "--format csv lists them all."
        )
    if not 0 <= minimum <= 1:
        raise HansError(f"The gate on {key} is {minimum:g}. Expected a fraction from 0 to 1, such as 0.6, or 60%.")


def parse_gates(texts: Iterable[str]) -> dict[str, float]:
    """Read KEY=VALUE. Of two gates on one key, the stricter holds."""
    gates: dict[str, float] = {}
    for text in texts:
        key, _, value = (part.strip() for part in text.partition("="))
        try:
            minimum = float(value[:-1] + "e-2" if value.endswith("%") else value)
        except ValueError:
            raise HansError(f"The gate {quote(text)} is not KEY=VALUE. Expected, say, accuracy=0.6.") from None
        _check_gate(key, minimum)
        gates[key] = max(minimum, gates.get(key, 0))
    return gates


def failed_gates(metrics: Mapping[str, float], gates: Mapping[str, float]) -> list[str]:
    for key, minimum in gates.items():
        _check_gate(key, minimum)
        if key not in metrics:
            raise HansError(f"The gate on {key} cannot be checked: no pair belongs to it. Score data that has some.")
    return [f"{key} is {metrics[key]:.7g}, below {least:.7g}" for key, least in gates.items() if metrics[key] < least]
