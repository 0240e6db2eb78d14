from itertools import pairwise

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

import hans_eval
from hans_eval.models.long_inputs.chunking import windows
from hans_eval.models.predictor import Window
from hans_scoring import softmax
from tests.support.models import NLI_LABELS, make_tiny_language_model, tiny_tokenizer
from tests.support.own_pairs import own_pairs

FRAME = own_pairs(20).assign(label="entailment")
FRAME.loc[[7, 9], "premise"] = ["The pilot laughed near the baker . " * 30, "\u56ed\u4e01" * 30]


@pytest.fixture(scope="module", params=["Bert", "Roberta"])
def classifier(request):
    """With 40 positions, of which RoBERTa's first is for padding. The tokenizer knows no limit."""
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
    config = getattr(transformers, f"{request.param}Config")(
        vocab_size=len(tokenizer := tiny_tokenizer()),
        max_position_embeddings=40,
        pad_token_id=0,
        initializer_range=0.3,
        id2label=NLI_LABELS,
        **sizes,
    )
    return (
        transformers.AutoModelForSequenceClassification.from_config(config).eval(),
        tokenizer,
        39 if request.param == "Roberta" else 40,
    )


def test_long_pairs_are_counted_before_any_prediction(classifier):
    model, tokenizer, limit = classifier
    progress = []
    with pytest.raises(ValueError, match=rf"2 pair.* the {limit} tokens.*first: q13x, with 217\).*truncate=True"):
        hans_eval.run(
            model,
            tokenizer=tokenizer,
            data=hans_eval.generate(per_subcase=1),
            control=FRAME,
            progress=lambda *done: progress.append(done),
        )
    assert not progress


@pytest.mark.may_warn("Every gold label is")
def test_only_premises_are_cut_and_the_report_counts_them(classifier, tmp_path):
    model, tokenizer, limit = classifier
    data = FRAME.assign(hypothesis="The nurse smiled . " * 6)  # longer than what is left of a premise
    report = hans_eval.run(model, tokenizer=tokenizer, data=data, truncate=True, output=tmp_path / "run.csv")
    premise, hypothesis = (tokenizer(text)["input_ids"] for text in data.loc[7, ["premise", "hypothesis"]])
    first = [*premise[: limit - len(hypothesis)], tokenizer.sep_token_id]
    ids, types = [*first, *hypothesis[1:]], [0] * len(first) + [1] * (len(hypothesis) - 1)
    logits = model(torch.tensor([ids]), token_type_ids=torch.tensor([types])).logits.detach().numpy()
    assert report.to_pandas()["p_entailment"][7] == pytest.approx(softmax(logits)[0, 2], abs=1e-5)
    assert report.to_dict()["truncated"] == 2 and "premises of 2 of 20 pairs were cut" in report.render()
    assert hans_eval.score(tmp_path / "run.csv", data=data).signature == report.signature
    with pytest.raises(ValueError, match="Even without its premise, q20x"):
        hans_eval.run(model, tokenizer=tokenizer, data=data.assign(hypothesis="pilot " * 50), truncate=True)


@pytest.mark.may_warn("of its probability")
@pytest.mark.slow
@pytest.mark.may_warn("Every gold label is")
def test_a_prompt_keeps_its_question():
    model, tokenizer = make_tiny_language_model("GPT2", max_position_embeddings=64, num_attention_heads=2)
    with pytest.raises(ValueError, match="2 pair"):
        hans_eval.run(model, tokenizer=tokenizer, data=FRAME)
    cut = hans_eval.run(model, tokenizer=tokenizer, data=FRAME, truncate=True).to_pandas()["p_entailment"][7]
    words = FRAME["premise"][7].split()
    for count in range(40, 0, -1):
        try:
            whole = hans_eval.run(
                model,
                tokenizer=tokenizer,
                data=FRAME[7:8].assign(premise=" ".join(words[:count])),
                plain=True,
                progress=False,
            )
            break
        except ValueError:
            continue
    assert count < 40 and np.isclose(whole.to_pandas()["p_entailment"][0], cut, atol=1e-4)


WORDS = Window(30, lambda pairs: [len(f"{premise} {hypothesis}".split()) for premise, hypothesis in pairs])


def test_windows_hold_whole_sentences_and_overlap():
    sentences = [f"Sentence number {number} is here." for number in range(40)]
    found = list(windows((" ".join(sentences), "Five words in this one."), WORDS))
    held = [[sentences.index(text + ".") for text in (window + " ").split(". ")[:-1]] for window in found]
    assert held[0] == [0, 1, 2, 3, 4] and held[-1][-1] == 39
    assert all(before[0] < after[0] <= before[-1] for before, after in pairwise(held))


@given(st.text("ab .\n\u56ed\u3002", min_size=1, max_size=400))
def test_windows_fit_and_leave_nothing_out(premise):
    by_character = Window(20, lambda pairs: [len(premise.strip()) + len(hypothesis) for premise, hypothesis in pairs])
    numbered = "".join(
        chr(0x4E00 + at) if character in "ab\u56ed" else character for at, character in enumerate(premise)
    )
    found = list(windows((numbered, "h"), by_character))
    assert all(len(window.strip()) < 20 for window in found) and set(numbered) - set(" \n") <= set("".join(found))


@pytest.mark.may_warn("Every gold label is", "constant guess")
def test_chunks_give_the_highest_probability_of_entailment(classifier, tmp_path):
    model, tokenizer, limit = classifier
    premise = " ".join(
        f"The {who} {verb} ." for who in ("pilot", "nurse", "baker") for verb in ("laughed", "smiled") * 3
    )
    data = FRAME.assign(premise=[premise, *FRAME.premise[1:]])
    report = hans_eval.run(model, tokenizer=tokenizer, data=data, chunk=True, output=tmp_path / "run.csv")
    window = Window(limit, lambda pairs: [len(tokenizer(*pair)["input_ids"]) for pair in pairs])
    parts = data[:1].assign(premise=[list(windows((premise, data.hypothesis[0]), window))]).explode("premise")
    each = hans_eval.run(model, tokenizer=tokenizer, data=parts).to_pandas().p_entailment
    assert each.nunique() > 1 and report.to_pandas().p_entailment[0] == pytest.approx(each.max(), abs=1e-5)
    assert (
        report.to_dict()["chunked"] == 3 and "|chunked:3" in hans_eval.score(tmp_path / "run.csv", data=data).signature
    )
