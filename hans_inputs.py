"""Check what a user gives the metric: labels, their order, predictions, references and subcases."""

import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import numpy as np

if TYPE_CHECKING or not __package__:
    from hans_errors import HansError, RowError, quote
    from hans_scoring import (
        ENTAILMENT,
        LABELS,
        MAX_CLASSES,
        NON_ENTAILMENT,
        SUBCASE_GOLD,
        SUBCASES,
        TWO_WAY,
        Array,
        Rule,
    )
else:  # in the package that `evaluate` makes of these files
    from .hans_errors import HansError, RowError, quote
    from .hans_scoring import (
        ENTAILMENT,
        LABELS,
        MAX_CLASSES,
        NON_ENTAILMENT,
        SUBCASE_GOLD,
        SUBCASES,
        TWO_WAY,
        Array,
        Rule,
    )

LabelOrder: TypeAlias = str | Sequence[str] | Mapping[Any, Any]

# The one vocabulary of gold labels and predictions: in lower case, without spaces, hyphens and underscores.
_NLI_NAMES = {
    "entailment": "entailment entailments entails entailed entailing entail e",
    "non-entailment": "nonentailment notentailment noentailment nonentailed notentailed nonentailing notentailing "
    "notentail",
    "neutral": "neutral n",
    "contradiction": "contradiction contradictory contradicts contradicting contradict c",
    "unparsed": "unparsed",
}
_FACT_CHECKING_NAMES = {
    "entailment": "supports supported grounded faithful faithfulness attributable",
    "non-entailment": "notsupported unsupported notgrounded ungrounded notfaithful unfaithful notattributable "
    "hallucinated hallucination",
    "neutral": "notenoughinfo notenoughinformation nei",
    "contradiction": "refutes refuted",
}
_TRUTH_VALUES = {"entailment": "true yes", "non-entailment": "false no"}


def _label_of_each(spellings: Mapping[str, str]) -> dict[str, int]:
    return {word: LABELS.index(name) for name, words in spellings.items() for word in words.split()}


_NLI_LABEL_OF = _label_of_each(_NLI_NAMES)
_TRUTH_LABEL_OF = _label_of_each(_TRUTH_VALUES)
_LABEL_OF = _NLI_LABEL_OF | _label_of_each(_FACT_CHECKING_NAMES) | _TRUTH_LABEL_OF
_SUBCASE_OF = {name.lower(): index for index, name in enumerate(SUBCASES)}
_MAX_LABEL_LENGTH = 1000

# What a prediction is before the label order is known. Codes 0-2 are class ids.
PLACEHOLDER = MAX_CLASSES  # LABEL_0, LABEL_1, LABEL_2
NAMED = PLACEHOLDER + MAX_CLASSES  # the five LABELS
TRUTH = NAMED + len(LABELS)  # true, false
SCORED = TRUTH + 2  # see the score matrix

# How a reference is written. Codes 0-2 are ids, and each of these is followed by the code for non-entailment.
NLI_REFERENCE = MAX_CLASSES
OTHER_REFERENCE = NLI_REFERENCE + 2
GOLD_OF_REFERENCE = np.array([0, 1, 1, 0, 1, 0, 1], np.int8)

_EXPECTED = "Expected entailment, non-entailment, neutral or contradiction."
# The orders that published checkpoints use, by (number of classes, position of entailment).
_USUAL_ORDERS = {
    (2, 0): "entailment,non-entailment",
    (2, 1): "non-entailment,entailment",
    (3, 0): "entailment,neutral,contradiction",
    (3, 1): "contradiction,entailment,neutral",
    (3, 2): "contradiction,neutral,entailment",
}


class Predictions(NamedTuple):
    """Validated predictions, kept as given so that options can still apply to them."""

    codes: Array
    scores: Array | None = None  # one row for each prediction that has scores
    order: tuple[int, ...] | None = None  # when the score columns were named for their labels


class Convention(NamedTuple):
    """How the gold labels are written, as far as that bears on predictions that name no label."""

    order: tuple[int, ...] | None = None  # what their ids mean, if they are ids
    has_other_ids: bool = False  # they are neither NLI's names, nor ids with 0 for entailment
    has_other_truth: bool = False  # true or yes means non-entailment
    has_no_labels: bool = False  # so nothing could show that class 0 is not entailment


def _squeeze(text: str) -> str:
    return re.sub(r"[\s_\-\u2010-\u2015]+", "", unicodedata.normalize("NFKC", text).lower())


def _spelling(name: object) -> str:
    is_word = isinstance(name, bool) or (isinstance(name, str) and len(name) <= _MAX_LABEL_LENGTH)
    return _squeeze(str(name)).removesuffix(".") if is_word else ""


def parse_label(name: object) -> int | None:
    """The label that a name or boolean stands for, or None."""
    return _LABEL_OF.get(_spelling(name))


def is_nli_name(name: object) -> bool:
    return _spelling(name) in _NLI_LABEL_OF


def is_truth_value(name: object) -> bool:
    """These could answer any question."""
    return _spelling(name) in _TRUTH_LABEL_OF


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
        names = order.split(",") if isinstance(order, str) else list(as_column(order, "label_order"))
    labels = []
    for name in names:
        label = parse_label(str(name))
        if label is None or LABELS[label] == "unparsed":
            raise HansError(f"The label order has {quote(name)}, which is not an NLI label. {_EXPECTED}")
        labels.append(label)
    repeats = any(labels.count(_LABEL_OF[name]) > 1 for name in ("neutral", "contradiction"))
    if labels.count(ENTAILMENT) != 1 or repeats or not 2 <= len(labels) <= MAX_CLASSES:
        raise HansError(
            f"The label order {quote(format_order(labels))} needs entailment once and one or two other "
            f"labels, such as {usual_order(3, 1)}."
        )
    return tuple(labels)


def _read_score_of(name: str) -> int:
    label = parse_label(name)
    if label not in (ENTAILMENT, NON_ENTAILMENT):
        problem = f"A single score cannot be that of {quote(name)}."
        raise HansError(problem, fix="Give <score_of=entailment> or <score_of=non-entailment>.")
    return label


def read_rule(collapse: str | None = None, threshold: float | None = None, score_of: str | None = None) -> Rule:
    label = None if score_of is None else _read_score_of(score_of)
    if collapse not in (None, "argmax", "sum"):
        raise HansError(f'collapse is {quote(collapse)}. Expected "argmax" or "sum".')
    if threshold is None and label is not None:
        raise HansError(
            "A single score needs a threshold.", fix=f"Give <threshold> the least score of {LABELS[label]}."
        )
    if threshold is None:
        return Rule("sum" if collapse == "sum" else "argmax")
    is_number = isinstance(threshold, Real) and not isinstance(threshold, bool) and np.isfinite(float(threshold))
    if not is_number or (label is None and not 0 <= threshold <= 1):
        expected = "a probability from 0 to 1" if label is None else "a number"
        raise HansError(f"threshold is {quote(threshold)}. Expected {expected}.")
    if collapse == "sum":
        raise HansError('collapse "sum" and a threshold are two rules for one decision. Give one of them.')
    return Rule("argmax", float(threshold), label)


def check_score_kind(scores: object) -> None:
    if scores not in (None, "probabilities", "logits"):
        raise HansError(f'scores is {quote(scores)}. Expected "probabilities" or "logits".')


def as_column(values: Any, name: str) -> Array | list[Any]:
    """Turn any array-like into a numeric array, or a list of plain Python values."""
    has_items = hasattr(values, "__iter__") or hasattr(values, "__array__")
    if not has_items or isinstance(values, (str, bytes, Mapping, set, frozenset)):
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
        if set(map(type, items)) in ({str}, {bool}):
            codes = {text: encode_one(text) for text in set(items)}
            # `map` keeps the loop over millions of labels out of Python.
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
    is_blank = isinstance(value, str) and not value.strip()
    if value is None or is_blank or (isinstance(value, float) and np.isnan(value)):
        return HansError(f"the label is missing ({quote(value)}). {_EXPECTED}")
    return HansError(f"{quote(value)} is not an NLI label. {_EXPECTED}")


def _prediction_code(value: Any) -> int:
    if isinstance(value, Mapping) and set(value) == {"label", "score"}:  # from a transformers pipeline
        value = value["label"]
    if (label := parse_label(value)) is not None:
        return (TRUTH if is_truth_value(value) else NAMED) + label
    if isinstance(value, str) and (match := re.fullmatch("label([012])", _squeeze(value[:_MAX_LABEL_LENGTH]))):
        return PLACEHOLDER + int(match[1])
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
    if not isinstance(row, Mapping):
        return None
    labels, scores = row.get("labels"), row.get("scores")
    if isinstance(labels, list) and isinstance(scores, list) and len(labels) == len(scores):
        return dict(zip(map(str, labels), scores))  # a zero-shot pipeline's
    return row if len(row) > 1 and set(row) != {"label", "score"} else None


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


def logits_of(output: Any) -> Any:
    """`Trainer` gives a tuple, with the logits first, for a model that returns more than those."""
    shapes = [getattr(part, "shape", None) for part in output] if isinstance(output, tuple) else []
    starts_with_logits = bool(shapes) and len(shapes[0] or ()) == 2
    return output[0] if starts_with_logits and len(set(shapes)) > 1 else output


def read_predictions(values: Any, column_names: Sequence[Any] | None = None) -> Predictions:
    """Check predictions, and keep them as they were given.

    Args:
        values: label names, class ids, score rows or single probabilities.
        column_names: of the scores. The default is those of a DataFrame.

    Returns:
        The `Predictions`, for `decide`.

    Raises:
        HansError: for the first value that is none of those.

    Examples:
        >>> from hans_scoring import read_predictions
        >>> read_predictions([[0.1, 0.9]], ["non-entailment", "entailment"]).order
        (1, 0)
    """
    names = list(getattr(values, "columns", ()) if column_names is None else column_names)
    column = _simplify(as_column(logits_of(values), "predictions"))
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
        at = int(np.argmax(bad))
        raise RowError("predictions", at, f"{quote(column[at].tolist())} cannot be scored. {expected}")
    return Predictions(np.full(len(scores), SCORED, np.int8), scores, order)


def plain_predictions(predictions: Predictions) -> list[Any]:
    """As JSON values from which `read_predictions` gets the same again."""
    if (scores := predictions.scores) is not None:
        return list((scores[:, 0] if scores.shape[1] == 1 else scores).tolist())
    values = [*range(MAX_CLASSES), *(f"LABEL_{class_id}" for class_id in range(MAX_CLASSES)), *LABELS, True, False]
    return [values[code] for code in predictions.codes]


def join_predictions(parts: Sequence[Predictions]) -> Predictions:
    scored = [part for part in parts if part.scores is not None]
    matrices = [part.scores for part in scored if part.scores is not None]
    widths = {matrix.shape[1] for matrix in matrices}
    if len(widths) > 1:
        counts = " and ".join(map(str, sorted(widths)))
        raise HansError(f"The batches have {counts} scores per example. All need the same number.")
    if len({part.order for part in scored}) > 1:
        raise HansError("The batches name their score columns differently. Use the same columns in all.")
    codes = np.concatenate([part.codes for part in parts])
    return Predictions(codes, np.concatenate(matrices), scored[0].order) if scored else Predictions(codes)


def _reference_code(value: Any) -> int:
    label = parse_label(value)
    if label is not None and LABELS[label] != "unparsed":
        return (NLI_REFERENCE if is_nli_name(value) else OTHER_REFERENCE) + int(TWO_WAY[label])
    number = _whole_number(value)
    if number in (-1, -100) or value == "-":
        raise HansError(f"{quote(value)} marks an unlabelled row. Filter unlabelled rows out first.")
    if number is None:
        raise _not_a_label(value)
    if not 0 <= number < MAX_CLASSES:
        raise HansError(f"{number} is not a gold label. Expected 0 for entailment, or 1 or 2 otherwise.")
    return number


def read_reference_codes(values: Any) -> Array:
    """A code for how each is written. An integer is 0 for entailment, whatever the predictions' label order."""
    column = _simplify(as_column(values, "references"))
    return np.asarray(column, np.int8) if _are_ids(column, "iuf") else _encode(column, "references", _reference_code)


def read_references(values: Any) -> Array:
    """Two-way gold labels."""
    return GOLD_OF_REFERENCE.take(read_reference_codes(values))


def _subcase_index(value: Any) -> int:
    index = _SUBCASE_OF.get(value.strip().lower()) if isinstance(value, str) else None
    if index is None:
        raise HansError(f"{quote(value)} is not a HANS subcase. Expected a name such as {SUBCASES[0]}.")
    return index


def read_subcases(values: Any) -> Array:
    return _encode(_simplify(as_column(values, "subcases")), "subcases", _subcase_index)


def check_aligned(gold: Array, subcases: Array) -> None:
    """A subcase fixes the gold label, so a mismatch means that the columns are out of step."""
    if len(gold) != len(subcases):
        raise HansError(f"There are {len(gold):,} references but {len(subcases):,} subcases. Give one each.")
    wrong = SUBCASE_GOLD[subcases] != gold
    if wrong.any():
        at = int(np.argmax(wrong))
        problem = f"{LABELS[gold[at]]} contradicts the subcase {SUBCASES[subcases[at]]}."
        fix = "The columns are out of step: take them from the same rows, with 0 for entailment."
        raise RowError("references", at, f"{problem} {fix}")
