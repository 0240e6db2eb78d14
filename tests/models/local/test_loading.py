import os
import shutil
import sys

import pytest
import torch
import transformers

import hans_eval
from hans_eval.models.local import local_model
from tests.support.environments import call, call_in_two_processes
from tests.support.hub import Hub
from tests.support.models import (
    FLAN,
    NLI_LABELS,
    from_hub,
    make_tiny_bert,
    make_tiny_language_model,
    needs_safe_torch,
    plain_logits,
)
from tests.support.servers import serve

PAIRS = hans_eval.generate(per_subcase=1)


def scores(model, **options):
    return hans_eval.run(model, data=PAIRS, progress=False, **options).to_pandas()["p_entailment"].to_numpy()


@pytest.fixture
def only_bin(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "model", ignore=shutil.ignore_patterns("*.safetensors"))
    torch.save(make_tiny_bert()[0].state_dict(), folder / "pytorch_model.bin")
    return folder


class MakesAFolder:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return os.mkdir, (str(self.path),)


@needs_safe_torch
def test_bin_weights_load_only_as_plain_tensors_and_on_a_safe_torch(only_bin, tiny_bert, tmp_path, monkeypatch):
    assert scores(only_bin) == pytest.approx(scores(tiny_bert))
    with monkeypatch.context() as patch:
        patch.setattr(local_model, "reads_bin_safely", lambda: False)
        with pytest.raises(ValueError, match=r"Upgrade to torch 2\.10"):
            scores(only_bin)
    torch.save({"weight": MakesAFolder(tmp_path / "ran")}, only_bin / "pytorch_model.bin")
    with pytest.raises(ValueError, match="could run code"):
        scores(only_bin)
    assert not (tmp_path / "ran").exists()


@needs_safe_torch
@pytest.mark.slow
def test_loading_bin_weights_from_the_hub_asks_for_no_conversion(only_bin, tmp_path):
    hub = Hub()
    hub.repos["models/owner/old"] = {path.name: path.read_bytes() for path in only_bin.iterdir()}
    script = """
import sys, hans_eval, transformers.modeling_utils as utils
asked = []
utils.auto_conversion = lambda *args, **kwargs: asked.append(args)
print(hans_eval.run("owner/old", data=hans_eval.generate(per_subcase=1)).n, len(asked))
"""
    with serve(lambda request: hub(request)) as hub.url:
        empty = {"HF_ENDPOINT": hub.url, "HF_HUB_CACHE": str(tmp_path), "HF_HUB_DISABLE_XET": "1"}
        assert call(sys.executable, "-c", script, env=empty | {"DISABLE_SAFETENSORS_CONVERSION": ""}).stdout == "30 0\n"


@pytest.mark.slow
@pytest.mark.parametrize("base_has_head", [True, False])
def test_a_peft_adapter(tmp_path, base_has_head):
    import peft

    model, tokenizer = make_tiny_bert()
    if not base_has_head:
        model.config.id2label = {0: "LABEL_0", 1: "LABEL_1"}
    for part in (model if base_has_head else model.bert, tokenizer):
        part.save_pretrained(tmp_path / "base")
    model = make_tiny_bert()[0]
    model.name_or_path = str(tmp_path / "base")
    tuned = peft.get_peft_model(model, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False))
    tuned.save_pretrained(tmp_path / "adapter")
    order = {} if base_has_head else {"label_order": "c,n,e"}
    assert scores(tmp_path / "adapter", **order) == pytest.approx(
        scores(tuned.merge_and_unload(), tokenizer=tokenizer), abs=1e-5
    )


@pytest.mark.may_warn("constant guess")
@pytest.mark.parametrize("kind", ["own labels", "resized", "prompt tuning"])
def test_adapters_that_change_more_than_weights(tmp_path, kind):
    import peft

    model, tokenizer = make_tiny_bert()
    for part in (model, tokenizer):
        part.save_pretrained(tmp_path / "base")
    model.name_or_path = str(tmp_path / "base")
    settings = peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False)
    if kind == "own labels":
        model.config.id2label = {0: "entailment", 1: "neutral", 2: "contradiction"}
        model.config.save_pretrained(tmp_path / "adapter")
    elif kind == "resized":
        model.resize_token_embeddings(len(tokenizer) + 8, mean_resizing=False)
    else:
        settings = peft.PromptTuningConfig(task_type="SEQ_CLS", num_virtual_tokens=4)
    tuned = peft.get_peft_model(model, settings).eval()
    tuned.save_pretrained(tmp_path / "adapter", save_embedding_layers=kind == "resized")
    logits = plain_logits(tuned, tokenizer, [(pair.premise, pair.hypothesis) for pair in PAIRS])
    expected = torch.tensor(logits).softmax(-1)[:, 0 if kind == "own labels" else 2]
    assert scores(tmp_path / "adapter") == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.may_warn("constant guess", "of its probability")
def test_an_end_token_that_the_tokenizer_appends_is_no_part_of_the_prompt():
    from tokenizers.processors import TemplateProcessing

    model, tokenizer = make_tiny_language_model()
    expected = scores(model, tokenizer=tokenizer)
    end = (tokenizer.eos_token, tokenizer.eos_token_id)
    tokenizer.backend_tokenizer.post_processor = TemplateProcessing(single=f"$A {end[0]}", special_tokens=[end])
    assert tokenizer("a")["input_ids"][-1] == end[1]
    assert scores(model, tokenizer=tokenizer) == pytest.approx(expected, abs=1e-6)


@pytest.mark.may_warn("constant guess", "of its probability")
def test_t5gemma_which_names_no_start_token(tmp_path):
    tokenizer = make_tiny_language_model()[1]
    sizes = {"vocab_size": len(tokenizer), "hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1}
    sizes |= {"num_attention_heads": 1, "num_key_value_heads": 1, "head_dim": 8}
    config = transformers.T5GemmaConfig(encoder=sizes, decoder=sizes, vocab_size=len(tokenizer))
    for part in (transformers.T5GemmaForConditionalGeneration(config), tokenizer):
        part.save_pretrained(tmp_path)
    assert scores(tmp_path) == pytest.approx(scores(tmp_path, plain=True), abs=1e-4)


@pytest.mark.may_warn("constant guess", "of its probability")
@pytest.mark.slow
@pytest.mark.parametrize("kind", ["Mistral3", "Qwen3VL"])
def test_a_model_that_also_takes_images(tmp_path, kind):
    text, tokenizer = make_tiny_language_model("Mistral")
    sizes = {
        name: getattr(text.config, name)
        for name in ("vocab_size", "hidden_size", "intermediate_size", "num_hidden_layers")
    }
    sizes |= {"num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 8}
    vision = {"hidden_size": 8, "intermediate_size": 8, "num_hidden_layers": 1, "num_attention_heads": 1, "head_dim": 8}
    if kind == "Qwen3VL":
        sizes["rope_parameters"] = {"rope_type": "default", "rope_theta": 1e4, "mrope_section": [2, 1, 1]}
        vision = {"hidden_size": 8, "intermediate_size": 8, "depth": 1, "num_heads": 1, "out_hidden_size": 16}
    config = getattr(transformers, f"{kind}Config")(text_config=sizes, vision_config=vision)
    for part in (transformers.AutoModelForImageTextToText.from_config(config), tokenizer):
        part.save_pretrained(tmp_path)
    assert scores(tmp_path) == pytest.approx(scores(tmp_path, plain=True), abs=1e-4)


def test_devices(monkeypatch):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 2)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)  # as with an old driver
    assert str(local_model.choose_device(None)) == "cpu"
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setenv("LOCAL_RANK", "1")
    assert [str(local_model.choose_device(name)) for name in (None, "cuda:0", 0, "cpu")] == [
        "cuda:1",
        "cuda:0",
        "cuda:0",
        "cpu",
    ]
    with pytest.raises(ValueError, match="not available"):
        local_model.choose_device("cuda:2")


def test_a_device_object_a_tokenizers_name_and_tuple_outputs(tiny_bert):
    model, expected = make_tiny_bert()[0], pytest.approx(scores(tiny_bert))
    model.config.return_dict = False
    assert scores(tiny_bert, device=torch.device("cpu"), tokenizer=str(tiny_bert)) == expected
    assert scores(model, tokenizer=str(tiny_bert)) == expected and model.config.return_dict is False


@pytest.mark.slow
def test_a_launched_script_can_start_its_own_process_group_after_a_run(tmp_path):
    (tmp_path / "script.py").write_text("""
import hans_eval, torch.distributed as dist
def run():
    assert hans_eval.run(lambda premise, hypothesis: True, data=hans_eval.generate(per_subcase=1)).n == 30
run(), run()
dist.init_process_group("gloo")
run()
dist.destroy_process_group()
""")
    call_in_two_processes(tmp_path / "script.py")


def tiny_encoder_decoder(kind, head="ForSequenceClassification", **settings):
    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(from_hub(FLAN))
    ids = {"vocab_size": len(tokenizer), "pad_token_id": 0, "eos_token_id": 1, "decoder_start_token_id": 0}
    sizes = {
        "T5": {"d_ff": 16, "d_kv": 4, "num_layers": 1, "num_heads": 2},
        "Bart": {"encoder_layers": 1, "decoder_layers": 1, "encoder_ffn_dim": 16, "decoder_ffn_dim": 16},
    }
    config = getattr(transformers, f"{kind}Config")(d_model=16, id2label=NLI_LABELS, **ids, **sizes[kind], **settings)
    return getattr(transformers, kind + head)(config).eval(), tokenizer


@pytest.mark.may_warn("constant guess")
@pytest.mark.parametrize("kind", ["Bart", "T5"])
@pytest.mark.parametrize("has_head", [True, False])
def test_a_lora_classifier_on_an_encoder_decoder_uses_its_own_head(tmp_path, kind, has_head):
    import peft

    for part in tiny_encoder_decoder(kind, "ForConditionalGeneration"):
        part.save_pretrained(tmp_path / "base")
    model = transformers.AutoModelForSequenceClassification.from_pretrained(tmp_path / "base")
    saved = ["classification_head"] if has_head else None
    tuned = peft.get_peft_model(
        model, peft.LoraConfig(task_type="SEQ_CLS", init_lora_weights=False, modules_to_save=saved)
    ).eval()
    tuned.save_pretrained(tmp_path / "adapter")
    if not has_head:
        with pytest.raises(ValueError, match="Save the adapter with its head"):
            scores(tmp_path / "adapter")
        return
    tokenizer = transformers.AutoTokenizer.from_pretrained(tmp_path / "base")
    expected = torch.tensor(plain_logits(tuned, tokenizer, [pair[:2] for pair in PAIRS])).softmax(-1)[:, 2]
    assert scores(tmp_path / "adapter", label_order="c,n,e", checks=False) == pytest.approx(expected.numpy(), abs=1e-5)


@pytest.mark.may_warn("constant guess", "of its probability")
@pytest.mark.parametrize("head", ["ForConditionalGeneration", "ForSequenceClassification"])
@pytest.mark.parametrize("stated_in", ["tokenizer", "config"])
def test_t5_reads_no_more_than_it_was_trained_on(head, stated_in):
    model, tokenizer = tiny_encoder_decoder("T5", head, **({"n_positions": 512} if stated_in == "config" else {}))
    tokenizer.model_max_length = 512 if stated_in == "tokenizer" else int(1e30)
    data = {"premise": ["The dog ran home. " * 280, "A cat sat."], "hypothesis": ["It ran."] * 2, "label": ["e", "n"]}
    with pytest.raises(ValueError, match="more than the 512 tokens"):
        hans_eval.run(model, tokenizer=tokenizer, data=data)
    assert "chunked:1" in hans_eval.run(model, tokenizer=tokenizer, data=data, chunk=True).signature
