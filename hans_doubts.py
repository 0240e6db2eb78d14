"""Signs that a score comes from a mix-up, such as a wrong label order or shuffled rows, and not from the model."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING or not __package__:
    from hans_decisions import Decisions
    from hans_errors import Message
    from hans_inputs import format_order, usual_order
    from hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, SUBCASES, UNPARSED, Array, area_under_curve, tally
else:  # in the package that `evaluate` makes of these files
    from .hans_decisions import Decisions
    from .hans_errors import Message
    from .hans_inputs import format_order, usual_order
    from .hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, SUBCASES, UNPARSED, Array, area_under_curve, tally

_CLEAR_Z = 3.09  # p < 0.001, one-sided
MIN_ENTAILED_TO_CHECK_ORDER = 10  # the fewest with which a sign test reaches that
_MIN_ROWS_TO_EXPECT_BOTH_LABELS = 10
# Chi-square of the predictions against the subcase, beyond its degrees of freedom, per prediction of the rarer label.
# Real runs have 1.5 to 4.7, unless they are close to guessing.
_WEAKEST_DEPENDENCE = 1.5


def label_order_doubt(decisions: Decisions, gold: Array) -> str | None:
    """Say so if another class wins most of the entailed examples, and by a sign test more than entailment does.

    Only entailed examples count: models get those right with or without the shortcuts, so the
    HANS score itself plays no part in the advice.
    """
    on_entailed = decisions.classes[gold == ENTAILMENT]
    wins = [int(np.count_nonzero(on_entailed == class_id)) for class_id in range(MAX_CLASSES)]
    winner = wins.index(max(wins))
    order = decisions.order
    most, own = wins[winner], wins[order.index(ENTAILMENT) if order else 0]
    if sum(wins) < MIN_ENTAILED_TO_CHECK_ORDER or 2 * most <= sum(wins) or most - own < _CLEAR_Z * (most + own) ** 0.5:
        return None
    if decisions.probabilities is not None:
        width = decisions.probabilities.shape[1]
    else:
        width = len(order) if order else max(2, int(decisions.classes.max()) + 1)
    used = f"The label order is {format_order(order)}" if order else "With no label order, 0 is entailment"
    return Message(
        f"{used}, but class {winner} wins {wins[winner] / sum(wins):.0%} of the entailed examples. "
        f"The order {usual_order(width, winner)} would fit.",
        "Check the model's id2label, and give <label_order>.",
    )


def _inversion(two_way: Array, gold: Array, log_odds: Array | None) -> str | None:
    """Shortcuts take a model down to chance. Only a mix-up takes it far below."""
    entailed, said = gold == ENTAILMENT, two_way == ENTAILMENT
    positives, negatives = int(np.count_nonzero(entailed)), int(np.count_nonzero(~entailed))
    if not positives or not negatives:
        return None
    hits, alarms = int(np.count_nonzero(said & entailed)), int(np.count_nonzero(said & ~entailed))
    if log_odds is None:
        rate = (hits + alarms) / len(gold)
        auc, variance = 0.5 + (hits / positives - alarms / negatives) / 2, rate * (1 - rate) / 4
        finding = f"Entailment is predicted for {hits / positives:.0%} of the entailed pairs and "
        finding += f"{alarms / negatives:.0%} of the others"
    else:
        auc, variance = area_under_curve(log_odds, entailed), 1 / 12
        finding = f"The AUC is {auc:.3f}"
    is_clear = 0.5 - auc > _CLEAR_Z * (variance * (1 / positives + 1 / negatives)) ** 0.5
    if not is_clear or (auc > (0.47 if log_odds is None else 0.4) and 2 * hits > positives):
        return None
    return Message(
        f"{finding}: worse than chance. The labels seem swapped, or the rows out of order.",
        "Check <label_order> against the model's id2label, and that gold label 0 means entailment.",
    )


def _independence(two_way: Array, subcases: Array) -> str | None:
    """Say so if the predictions vary as if shuffled, in numbers with which no real model's would."""
    hits, sizes = tally(two_way == ENTAILMENT, subcases)
    hits, sizes = hits[sizes > 0], sizes[sizes > 0]
    rate = hits.sum() / sizes.sum()
    freedom = len(sizes) - 1
    if len(sizes) < len(SUBCASES) // 3 or rate in (0, 1):
        return None
    chi_square = ((hits - rate * sizes) ** 2 / sizes).sum() / (rate * (1 - rate))
    shift = _WEAKEST_DEPENDENCE * min(rate, 1 - rate) * sizes.sum()
    too_low_for_a_model = chi_square < freedom + shift - _CLEAR_Z * (2 * freedom + 4 * shift) ** 0.5
    # By Wilson and Hilferty's approximation, one shuffle in a million is above this.
    if too_low_for_a_model and chi_square < freedom * (1 - 2 / (9 * freedom) + 4.75 * (2 / (9 * freedom)) ** 0.5) ** 3:
        return (
            "The predictions do not depend on the subcase, as a real model's do. The rows seem out of order, or the "
            "model is guessing. Check that each prediction stands with its own pair's id."
        )
    return None


def cautions(
    decisions: Decisions, gold: Array, subcases: Array | None = None, log_odds: Array | None = None
) -> list[str]:
    """What a reader of the score should be told, besides `label_order_doubt`."""
    two_way = decisions.two_way
    unordered = None if subcases is None else _independence(two_way, subcases)
    found = list(filter(None, [_inversion(two_way, gold, log_odds), unordered]))
    if gold.min() == gold.max() and len(gold) >= _MIN_ROWS_TO_EXPECT_BOTH_LABELS:
        found.append(
            f"Every gold label is {LABELS[gold[0]]}, so a model that always says that scores 100%. The accuracy means "
            "little until pairs of both labels are scored."
        )
    if two_way.min() == two_way.max() and (gold.min() != gold.max() or len(gold) >= 100):
        found.append(f"Every prediction is {LABELS[two_way[0]]}, so the score is that of a constant guess.")
    if unparsed := np.count_nonzero(two_way == UNPARSED):
        found.append(f"{unparsed:,} of {len(gold):,} answers are unparsed. They count as wrong.")
    probability = decisions.entailment_probability
    if probability is not None and decisions.classes[0] < 0 and np.isin(probability, (0, 1)).all():
        found.append(Message("Every value is 0 or 1, read as P(entailment).", "For class ids, leave out <threshold>."))
    if subcases is not None:
        sizes = np.bincount(subcases, minlength=len(SUBCASES))
        if sizes.min() != sizes.max():
            found.append(
                f"The subcases are unevenly covered ({sizes.min():,} to {sizes.max():,} pairs each), so "
                "overall accuracy is not comparable with a full HANS score."
            )
    return found
