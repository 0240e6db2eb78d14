"""Timing and printing for the benchmarks."""

import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

MINILM = "cross-encoder/nli-MiniLM2-L6-H768"


class Usage(NamedTuple):
    seconds: float
    megabytes: float
    output: str


def median_seconds(functions: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """In turns, so that a slow moment of the machine falls on all alike."""
    times: list[list[float]] = [[] for _ in functions]
    for _ in range(rounds):
        for function, seconds in zip(functions, times):
            start = time.perf_counter()
            function()
            seconds.append(time.perf_counter() - start)
    return [statistics.median(seconds) for seconds in times]


def _tree_megabytes(pid: int) -> tuple[float, float]:
    """The resident memory of a process with its descendants, and the process's own peak. Linux only."""
    try:
        status = dict(line.split(":", 1) for line in Path(f"/proc/{pid}/status").read_text().splitlines())
        children = [
            int(child)
            for task in Path(f"/proc/{pid}/task").iterdir()
            for child in (task / "children").read_text().split()
        ]
        now, peak = (int(status[field].split()[0]) / 1024 for field in ("VmRSS", "VmHWM"))
    except (OSError, KeyError):
        return 0, 0
    return now + sum(_tree_megabytes(child)[0] for child in children), peak


def measure(command: Sequence[object], interval: float = 0.2) -> Usage:
    """Run a command, and watch its memory every `interval` seconds."""
    start, peak = time.perf_counter(), 0.0
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as process:
        while True:
            peak = max(peak, *_tree_megabytes(process.pid))
            try:
                output, _ = process.communicate(timeout=interval)
                break
            except subprocess.TimeoutExpired:
                continue
    if process.returncode:
        raise SystemExit(f"{' '.join(map(str, command))} failed with status {process.returncode}.")
    return Usage(time.perf_counter() - start, peak, output)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{os.cpu_count()} cores\n")
    for row in (header, ["---"] * len(header), *rows):
        print("| " + " | ".join(map(str, row)) + " |")
