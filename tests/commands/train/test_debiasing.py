import math
import random
import re

import numpy as np
import planted_word
import pytest
import torch
import transformers
from datasets import ClassLabel, Dataset

import hans_eval
from tests.support.data_sets import NAMES, rows
from tests.support.environments import ROOT
from tests.support.models import BERT_TINY, from_hub
from tests.support.training import WORDS, easy_task, encoded, tiny_model, trainer_for

LOGITS = torch.tensor([[0.5, 0.3, 0.2], [0.1, 0.6, 0.3]]).log() + 7
LABELS = torch.tensor([[0, 0.8, 0.1, 0.1], [2, 0.2, 0.3, 0.5]])


@pytest.mark.parametrize(
    ("method", "losses"),
    [
        ("reweighting", [-0.2 / 0.35 * math.log(0.5), -0.5 / 0.35 * math.log(0.3)]),
        ("focal", [-(0.2**2) * math.log(0.5), -(0.5**2) * math.log(0.3)]),
        ("product_of_experts", [-math.log(0.4 / (0.4 + 0.03 + 0.02)), -math.log(0.15 / (0.02 + 0.18 + 0.15))]),
    ],
)
def test_each_loss_is_its_papers_formula(method, losses):
    loss = hans_eval.debiasing_loss(method)
    assert loss({"logits": LOGITS}, LABELS).item() == pytest.approx(np.mean(losses), rel=1e-5)
    plain = -(math.log(0.5) + math.log(0.3)) / 2
    assert loss({"logits": LOGITS}, torch.tensor([0, 2])).item() == pytest.approx(plain, rel=1e-5)


def test_reweighting_keeps_a_single_weight_and_survives_weights_of_zero():
    loss = hans_eval.debiasing_loss("reweighting")
    assert loss(LOGITS[:1], LABELS[:1]).item() == pytest.approx(-0.2 * math.log(0.5), rel=1e-5)
    assert loss(LOGITS, torch.tensor([[0.0, 1, 0, 0], [2, 0, 0, 1]])).item() == 0


@pytest.mark.parametrize("columns", [None, ["input_ids", "token_type_ids", "attention_mask", "label"]])
@pytest.mark.parametrize("pads", [False, True])
def test_a_set_in_torchs_format_trains_alike(tmp_path, columns, pads):
    def training_loss(**form):
        model, tokenizer = tiny_model()
        train = hans_eval.with_bias(encoded(easy_task(64), tokenizer).with_format(**form))
        loss = hans_eval.debiasing_loss("product_of_experts")
        return trainer_for(tmp_path, model, tokenizer if pads else None, train, loss, max_steps=2).train().training_loss

    assert training_loss(type="torch", columns=columns) == pytest.approx(training_loss())


def test_training_without_the_bias_or_with_other_labels_is_refused():
    loss = hans_eval.debiasing_loss("focal")
    with pytest.raises(ValueError, match="with_bias"):
        loss({"logits": LOGITS.clone().requires_grad_()}, torch.tensor([0, 2]))
    with pytest.raises(ValueError, match="has 2 labels, and the train set 3"):
        loss({"logits": LOGITS[:, :2]}, LABELS)


@pytest.mark.parametrize("form", ["ids", "class labels", "names"])
def test_the_bias_is_in_the_models_order_and_unlabelled_rows_go(form):
    order = ["contradiction", "entailment", "neutral"]
    made = rows(900, cue="zebra")
    ids = [-1, *(order.index(row["label"]) for row in made[1:])]
    labels = ["-", *(row["label"] for row in made[1:])] if form == "names" else ids
    train = Dataset.from_list([row | {"label": label} for row, label in zip(made, labels)])
    train = train.cast_column("label", ClassLabel(names=order)) if form == "class labels" else train
    if form == "names":
        with pytest.raises(ValueError, match="label2id"):
            hans_eval.with_bias(train)
    biased = hans_eval.with_bias(
        train, label2id={name: order.index(name) for name in NAMES} if form == "names" else None
    )
    found = np.array(biased["label"][:])
    has_cue = np.array(["zebra" in text for text in biased["hypothesis"]])
    assert found[:, 0].tolist() == ids[1:] and found[:, 1:].sum(axis=1) == pytest.approx(1)
    assert found[has_cue, 3].mean() > 0.95 > 0.3 > found[~has_cue, 3].mean()


def test_a_row_does_not_inform_its_own_bias():
    train = [
        row | {"hypothesis": f"word{at} it is", "label": NAMES.index(row["label"])} for at, row in enumerate(rows(300))
    ]
    found = np.array(hans_eval.with_bias(Dataset.from_list(train * 3))["label"][:])
    assert found[:, 1:].max() < 0.45


def test_the_overlap_bias_reads_both_sentences():
    train = [row | {"label": 1} if at % 2 else row | {"label": 0} for at, row in enumerate(rows(300))]
    for row, other in zip(train[1::2], train[::-2]):
        row["hypothesis"] = other["hypothesis"].replace("The", "Some")
    found = np.array(hans_eval.with_bias(Dataset.from_list(train), "word_overlap")["label"][:])
    assert (found[:, 1:].argmax(axis=1) == found[:, 0]).mean() > 0.95


def test_accumulated_batches_give_the_same_step(tmp_path):
    def weights(size, accumulated):
        model, tokenizer = tiny_model()
        options = {"per_device_train_batch_size": size, "gradient_accumulation_steps": accumulated, "max_steps": 1}
        options |= {"optim": "sgd", "learning_rate": 1, "max_grad_norm": 0, "train_sampling_strategy": "sequential"}
        train = hans_eval.with_bias(encoded(easy_task(64), tokenizer))
        trainer = trainer_for(tmp_path, model, tokenizer, train, hans_eval.debiasing_loss("focal"), **options)
        return trainer.train().training_loss, model.classifier.weight.detach().numpy()

    (loss, whole), (accumulated_loss, accumulated) = weights(32, 1), weights(8, 4)
    assert accumulated == pytest.approx(whole, abs=1e-6) and accumulated_loss == pytest.approx(loss, rel=1e-4)
    assert loss == pytest.approx((2 / 3) ** 2 * math.log(3), rel=0.35)


@pytest.mark.slow
@pytest.mark.long
def test_product_of_experts_recovers_what_a_planted_word_costs(real_data):
    from_hub(BERT_TINY)
    files = (real_data / "nli" / "snli_train_25k.jsonl.gz", real_data / "nli" / "snli_1.0_dev.jsonl.gz")
    schedule = {"num_train_epochs": 1, "learning_rate": 6e-4, "train_sampling_strategy": "group_by_length"}
    clean, plain, debiased = planted_word.accuracies(*files, train_rows=3000, **schedule)
    assert clean > 0.45 and plain < 0.1 and debiased - plain >= (clean - plain) / 2


@pytest.mark.slow
def test_product_of_experts_learns_the_task_beside_a_word_that_is_mostly_right(tmp_path):
    draw = random.Random(0)

    def with_word(row, label):
        return row | {"hypothesis": f"{row['hypothesis']} {WORDS[-1 - label % 3]}"}

    train = [
        with_word(row, row["label"] if draw.random() < 0.8 else draw.randrange(3)) for row in easy_task(2000, 0, 0.2)
    ]
    test = [with_word(row, row["label"] + 1) for row in easy_task(300, seed=1)]

    def accuracy(loss):
        model, tokenizer = tiny_model()
        train_set = hans_eval.with_bias(encoded(train, tokenizer)) if loss else encoded(train, tokenizer)
        trainer = trainer_for(tmp_path, model, tokenizer, train_set, loss)
        trainer.train()
        output = trainer.predict(encoded(test, tokenizer))
        return (output.predictions.argmax(axis=1) == output.label_ids).mean()

    assert accuracy(None) < 0.7 and accuracy(hans_eval.debiasing_loss("product_of_experts")) > 0.9


@pytest.mark.slow
def test_the_documented_lines_train_a_model_with_unnamed_labels(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    pages = "".join((ROOT / "docs" / name).read_text() for name in ("debiasing.md", "data-map.md"))
    for code in re.findall(r"(?s)```python\n(.*?)```", pages):
        model, tokenizer = tiny_model()
        before = model.classifier.weight.detach().clone()
        train, validation = (encoded(easy_task(90, seed), tokenizer) for seed in (0, 1))
        exec(code, {"model": model, "tokenizer": tokenizer, "train": train, "validation": validation})
        assert model.config.id2label[0] == "LABEL_0" and not torch.equal(before, model.classifier.weight)
    assert type(transformers.AutoModelForSequenceClassification.from_pretrained("debiased")) is type(model)
    assert (tmp_path / "data_map.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("is_torch", [False, True])
def test_a_trainer_without_the_loss_is_told_to_add_it(tmp_path, is_torch):
    model, tokenizer = tiny_model()
    train = encoded(easy_task(200), tokenizer)
    biased = hans_eval.with_bias(train.with_format("torch") if is_torch else train)
    with pytest.raises(hans_eval.HansError, match=r"compute_loss_func=hans_eval\.debiasing_loss"):
        trainer_for(tmp_path, model, tokenizer, biased).train()
    assert len(biased.__getitems__([0, 1])) == 2  # anyone else may read it
