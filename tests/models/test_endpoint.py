import sys
import threading
import time

import pytest

import hans_eval
from hans_eval.models import endpoint
from tests.support.chat import PAIRS, completion, oracle
from tests.support.models import SMOLLM, from_hub
from tests.support.servers import free_port, server_process

KEY = "sk-test-0123456789"


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_DELAY_SECONDS", 0.01)
    monkeypatch.setenv("OPENAI_API_KEY", KEY)


def run(url, output=None, **settings):
    return hans_eval.run("m", endpoint=hans_eval.Endpoint(url, **settings), data=PAIRS, output=output, progress=False)


@pytest.mark.parametrize(
    "fault",
    [
        lambda request: request.reply(status=429),
        lambda request: request.reply(status=500),
        lambda request: time.sleep(1.5),
        lambda request: request.reply(b"<html>"),
        lambda request: request.reply(completion(None)),
    ],
    ids=["429", "500", "time-out", "not json", "empty"],
)
def test_passing_faults_are_retried(fault):
    with oracle(lambda request, row, attempt: fault(request) if row < 3 and attempt == 1 else False) as (url, attempts):
        assert run(url, timeout=1).metrics["accuracy"] == 1.0
    assert attempts[0] == 2


def test_retry_after_is_obeyed():
    times = []

    def misbehave(request, row, attempt):
        times.extend([time.monotonic()] * (row == 0))
        return request.reply(status=429, headers={"Retry-After": "1"}) if (row, attempt) == (0, 1) else False

    with oracle(misbehave) as (url, _):
        run(url)
    assert times[1] - times[0] >= 1


def test_concurrency_is_bounded():
    lock, active, seen = threading.Lock(), set(), []

    def watch(request, row, attempt):
        with lock:
            active.add(row)
            seen.append(len(active))
        time.sleep(0.05)
        active.discard(row)
        return False

    with oracle(watch) as (url, _):
        run(url, concurrency=3)
    assert 1 < max(seen) <= 3


def test_unparsed_answers_count_as_wrong_and_are_reported(tmp_path):
    replies = {0: "", 5: "Hard to say."}
    with oracle(lambda request, row, _: request.reply(completion(replies[row])) if row in replies else False) as (
        url,
        _,
    ):
        report = run(url, tmp_path / "out.csv")
    assert report.metrics["accuracy"] == 28 / 30
    assert any("2 of 30 answers are unparsed" in warning for warning in report.warnings)
    assert hans_eval.score(tmp_path / "out.csv").metrics == report.metrics


def test_a_dead_endpoint_loses_nothing_and_the_key_is_never_shown(cli, tmp_path):
    hans_eval.generate(per_subcase=1, output=tmp_path / "pairs.tsv")
    down, keys = [True], set()

    def misbehave(request, row, attempt):
        keys.add(request.headers["Authorization"])
        return request.reply({"error": f"bad {KEY}"}, 503) if down[0] and row >= 20 else False

    with oracle(misbehave) as (url, attempts):
        command = ("run", "m", "--endpoint", url, "--data", tmp_path / "pairs.tsv", "--output", tmp_path / "out.csv")
        failed = cli(*command, "--retries", 1)
        assert failed.status == 2 and "HTTP 503" in failed.err and not (tmp_path / "out.csv").exists()
        saved = (tmp_path / "out.csv.partial").read_text()
        assert "different prompt" in cli(*command, "--prompt", "Premise: {premise} {hypothesis}").err
        down[0] = False
        finished = cli(*command, "--format", "json")
    assert finished.json()["metrics"]["accuracy"] == 1.0
    assert [attempts[row] for row in range(20)] == [1] * 20
    assert keys == {f"Bearer {KEY}"}
    assert KEY not in failed.err + finished.out + finished.err + saved + (tmp_path / "out.csv").read_text()


def test_a_refused_key_is_not_retried():
    with (
        oracle(lambda request, *_: request.reply(status=401)) as (url, attempts),
        pytest.raises(ValueError, match="OPENAI_API_KEY"),
    ):
        run(url)
    assert set(attempts.values()) == {1}


@pytest.mark.slow
def test_transformers_serve_answers_each_pair_with_its_own_reply(tmp_path):
    # The model repeats the word that it is given, so each pair's label is known.
    words = ["Yes", "No", "No", "Yes", "Yes", "No"]
    pairs = [pair._replace(premise="Repeat the word:", hypothesis=word) for pair, word in zip(PAIRS, words)]
    prompt, expected = "{premise} {hypothesis}", ["entailment" if word == "Yes" else "non-entailment" for word in words]
    port = free_port()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", from_hub(SMOLLM), "--dtype", "float32"]
    url = f"http://127.0.0.1:{port}"
    with server_process([*command, "--host", "127.0.0.1", "--port", port], f"{url}/health", tmp_path / "log"):
        settings = hans_eval.Endpoint(f"{url}/v1", concurrency=2, request={"max_tokens": 8})
        hans_eval.run(SMOLLM, endpoint=settings, data=pairs, prompt=prompt, output=tmp_path / "out.csv")
    assert [line.split(",")[1] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == expected
