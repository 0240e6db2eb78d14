"""PEFT adapters, which hold a few weights and the name of the model that has the rest."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from huggingface_hub import hf_hub_download
from safetensors import safe_open

from hans_errors import HansError
from hans_eval.common.errors import MissingExtraError

_HEADS = ("classifier.weight", "classifier.out_proj.weight", "classification_head.out_proj.weight", "score.weight")


def file_of(name: str, revision: str | None, file_name: str) -> Path | None:
    folder = Path(name)
    try:
        path = folder / file_name if folder.is_dir() else Path(hf_hub_download(name, file_name, revision=revision))
    except Exception:  # every use is optional, and a missing file is normal
        return None
    return path if path.is_file() else None


class Adapter(NamedTuple):
    folder: Path
    base: str
    base_revision: str | None
    shapes: dict[str, list[int]]  # of its weights
    is_classifier: bool  # by its task
    id2label: dict[int, str] | None  # from a config that was saved beside it

    def has(self, key: str) -> bool:
        return f"base_model.model.{key}" in self.shapes

    def fit(self, config: Any) -> Any:
        """The base model's config, for the adapter's own head if it has one."""
        sizes = [shape[0] for key, shape in self.shapes.items() if key.removeprefix("base_model.model.") in _HEADS]
        if sizes:
            # The base's label names are kept only if it is a classifier of that size.
            is_classifier = (config.architectures or [""])[0].endswith("ForSequenceClassification")
            if not is_classifier or config.num_labels != sizes[0]:
                config.id2label = {index: f"LABEL_{index}" for index in range(sizes[0])}
                config.label2id = {name: index for index, name in config.id2label.items()}
        if sizes or self.is_classifier:
            config.architectures = ["ForSequenceClassification"]
        if self.id2label and len(self.id2label) == config.num_labels:
            config.id2label = self.id2label
            config.label2id = {name: index for index, name in self.id2label.items()}
        return config

    def merge_into(self, model: Any) -> Any:
        from peft import PeftModel

        embeddings = next(name for name, part in model.named_modules() if part is model.get_input_embeddings())
        names = (f"base_model.model.{embeddings}{inner}.weight" for inner in ("", ".base_layer"))
        if size := next((self.shapes[name][0] for name in names if name in self.shapes), None):
            model.resize_token_embeddings(size, mean_resizing=False)  # which the adapter's own then replace
        adapted = PeftModel.from_pretrained(model, self.folder)
        return adapted if adapted.active_peft_config.is_prompt_learning else adapted.merge_and_unload()


def find_adapter(name: str, revision: str | None) -> Adapter | None:
    if (path := file_of(name, revision, "adapter_config.json")) is None:
        return None
    if find_spec("peft") is None:
        raise MissingExtraError(f"{name} is a PEFT adapter. Run: pip install peft")
    if (weights := file_of(name, revision, "adapter_model.safetensors")) is None:
        problem = f"{name} has no adapter_model.safetensors."
        raise HansError(problem, fix="Save the adapter again with safe_serialization=True.")
    with safe_open(weights, "pt") as tensors:
        shapes = {key: tensors.get_slice(key).get_shape() for key in tensors.keys()}  # noqa: SIM118  # it is no mapping
    settings = json.loads(path.read_bytes())
    config = file_of(name, revision, "config.json")
    names = json.loads(config.read_bytes()).get("id2label") if config else None
    id2label = {int(index): label for index, label in names.items()} if names else None
    base, is_classifier = settings["base_model_name_or_path"], settings.get("task_type") == "SEQ_CLS"
    return Adapter(path.parent, base, settings.get("revision"), shapes, is_classifier, id2label)
