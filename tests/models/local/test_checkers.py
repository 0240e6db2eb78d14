"""The real checkers' weights are not used here. Tiny models of their kinds stand in for them."""

import json

import pytest
import torch
import transformers
from safetensors.torch import save_file

import hans_eval
from tests.support.models import DEBERTA, FLAN, MINILM, from_hub, make_tiny_bert, plain_logits

pytestmark = pytest.mark.may_warn("constant guess")

PAIRS = [("The shop opens at nine.\nDogs may enter.", "Dogs {may} enter."), ("It rained all day.", "It was dry.")]
DATA = [{"premise": p, "hypothesis": h, "label": label} for (p, h), label in zip(PAIRS, ("e", "non-entailment"))]
ENCODER = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
T5 = {"d_model": 16, "d_ff": 16, "d_kv": 4, "num_layers": 1, "num_heads": 2, "decoder_start_token_id": 0}


def scores(model, data=DATA, **options):
    return hans_eval.run(model, data=data, progress=False, **options).to_pandas()


def stand_in(folder, kind, head, tokenizer_of, sizes):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(from_hub(tokenizer_of))
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(tokenizer), initializer_range=0.5, **sizes)
    model = getattr(transformers, kind + head)(config).eval()
    for part in (model, tokenizer):
        part.save_pretrained(folder)
    return model, tokenizer


def support(logits):
    return logits.softmax(-1)[0, 1].item()


@pytest.fixture
def token_ids(monkeypatch):
    """Of all that a model is given."""
    seen, forward = [], torch.nn.Embedding.forward
    monkeypatch.setattr(
        torch.nn.Embedding, "forward", lambda self, ids: seen.extend(ids.tolist()) or forward(self, ids)
    )
    return seen


@pytest.mark.parametrize(
    ("name", "kind", "tokenizer_of", "form"),
    [
        ("MiniCheck-RoBERTa-Large", "Roberta", MINILM, "{0}</s>{1}"),
        ("MiniCheck-DeBERTa-v3-Large", "DebertaV2", DEBERTA, "{0}[SEP]{1}"),
        (
            "FactCG-DeBERTa-v3-Large",
            "DebertaV2",
            DEBERTA,
            '{0}\n\nChoose your answer: based on the paragraph above can we conclude that "{1}"?\n\nOPTIONS:\n- Yes\n'
            "- No\nI think the answer is ",
        ),
    ],
    ids=["roberta", "deberta", "factcg"],
)
def test_a_classifier_gets_its_makers_string(tmp_path, token_ids, name, kind, tokenizer_of, form):
    model, tokenizer = stand_in(tmp_path / name, kind, "ForSequenceClassification", tokenizer_of, ENCODER)
    found = scores(tmp_path / name)["p_entailment"].tolist()
    inputs = [tokenizer(form.format(*pair), return_tensors="pt") for pair in PAIRS]
    assert all(encoding["input_ids"][0].tolist() in token_ids for encoding in inputs)
    assert found == pytest.approx([support(model(**encoding).logits) for encoding in inputs], abs=1e-5)


def test_minicheck_flan_t5_is_read_at_the_first_decoder_step(tmp_path, token_ids):
    folder = tmp_path / "MiniCheck-Flan-T5-Large"
    model, tokenizer = stand_in(folder, "T5", "ForConditionalGeneration", FLAN, T5)
    pairs = [*PAIRS, ("It rained. " * 300, "It rained.")]  # beyond T5's usual limit, and within its makers'
    found = scores(folder, [DATA[0] | {"premise": p.strip(), "hypothesis": h} for p, h in pairs])
    inputs = [tokenizer(f"predict: {p.strip()}</s>{h}", return_tensors="pt") for p, h in pairs]
    assert all(encoding["input_ids"][0].tolist() in token_ids for encoding in inputs)
    steps = [model(**encoding, decoder_input_ids=torch.tensor([[0]])).logits[:, 0, [3, 209]] for encoding in inputs]
    assert found["p_entailment"].tolist() == pytest.approx(list(map(support, steps)), abs=1e-5)


def test_hhem_runs_without_its_own_code(tmp_path, token_ids):
    model, tokenizer = stand_in(tmp_path / "foundation", "T5", "ForTokenClassification", FLAN, T5)
    (folder := tmp_path / "any name").mkdir()
    weights = {f"t5.{key}": value for key, value in model.state_dict().items() if "embed_tokens" not in key}
    save_file(weights, folder / "model.safetensors")
    config = {"architectures": ["HHEMv2ForSequenceClassification"], "model_type": "HHEMv2Config"}
    config |= {"auto_map": {"AutoConfig": "own.Config"}, "foundation": str(tmp_path / "foundation")}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "own.py").write_text("raise SystemExit")
    report = hans_eval.run(folder, data=DATA)
    form = "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {0}\n\nHypothesis: {1}"
    inputs = [tokenizer(form.format(*pair), return_tensors="pt") for pair in PAIRS]
    assert all(encoding["input_ids"][0].tolist() in token_ids for encoding in inputs)
    assert "input:HHEM" in report.signature
    expected = [support(model(**encoding).logits[:, 0]) for encoding in inputs]
    assert report.to_pandas()["p_entailment"].tolist() == pytest.approx(expected, abs=1e-5)


def test_a_template_gives_one_string_whose_premise_alone_is_cut(token_ids):
    model, tokenizer = make_tiny_bert()
    data = [*DATA, DATA[0] | {"premise": "the " * 800, "hypothesis": "by the"}]
    options = {"tokenizer": tokenizer, "input_template": "{premise} and {hypothesis} .", "data": data}
    assert "input:template-" in hans_eval.run(model, truncate=True, **options).signature
    (longest,) = {tuple(ids) for ids in token_ids if len(ids) > 500 and ids[0] == tokenizer.cls_token_id}
    assert len(longest) <= 512 and tokenizer.decode(longest[-5:]) == "and by the. [SEP]"
    with pytest.raises(ValueError, match="needs both"):
        hans_eval.run(model, **options | {"input_template": "{premise}"})


@pytest.mark.parametrize("label", ["entailment", "non-entailment"])
def test_one_logit_works_once_its_meaning_is_given(tmp_path, label):
    model, tokenizer = make_tiny_bert(labels={0: "LABEL_0"})
    pairs = hans_eval.generate(per_subcase=1)
    options = {"tokenizer": tokenizer, "data": pairs, "checks": False}
    with pytest.raises(ValueError, match=r'one output.*score_of="entailment"'):
        hans_eval.run(model, **options)
    logits = plain_logits(model, tokenizer, [pair[:2] for pair in pairs])[:, 0]
    model.classifier.bias.data -= float(sorted(logits)[14] + sorted(logits)[15]) / 2
    logits = plain_logits(model, tokenizer, [pair[:2] for pair in pairs])[:, 0]
    report = hans_eval.run(model, score_of=label, output=tmp_path / "run.csv", **options)
    assert (report.to_pandas()["prediction"] == label).tolist() == (logits >= 0).tolist()
    saved = hans_eval.score(tmp_path / "run.csv", data=pairs)
    assert (saved.signature, saved.to_dict()["auc"]) == (report.signature, report.to_dict()["auc"])
    raised = hans_eval.score(tmp_path / "run.csv", data=pairs, threshold=0.25).to_pandas()
    assert (raised["prediction"] == label).tolist() == (logits >= 0.25).tolist()
    model.config.problem_type = "regression"
    with pytest.raises(ValueError, match="needs a threshold"):
        hans_eval.run(model, score_of=label, **options)
