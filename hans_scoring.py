"""The HANS scoring core: label mapping, the 30 subcases and the accuracy breakdown.

It needs only numpy and stays one file, because `evaluate` copies it beside the metric script.
Scoring has three steps: `read_predictions` validates, `decide` maps to two labels, `breakdown` counts.
Then `describe_scores`, `label_order_doubt` and `cautions` test that reading against the data.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]
Collapse: TypeAlias = Literal["argmax", "sum"]
ScoreKind: TypeAlias = Literal["probabilities", "logits"]
LabelOrder: TypeAlias = str | Sequence[str] | Mapping[Any, Any]

HEURISTICS = ("lexical_overlap", "subsequence", "constituent")

# In the order of the official files. The prefix gives the heuristic and the gold label.
SUBCASES = (
    "ln_subject/object_swap", "ln_preposition", "ln_relative_clause", "ln_passive", "ln_conjunction",
    "le_relative_clause", "le_around_prepositional_phrase", "le_around_relative_clause",
    "le_conjunction", "le_passive",
    "sn_NP/S", "sn_PP_on_subject", "sn_relative_clause_on_subject", "sn_past_participle", "sn_NP/Z",
    "se_conjunction", "se_adjective", "se_understood_object", "se_relative_clause_on_obj", "se_PP_on_obj",
    "cn_embedded_under_if", "cn_after_if_clause", "cn_embedded_under_verb", "cn_disjunction", "cn_adverb",
    "ce_embedded_under_since", "ce_after_since_clause", "ce_embedded_under_verb", "ce_conjunction",
    "ce_adverb",
)  # fmt: skip

LABELS = ("entailment", "non-entailment", "neutral", "contradiction", "unparsed")
ENTAILMENT, NON_ENTAILMENT, NEUTRAL, CONTRADICTION, UNPARSED = range(5)

# The three-to-two mapping of McCoy et al. (2019), indexed by label. `unparsed` matches no gold label.
TWO_WAY = np.array([ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT, NON_ENTAILMENT, UNPARSED], np.int8)

# Lower case, without spaces, hyphens and underscores.
_SPELLINGS = {
    ENTAILMENT: "entailment entailments entails entailed entail e true yes",
    NON_ENTAILMENT: "nonentailment notentailment noentailment nonentailed notentailed notentail false no",
    NEUTRAL: "neutral n",
    CONTRADICTION: "contradiction contradictory contradicts contradict c",
    UNPARSED: "unparsed",
}
_LABEL_OF = {word: label for label, words in _SPELLINGS.items() for word in words.split()}

SUBCASE_GOLD = np.array([ENTAILMENT if name[1] == "e" else NON_ENTAILMENT for name in SUBCASES], np.int8)
SUBCASE_HEURISTIC = tuple(HEURISTICS["lsc".index(name[0])] for name in SUBCASES)
_SUBCASE_OF = {name.lower(): index for index, name in enumerate(SUBCASES)}


def _members(gold: int, heuristic: str | None = None) -> list[int]:
    return [i for i, h in enumerate(SUBCASE_HEURISTIC) if SUBCASE_GOLD[i] == gold and heuristic in (h, None)]


_GOLD_KEYS = {"entailment": ENTAILMENT, "non_entailment": NON_ENTAILMENT}
CELLS = {f"{h}_{key}": _members(gold, h) for h in HEURISTICS for key, gold in _GOLD_KEYS.items()}
# Every result key, with the subcases that it covers.
GROUPS = {
    "accuracy": list(range(len(SUBCASES))),
    **{f"{key}_accuracy": _members(gold) for key, gold in _GOLD_KEYS.items()},
    **CELLS,
    **{name: [index] for index, name in enumerate(SUBCASES)},
}

MAX_CLASSES = 3
PROBABILITY_TOLERANCE = 0.02
_CLEAR_Z = 3.09  # p < 0.001, one-sided
MIN_ENTAILED_TO_CHECK_ORDER = 10  # the fewest with which a sign test reaches that
_MIN_ROWS_TO_DOUBT_SCORES = 10
_MAX_LABEL_LENGTH = 1000
# Chi-square of the predictions against the subcase, beyond its degrees of freedom, per prediction of the rarer label.
# Real runs have 1.5 to 4.7, unless they are close to guessing.
_WEAKEST_DEPENDENCE = 1.5
_MIN_ROWS_TO_TELL_PERCENTAGES = 100  # fewer rows of logits could each sum to 100 by design

# What a prediction is before the label order is known. Codes 0-2 are class ids.
_PLACEHOLDER = MAX_CLASSES  # LABEL_0, LABEL_1, LABEL_2
_NAMED = _PLACEHOLDER + MAX_CLASSES  # the five LABELS
_SCORED = _NAMED + len(LABELS)  # see the score matrix

_EXPECTED = "Expected entailment, non-entailment, neutral or contradiction."
_OPTION = re.compile(r"<([a-z_]+)(?:=([^>]+))?>")
# The orders that published checkpoints use, by (number of classes, position of entailment).
_USUAL_ORDERS = {
    (2, 0): "entailment,non-entailment",
    (2, 1): "non-entailment,entailment",
    (3, 0): "entailment,neutral,contradiction",
    (3, 1): "contradiction,entailment,neutral",
    (3, 2): "contradiction,neutral,entailment",
}


def _as_keyword(option: str, value: str) -> str:
    return f"{option}={value}" if re.fullmatch(r"True|[\d.]*", value) else f'{option}="{value}"'


class Message(str):
    """A problem and its fix. The fix writes the options that settle it as <name> or <name=value>.

    As a string it names them as Python keywords. The command line and the app word them their own way.
    """

    problem: str
    fix: str

    def __new__(cls, problem: str, fix: str = "") -> Message:
        if isinstance(problem, Message) and not fix:
            return problem
        message = super().__new__(cls, cls._join(problem, fix, _as_keyword))
        message.problem, message.fix = problem, fix
        return message

    @staticmethod
    def _join(problem: str, fix: str, wording: Callable[[str, str], str]) -> str:
        return f"{problem} {_OPTION.sub(lambda option: wording(*option.groups('')), fix)}" if fix else problem

    @property
    def options(self) -> list[str]:
        return [name for name, _ in _OPTION.findall(self.fix)]

    def worded(self, wording: Callable[[str, str], str]) -> str:
        return self._join(self.problem, self.fix, wording)

    def at(self, place: str) -> Message:
        return type(self)(f"{place}: {self.problem}", self.fix)


class _WithMessage(Exception):
    def __init__(self, *args: Any, fix: str = "") -> None:
        super().__init__(*([Message(args[0], fix)] if fix else args))

    @property
    def message(self) -> Message:
        return next((arg for arg in self.args if isinstance(arg, Message)), Message(str(self)))


class HansError(_WithMessage, ValueError):
    """Bad input. The message names the place, the value and the fix."""


class RowError(HansError):
    """One bad value. File readers use `index` and `problem` to name the line instead."""

    def __init__(self, column: str, index: int, problem: str) -> None:
        super().__init__(column, index, problem)
        self.column, self.index, self.problem = column, index, Message(problem)

    @property
    def message(self) -> Message:
        return self.problem.at(f"{self.column}[{self.index}]")

    def __str__(self) -> str:
        return str(self.message)


class HansWarning(_WithMessage, UserWarning):
    """The score was computed, but it may not mean what you think."""


class Predictions(NamedTuple):
    """Validated predictions, kept as given so that options can still apply to them."""

    codes: Array
    scores: Array | None = None  # one row for each prediction that has scores
    order: tuple[int, ...] | None = None  # when the score columns were named for their labels


class Rule(NamedTuple):
    """How scores become one of two labels."""

    collapse: Collapse = "argmax"
    threshold: float | None = None

    def __str__(self) -> str:
        return self.collapse if self.threshold is None else f"threshold={self.threshold!r}"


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


def quote(value: object) -> str:
    """Show a user's value in a message: short, and with control characters spelled out."""
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    text = repr(str(value)[:100])[1:-1] if isinstance(value, str) else repr(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    return f'"{text}"' if isinstance(value, str) else text


def _squeeze(text: str) -> str:
    return re.sub(r"[\s_\-\u2010-\u2015]+", "", unicodedata.normalize("NFKC", text).lower())


def parse_label(name: object) -> int | None:
    """The label that a name or boolean stands for, or None."""
    if isinstance(name, bool):
        return ENTAILMENT if name else NON_ENTAILMENT
    is_text = isinstance(name, str) and len(name) <= _MAX_LABEL_LENGTH
    return _LABEL_OF.get(_squeeze(str(name)).removesuffix(".")) if is_text else None


def usual_order(classes: int, entailment_position: int) -> str:
    return _USUAL_ORDERS[classes, entailment_position]


def format_order(order: Sequence[int]) -> str:
    return ",".join(LABELS[label] for label in order)


def read_label_order(order: LabelOrder | None) -> tuple[int, ...] | None:
    """Read names, a comma-separated string, `id2label` or `label2id` into the label of each class id."""
    if order is None:
        return None
    if isinstance(order, Mapping):
        by_id = order if all(str(key).isdecimal() for key in order) else {v: k for k, v in order.items()}
        if sorted(map(str, by_id)) != [str(i) for i in range(len(order))]:
            raise HansError(f"The label order {quote(dict(order))} must use each id from 0 upward once.")
        names = [by_id[key] for key in sorted(by_id, key=int)]
    else:
        names = order.split(",") if isinstance(order, str) else list(_column(order, "label_order"))
    labels = []
    for name in names:
        label = parse_label(str(name))
        if label is None or label == UNPARSED:
            raise HansError(f"The label order has {quote(name)}, which is not an NLI label. {_EXPECTED}")
        labels.append(label)
    repeats = labels.count(NEUTRAL) > 1 or labels.count(CONTRADICTION) > 1
    if labels.count(ENTAILMENT) != 1 or repeats or not 2 <= len(labels) <= MAX_CLASSES:
        raise HansError(
            f"The label order {quote(format_order(labels))} needs entailment once and one or two other "
            f"labels, such as {usual_order(3, 1)}."
        )
    return tuple(labels)


def read_rule(collapse: str | None = None, threshold: float | None = None) -> Rule:
    if collapse not in (None, "argmax", "sum"):
        raise HansError(f'collapse is {quote(collapse)}. Expected "argmax" or "sum".')
    if threshold is None:
        return Rule("sum" if collapse == "sum" else "argmax")
    if isinstance(threshold, bool) or not isinstance(threshold, Real) or not 0 <= float(threshold) <= 1:
        raise HansError(f"threshold is {quote(threshold)}. Expected a probability from 0 to 1.")
    if collapse == "sum":
        raise HansError('collapse "sum" and a threshold are two rules for one decision. Give one of them.')
    return Rule("argmax", float(threshold))


def check_score_kind(scores: object) -> None:
    if scores not in (None, "probabilities", "logits"):
        raise HansError(f'scores is {quote(scores)}. Expected "probabilities" or "logits".')


def _column(values: Any, name: str) -> Array | list[Any]:
    """Turn any array-like into a numeric array, or a list of plain Python values."""
    if isinstance(values, (str, bytes, Mapping, set, frozenset)) or not (
        hasattr(values, "__iter__") or hasattr(values, "__array__")
    ):
        raise HansError(f"{name} is {quote(values)}. Expected a list or an array, in order.")
    if hasattr(values, "column_name"):  # a datasets Column is slow to iterate
        values = values[:]
    if hasattr(values, "detach"):  # numpy has no bfloat16
        values = values.detach().cpu()
        values = values.double() if values.is_floating_point() else values
    if isinstance(values, np.ndarray) and hasattr(values, "mask"):
        values = values.tolist()
    if not hasattr(values, "__array__"):
        return values if isinstance(values, list) else list(values)
    array = np.asarray(values)
    if array.ndim not in (1, 2):
        raise HansError(f"{name} has the shape {array.shape}. Expected one value or one row per example.")
    if array.ndim == 2 and array.shape[1] == 1:
        array = array[:, 0]
    return array if array.dtype.kind in "iuf" else list(array.tolist())


def _plain(value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, (list, tuple)) and len(value) == 1:
        return _plain(value[0])
    return value.decode(errors="replace") if isinstance(value, bytes) else value


def _simplify(values: Array | list[Any]) -> Array | list[Any]:
    """Make a list of numbers an array. Booleans stay, since numpy would make ids of them."""
    if not isinstance(values, list):
        return values
    types = set(map(type, values))
    if not types <= {str, bool, int, float}:
        values = [_plain(value) for value in values]
        types = set(map(type, values))
    if types <= {int, float} and (array := np.array(values)).dtype.kind in "iuf":
        return array
    return values


def _encode(values: Array | list[Any], name: str, encode_one: Callable[[Any], int]) -> Array:
    """Apply `encode_one`, which raises HansError, and name the first value that it refuses."""
    items = values if isinstance(values, list) else values.tolist()
    try:
        if set(map(type, items)) == {str}:
            codes = {text: encode_one(text) for text in set(items)}
            return np.frombuffer(bytes(map(codes.__getitem__, items)), np.int8)
        return np.array([encode_one(item) for item in items], np.int8)
    except HansError:
        for index, item in enumerate(items):
            try:
                encode_one(item)
            except HansError as error:
                raise RowError(name, index, error.message) from None
        raise


def _whole_number(value: Any) -> int | None:
    if isinstance(value, str) and re.fullmatch(r"\s*-?\d{1,9}(\.0*)?\s*", value):
        return int(float(value))
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return value if isinstance(value, int) else None


def _are_ids(values: Array | list[Any], kinds: str) -> bool:
    if isinstance(values, list) or values.ndim != 1 or values.dtype.kind not in kinds:
        return False
    if values.dtype.kind == "f":
        return bool(np.isin(values, range(MAX_CLASSES)).all())
    return bool(values.size == 0 or (values.min() >= 0 and values.max() < MAX_CLASSES))


def _not_a_label(value: Any) -> HansError:
    if (
        value is None
        or (isinstance(value, float) and np.isnan(value))
        or (isinstance(value, str) and not value.strip())
    ):
        return HansError(f"the label is missing ({quote(value)}). {_EXPECTED}")
    return HansError(f"{quote(value)} is not an NLI label. {_EXPECTED}")


def _prediction_code(value: Any) -> int:
    if isinstance(value, Mapping) and set(value) == {"label", "score"}:  # from a transformers pipeline
        value = value["label"]
    if (label := parse_label(value)) is not None:
        return _NAMED + label
    if isinstance(value, str) and (match := re.fullmatch("label([012])", _squeeze(value[:_MAX_LABEL_LENGTH]))):
        return _PLACEHOLDER + int(match[1])
    number = _whole_number(value)
    if number is None:
        raise _not_a_label(value)
    if not 0 <= number < MAX_CLASSES:
        raise HansError(f"{quote(number)} is not a class id. Expected 0, 1 or 2, or a label name.")
    return number


def _score_matrix(rows: list[Any]) -> Array:
    width = len(rows[0])
    for index, row in enumerate(rows):
        if not isinstance(row, (list, tuple)) or len(row) != width:
            problem = f"{quote(row)} is not a row of {width} scores like the first. Rows must be alike."
            raise RowError("predictions", index, problem)
    cells = _simplify([cell for row in rows for cell in row])
    if isinstance(cells, list):
        at = next((i for i, cell in enumerate(cells) if type(cell) not in (int, float)), 0)
        problem = f"{quote(cells[at])} is not a score. Expected a probability or a logit."
        raise RowError("predictions", at // width, problem)
    return cells.reshape(len(rows), width)


def _by_label(row: Any) -> Mapping[Any, Any] | None:
    if isinstance(row, (list, tuple)) and len(row) > 1 and all(isinstance(item, Mapping) for item in row):
        return {item.get("label"): item.get("score") for item in row}  # a pipeline's, with top_k=None
    return row if isinstance(row, Mapping) and len(row) > 1 and set(row) != {"label", "score"} else None


def unpack_named_scores(rows: list[Any]) -> tuple[list[Any], list[str] | None]:
    """Turn mappings from label to score into plain rows, with the names of their columns."""
    if (first := _by_label(rows[0])) is None:
        return rows, None
    numbered = [f"label{class_id}" for class_id in range(len(first))]
    keys = [_squeeze(str(name)) for name in first]
    if sorted(keys) != numbered and not set(keys) <= set(_LABEL_OF):
        raise RowError("predictions", 0, f"{quote(rows[0])} is not a score for each label. {_EXPECTED}")
    # Sorted, because a pipeline orders each row by score.
    names = sorted(first, key=lambda name: (parse_label(str(name)) or 0, _squeeze(str(name))))
    unpacked = []
    for index, row in enumerate(rows):
        if (scores := _by_label(row)) is None or set(scores) != set(names):
            raise RowError("predictions", index, f"{quote(row)} does not have the labels of the first row.")
        unpacked.append([scores[name] for name in names])
    return unpacked, list(map(str, names))


def _first(mask: Array) -> int:
    return int(np.argmax(mask))


def read_predictions(values: Any, column_names: Sequence[Any] | None = None) -> Predictions:
    """Validate label names, class ids, score rows or single probabilities."""
    names = list(getattr(values, "columns", ()) if column_names is None else column_names)
    column = _simplify(_column(values, "predictions"))
    if isinstance(column, list):
        column, keys = unpack_named_scores(column)
        names = keys or names
    named = len(names) > 1 and any(parse_label(name) is not None for name in names)
    order = read_label_order(names) if named else None

    if isinstance(column, list) and isinstance(column[0], (list, tuple)):
        column = _score_matrix(column)
    if not isinstance(column, list) and (len(column) == 0 or _are_ids(column, "iu")):
        return Predictions(column.astype(np.int8).ravel())
    if isinstance(column, list) or (column.ndim == 1 and column.dtype.kind != "f"):
        return Predictions(_encode(column, "predictions", _prediction_code))

    scores = column.astype(np.float64).reshape(len(column), -1)
    if not 1 <= scores.shape[1] <= MAX_CLASSES:
        raise HansError(f"predictions have {scores.shape[1]} scores per example. Expected 2 or 3, one for each label.")
    if column.ndim == 1:  # ids or P(entailment): only the options can tell which
        bad = ~(((column >= 0) & (column <= 1)) | (column == 2))
        expected = "Expected a label name, a class id (0, 1 or 2) or a probability."
    else:  # -inf is a valid log-probability, so only a row's maximum has to be finite
        bad = ~np.isfinite(scores.max(axis=1))
        expected = "Expected finite probabilities or logits."
    if bad.any():
        at = _first(bad)
        raise RowError("predictions", at, f"{quote(column[at].tolist())} cannot be scored. {expected}")
    return Predictions(np.full(len(scores), _SCORED, np.int8), scores, order)


def plain_predictions(predictions: Predictions) -> list[Any]:
    """As JSON values from which `read_predictions` gets the same again."""
    if (scores := predictions.scores) is not None:
        return list((scores[:, 0] if scores.shape[1] == 1 else scores).tolist())
    values = [*range(MAX_CLASSES), *(f"LABEL_{class_id}" for class_id in range(MAX_CLASSES)), *LABELS]
    return [values[code] for code in predictions.codes]


def join_predictions(parts: Sequence[Predictions]) -> Predictions:
    scored = [part for part in parts if part.scores is not None]
    matrices = [part.scores for part in scored if part.scores is not None]
    if len(widths := {matrix.shape[1] for matrix in matrices}) > 1:
        counts = " and ".join(map(str, sorted(widths)))
        raise HansError(f"The batches have {counts} scores per example. All need the same number.")
    if len({part.order for part in scored}) > 1:
        raise HansError("The batches name their score columns differently. Use the same columns in all.")
    codes = np.concatenate([part.codes for part in parts])
    return Predictions(codes, np.concatenate(matrices), scored[0].order) if scored else Predictions(codes)


def _gold_label(value: Any) -> int:
    label = parse_label(value)
    if label is not None and label != UNPARSED:
        return int(TWO_WAY[label])
    number = _whole_number(value)
    if number in (-1, -100) or value == "-":
        raise HansError(f"{quote(value)} marks an unlabelled row. Filter unlabelled rows out first.")
    if number is None:
        raise _not_a_label(value)
    if not 0 <= number < MAX_CLASSES:
        raise HansError(f"{number} is not a gold label. Expected 0 for entailment, or 1 or 2 otherwise.")
    return min(number, NON_ENTAILMENT)


def read_references(values: Any) -> Array:
    """Two-way gold labels. An integer is 0 for entailment, whatever the predictions' label order."""
    column = _simplify(_column(values, "references"))
    if _are_ids(column, "iuf"):
        return np.asarray(np.asarray(column) != 0, np.int8)
    return _encode(column, "references", _gold_label)


def _subcase_index(value: Any) -> int:
    index = _SUBCASE_OF.get(value.strip().lower()) if isinstance(value, str) else None
    if index is None:
        raise HansError(f"{quote(value)} is not a HANS subcase. Expected a name such as {SUBCASES[0]}.")
    return index


def read_subcases(values: Any) -> Array:
    return _encode(_simplify(_column(values, "subcases")), "subcases", _subcase_index)


def check_aligned(gold: Array, subcases: Array) -> None:
    """A subcase fixes the gold label, so a mismatch means that the columns are out of step."""
    if len(gold) != len(subcases):
        raise HansError(f"There are {len(gold):,} references but {len(subcases):,} subcases. Give one each.")
    if (wrong := SUBCASE_GOLD[subcases] != gold).any():
        at = _first(wrong)
        raise RowError(
            "references",
            at,
            f"{LABELS[gold[at]]} contradicts the subcase {SUBCASES[subcases[at]]}. The columns are out of "
            "step: take them from the same rows, with 0 for entailment.",
        )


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
        problem = f"{quote(matrix[_first(~in_range)].tolist())} are not probabilities."
        raise RowError("predictions", _first(~in_range), Message(problem, "Mend the row, or give <scores=logits>."))
    return "probabilities" if in_range.mean() >= 0.99 or _probability_rows(matrix).mean() > 0.5 else "logits"


def softmax(logits: Array) -> Array:
    weights = np.exp(logits - logits.max(axis=1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=1, keepdims=True))


def _reaches(given: Array, threshold: float) -> Array:
    # In float32, so that a tensor's 0.9 reaches a threshold of 0.9 as a list's does.
    return np.asarray(given.astype(np.float32) >= np.float32(threshold))


def _decide_fractions(predictions: Predictions, fractions: Array, threshold: float) -> Decisions:
    if (too_large := fractions > 1).any():
        problem = "2.0 is not a probability. For class ids, leave out the threshold."
        raise RowError("predictions", _first(too_large), problem)
    two_way = (~_reaches(fractions, threshold)).astype(np.int8)
    no_classes = np.full_like(predictions.codes, -1)
    both = np.column_stack([fractions, 1 - fractions])
    return Decisions(two_way, two_way, no_classes, (ENTAILMENT, NON_ENTAILMENT), both)


def _class_codes(predictions: Predictions, order: tuple[int, ...] | None) -> Array:
    """Replace each row of scores with its class id."""
    codes, scores = predictions.codes, predictions.scores
    if scores is None:
        return codes
    rows = np.flatnonzero(codes == _SCORED)
    if scores.shape[1] == 1:
        classes = scores[:, 0]
        if (fractional := classes % 1 != 0).any():
            problem = Message(
                f"{classes[_first(fractional)]} is not a class id.", "If it is P(entailment), give <threshold=0.5>."
            )
            raise RowError("predictions", int(rows[_first(fractional)]), problem)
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
    label_of = np.full(_SCORED, -1, np.int8)
    label_of[: len(by_id)] = by_id
    label_of[_NAMED:] = range(len(LABELS))
    if order:
        label_of[_PLACEHOLDER : _PLACEHOLDER + len(order)] = order
    top = label_of.take(codes)
    if top.min() >= 0:
        return top
    at = _first(top < 0)
    class_id = codes[at] % MAX_CLASSES
    if order:
        problem = f"class {class_id} is not in the label order {format_order(order)}. Name every class."
    else:
        problem = Message(f'"LABEL_{class_id}" needs a label order.', f"Give <label_order>, like {usual_order(3, 1)}.")
    raise RowError("predictions", at, problem)


def decide(
    predictions: Predictions, order: tuple[int, ...] | None, rule: Rule, scores: ScoreKind | None = None
) -> Decisions:
    """Map every prediction to entailment or non-entailment. `scores` says what the numbers are, if that is known."""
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
            raise HansError(
                "One score per pair is read as a probability.", fix="Apply the sigmoid, and leave out <scores>."
            )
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
    probabilities = (complete / 100 if kind == "percentages" else complete) if given else softmax(complete)
    column = order.index(ENTAILMENT) if order else 0
    entailment = probabilities[:, column]
    if rule.threshold is not None:
        entailed = _reaches(entailment, rule.threshold) if given else entailment >= rule.threshold
    elif rule.collapse == "sum":
        lead = entailment - np.delete(probabilities, column, axis=1).sum(axis=1)
        entailed = np.where(np.abs(lead) < 1e-12, column == 0, lead > 0)  # a tie goes to the first column
    else:
        entailed = TWO_WAY.take(top) == ENTAILMENT
    return Decisions((~entailed).astype(np.int8), top, classes, order, probabilities)


def tally(correct: Array, groups: Array, size: int = len(SUBCASES)) -> tuple[Array, Array]:
    """The number right and the number of examples in each of `size` groups."""
    counts = np.bincount(groups.astype(np.intp) * 2 + correct, minlength=2 * size).reshape(size, 2)
    return counts[:, 1], counts.sum(axis=1)


def breakdown(
    two_way: Array, gold: Array, subcases: Array | None = None, groups: Mapping[str, list[int]] = GROUPS
) -> dict[str, float]:
    """Accuracy under every result key that has examples. `groups` has the subcases that each key covers."""
    if subcases is None:
        groups = {"accuracy": [0, 1], **{f"{key}_accuracy": [label] for key, label in _GOLD_KEYS.items()}}
        right, total = tally(two_way == gold, gold, 2)
    else:
        right, total = tally(two_way == gold, subcases, len(groups["accuracy"]))
    return {
        key: int(right[members].sum()) / size for key, members in groups.items() if (size := int(total[members].sum()))
    }


def _doubt_about_probabilities(matrix: Array, given: ScoreKind | None) -> HansError | None:
    odd = ~_probability_rows(matrix)
    if not odd.any() or (given and odd.mean() > 0.5):  # as from a sigmoid for each label, which the user confirms
        return None
    problem = (
        f"the scores {quote(matrix[_first(odd)].tolist())} are not probabilities that sum to 1, as in {odd.sum():,} "
        f"of {len(odd):,} rows. All were used as they are."
    )
    fix = "Mend those rows." if given else "Mend those rows, or give <scores=probabilities> or <scores=logits>."
    return RowError("predictions", _first(odd), Message(problem, fix))


def _doubt_about_logits(matrix: Array, are_named: bool) -> HansError | None:
    if len(matrix) < _MIN_ROWS_TO_DOUBT_SCORES:
        return None
    shares = int((_probability_rows(matrix) | _probability_rows(matrix / 100)).sum())
    bounded = _in_unit_range(matrix).all(axis=0) & (matrix.min(axis=0) < matrix.max(axis=0))
    if bounded.any() and not are_named:
        sign = f"only score {_first(bounded) + 1} stays from 0 to 1, so the columns may not be one score per label"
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
        return ScoreReading(
            kind, np.log(entailment) - np.log(against), _doubt_about_probabilities(probabilities, scores)
        )


def area_under_curve(scores: Array, positive: Array) -> float:
    """The chance that a positive example outscores a negative one, with ties as half."""
    negatives, positives = np.sort(scores[~positive]), np.sort(scores[positive])
    beaten = np.searchsorted(negatives, positives, "left") + np.searchsorted(negatives, positives, "right")
    return float(beaten.sum() / (2 * len(negatives) * len(positives)))


def label_order_doubt(decisions: Decisions, gold: Array) -> str | None:
    """Say so if another class wins most of the entailed examples, and by a sign test more than entailment does.

    Only entailed examples count: models get those right with or without the shortcuts, so the
    HANS score itself plays no part in the advice.
    """
    on_entailed = decisions.classes[gold == ENTAILMENT]
    wins = [int(np.count_nonzero(on_entailed == class_id)) for class_id in range(MAX_CLASSES)]
    winner, order = wins.index(max(wins)), decisions.order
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
    rate, freedom = hits.sum() / sizes.sum(), len(sizes) - 1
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
