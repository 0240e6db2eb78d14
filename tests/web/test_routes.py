import json
from concurrent.futures import ThreadPoolExecutor

import pytest
import requests
from gradio_client import Client, handle_file

from hans_eval.web import model_tab
from tests.support.predictions import ACCURACY, GOLD, OFFICIAL_LAYOUT, write
from tests.support.servers import serve

pytestmark = pytest.mark.slow


def test_every_route_answers_its_arguments(app, tmp_path):
    client = Client(app, verbose=False, download_files=tmp_path)
    files = [handle_file(write(tmp_path, OFFICIAL_LAYOUT, name)) for name in ("a.csv", "b.csv")]
    assert f"Mean accuracy {100 * ACCURACY:.1f}%" in client.predict(files, "", "", "", False, api_name="/score")[0]
    rows = {"headers": ["e", "n", "c", "gold"], "data": [["0.4", "0.3", "0.3", "e"], ["", "", "", ""], [9, 0, 0, "n"]]}
    assert "Accuracy: 50.0%" in client.predict(rows, "Top label", api_name="/explain")
    assert "1,000 " in client.predict("", "", "ln_passive", "", 2, api_name="/browse")
    assert "not a Hub model" in client.predict("a/b/c", "", 30, api_name="/run")[0]
    assert "not a Hub model" in client.predict("a/b/c", "", "A.", "B.", api_name="/ask")
    routes = client.view_api(return_format="dict")["named_endpoints"]
    assert set(routes) == {"/score", "/explain", "/browse", "/run", "/ask", "/probe"}
    client.close()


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
