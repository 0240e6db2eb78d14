"""`hans-eval table` on 100 files of logits beside 10, with a baseline."""

import statistics
import sys
import tempfile
from pathlib import Path

import numpy as np
from common import measure, print_table

from hans_eval.data.official import official_set

SIZES, ROUNDS = (10, 100), 3


def main() -> None:
    random, entailed = np.random.default_rng(0), official_set().gold == 0
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, f"system{number}.csv") for number in range(max(SIZES))]
        for file in files:
            logits = random.normal(size=(len(entailed), 3)) + np.outer(1 + entailed, [1, 0, 0])
            rows = (f"ex{row},{e:.6f},{n:.6f},{c:.6f}\n" for row, (e, n, c) in enumerate(logits.tolist()))
            file.write_text("pairID,entailment,neutral,contradiction\n" + "".join(rows))
        command = [sys.executable, "-m", "hans_eval", "table", "--baseline", "system0"]
        rounds = [[measure([*command, *files[:size]], interval=0.02) for size in SIZES] for _ in range(ROUNDS)]
    seconds = [statistics.median(usage.seconds for usage in usages) for usages in zip(*rounds)]
    rows = [
        [size, f"{taken:.1f}", f"{taken / seconds[0]:.1f}x", f"{max(usage.megabytes for usage in usages):.0f}"]
        for size, taken, usages in zip(SIZES, seconds, zip(*rounds))
    ]
    print_table(["Files", "Seconds", "Time", "Peak MB"], rows)


if __name__ == "__main__":
    main()
