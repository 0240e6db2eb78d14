"""Apply the mapping of hans_scoring to checked predictions, and say what their numbers were taken for."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

if TYPE_CHECKING or not __package__:
    import hans_scoring as scoring
    from hans_errors import HansError, Message, RowError, quote
    from hans_inputs import NAMED, PLACEHOLDER, SCORED, Predictions, check_score_kind, format_order, usual_order
    from hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, NON_ENTAILMENT, TWO_WAY, Array, Rule, ScoreKind
else:  # in the package that `evaluate` makes of these files
    from . import hans_scoring as scoring
    from .hans_errors import HansError, Message, RowError, quote
    from .hans_inputs import NAMED, PLACEHOLDER, SCORED, Predictions, check_score_kind, format_order, usual_order
    from .hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, NON_ENTAILMENT, TWO_WAY, Array, Rule, ScoreKind

PROBABILITY_TOLERANCE = 0.02
_MIN_ROWS_TO_DOUBT_SCORES = 10
_MIN_ROWS_TO_TELL_PERCENTAGES = 100  # fewer rows of logits could each sum to 100 by design


class Decisions(NamedTuple):
    """What a model said about each pair."""

    two_way: Array  # ENTAILMENT, NON_ENTAILMENT or UNPARSED
    top: Array  # the top label before the mapping
    classes: Array  # the top class id, or -1 where the label came as a name
    order: tuple[int, ...] | None  # None: entailment was assumed to be first
    probabilities: Array | None = None

    @property
    def entailment_probability(self) -> Array | None:
        if self.probabilities is None:
            return None
        return self.probabilities[:, self.order.index(ENTAILMENT) if self.order else 0]


class ScoreReading(NamedTuple):
    """What the predictions were taken for."""

    kind: str  # "label names", "class ids", "probabilities", "percentages" or "logits"
    log_odds: Array | None = None  # of entailment, for each pair
    doubt: HansError | None = None  # to be shown as a warning


def _in_unit_range(scores: Array) -> Array:
    return np.asarray((scores >= 0) & (scores <= 1 + 1e-6))


def _probability_rows(scores: Array) -> Array:
    sums_to_one = np.abs(scores.sum(axis=1) - 1) <= PROBABILITY_TOLERANCE + 1e-6
    return np.asarray(_in_unit_range(scores).all(axis=1) & sums_to_one)


def are_probabilities(scores: Array) -> bool:
    return bool(_probability_rows(scores).all())


def _kind_of(matrix: Array, given: ScoreKind | None) -> str:
    """The kind of most rows, so that a few odd ones never change how all the others are read."""
    check_score_kind(given)
    if given == "logits":
        return given
    if len(matrix) >= _MIN_ROWS_TO_TELL_PERCENTAGES and _probability_rows(matrix / 100).mean() > 0.5:
        return "percentages"
    in_range = np.asarray(_in_unit_range(matrix).all(axis=1))
    if given and not in_range.all():
        at = int(np.argmin(in_range))
        problem = f"{quote(matrix[at].tolist())} are not probabilities."
        raise RowError("predictions", at, Message(problem, "Correct the row, or give <scores=logits>."))
    return "probabilities" if in_range.mean() >= 0.99 or _probability_rows(matrix).mean() > 0.5 else "logits"


def _decide_fractions(predictions: Predictions, fractions: Array, threshold: float) -> Decisions:
    if fractions.max() > 1:
        problem = "2.0 is not a probability. For class ids, leave out the threshold."
        raise RowError("predictions", int(np.argmax(fractions > 1)), problem)
    two_way = (~scoring.reaches(fractions, threshold)).astype(np.int8)
    no_classes = np.full_like(predictions.codes, -1)
    both = np.column_stack([fractions, 1 - fractions])
    return Decisions(two_way, two_way, no_classes, (ENTAILMENT, NON_ENTAILMENT), both)


def _class_codes(predictions: Predictions, order: tuple[int, ...] | None) -> Array:
    """Replace each row of scores with its class id."""
    codes, scores = predictions.codes, predictions.scores
    if scores is None:
        return codes
    rows = np.flatnonzero(codes == SCORED)
    if scores.shape[1] == 1:
        classes = scores[:, 0]
        if (classes % 1).any():
            at = np.flatnonzero(classes % 1)[0]
            problem = Message(f"{classes[at]} is not a class id.", "If it is P(entailment), give <threshold=0.5>.")
            raise RowError("predictions", int(rows[at]), problem)
    elif order and len(order) != scores.shape[1]:
        raise HansError(
            f"predictions have {scores.shape[1]} scores per example, but the label order "
            f"{format_order(order)} has {len(order)} labels. Name one label for each column."
        )
    else:
        classes = scores.argmax(axis=1)
    codes = codes.copy()
    codes[rows] = classes
    return codes


def _top_labels(codes: Array, order: tuple[int, ...] | None) -> Array:
    # Without an order, nothing says which of the other ids is neutral and which is contradiction.
    by_id = order or (ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT)
    label_of = np.full(SCORED, -1, np.int8)
    label_of[: len(by_id)] = by_id
    label_of[NAMED:] = range(len(LABELS))
    if order:
        label_of[PLACEHOLDER : PLACEHOLDER + len(order)] = order
    top = label_of.take(codes)
    if top.min() >= 0:
        return top
    at = int(np.argmax(top < 0))
    class_id = codes[at] % MAX_CLASSES
    if order:
        problem = f"class {class_id} is not in the label order {format_order(order)}. Name every class."
    else:
        problem = Message(f'"LABEL_{class_id}" needs a label order.', f"Give <label_order>, like {usual_order(3, 1)}.")
    raise RowError("predictions", at, problem)


def decide(
    predictions: Predictions, order: tuple[int, ...] | None, rule: Rule, scores: ScoreKind | None = None
) -> Decisions:
    """Map every prediction to entailment or non-entailment.

    Args:
        predictions, order, rule: from `read_predictions`, `read_label_order` and `read_rule`.
        scores: what the numbers are, if that is known.

    Returns:
        The `Decisions`.

    Raises:
        HansError: if the order or the rule does not fit the predictions.

    Examples:
        >>> from hans_scoring import LABELS, Rule, decide, read_predictions
        >>> LABELS[decide(read_predictions([[0.4, 0.3, 0.3]]), None, Rule("sum")).two_way[0]]
        'non-entailment'
    """
    if order and predictions.order and order != predictions.order:
        raise HansError(
            f"The label order {format_order(order)} contradicts the score columns, which are named "
            f"{format_order(predictions.order)}. Leave out the label order."
        )
    order = order or predictions.order
    matrix = predictions.scores
    complete = matrix if matrix is not None and len(matrix) == len(predictions.codes) else None
    if complete is not None and complete.shape[1] == 1:
        if rule.threshold is not None and scores == "logits":
            problem = "One score per pair is read as a probability."
            raise HansError(problem, fix="Apply the sigmoid, and leave out <scores>.")
        if rule.threshold is not None:
            return _decide_fractions(predictions, complete[:, 0], rule.threshold)
        complete = None

    codes = _class_codes(predictions, order)
    top = _top_labels(codes, order)
    classes = np.array([*range(MAX_CLASSES)] * 2 + [-1] * len(LABELS), np.int8).take(codes)
    if complete is None:
        if rule != Rule():
            raise HansError(
                f"The rule {rule} needs probabilities or logits for every example, but these predictions "
                "have labels. Give scores, or leave the option out."
            )
        return Decisions(TWO_WAY.take(top), top, classes, order)

    kind = _kind_of(complete, scores)
    if kind == "percentages" and rule != Rule():
        raise HansError(f"The scores are percentages, and the rule {rule} needs probabilities. Divide by 100.")
    given = kind != "logits"
    probabilities = (complete / 100 if kind == "percentages" else complete) if given else scoring.softmax(complete)
    column = order.index(ENTAILMENT) if order else 0
    entailment = probabilities[:, column]
    if rule.threshold is not None:
        entailed = scoring.reaches(entailment, rule.threshold) if given else entailment >= rule.threshold
    elif rule.collapse == "sum":
        entailed = scoring.outweighs_the_rest(probabilities, column)
    else:
        entailed = TWO_WAY.take(top) == ENTAILMENT
    return Decisions((~entailed).astype(np.int8), top, classes, order, probabilities)


def _doubt_about_probabilities(matrix: Array, given: ScoreKind | None) -> HansError | None:
    odd = ~_probability_rows(matrix)
    if not odd.any() or (given and odd.mean() > 0.5):  # as from a sigmoid for each label, which the user confirms
        return None
    at = int(np.argmax(odd))
    problem = f"the scores {quote(matrix[at].tolist())} are not probabilities that sum to 1"
    extent = f"as in {odd.sum():,} of {len(odd):,} rows. All were used as they are."
    fix = "Correct those rows." if given else "Correct those rows, or give <scores=probabilities> or <scores=logits>."
    return RowError("predictions", at, Message(f"{problem}, {extent}", fix))


def _doubt_about_logits(matrix: Array, are_named: bool) -> HansError | None:
    if len(matrix) < _MIN_ROWS_TO_DOUBT_SCORES:
        return None
    shares = int((_probability_rows(matrix) | _probability_rows(matrix / 100)).sum())
    bounded = _in_unit_range(matrix).all(axis=0) & (matrix.min(axis=0) < matrix.max(axis=0))
    if bounded.any() and not are_named:
        sign = f"only score {np.argmax(bounded) + 1} stays from 0 to 1, so the columns may not be one score per label"
    elif shares >= max(_MIN_ROWS_TO_DOUBT_SCORES, 0.1 * len(matrix)):
        sign = f"{shares:,} of {len(matrix):,} rows sum to 1 or 100"
    elif matrix.min() >= 0 and matrix.max(axis=1).std() > 0:
        sign = "none is negative, so they may be counts, losses or the like"
    else:
        return None
    return HansError(f"The scores were read as logits, but {sign}.", fix="If they are logits, give <scores=logits>.")


def describe_scores(predictions: Predictions, decisions: Decisions, scores: ScoreKind | None = None) -> ScoreReading:
    """What `decide` took the predictions for, and any reason to doubt that."""
    matrix, probabilities = predictions.scores, decisions.probabilities
    if matrix is None or probabilities is None:
        return ScoreReading("label names" if decisions.classes.max() < 0 else "class ids")
    column = decisions.order.index(ENTAILMENT) if decisions.order else 0
    kind = "probabilities" if matrix.shape[1] == 1 else _kind_of(matrix, scores)
    if kind == "logits":
        log_odds = matrix[:, column] - np.logaddexp.reduce(np.delete(matrix, column, axis=1), axis=1)
        return ScoreReading(kind, log_odds, None if scores else _doubt_about_logits(matrix, bool(predictions.order)))
    entailment, rest = probabilities[:, column].clip(0, 1), np.delete(probabilities, column, axis=1).sum(axis=1)
    # Where P(entailment) has been rounded to 1, the other probabilities still tell the pairs apart.
    against = np.where(entailment > 1 - 1e-6, rest.clip(0, 1e-6), 1 - entailment)
    with np.errstate(divide="ignore"):
        log_odds = np.log(entailment) - np.log(against)
    return ScoreReading(kind, log_odds, _doubt_about_probabilities(probabilities, scores))
