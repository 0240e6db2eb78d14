"""HANS accuracy as an `evaluate` metric: a thin adapter over hans_scoring."""

import inspect
import io
import warnings
from typing import Any, NamedTuple

import datasets
import evaluate
import numpy as np

# `evaluate` copies the siblings that are imported here in this form, and no others.
from .hans_decisions import Scoring, decide
from .hans_doubts import Evidence, cautions, refuse_doubts, refuse_other_index
from .hans_errors import HansError, HansWarning
from .hans_inputs import (
    GOLD_OF_REFERENCE,
    NLI_REFERENCE,
    OTHER_REFERENCE,
    Convention,
    LabelOrder,
    Predictions,
    check_aligned,
    join_predictions,
    read_predictions,
    read_reference_codes,
    read_subcases,
)
from .hans_scoring import CITATION, Array, Rule, ScoreKind, breakdown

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
    scores (optional): "probabilities" or "logits". By default, rows that sum to 1 are probabilities.
    checks (optional): False skips the tests of plausibility, for a model that is truly worse than chance.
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

_MIN_REFERENCES_TO_EXPECT_0 = 10

# Between processes, each batch travels whole as one row, so that evaluate casts none of its values.
_SHARED = datasets.Features({name: datasets.Value("large_binary") for name in ("predictions", "references")})


class _Batch(NamedTuple):
    predictions: Predictions
    references: Array  # as `read_reference_codes` gives them
    subcases: Array | None


def _read_batch(predictions: Any, references: Any, subcases: Any) -> _Batch:
    batch = _Batch(read_predictions(predictions), read_reference_codes(references), None)
    if len(batch.predictions.codes) != len(batch.references):
        problem = f"There are {len(batch.predictions.codes):,} predictions but {len(batch.references):,} references."
        raise HansError(problem, fix="Give one of each per example.")
    refuse_other_index(predictions, references)
    if subcases is None:
        return batch
    known_subcases = read_subcases(subcases)
    check_aligned(GOLD_OF_REFERENCE.take(batch.references), known_subcases)
    return batch._replace(subcases=known_subcases)


def _evidence(batch: _Batch, checks: bool) -> Evidence:
    references = batch.references
    lowest, highest = references.min(), references.max()
    may_be_recoded = bool(highest < NLI_REFERENCE) and batch.subcases is None
    if checks and may_be_recoded and (lowest, highest) == (1, 2) and len(references) >= _MIN_REFERENCES_TO_EXPECT_0:
        raise HansError(
            "The references have the ids 1 and 2 but never 0, which means entailment whatever the model's ids are.",
            fix="Give the data set's labels as they are, or as names.",
        )
    convention = Convention(has_other_ids=bool(highest >= OTHER_REFERENCE))
    return Evidence(GOLD_OF_REFERENCE.take(references), convention, True, batch.subcases, may_be_recoded)


def _join(batches: list[_Batch]) -> _Batch:
    subcases = [batch.subcases for batch in batches if batch.subcases is not None]
    if subcases and len(subcases) < len(batches):
        raise HansError("Some batches have subcases and some do not. Give them with every batch or none.")
    return _Batch(
        join_predictions([batch.predictions for batch in batches]),
        np.concatenate([batch.references for batch in batches]),
        np.concatenate(subcases) if subcases else None,
    )


def _pack(**arrays: Any) -> bytes:
    buffer = io.BytesIO()
    np.savez(buffer, **{name: array for name, array in arrays.items() if array is not None})
    return buffer.getvalue()


def _unpack(predictions: bytes, references: bytes) -> _Batch:
    arrays = {**np.load(io.BytesIO(predictions)), **np.load(io.BytesIO(references))}
    order = tuple(arrays["order"].tolist()) if "order" in arrays else None
    read = Predictions(arrays["codes"], arrays.get("scores"), order)
    return _Batch(read, arrays["references"], arrays.get("subcases"))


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
        checks: bool = True,
        **kwargs: Any,
    ) -> None:
        # evaluate would drop a misspelt option silently.
        known = inspect.signature(evaluate.EvaluationModule.__init__).parameters
        _refuse_unknown(kwargs.keys() - known.keys(), "label_order, collapse, threshold, scores or checks")
        self._scoring = Scoring.of(label_order, collapse, threshold, scores, checks)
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
        return sum(len(batch.references) for batch in self._batches)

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
        if len(batch.references):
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
        order, rule = self._scoring.label_order, self._scoring.rule or Rule()
        if order and not may_be_fractions:
            # What kind the scores are is decided for all batches together.
            decide(batch.predictions, order, rule, "logits")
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
        checks: bool | None = None,
        **unknown: Any,
    ) -> dict[str, float] | None:
        """Score these examples and all that were added. After an error, the added ones are still there."""
        _refuse_unknown(unknown, "subcases, label_order, collapse, threshold, scores or checks")
        loaded = self._scoring
        given = Scoring.of(None, collapse, threshold, scores)
        scoring = loaded.with_order(label_order)._replace(
            rule=given.rule or loaded.rule,
            scores=given.scores or loaded.scores,
            checks=loaded.checks if checks is None else checks,
        )
        batches = list(self._batches)
        if predictions is not None or references is not None or subcases is not None:
            batches.append(_read_batch(predictions, references, subcases))
        batches = [batch for batch in batches if len(batch.references)]

        if self.num_process > 1:
            self._share([_join(batches)] if batches else [])
            self._forget_batches()
            gathered = super().compute()
            if gathered is None:
                return None
            batches = gathered["batches"]
        if not batches:
            raise HansError("There are 0 predictions and 0 references. Give at least one example.")

        whole = _join(batches)
        decisions = decide(whole.predictions, scoring.label_order, scoring.rule or Rule(), scoring.scores)
        evidence = _evidence(whole, scoring.checks)
        refuse_doubts(decisions, evidence, scoring)
        self._forget_batches()
        for message in cautions(decisions.two_way, evidence.gold, whole.subcases):
            warnings.warn(HansWarning(message), stacklevel=2)
        return breakdown(decisions.two_way, evidence.gold, whole.subcases)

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
    return _Batch(first, batch.references[:1], None if batch.subcases is None else batch.subcases[:1])
