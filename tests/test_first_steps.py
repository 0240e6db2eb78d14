"""The README's commands and example, the ways to install, and the notebook, run as they stand."""

import json
import re
import shutil
import site
from pathlib import Path

import pytest

from tests.support.environments import ROOT, call, new_environment
from tests.support.models import MINILM, from_hub
from tests.support.walkthroughs import steps_of

pytestmark = [pytest.mark.slow, pytest.mark.long, pytest.mark.usefixtures("official")]


@pytest.fixture
def clone(tmp_path):
    return shutil.copytree(ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".*", "build", "tests"))


def environment_over_this_one(folder):
    """What is installed into it stays there, and it has this one's libraries."""
    python = new_environment(folder, "pip")
    packages = call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout.strip()
    Path(packages, "outer.pth").write_text("\n".join(site.getsitepackages()))
    return python


def test_the_readme_sets_up_a_clone_and_prints_what_it_shows(clone):
    """`.ci/run` runs the command for the tests. The environment is there already, to spare the download of torch."""
    from_hub(MINILM)
    python = environment_over_this_one(clone / ".venv")
    commands, export, example = steps_of(ROOT / "README.md")
    main_job, _ = commands.code.splitlines()
    assert "n:300" in call("bash", "-ec", main_job, cwd=clone).stdout
    assert list((clone / ".venv").rglob("hans_eval-*.dist-info"))
    call("bash", "-ec", export.code, cwd=clone)
    quoted = re.search(r'"(.*?)" does not entail "(.*?)"', (ROOT / "README.md").read_text("utf-8")).groups()
    on_the_quoted_pair = f"print(model({{'text': {quoted[0]!r}, 'text_pair': {quoted[1]!r}}})['label'])"
    assert call(python, "-c", example.code + on_the_quoted_pair, cwd=clone).stdout == example.shown + "entailment\n"


def test_it_installs_from_a_git_url_and_runs_a_model(clone, tiny_bert, tmp_path):
    commit = "git init -q && git add . && git -c user.name=test -c user.email=test@localhost commit -q -m test"
    call("bash", "-ec", commit, cwd=clone)
    python = environment_over_this_one(tmp_path / "env")
    call(python, "-m", "pip", "install", f"hans-eval[models] @ git+{clone.as_uri()}")
    where = call(python, "-c", "import hans_eval; print(hans_eval.__file__)", cwd=tmp_path).stdout
    assert where.startswith(str(tmp_path / "env"))
    assert "n:30|" in call(python.with_name("hans-eval"), "run", tiny_bert, "--sample", 30, cwd=tmp_path).stdout


def results(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    return [
        output["data"]
        for cell in cells
        for output in cell.get("outputs", ())
        if output["output_type"] == "execute_result"
    ]


def test_the_notebook_installs_the_package_and_gives_the_results_that_it_shows(clone, tmp_path):
    notebook = clone / "docs" / "quickstart.ipynb"
    stored = results(notebook)
    python = environment_over_this_one(tmp_path / "env")
    call(python, "-c", "from nbclient.cli import main; main()", "--inplace", "--timeout", 500, notebook)
    assert list((tmp_path / "env").rglob("hans_eval-*.dist-info"))
    pairs, scores, report, failures = results(notebook)
    assert [result["text/plain"] for result in (scores, report)] == [result["text/plain"] for result in stored[1:3]]
    assert all("<table" in "".join(result["text/html"]) for result in (pairs, report, failures, stored[2]))
