"""The product outside the checkout, in environments that have only what it asks for."""

import json
import sys

import pytest

import hans_eval
from tests.support.environments import ROOT, call, new_environment
from tests.support.hub import Hub
from tests.support.named_sets import github, multinli_repository
from tests.support.predictions import ACCURACY, OFFICIAL_LAYOUT, write
from tests.support.servers import serve

pytestmark = [pytest.mark.slow, pytest.mark.long]

CLEAN = {"PYTHONPATH": ""}


@pytest.fixture(scope="module")
def exported(tmp_path_factory):
    folder = tmp_path_factory.mktemp("export")
    hans_eval.export(folder, data="generated")
    return folder


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """Built from the source distribution, so it lacks whatever that leaves out."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "uv", "build", "--quiet", "--out-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def test_the_exported_metric_needs_only_evaluate(exported, tmp_path):
    python = new_environment(tmp_path / "env", "evaluate")
    script = "import evaluate; metric = evaluate.load('hans_accuracy')\n"
    script += "print(metric.compute(predictions=['n', 'e'], references=[1, 1])['accuracy'])"
    assert call(python, "-c", script, cwd=exported, env=CLEAN).stdout == "0.5\n"


def test_a_wheel_works_outside_the_checkout_and_names_missing_extras(tmp_path, exported, wheel):
    command = new_environment(tmp_path / "env", wheel).with_name("hans-eval")
    here = {"cwd": tmp_path, "env": CLEAN}
    scored = call(
        command, "score", write(tmp_path, OFFICIAL_LAYOUT), "--format", "json", "--html", "report.html", **here
    )
    assert json.loads(scored.stdout)["metrics"]["accuracy"] == ACCURACY
    call(command, "export", "--data", "generated", **here)
    for path in (path for path in (exported / "hans_accuracy").rglob("*") if path.is_file()):
        assert (tmp_path / path.relative_to(exported)).read_bytes() == path.read_bytes()
    for extra, arguments in {"models": ["run", "m"], "audit": ["audit", "x.csv"], "app": ["app"]}.items():
        assert f'".[{extra}]"' in call(command, *arguments, status=2, **here).stderr


def test_a_wheel_runs_the_suite_and_then_needs_no_server(tmp_path, real_data, tiny_bert, wheel):
    call(sys.executable, "-m", "pip", "install", "--no-deps", "--target", tmp_path / "site", wheel)
    hub = Hub()
    hub.repos["datasets/nyu-mll/multi_nli"] = multinli_repository(real_data)
    command = [tmp_path / "site" / "bin" / "hans-eval", "run", tiny_bert, "--data", "robustness", "--sample", 30]
    command += ["--truncate", "--format", "json"]
    with (
        serve(github(real_data)) as sets_url,
        serve(lambda request: request.reply((real_data / "hans" / request.path[1:]).read_bytes())) as hans_url,
        serve(lambda request: hub(request)) as hub.url,
    ):
        servers = {"HANS_SETS_URL": sets_url, "HANS_DATA_URL": hans_url, "HF_ENDPOINT": hub.url}
        places = {"PYTHONPATH": str(tmp_path / "site"), "HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path / "hub")}
        here = {"cwd": tmp_path, "env": servers | places}
        first = json.loads(call(*command, "--html", "report.html", **here).stdout)
    assert list(first["by_set"]) == hans_eval.sets().suites["robustness"]
    assert json.loads(call(*command, **here).stdout) == first
