"""What a word that gives the label away costs a small encoder, and how much a product of experts wins back.

Usage: python benchmarks/planted_word.py TRAIN DEV
The word is in 80% of the train hypotheses. At test time it is in all, and wrong. The tests run a shorter training.
"""

import argparse
import random
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import transformers
from common import print_table
from datasets import Dataset
from debiasing import ENCODER, as_dataset

import hans_eval

WORD_OF_LABEL = ("zebra", "quartz", "tango")
SEEDS = (0, 1, 2)


class Accuracies(NamedTuple):
    without_word: float
    with_word: float
    debiased: float


def _planted(pairs: Dataset, *, shift: int, share: float) -> Dataset:
    draw, rows = random.Random(0), pairs.to_list()
    for row in rows:
        if draw.random() < share:
            row["hypothesis"] += " " + WORD_OF_LABEL[(row["label"] + shift) % 3]
    return Dataset.from_list(rows)


def _accuracy(train: Dataset, test: Dataset, loss: Callable[..., object] | None, **schedule: object) -> float:
    transformers.set_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(ENCODER, num_labels=3)
    tokenizer = transformers.AutoTokenizer.from_pretrained(ENCODER)
    train, test = (
        pairs.map(lambda rows: tokenizer(rows["premise"], rows["hypothesis"]), batched=True) for pairs in (train, test)
    )
    if loss:
        train = hans_eval.with_bias(train)
    with tempfile.TemporaryDirectory() as folder:
        arguments = transformers.TrainingArguments(
            folder, per_device_train_batch_size=32, per_device_eval_batch_size=128, use_cpu=True,
            save_strategy="no", logging_strategy="no", disable_tqdm=True, **schedule,
        )  # fmt: skip
        trainer = transformers.Trainer(
            model, arguments, train_dataset=train, processing_class=tokenizer, compute_loss_func=loss
        )
        trainer.train()
        output = trainer.predict(test)
    return float((output.predictions.argmax(axis=1) == output.label_ids).mean())


def accuracies(train_file: Path, dev_file: Path, *, train_rows: int, **schedule: object) -> Accuracies:
    """`schedule` has keywords of `TrainingArguments`."""
    train, test = as_dataset(str(train_file)).take(train_rows), as_dataset(str(dev_file)).take(1000)
    with_word = _planted(train, shift=0, share=0.8), _planted(test, shift=1, share=1)
    return Accuracies(
        _accuracy(train, test, None, **schedule),
        _accuracy(*with_word, None, **schedule),
        _accuracy(*with_word, hans_eval.debiasing_loss("product_of_experts"), **schedule),
    )


def main(train: Path, dev: Path) -> None:
    rows = []
    for seed in SEEDS:
        found = accuracies(train, dev, train_rows=5000, num_train_epochs=2, learning_rate=3e-4, seed=seed)
        rows.append([seed, *(f"{share:.1%}" for share in found)])
    print_table(["Seed", "Without the word", "With it", "With a product of experts"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("dev", type=Path)
    main(**vars(parser.parse_args()))
