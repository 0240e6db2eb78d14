"""A task that a tiny model learns in seconds."""

import random

import torch
import transformers
from datasets import Dataset

from tests.support.models import tiny_tokenizer

WORDS = [word for word in sorted(tiny_tokenizer().vocab) if word.isalpha()][:33]


def easy_task(count, seed=0, noise=0.0):
    """One word of the premise says the label. The hypothesis says nothing, and never has the last three words."""
    draw, made = random.Random(seed), []
    for _ in range(count):
        key, filler = draw.randrange(12), draw.choices(WORDS[12:30], k=7)
        label = draw.randrange(3) if draw.random() < noise else key % 3
        made.append(
            {"premise": " ".join([WORDS[key], *filler[:3]]), "hypothesis": " ".join(filler[3:]), "label": label}
        )
    return made


def tiny_model(seed=0):
    torch.manual_seed(seed)
    tokenizer = tiny_tokenizer()
    sizes = {"hidden_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    no_dropout = {"hidden_dropout_prob": 0.0, "attention_probs_dropout_prob": 0.0}
    config = transformers.BertConfig(
        vocab_size=len(tokenizer), num_labels=3, initializer_range=0.1, **sizes, **no_dropout
    )
    return transformers.BertForSequenceClassification(config), tokenizer


def encoded(rows, tokenizer):
    return Dataset.from_list(rows).map(lambda batch: tokenizer(batch["premise"], batch["hypothesis"]), batched=True)


def trainer_for(folder, model, tokenizer, train, loss=None, callbacks=None, **options):
    usual = {"num_train_epochs": 3, "per_device_train_batch_size": 32, "learning_rate": 5e-3, "save_strategy": "no"}
    quiet = {"disable_tqdm": True, "logging_strategy": "no", "use_cpu": True, "per_device_eval_batch_size": 128}
    arguments = transformers.TrainingArguments(str(folder), **usual | quiet | options)
    return transformers.Trainer(
        model, arguments, train_dataset=train, processing_class=tokenizer, compute_loss_func=loss, callbacks=callbacks
    )
