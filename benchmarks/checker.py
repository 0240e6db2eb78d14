"""A loaded `Checker` beside `CrossEncoder.predict`, `check` on large files, and a `Checker` under Ray Data."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from common import MINILM, measure, median_seconds, print_table

import hans_eval

DOCUMENTS = 100
# A stand-in for the model, so that the time and the memory are those of hans-eval alone.
CHECK_A_FILE = """
import sys, hans_eval
hans_eval.check(lambda premises, hypotheses: [0.5] * len(premises), sys.argv[1], output=sys.argv[2], overwrite=True)
"""


def news(count: int) -> dict[str, list[str]]:
    summaries = hans_eval.load_set("qags-xsum")[:count]
    return {"document": summaries["premise"], "answer": summaries["hypothesis"]}


def pairs_asked(batch: dict[str, list[str]]) -> list[tuple[str, str]]:
    asked = []
    hans_eval.Checker(lambda pairs: asked.extend(pairs) or [0.5] * len(pairs))(batch)
    return asked


def latency(model: str, answers: int, rounds: int) -> None:
    from sentence_transformers import CrossEncoder

    checker, peer = hans_eval.Checker(model), CrossEncoder(model)
    batch = news(answers)
    singles = [pairs_asked({"document": [document], "answer": [answer]}) for document, answer in zip(*batch.values())]
    together = pairs_asked(batch)
    checker.check("It rained.", "It is wet.")
    peer.predict([("It rained.", "It is wet.")])

    def unseen() -> dict[str, list[str]]:
        """So that no document is found already read."""
        batch["document"] = [f"{document}\n\n-" for document in batch["document"]]
        return batch

    ways = [
        lambda: [checker.check(*texts) for texts in zip(*unseen().values())],
        lambda: [peer.predict(pairs, show_progress_bar=False) for pairs in singles if pairs],
        lambda: checker(unseen()),
        lambda: peer.predict(together, show_progress_bar=False),
    ]
    one, peers_one, all_at_once, peers_all = median_seconds(ways, rounds)
    rows = [["One at a time", f"{one / peers_one:.2f}x"], ["As a batch", f"{all_at_once / peers_all:.2f}x"]]
    print_table([f"{answers} answers", "Time beside CrossEncoder.predict"], rows)


def write_log(path: Path, count: int, is_sorted: bool) -> None:
    documents = [" ".join(f"Ship {at} left port {port} on time." for port in range(20)) for at in range(DOCUMENTS)]
    with path.open("w") as log:
        for row in range(count):
            at = row * DOCUMENTS // count if is_sorted else row % DOCUMENTS
            print(json.dumps({"document": documents[at], "answer": f"Ship {at} left port {row % 20}."}), file=log)


def scale() -> None:
    usages = {}
    with tempfile.TemporaryDirectory() as folder:
        log, output = Path(folder, "log.jsonl"), Path(folder, "rows.jsonl")
        for count, order in ((20_000, "alternating"), (20_000, "sorted"), (200_000, "alternating")):
            write_log(log, count, order == "sorted")
            usages[f"{count:,}, {order}"] = measure([sys.executable, "-c", CHECK_A_FILE, log, output], interval=0.1)
    first = next(iter(usages.values()))
    rows = [
        [name, f"{usage.seconds / first.seconds:.2f}x", f"{usage.megabytes / first.megabytes:.2f}x"]
        for name, usage in usages.items()
    ]
    print_table(
        [
            "Answers, and their documents' order",
            f"Time of {first.seconds:.0f} s",
            f"Memory of {first.megabytes:.0f} MB",
        ],
        rows,
    )


def under_ray(model: str, answers: int) -> None:
    import ray

    batch = news(answers) | {"id": list(range(answers))}
    expected = [row["verdict"] for row in hans_eval.check(model, batch, progress=False).rows]
    ray.init(num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
    data = ray.data.from_items([dict(zip(batch, row)) for row in zip(*batch.values())], override_num_blocks=4)
    mapped = sorted(data.map_batches(hans_eval.Checker(model), batch_size=4).take_all(), key=lambda row: row["id"])
    same = sum(row["verdict"] == verdict for row, verdict in zip(mapped, expected, strict=True))
    print_table(["Ray Data, two workers", "Verdicts as in check"], [[f"{answers} answers", same]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["latency", "scale", "ray"], help='ray needs pip install "ray[data]"')
    parser.add_argument("--model", default=MINILM)
    parser.add_argument("--answers", type=int, default=16)
    parser.add_argument("--rounds", type=int, default=3)
    arguments = parser.parse_args()
    if arguments.part == "latency":
        latency(arguments.model, arguments.answers, arguments.rounds)
    elif arguments.part == "ray":
        under_ray(arguments.model, arguments.answers)
    else:
        scale()
