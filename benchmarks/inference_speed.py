"""MiniLM2 on the same 3,000 official pairs: `hans_eval.run` beside its peers, each in its own process."""

import json
import sys
import time
from collections.abc import Callable

from common import MINILM, measure, print_table

from hans_eval.data.official import official_set
from hans_eval.data.sampling import stratified_sample

SAMPLE = 3000
Pairs = list[tuple[str, str]]
Job = Callable[[], list[bool]]  # whether each pair is entailed


def with_hans_eval(pairs: Pairs) -> Job:
    import transformers

    import hans_eval

    transformers.AutoModelForSequenceClassification, transformers.RobertaModel, transformers.AutoTokenizer  # noqa: B018
    # The whole call is timed, with loading, checking the shortcuts, saving for resume and scoring.
    return lambda: (hans_eval.run(MINILM, data="official", sample=SAMPLE)._outcomes[0].decisions.two_way == 0).tolist()


def with_cross_encoder(pairs: Pairs) -> Job:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(MINILM, device="cpu")
    return lambda: (model.predict(pairs).argmax(axis=1) == model.model.config.label2id["entailment"]).tolist()


def with_pipeline(pairs: Pairs) -> Job:
    from transformers import pipeline

    model = pipeline("text-classification", MINILM, device="cpu")
    return lambda: [
        answer["label"] == "entailment" for answer in model([{"text": p, "text_pair": h} for p, h in pairs])
    ]


WAYS = {
    "hans_eval.run": with_hans_eval,
    "CrossEncoder.predict": with_cross_encoder,
    "pipeline, its defaults": with_pipeline,
}


def sample_pairs() -> Pairs:
    data = official_set()
    return [data.pairs[row][:2] for row in stratified_sample(data.subcases, SAMPLE, 0)]


def peak_flops() -> float:
    """The best float32 matrix product that torch reaches here, through either of its libraries."""
    import torch

    inputs, weight = torch.randn(4096, 768), torch.randn(3072, 768)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(inputs))
    best = float("inf")
    for product in (
        lambda: inputs @ weight.T,
        lambda: torch.ops.mkldnn._linear_pointwise(inputs, packed, None, "none", [], ""),
    ):
        for _ in range(30):
            start = time.perf_counter()
            product()
            best = min(best, time.perf_counter() - start)
    return 2 * inputs.numel() * len(weight) / best


def needed_flops(pairs: Pairs) -> float:
    """In the linear layers. The last layer needs keys and values for all tokens, and the rest for one."""
    from transformers import AutoConfig, AutoTokenizer

    config = AutoConfig.from_pretrained(MINILM)
    tokens = sum(map(len, AutoTokenizer.from_pretrained(MINILM)(pairs)["input_ids"]))
    square = config.hidden_size**2
    layer = 4 * square + 2 * config.hidden_size * config.intermediate_size
    return 2 * (tokens * ((config.num_hidden_layers - 1) * layer + 2 * square) + len(pairs) * (layer - 2 * square))


def main(way: str | None = None) -> None:
    if way:
        job = WAYS[way](sample_pairs())
        start = time.perf_counter()
        labels = job()
        print(json.dumps([time.perf_counter() - start, labels]))
        return
    usages = {name: measure([sys.executable, __file__, name]) for name in WAYS}
    results = {name: json.loads(usage.output) for name, usage in usages.items()}
    (own_seconds, own_labels), peak, work = results["hans_eval.run"], peak_flops(), needed_flops(sample_pairs())
    rows = [
        [
            name,
            f"{SAMPLE / seconds:.0f}",
            f"{seconds / own_seconds:.2f}x",
            f"{work / seconds / peak:.0%}",
            f"{usages[name].megabytes:,.0f}",
            labels == own_labels,
        ]
        for name, (seconds, labels) in results.items()
    ]
    print_table(["Way", "Pairs/s", "Time", f"Share of {peak / 1e9:.0f} GFLOP/s", "Peak MB", "Same labels"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
