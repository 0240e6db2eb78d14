"""The output of the HANS authors' script, for programs that parse it."""

from collections.abc import Mapping

from hans_eval.render.escape import for_terminal
from hans_scoring import HEURISTICS, SUBCASES


def official_text(metrics: Mapping[str, float], templates: Mapping[str, float]) -> str:
    sections: dict[str, Mapping[str, float | None]] = {
        "Heuristic entailed": {name: metrics.get(f"{name}_entailment") for name in HEURISTICS},
        "Heuristic non-entailed": {name: metrics.get(f"{name}_non_entailment") for name in HEURISTICS},
        "Subcase": {name: metrics.get(name) for name in SUBCASES},
        "Template": templates,
    }
    return "\n".join(
        f"{title} results:\n"
        + "".join(f"{for_terminal(name)}: {value}\n" for name, value in values.items() if value is not None)
        for title, values in sections.items()
    )
