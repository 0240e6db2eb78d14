"""The README's example and the notebook, run as they stand."""

import json
import re
import shutil
import site
import sys
from pathlib import Path

import pytest

from tests.support.environments import ROOT, call, new_environment

pytestmark = pytest.mark.slow


def test_the_readmes_example_prints_what_the_readme_shows(official, tmp_path):
    readme = (ROOT / "README.md").read_text("utf-8")
    ((code, shown),) = re.findall(r"(?s)```python\n(.*?)```\s*```text\n(.*?)```", readme)
    call(sys.executable, "-m", "hans_eval", "export", cwd=tmp_path)
    quoted = re.search(r'"(.*?)" does not entail "(.*?)"', readme).groups()
    on_the_quoted_pair = f"print(model({{'text': {quoted[0]!r}, 'text_pair': {quoted[1]!r}}})['label'])"
    assert call(sys.executable, "-c", code + on_the_quoted_pair, cwd=tmp_path).stdout == shown + "entailment\n"


def environment_over_this_one(folder):
    """What is installed into it stays there, and it has this one's libraries."""
    python = new_environment(folder, "pip")
    own = call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout.strip()
    Path(own, "outer.pth").write_text("\n".join(site.getsitepackages()))
    return python


def results(path):
    cells = json.loads(path.read_text("utf-8"))["cells"]
    return [own["data"] for cell in cells for own in cell.get("outputs", ()) if own["output_type"] == "execute_result"]


def test_the_notebook_installs_the_package_and_gives_the_results_that_it_shows(official, tmp_path):
    clone = shutil.copytree(ROOT, tmp_path / "clone", ignore=shutil.ignore_patterns(".*", "build", "tests"))
    notebook = clone / "docs" / "quickstart.ipynb"
    stored = results(notebook)
    python = environment_over_this_one(tmp_path / "env")
    call(python, "-c", "from nbclient.cli import main; main()", "--inplace", "--timeout", 500, notebook)
    assert list((tmp_path / "env").rglob("hans_eval-*.dist-info"))
    pairs, scores, report, failures = results(notebook)
    assert [own["text/plain"] for own in (scores, report)] == [own["text/plain"] for own in stored[1:3]]
    assert all("<table" in "".join(own["text/html"]) for own in (pairs, report, failures, stored[2]))
