"""Small models for the tests."""

import re
from functools import cache

import pytest

import hans_eval

MINILM = "cross-encoder/nli-MiniLM2-L6-H768"
DEBERTA = "cross-encoder/nli-deberta-v3-xsmall"
SMOLLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
BERT_TINY = "google/bert_uncased_L-2_H-128_A-2"
FLAN = "google/flan-t5-small"
NLI_LABELS = {0: "CONTRADICTION", 1: "Neutral", 2: "entailment"}


def needs_safe_torch(test):
    from hans_eval.models.local.local_model import reads_bin_safely

    return pytest.mark.skipif(not reads_bin_safely(), reason="needs torch 2.10 or newer")(test)


@cache
def from_hub(name):
    from huggingface_hub import snapshot_download

    try:
        snapshot_download(name, allow_patterns=["*.json", "*.txt", "*.model", "model.safetensors"])
    except OSError as error:
        pytest.skip(f"{name} cannot be downloaded: {error}")
    return name


def some_pairs(per_subcase=2):
    return [(pair.premise, pair.hypothesis) for pair in hans_eval.generate(per_subcase=per_subcase)]


@cache
def _generated_words():
    return sorted({word for pair in some_pairs(50) for word in re.findall(r"\w+|\S", " ".join(pair).lower())})


def tiny_tokenizer():
    from transformers import BertTokenizer

    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *_generated_words()]
    return BertTokenizer(vocab={token: index for index, token in enumerate(tokens)})


def make_tiny_bert(labels=NLI_LABELS, seed=0):
    import torch
    from transformers import BertConfig, BertForSequenceClassification

    torch.manual_seed(seed)
    tokenizer = tiny_tokenizer()
    config = BertConfig(
        vocab_size=len(tokenizer),
        hidden_size=32,
        num_hidden_layers=2,
        num_attention_heads=2,
        intermediate_size=64,
        initializer_range=0.3,  # large, so that the labels vary
        id2label=labels,
    )
    return BertForSequenceClassification(config).eval(), tokenizer


def save_tiny_bert(folder, **options):
    for part in make_tiny_bert(**options):
        part.save_pretrained(folder)
    return folder


def plain_logits(model, tokenizer, pairs):
    import torch

    with torch.no_grad():
        return torch.cat([model(**tokenizer([p], [h], return_tensors="pt")).logits for p, h in pairs]).numpy()


def make_tiny_language_model(kind="Llama", chat_template=None, **settings):
    import torch
    import transformers

    torch.manual_seed(0)
    tokenizer = transformers.AutoTokenizer.from_pretrained(from_hub(SMOLLM))
    tokenizer.chat_template = chat_template
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 2, "initializer_range": 0.3}
    sizes |= (
        {"num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 4}
        if kind not in ("GPT2", "Mamba", "Bloom")
        else {}
    )
    config = getattr(transformers, f"{kind}Config")(vocab_size=len(tokenizer), **sizes | settings)
    return transformers.AutoModelForCausalLM.from_config(config).eval(), tokenizer
