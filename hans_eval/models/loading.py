"""Load a transformers model from the Hub or a folder, and say exactly which one it is."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple
from unittest.mock import patch

import torch
import transformers
import yaml
from huggingface_hub import ModelCard, errors

from hans_errors import HansError, quote
from hans_eval.models.adapters import file_of, find_adapter
from hans_eval.models.mended_mark import describe_mending
from hans_eval.models.predictor import Loading, SawHans
from hans_eval.predictions.run import System

DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
_HUB_FAILURES = {
    errors.GatedRepoError: "it is gated. Accept its terms on the Hub, and log in with `hf auth login`.",
    errors.RepositoryNotFoundError: "there is no such folder, and no public model of that name on the Hub.",
    errors.RevisionNotFoundError: "the Hub has no such revision of it.",
    errors.LocalEntryNotFoundError: "the Hub cannot be reached, and it is not in the cache.",
}


class LocalModel(NamedTuple):
    model: Any
    tokenizer: Any
    system: System
    warnings: list[str]


def is_classifier(model: Any) -> bool:
    return not (hasattr(model, "can_generate") and model.can_generate())


def position_limit(config: Any) -> int:
    limit = getattr(config.get_text_config(), "max_position_embeddings", None) or 0
    return int(limit) if limit > 0 else 10**6  # XLNet says -1


def pair_limit(model: Any, tokenizer: Any) -> int:
    """The tokens that a classifier takes. RoBERTa and its kin count their positions from after the padding id."""
    positions = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    skipped = 0 if getattr(positions, "padding_idx", None) is None else positions.padding_idx + 1  # type: ignore[union-attr]
    return int(min(tokenizer.model_max_length, position_limit(model.config) - skipped))


def choose_device(name: Any) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # with an old driver, they only show
    available = {"cpu": 1, "cuda": gpus, "mps": int(torch.backends.mps.is_available())}
    name = (
        f"cuda:{name}"
        if isinstance(name, int)
        else str(name or "") or next(kind for kind in ("cuda", "mps", "cpu") if available[kind])
    )
    kind, _, index = name.partition(":")
    if kind == "cuda" and not index and available["cuda"]:  # one GPU for each process of a launcher
        index = str(int(os.environ.get("LOCAL_RANK", 0)) % available["cuda"])
    if not re.fullmatch(r"\d*", index) or int(index or 0) >= available.get(kind, 0):
        present = ", ".join(kind for kind, count in available.items() if count)
        raise HansError(f"The device {quote(name)} is not available. This machine has: {present}.")
    return torch.device(kind, int(index)) if kind == "cuda" else torch.device(kind)


def _auto_class(name: str, config: Any) -> Any:
    architecture = (config.architectures or ["ForSequenceClassification"])[0]
    if architecture.endswith("ForSequenceClassification"):
        return transformers.AutoModelForSequenceClassification
    if config.is_encoder_decoder:
        return transformers.AutoModelForSeq2SeqLM
    if (
        architecture.endswith("ForConditionalGeneration")
        and type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    ):
        return transformers.AutoModelForImageTextToText
    if architecture.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")):
        return transformers.AutoModelForCausalLM
    raise HansError(
        f"{name} is a {architecture}, which has no NLI head and cannot be prompted. Use a model that was "
        "fine-tuned on NLI, or a language model."
    )


def reads_bin_safely() -> bool:
    """Before 2.10, a crafted file could get around `weights_only`."""
    return bool(torch.__version__ >= "2.10")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Silence transformers' loading reports, and turn its errors into one line with a fix."""
    logging = transformers.utils.logging
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()
    try:
        # Or transformers would have a bot open a pull request on a repository that has no safetensors.
        with patch.dict(os.environ, DISABLE_SAFETENSORS_CONVERSION="1"):
            yield
    except HansError:
        raise
    except Exception as error:  # transformers, the Hub client and safetensors each have their own
        reason = " ".join(str(error).split())
        if "trust_remote_code" in reason:
            raise HansError(
                f"{name} needs to run its own code.", fix="Read it, then give <trust_remote_code=True>."
            ) from None
        if isinstance(error, UnpicklingError):
            raise HansError(
                f"The weights of {name} hold objects that could run code. Use a copy in safetensors."
            ) from None
        if "safetensors" in reason and isinstance(error, OSError) and not reads_bin_safely():
            raise HansError(
                f"{name} has no safetensors weights, and torch {torch.__version__} cannot load pickled ones safely. "
                "Upgrade to torch 2.10 or newer."
            ) from None
        causes = (error, error.__cause__, error.__cause__ and error.__cause__.__cause__)
        known = (why for kind, why in _HUB_FAILURES.items() if any(isinstance(cause, kind) for cause in causes))
        first_sentence = re.split(r"(?<=\.)\s", reason)[0][:200]
        raise HansError(
            f"Cannot load the model {name}: {next(known, f'{first_sentence} Check the name or the folder.')}"
        ) from None
    finally:
        logging.set_verbosity(verbosity)


def weights_hash(model: Any) -> str:
    digest = hashlib.sha256()
    for tensor in model.state_dict().values():
        if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return "weights-" + digest.hexdigest()[:12]


def _contamination(name: str, revision: str | None) -> list[str]:
    card = file_of(name, revision, "README.md")
    try:
        listed = card and ModelCard.load(card, ignore_metadata_errors=True).data.get("datasets")
    except (ValueError, yaml.YAMLError):  # a broken card says nothing
        return []
    if any(str(entry).lower().split("/")[-1] == "hans" for entry in (listed if isinstance(listed, list) else [listed])):
        problem = f"The card of {name} lists HANS as training data."
        return [SawHans(problem, "For pairs it has not seen, give <data=generated>.")]
    return []


def _system(name: str, revision: str, model: Any) -> System:
    return System(name, revision, str(model.dtype).removeprefix("torch."), mended=describe_mending(model.config))


def _load_tokenizer(name: str, **source: Any) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, **source)
    # Given a folder without tokenizer files, transformers builds an empty one that reads everything as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise HansError(f"{name} has no tokenizer files. Save them there with tokenizer.save_pretrained.")
    return tokenizer


def load_model(name: str, options: Loading) -> LocalModel:
    tokenizer, device, dtype, revision, trust_remote_code = options
    target = choose_device(device)
    if dtype is not None and dtype not in DTYPES:
        raise HansError(f"The dtype {quote(dtype)} is unknown. Expected one of: {', '.join(DTYPES)}.")
    source = {"revision": revision, "trust_remote_code": trust_remote_code}
    weights = {
        "dtype": DTYPES[dtype or "float32"],
        "weights_only": True,
        "use_safetensors": None if reads_bin_safely() else True,
    }
    with _loading(name):
        adapter = find_adapter(name, revision)
        if adapter:
            source["revision"] = adapter.base_revision
        config = transformers.AutoConfig.from_pretrained(base := adapter.base if adapter else name, **source)
        config = adapter.fit(config) if adapter else config
        model, loaded = _auto_class(name, config).from_pretrained(
            base, config=config, output_loading_info=True, ignore_mismatched_sizes=bool(adapter), **weights, **source
        )
        missing = sorted({*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])})
        if missing := [key for key in missing if not (adapter and adapter.has(key))]:
            raise HansError(
                f"{name} lacks {len(missing)} weights, such as {missing[0]}, which would be random. "
                "Use a checkpoint that was fine-tuned on NLI."
            )
        model = adapter.merge_into(model) if adapter else model
        if isinstance(tokenizer, (str, os.PathLike)):
            tokenizer = _load_tokenizer(str(tokenizer), trust_remote_code=trust_remote_code)
        elif tokenizer is None:
            has_own = adapter and file_of(name, revision, "tokenizer_config.json")
            tokenizer = (
                _load_tokenizer(name, **source | {"revision": revision}) if has_own else _load_tokenizer(base, **source)
            )
    cached_config = None if adapter or Path(name).is_dir() else file_of(name, revision, "config.json")
    exact = cached_config.parent.name[:12] if cached_config else weights_hash(model)  # the snapshot's commit
    return LocalModel(model.to(target).eval(), tokenizer, _system(name, exact, model), _contamination(name, revision))


def adopt_model(model: Any, tokenizer: Any) -> LocalModel:
    """A model that the caller holds. It stays on its device, in its precision."""
    name = str(getattr(model.config, "name_or_path", "") or "")
    if isinstance(tokenizer, (str, os.PathLike)):
        with _loading(str(tokenizer)):
            tokenizer = _load_tokenizer(str(tokenizer), trust_remote_code=False)
    if tokenizer is None:
        if not name:
            raise HansError("This model does not say where its tokenizer is. Pass tokenizer= as well.")
        with _loading(name):
            tokenizer = _load_tokenizer(name, trust_remote_code=False)
    name = name or type(model).__name__
    return LocalModel(model, tokenizer, _system(name, weights_hash(model), model), [])


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Switch dropout off and named outputs on, then put every module back as it was."""
    modes = [(module, module.training) for module in model.modules()]
    configs = {
        id(m.config): m.config for m, _ in modes if getattr(getattr(m, "config", None), "return_dict", True) is False
    }
    model.eval()
    try:
        for config in configs.values():
            config.return_dict = True
        yield
    finally:
        for config in configs.values():
            config.return_dict = False
        for module, training in modes:
            module.training = training
