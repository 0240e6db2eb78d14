"""MiniLM2 on the same pairs: hans-eval beside its peers, each in its own process."""

import argparse
import json
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from common import MINILM, Usage, measure, print_table

from hans_eval.data.sampling import sampler
from hans_eval.data.sources import open_data

SAMPLE, ROUNDS = 3000, 3
Pairs = list[tuple[str, str]]
Job = Callable[[], list[bool]]  # whether each pair is entailed


def with_fast_path(pairs: Pairs, data: str) -> Job:
    from hans_eval.models.local.classifier import Classifier
    from hans_eval.models.local.local_model import load_model
    from hans_eval.models.model_options import Loading
    from hans_eval.models.predictor import predict_all

    local = load_model(MINILM, Loading(device="cpu"))
    model, entailment = Classifier(local, None, None), local.model.config.label2id["entailment"]
    return lambda: [row.index(max(row)) == entailment for row in predict_all(model.predict(pairs))]


def with_whole_run(pairs: Pairs, data: str) -> Job:
    """The only way whose time includes reading the data, loading the model, saving for resume and scoring."""
    import transformers

    import hans_eval

    transformers.AutoModelForSequenceClassification, transformers.RobertaModel, transformers.AutoTokenizer  # noqa: B018
    return lambda: (hans_eval.run(MINILM, data=data, sample=SAMPLE)._runs[0].decisions.two_way == 0).tolist()


def with_cross_encoder(pairs: Pairs, data: str) -> Job:
    from sentence_transformers import CrossEncoder

    model = CrossEncoder(MINILM, device="cpu")
    return lambda: (model.predict(pairs).argmax(axis=1) == model.model.config.label2id["entailment"]).tolist()


def with_pipeline(pairs: Pairs, data: str) -> Job:
    from transformers import pipeline

    model = pipeline("text-classification", MINILM, device="cpu")
    return lambda: [
        answer["label"] == "entailment" for answer in model([{"text": p, "text_pair": h} for p, h in pairs])
    ]


WAYS = {
    "hans-eval": with_fast_path,
    "hans_eval.run, with loading and scoring": with_whole_run,
    "CrossEncoder.predict": with_cross_encoder,
    "pipeline, its defaults": with_pipeline,
}


def sample_pairs(source: str) -> Pairs:
    data = open_data(source)
    return [data.pairs[row][:2] for row in sampler(data, 0)(SAMPLE)]


def peak_flops() -> float:
    """The best float32 matrix product that torch reaches here, with either of its libraries on every core."""
    import torch

    cores, repeats = torch.get_num_threads(), 20
    inputs, weight = torch.randn(768, 3072), torch.randn(768, 3072)
    packed = torch.ops.mkldnn._reorder_linear_weight(weight, len(inputs))

    def repeat(product: Callable[[], object]) -> None:
        torch.set_num_threads(1)
        for _ in range(repeats):
            product()

    best = float("inf")
    with ThreadPoolExecutor(cores) as pool:
        for product in 5 * [
            lambda: inputs @ weight.T,
            lambda: torch.ops.mkldnn._linear_pointwise(inputs, packed, None, "none", [], ""),
        ]:
            start = time.perf_counter()
            list(pool.map(repeat, [product] * cores))
            best = min(best, time.perf_counter() - start)
    return cores * repeats * 2 * inputs.numel() * len(weight) / best


def needed_flops(pairs: Pairs) -> float:
    """In the linear layers. The last layer is needed for one token only."""
    from transformers import AutoConfig, AutoTokenizer

    config = AutoConfig.from_pretrained(MINILM)
    tokens = sum(map(len, AutoTokenizer.from_pretrained(MINILM)(pairs)["input_ids"]))
    layer = 4 * config.hidden_size**2 + 2 * config.hidden_size * config.intermediate_size
    return 2 * layer * (tokens * (config.num_hidden_layers - 1) + len(pairs))


def main(data: str, everything: bool, way: str | None) -> None:
    pairs = sample_pairs(data)
    if way:
        job = WAYS[way](pairs, data)
        start = time.perf_counter()
        labels = job()
        print(json.dumps([time.perf_counter() - start, labels]))
        return
    ways = [name for name, job in WAYS.items() if job not in (with_whole_run, with_pipeline) or everything]
    usages: dict[str, list[Usage]] = {name: [] for name in ways}
    for turn in range(ROUNDS):  # forward and backward in turns, so that a slow spell falls on all ways alike
        for name in ways[:: -1 if turn % 2 else 1]:
            usages[name].append(measure([sys.executable, __file__, "--data", data, "--way", name]))
    times = {name: [json.loads(usage.output)[0] for usage in runs] for name, runs in usages.items()}
    labels = {name: json.loads(runs[0].output)[1] for name, runs in usages.items()}
    peak, work, rows = peak_flops(), needed_flops(pairs), []
    for name in ways:
        seconds = statistics.median(times[name])
        ratios = [theirs / ours for theirs, ours in zip(times[name], times[ways[0]])]
        rows.append(
            [
                name,
                f"{len(pairs) / seconds:.0f}",
                f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})",
                f"{work / seconds / peak:.0%}",
                f"{statistics.median(usage.megabytes for usage in usages[name]):,.0f}",
                labels[name] == labels[ways[0]],
            ]
        )
    print_table(["Way", "Pairs/s", "Time", f"Share of {peak / 1e9:.0f} GFLOP/s", "Peak MB", "Same labels"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", default="official", help=f"up to {SAMPLE:,} pairs of it are run")
    parser.add_argument("--everything", action="store_true", help="add a whole run, and transformers' pipeline")
    parser.add_argument("--way", choices=WAYS, help=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
