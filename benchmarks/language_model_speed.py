"""SmolLM2 on the same prompts: hans-eval beside lm-eval's `hf` back end, each in its own process.

Usage: python benchmarks/language_model_speed.py
No way's time includes loading the weights. Ours includes its probes, and both include tokenising.
"""

import json
import statistics
import sys
import time
from collections.abc import Callable
from functools import partial

import numpy as np
from common import measure, print_table
from inference_speed import peak_flops

from hans_eval.data.few_shot import draw_examples
from hans_eval.data.official import official_set
from hans_eval.data.sampling import balanced_order
from hans_eval.models.prompt import Prompt, make_prompt

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAIRS, ROUNDS = {0: 120, 8: 60}, 3  # by the number of examples
SPELLINGS = ("yes", "Yes", "no", "No")
Pairs = list[tuple[str, str]]
Job = Callable[[], list[list[float]]]  # the log-probabilities of yes and no


def task(shots: int) -> tuple[Prompt, Pairs]:
    data = official_set()
    pairs = [data.pairs[row][:2] for row in balanced_order(data.strata, data.gold)[: PAIRS[shots]]]
    return make_prompt(None, None, draw_examples(data, shots, 0)), pairs


def with_hans_eval(prompt: Prompt, pairs: Pairs, fast: bool = True) -> Job:
    from hans_eval.models.local.language_model import LanguageModel
    from hans_eval.models.local.local_model import load_model
    from hans_eval.models.model_options import Loading
    from hans_eval.models.predictor import predict_all

    local = load_model(MODEL, Loading(device="cpu"))
    return lambda: predict_all(LanguageModel(local, prompt, None, fast=fast).predict(pairs))


def with_lm_eval(prompt: Prompt, pairs: Pairs, batch_size: int) -> Job:
    from lm_eval.api.instance import Instance
    from lm_eval.models.huggingface import HFLM

    model = HFLM(MODEL, device="cpu", dtype="float32", batch_size=batch_size)

    def job() -> list[list[float]]:
        texts = [model.apply_chat_template(prompt.messages(pair)) for pair in pairs]
        requests = [Instance("loglikelihood", {}, (text, word), 0) for text in texts for word in SPELLINGS]
        found = [value for value, _ in model.loglikelihood(requests, disable_tqdm=True)]
        return np.logaddexp.reduce(np.reshape(found, (-1, 2, 2)), axis=2).tolist()

    return job


WAYS = {
    "hans-eval": with_hans_eval,
    "lm-eval, batch 1": partial(with_lm_eval, batch_size=1),
    "lm-eval, batch 16": partial(with_lm_eval, batch_size=16),
}


def needed_flops(prompt: Prompt, pairs: Pairs) -> float:
    """In the layers' linear parts, for each distinct start of a prompt."""
    from transformers import AutoConfig, AutoTokenizer

    config, tokenizer = AutoConfig.from_pretrained(MODEL), AutoTokenizer.from_pretrained(MODEL)
    prompts = [
        tokenizer.apply_chat_template(prompt.messages(pair), add_generation_prompt=True)["input_ids"] for pair in pairs
    ]
    tokens = len({tuple(token_ids[:end]) for token_ids in prompts for end in range(1, len(token_ids) + 1)})
    width = (
        2 * config.head_dim * (config.num_attention_heads + config.num_key_value_heads) + 3 * config.intermediate_size
    )
    return 2 * tokens * config.num_hidden_layers * config.hidden_size * width


def compare(shots: int) -> None:
    runs: dict[str, list[tuple[float, list[list[float]], float]]] = {name: [] for name in WAYS}
    ways = list(WAYS)
    for turn in range(ROUNDS):
        for name in ways[:: -1 if turn % 2 else 1]:
            usage = measure([sys.executable, __file__, name, shots])
            runs[name].append((*json.loads(usage.output), usage.megabytes))
        if not turn:  # only lm-eval's better batch size goes on
            ways.remove(max(ways[1:], key=lambda name: runs[name][0][0]))
    prompt, pairs = task(shots)
    plain = with_hans_eval(prompt, pairs[:10], fast=False)()
    peak, work = peak_flops(), needed_flops(prompt, pairs)
    rows = []
    for name, measured in runs.items():
        seconds = statistics.median(run[0] for run in measured)
        ratios = [theirs[0] / ours[0] for theirs, ours in zip(measured, runs["hans-eval"])]
        speed = f"{statistics.median(ratios):.1f}x ({min(ratios):.1f}-{max(ratios):.1f})"
        memory = statistics.median(run[2] for run in measured)
        error = np.abs(np.subtract(measured[0][1][:10], plain)).max()
        rows.append(
            [
                name,
                f"{len(pairs) / seconds:.2f}",
                speed,
                f"{work / seconds / peak:.0%}",
                f"{memory:,.0f}",
                f"{error:.0e}",
            ]
        )
    print_table(
        [f"{shots} examples", "Pairs/s", "Time", f"Share of {peak / 1e9:.0f} GFLOP/s", "Peak MB", "From plain"], rows
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        job = WAYS[sys.argv[1]](*task(int(sys.argv[2])))
        start, found = time.perf_counter(), job()
        print(json.dumps([time.perf_counter() - start, found]))
    else:
        for count in PAIRS:
            compare(count)
