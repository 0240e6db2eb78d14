"""Plain training beside the three debiasing losses and the filter, for a small encoder.

Usage: python benchmarks/debiasing.py TRAIN DEV FOLDER [--seeds 0 1 2]
Each finished run is kept in FOLDER, so several processes can share the seeds, and the table has all that are there.
"""

import argparse
import json
import tempfile
import warnings
from pathlib import Path

import numpy as np
import transformers
from common import print_table
from datasets import Dataset

import hans_eval
from hans_eval.data.nli import read_nli
from hans_eval.data.set_options import SetOptions
from hans_scoring import LABELS

ENCODER = "google/bert_uncased_L-2_H-128_A-2"
NAMES = ["entailment", "neutral", "contradiction"]
METHODS = ("plain", "reweighting", "product_of_experts", "focal", "filter")
SUITE_SAMPLE, HARD_SET = 300, "snli-hard"


def as_dataset(path: str) -> Dataset:
    data = read_nli(path, SetOptions())
    labels = [NAMES.index(LABELS[label]) for label in data.labels]
    return Dataset.from_dict({"premise": data.premises, "hypothesis": data.hypotheses, "label": labels})


def trained(train: Dataset, method: str, seed: int) -> dict[str, object]:
    transformers.set_seed(seed)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER, id2label=dict(enumerate(NAMES)))
    loss = None if method in ("plain", "filter") else hans_eval.debiasing_loss(method)
    if loss:
        train = hans_eval.with_bias(train, seed=seed)
    if method == "filter":
        train = train.select(hans_eval.filter_rows(train, seed=seed, progress=False))
    encoded = train.map(lambda rows: tokenizer(rows["premise"], rows["hypothesis"], truncation=True), batched=True)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder, num_train_epochs=3, per_device_train_batch_size=64, learning_rate=3e-4, warmup_steps=50, seed=seed,
            train_sampling_strategy="group_by_length", save_strategy="no", logging_strategy="no", disable_tqdm=True,
        )  # fmt: skip
        transformers.Trainer(
            model, arguments, train_dataset=encoded, processing_class=tokenizer, compute_loss_func=loss
        ).train()
    return {"model": model, "tokenizer": tokenizer, "progress": False, "truncate": True}


def figures(model: dict[str, object], dev: str) -> dict[str, float]:
    suite = hans_eval.run(data="robustness", sample=SUITE_SAMPLE, **model).to_dict()["by_set"]
    others = [scores for name, scores in suite.items() if name.lower() not in ("hans", HARD_SET)]
    return {
        "SNLI dev": hans_eval.run(data=dev, **model).to_dict()["headline"],
        HARD_SET: hans_eval.run(data=HARD_SET, **model).to_dict()["headline"],
        "HANS": next(scores["headline"] for name, scores in suite.items() if name.lower() == "hans"),
        f"{len(others)} other sets": np.mean([scores["headline"] for scores in others]),
        "Their AUC": np.mean([scores["auc"] for scores in others if scores["auc"] is not None]),
    }


def main(train: str, dev: str, folder: Path, seeds: list[int], methods: list[str]) -> None:
    warnings.simplefilter("ignore", hans_eval.HansWarning)
    folder.mkdir(exist_ok=True)
    rows = as_dataset(train)
    for seed in seeds:
        for method in methods:
            if not (path := folder / f"{method}.{seed}.json").exists():
                path.write_text(json.dumps(figures(trained(rows, method, seed), dev)))
    table = []
    for method in METHODS:
        if runs := [json.loads(path.read_text()) for path in folder.glob(f"{method}.*.json")]:
            values = 100 * np.array([list(run.values()) for run in runs])
            spread = values.std(axis=0, ddof=1) if len(runs) > 1 else np.zeros(values.shape[1])
            table.append(
                [method, len(runs), *(f"{m:.1f} \u00b1 {sd:.1f}" for m, sd in zip(values.mean(axis=0), spread))]
            )
            header = ["Method", "Seeds", *runs[0]]
    print_table(header, table)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train")
    parser.add_argument("dev")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=METHODS)
    main(**vars(parser.parse_args()))
