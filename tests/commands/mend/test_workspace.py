"""The folder that a mending writes, and how one that stopped goes on."""

import gc
import json
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest
import torch
import transformers
from safetensors import SafetensorError
from safetensors.torch import load_file

import hans_eval
from hans_eval.commands.mend import mending_job
from hans_eval.commands.mend.workspace import RECORD, Workspace
from tests.support.environments import ROOT
from tests.support.mending import QUICK, USUAL_WARNINGS
from tests.support.models import needs_safe_torch

pytestmark = USUAL_WARNINGS


def command(tiny_bert, keep, output, steps):
    options = [
        "--from",
        "templates",
        "--data",
        "generated",
        "--sample",
        60,
        "--steps",
        steps,
        "--learning-rate",
        0.003,
        "--format",
        "json",
    ]
    return list(map(str, ["-m", "hans_eval", "mend", tiny_bert, "--keep", keep, "--output", output, *options]))


@pytest.mark.skipif(not Path("/proc/self/maps").exists(), reason="needs Linux, to see what is mapped")
def test_no_weights_are_mapped_when_their_folder_is_renamed(tiny_bert, keep, tmp_path, monkeypatch):
    mapped, publish = [], Workspace.publish

    def watched(self, *arguments):
        mapped.extend(line for line in Path("/proc/self/maps").read_text().splitlines() if str(tmp_path) in line)
        publish(self, *arguments)

    monkeypatch.setattr(Workspace, "publish", watched)
    gc.disable()  # or it could come by chance
    try:
        result = hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "out", checks=False, **QUICK)
    finally:
        gc.enable()
    assert mapped == [] and "checks:off" in result.signature


def test_only_its_own_folder_is_replaced(mended, tiny_bert, keep, tmp_path):
    copied = shutil.copytree(mended[1], tmp_path / "own")
    for source, output in ((tiny_bert, tiny_bert), (tiny_bert, tiny_bert / "in"), (copied, copied), (copied, tmp_path)):
        with pytest.raises(hans_eval.HansError, match="would overlap"):
            hans_eval.mend(source, keep=keep, output=output, **QUICK)
    (copied / "notes.txt").write_text("mine")
    for output in (copied, shutil.copytree(tiny_bert, tmp_path / "other")):
        with pytest.raises(hans_eval.HansError, match="which mend did not write"):
            hans_eval.mend(tiny_bert, keep=keep, output=output, **QUICK)
    shutil.copytree(tiny_bert, tmp_path / "new.partial")
    with pytest.raises(hans_eval.HansError, match="in the way"):
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "new", restart=True, **QUICK)
    (copied / "notes.txt").unlink()
    old_record = shutil.copy(ROOT / "tests" / "released" / "0.2.0" / RECORD, copied)
    with pytest.raises(hans_eval.HansError, match="overwrite=True"):  # it has no proof that nothing was edited
        hans_eval.mend(tiny_bert, keep=keep, output=copied, **QUICK)
    was = Path(old_record).read_text()
    for overwrite in (True, False):
        hans_eval.mend(tiny_bert, keep=keep, output=copied, overwrite=overwrite, **QUICK)
    assert json.loads((copied / RECORD).read_text())["training"]["steps"] == 10
    assert [(backup / RECORD).read_text() for backup in tmp_path.glob("own.*")] == [was]


@pytest.mark.parametrize("name", ["README.md", "config.json", "model.safetensors", RECORD])
def test_an_edit_to_any_file_of_the_folder_is_refused(mended, tiny_bert, keep, name):
    path = mended[1] / name
    written = path.read_bytes()
    path.write_bytes(written + b" ")
    try:
        with pytest.raises(hans_eval.HansError, match=f"holds {name}, .* edited since"):
            hans_eval.mend(tiny_bert, keep=keep, output=mended[1], **QUICK)
    finally:
        path.write_bytes(written)


@needs_safe_torch
@pytest.mark.slow
@pytest.mark.long
def test_a_killed_training_goes_on_to_the_same_weights(tiny_bert, keep, tmp_path, cli):
    arguments, work = command(tiny_bert, keep, tmp_path / "m", 200), tmp_path / "m.partial"
    with subprocess.Popen([sys.executable, *arguments], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(work.glob("checkpoint-80/*")):
            time.sleep(0.002)
        process.kill()
    assert work.is_dir() and not (tmp_path / "m").exists()
    assert "differs in its schedule or seed" in cli(*arguments[2:], "--seed", 1).err
    resumed = cli(*arguments[2:])
    assert "Resuming the training from step" in resumed.err and not work.exists()
    whole = cli(*command(tiny_bert, keep, tmp_path / "whole", 200)[2:])
    assert "Training" in whole.err and "Writing model shards" not in whole.err
    assert resumed.json()["after"]["metrics"] == whole.json()["after"]["metrics"]
    torch.testing.assert_close(*(load_file(tmp_path / name / "model.safetensors") for name in ("m", "whole")))


def test_a_stop_after_the_training_does_not_repeat_it(tiny_bert, keep, tmp_path, monkeypatch, trained_on):
    with monkeypatch.context() as patch:
        patch.setattr(mending_job, "evaluate_mending", lambda *arguments: 1 / 0)
        for restart in (False, True):
            with pytest.raises(ZeroDivisionError):
                hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", restart=restart, **QUICK)
            assert trained_on and not (tmp_path / "m").exists()
            trained_on.clear()
    hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", **QUICK)
    assert not trained_on and (tmp_path / "m" / "model.safetensors").is_file()


@pytest.mark.slow
def test_two_processes_mend_one_model(tiny_bert, keep, tmp_path):
    launcher = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node", "2", "--rdzv-backend", "c10d"]
    launcher += ["--rdzv-endpoint", "127.0.0.1:0", "--local-addr", "127.0.0.1"]
    done = subprocess.run([*launcher, *command(tiny_bert, keep, tmp_path / "m", 30)], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    fresh = hans_eval.run(tmp_path / "m", data="generated", sample=60)
    assert json.loads(done.stdout)["after"]["metrics"] == fresh.metrics
    assert [path.name for path in tmp_path.iterdir()] == ["m"]


def test_an_unfinished_mending_of_the_first_format_is_read(tiny_bert, keep, tmp_path):
    (work := tmp_path / "m.partial").mkdir()
    shutil.copy(ROOT / "tests" / "released" / "0.2.0" / "hans_eval_unfinished_mend.json", work)
    with pytest.raises(hans_eval.HansError, match="differs in its model"):  # which is compared last
        hans_eval.mend(tiny_bert, keep=keep, output=tmp_path / "m", **QUICK)


def test_a_full_disk_is_an_error_in_words(tiny_bert, keep, tmp_path, cli, monkeypatch):
    def fail(*_, **__):
        raise SafetensorError("Error while serializing: I/O error: No space left on device (os error 28)")

    monkeypatch.setattr(transformers.PreTrainedModel, "save_pretrained", fail)
    failed = cli(*command(tiny_bert, keep, tmp_path / "m", 5)[2:])
    assert failed.status == 2 and "is the disk full?" in failed.err and not (tmp_path / "m").exists()
