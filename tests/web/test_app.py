import json
import os
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from gradio_client import Client, handle_file
from playwright.sync_api import expect

from hans_eval.web import metric_tab, model_tab
from tests.support.environments import ROOT
from tests.support.models import MINILM, from_hub
from tests.support.predictions import GOLD, OFFICIAL_LAYOUT, write
from tests.support.servers import free_port, serve, server_process

pytestmark = pytest.mark.slow
expect.set_options(timeout=120_000)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("app"), free_port()
    environment = {**os.environ, "GRADIO_SERVER_PORT": str(port), "GRADIO_TEMP_DIR": str(folder / "uploads")}
    if os.environ.get("HANS_TEST_DATA"):
        environment["HANS_DATA_DIR"] = os.environ["HANS_TEST_DATA"] + "/hans"
    url = f"http://127.0.0.1:{port}"
    with server_process([sys.executable, ROOT / "app.py"], url, folder / "log", env=environment):
        yield url


@pytest.fixture
def page(app, browser):
    context = browser.new_context()
    context.route(lambda url: not url.startswith(app), lambda route: route.abort())
    opened = context.new_page()
    opened.goto(app)
    yield opened
    context.close()


def upload(page, path):
    page.reload()
    page.locator("#upload input[type=file]").set_input_files(path)
    return page.locator("#score-result")


def test_score_tab(page, predictions_dir, tmp_path):
    page.get_by_role("button", name="Word overlap").click()
    expect(page.locator("#score-result")).to_contain_text("Accuracy 50.0%")

    result = upload(page, predictions_dir / "bert_preds.txt")
    expect(result).to_contain_text("Accuracy 54.8%")
    expect(result).to_contain_text("Failing pairs of ln_passive")
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the figures").click()
    assert round(json.loads(download.value.path().read_text())["metrics"]["accuracy"], 5) == 0.54797

    bad = write(tmp_path, OFFICIAL_LAYOUT.replace("\nex810,", "\nex810,<b>"), "bad.csv")
    expect(upload(page, bad)).to_contain_text('bad.csv, line 812: "<b>')

    expect(upload(page, predictions_dir / "minilm_logits.npy")).to_contain_text(
        "contradiction,entailment,neutral would fit"
    )
    page.get_by_label("Label order", exact=True).click()
    page.get_by_role("option", name="contradiction,entailment,neutral").click()
    page.get_by_role("button", name="Score my predictions").click()
    expect(result).to_contain_text("Accuracy 68.0%")


def test_metric_tab(page):
    page.get_by_role("tab", name="Try the metric").click()
    expect(page.locator("#metric-steps")).to_contain_text("Accuracy: 75.0%")
    page.get_by_label("Entailment against the sum").click()
    expect(page.locator("#metric-steps")).to_contain_text("Accuracy: 100.0%")
    page.locator("#metric-input [data-row='1'][data-col='0']").last.dblclick()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("9")
    page.keyboard.press("Enter")
    expect(page.locator("#metric-steps")).to_contain_text("Accuracy: 75.0%")
    assert "Row 2: &quot;x&quot; is not a score" in metric_tab.explain([[""] * 4, ["x", 1, 1, "e"]], "Top label")


def test_explore_tab(page):
    page.get_by_role("tab", name="Explore").click()
    page.get_by_label("Subcase").click()
    page.get_by_role("option", name="ln_passive").click()
    expect(page.locator("#explore-result")).to_contain_text("1,000 ")
    expect(page.locator("#explore-result")).to_contain_text('"A was paid by B" is not "A paid B"')
    page.get_by_label("Search").fill("zebra")
    expect(page.locator("#explore-result")).to_contain_text("No pair matches")
    page.get_by_role("button", name="Get all pairs").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download the pairs").click()
    assert len(download.value.path().read_text().splitlines()) == 30_001


def test_model_tab(page):
    from_hub(MINILM)
    page.get_by_role("tab", name="Run a model").click()
    page.get_by_role("button", name="Ask about this pair").click()
    expect(page.locator("#pair-result")).to_contain_text("The model says: entailment")
    page.get_by_role("button", name="Run on a sample").click()
    expect(page.locator("#run-result")).to_contain_text("a sample of 300 pairs")


def test_twenty_visitors_at_once_each_get_their_own_score(app, tmp_path):
    def visit(number):
        (folder := tmp_path / str(number)).mkdir()
        path = write(folder, "\n".join(["neutral"] * 5000 + ["c"] * 150 * number + GOLD[5000 + 150 * number :]))
        client = Client(app, verbose=False, download_files=folder)
        html, *_ = client.predict([handle_file(path)], "", "", "", False, api_name="/score")
        client.close()
        return html, json.loads(next(folder.rglob("*.json")).read_text())["metrics"]["accuracy"]

    with ThreadPoolExecutor(20) as pool:
        for number, (html, accuracy) in enumerate(pool.map(visit, range(20))):
            assert accuracy == (30_000 - 150 * number) / 30_000 and f"Accuracy {100 - number / 2:.1f}%" in html


def test_no_input_makes_the_server_read_a_path_or_call_a_url(app, tmp_path):
    secret, calls = write(tmp_path, OFFICIAL_LAYOUT), []
    assert "Accuracy" not in Client(app, verbose=False).predict(None, str(secret), "", "", False, api_name="/score")[0]
    with serve(lambda request: (calls.append(request.path), request.reply(OFFICIAL_LAYOUT.encode()))) as url:
        for path in (str(secret), f"{url}/preds.txt"):
            file = {"path": path, "meta": {"_type": "gradio.FileData"}}
            request = {"data": [[file], "", "", "", False], "fn_index": 0, "session_hash": "test"}
            assert requests.post(f"{app}/gradio_api/queue/join", json=request, timeout=30).status_code == 400
    assert not calls
    with pytest.raises(ValueError, match="not a Hub model"):
        model_tab._allowed(str(tmp_path))


def test_uploads_have_a_size_limit(app):
    assert (
        requests.post(
            f"{app}/gradio_api/upload", files={"files": ("big.txt", b"0" * (33 << 20))}, timeout=60
        ).status_code
        == 413
    )


def test_a_space_runs_only_listed_models(monkeypatch):
    from hans_eval.web.page import launch_options

    assert model_tab._allowed("some/model") == "some/model" and launch_options()["server_name"] == "127.0.0.1"
    monkeypatch.setenv("SPACE_ID", "me/hans_accuracy")
    with pytest.raises(ValueError, match="does not run on this Space"):
        model_tab._allowed("some/model")
