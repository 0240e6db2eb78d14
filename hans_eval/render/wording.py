"""How figures and result keys are written, in every report."""

KEY_HEADINGS = {"accuracy": "Overall", "entailment_accuracy": "Entailment", "non_entailment_accuracy": "Non-entailment"}


def percent(value: float) -> str:
    """One decimal, but a score that is not 0 or 1 is never shown as one."""
    text = f"{100 * value:.1f}"
    return {"0.0": "<0.1", "100.0": ">99.9"}.get(text, text) if 0 < value < 1 else text


def span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f}-{100 * interval[1]:.1f}"


def with_interval(value: float, interval: tuple[float, float]) -> str:
    return f"{percent(value)} ({span(interval)})"


def points(difference: float) -> str:
    return f"{100 * difference:+.1f}"


def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


def key_title(key: str) -> str:
    """A summary key in words."""
    if key == "accuracy":
        return "overall"
    words = key.removesuffix("_accuracy").replace("non_entailment", "non-entailment").replace("_", " ")
    return f"all {words}" if key.endswith("_accuracy") else ", ".join(words.rsplit(" ", 1))


def is_too_wide(interval: tuple[float, float]) -> bool:
    """For the interval of a difference: whether it leaves nearly every outcome open."""
    return interval[1] - interval[0] >= 1
