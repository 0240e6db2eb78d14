"""The rule on doubt, for every way in: names and options decide how predictions are read, and contents can only refuse.

A reading is refused if it is ambiguous, or if the contents contradict it. A bad model is no misreading.
"""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

if TYPE_CHECKING or not __package__:
    from hans_decisions import Decisions, Scoring
    from hans_errors import Choice, HansError
    from hans_inputs import Convention, format_order, usual_order
    from hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, SUBCASES, UNPARSED, Array, area_under_curve, tally
else:  # in the package that `evaluate` makes of these files
    from .hans_decisions import Decisions, Scoring
    from .hans_errors import Choice, HansError
    from .hans_inputs import Convention, format_order, usual_order
    from .hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, SUBCASES, UNPARSED, Array, area_under_curve, tally

CLEAR_Z = 3.09  # p < 0.001, one-sided
_CERTAIN_Z = 4.75  # p < 0.000001
_LIKELY_Z = 2  # enough against a mere convention, which one option confirms
_REAL_SIZE = 30  # rows. Fewer are a toy example.
_MIN_ROWS_TO_EXPECT_BOTH_LABELS = 10
_MIN_ROWS_TO_EXPECT_LOW_PROBABILITIES = 200
_MIN_ROWS_TO_DOUBT_A_TRAINING_RUN = 3000
# Bad models get down to these. On HANS, shortcuts take them no lower than chance.
_LOWEST_AUC, _LOWEST_BALANCED_ACCURACY, _LOWEST_ON_HANS = 0.35, 0.4, 0.47
# Chi-square of the predictions against the subcase, beyond its degrees of freedom, per prediction of the rarer label.
# Real runs have 0.3 to 4.7.
_WEAKEST_DEPENDENCE = 0.2
_LOWEST_TRAINED_RATE = 0.4  # of entailment on HANS, where both skill and the shortcuts give at least a half
_PARTS_OF_A_SUBCASE = 4
_IF_ODD = "If the model is truly that odd, give <checks=False>."
_TRULY_BAD = Choice({"checks": False}, "the model is truly worse than chance")


class Evidence(NamedTuple):
    """What a reading is held against."""

    gold: Array
    convention: Convention = Convention()
    on_hans: bool = False
    subcases: Array | None = None  # only where nothing but their order ties the predictions to the pairs
    may_be_recoded: bool = False  # the gold labels came as ids that nothing confirms
    is_advice: bool = False  # the options are a trial of what to advise, and so no surer than a convention
    meanings: Sequence[Choice] = ()  # how to say what truth values or single fractions mean, where options can


def _width(decisions: Decisions) -> int:
    if decisions.probabilities is not None:
        return int(decisions.probabilities.shape[1])
    return len(decisions.order) if decisions.order else max(2, int(decisions.classes.max()) + 1)


def _as_the_gold_ids(decisions: Decisions, convention: Convention) -> Choice | None:
    """The plainest reading, where the gold labels are ids too. A class that they lack is non-entailment."""
    if convention.order is None:
        return None
    further_classes = ["non-entailment"] * (_width(decisions) - len(convention.order))
    order = ",".join([format_order(convention.order), *further_classes])
    return Choice({"label_order": order}, "the predicted ids mean the same as the gold ones")


def _usual_order(decisions: Decisions, entailment: int) -> Choice:
    order = usual_order(_width(decisions), entailment)
    neutral = f" and {order.split(',').index('neutral')} neutral" if "neutral" in order else ""
    return Choice({"label_order": order}, f"the predicted class {entailment} is entailment{neutral}")


def _label_orders(decisions: Decisions, convention: Convention) -> list[Choice]:
    usual = {entailment: _usual_order(decisions, entailment) for entailment in range(_width(decisions))}
    plainest = _as_the_gold_ids(decisions, convention)
    if plainest is None or convention.order is None:
        return list(usual.values())
    if len(convention.order) == 2:  # then it makes no difference which class is neutral
        del usual[convention.order.index(ENTAILMENT)]
    return [plainest, *(choice for choice in usual.values() if choice.options != plainest.options)]


def _unsettled(problem: str, decisions: Decisions, evidence: Evidence) -> HansError:
    """With the ways to say what the predictions mean. The gold labels' way comes first."""
    if decisions.by_convention == "ids":
        return HansError(problem, choices=_label_orders(decisions, evidence.convention))
    if evidence.meanings:
        meanings = evidence.meanings[::-1] if evidence.convention.has_other_truth else evidence.meanings
        return HansError(problem, choices=meanings)
    return HansError(problem, fix="Give the predictions as label names.")


def _follows_the_gold_ids(decisions: Decisions, evidence: Evidence) -> bool:
    """Whether both have the same id for entailment, on a set where a model can truly be worse than chance."""
    gold_order = evidence.convention.order
    if gold_order is None or evidence.on_hans or decisions.classes.max() < 0:
        return False
    return (decisions.order or (ENTAILMENT,)).index(ENTAILMENT) == gold_order.index(ENTAILMENT)


def refuse_ambiguous(decisions: Decisions, evidence: Evidence) -> None:
    """No convention holds for the predictions where the gold labels follow another, or where there are none."""
    if decisions.by_convention == "ids" and evidence.convention.has_no_labels:
        problem = "Nothing says which of the predicted classes is entailment, and there are no gold labels to show it."
    elif decisions.by_convention == "ids" and evidence.convention.has_other_ids:
        problem = "Nothing says what the predicted classes mean, since the gold labels do not use 0 for entailment."
    elif decisions.by_convention in ("truth", "fraction") and evidence.convention.has_other_truth:
        problem = "Nothing says which question the predictions answer, and in the gold labels, true is non-entailment."
    else:
        return
    raise _unsettled(problem, decisions, evidence)


def _is_untrained(decisions: Decisions) -> bool:
    """Whether it says the same of every pair, or its scores stay near one undecided value."""
    probabilities = decisions.probabilities
    if probabilities is None:
        return bool(decisions.top.min() == decisions.top.max() and decisions.classes.min() == decisions.classes.max())
    spread = probabilities.std(axis=0).max()
    return bool(spread < 1e-9 or (spread < 0.05 and probabilities.max(axis=1).mean() < 0.75))


def _separation(signal: Array, entailed: Array) -> tuple[float, float]:
    """The AUC, which for labels is balanced accuracy, and its distance from chance in standard errors."""
    positives, negatives = int(np.count_nonzero(entailed)), int(np.count_nonzero(~entailed))
    if signal.dtype == bool:
        hits, total = int(np.count_nonzero(signal & entailed)), int(np.count_nonzero(signal))
        rate = total / len(signal)
        variance = rate * (1 - rate) / 4
    else:
        variance = 1 / 12
    if not (positives and negatives and variance):
        return 0.5, 0.0
    if signal.dtype == bool:
        auc = 0.5 + (hits / positives - (total - hits) / negatives) / 2
    else:
        auc = area_under_curve(signal, entailed)
    return auc, (auc - 0.5) / (variance * (1 / positives + 1 / negatives)) ** 0.5


def is_clearly_inverted(said: Array, is_so: Array) -> bool:
    """Whether yes-or-no answers are further below chance than a bad model's."""
    if not len(said):
        return False
    balanced, z = _separation(said, is_so)
    return balanced <= _LOWEST_BALANCED_ACCURACY and z < -CLEAR_Z


def _refuse_label_order(decisions: Decisions, evidence: Evidence) -> None:
    """Only entailed pairs choose the rival class: models get those right with or without the shortcuts."""
    entailed = evidence.gold == ENTAILMENT
    order = decisions.order
    wins = [int(np.count_nonzero(entailed & (decisions.classes == class_id))) for class_id in range(MAX_CLASSES)]
    if not sum(wins):
        if not order and len(entailed) >= _REAL_SIZE:
            problem = "No pair is entailed, so nothing can check that class 0 means entailment."
            raise _unsettled(problem, decisions, evidence)
        return
    rival = wins.index(max(wins))
    assumed_wins = wins[order.index(ENTAILMENT) if order else 0]
    share = wins[rival] / sum(wins)
    lead = (wins[rival] - assumed_wins) / (wins[rival] + assumed_wins) ** 0.5
    if not order:
        is_refuted = lead > (_LIKELY_Z if share >= 0.8 else CLEAR_Z)
    elif share >= 2 / 3 and lead > CLEAR_Z:
        # A model may just reject most pairs. Then the rival class does not favour the entailed ones.
        signal = decisions.classes == rival if decisions.probabilities is None else decisions.probabilities[:, rival]
        auc, z = _separation(signal, entailed)
        is_refuted = auc > 0.52 and z > _LIKELY_Z
    else:
        is_refuted = False
    if not is_refuted:
        return
    used = f"The label order is {format_order(order)}" if order else "With no label order, 0 is entailment"
    problem = f"{used}, but class {rival} wins {wins[rival]:,} of the {sum(wins):,} entailed pairs."
    fitting = _usual_order(decisions, rival)
    if not _follows_the_gold_ids(decisions, evidence):
        raise HansError(problem, choices=[fitting], fix=_IF_ODD)
    plainest = None if order else _as_the_gold_ids(decisions, evidence.convention)
    raise HansError(problem, choices=[plainest or _TRULY_BAD, fitting])


def _refuse_inversion(decisions: Decisions, evidence: Evidence, is_training: bool) -> None:
    entailed, said = evidence.gold == ENTAILMENT, decisions.two_way == ENTAILMENT
    balanced, z = _separation(said, entailed)
    is_clear = is_clearly_inverted(said, entailed)
    if evidence.on_hans and not is_training:
        is_clear |= balanced <= _LOWEST_ON_HANS and z < -_CERTAIN_Z
    if decisions.log_odds is not None:
        auc, auc_z = _separation(decisions.log_odds, entailed)
        is_clear = auc <= _LOWEST_AUC and auc_z < -CLEAR_Z
    is_likely = balanced <= 0.3 and z < -_LIKELY_Z and said[entailed].mean() < 0.5
    is_plainest = _follows_the_gold_ids(decisions, evidence)
    is_unconfirmed = decisions.by_convention or (evidence.is_advice and not is_plainest)
    if not is_clear and not (is_likely and is_unconfirmed):
        return
    problem = (
        f"As they were read, the predictions are worse than chance: entailment for {said[entailed].mean():.0%} of "
        f"the entailed pairs, and for {said[~entailed].mean():.0%} of the others."
    )
    if evidence.may_be_recoded:
        fix = "An integer reference is 0 for entailment, whatever the model's ids are, so do not recode them."
    elif decisions.by_convention:
        raise _unsettled(problem, decisions, evidence)
    else:
        fix = "Check what the predictions and the gold labels mean, and that their rows are in step."
    if is_plainest:
        raise HansError(problem, fix=fix, choices=[_TRULY_BAD])
    raise HansError(problem, fix=f"{fix} {_IF_ODD}")


def _refuse_confidence(decisions: Decisions) -> None:
    """The top label's probability is never below a third. P(entailment) is, for any model that can say no."""
    fractions = decisions.entailment_probability
    if fractions is not None and looks_like_confidence(fractions):
        problem = "The scores are never below 1/3, like the confidence in the top label, and unlike P(entailment)."
        raise HansError(problem, fix=f"Give the labels themselves. {_IF_ODD}")


def looks_like_confidence(values: Array) -> bool:
    if len(values) < _MIN_ROWS_TO_EXPECT_LOW_PROBABILITIES:
        return False
    return bool(values.min() >= 1 / 3 and 0.9 < values.max() <= 1)


def _highest_by_chance(freedom: int) -> float:
    """One chi-square in a million is above this, by Wilson and Hilferty's approximation."""
    return float(freedom * (1 - 2 / (9 * freedom) + _CERTAIN_Z * (2 / (9 * freedom)) ** 0.5) ** 3)


def _looks_shuffled(said: Array, subcases: Array) -> bool:
    """Whether the predictions vary as if shuffled, in numbers with which no trained model's would."""
    hits, sizes = tally(said, subcases)
    hits, sizes = hits[sizes > 0], sizes[sizes > 0]
    rate = hits.sum() / sizes.sum()
    freedom = len(sizes) - 1
    if len(sizes) < len(SUBCASES) // 3 or not _LOWEST_TRAINED_RATE <= rate < 1:
        return False
    chi_square = ((hits - rate * sizes) ** 2 / sizes).sum() / (rate * (1 - rate))
    shift = _WEAKEST_DEPENDENCE * min(rate, 1 - rate) * sizes.sum()
    lowest_for_a_model = freedom + shift - CLEAR_Z * (2 * freedom + 4 * shift) ** 0.5
    return bool(chi_square < min(lowest_for_a_model, _highest_by_chance(freedom)))


def _changes_abruptly(correct: Array, subcases: Array) -> bool:
    """In the official order, a subcase's pairs come at random. Its parts differ only if the rows came in another."""
    if (np.diff(subcases) < 0).any():
        return False
    chi_square, freedom = 0.0, 0
    trends = set()
    for in_subcase in np.split(correct, np.flatnonzero(np.diff(subcases)) + 1):
        rate = in_subcase.mean()
        if min(rate, 1 - rate) * len(in_subcase) >= 5 * _PARTS_OF_A_SUBCASE:  # or the chi-square does not hold
            parts = np.array_split(in_subcase, _PARTS_OF_A_SUBCASE)
            shifts = [(part.mean() - rate) * (len(part) / (rate * (1 - rate))) ** 0.5 for part in parts]
            chi_square += sum(shift**2 for shift in shifts)
            freedom += _PARTS_OF_A_SUBCASE - 1
            if abs(shifts[0] - shifts[-1]) > _CERTAIN_Z:
                trends.add("rising" if shifts[0] < shifts[-1] else "falling")
    # Pairs that were sorted by their difficulty change too, but all in one direction.
    return len(trends) == 2 and chi_square > _highest_by_chance(freedom)


def _refuse_row_order(decisions: Decisions, gold: Array, subcases: Array) -> None:
    said = decisions.two_way == ENTAILMENT
    if _looks_shuffled(said, subcases):
        sign = "do not depend on the subcase, as a trained model's do"
    elif _changes_abruptly(decisions.two_way == gold, subcases):
        sign = "change abruptly inside the subcases, as after sorting or joining shards"
    else:
        return
    fix = f"Keep the data's order, or give each prediction its pair's id. {_IF_ODD}"
    raise HansError(f"The rows are out of order: the predictions {sign}.", fix=fix)


def _index_of(column: Any) -> list[Any] | None:
    """The index of a Series or a DataFrame, if it tells the rows apart."""
    return list(column.index) if hasattr(column, "iloc") and column.index.is_unique else None


def _is_unsorted(index: Sequence[Any]) -> bool:
    """Whether the index is out of order by the number that each of its labels ends in, as 17 and ex17 do."""
    endings = [re.search(r"\d{1,18}$", str(label)) for label in index]
    numbers = [int(ending[0]) for ending in endings if ending]
    return len(set(numbers)) == len(index) and numbers != sorted(numbers)


def refuse_other_index(predictions: Any, references: Any) -> None:
    """To pair the rows by their position, or by their index, would give different scores."""
    index, reference_index = _index_of(predictions), _index_of(references)
    if index is None or index == reference_index:
        return
    if reference_index is not None and set(index) == set(reference_index):
        by_index = "predictions.loc[references.index]"
    elif _is_unsorted(index):
        by_index = "predictions.sort_index()"
    else:
        return
    problem = "The index of the predictions could say which pair each row is, in another order."
    raise HansError(problem, fix=f"If it does, give {by_index}. If the rows are in step, give predictions.to_numpy().")


def refuse_doubts(decisions: Decisions, evidence: Evidence, scoring: Scoring) -> None:
    """Raise unless the reading is settled and, if there are to be checks, the contents bear it out."""
    refuse_ambiguous(decisions, evidence)
    if not scoring.checks or _is_untrained(decisions):
        return
    is_training = scoring.order_is_stored and decisions.classes.max() >= 0
    if decisions.classes.max() >= 0 and not is_training:
        _refuse_label_order(decisions, evidence)
    if decisions.by_convention == "fraction":
        _refuse_confidence(decisions)
    may_be_guessing = decisions.probabilities is None or len(evidence.gold) < _MIN_ROWS_TO_DOUBT_A_TRAINING_RUN
    if evidence.subcases is not None and not (is_training and may_be_guessing):
        _refuse_row_order(decisions, evidence.gold, evidence.subcases)
    if evidence.may_be_recoded or not is_training:
        _refuse_inversion(decisions, evidence, is_training)


def cautions(two_way: Array, gold: Array, subcases: Array | None = None) -> list[str]:
    """What a reader of the score should know about the model and the set."""
    found = []
    if gold.min() == gold.max() and len(gold) >= _MIN_ROWS_TO_EXPECT_BOTH_LABELS:
        found.append(
            f"Every gold label is {LABELS[gold[0]]}, so a model that always says that scores 100%. The accuracy means "
            "little until pairs of both labels are scored."
        )
    if two_way.min() == two_way.max() and (gold.min() != gold.max() or len(gold) >= 100):
        found.append(f"Every prediction is {LABELS[two_way[0]]}, so the score is that of a constant guess.")
    if unparsed := np.count_nonzero(two_way == UNPARSED):
        found.append(f"{unparsed:,} of {len(gold):,} answers are unparsed. They count as wrong.")
    if subcases is not None:
        sizes = np.bincount(subcases, minlength=len(SUBCASES))
        if sizes.min() != sizes.max():
            found.append(
                f"The subcases are unevenly covered ({sizes.min():,} to {sizes.max():,} pairs each), so "
                "overall accuracy is not comparable with a full HANS score."
            )
    return found
