"""Models that are nothing but a shortcut, to show what HANS catches."""

from hans_eval.artifacts.corpus import normalized


def always_entailment(premise: str, hypothesis: str) -> bool:
    return True


def word_overlap(premise: str, hypothesis: str) -> bool:
    """Entailed if every word of the hypothesis is in the premise."""
    return set(normalized(hypothesis).split()) <= set(normalized(premise).split())


def word_sequence(premise: str, hypothesis: str) -> bool:
    """Entailed if the hypothesis is a run of the premise's words."""
    return f" {normalized(hypothesis)} " in f" {normalized(premise)} "
