import copy
import re

import pytest
import torch
import transformers

import hans_eval
from tests.support.environments import ROOT
from tests.support.models import make_tiny_bert, some_pairs

QUICK = {"data": "generated", "sample": 30, "progress": False}


@pytest.mark.slow
def test_the_trainer_callback_logs_and_changes_nothing(tmp_path):
    model, tokenizer = make_tiny_bert()
    rows = [{**tokenizer(*pair), "label": i % 3} for i, pair in enumerate(some_pairs(1))]
    arguments = transformers.TrainingArguments(
        tmp_path, num_train_epochs=2, logging_steps=1, save_strategy="no", report_to=[], use_cpu=True
    )

    def train(make_callback):
        trainer = transformers.Trainer(copy.deepcopy(model), arguments, train_dataset=rows, processing_class=tokenizer)
        if make_callback:
            trainer.add_callback(make_callback(trainer))
        trainer.train()
        return trainer.model, trainer.state.log_history

    plain, plain_logs = train(None)
    options = {"sample": 30, "data": "generated", "every_steps": 3}
    for make in (
        lambda trainer: hans_eval.HansCallback(trainer, **options),
        lambda _: hans_eval.HansCallback(**options),
    ):
        watched, logs = train(make)
        assert all(map(torch.equal, plain.parameters(), watched.parameters()))
        assert [log["loss"] for log in logs if "loss" in log] == [log["loss"] for log in plain_logs if "loss" in log]
        hans_logs = [log for log in logs if "hans_generated_accuracy" in log]
        assert [log["step"] for log in hans_logs] == [3, 4, 6, 8]
        expected = hans_eval.run(watched, tokenizer=tokenizer, **QUICK).metrics
        assert {key: hans_logs[-1][f"hans_generated_{key}"] for key in expected} == expected


def make_trainer(folder, callbacks=(), **arguments):
    model, tokenizer = make_tiny_bert()
    rows = [{**tokenizer(*pair), "label": i % 3} for i, pair in enumerate(some_pairs(1))]
    arguments = transformers.TrainingArguments(folder, report_to=[], use_cpu=True, **arguments)
    data = {"train_dataset": rows, "eval_dataset": rows[:4], "processing_class": tokenizer}
    return transformers.Trainer(model, arguments, **data, callbacks=list(callbacks))


@pytest.mark.slow
@pytest.mark.parametrize("knows_trainer", [True, False])
def test_early_stopping_sees_the_keys_though_it_comes_first(tmp_path, knows_trainer):
    stopping = {"metric_for_best_model": "hans_generated_accuracy", "load_best_model_at_end": True}
    every_epoch = {"eval_strategy": "epoch", "save_strategy": "epoch", "num_train_epochs": 9}
    trainer = make_trainer(
        tmp_path, [transformers.EarlyStoppingCallback(2)], learning_rate=0, **stopping, **every_epoch
    )
    trainer.add_callback(hans_eval.HansCallback(trainer if knows_trainer else None, sample=30, data="generated"))
    trainer.train()
    assert trainer.state.epoch == 3  # the first score, and two that are no better


@pytest.mark.may_warn("constant guess")
@pytest.mark.slow
def test_a_curve_from_a_real_training_run(cli, tmp_path):
    trainer = make_trainer(tmp_path, num_train_epochs=3, learning_rate=0.01, save_strategy="epoch")
    trainer.add_callback(hans_eval.HansCallback(trainer, sample=90, data="generated"))
    trainer.train()
    trainer.save_state()
    result = cli(
        "table", tmp_path / "trainer_state.json", "--curve", "--plot", tmp_path / "c.pdf", "--format", "json"
    ).json()
    assert (result["data"], result["n"], [row["step"] for row in result["systems"]]) == ("generated", 90, [4, 8, 12])
    for row in result["systems"]:
        again = hans_eval.run(tmp_path / f"checkpoint-{row['step']}", data="generated", sample=90).to_dict()
        assert (row["metrics"], row["intervals"]) == (again["metrics"], again["intervals"])
    assert len({str(row["metrics"]) for row in result["systems"]}) > 1


@pytest.mark.slow
def test_the_training_page_runs_and_its_two_ways_agree(official, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model, tokenizer = make_tiny_bert()
    train = [{**tokenizer(*pair), "label": i % 3} for i, pair in enumerate(some_pairs(1))]
    names = {"model": model, "tokenizer": tokenizer, "train": train}
    with_metric, with_callback = re.findall(r"(?s)```python\n(.*?)```", (ROOT / "docs" / "training.md").read_text())
    exec(with_metric, names)
    assert names["scores"]["eval_accuracy"] == hans_eval.run(model, tokenizer=tokenizer).metrics["accuracy"]
    exec(with_callback, names | {"validation": train[:4]})
    assert hans_eval.table("out/trainer_state.json", curve=True).systems[0].step == 4


@pytest.mark.slow
@pytest.mark.may_warn("constant guess")
@pytest.mark.parametrize("seed", range(10))
def test_an_untrained_model_never_stops_a_training(seed, tmp_path):
    model, tokenizer = make_tiny_bert(seed=seed)
    if seed % 2:  # weights as small as a real model starts with
        model.config.initializer_range = 0.02
        model = type(model)(model.config).eval()
    pairs = hans_eval.generate(per_subcase=110).to_dataset()
    metric = hans_eval.load_metric(label_order=model.config.id2label)

    def compute_metrics(output):
        for rows in (slice(None, None, 110), slice(None, None, 11), slice(None)):
            columns = {"predictions": output.predictions[rows], "references": pairs["label"][rows]}
            found = metric.compute(**columns, subcases=pairs["subcase"][rows])
            assert metric.compute(**columns).items() <= found.items()
        return found

    arguments = transformers.TrainingArguments(tmp_path, per_device_eval_batch_size=256, report_to=[], use_cpu=True)
    trainer = transformers.Trainer(model, arguments, processing_class=tokenizer, compute_metrics=compute_metrics)
    trainer.add_callback(hans_eval.HansCallback(trainer, data="generated"))
    scores = trainer.evaluate(pairs.map(lambda rows: tokenizer(rows["premise"], rows["hypothesis"]), batched=True))
    assert {"eval_accuracy", "eval_hans_generated_accuracy"} <= set(scores)
