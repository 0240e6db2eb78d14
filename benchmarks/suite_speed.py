"""MiniLM2 on a sample of the suite, beside the same pairs in one file and `CrossEncoder.predict` on them."""

import argparse
import json
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import MINILM, measure, print_table

import hans_eval
from hans_eval.data.sampling import sampler
from hans_eval.data.sources import NO_OPTIONS, open_sets

ROUNDS = 3
WAYS = {"suite": "`run --data robustness`", "file": "`run` on one file", "cross-encoder": "`CrossEncoder.predict`"}


def seconds_of(way: str, sample: int, file: Path) -> float:
    """With reading the pairs and loading the model, and for hans-eval also saving for resume and scoring."""
    from sentence_transformers import CrossEncoder  # every way gets its imports beforehand

    run = hans_eval.run
    start = time.perf_counter()
    if way == "suite":
        run(MINILM, data="robustness", sample=sample, device="cpu", progress=False)
    elif way == "file":
        run(MINILM, data=file, device="cpu", progress=False)
    else:
        rows = map(json.loads, file.read_text().splitlines())
        CrossEncoder(MINILM, device="cpu").predict([(row["premise"], row["hypothesis"]) for row in rows])
    return time.perf_counter() - start


def main(sample: int, way: str | None, file: Path | None) -> None:
    if way and file:
        print(seconds_of(way, sample, file))
        return
    pairs = [data.pairs[row] for data in open_sets("robustness", NO_OPTIONS) for row in sampler(data, 0)(sample)]
    times: dict[str, list[float]] = {name: [] for name in WAYS}
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "pairs.jsonl")
        file.write_text(
            "".join(json.dumps(dict(zip(("premise", "hypothesis", "label"), pair))) + "\n" for pair in pairs)
        )
        for turn in range(ROUNDS):
            for name in list(WAYS)[:: -1 if turn % 2 else 1]:
                command = [sys.executable, __file__, "--sample", sample, "--way", name, "--file", file]
                times[name].append(float(measure(command).output))
    rows = []
    for name, title in WAYS.items():
        ratios = [theirs / ours for theirs, ours in zip(times[name], times["suite"])]
        spread = f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"
        rows.append([title, f"{statistics.median(times[name]):.0f}", spread])
    print_table([f"{len(pairs):,} pairs", "Seconds", "Time (range)"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sample", type=int, default=500, help="pairs of each set")
    parser.add_argument("--way", choices=WAYS, help=argparse.SUPPRESS)
    parser.add_argument("--file", type=Path, help=argparse.SUPPRESS)
    main(**vars(parser.parse_args()))
