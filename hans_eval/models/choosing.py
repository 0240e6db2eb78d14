"""Pick the predictor for whatever was passed as the model."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from hans_eval.errors import require_extra
from hans_eval.models.endpoint_settings import Endpoint
from hans_eval.models.function import FunctionModel
from hans_eval.models.predictor import Predictor
from hans_eval.models.prompt import make_prompt
from hans_scoring import HansError, quote


class ModelOptions(NamedTuple):
    tokenizer: Any = None
    label_order: tuple[int, ...] | None = None
    batch_size: int | None = None
    device: str | None = None
    dtype: str | None = None
    revision: str | None = None
    trust_remote_code: bool = False
    prompt: str | None = None
    answers: str | Sequence[str] | None = None

    def allow_only(self, kind: str, *allowed: str) -> None:
        """An option that would do nothing is an error, since the user expects it to act."""
        for name, value in self._asdict().items():
            if name not in allowed and value is not None and value is not False:
                raise HansError(f"The option {name.replace('_', '-')} does not apply to {kind}. Leave it out.")


_LOADING = ("tokenizer", "device", "dtype", "revision", "trust_remote_code")


def _unwrap(model: Any, options: ModelOptions) -> tuple[Any, ModelOptions]:
    """A pipeline or a CrossEncoder holds a model and its tokenizer."""
    if hasattr(model, "tokenizer") and hasattr(getattr(model, "model", None), "config"):
        return model.model, options._replace(tokenizer=options.tokenizer or model.tokenizer)
    return model, options


@contextmanager
def open_predictor(model: Any, endpoint: str | Endpoint | None, options: ModelOptions) -> Iterator[Predictor]:
    model, options = _unwrap(model, options)
    is_named = isinstance(model, (str, os.PathLike))
    if endpoint is not None:
        from hans_eval.models.endpoint import EndpointModel

        options.allow_only("an endpoint", "prompt", "answers")
        if not is_named:
            raise HansError(f"With an endpoint, the model is its name there, not {quote(model)}.")
        settings = endpoint if isinstance(endpoint, Endpoint) else Endpoint(endpoint)
        yield EndpointModel(str(model), settings, make_prompt(options.prompt, options.answers))
    elif is_named or (hasattr(model, "config") and hasattr(model, "parameters")):
        with _local_predictor(model, is_named, options) as predictor:
            yield predictor
    elif callable(model):
        options.allow_only("a function", "label_order", "batch_size")
        yield FunctionModel(model, options.label_order, options.batch_size)
    else:
        raise HansError(f"The model is {quote(model)}. Expected a name, a folder, a transformers model or a function.")


@contextmanager
def _local_predictor(model: Any, is_named: bool, options: ModelOptions) -> Iterator[Predictor]:
    require_extra("models", "Running a model")
    from hans_eval.models.classifier import Classifier
    from hans_eval.models.language_model import LanguageModel
    from hans_eval.models.loading import adopt_model, evaluating, is_classifier, load_model

    if is_named:
        local = load_model(os.fspath(model), **{name: getattr(options, name) for name in _LOADING})
    else:
        options.allow_only(
            "a model that is already loaded", "tokenizer", "label_order", "batch_size", "prompt", "answers"
        )
        local = adopt_model(model, options.tokenizer)
    with evaluating(local.model):
        if is_classifier(local.model):
            options.allow_only("a classifier", *_LOADING, "label_order", "batch_size")
            yield Classifier(local, options.label_order, options.batch_size)
        else:
            options.allow_only("a prompted model", *_LOADING, "batch_size", "prompt", "answers")
            yield LanguageModel(local, make_prompt(options.prompt, options.answers), options.batch_size)
