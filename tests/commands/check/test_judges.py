"""`check` with a language model as the judge."""

import json
import math
import re
from contextlib import contextmanager

import pytest

import hans_eval
from hans_eval.models.long_inputs import by_sentence
from tests.support.advice import refusal
from tests.support.chat import completion
from tests.support.checking import DOCUMENT, ROWS, check, overlap
from tests.support.servers import serve

pytestmark = pytest.mark.may_warn("have an empty document")


@contextmanager
def judge(gives_probabilities, reply="{}"):
    """A chat API that goes by word overlap. Yields its address, and the prompts that it got."""
    prompts = []

    def respond(request):
        prompts.append(json.loads(request.body())["messages"][0]["content"])
        p_yes = 0.01 + 0.98 * overlap(*re.match(r"(?s)Premise: (.*)\nHypothesis: ([^\n]*)", prompts[-1]).groups())
        word = "yes" if p_yes > 0.9 else "no"
        body = completion(reply.format(word)) | {"usage": {"prompt_tokens": 50, "completion_tokens": 2}}
        listed = [{"token": "yes", "logprob": math.log(p_yes)}, {"token": "no", "logprob": math.log(1 - p_yes)}]
        if gives_probabilities:
            body["choices"][0]["logprobs"] = {"content": [{"token": word, "top_logprobs": listed}]}
        request.reply(body)

    with serve(respond) as url:
        yield url, prompts


def test_a_language_model_gets_the_whole_document_once_for_each_claim():
    answers = ["Hello! Dogs may enter. The shop opens at nine.", "Cats may not. It costs $7."]
    with judge(gives_probabilities=False, reply="{}, as the text shows.") as (url, prompts):
        result = check(DOCUMENT, answers, model="m", endpoint=url, threshold=None)
        assert len(prompts) == 3 and all(prompt.startswith(f"Premise: {DOCUMENT}") for prompt in prompts)
        assert "threshold" in refusal(check, DOCUMENT, answers, model="m", endpoint=url).options
    assert [(row["verdict"], row["sentences"][0]["score"]) for row in result.rows] == [
        ("supported", None),
        ("unsupported", None),
    ]
    assert "read the whole document" in result.rows[1]["sentences"][0]["reason"]
    assert "read 150 tokens and wrote 6" in result.render() and result.to_dict()["usage"]["prompt_tokens"] == 150


def test_a_stopped_check_asks_a_server_nothing_twice(tmp_path, monkeypatch):
    def stop(done, total):
        if done:
            raise KeyboardInterrupt

    monkeypatch.setattr(by_sentence, "_PAIRS_AT_ONCE", 1)
    with judge(gives_probabilities=True) as (url, prompts):
        arguments = (DOCUMENT, ["Dogs may enter.", "The shop opens."])
        options = {"model": "m", "endpoint": url, "output": tmp_path / "out.jsonl"}
        with pytest.raises(KeyboardInterrupt):
            check(*arguments, progress=stop, **options)
        assert check(*arguments, **options).supported == 1 and len(prompts) == 2


def test_a_language_models_bare_verdicts_give_no_auc():
    rows = [row | {"supported": row["id"] == 7} for row in ROWS[:2]]
    for gives_probabilities in (True, False):
        with judge(gives_probabilities) as (url, _):
            report = hans_eval.run("m", endpoint=url, data=rows, by_sentence=True, progress=False)
        assert report.headline == 1 and ("auc" in report.to_dict()) is gives_probabilities


def test_a_prompt_may_have_the_question_and_no_other_placeholder():
    prompt = "Premise: {premise}\nHypothesis: {hypothesis}\nIt answers: {question}\nIs it supported, yes or no?"
    asked = [ROWS[0] | {"question": "May {premise} dogs enter?"}]
    with judge(gives_probabilities=True) as (url, prompts):
        options = {"model": "m", "endpoint": url, "answers": "yes,no"}
        assert check(asked, prompt=prompt, **options).rows[0]["score"] == pytest.approx(0.99)
        assert all("It answers: May {premise} dogs enter?" in sent for sent in prompts)
        assert "has no questions" in refusal(check, ROWS, prompt=prompt, **options)
        assert "{query}" in refusal(check, asked, prompt=prompt.replace("{question}", "{query}"), **options)
