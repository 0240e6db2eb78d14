"""The functions that hans.yaml names."""

from collections.abc import Sequence
from typing import Any

import datasets
import numpy as np

from hans_eval.data.few_shot import draw_examples
from hans_eval.data.sources import open_data
from hans_eval.harnesses.task_pairs import CELL_KEYS, accuracies, in_balanced_order
from hans_eval.models.prompt import cued, make_prompt

_PROMPT = make_prompt(None, None)
_FIELDS = ("pair_id", "premise", "hypothesis", "label", "subcase")
_EXAMPLES = 64


def load(data: str = "official", **_: Any) -> Any:
    """`data` comes from lm_eval's metadata. It never falls back to generated pairs, since no report would say so."""
    scored = open_data(data)
    splits = {"validation": in_balanced_order(scored), "train": draw_examples(scored, _EXAMPLES, 0).pairs}
    columns = {
        name: {field: [getattr(pair, field) for pair in pairs] for field in _FIELDS} for name, pairs in splits.items()
    }
    return datasets.DatasetDict({name: datasets.Dataset.from_dict(split) for name, split in columns.items()})


def question(doc: dict[str, str]) -> str:
    return cued(_PROMPT.fill((doc["premise"], doc["hypothesis"])))


def target(doc: dict[str, str]) -> int:
    return 0 if doc["label"] == "entailment" else 2


def process_results(doc: dict[str, str], results: Sequence[Sequence[float]]) -> dict[str, float | None]:
    """Every document has every key, because lm-eval weighs metrics wrongly otherwise."""
    by_answer = np.logaddexp.reduce(np.reshape([result[0] for result in results], (2, 2)), axis=1)
    scores = accuracies([by_answer.tolist()], [doc["label"]], [doc["subcase"]])
    return {"acc": scores["accuracy"], **{key: scores.get(key) for key in CELL_KEYS}}


def mean_of_present(values: Sequence[float | None]) -> float:
    present = [value for value in values if value is not None]
    return sum(present) / len(present) if present else float("nan")
