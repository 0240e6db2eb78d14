"""Grounding checkers that take one string, with the input, the head and the limit that their makers use."""

import re
from collections.abc import Callable, Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

CHECKER_LABELS = ("non-entailment", "entailment")  # of each one's two logits
END_TOKEN = "{end}"  # in a template, the tokenizer's own
HHEM_ARCHITECTURE = "HHEMv2ForSequenceClassification"
HHEM_FOUNDATION = "google/flan-t5-base"  # whose config and tokenizer it uses
_UNSUPPORTED_TOKEN, _SUPPORTED_TOKEN = 3, 209


def classes(model: Any, inputs: Mapping[str, Any]) -> Any:
    return model(**inputs)["logits"]


def _first_decoder_step(model: Any, inputs: Mapping[str, Any]) -> Any:
    start = inputs["input_ids"].new_zeros((len(inputs["input_ids"]), 1))
    logits = model(**inputs, decoder_input_ids=start, use_cache=False)["logits"]
    return logits[:, 0, [_UNSUPPORTED_TOKEN, _SUPPORTED_TOKEN]]


def _first_position(model: Any, inputs: Mapping[str, Any]) -> Any:
    return model(**inputs)["logits"][:, 0]


class Checker(NamedTuple):
    name: str
    template: str
    tokens: int | None  # None if it reads a document whole
    head: Callable[[Any, Mapping[str, Any]], Any] = classes
    chunk_tokens: int | None = None  # how its makers divide a document, if they do
    chunk_words: int | None = None


# From Liyan06/MiniCheck (minicheck/inference.py), derenlei/FactCG (factcg/utils.py) and HHEM's HHEMv2Config.
_JOINED = "{premise}" + END_TOKEN + "{hypothesis}"
HHEM = Checker(
    "HHEM-2.1-open",
    "<pad> Determine if the hypothesis is true given the premise?\n\nPremise: {premise}\n\nHypothesis: {hypothesis}",
    None,
    _first_position,
)
CHECKERS = {
    "lytang/MiniCheck-RoBERTa-Large": Checker("MiniCheck-RoBERTa", _JOINED, 512, chunk_tokens=400),
    "lytang/MiniCheck-DeBERTa-v3-Large": Checker("MiniCheck-DeBERTa", _JOINED, 2048, chunk_tokens=400),
    "lytang/MiniCheck-Flan-T5-Large": Checker(
        "MiniCheck-Flan-T5", f"predict: {_JOINED}", 2048, _first_decoder_step, chunk_words=500
    ),
    "vectara/hallucination_evaluation_model": HHEM,
    "yaxili96/FactCG-DeBERTa-v3-Large": Checker(
        "FactCG",
        '{premise}\n\nChoose your answer: based on the paragraph above can we conclude that "{hypothesis}"?\n\n'
        "OPTIONS:\n- Yes\n- No\nI think the answer is ",
        2048,
        chunk_words=550,
    ),
}
_BY_BARE_NAME = {name.partition("/")[2].lower(): checker for name, checker in CHECKERS.items()}


def find_checker(name: str, architecture: str) -> Checker | None:
    """By its name on the Hub, or that of a copy's folder. Only HHEM's config tells it, and its version 1 is no T5."""
    if architecture == HHEM_ARCHITECTURE:
        return HHEM
    in_cache = re.search(r"models--[^/\\]+?--([^/\\]+)[/\\]snapshots[/\\]", name)
    found = _BY_BARE_NAME.get((in_cache[1] if in_cache else PurePath(name).name).lower())
    return None if found is HHEM else found
