"""The exported Space, with nothing but its own files and what its requirements.txt installs."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest
from playwright.sync_api import expect

import hans_eval
from tests.support.data_sets import PLAIN_SENTENCES
from tests.support.environments import call, new_environment
from tests.support.models import MINILM, from_hub
from tests.support.named_sets import github
from tests.support.predictions import ACCURACY, OFFICIAL_LAYOUT, write
from tests.support.servers import free_port, serve, server_process
from tests.web.browsing import choose, clear, downloaded, open_tab, press, upload

pytestmark = [pytest.mark.slow, pytest.mark.long]
PIPELINE = "en_core_web_lg"
# On loopback, where a real Space listens to all.
START = """
import runpy, hans_eval.web.page as page
usual_options = page.launch_options
page.launch_options = lambda: usual_options() | {"server_name": "127.0.0.1"}
runpy.run_path("app.py", None, "__main__")
"""


def install_requirements(space, folder):
    """The two lines with a URL have stand-ins: pip's own sources for torch's index, and the installed pipeline."""
    lines = re.findall(r"(?m)^[^#\n].*", (space / "requirements.txt").read_text())
    with_url = [line.split()[0] for line in lines if "https://" in line]
    assert with_url == ["--extra-index-url", PIPELINE]
    torch = next(line for line in lines if line.startswith("torch=="))
    try:
        call(sys.executable, "-m", "pip", "download", "--no-deps", "--dest", folder / "wheels", torch)
    except AssertionError:
        pytest.skip(f"pip cannot find {torch}. Set PIP_EXTRA_INDEX_URL as requirements.txt does.")
    needs = [line for line in lines if "https://" not in line]
    python = new_environment(folder / "env", *needs, options=["--find-links", folder / "wheels"])
    site = Path(call(python, "-c", "import sysconfig; print(sysconfig.get_path('purelib'))").stdout.strip())
    for part in Path(find_spec(PIPELINE).origin).parents[1].glob(f"{PIPELINE}*"):
        (site / part.name).symlink_to(part)
    assert not list(site.glob("nvidia*")) and not list(site.glob("hans*"))
    return python


@pytest.fixture
def space(official, real_data, large_pipeline, tmp_path):
    from_hub(MINILM)
    folder, _ = hans_eval.export(tmp_path, data="generated")
    python, port = install_requirements(folder, tmp_path), free_port()
    url = f"http://127.0.0.1:{port}"
    with serve(github(real_data)) as sets_url:
        settings = {"SPACE_ID": "me/hans_accuracy", "GRADIO_SERVER_PORT": str(port), "HANS_SETS_URL": sets_url}
        environment = {**os.environ, **settings, "PYTHONPATH": "", "GRADIO_TEMP_DIR": str(tmp_path / "uploads")}
        with server_process([python, "-c", START], url, tmp_path / "log", cwd=folder, env=environment):
            yield url


def download_each(page, view):
    buttons = page.locator(f"#{view}-view .hans-downloads").get_by_role("button")
    expect(buttons.first).to_be_visible()
    return [downloaded(page, name) for name in buttons.all_inner_texts()]


def test_every_button_works(visit, space, tmp_path):
    page = visit(app="space")
    for example in ("Word overlap", "Same words in a row", "Always entailment"):
        press(page, example)
        expect(page.locator("#score-result")).to_contain_text(re.compile(f"{example.lower()}.*Accuracy 50.0%", re.S))
    expect(upload(page, write(tmp_path, OFFICIAL_LAYOUT))).to_contain_text(f"Accuracy {ACCURACY:.1%}")
    assert all("hans-eval" in text for text in download_each(page, "score-result"))
    clear(page)

    open_tab(page, "Try the metric")
    page.get_by_label("Entailment against the sum").click()
    expect(page.locator("#metric-steps")).to_contain_text("Accuracy: 100.0%")
    press(page, "Reset")
    expect(page.locator("#metric-steps")).to_contain_text("Accuracy: 75.0%")

    open_tab(page, "Explore")
    choose(page, "Set", "conjnli")
    expect(page.locator("#explore-result")).to_contain_text("623 conjnli pairs")
    for button, number in (("Next", 2), ("Page after", 3), ("Page before", 2), ("Previous", 1)):
        press(page, button)
        expect(page.locator("#explore-result")).to_contain_text(f"page {number} of")
    assert len(downloaded(page, "Download 623 pairs").splitlines()) == 624

    open_tab(page, "Run a model")
    expect(page.get_by_text("Models that fit this Space")).to_be_visible()
    choose(page, "Pairs in the sample", "30")
    press(page, "Run on a sample")
    expect(page.locator("#run-result")).to_contain_text("Loading the model")
    press(page, "Stop")
    expect(page.locator("#run-result")).to_contain_text("The run was stopped")
    press(page, "Run on a sample")
    expect(page.locator("#run-result")).to_contain_text("a sample of 30 pairs")
    assert all(MINILM in text for text in download_each(page, "run-result"))
    open_tab(page, "Your own pair")
    press(page, "Ask about this pair")
    expect(page.locator("#pair-result mark b")).to_have_text(["40"])
    open_tab(page, "Traps in your text")
    page.get_by_role("textbox", name="Your own text").fill(" ".join(PLAIN_SENTENCES[:6]))
    press(page, "See which traps")
    expect(page.locator("#probe-result")).to_contain_text("The model fell for")
    assert len(download_each(page, "probe-result")) == 3
