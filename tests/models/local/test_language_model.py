import numpy as np
import pytest
import torch

import hans_eval
from hans_eval.data.few_shot import draw_examples
from hans_eval.data.sources import open_data
from hans_eval.models.local.language_model import LanguageModel
from hans_eval.models.local.local_model import adopt_model, load_model
from hans_eval.models.model_options import Loading
from hans_eval.models.predictor import predict_all
from hans_eval.models.prompt import make_prompt
from tests.support.models import FLAN, SMOLLM, from_hub, make_tiny_language_model, some_pairs


def likelihood(local, question, answer):
    """From the model's own loss, one answer at a time."""
    model, tokenizer = local.model, local.tokenizer
    target = tokenizer(answer, add_special_tokens=False)["input_ids"]
    if model.config.is_encoder_decoder:
        inputs, labels = tokenizer(question)["input_ids"], target
    else:
        chat = tokenizer.apply_chat_template([{"role": "user", "content": question}], add_generation_prompt=True)
        inputs, labels = chat["input_ids"] + target, [-100] * len(chat["input_ids"]) + target
    with torch.no_grad():
        return -float(model(input_ids=torch.tensor([inputs]), labels=torch.tensor([labels])).loss) * len(target)


@pytest.mark.parametrize("name", [SMOLLM, FLAN])
@pytest.mark.slow
def test_answers_are_scored_by_their_likelihood(name):
    local, pairs = load_model(from_hub(name), Loading()), some_pairs(1)[:2]
    template = '{"a": "{premise}", "b": "{hypothesis}"} Say entailment, neutral or contradiction.'
    for prompt in (make_prompt(None, None), make_prompt(template, None)):
        expected = [
            [
                np.logaddexp(*(likelihood(local, prompt.fill(pair), w) for w in (word, word.capitalize())))
                for word in prompt.answers
            ]
            for pair in pairs
        ]
        assert predict_all(LanguageModel(local, prompt, None).predict(pairs)) == pytest.approx(
            np.array(expected), abs=1e-3
        )


@pytest.mark.slow
def test_a_prompt_from_a_file_changes_the_signature(cli, tmp_path):
    (tmp_path / "prompt.txt").write_text("{premise} So is it true that {hypothesis}? Yes or no?\n")
    command = ("run", from_hub(FLAN), "--data", "generated", "--sample", 30, "--format", "json")
    default, from_file = cli(*command).json(), cli(*command, "--prompt", tmp_path / "prompt.txt").json()
    assert default["n"] == from_file["n"] == 30 and default["signature"] != from_file["signature"]


@pytest.mark.parametrize(
    ("template", "answers", "message"),
    [
        ("no fields", None, "needs both"),
        (None, "yes", "two or three"),
        (None, "contradiction,entailment", "wrong place"),
        (None, "no,yes", "wrong place"),
    ],
)
def test_bad_prompts_are_refused(template, answers, message):
    with pytest.raises(ValueError, match=message):
        make_prompt(template, answers)


def test_an_option_that_would_do_nothing_is_refused(tiny_bert):
    with pytest.raises(ValueError, match="prompt does not apply to a classifier"):
        hans_eval.run(tiny_bert, data="generated", prompt="{premise} {hypothesis}")


SHARING = {
    "llama": ("Llama", {}, True),
    "qwen3": ("Qwen3", {}, True),
    "gpt2": ("GPT2", {"num_attention_heads": 2}, True),
    "a wide window": ("Mistral", {"sliding_window": 4096}, True),
    "a window that the probe fits in": ("Mistral", {"sliding_window": 20}, False),
    "capped attention": ("Gemma2", {}, False),
    "alibi": ("Bloom", {"n_head": 2}, False),
    "state space": ("Mamba", {}, False),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", SHARING)
def test_shared_prefixes_are_exact_or_left_out(name):
    kind, settings, shares = SHARING[name]
    local, pairs = adopt_model(*make_tiny_language_model(kind, **settings)), some_pairs(1)[:9] * 2
    prompt = make_prompt(
        None, "certainly so,unfounded", draw_examples(open_data(hans_eval.generate(per_subcase=1)), 2, 0)
    )
    fast, plain = (LanguageModel(local, prompt, 4, fast=is_fast) for is_fast in (True, False))
    for some in (pairs, pairs[:1]):
        assert np.abs(np.subtract(predict_all(fast.predict(some)), predict_all(plain.predict(some)))).max() < 1e-3
    assert ("shared_prefixes" in fast.speedups, plain.speedups) == (shares, [])


@pytest.mark.may_warn("of its probability")
@pytest.mark.slow
def test_the_details_name_the_speedups_and_plain_has_none():
    model, tokenizer = make_tiny_language_model()
    fast, plain = (
        hans_eval.run(model, tokenizer=tokenizer, data=hans_eval.generate(per_subcase=1), plain=p)
        for p in (False, True)
    )
    assert "shared_prefixes" in fast.to_dict(details=True)["speedups"]
    assert plain.to_dict(details=True)["speedups"] == []
    assert fast.metrics == plain.metrics and model.config._attn_implementation == "sdpa"


@pytest.mark.slow
def test_an_answer_may_follow_inst_with_a_space():
    local = adopt_model(*make_tiny_language_model(chat_template="[INST] {{ messages[-1].content }} [/INST]"))
    prompt, pair = make_prompt(None, None), some_pairs(1)[0]
    expected = np.logaddexp.reduce(
        [likelihood(local, prompt.fill(pair), word) for word in ("yes", "Yes", " yes", " Yes")]
    )
    assert predict_all(LanguageModel(local, prompt, None).predict([pair]))[0][0] == pytest.approx(expected, abs=1e-3)


@pytest.mark.slow
def test_a_template_sees_the_same_date_every_day():
    local = adopt_model(
        *make_tiny_language_model(chat_template="{{ strftime_now('%d %b %Y') }} {{ messages[-1].content }}")
    )
    assert LanguageModel(local, make_prompt(None, None), None)._text(("A.", "B.")).startswith("01 Jan 2025")
