"""Load a transformers model from the Hub or a folder, and say exactly which one it is."""

import hashlib
import json
import os
import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from pickle import UnpicklingError
from typing import Any, NamedTuple

import torch
import transformers
import yaml
from huggingface_hub import ModelCard, errors

from hans_errors import HansError, quote
from hans_eval.models.local.adapters import Adapter, file_of, find_adapter
from hans_eval.models.local.checkers import HHEM, HHEM_ARCHITECTURE, HHEM_FOUNDATION, Checker, find_checker
from hans_eval.models.local.mended_mark import describe_mending
from hans_eval.models.model_options import Loading
from hans_eval.models.predictor import short_hash
from hans_eval.runs.journal import MODEL_CODE, TOKENIZER
from hans_eval.runs.run import System

DTYPES = {"float32": torch.float32, "float16": torch.float16, "bfloat16": torch.bfloat16}
VERSIONS = {"transformers": transformers.__version__, "torch": str(torch.__version__)}
# Without it, transformers has a bot open a pull request on a repository that has no safetensors.
_NO_CONVERSION = "DISABLE_SAFETENSORS_CONVERSION"
NO_LIMIT = 10**6
# Tokenizers with one vocabulary can still differ on case, accents, ligatures, digits and spaces.
_TELLING_TEXT = "The na\u00efve  DOCTOR's \ufb01rst 12345 \u00bd\u2026\n\u4e2d\u6587 ."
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
    training_data: list[str]
    checker: Checker | None = None

    def setup(self) -> dict[str, str]:
        """By what was loaded, not by its name, so that a copy of the tokenizer is the same and an edited one is not."""
        tokenizer = self.tokenizer
        vocabulary = sorted(tokenizer.get_vocab().items())
        encoded = sorted(tokenizer(_TELLING_TEXT, verbose=False).items())
        return {
            TOKENIZER: short_hash(vocabulary, encoded, tokenizer.model_max_length, tokenizer.truncation_side),
            MODEL_CODE: type(self.model).__module__,
        }


def is_classifier(model: Any) -> bool:
    return not (hasattr(model, "can_generate") and model.can_generate())


def virtual_tokens(model: Any) -> int:
    """How many tokens a prompt-tuning adapter puts before each input. Such a model has no speed-ups."""
    return int(getattr(getattr(model, "active_peft_config", None), "num_virtual_tokens", None) or 0)


def position_limit(config: Any, tokenizer: Any) -> int:
    """T5's positions are relative, so only its tokenizer or an older config says how much it was trained to read."""
    text_config = config.get_text_config()
    limit = getattr(text_config, "max_position_embeddings", None) or 0
    if limit <= 0:  # XLNet says -1
        limit = min(getattr(text_config, "n_positions", None) or NO_LIMIT, tokenizer.model_max_length)
    return int(limit)


def pair_limit(model: Any, tokenizer: Any) -> int:
    """The tokens that a classifier takes. RoBERTa and its kin count their positions from after the padding id."""
    positions = getattr(getattr(model.base_model, "embeddings", None), "position_embeddings", None)
    skipped = 0 if getattr(positions, "padding_idx", None) is None else positions.padding_idx + 1  # type: ignore[union-attr]
    limit = min(tokenizer.model_max_length, position_limit(model.config, tokenizer) - skipped)
    return int(limit) - virtual_tokens(model)


def choose_device(name: Any) -> torch.device:
    gpus = torch.cuda.device_count() if torch.cuda.is_available() else 0  # with an old driver, they only show
    available = {"cpu": 1, "cuda": gpus, "mps": int(torch.backends.mps.is_available())}
    best = next(kind for kind in ("cuda", "mps", "cpu") if available[kind])
    name = f"cuda:{name}" if isinstance(name, int) else str(name or best)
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
    reads_images = type(config) in transformers.MODEL_FOR_IMAGE_TEXT_TO_TEXT_MAPPING
    if architecture.endswith("ForConditionalGeneration") and reads_images:
        return transformers.AutoModelForImageTextToText
    if architecture.endswith(("ForCausalLM", "LMHeadModel", "ForConditionalGeneration")):
        return transformers.AutoModelForCausalLM
    problem = f"{name} is a {architecture}, which has no NLI head and cannot be prompted."
    raise HansError(problem, fix="Use a model that was fine-tuned on NLI, or a language model.")


def reads_bin_safely() -> bool:
    """Before 2.10, a crafted file could get around `weights_only`."""
    return bool(torch.__version__ >= "2.10")


@contextmanager
def transformers_bars(show: bool) -> Iterator[None]:
    """Unless `show`, hide the progress bars that transformers draws while it downloads, loads and saves."""
    logging = transformers.utils.logging
    with ExitStack() as stack:
        if not show and logging.is_progress_bar_enabled():
            logging.disable_progress_bar()
            stack.callback(logging.enable_progress_bar)
        yield


def _load_failure(name: str, error: Exception) -> HansError:
    reason = " ".join(str(error).split())
    if "trust_remote_code" in reason:
        return HansError(f"{name} needs to run its own code.", fix="Read it, then give <trust_remote_code=True>.")
    if isinstance(error, UnpicklingError):
        return HansError(f"The weights of {name} hold objects that could run code. Use a copy in safetensors.")
    if "safetensors" in reason and isinstance(error, OSError) and not reads_bin_safely():
        problem = f"{name} has no safetensors weights, and torch {torch.__version__} cannot load pickled ones safely."
        return HansError(problem, fix="Upgrade to torch 2.10 or newer.")
    causes = (error, error.__cause__, error.__cause__ and error.__cause__.__cause__)
    known = (why for kind, why in _HUB_FAILURES.items() if any(isinstance(cause, kind) for cause in causes))
    first_sentence = re.split(r"(?<=\.)\s", reason)[0][:200]
    return HansError(f"Cannot load the model {name}: {next(known, f'{first_sentence} Check the name or the folder.')}")


@contextmanager
def _loading(name: str) -> Iterator[None]:
    """Silence transformers' loading reports, and turn its errors into one line with a fix."""
    logging = transformers.utils.logging
    with ExitStack() as stack:
        stack.callback(logging.set_verbosity, logging.get_verbosity())
        logging.set_verbosity_error()
        if not os.environ.get(_NO_CONVERSION):
            os.environ[_NO_CONVERSION] = "1"
            stack.callback(os.environ.pop, _NO_CONVERSION, None)
        try:
            yield
        except HansError:
            raise
        except Exception as error:  # transformers, the Hub client and safetensors each have their own
            raise _load_failure(name, error) from None


def weights_hash(model: Any) -> str:
    digest = hashlib.sha256()
    for tensor in model.state_dict().values():
        if isinstance(tensor, torch.Tensor) and not tensor.is_meta:
            digest.update(tensor.detach().cpu().contiguous().flatten().view(torch.uint8).numpy().data)
    return "weights-" + digest.hexdigest()[:12]


def _training_data(name: str, revision: str | None) -> list[str]:
    card = file_of(name, revision, "README.md")
    try:
        listed = card and ModelCard.load(card, ignore_metadata_errors=True).data.get("datasets")
    except (ValueError, yaml.YAMLError):  # a broken card says nothing
        return []
    data_sets = listed if isinstance(listed, list) else [listed]
    return [str(data_set).lower().split("/")[-1] for data_set in data_sets if data_set]


def _system(name: str, revision: str, model: Any) -> System:
    return System(name, revision, str(model.dtype).removeprefix("torch."), mended=describe_mending(model.config))


def _load_tokenizer(name: str, revision: str | None, trust_remote_code: bool) -> Any:
    tokenizer = transformers.AutoTokenizer.from_pretrained(name, revision=revision, trust_remote_code=trust_remote_code)
    # Given a folder without tokenizer files, transformers builds an empty one that reads everything as unknown.
    if len(tokenizer) <= len(tokenizer.all_special_ids) + 1:
        raise HansError(f"{name} has no tokenizer files. Save them there with tokenizer.save_pretrained.")
    return tokenizer


def _stored_config(name: str, revision: str | None) -> dict[str, Any]:
    """As plain JSON, which needs none of the model's own code."""
    path = file_of(name, revision, "config.json")
    return dict(json.loads(path.read_bytes())) if path else {}


def _load_weights(name: str, adapter: Adapter | None, options: Loading, foundation: str | None) -> Any:
    """A `foundation` has the config of HHEM, which is a plain T5 whose weights have a prefix."""
    base = adapter.base if adapter else name
    revision = adapter.base_revision if adapter else options.revision
    source: dict[str, Any] = {"revision": revision, "trust_remote_code": options.trust_remote_code}
    if foundation:
        config = transformers.AutoConfig.from_pretrained(foundation, num_labels=2)
        kind, source = transformers.T5ForTokenClassification, {"revision": revision, "key_mapping": {r"^t5\.": ""}}
    else:
        config = transformers.AutoConfig.from_pretrained(base, **source)
        config = adapter.fit(config) if adapter else config
        kind = _auto_class(name, config)
    model, loaded = kind.from_pretrained(
        base,
        config=config,
        output_loading_info=True,
        ignore_mismatched_sizes=bool(adapter),
        dtype=DTYPES[options.dtype or "float32"],
        weights_only=True,
        use_safetensors=None if reads_bin_safely() else True,
        **source,
    )
    missing = sorted({*loaded["missing_keys"], *(key for key, *_ in loaded["mismatched_keys"])})
    if missing := [key for key in missing if not (adapter and adapter.has(key))]:
        problem = f"{name} lacks {len(missing)} weights, such as {missing[0]}, which would be random."
        saving = 'Save the adapter with its head, as by modules_to_save=["classification_head"].'
        is_head = adapter and missing[0].startswith("classification_head")  # which PEFT does not save by itself
        raise HansError(problem, fix=saving if is_head else "Use a checkpoint that was fine-tuned on NLI.")
    return adapter.merge_into(model) if adapter else model


def _tokenizer_for(name: str, adapter: Adapter | None, options: Loading) -> Any:
    if isinstance(options.tokenizer, (str, os.PathLike)):
        return _load_tokenizer(str(options.tokenizer), None, options.trust_remote_code)
    if options.tokenizer is not None:
        return options.tokenizer
    if adapter and not file_of(name, options.revision, "tokenizer_config.json"):
        return _load_tokenizer(adapter.base, adapter.base_revision, options.trust_remote_code)
    return _load_tokenizer(name, options.revision, options.trust_remote_code)


def load_model(name: str, options: Loading) -> LocalModel:
    device = choose_device(options.device)
    if options.dtype is not None and options.dtype not in DTYPES:
        raise HansError(f"The dtype {quote(options.dtype)} is unknown. Expected one of: {', '.join(DTYPES)}.")
    with _loading(name):
        adapter = find_adapter(name, options.revision)
        stored = {} if adapter else _stored_config(name, options.revision)
        checker = find_checker(adapter.base if adapter else name, (stored.get("architectures") or [""])[0])
        foundation = stored.get("foundation", HHEM_FOUNDATION) if checker is HHEM else None
        model = _load_weights(name, adapter, options, foundation)
        tokenizer = _tokenizer_for(name, adapter, replace(options, tokenizer=options.tokenizer or foundation))
    cached_config = None if adapter or Path(name).is_dir() else file_of(name, options.revision, "config.json")
    exact = cached_config.parent.name[:12] if cached_config else weights_hash(model)  # the snapshot's commit
    return LocalModel(
        model.to(device).eval(), tokenizer, _system(name, exact, model), _training_data(name, options.revision), checker
    )


def adopt_model(model: Any, tokenizer: Any) -> LocalModel:
    """A model that the caller holds. It stays on its device, in its precision."""
    name = str(getattr(model.config, "name_or_path", "") or "")
    if type(model).__name__ == HHEM_ARCHITECTURE:
        raise HansError("HHEM runs here without its own code.", fix="Give its name or its folder as the model.")
    if tokenizer is None and not name:
        raise HansError("This model does not say where its tokenizer is. Pass tokenizer= as well.")
    with _loading(str(tokenizer) if isinstance(tokenizer, (str, os.PathLike)) else name):
        tokenizer = _tokenizer_for(name, None, Loading(tokenizer=tokenizer))
    system = _system(name or type(model).__name__, weights_hash(model), model)
    return LocalModel(model, tokenizer, system, [], find_checker(name, ""))


@contextmanager
def evaluating(model: Any) -> Iterator[None]:
    """Switch dropout off and named outputs on, then put every module back as it was."""
    modes = [(module, module.training) for module in model.modules()]
    all_configs = (getattr(module, "config", None) for module in model.modules())
    configs: list[Any] = [config for config in all_configs if getattr(config, "return_dict", True) is False]
    model.eval()
    try:
        for config in configs:
            config.return_dict = True
        yield
    finally:
        for config in configs:
            config.return_dict = False
        for module, training in modes:
            module.training = training
