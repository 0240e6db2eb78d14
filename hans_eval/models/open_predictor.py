"""Open the predictor for whatever was passed as the model."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from hans_errors import HansError, quote
from hans_eval.common.errors import allow_only, require_extra
from hans_eval.models.chat.chat_model import ChatModel
from hans_eval.models.function_model import FunctionModel
from hans_eval.models.model_options import ModelOptions
from hans_eval.models.predictor import Predictor


@contextmanager
def open_predictor(
    model: Any, options: ModelOptions, show_progress: bool = False, checks: bool = True
) -> Iterator[Predictor]:
    if hasattr(model, "tokenizer") and hasattr(getattr(model, "model", None), "config"):  # a pipeline or CrossEncoder
        tokenizer = options.loading.tokenizer or model.tokenizer
        options = replace(options, loading=replace(options.loading, tokenizer=tokenizer))
        model = model.model
    is_named = isinstance(model, (str, os.PathLike))
    if options.endpoint is not None:
        allow_only(options, "an endpoint", "endpoint", "prompting", "answer_pattern", "answer_format")
        if not is_named:
            raise HansError(f"With an endpoint, the model is its name there, not {quote(model)}.")
        prompt = options.prompting.make_prompt()
        yield ChatModel(str(model), options.endpoint, prompt, options.answer_pattern, options.answer_format, checks)
    elif is_named or (hasattr(model, "config") and hasattr(model, "parameters")):
        with _local_predictor(model, options, show_progress) as predictor:
            yield predictor
    elif callable(model):
        allow_only(options, "a function", "label_order", "scores", "score_of", "batch_size")
        yield FunctionModel(
            model, options.label_order, options.scores, options.batch_size, options.score_of is not None
        )
    else:
        raise HansError(f"The model is {quote(model)}. Expected a name, a folder, a transformers model or a function.")


@contextmanager
def _local_predictor(model: Any, options: ModelOptions, show_progress: bool) -> Iterator[Predictor]:
    require_extra("models", "Running a model")
    from hans_eval.models.local.classifier import Classifier
    from hans_eval.models.local.language_model import LanguageModel
    from hans_eval.models.local.local_model import (
        adopt_model,
        evaluating,
        is_classifier,
        load_model,
        transformers_bars,
        virtual_tokens,
    )

    if isinstance(model, (str, os.PathLike)):
        with transformers_bars(show_progress):
            local = load_model(os.fspath(model), options.loading)
    else:
        allow_only(options.loading, "a model that is already loaded", "tokenizer")
        local = adopt_model(model, options.loading.tokenizer)
    fast = not options.plain and not virtual_tokens(local.model)
    predictor: Predictor
    with evaluating(local.model):
        if local.checker or is_classifier(local.model):
            one_output = ["score_of"] if local.model.config.num_labels == 1 else []
            allowed = ("loading", "label_order", "batch_size", "plain", "input_template", *one_output)
            allow_only(options, "this classifier" if options.score_of else "a classifier", *allowed)
            predictor = Classifier(
                local,
                options.label_order,
                options.batch_size,
                fast=fast,
                template=options.input_template,
                takes_one_output=options.score_of is not None,
            )
        else:
            allow_only(options, "a prompted model", "loading", "prompting", "batch_size", "plain")
            predictor = LanguageModel(local, options.prompting.make_prompt(), options.batch_size, fast=fast)
        predictor.in_use = partial(evaluating, local.model)
        yield predictor
