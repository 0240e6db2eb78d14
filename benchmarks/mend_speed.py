"""The training of `mend` beside a full `run`, each as a whole process.

Each round mends with another seed, and then runs the mended model on all official pairs. The mending's own evaluation
is cut to 30 pairs and a control of 30, so that its time is that of the training, with the loading, the parsing, the
original's predictions, the checkpoints and the saving.

Usage: python benchmarks/mend_speed.py KEEP [--rounds N] [--source probes] [--save FOLDER]
"""

import argparse
import json
import statistics
import sys
import tempfile
from pathlib import Path

from common import MINILM, measure, print_table

import hans_eval

COMMAND = [sys.executable, "-m", "hans_eval"]


def main(keep: str, rounds: int, source: str, folder: Path) -> None:
    # None of these is in KEEP, so the weights are those that any other such control gives.
    pairs = hans_eval.generate(per_subcase=1)
    control = folder / "control.json"
    control.write_text(json.dumps([dict(zip(("premise", "hypothesis", "label"), pair)) for pair in pairs]))
    mend = [*COMMAND, "mend", MINILM, "--from", source, "--keep", keep, "--control", control, "--sample", 30]
    usages = {"run": [], "mend": []}
    for seed in range(rounds):
        model = folder / f"seed{seed}"
        usages["mend"].append(measure([*mend, "--seed", seed, "--output", model]))
        usages["run"].append(measure([*COMMAND, "run", model, "--data", "official", "--output", f"{model}.csv"]))
    rows = []
    for name, runs in usages.items():
        ratios = [usage.seconds / peer.seconds for usage, peer in zip(runs, usages["run"])]
        time = f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"
        rows.append(
            [name, f"{statistics.median(u.seconds for u in runs):.0f}", time, f"{max(u.megabytes for u in runs):,.0f}"]
        )
    print_table(["Command", "Seconds", "Time (range)", "Peak MB"], rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("keep")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--source", choices=["templates", "probes", "both"], default="templates")
    parser.add_argument("--save", type=Path, help="an existing folder for the models and their runs")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        main(given.keep, given.rounds, given.source, given.save or Path(scratch))
