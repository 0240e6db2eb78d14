import sys

import pytest
from huggingface_hub import constants

import hans_eval
from hans_eval.hub.exporting import MANIFEST
from tests.support.environments import WITHOUT_TORCH, call
from tests.support.hub import Hub
from tests.support.servers import serve

pytestmark = pytest.mark.slow

SCORE_FROM_THE_HUB = """
import csv, sys, datasets, evaluate, hans_eval
datasets.config.USE_PARQUET_EXPORT = False
val = datasets.load_dataset("me/hans")["validation"]
by_id = dict(csv.reader(open(sys.argv[1])))
predictions = [by_id[pair_id] for pair_id in val["pair_id"][:]]
print(round(evaluate.load("me/hans_accuracy").compute(predictions=predictions, references=val["label"])["accuracy"], 5))
print(hans_eval.audit("me/hans", baselines="majority").rows["eval"])
"""


@pytest.fixture
def hub(monkeypatch):
    stand_in = Hub()
    with serve(lambda request: stand_in(request)) as stand_in.url:
        monkeypatch.setattr(constants, "ENDPOINT", stand_in.url)
        monkeypatch.setattr(constants, "HF_HUB_DISABLE_XET", True)
        monkeypatch.setenv("HF_TOKEN", "hf_test")
        yield stand_in


def test_what_is_published_loads_in_a_new_process(cli, hub, official, predictions_dir, tmp_path):
    assert cli("publish", "me").status == 0
    for folder, repo in zip(hans_eval.export(tmp_path / "export"), ("spaces/me/hans_accuracy", "datasets/me/hans")):
        files = [path for path in folder.rglob("*") if path.is_file() and path.name != MANIFEST]
        assert {path.relative_to(folder).as_posix(): path.read_bytes() for path in files} == hub.repos[repo]
    empty = {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": str(tmp_path / "home"),
        "HF_HUB_CACHE": str(tmp_path / "cache"),
        "HF_HUB_DISABLE_XET": "1",
        **WITHOUT_TORCH,
    }
    done = call(sys.executable, "-c", SCORE_FROM_THE_HUB, predictions_dir / "bert_preds.txt", cwd=tmp_path, env=empty)
    assert done.stdout.split() == ["0.54797", "30000"]


def test_visibility_is_left_to_the_account(cli, hub):
    created = []
    hub.refuse = created.append
    assert cli("publish", "me", "--data", "generated", "--static").status == 0
    assert [(repo.get("private"), repo.get("visibility")) for repo in created] == [(None, None)] * 2


def test_publishing_twice_is_safe(cli, hub):
    command = ("publish", "me", "--data", "generated", "--static")
    assert cli(*command).status == 0
    hub.repos["datasets/me/hans"]["notes.md"] = b"mine"
    before = {repo: dict(files) for repo, files in hub.repos.items()}
    assert cli(*command).status == 0 and hub.repos == before
    assert {"index.html", "hans_accuracy.py", "hans_scoring.py"} <= before["spaces/me/hans_accuracy"].keys()
    assert "is public" in cli(*command, "--private").err


@pytest.mark.parametrize(("status", "advice"), [(401, "hf auth login"), (402, "--static"), (403, "write access")])
def test_a_refusal_says_what_to_do(cli, hub, status, advice):
    hub.refuse = lambda created: status
    result = cli("publish", "me", "--data", "generated")
    assert result.status == 2 and advice in result.err and not hub.repos


def test_a_dry_run_needs_no_token_and_uploads_nothing(cli, hub, monkeypatch):
    monkeypatch.delenv("HF_TOKEN")
    assert "HF_TOKEN" in cli("publish", "me").err
    result = cli("publish", "me", "--dry-run", "--data", "generated")
    assert result.status == 0 and "hans_scoring.py" in result.out and ".parquet" in result.out and not hub.repos
