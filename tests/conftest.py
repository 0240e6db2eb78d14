import atexit
import json
import os
import re
import runpy
import shutil
import socket
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

# Set before any Hugging Face library is imported. Models keep their usual cache; all else starts empty.
_usual_home = Path(os.environ.get("HF_HOME") or Path.home() / ".cache" / "huggingface")
os.environ.setdefault("HF_HUB_CACHE", str(_usual_home / "hub"))
os.environ["HF_HOME"] = tempfile.mkdtemp(prefix="hans-eval-tests-")
atexit.register(shutil.rmtree, os.environ["HF_HOME"], ignore_errors=True)
os.environ.update(
    HF_UPDATE_DOWNLOAD_COUNTS="0",
    HF_HUB_DISABLE_TELEMETRY="1",
    HF_HUB_DISABLE_UPDATE_CHECK="1",
    DISABLE_SAFETENSORS_CONVERSION="1",
    GRADIO_ANALYTICS_ENABLED="False",
)
if "PYTEST_XDIST_WORKER" in os.environ:  # each core has a worker, so more threads would only wait for each other
    os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", MKL_NUM_THREADS="1")
_startup = Path(__file__).parent / "support" / "startup"
runpy.run_path(_startup / "sitecustomize.py")
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [str(_startup), os.environ.get("PYTHONPATH")]))
for _name in ("PYTHONDONTWRITEBYTECODE", "HANS_DATA_DIR", "HF_TOKEN", "OPENAI_API_KEY", "SPACE_ID"):
    os.environ.pop(_name, None)

# A loopback port that is ours and never listens, so a download fails at once.
_closed_port = socket.socket()
_closed_port.bind(("127.0.0.1", 0))
os.environ["HANS_DATA_URL"] = os.environ["HANS_SETS_URL"] = f"http://127.0.0.1:{_closed_port.getsockname()[1]}"

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


# Each costly fixture's group. The tests of a group run on one worker, so that the fixture is made once.
GROUP_OF_FIXTURE = {
    "app": "app",
    "visit": "app",
    "exported": "installed",
    "wheel": "installed",
    "mended": "mended",
    "multinli": "multinli",
    "plain_run": "plain_run",
    "real_runs": "real_runs",
    "results": "results",
}


def _group_of(item):
    if "space" in item.fixturenames:  # which is visited in place of the app
        return None
    return next((GROUP_OF_FIXTURE[name] for name in item.fixturenames if name in GROUP_OF_FIXTURE), None)


@pytest.hookimpl(tryfirst=True)  # before xdist reads the groups
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: (_group_of(item) != "app", item.get_closest_marker("long") is None))
    for item in items:
        if group := _group_of(item):
            item.add_marker(pytest.mark.xdist_group(group))
        for text in (text for mark in item.iter_markers("may_warn") for text in mark.args):
            item.add_marker(pytest.mark.filterwarnings(f"ignore:(?s).*{re.escape(text)}:hans_errors.HansWarning"))


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats.get("skipped") and os.environ.get("HANS_TEST_NO_SKIPS"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


@pytest.fixture(scope="session")
def real_data():
    if not os.environ.get("HANS_TEST_DATA"):
        pytest.skip("set HANS_TEST_DATA to the folder of real HANS, prediction and NLI files")
    return Path(os.environ["HANS_TEST_DATA"]).resolve()


@pytest.fixture
def sets_server(real_data, monkeypatch):
    from tests.support.named_sets import github
    from tests.support.servers import serve

    with serve(github(real_data)) as url:
        monkeypatch.setenv("HANS_SETS_URL", url)
        yield


@pytest.fixture(scope="session")
def predictions_dir(real_data):
    return real_data / "predictions"


@pytest.fixture(scope="session")
def expected_scores(real_data):
    return json.loads((real_data / "expected" / "scores.json").read_text())


@pytest.fixture
def official(real_data, monkeypatch):
    """The official files, at hand."""
    monkeypatch.setenv("HANS_DATA_DIR", str(real_data / "hans"))
    return real_data / "hans"


@pytest.fixture
def cli(capsys):
    from hans_eval.cli import main

    def call(*arguments):
        capsys.readouterr()
        status = main([str(argument) for argument in arguments])
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=" ".join(err.split()), json=lambda: json.loads(out))

    return call


@pytest.fixture(scope="session")
def tiny_bert(tmp_path_factory):
    from tests.support.models import save_tiny_bert

    return save_tiny_bert(tmp_path_factory.mktemp("tiny-bert"))


@pytest.fixture(scope="session")
def large_pipeline():
    if not find_spec("en_core_web_lg"):
        pytest.skip("the spaCy pipeline en_core_web_lg is not installed")


@pytest.fixture(scope="session")
def browser():
    from playwright.sync_api import sync_playwright

    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if not path:
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-quic", "--disable-gpu"])
        yield launched
        launched.close()
