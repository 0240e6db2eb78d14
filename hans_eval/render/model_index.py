"""Scores as the `model-index` of a Hub model card."""

from collections.abc import Iterator

import yaml
from huggingface_hub import EvalResult
from huggingface_hub.repocard_data import eval_results_to_model_index

from hans_eval.analysis.scores import Scores
from hans_eval.analysis.sets import SystemScores
from hans_eval.analysis.signature import sign
from hans_eval.data.result_keys import ACCURACY, AUC
from hans_eval.render.wording import data_title, measure_name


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


def _results(name: str, scores: Scores) -> Iterator[EvalResult]:
    entry = scores.data.entry
    hub = entry.hub if entry else None
    own_type = entry.name if entry else f"{scores.data.kind}-{name}".removeprefix("generated-")
    for key in dict.fromkeys([scores.headline.measure, ACCURACY, AUC]):
        if figure := scores.figures.get(key):
            yield EvalResult(
                task_type="text-classification",
                task_name="Natural Language Inference",
                dataset_type=hub.name if hub else own_type.replace(" ", "-"),
                dataset_name=_title(scores),
                dataset_split=hub.split if hub else None,
                dataset_args={"signature": str(sign(scores.sources))},
                metric_type=key,
                metric_name="AUC" if key == AUC else measure_name(scores.data, key).capitalize(),
                metric_value=figure.value,
            )


def model_index(system: SystemScores) -> str:
    results = [result for name, scores in system.by_set.items() for result in _results(name, scores)]
    index = eval_results_to_model_index(system.name, results)
    return yaml.safe_dump({"model-index": index}, sort_keys=False, allow_unicode=True, width=1000)
