"""The Score tab's examples: rules that are nothing but a shortcut, to show what HANS catches."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from hans_eval.commands.score.run_model import run
from hans_eval.commands.score.score import Report
from hans_eval.common.tokens import normalized
from hans_eval.web.offered_sets import app_data


def always_entailment(premise: str, hypothesis: str) -> bool:
    return True


def word_overlap(premise: str, hypothesis: str) -> bool:
    """Entailed if every word of the hypothesis is in the premise."""
    return set(normalized(hypothesis).split()) <= set(normalized(premise).split())


def word_sequence(premise: str, hypothesis: str) -> bool:
    """Entailed if the hypothesis is a run of the premise's words."""
    return f" {normalized(hypothesis)} " in f" {normalized(premise)} "


class Example(NamedTuple):
    rule: Callable[[str, str], bool]
    caption: str
    explanation: str


EXAMPLES = {
    "Word overlap": Example(
        word_overlap,
        "Are all the words in the premise?",
        "This rule says entailment when every word of the hypothesis is in the premise. HANS is built so that this "
        "holds for every pair. So the rule always says entailment, and is right on just the half that do follow.",
    ),
    "Same words in a row": Example(
        word_sequence,
        "Are they there in one piece?",
        "This rule says entailment when the hypothesis stands in the premise word for word. It rejects the lexical "
        "overlap pairs and accepts all others, whether they follow or not. So it too is right on half.",
    ),
    "Always entailment": Example(
        always_entailment,
        "No reading at all",
        "This rule reads nothing and says entailment. Half of the pairs do follow, so it is right on half. That is "
        "the score to beat, and word overlap does no better.",
    ),
}


@cache
def example_report(name: str) -> Report:
    report = run(EXAMPLES[name].rule, data=app_data().pairs, progress=False, distributed=False)
    report.name = f'the rule "{name.lower()}"'
    report.warnings = []  # that its answer is constant is the point, which the explanation makes
    return report
