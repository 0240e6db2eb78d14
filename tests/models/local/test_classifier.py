import json
import shutil

import numpy as np
import pytest
import torch
import transformers

import hans_eval
from hans_eval.data.official import official_set
from hans_eval.models.local import speedups
from hans_eval.models.local.classifier import Classifier
from hans_eval.models.local.local_model import adopt_model
from hans_eval.models.predictor import predict_all
from tests.support.models import (
    DEBERTA,
    MINILM,
    NLI_LABELS,
    from_hub,
    make_tiny_bert,
    plain_logits,
    save_tiny_bert,
    some_pairs,
    tiny_tokenizer,
)
from tests.support.predictions import stratified_sample

QUICK = {"data": "generated", "sample": 30, "progress": False}


def load(name):
    return transformers.AutoModelForSequenceClassification.from_pretrained(
        name
    ), transformers.AutoTokenizer.from_pretrained(name)


def tiny(config_class, **sizes):
    torch.manual_seed(0)
    tokenizer = tiny_tokenizer()
    tokenizer.model_input_names = ["input_ids", "attention_mask"]
    config = config_class(vocab_size=len(tokenizer), id2label=NLI_LABELS, **sizes)
    return transformers.AutoModelForSequenceClassification.from_config(config).eval(), tokenizer


class MeanPooler(torch.nn.Module):
    def forward(self, hidden):
        return hidden.mean(dim=1)


def mean_pooling_bert():
    model, tokenizer = make_tiny_bert()
    model.bert.pooler = MeanPooler()
    return model, tokenizer


BART_SIZES = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 64, "decoder_ffn_dim": 64}
MODELS = {
    "bert": (make_tiny_bert, True),
    "deberta": (lambda: load(from_hub(DEBERTA)), True),
    "mean pooling": (mean_pooling_bert, False),
    "bart": (lambda: tiny(transformers.BartConfig, **BART_SIZES, init_std=0.3, pad_token_id=0, eos_token_id=3), False),
    "xlnet": (lambda: tiny(transformers.XLNetConfig, d_model=32, n_layer=1, n_head=2, d_inner=64), False),
    "gpt2": (lambda: tiny(transformers.GPT2Config, n_embd=32, n_layer=1, n_head=2, initializer_range=0.3), False),
}


@pytest.mark.parametrize("name", MODELS)
@pytest.mark.slow
def test_the_fast_path_equals_the_plain_forward_pass(name):
    make, reads_first_token = MODELS[name]
    (model, tokenizer), pairs = make(), some_pairs(1)
    classifier = Classifier(adopt_model(model, tokenizer), None, None)
    assert ("first_token_after_last_attention" in classifier.speedups) == reads_first_token
    assert np.abs(predict_all(classifier.predict(pairs)) - plain_logits(model, tokenizer, pairs)).max() < 1e-4


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.slow
def test_minilm_matches_its_reference_logits(official, predictions_dir, monkeypatch, onednn):
    monkeypatch.setattr(speedups, "_HAS_AVX512", onednn)
    data = official_set()
    rows = stratified_sample(data.strata, 300, 0)
    classifier = Classifier(adopt_model(*load(from_hub(MINILM))), None, None)
    unused = {speedup.__name__ for speedup in speedups.FOR_CLASSIFIERS} - set(classifier.speedups)
    assert unused == (set() if onednn and torch.backends.mkldnn.is_available() else {"onednn_linears"})
    logits = predict_all(classifier.predict([data.pairs[row][:2] for row in rows]))
    assert np.abs(logits - np.load(predictions_dir / "minilm_logits.npy")[rows]).max() < 1e-4


def test_a_model_in_memory_is_left_as_it_was(tiny_bert):
    model, tokenizer = make_tiny_bert()
    model.train().bert.embeddings.eval()
    before, threads = (
        [(type(m), m.training, len(m._forward_pre_hooks)) for m in model.modules()],
        torch.get_num_threads(),
    )
    report = hans_eval.run(model, tokenizer=tokenizer, **QUICK)
    assert [(type(m), m.training, len(m._forward_pre_hooks)) for m in model.modules()] == before
    assert torch.get_num_threads() == threads
    assert report.metrics == hans_eval.run(tiny_bert, **QUICK).metrics
    assert (
        report.metrics == hans_eval.run(transformers.pipeline("text-classification", str(tiny_bert)), **QUICK).metrics
    )


@pytest.mark.may_warn("constant guess")
def test_a_two_way_head(tmp_path):
    model, tokenizer = make_tiny_bert({0: "NOT_ENTAILMENT", 1: "Entailment"})
    pairs = hans_eval.generate(per_subcase=2)
    entailed = plain_logits(model, tokenizer, [pair[:2] for pair in pairs]).argmax(axis=1) == 1
    expected = np.mean(entailed == [pair.label == "entailment" for pair in pairs])
    assert hans_eval.run(model, tokenizer=tokenizer, data=pairs).metrics["accuracy"] == expected


@pytest.mark.slow
def test_unnamed_labels_are_refused_with_the_order_that_probes_suggest():
    model, tokenizer = load(from_hub(MINILM))
    model.config.id2label = {i: f"LABEL_{i}" for i in range(3)}
    with pytest.raises(ValueError, match='label_order="contradiction,entailment,neutral"'):
        hans_eval.run(model, tokenizer=tokenizer, **QUICK)
    assert hans_eval.run(model, tokenizer=tokenizer, label_order="c,e,n", **QUICK).metrics["entailment_accuracy"] > 0.9


@pytest.fixture
def folder(tiny_bert, tmp_path):
    return shutil.copytree(tiny_bert, tmp_path / "model")


@pytest.mark.may_warn("lists HANS as training data")
def test_a_card_that_lists_hans_gives_a_warning(folder, tmp_path):
    (folder / "README.md").write_text("---\ndatasets:\n- glue\n- jhu-cogsci/hans\n---\nA model.")
    custom = hans_eval.generate(per_subcase=1)[::-1]
    assert any('data="generated"' in warning for warning in hans_eval.run(folder, data=custom).warnings)
    assert not any("card" in warning for warning in hans_eval.run(folder, **QUICK).warnings)


def test_remote_code_runs_only_on_request(folder, tmp_path):
    (folder / "custom.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w').close()")
    config = json.loads((folder / "config.json").read_text())
    (folder / "config.json").write_text(
        json.dumps(config | {"model_type": "own", "auto_map": {"AutoConfig": "custom.C"}})
    )
    with pytest.raises(ValueError, match="trust_remote_code=True"):
        hans_eval.run(folder, **QUICK)
    assert not (tmp_path / "ran").exists()
    with pytest.raises(ValueError, match="Cannot load"):
        hans_eval.run(folder, trust_remote_code=True, **QUICK)
    assert (tmp_path / "ran").exists()


def test_a_missing_head_or_tokenizer_is_not_made_up(folder, tmp_path):
    make_tiny_bert()[0].save_pretrained(tmp_path / "bare")
    with pytest.raises(ValueError, match="tokenizer"):
        hans_eval.run(tmp_path / "bare", **QUICK)
    config = (folder / "config.json").read_text()
    make_tiny_bert()[0].bert.save_pretrained(folder)
    (folder / "config.json").write_text(config)
    with pytest.raises(ValueError, match="would be random"):
        hans_eval.run(folder, **QUICK)


def test_the_signature_tells_weights_and_precision_apart(tiny_bert, tmp_path):
    def field(report, name):
        return dict(part.split(":", 1) for part in report.signature.split("|"))[name]

    first, other = hans_eval.run(tiny_bert, **QUICK), hans_eval.run(save_tiny_bert(tmp_path, seed=1), **QUICK)
    assert field(first, "revision") != field(other, "revision")
    assert (field(first, "dtype"), field(hans_eval.run(tiny_bert, dtype="bfloat16", **QUICK), "dtype")) == (
        "float32",
        "bfloat16",
    )


@pytest.mark.parametrize("batch_size", [None, 7])
def test_a_model_without_a_pad_token_gets_batches(batch_size):
    model, tokenizer = MODELS["gpt2"][0]()
    sizes = [
        len(rows) for rows, _ in Classifier(adopt_model(model, tokenizer), None, batch_size).predict(some_pairs(5))
    ]
    assert (max(sizes) == 7 if batch_size else max(sizes) > 7) and model.config.pad_token_id is None


def test_half_precision_gets_no_more_tolerance_than_float32():
    def nudge(model):
        model.classifier.register_forward_hook(lambda module, inputs, logits: logits * 1.02)
        return True

    model, tokenizer = make_tiny_bert()
    inputs = tokenizer(["the pilot"], return_tensors="pt")
    assert speedups.accelerate(model.bfloat16(), lambda candidate: candidate(**inputs).logits, [nudge])[1] == []
