"""Any Python callable as a model."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from hans_decisions import Decisions, decide
from hans_errors import HansError, RowError
from hans_eval.models.predictor import Batches, Predictor, TextPair, short_hash, single_scores
from hans_eval.runs.run import System
from hans_inputs import Predictions, as_column, format_order, plain_predictions, read_predictions
from hans_scoring import ENTAILMENT, NON_ENTAILMENT, Rule, ScoreKind

_DEFAULT_BATCH_SIZE = 64


def _required_parameters(function: Callable[..., Any]) -> list[str]:
    try:
        parameters = inspect.signature(function).parameters.values()
    except (TypeError, ValueError):
        return []
    positional = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)
    return [p.name for p in parameters if p.kind in positional and p.default is p.empty]


def _code_hash(function: Callable[..., Any]) -> str:
    code = getattr(function, "__code__", None)
    constants = [c for c in code.co_consts if isinstance(c, (str, int, float))] if code else []
    return "code-" + short_hash(code and (code.co_code, code.co_names), constants)


def _are_single_scores(values: Sequence[Any]) -> bool:
    """Ints alone are class ids."""
    types = set(map(type, values))
    return float in types and types <= {float, int}


def _as_plain(returned: Any, read: Predictions) -> list[Any]:
    """1.0 stays a float, so that it can still be told from the class id 1."""
    if read.scores is None:
        values = [value.tolist() if hasattr(value, "tolist") else value for value in as_column(returned, "predictions")]
        if _are_single_scores(values):
            return values
    return plain_predictions(read)


class FunctionModel(Predictor):
    """Calls `function(premises, hypotheses)` with two lists, or `function(pairs)` with a list of tuples.

    A function whose parameters are named `premise` and `hypothesis` is called once for each pair.
    Parameters that are named the other way round get their arguments the other way round.
    """

    def __init__(
        self,
        function: Callable[..., Any],
        order: tuple[int, ...] | None,
        scores: ScoreKind | None,
        size: int | None,
        has_own_scale: bool,
    ) -> None:
        self._read: Callable[[Any], Predictions] = single_scores if has_own_scale else read_predictions
        self._function = function
        self._batch_size = size or _DEFAULT_BATCH_SIZE
        self._parameters = _required_parameters(function)
        self.system = System(getattr(function, "__name__", type(function).__name__), _code_hash(function))
        self.order = order
        self.order_is_stored = False
        self.is_identified = False  # its name and code say too little about what it computes
        self.scores = scores
        self.warnings = []

    def _call(self, pairs: Sequence[TextPair]) -> Any:
        if len(self._parameters) == 1:
            return self._function(list(pairs))
        first, second = [name.lower() for name in self._parameters[:2]] or ("", "")
        if first.startswith("hyp") or second.startswith("prem"):
            pairs = [(hypothesis, premise) for premise, hypothesis in pairs]
        if sorted(self._parameters) == ["hypothesis", "premise"]:
            return [self._function(*pair) for pair in pairs]
        return self._function(*map(list, zip(*pairs)))

    def scores_of(self, predictions: Sequence[Any], rule: Rule) -> Decisions:
        """One float for each pair is P(entailment), even where all of these happen to be 0 or 1."""
        if rule.score_of is not None or self.order or not _are_single_scores(predictions):
            return super().scores_of(predictions, rule)
        are_fractions = min(predictions) >= 0 and max(predictions) <= 1
        if self.scores == "logits" or not are_fractions:
            problem = f"{self.system.model} gives one score per pair, which is no probability."
            raise HansError(problem, fix="Say what it rises with by <score_of>, and give <threshold>.")
        rows = read_predictions([[probability, 1 - probability] for probability in predictions])
        return decide(rows, (ENTAILMENT, NON_ENTAILMENT), Rule())._replace(by_convention="fraction")

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        name = self.system.model
        for start in range(0, len(pairs), self._batch_size):
            batch = pairs[start : start + self._batch_size]
            returned = self._call(batch)
            try:
                read = self._read(returned)
            except RowError as error:
                pair = batch[min(error.index, len(batch) - 1)]
                fix = error.problem.fix or "For one score on its own scale, give <score_of> and <threshold>."
                raise HansError(f"{name}, on the pair {pair}: {error.problem.problem}", fix=fix) from None
            except HansError as error:
                if "score_of" in error.message.options:
                    raise
                raise HansError(
                    f"{name} was given lists of {len(batch)} premises and hypotheses, but {error} To be called "
                    "once per pair, name the parameters premise and hypothesis."
                ) from None
            if len(read.codes) != len(batch):
                raise HansError(f"{name} gave {len(read.codes)} predictions for {len(batch)} pairs. Return one each.")
            self.order = self.order or read.order
            if read.order and self.order and read.order != self.order:
                raise HansError(
                    f"{name} named its scores {format_order(read.order)}, but the label order is "
                    f"{format_order(self.order)}. Return the same columns each time, and give no label order."
                )
            yield range(start, start + len(batch)), _as_plain(returned, read)
