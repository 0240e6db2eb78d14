"""The training of `mend` beside a full `run` of the same model, each as a whole process.

The mending's evaluation is cut to 30 pairs and a control of 30, so that its time is that of the training, with the
loading, the original's predictions, the checkpoints and the saving.

Usage: python benchmarks/mend_speed.py KEEP [ROUNDS [SOURCE]]
"""

import json
import statistics
import sys
import tempfile
from pathlib import Path

from common import MINILM, measure, print_table

from hans_eval.data.sources import open_data


def main(keep: str, rounds: str = "3", source: str = "templates") -> None:
    with tempfile.TemporaryDirectory() as folder:
        control = Path(folder, "control.json")
        control.write_text(json.dumps([dict(zip(pair._fields[:3], pair)) for pair in open_data(keep).pairs[:30]]))
        options = {
            "run": ["--data", "official", "--restart"],
            "mend": ["--keep", keep, "--control", control, "--sample", 30, "--output", Path(folder, "mended")],
        }
        options["mend"] += ["--from", source]
        usages = {name: [] for name in options}
        for turn in range(int(rounds)):
            for name in list(options)[:: -1 if turn % 2 else 1]:
                usages[name].append(measure([sys.executable, "-m", "hans_eval", name, MINILM, *options[name]]))
    rows = []
    for name, own in usages.items():
        ratios = [usage.seconds / peer.seconds for usage, peer in zip(own, usages["run"])]
        time = f"{statistics.median(ratios):.2f}x ({min(ratios):.2f}-{max(ratios):.2f})"
        rows.append(
            [name, f"{statistics.median(u.seconds for u in own):.0f}", time, f"{max(u.megabytes for u in own):,.0f}"]
        )
    print_table(["Command", "Seconds", "Time (range)", "Peak MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
