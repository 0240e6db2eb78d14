"""Any Python callable as a model."""

import inspect
from collections.abc import Callable, Sequence
from typing import Any

from hans_errors import HansError, RowError
from hans_eval.models.predictor import Batches, Predictor, TextPair, short_hash
from hans_eval.runs.run import System
from hans_inputs import format_order, plain_predictions, read_predictions
from hans_scoring import ScoreKind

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


class FunctionModel(Predictor):
    """Calls `function(premises, hypotheses)` with two lists, or `function(pairs)` with a list of tuples.

    A function whose parameters are named `premise` and `hypothesis` is called once for each pair.
    Parameters that are named the other way round get their arguments the other way round.
    """

    def __init__(
        self, function: Callable[..., Any], order: tuple[int, ...] | None, scores: ScoreKind | None, size: int | None
    ) -> None:
        self._function = function
        self._batch_size = size or _DEFAULT_BATCH_SIZE
        self._parameters = _required_parameters(function)
        self.system = System(getattr(function, "__name__", type(function).__name__), _code_hash(function))
        self.order = order
        self.order_is_stored = False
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

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        name = self.system.model
        for start in range(0, len(pairs), self._batch_size):
            batch = pairs[start : start + self._batch_size]
            returned = self._call(batch)
            try:
                read = read_predictions(returned)
            except RowError as error:
                pair = batch[min(error.index, len(batch) - 1)]
                raise HansError(error.problem.at(f"{name}, on the pair {pair}")) from None
            except HansError as error:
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
            yield range(start, start + len(batch)), plain_predictions(read)
