"""A model that is always right scores 100% whatever its provider does, or gets no score."""

import itertools
import json
import math
import time
import warnings

import pytest

import hans_eval
from hans_eval.models.chat import endpoint
from tests.support.chat import P_YES, PAIRS, completion, oracle, provider
from tests.support.servers import serve

CUT_OFF = {"choices": [{"message": {"content": None}, "finish_reason": "length"}]}
FILTERED = {"choices": [{"finish_reason": "content_filter: PROHIBITED_CONTENT"}]}


@pytest.fixture(autouse=True)
def short_delays(monkeypatch):
    monkeypatch.setattr(endpoint, "FIRST_DELAY_SECONDS", 0.01)


def run(url, output=None, **options):
    return hans_eval.run("m", endpoint=url, data=PAIRS, output=output, progress=False, **options)


def signed(report):
    return dict(field.split(":", 1) for field in report.signature.split("|"))


def is_entailed(row):
    return PAIRS[row].label == "entailment"


def thinker(needs, most=10**6):
    def respond(request, row, attempt):
        limit = request.json["max_tokens"]
        if limit > most:
            return request.reply({"error": {"message": "max_tokens is too large", "param": "max_tokens"}}, 400)
        return request.reply(CUT_OFF) if row % 6 == 0 and limit < needs else provider()(request, row, attempt)

    return respond


@pytest.mark.parametrize("needs", [2000, 20_000])
def test_thinking_that_overruns_the_limit_gets_more_room(needs):
    with oracle(thinker(needs)) as (url, attempts):
        report = run(url)
    assert report.metrics["accuracy"] == 1.0 and signed(report)["answer_format"] == "json+logprobs"
    assert attempts[1] == 1 and attempts[6] == (2 if needs == 2000 else 4)


@pytest.mark.parametrize("options", [{}, {"request": {"max_tokens": 100}}], ids=["refused", "set by the user"])
def test_where_no_more_room_can_be_had_there_is_no_score(options):
    with oracle(thinker(5000, most=4096)) as (url, _), pytest.raises(ValueError, match=r"5 of 30 .*\(cut off\)"):
        run(url, **options)


@pytest.mark.may_warn("are unparsed", "example of an unparsed", "constant guess")
def test_answers_in_other_words_stop_the_run_early_and_are_kept(tmp_path):
    output = tmp_path / "out.csv"
    with oracle(lambda request, row, _: request.reply(completion("Oui" if is_entailed(row) else "Non"))) as (url, sent):
        with pytest.raises(ValueError, match=r'stopped early: .* unparsed.*"Non".*answers=.*checks=False'):
            run(url, output, concurrency=2)
        paid = dict(sent)
        assert 6 <= len(paid) <= 8 and not output.exists()
        counted = run(url, output, checks=False)
        assert {row: sent[row] for row in paid} == paid
        assert counted.metrics["accuracy"] == 0 and signed(counted)["checks"] == "off"
        assert run(url, answers="oui,non").metrics["accuracy"] == 1.0
    assert hans_eval.score(output, answers="oui,non").metrics["accuracy"] == 1.0


def test_after_a_stop_only_the_filtered_pairs_are_asked_again(tmp_path):
    blocked = set(range(4, 30, 2))
    with oracle(lambda request, row, _: request.reply(FILTERED) if row in blocked else False) as (url, attempts):
        with pytest.raises(ValueError, match=r"\(filtered\)"):
            run(url, tmp_path / "out.csv", concurrency=1, fail_under={"accuracy": 0.1})
        blocked.clear()
        assert run(url, tmp_path / "out.csv").metrics["accuracy"] == 1.0
    assert [attempts[row] for row in (3, 4, 5, 6, 29)] == [1, 2, 1, 2, 1]


@pytest.mark.may_warn("are unparsed", "example of an unparsed")
@pytest.mark.parametrize("saved_by_run", [False, True])
def test_saved_replies_may_lack_only_a_few_answers(tmp_path, saved_by_run):
    def saved(unanswered):
        texts = ["Hard to say." if row < unanswered else "Yes." if is_entailed(row) else "No." for row in range(30)]
        if not saved_by_run:
            return {"reply": texts}
        path = tmp_path / f"{unanswered}.csv"
        with oracle(lambda request, row, _: request.reply(completion(texts[row]))) as (url, _):
            run(url, path, checks=False)
        path.write_text(path.read_text().replace(",checks,", ",").replace(",off,", ","))
        return path

    assert hans_eval.score(saved(3), data=PAIRS).metrics["accuracy"] == 27 / 30
    with pytest.raises(ValueError, match=r'4 of 30 replies are unparsed.*"Hard to say\."'):
        hans_eval.score(predictions := saved(4), data=PAIRS)
    assert hans_eval.score(predictions, data=PAIRS, checks=False).metrics["accuracy"] == 26 / 30


@pytest.mark.parametrize(
    "first", ["Yes, I understand the task. Please provide the premise.", "Yes.\nThe words overlap.", "Answer: no. Hm."]
)
def test_more_than_an_answer_gets_the_follow_up(first, tmp_path):
    def chatty(request, *_):
        return request.reply(completion(first)) if len(request.json["messages"]) == 1 else False

    with oracle(chatty) as (url, _):
        report = run(url, tmp_path / "out.csv")
    assert (report.metrics["accuracy"], signed(report)["follow_ups"]) == (1.0, "30")
    assert hans_eval.score(tmp_path / "out.csv", answers="yes,no").metrics["accuracy"] == 1.0


@pytest.mark.parametrize("form", ["**{}**", "<think>Hm, no.</think>\n{}.", "Answer: {}", "The answer is {}."])
def test_an_answer_alone_gets_no_follow_up(form):
    def answer(request, row, _):
        request.reply(completion(form.format("Yes" if is_entailed(row) else "No")))

    with oracle(answer) as (url, attempts):
        assert run(url).metrics["accuracy"] == 1.0
    assert set(attempts.values()) == {1}


@pytest.mark.parametrize("odd_row", [0, 17])
@pytest.mark.parametrize(
    "odd",
    [provider(logprobs="ignores"), provider("ignores", "ignores"), provider("refuses"), provider(logprobs="refuses")],
    ids=["no probabilities", "plain", "refused schema", "refused probabilities"],
)
def test_one_odd_reply_changes_no_format(odd, odd_row):
    def respond(request, row, attempt):
        return (odd if (row, attempt) == (odd_row, 1) else provider())(request, row, attempt)

    with oracle(respond) as (url, _):
        report = run(url, threshold=0.5)
    assert signed(report)["answer_format"] == "json+logprobs"
    assert report.to_pandas()["p_entailment"].tolist() == pytest.approx(P_YES)


def test_a_router_is_held_to_providers_that_take_the_format():
    turns = itertools.count()

    def route(request, row, attempt):
        if request.json.get("provider") == {"require_parameters": True} or next(turns) % 2:
            return provider()(request, row, attempt)
        return request.reply(completion("Yes" if is_entailed(row) else "No") | {"provider": "Plain"})

    with oracle(route) as (url, attempts):
        report = run(url)
    assert signed(report)["answer_format"] == "json+logprobs" and max(attempts.values()) == 2
    assert report.to_pandas()["p_entailment"].tolist() == pytest.approx(P_YES)


def test_a_format_that_cannot_be_had_for_every_pair_is_signed_as_it_came():
    def respond(request, row, attempt):
        return (provider("ignores", "ignores") if row == 0 else provider())(request, row, attempt)

    with oracle(respond) as (url, _), pytest.warns(hans_eval.HansWarning, match="29 as json.logprobs, 1 as text"):
        report = run(
            url,
            control=[
                {"premise": pair.premise, "hypothesis": pair.hypothesis, "label": pair.label} for pair in PAIRS[1:9]
            ],
        )
    assert report.metrics["accuracy"] == 1.0 and signed(report)["answer_format"] == "json+logprobs,text"


@pytest.mark.parametrize("later", [{"Yes": -19, "{": -0.01}, {"{": -0.5, "No": -1}], ids=["faint", "last in the list"])
def test_an_opening_that_says_little_does_not_overrule_the_answer(later):
    def respond(request, row, _):
        word = "yes" if is_entailed(row) else "no"
        listed = later if row and word == "no" else {word: -0.1, "{": -3}
        first = {"token": "{", "top_logprobs": [{"token": token, "logprob": p} for token, p in listed.items()]}
        value = {"token": f'"answer":"{word}', "top_logprobs": []}
        body = completion(json.dumps({"answer": word}))
        body["choices"][0]["logprobs"] = {"content": [first, value]}
        request.reply(body)

    with oracle(respond) as (url, _), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The replies came in several formats")
        assert run(url).metrics["accuracy"] == 1.0


@pytest.mark.parametrize("option", [{"threshold": 0.7}, {"collapse": "sum"}])
def test_a_rule_fails_at_the_first_requests_where_there_are_no_probabilities(option):
    with (
        oracle() as (url, attempts),
        pytest.raises(ValueError, match=f"gives no probabilities.* {next(iter(option))}="),
    ):
        run(url, **option)
    assert sum(attempts.values()) == 3


@pytest.mark.may_warn("refused the default")
@pytest.mark.parametrize(
    ("field", "is_refused", "error"),
    [
        ("temperature", lambda value: value is not None, {"message": "`temperature` is deprecated for this model."}),
        (
            "top_logprobs",
            lambda value: value > 5,
            {"message": "Invalid value for 'top_logprobs': must be less than or equal to 5.", "param": "top_logprobs"},
        ),
        ("top_logprobs", lambda value: value > 3, {"message": "Requested logprobs of 20, over the max allowed: 3"}),
        ("top_logprobs", lambda value: value > 8, {"message": "top_logprobs is too large"}),
    ],
)
def test_a_default_is_adapted_to_the_refusal(field, is_refused, error):
    def respond(request, row, attempt):
        if is_refused(request.json.get(field)):
            return request.reply({"error": error}, 400)
        return provider()(request, row, attempt)

    with oracle(respond) as (url, attempts):
        report = run(url)
    assert (signed(report)["adapted"], signed(report)["answer_format"]) == (field, "json+logprobs")
    assert report.metrics["accuracy"] == 1.0 and sum(attempts.values()) == 31


def test_a_wait_in_the_body_is_obeyed():
    retry_info = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1s"}
    times = []

    def respond(request, row, attempt):
        if row == 0:
            times.append(time.monotonic())
        busy = [{"error": {"code": 429, "status": "RESOURCE_EXHAUSTED", "message": "Busy", "details": [retry_info]}}]
        return request.reply(busy, 429) if (row, attempt) == (0, 1) else False

    with oracle(respond) as (url, _):
        assert run(url).metrics["accuracy"] == 1.0
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize(("context", "sign"), [(256, "256 tokens for 6.. words"), (1024, "never more"), (4096, None)])
def test_a_prompt_that_the_server_cut_stops_the_run(context, sign):
    pairs = [pair._replace(premise="Some filler. " * (300 + 10 * row) + pair.label) for row, pair in enumerate(PAIRS)]

    def respond(request):
        question = json.loads(request.body())["messages"][0]["content"]
        usage = {"prompt_tokens": min(context, 2 * len(question.split())), "completion_tokens": 1}
        request.reply(completion("No" if "non-entailment" in question else "Yes") | {"usage": usage})

    with serve(respond) as url:
        if sign is None:
            assert hans_eval.run("m", endpoint=url, data=pairs).metrics["accuracy"] == 1.0
        else:
            with pytest.raises(ValueError, match=f"cut the prompt.*{sign}"):
                hans_eval.run("m", endpoint=url, data=pairs, concurrency=1)


@pytest.mark.parametrize("context", [4096, 256])
def test_cached_tokens_that_are_not_counted_are_no_cut(context):
    pairs = [pair._replace(premise="Some filler. " * 300 + f"{row} {pair.label}") for row, pair in enumerate(PAIRS)]
    seen = []

    def shared_start(*prompts):
        return len(list(itertools.takewhile(lambda words: words[0] == words[1], zip(*prompts))))

    def respond(request):
        words = json.loads(request.body())["messages"][0]["content"].split()
        read = words[-context:]
        cached = max((shared_start(read, earlier) for earlier in seen), default=0)
        seen.append(read)
        usage = {"prompt_tokens": max(1, len(read) - cached), "completion_tokens": 1}
        request.reply(completion("No" if "non-entailment" in words else "Yes") | {"usage": usage})

    with serve(respond) as url:
        for _ in range(2):  # the second run finds even its first prompt in the cache
            if context == 256:
                with pytest.raises(ValueError, match="cut the prompt"):
                    hans_eval.run("m", endpoint=url, data=pairs, concurrency=1)
            else:
                assert hans_eval.run("m", endpoint=url, data=pairs, concurrency=1).metrics["accuracy"] == 1.0
    assert len(seen) <= 2 * (len(pairs) + 3)


@pytest.mark.parametrize(
    "thinking",
    [
        ["<think>", "\n\n", "</think>", "\n\n"],
        ["no", ",", " wait", ":", *[" yes"] * 60, "</", "think", ">"],
        ["<|channel|>", "analysis", "<|message|>", "no", "<|end|>", "<|channel|>", "final", "<|message|>"],
        ["<muse>", "yes", "<unmuse>", "\n"],
    ],
    ids=["empty", "opened by the template", "channels", "unknown marks"],
)
@pytest.mark.parametrize("form", ["json", "text", "text with the thinking"])
def test_probabilities_are_read_after_the_thinking(thinking, form):
    def token(text, chances):
        return {"token": text, "top_logprobs": [{"token": word, "logprob": math.log(p)} for word, p in chances.items()]}

    def respond(request, row, _):
        word = "yes" if is_entailed(row) else "no"
        parts = ['{"', "answer", '":"', word, '"}'] if form == "json" else [word]
        shows_thinking = form == "text with the thinking" and "<muse>" not in thinking
        body = completion("".join([*thinking, *parts] if shows_thinking else parts))
        answer = [token(part, {"yes": P_YES[row], "no": 1 - P_YES[row]} if part == word else {}) for part in parts]
        thoughts = [token(part, {"yes": 0.3, "no": 0.7}) for part in thinking]
        body["choices"][0]["logprobs"] = {"content": [*thoughts, *answer, token("<|im_end|>", {})]}
        request.reply(body)

    with oracle(respond) as (url, _):
        assert run(url).to_pandas()["p_entailment"].tolist() == pytest.approx(P_YES)
