import re
import sys
import threading
import time

import pytest

import hans_eval
from hans_eval.models.chat import endpoint
from hans_eval.models.prompt import DEFAULT_PROMPT
from tests.support.chat import PAIRS, completion, oracle
from tests.support.environments import ROOT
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


@pytest.mark.parametrize("header", [{"Retry-After": "1"}, {"retry-after-ms": "1000"}])
def test_retry_after_is_obeyed(header):
    times = []

    def misbehave(request, row, attempt):
        if row == 0:
            times.append(time.monotonic())
        return request.reply(status=429, headers=header) if (row, attempt) == (0, 1) else False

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


@pytest.mark.may_warn("are unparsed", "example of an unparsed")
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
        command += ("--api-key-env", "OPENAI_API_KEY")
        failed = cli(*command, "--retries", 1)
        assert failed.status == 2 and "HTTP 503" in failed.err and not (tmp_path / "out.csv").exists()
        saved = (tmp_path / "out.csv.partial").read_text()
        assert "different prompt" in cli(*command, "--prompt", "{premise} {hypothesis} yes or no?").err
        down[0] = False
        finished = cli(*command, "--format", "json")
    assert finished.json()["metrics"]["accuracy"] == 1.0
    assert [attempts[row] for row in range(20)] == [1] * 20
    assert keys == {f"Bearer {KEY}"}
    assert KEY not in failed.err + finished.out + finished.err + saved + (tmp_path / "out.csv").read_text()


def test_a_refused_key_is_not_retried():
    with (
        oracle(lambda request, *_: request.reply(status=401)) as (url, attempts),
        pytest.raises(ValueError, match="Put a valid key in OPENAI_API_KEY"),
    ):
        run(url, api_key_env="OPENAI_API_KEY")
    assert set(attempts.values()) == {1}


@pytest.mark.may_warn("unevenly covered")
@pytest.mark.slow
def test_transformers_serve_answers_each_pair_with_its_own_reply(tmp_path):
    # The model repeats the word that it is given, so each pair's label is known.
    words = ["Yes", "No", "No", "Yes", "Yes", "No"]
    pairs = [pair._replace(premise="Repeat the word:", hypothesis=word) for pair, word in zip(PAIRS, words)]
    prompt, expected = "{premise} {hypothesis}", ["entailment" if word == "Yes" else "non-entailment" for word in words]
    model = from_hub(SMOLLM)
    port = free_port()
    command = [sys.executable, "-m", "transformers.cli.transformers", "serve", "--dtype", "float32"]
    url = f"http://127.0.0.1:{port}"
    with server_process([*command, "--host", "127.0.0.1", "--port", port], f"{url}/health", tmp_path / "log"):
        settings = hans_eval.Endpoint(f"{url}/v1", concurrency=2, request={"max_tokens": 8})
        report = hans_eval.run(
            model, endpoint=settings, data=pairs, prompt=prompt, answers="yes,no", output=tmp_path / "out.csv"
        )
    assert "answer_format:text" in report.signature  # it ignores the schema in silence
    assert [line.split(",")[1] for line in (tmp_path / "out.csv").read_text().splitlines()[1:]] == expected


def error(status, headers=(), **fields):
    return lambda request: request.reply({"error": fields}, status, headers)


@pytest.mark.parametrize(
    "body",
    [
        {"choices": [{"message": {"content": "No"}, "finish_reason": "error", "error": {"message": "Upstream died"}}]},
        {"choices": [{"message": {"content": ""}, "error": {"code": 502, "message": "Upstream died"}}]},
        {"choices": [], "error": {"message": "Upstream died"}},
        {"choices": None, "error": "Upstream died"},
    ],
)
def test_a_failure_under_http_200_is_retried_and_never_an_answer(body, tmp_path):
    down = [True]
    with oracle(lambda request, row, _: request.reply(body) if down[0] and row == 29 else False) as (url, attempts):
        with pytest.raises(ValueError, match="Upstream died"):
            run(url, tmp_path / "out.csv", retries=2)
        down[0] = False
        assert run(url, tmp_path / "out.csv").metrics["accuracy"] == 1.0
    assert (attempts[0], attempts[29]) == (1, 4)


def reasoning_model(request, *_):
    refused = next((name for name in ("max_tokens", "temperature") if name in request.json), None)
    return error(400, param=refused, code="unsupported_parameter", message="Not here")(request) if refused else False


@pytest.mark.may_warn("refused the default")
def test_refused_defaults_are_adapted_and_reported_but_a_users_fields_are_not():
    with oracle(reasoning_model) as (url, _):
        report = run(url)
        assert report.metrics["accuracy"] == 1.0 and "adapted:max_tokens,temperature" in report.signature
        assert sum("refused the default" in warning for warning in report.warnings) == 2
        assert "adapted:temperature" in run(url, request={"max_completion_tokens": 9}).signature
        with pytest.raises(ValueError, match="Not here"):
            run(url, request={"temperature": 0.5})


@pytest.mark.may_warn("are unparsed")
@pytest.mark.parametrize(
    "block",
    [
        error(400, code="content_filter", message="Not allowed"),
        error(403, code=403, message="Not allowed", metadata={"reasons": ["violence"]}),
        lambda request: request.reply({"choices": [{"message": {"content": None, "refusal": "Not allowed. No."}}]}),
    ],
    ids=["azure", "openrouter", "refusal"],
)
def test_a_filtered_prompt_is_one_unparsed_pair(block):
    with oracle(lambda request, row, _: block(request) if row == 0 else False) as (url, attempts):
        report = run(url)
    assert (report.metrics["accuracy"], attempts[0]) == (29 / 30, 1) and "Not allowed" in report.warnings[0]


def test_a_spent_quota_is_not_retried():
    spent = error(429, code="insufficient_quota", message="Check your plan")
    with (
        oracle(lambda request, *_: spent(request)) as (url, attempts),
        pytest.raises(ValueError, match="Check your plan"),
    ):
        run(url)
    assert set(attempts.values()) == {1}


def test_the_timeout_bounds_a_reply_that_drips():
    def drip(request, *_):
        request.reply(headers={"Content-Length": "40"})
        for _ in range(40):
            request.wfile.write(b" ")
            time.sleep(0.05)

    with oracle(drip) as (url, _), pytest.raises(ValueError, match=r"no whole reply within 0\.3 s"):
        run(url, timeout=0.3, retries=0)


@pytest.mark.may_warn("are unparsed", "constant guess", "example of an unparsed")
def test_saved_replies_can_be_read_again_without_the_server(tmp_path):
    def verbose(request, row, _):
        request.reply(
            completion(f'- Well, C:\\new,\r\n"so"\n=> [[{"A" if PAIRS[row].label == "entailment" else "B"}]]')
        )

    with oracle(verbose) as (url, _):
        first = hans_eval.run("m", endpoint=url, data=PAIRS, output=tmp_path / "out.csv", checks=False)
    assert first.metrics["accuracy"] == hans_eval.score(tmp_path / "out.csv").metrics["accuracy"] == 0
    again = hans_eval.score(tmp_path / "out.csv", answers="A,B", answer_pattern=r"\[\[(.)]]")
    assert again.metrics["accuracy"] == 1.0 and "pattern:" in again.signature
    assert again.to_pandas()["reply"].tolist() == first.to_pandas()["reply"].tolist()
    assert len((tmp_path / "out.csv").read_text().splitlines()) == 31


def test_examples_are_chat_turns_and_go_into_the_signature(cli, tmp_path):
    hans_eval.generate(per_subcase=1, output=tmp_path / "pairs.tsv")
    chats = []
    with oracle(lambda request, *_: chats.append(request.json["messages"]) or False) as (url, _):
        command = ("run", "m", "--endpoint", url, "--data", tmp_path / "pairs.tsv", "--shots", 4, "--format", "json")
        result = cli(*command, "--prompt", DEFAULT_PROMPT)
    assert "shots:4-generated-seed0" in result.json()["signature"]
    assert [turn["role"] for turn in chats[0]] == ["user", "assistant"] * 4 + ["user"]
    assert sorted(turn["content"] for turn in chats[0][1::2]) == ["no", "no", "yes", "yes"]
    assert all(chat[:-1] == chats[0][:-1] for chat in chats)


@pytest.mark.parametrize("version", [1, 2])
def test_each_format_of_an_unfinished_run_goes_on(tmp_path, version):
    saved = (ROOT / "tests" / "released" / f"0.{version}.0" / "unfinished_chat.csv.partial").read_text()
    with oracle() as (url, attempts):
        (tmp_path / "out.csv.partial").write_text(re.sub(r"127\.0\.0\.1:\d+/v1", url.removeprefix("http://"), saved))
        assert run(url, tmp_path / "out.csv").metrics["accuracy"] == 1.0
    assert sorted(attempts) == list(range(5, 30)) and hans_eval.score(tmp_path / "out.csv").metrics["accuracy"] == 1.0
