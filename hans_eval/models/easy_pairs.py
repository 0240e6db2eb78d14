"""Pairs that any NLI model gets right. None is from HANS, so they can reveal a label order honestly."""

from collections.abc import Sequence

from hans_scoring import CONTRADICTION, ENTAILMENT, NEUTRAL, NON_ENTAILMENT

EASY_PAIRS_BY_LABEL = {
    ENTAILMENT: [
        ("A puppy is chewing a bone in the yard.", "An animal is outside."),
        ("She bought three apples and a loaf of bread.", "She bought some food."),
        ("The train left the station ten minutes late.", "The train was delayed."),
    ],
    NEUTRAL: [
        ("A woman is reading on a bench.", "The woman is waiting for her sister."),
        ("Two boys are kicking a ball.", "The boys are training for a big match."),
        ("A man is cooking pasta.", "The man is cooking for his wife's birthday."),
    ],
    CONTRADICTION: [
        ("A cat is sleeping on the sofa.", "The cat is running through a field."),
        ("The shop is open every day of the week.", "The shop is never open."),
        ("The room was completely empty.", "The room was full of people."),
    ],
}
EASY_PAIRS = [pair for pairs in EASY_PAIRS_BY_LABEL.values() for pair in pairs]


def suggested_order(scores: Sequence[Sequence[float]]) -> tuple[int, ...] | None:
    """The label order that the scores for `EASY_PAIRS` point to, if they point to one."""
    winners = iter(list(row).index(max(row)) for row in scores)
    votes = {label: [next(winners) for _ in pairs] for label, pairs in EASY_PAIRS_BY_LABEL.items()}
    class_of = {label: max(cast, key=cast.count) for label, cast in votes.items()}
    if len(set(votes[ENTAILMENT])) > 1 or class_of[ENTAILMENT] in votes[CONTRADICTION]:
        return None
    if len(scores[0]) == 2:
        return (ENTAILMENT, NON_ENTAILMENT) if class_of[ENTAILMENT] == 0 else (NON_ENTAILMENT, ENTAILMENT)
    label_of = {class_of[label]: label for label in (ENTAILMENT, CONTRADICTION)}
    return tuple(label_of.get(class_id, NEUTRAL) for class_id in range(3))
