"""Scores as the `model-index` of a Hub model card."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

import yaml
from huggingface_hub import EvalResult
from huggingface_hub.repocard_data import eval_results_to_model_index

from hans_eval.common.storage import path_exists
from hans_eval.data.result_keys import ACCURACY
from hans_eval.formats.wording import capitalised, data_title, measure_name
from hans_eval.measures.measure_table import beside_headline
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.signature import Signature
from hans_eval.measures.system_scores import SystemScores

_PLACES = ("model", "endpoint")  # the fields of a signature that can hold a path or a private address


def _title(scores: Scores) -> str:
    """A card shows little else, so it has all that sets a score apart."""
    notes = {
        f"a sample of {scores.n:,} pairs": scores.sampled,
        f"the mean of {len(scores.runs)} runs": scores.runs,
        f"at {scores.rule}": not scores.sources[0].takes_top_label,
        "mended": scores.mended,
    }
    title = data_title(scores.data, scores.chosen_groups, scores.partial)
    return ", ".join([title, *(note for note, applies in notes.items() if applies)])


def _dataset(name: str, scores: Scores) -> tuple[str, str | None]:
    """Its `type`, which is read as a Hub id, and its `split`."""
    entry = scores.data.entry
    if entry and entry.hub:
        return entry.hub.name, entry.hub.split
    if entry and entry.hub_id:
        return entry.hub_id, None
    # The field is required, and sets that share it are merged. A bare name could be another set's id on the Hub.
    words = [name] if entry or name == scores.data.kind else [scores.data.kind, name]
    return re.sub(r"[^\w.]+", "-", " ".join(["hans-eval", *words])), None


def _public_name(name: str) -> str:
    """A card is published, so of a path it gets only the last step."""
    if path_exists(name):
        return Path(os.path.normpath(Path(name).absolute())).name
    is_path = name.startswith(("/", "~", ".")) or "\\" in name or name.count("/") > 1
    return PureWindowsPath(name).name if is_path else name  # which divides at either slash


def _results(name: str, scores: Scores) -> Iterator[EvalResult]:
    dataset_type, split = _dataset(name, scores)
    for key in dict.fromkeys([scores.headline.measure, ACCURACY, *beside_headline()]):
        if figure := scores.figures.get(key):
            yield EvalResult(
                task_type="text-classification",
                task_name="Natural Language Inference",
                dataset_type=dataset_type,
                dataset_name=_title(scores),
                dataset_split=split,
                metric_type=key,
                metric_name=capitalised(measure_name(scores.data, key)),
                metric_value=figure.value,
            )


def model_index(system: SystemScores) -> str:
    results = [result for name, scores in system.by_set.items() for result in _results(name, scores)]
    index = eval_results_to_model_index(_public_name(system.name), results)
    text = yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True, width=1000)
    # The format has no field for it.
    signature = Signature(tuple((field, value) for field, value in system.signature.fields if field not in _PLACES))
    return f"{text}# {signature}\n"
