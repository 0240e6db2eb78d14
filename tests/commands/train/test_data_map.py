import json
import random

import numpy as np
import pandas as pd
import pytest
import torch
import transformers

import hans_eval
from hans_eval.commands.train.dynamics import Epoch
from tests.support.environments import ROOT, call_in_two_processes
from tests.support.training import easy_task, encoded, tiny_model, trainer_for


class OneByOne(transformers.TrainerCallback):
    """The same figures, the slow way."""

    def __init__(self, rows, tokenizer):
        self.rows, self.tokenizer, self.epochs = rows, tokenizer, []

    def on_epoch_end(self, args, state, control, model, **_):
        with torch.no_grad():
            inputs = (self.tokenizer(row["premise"], row["hypothesis"], return_tensors="pt") for row in self.rows)
            self.epochs.append([model(**encoding).logits.softmax(-1)[0].numpy() for encoding in inputs])


def mapped(folder, rows, resume=None, more=(), loss=None, **options):
    model, tokenizer = tiny_model()
    data_map, train = hans_eval.DataMapCallback(), encoded(rows, tokenizer)
    train = hans_eval.with_bias(train) if loss else train
    trainer_for(folder, model, tokenizer, train, loss, [data_map, *more], **options).train(resume)
    return data_map


@pytest.mark.parametrize("loss", [None, "reweighting"])
def test_each_row_gets_its_own_figures_under_shuffling_and_accumulation(tmp_path, loss):
    rows = easy_task(70)
    slow = OneByOne(rows, tiny_model()[1])
    options = {"gradient_accumulation_steps": 3, "per_device_train_batch_size": 4, "learning_rate": 0.02}
    found = mapped(tmp_path, rows, more=[slow], loss=loss and hans_eval.debiasing_loss(loss), **options).to_pandas()
    epochs, labels = np.array(slow.epochs), [row["label"] for row in rows]
    of_gold = epochs[:, range(70), labels]
    assert len(epochs) == 3 and found.confidence.tolist() == pytest.approx(of_gold.mean(axis=0), abs=1e-5)
    assert found.variability.tolist() == pytest.approx(of_gold.std(axis=0), abs=1e-5) and found.variability.max() > 0.01
    assert found.correctness.tolist() == pytest.approx((epochs.argmax(axis=2) == labels).mean(axis=0))


@pytest.mark.parametrize(("strategy", "step"), [("epoch", 4), ("steps", 4), ("steps", 6)])
def test_a_resumed_training_has_all_epochs(tmp_path, strategy, step):
    rows = easy_task(128)
    whole = mapped(tmp_path / "first", rows, save_strategy=strategy, save_steps=2).to_pandas()
    resumed = mapped(tmp_path / "second", rows, resume=str(tmp_path / "first" / f"checkpoint-{step}"))
    pd.testing.assert_frame_equal(resumed.to_pandas(), whole, atol=1e-5)


class PlainModule(torch.nn.Module):
    def __init__(self, inner, pack):
        super().__init__()
        self.inner, self.pack = inner, pack

    def forward(self, input_ids, token_type_ids, attention_mask, labels):
        logits = self.inner(input_ids, attention_mask, token_type_ids).logits
        return self.pack(torch.nn.functional.cross_entropy(logits, labels), logits)


def plain_trainer(folder, pack, data_map):
    model, tokenizer = tiny_model()
    return trainer_for(folder, PlainModule(model, pack), tokenizer, encoded(easy_task(64), tokenizer), None, [data_map])


@pytest.mark.parametrize("pack", [lambda *both: both, lambda loss, logits: {"loss": loss, "logits": logits}])
def test_a_plain_module_gets_the_map_of_the_model_inside_it(tmp_path, pack):
    plain_trainer(tmp_path, pack, data_map := hans_eval.DataMapCallback()).train()
    pd.testing.assert_frame_equal(data_map.to_pandas(), mapped(tmp_path, easy_task(64)).to_pandas(), atol=1e-4)


def test_a_model_without_logits_is_refused_before_the_first_step(tmp_path):
    trainer = plain_trainer(tmp_path, lambda loss, logits: {"loss": loss, "out": logits}, hans_eval.DataMapCallback())
    with pytest.raises(ValueError, match=r'keys loss, out.*"logits"'):
        trainer.train()
    assert trainer.state.global_step == 0


def test_the_released_form_of_an_epoch_opens():
    saved = json.loads((ROOT / "tests" / "released" / "data_map_format_1.json").read_text())
    epoch = Epoch.unpacked(saved["hans_eval_data_map"]["epochs"][0])
    assert (epoch.probabilities.tolist(), epoch.is_right.tolist()) == ([0.75, 0.25, 0.0], [True, False, False])


def test_one_epoch_is_refused_before_the_training(tmp_path):
    with pytest.raises(ValueError, match="two epochs"):
        mapped(tmp_path, easy_task(64), num_train_epochs=1)


@pytest.mark.slow
def test_wrong_labels_are_among_the_hard_rows(tmp_path):
    rows, wrong = easy_task(2000), random.Random(0).sample(range(2000), 100)
    for row in wrong:
        rows[row]["label"] = (rows[row]["label"] + 1) % 3
    data_map = mapped(tmp_path, rows, num_train_epochs=4)
    print(len(set(wrong) & set(data_map.hard(0.05))), "of the 100 hardest rows have a planted label")
    assert set(wrong) <= set(data_map.hard()) and len(set(wrong) & set(data_map.hard(0.05))) >= 90
    assert not set(wrong) & set(data_map.easy()) and len(data_map.ambiguous(0.1)) == 200


@pytest.mark.slow
def test_two_processes_give_every_row_its_own_figures(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import sys
sys.path.insert(0, {str(ROOT)!r})
import numpy as np, torch.distributed as dist
from tests.commands.train.test_data_map import OneByOne, easy_task, mapped, tiny_model
rows = easy_task(71)
slow = OneByOne(rows, tiny_model()[1])
found = mapped({str(tmp_path)!r}, rows, more=[slow], per_device_train_batch_size=4, ddp_backend="gloo").to_pandas()
of_gold = np.array(slow.epochs)[:, range(71), [row["label"] for row in rows]]
assert dist.get_world_size() == 2 and np.allclose(found.confidence, of_gold.mean(axis=0), atol=1e-5)
dist.destroy_process_group()
""")
    call_in_two_processes(tmp_path / "script.py")
