"""Open the predictor for whatever was passed as the model."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hans_errors import HansError, quote
from hans_eval.data.examples import Examples
from hans_eval.errors import require_extra
from hans_eval.models.endpoint import Endpoint, EndpointModel
from hans_eval.models.function import FunctionModel
from hans_eval.models.predictor import Loading, Predictor
from hans_eval.models.prompt import Prompt, make_prompt
from hans_scoring import ScoreKind

_PROMPTING = ("prompt", "answers", "shots")


class ModelOptions(NamedTuple):
    loading: Loading = Loading()
    label_order: tuple[int, ...] | None = None
    batch_size: int | None = None
    prompt: str | None = None
    answers: str | Sequence[str] | None = None
    endpoint: str | Endpoint | None = None
    scores: ScoreKind | None = None
    answer_pattern: str | None = None
    plain: bool = False
    shots: Examples | None = None
    truncate: bool = False

    def allow_only(self, kind: str, *allowed: str) -> None:
        """An option that would do nothing is an error, since the user expects it to act."""
        for name, value in [*self.loading._asdict().items(), *list(self._asdict().items())[1:]]:
            if name not in allowed and value is not None and value is not False:
                raise HansError(
                    f"The option {name.replace('_', ' ')} does not apply to {kind}.", fix=f"Leave out <{name}>."
                )

    def make_prompt(self) -> Prompt:
        return make_prompt(self.prompt, self.answers, self.shots)


@contextmanager
def open_predictor(model: Any, options: ModelOptions) -> Iterator[Predictor]:
    if hasattr(model, "tokenizer") and hasattr(getattr(model, "model", None), "config"):  # a pipeline or CrossEncoder
        loading = options.loading._replace(tokenizer=options.loading.tokenizer or model.tokenizer)
        model, options = model.model, options._replace(loading=loading)
    is_named, endpoint = isinstance(model, (str, os.PathLike)), options.endpoint
    if endpoint is not None:
        options.allow_only("an endpoint", "endpoint", *_PROMPTING, "answer_pattern")
        if not is_named:
            raise HansError(f"With an endpoint, the model is its name there, not {quote(model)}.")
        settings = endpoint if isinstance(endpoint, Endpoint) else Endpoint(endpoint)
        yield EndpointModel(str(model), settings, options.make_prompt(), options.answer_pattern)
    elif is_named or (hasattr(model, "config") and hasattr(model, "parameters")):
        with _local_predictor(model, is_named, options) as predictor:
            yield predictor
    elif callable(model):
        options.allow_only("a function", "label_order", "scores", "batch_size")
        yield FunctionModel(model, options.label_order, options.scores, options.batch_size)
    else:
        raise HansError(f"The model is {quote(model)}. Expected a name, a folder, a transformers model or a function.")


@contextmanager
def _local_predictor(model: Any, is_named: bool, options: ModelOptions) -> Iterator[Predictor]:
    require_extra("models", "Running a model")
    from hans_eval.models.classifier import Classifier
    from hans_eval.models.language_model import LanguageModel
    from hans_eval.models.loading import adopt_model, evaluating, is_classifier, load_model

    if is_named:
        local = load_model(os.fspath(model), options.loading)
    else:
        options.allow_only(
            "a model that is already loaded", "tokenizer", "label_order", "batch_size", "plain", "truncate", *_PROMPTING
        )
        local = adopt_model(model, options.loading.tokenizer)
    with evaluating(local.model):
        if is_classifier(local.model):
            options.allow_only("a classifier", *Loading._fields, "label_order", "batch_size", "plain", "truncate")
            yield Classifier(local, options.label_order, options.batch_size, fast=not options.plain)
        else:
            options.allow_only("a prompted model", *Loading._fields, "batch_size", "plain", "truncate", *_PROMPTING)
            yield LanguageModel(local, options.make_prompt(), options.batch_size, fast=not options.plain)
