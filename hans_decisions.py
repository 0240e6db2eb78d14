"""Apply the mapping of hans_scoring to checked predictions, and say what their numbers were taken for."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

if TYPE_CHECKING or not __package__:
    import hans_inputs as inputs
    import hans_scoring as scoring
    from hans_errors import Choice, HansError, Message, RowError, quote
    from hans_inputs import NAMED, PLACEHOLDER, SCORED, TRUTH, LabelOrder, Predictions, format_order, usual_order
    from hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, NON_ENTAILMENT, TWO_WAY, Array, Rule, ScoreKind
else:  # in the package that `evaluate` makes of these files
    from . import hans_inputs as inputs
    from . import hans_scoring as scoring
    from .hans_errors import Choice, HansError, Message, RowError, quote
    from .hans_inputs import NAMED, PLACEHOLDER, SCORED, TRUTH, LabelOrder, Predictions, format_order, usual_order
    from .hans_scoring import ENTAILMENT, LABELS, MAX_CLASSES, NON_ENTAILMENT, TWO_WAY, Array, Rule, ScoreKind

_PROBABILITY_TOLERANCE = 0.02
_MIN_ROWS_TO_DOUBT_SCORES = 10
_MIN_ROWS_TO_TELL_PERCENTAGES = 100  # fewer rows of logits could each sum to 100 by design
_CLASS_OF_CODE = np.array([*range(MAX_CLASSES)] * 2 + [-1] * (SCORED - NAMED), np.int8)
_KINDS = [Choice({"scores": kind}, f"they are {kind}") for kind in ("probabilities", "logits")]


class Scoring(NamedTuple):
    """What a user says about predictions. None leaves it to their names, or to convention."""

    label_order: tuple[int, ...] | None = None
    rule: Rule | None = None
    scores: ScoreKind | None = None
    checks: bool = True
    order_is_stored: bool = False  # in the model's config, and so not typed by hand

    @classmethod
    def of(
        cls,
        label_order: LabelOrder | None = None,
        collapse: str | None = None,
        threshold: float | None = None,
        scores: ScoreKind | None = None,
        checks: bool = True,
        score_of: str | None = None,
    ) -> "Scoring":
        """From a user's keywords."""
        inputs.check_score_kind(scores)
        has_rule = (collapse, threshold, score_of) != (None, None, None)
        rule = inputs.read_rule(collapse, threshold, score_of) if has_rule else None
        return cls(None, rule, scores, checks).with_order(label_order)

    def with_order(self, label_order: LabelOrder | None) -> "Scoring":
        """A mapping is a config's `id2label` or `label2id`. None changes nothing."""
        if label_order is None:
            return self
        order = inputs.read_label_order(label_order)
        return self._replace(label_order=order, order_is_stored=isinstance(label_order, Mapping))


class Decisions(NamedTuple):
    """What a model said about each pair."""

    two_way: Array  # ENTAILMENT, NON_ENTAILMENT or UNPARSED
    top: Array  # the top label before the mapping
    classes: Array  # the top class id, or -1 where the label came as a name
    order: tuple[int, ...] | None  # None: entailment is first by convention
    probabilities: Array | None = None
    log_odds: Array | None = None  # of entailment, or any score that rises with it
    kind: str = "label names"  # or "class ids", "probabilities", "percentages", "logits", "scores"
    by_convention: Literal["", "ids", "truth", "fraction"] = ""  # what no name or option gave its meaning

    @property
    def entailment_probability(self) -> Array | None:
        if self.probabilities is None:
            return None
        return self.probabilities[:, self.order.index(ENTAILMENT) if self.order else 0]

    def take(self, rows: Array) -> "Decisions":
        return Decisions._make(field[rows] if isinstance(field, np.ndarray) else field for field in self)

    def keeping_unparsed(self, is_unparsed: Array) -> "Decisions":
        """Scores stand in for those pairs, but no rule makes an answer of them."""
        two_way, top = (np.where(is_unparsed, scoring.UNPARSED, labels).astype(np.int8) for labels in self[:2])
        return self._replace(two_way=two_way, top=top)


def _in_unit_range(scores: Array) -> Array:
    return np.asarray((scores >= 0) & (scores <= 1 + 1e-6))


def _probability_rows(scores: Array) -> Array:
    sums_to_one = np.abs(scores.sum(axis=1) - 1) <= _PROBABILITY_TOLERANCE + 1e-6
    return np.asarray(_in_unit_range(scores).all(axis=1) & sums_to_one)


def are_probabilities(scores: Array) -> bool:
    return bool(_probability_rows(scores).all())


def _refuse_mixed_scores(matrix: Array, in_range: Array) -> None:
    """Logits are of one kind, in every row and every column."""
    like_a_probability = in_range.all(axis=0) & (np.ptp(matrix, axis=0) > 0.5) & (matrix % 1 > 0).any(axis=0)
    if like_a_probability.any() and in_range.all(axis=1).mean() < 0.9:
        problem = f"Only score {like_a_probability.argmax() + 1} of each row stays from 0 to 1, like a probability."
        raise HansError(
            problem, fix="Leave out a loss or the like. Only for one logit per label, give <scores=logits>."
        )
    if _probability_rows(matrix).sum() >= max(_MIN_ROWS_TO_DOUBT_SCORES, 0.1 * len(matrix)):
        at = int(np.argmin(in_range.all(axis=1)))
        problem = f"{quote(matrix[at].tolist())} are not probabilities, and other rows are."
        raise RowError("predictions", at, Message(problem, "Correct the row, or give <scores=logits>."))


def _kind_of(matrix: Array, given: ScoreKind | None) -> str:
    """Plain "scores" have a top label, but nothing says how to make probabilities of them."""
    inputs.check_score_kind(given)
    if given == "logits":
        return given
    if len(matrix) >= _MIN_ROWS_TO_TELL_PERCENTAGES and are_probabilities(matrix / 100):
        return "percentages"
    could_be_ids = len(matrix) >= _MIN_ROWS_TO_DOUBT_SCORES and np.isin(matrix, range(MAX_CLASSES)).all()
    if could_be_ids and not given and (np.sum(matrix == matrix.max(axis=1, keepdims=True), axis=1) > 1).any():
        problem = "The scores are all 0, 1 or 2, and tie in some rows, like several columns of class ids."
        raise HansError(problem, fix="Keep one column of predictions. If these are scores, give <scores=logits>.")
    in_range = _in_unit_range(matrix)
    if in_range.all():
        return "probabilities" if given or are_probabilities(matrix) else "scores"
    if given:
        at = int(np.argmin(in_range.all(axis=1)))
        problem = f"{quote(matrix[at].tolist())} are not probabilities."
        raise RowError("predictions", at, Message(problem, "Correct the row, or give <scores=logits>."))
    if len(matrix) < _MIN_ROWS_TO_DOUBT_SCORES:
        return "logits"
    _refuse_mixed_scores(matrix.clip(-1e9), in_range)
    return "scores" if matrix.min() >= 0 else "logits"  # they may be counts


def _log_odds(probabilities: Array, column: int) -> Array:
    entailment = probabilities[:, column].clip(0, 1)
    rest = np.delete(probabilities, column, axis=1).sum(axis=1)
    # Where P(entailment) has been rounded to 1, the other probabilities still tell the pairs apart.
    against = np.where(entailment > 1 - 1e-6, rest.clip(0, 1e-6), 1 - entailment)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(entailment) - np.log(against))


def _decide_by_one_score(values: Array, rule: Rule) -> Decisions:
    assert rule.threshold is not None
    if rule.score_of is None and values.max() > 1:
        problem = "2.0 is not a probability. For class ids, leave out the threshold."
        raise RowError("predictions", int(np.argmax(values > 1)), problem)
    if rule.score_of is None and len(values) >= _MIN_ROWS_TO_DOUBT_SCORES and np.isin(values, (0, 1)).all():
        problem = "Every value is 0 or 1, so they could be class ids as well as P(entailment)."
        raise HansError(problem, fix="Leave out <threshold>, and give <label_order>.")
    reached = scoring.reaches(values, rule.threshold)
    is_of_entailment = rule.score_of != NON_ENTAILMENT
    two_way = (reached != is_of_entailment).astype(np.int8)
    decisions = Decisions(two_way, two_way, np.full_like(two_way, -1), (ENTAILMENT, NON_ENTAILMENT))
    if rule.score_of is not None:
        return decisions._replace(log_odds=values if is_of_entailment else -values, kind="scores")
    both = np.column_stack([values, 1 - values])
    return decisions._replace(
        top=both.argmax(axis=1).astype(np.int8),
        probabilities=both,
        log_odds=_log_odds(both, 0),
        kind="probabilities",
        by_convention="fraction",
    )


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
            fix = "If it is P(entailment), and not the confidence in some label, give <threshold=0.5>."
            raise RowError("predictions", int(rows[at]), Message(f"{classes[at]} is not a class id.", fix))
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
    label_of[NAMED:] = [*range(len(LABELS)), ENTAILMENT, NON_ENTAILMENT]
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


def _by_top_label(predictions: Predictions, order: tuple[int, ...] | None) -> Decisions:
    codes = _class_codes(predictions, order)
    top = _top_labels(codes, order)
    decisions = Decisions(TWO_WAY.take(top), top, _CLASS_OF_CODE.take(codes), order)
    if codes.min() < NAMED:
        return decisions._replace(kind="class ids", by_convention="" if order else "ids")
    return decisions._replace(by_convention="truth" if codes.max() >= TRUTH else "")


def _with_scores(by_top: Decisions, matrix: Array, rule: Rule, given: ScoreKind | None) -> Decisions:
    kind = _kind_of(matrix, given)
    if kind == "percentages" and rule != Rule():
        raise HansError(f"The scores are percentages, and the rule {rule} needs probabilities. Divide by 100.")
    if kind == "scores":
        if rule == Rule():
            return by_top._replace(kind=kind)
        at = int(np.argmin(_probability_rows(matrix)))
        problem = f"the rule {rule} needs probabilities, and {quote(matrix[at].tolist())} do not sum to 1."
        raise RowError("predictions", at, Message(problem, choices=_KINDS if matrix.max() <= 1 else _KINDS[1:]))

    column = by_top.order.index(ENTAILMENT) if by_top.order else 0
    if kind == "logits":
        probabilities = scoring.softmax(matrix)
        log_odds = matrix[:, column] - np.logaddexp.reduce(np.delete(matrix, column, axis=1), axis=1)
    else:
        probabilities = matrix / 100 if kind == "percentages" else matrix
        log_odds = _log_odds(probabilities, column)
    if rule.threshold is not None:
        entailed = scoring.reaches(probabilities[:, column], rule.threshold)
    elif rule.collapse == "sum":
        entailed = scoring.outweighs_the_rest(probabilities, column)
    else:
        entailed = by_top.two_way == ENTAILMENT
    two_way = (~entailed).astype(np.int8)
    return by_top._replace(two_way=two_way, probabilities=probabilities, log_odds=log_odds, kind=kind)


def decide(
    predictions: Predictions, order: tuple[int, ...] | None, rule: Rule, scores: ScoreKind | None = None
) -> Decisions:
    """Map every prediction to entailment or non-entailment.

    Args:
        predictions: from `read_predictions`.
        order: the label of each class id, as positions in `LABELS`. Without it, entailment is first.
        rule: how scores become one of two labels.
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
    matrix = predictions.scores
    has_all_scores = matrix is not None and len(matrix) == len(predictions.codes)
    if matrix is not None and has_all_scores and matrix.shape[1] == 1 and rule.threshold is not None:
        if scores == "logits" and rule.score_of is None:
            problem = "One score per pair is read as a probability."
            raise HansError(problem, fix="Apply the sigmoid, and leave out <scores>.")
        return _decide_by_one_score(matrix[:, 0], rule)
    if rule.score_of is not None:
        raise HansError("These predictions are not one score per pair.", fix="Leave out <score_of>.")

    by_top = _by_top_label(predictions, order or predictions.order)
    if matrix is not None and has_all_scores and matrix.shape[1] > 1:
        named = predictions.order or ()
        if len(named) == 2 and NON_ENTAILMENT not in named and not are_probabilities(matrix):
            problem = f"There are scores for only two of the three labels ({format_order(named)})."
            raise HansError(problem, fix="Add the third, or name the second non_entailment if the model has two.")
        return _with_scores(by_top, matrix, rule, scores)
    if rule != Rule():
        raise HansError(
            f"The rule {rule} needs probabilities or logits for every example, but these predictions "
            "have labels. Give scores, or leave the option out."
        )
    return by_top
