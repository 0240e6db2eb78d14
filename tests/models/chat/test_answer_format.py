import json
import re

import pytest

import hans_eval
from tests.support.chat import P_YES, PAIRS, completion, oracle, provider
from tests.support.environments import ROOT
from tests.support.llama_cpp import llama_server
from tests.support.models import SMOLLM


def run(url, output=None, **options):
    return hans_eval.run("m", endpoint=url, data=PAIRS, output=output, progress=False, **options)


@pytest.mark.parametrize("schema", ["obeys", "refuses", "ignores"])
@pytest.mark.parametrize("logprobs", ["gives", "refuses", "ignores"])
def test_what_a_server_takes_is_found_out_at_first_and_signed(schema, logprobs, tmp_path):
    with oracle(provider(schema, logprobs)) as (url, attempts):
        report = run(url, tmp_path / "out.csv")
    signed = ("json" if schema == "obeys" else "text") + ("+logprobs" if logprobs == "gives" else "")
    assert report.metrics["accuracy"] == 1.0 and re.search(rf":{re.escape(signed)}(\||$)", report.signature)
    assert {attempts[row] for row in range(3, 30)} == {1}
    saved = hans_eval.score(tmp_path / "out.csv")
    assert (saved.signature, saved.metrics) == (report.signature, report.metrics)
    if logprobs == "gives":
        assert saved.to_pandas()["p_entailment"].tolist() == pytest.approx(P_YES)
        assert hans_eval.score(tmp_path / "out.csv", threshold=0.105).metrics["accuracy"] == 16 / 30


def test_a_format_that_was_asked_for_is_kept_to():
    bodies = []
    with oracle(lambda request, *_: bodies.append(request.json) or False) as (url, _):
        run(url, answer_format="text")
        assert {name for body in bodies for name in body} == {"model", "messages", "temperature", "max_tokens"}
        with pytest.raises(ValueError, match="ignores the JSON schema"):
            run(url, answer_format="json")


def test_the_tokens_that_the_server_counted_are_reported(tmp_path):
    with oracle(provider()) as (url, _):
        run(url, tmp_path / "out.csv")
    assert "read 1,200 tokens and wrote 150" in str(hans_eval.score(tmp_path / "out.csv"))


@pytest.mark.may_warn("are unparsed", "example of an unparsed")
def test_an_open_reply_gets_one_follow_up_and_the_rest_is_a_range(tmp_path):
    chats = {}

    def waver(request, row, attempt):
        chats[row] = request.json["messages"]
        return request.reply(completion("Hard to say.")) if row < 3 and (attempt == 1 or row == 2) else False

    with oracle(waver) as (url, attempts):
        report = run(url, tmp_path / "out.csv")
    assert [attempts[row] for row in range(4)] == [2, 2, 2, 1]
    assert [turn["role"] for turn in chats[1]] == ["user", "assistant", "user"]
    for result in (report, hans_eval.score(tmp_path / "out.csv")):
        found = json.loads(json.dumps(result.to_dict()))
        assert (found["follow_ups"], found["unparsed"]) == (3, {"n": 1, "accuracy_range": [29 / 30, 1.0]})
        assert "96.7% if all of them are wrong" in " ".join(str(result).split())


@pytest.mark.parametrize("reason", ["abort", "insufficient_system_resource", "model_length", "a new reason"])
@pytest.mark.slow
def test_only_a_good_ending_is_an_answer(reason):
    broken = {"choices": [{"message": {"content": "Yes"}, "finish_reason": reason}]}
    with oracle(lambda request, _, attempt: request.reply(broken) if attempt == 1 else False) as (url, _):
        assert run(url, concurrency=30).metrics["accuracy"] == 1.0


@pytest.mark.may_warn("are unparsed")
def test_a_filtered_reply_needs_no_message():
    filtered = {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}
    with oracle(lambda request, row, _: request.reply(filtered) if row == 0 else False) as (url, _):
        assert run(url).metrics["accuracy"] == 29 / 30


def test_several_prompts_give_a_mean_and_a_range(tmp_path):
    def sway(request, *_):
        return request.reply(completion("yes")) if "Agree" in request.json["messages"][-1]["content"] else False

    prompts = [f"Premise: {{premise}} {{hypothesis}} {word}? Yes or no." for word in ("Follows", "Agree")]
    with oracle(sway) as (url, _), pytest.warns(hans_eval.HansWarning, match="constant guess"):
        report = run(url, tmp_path / "out.csv", prompt=prompts)
    assert report.metrics["accuracy"] == 0.75 and re.search(r"50\.0\D+100\.0", str(report))
    assert hans_eval.score(tmp_path / "out.prompt1.csv").metrics["accuracy"] == 1.0


@pytest.mark.parametrize(
    ("name", "asks_for_json"),
    [("0.2.0/unfinished_chat.csv.partial", False), ("unfinished_format_3.csv.partial", True)],
)
def test_an_unfinished_run_goes_on_the_way_it_began(tmp_path, name, asks_for_json):
    saved, asked = (ROOT / "tests" / "released" / name).read_text(), set()

    def watch(request, row, attempt):
        asked.add("response_format" in request.json)
        return provider()(request, row, attempt)

    with oracle(watch) as (url, attempts):
        (tmp_path / "out.csv.partial").write_text(re.sub(r"127\.0\.0\.1:\d+/v1", url.removeprefix("http://"), saved))
        assert run(url, tmp_path / "out.csv").metrics["accuracy"] == 1.0
    assert sorted(attempts) == list(range(5, 30)) and asked == {asks_for_json}


@pytest.mark.may_warn("unevenly covered", "constant guess", "of its probability")
@pytest.mark.slow
def test_llama_cpp_constrains_and_gives_the_local_probabilities(tmp_path):
    pairs = PAIRS[::5]
    with llama_server(tmp_path) as url:
        served = hans_eval.run(SMOLLM, endpoint=url, data=pairs, concurrency=2)
    local = hans_eval.run(SMOLLM, data=pairs).to_pandas()["p_entailment"].tolist()
    assert "json+logprobs" in served.signature
    assert served.to_pandas()["p_entailment"].tolist() == pytest.approx(local, abs=0.01)
