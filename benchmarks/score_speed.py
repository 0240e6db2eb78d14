"""The whole `hans-eval score` process beside `import numpy`, and its growth at ten times the rows.

Usage: python benchmarks/score_speed.py bert_preds.txt
"""

import compileall
import random
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from common import measure, median_seconds, print_table

import hans_eval
import hans_scoring

SCORE = [str(Path(sys.executable).with_name("hans-eval")), "score"]


def main(predictions: str) -> None:
    # pip compiles an installed package, as it did numpy. A checkout may not have been.
    compileall.compile_dir(Path(hans_eval.__file__).parent, quiet=1)
    for sibling in Path(hans_scoring.__file__).parent.glob("hans_*.py"):
        compileall.compile_file(sibling, quiet=1)
    commands = {"import numpy": [sys.executable, "-c", "import numpy"], "score, official pairs": [*SCORE, predictions]}
    with tempfile.TemporaryDirectory() as folder:
        for per_subcase in (1000, 10_000):  # only a generated set can have ten times the rows
            pairs, path = hans_eval.generate(per_subcase=per_subcase), Path(folder, f"{per_subcase}.csv")
            path.write_text("".join(f"{pair.pair_id},{random.choice(hans_scoring.LABELS[:4])}\n" for pair in pairs))
            commands[f"score, {len(pairs):,} generated pairs"] = [*SCORE, str(path)]
        calls = [partial(subprocess.run, command, check=True, capture_output=True) for command in commands.values()]
        seconds = median_seconds(calls[:2], 41) + median_seconds(calls[2:], 3)
        memory = [measure(command, interval=0.002).megabytes for command in commands.values()]
    rows = [
        [name, f"{taken * 1000:,.0f}", f"{taken / seconds[0]:.2f}x", f"{peak:.0f}"]
        for name, taken, peak in zip(commands, seconds, memory)
    ]
    print_table(["Process", "ms", "Against numpy", "Peak MB"], rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
