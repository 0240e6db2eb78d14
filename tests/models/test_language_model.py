import numpy as np
import pytest
import torch

import hans_eval
from hans_eval.models.language_model import LanguageModel
from hans_eval.models.loading import load_model
from hans_eval.models.predictor import Loading, predict_all
from hans_eval.models.prompt import make_prompt
from tests.support.models import FLAN, SMOLLM, from_hub, some_pairs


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
    own = '{"a": "{premise}", "b": "{hypothesis}"} Say entailment, neutral or contradiction.'
    for prompt in (make_prompt(None, None), make_prompt(own, None)):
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
    default, own = cli(*command).json(), cli(*command, "--prompt", tmp_path / "prompt.txt").json()
    assert default["n"] == own["n"] == 30 and default["signature"] != own["signature"]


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
