"""HANS accuracy as an `evaluate` metric: a thin adapter over hans_scoring."""

import inspect
import io
import warnings
from typing import Any, NamedTuple

import datasets
import evaluate
import numpy as np

# `evaluate` copies the siblings that are imported here in this form, and no others.
from .hans_decisions import decide, describe_scores
from .hans_doubts import cautions, label_order_doubt
from .hans_errors import HansError, HansWarning
from .hans_inputs import (
    LabelOrder,
    Predictions,
    check_aligned,
    check_score_kind,
    join_predictions,
    read_label_order,
    read_predictions,
    read_references,
    read_rule,
    read_subcases,
)
from .hans_scoring import CITATION, Array, ScoreKind, breakdown

_DESCRIPTION = """\
Accuracy on HANS (McCoy, Pavlick and Linzen 2019), which tests whether an NLI model relies on lexical
overlap, subsequences or constituents. The model's top label is mapped to entailment or non-entailment.
"""


_INPUTS = """
Args:
    predictions: label names, class ids, or rows of probabilities or logits.
    references: gold label names, or 0 for entailment and 1 or 2 for non-entailment.
    subcases (optional): each example's HANS subcase, for the full breakdown.
    label_order (optional): the label of each predicted id or score column, as names, `id2label` or
        `label2id`. Without it, entailment is first.
    collapse (optional): "argmax" takes the top label. "sum" compares P(entailment) with the rest.
    threshold (optional): a pair is entailed when P(entailment) is at least this.
    scores (optional): "probabilities" or "logits". By default, numbers from 0 to 1 are probabilities.
Returns:
    accuracy, entailment_accuracy and non_entailment_accuracy. With subcases, also one key for each
    heuristic and gold label, and one for each subcase. A group with no examples has no key.
Examples:
    >>> metric = evaluate.load("hans_accuracy")
    >>> metric.compute(predictions=["neutral", "entailment"], references=["non-entailment", "entailment"])
    {'accuracy': 1.0, 'entailment_accuracy': 1.0, 'non_entailment_accuracy': 1.0}
    >>> metric.compute(
    ...     predictions=[[0, 0, 9], [0, 1, 2], [9, 0, 0]],
    ...     references=[0, 1, 1],
    ...     label_order=["contradiction", "neutral", "entailment"],
    ... )["non_entailment_accuracy"]
    0.5
"""

_RECODED = (
    "The references have the id 2 but never 0, so none counts as entailment. An integer reference is 0 for "
    "entailment, whatever the model's own ids are. Give the data set's labels as they are."
)

# Between processes, each batch travels whole as one row, so that evaluate casts none of its values.
_SHARED = datasets.Features({name: datasets.Value("large_binary") for name in ("predictions", "references")})


class _Batch(NamedTuple):
    predictions: Predictions
    gold: Array
    subcases: Array | None
    has_reference_2: bool = False  # looked for only among references without entailment


def _read_batch(predictions: Any, references: Any, subcases: Any) -> _Batch:
    batch = _Batch(read_predictions(predictions), read_references(references), None)
    if subcases is not None:
        batch = batch._replace(subcases=read_subcases(subcases))
    if len(batch.predictions.codes) != len(batch.gold):
        problem = f"There are {len(batch.predictions.codes):,} predictions but {len(batch.gold):,} references."
        raise HansError(problem, fix="Give one of each per example.")
    if batch.subcases is not None:
        check_aligned(batch.gold, batch.subcases)
    elif batch.gold.all():
        return batch._replace(has_reference_2=any(not isinstance(value, str) and value == 2 for value in references))
    return batch


def _join(batches: list[_Batch]) -> _Batch:
    subcases = [batch.subcases for batch in batches if batch.subcases is not None]
    if 0 < len(subcases) < len(batches):
        raise HansError("Some batches have subcases and some do not. Give them with every batch or none.")
    return _Batch(
        join_predictions([batch.predictions for batch in batches]),
        np.concatenate([batch.gold for batch in batches]),
        np.concatenate(subcases) if subcases else None,
        any(batch.has_reference_2 for batch in batches),
    )


def _pack(**arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **{name: array for name, array in arrays.items() if array is not None})
    return buffer.getvalue()


def _unpack(predictions: bytes, references: bytes) -> _Batch:
    arrays = {**np.load(io.BytesIO(predictions)), **np.load(io.BytesIO(references))}
    order = tuple(arrays["order"].tolist()) if "order" in arrays else None
    read = Predictions(arrays["codes"], arrays.get("scores"), order)
    return _Batch(read, arrays["gold"], arrays.get("subcases"), bool(arrays["has_reference_2"]))


def _refuse_unknown(options: Any, expected: str) -> None:
    if options:
        raise HansError(f"Unknown option {', '.join(sorted(options))}. Expected {expected}.")


@evaluate.utils.file_utils.add_start_docstrings(_DESCRIPTION, _INPUTS)
class HansAccuracy(evaluate.Metric):  # type: ignore[misc]
    def __init__(
        self,
        *args: Any,
        label_order: LabelOrder | None = None,
        collapse: str | None = None,
        threshold: float | None = None,
        scores: ScoreKind | None = None,
        **kwargs: Any,
    ) -> None:
        # evaluate would drop a misspelt option silently.
        known = inspect.signature(evaluate.EvaluationModule.__init__).parameters
        _refuse_unknown(kwargs.keys() - known.keys(), "label_order, collapse, threshold or scores")
        self._order = read_label_order(label_order)
        self._rule = read_rule(collapse, threshold)
        check_score_kind(scores)
        self._scores = scores
        self._forget_batches()
        super().__init__(*args, **kwargs)

    def _forget_batches(self) -> None:
        self._batches: list[_Batch] = []
        self._latest_with_scores: list[_Batch] = []

    def _info(self) -> Any:
        name, number = datasets.Value("string"), datasets.Value("int64")
        scores = datasets.Sequence(datasets.Value("float64"))
        return evaluate.MetricInfo(
            description=_DESCRIPTION,
            citation=CITATION,
            inputs_description=_INPUTS,
            # `subcases` is not declared, because evaluate and its `combine` would make it mandatory.
            features=[
                datasets.Features({"predictions": prediction, "references": reference})
                for prediction in (name, number, scores)
                for reference in (name, number)
            ],
            license="MIT",
            reference_urls=["https://arxiv.org/abs/1902.01007", "https://github.com/tommccoy1/hans"],
        )

    def __len__(self) -> int:
        return sum(len(batch.gold) for batch in self._batches)

    def add(self, *, prediction: Any = None, reference: Any = None, subcase: Any = None, **more: Any) -> None:
        """Add one example."""
        # `combine` passes the plural names.
        prediction, reference = more.pop("predictions", prediction), more.pop("references", reference)
        subcase = more.pop("subcases", subcase)
        subcases = None if subcase is None else [subcase]
        self.add_batch(predictions=[prediction], references=[reference], subcases=subcases, **more)

    def add_batch(
        self, *, predictions: Any = None, references: Any = None, subcases: Any = None, **unknown: Any
    ) -> None:
        """Add examples. A rejected batch leaves the earlier ones as they were."""
        _refuse_unknown(unknown, "predictions, references or subcases. Options go to load or compute")
        batch = _read_batch(predictions, references, subcases)
        if len(batch.gold):
            self._check_fits(batch)
            self._batches.append(batch)
        if self.num_process > 1 and self.writer is None:
            self._share([])  # the processes meet at their first batch, as with any metric

    def _check_fits(self, batch: _Batch) -> None:
        """Refuse now what would spoil `compute` later."""
        if self._batches:
            _join([_head(earlier) for earlier in (self._batches[0], *self._latest_with_scores, batch)])
        scores = batch.predictions.scores
        may_be_fractions = scores is not None and scores.shape[1] == 1
        if self._order and not may_be_fractions:
            decide(batch.predictions, self._order, self._rule)
        if scores is not None:
            self._latest_with_scores = [batch]

    def compute(
        self,
        *,
        predictions: Any = None,
        references: Any = None,
        subcases: Any = None,
        label_order: LabelOrder | None = None,
        collapse: str | None = None,
        threshold: float | None = None,
        scores: ScoreKind | None = None,
        **unknown: Any,
    ) -> dict[str, float] | None:
        """Score these examples and all that were added. After an error, the added ones are still there."""
        _refuse_unknown(unknown, "subcases, label_order, collapse, threshold or scores")
        order = read_label_order(label_order) or self._order
        rule = self._rule if collapse is None and threshold is None else read_rule(collapse, threshold)
        scores = scores or self._scores
        check_score_kind(scores)
        batches = list(self._batches)
        if predictions is not None or references is not None or subcases is not None:
            batches.append(_read_batch(predictions, references, subcases))
        batches = [batch for batch in batches if len(batch.gold)]

        if self.num_process > 1:
            self._share([_join(batches)] if batches else [])
            self._forget_batches()
            gathered = super().compute()
            if gathered is None:
                return None
            batches = gathered["batches"]
        if not batches:
            raise HansError("There are 0 predictions and 0 references. Give at least one example.")

        everything, gold, known_subcases, has_reference_2 = _join(batches)
        decisions = decide(everything, order, rule, scores)
        _, log_odds, doubt = describe_scores(everything, decisions, scores)
        self._forget_batches()
        doubts = [doubt and doubt.message, label_order_doubt(decisions, gold)]
        if has_reference_2 and gold.all() and len(gold) >= 10:
            doubts.append(_RECODED)
        for message in filter(None, [*doubts, *cautions(decisions, gold, known_subcases, log_odds)]):
            warnings.warn(HansWarning(message), stacklevel=2)
        return breakdown(decisions.two_way, gold, known_subcases)

    def _share(self, batches: list[_Batch]) -> None:
        predictions = [_pack(**batch.predictions._asdict()) for batch in batches]
        references = [_pack(**batch._asdict() | {"predictions": None}) for batch in batches]
        super().add_batch(predictions=predictions, references=references)

    def _infer_feature_from_batch(self, batch: Any) -> Any:
        return _SHARED

    def _compute(self, predictions: list[bytes], references: list[bytes]) -> dict[str, list[_Batch]]:
        # Only gathers: an error raised in here would leave evaluate's file locks held.
        return {"batches": list(map(_unpack, predictions, references))}


def _head(batch: _Batch) -> _Batch:
    codes, scores, order = batch.predictions
    first = Predictions(codes[:1], None if scores is None else scores[:1], order)
    return _Batch(first, batch.gold[:1], None if batch.subcases is None else batch.subcases[:1])
