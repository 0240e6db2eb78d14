"""Group inputs into batches that need no padding, and run those on all cores."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch

from hans_eval.common.threads import map_unordered
from hans_eval.models.predictor import Batch, Batches

# On a CPU, enough rows for a matrix product to run at full speed, and few enough to stay in cache.
_CPU_TOKENS = 768
_ACCELERATOR_TOKENS = 8192
_MAX_WORKERS = 8


def equal_length_batches(lengths: Sequence[int], device: torch.device, batch_size: int | None) -> list[list[int]]:
    by_length = defaultdict(list)
    for position, length in enumerate(lengths):
        by_length[length].append(position)
    tokens = _CPU_TOKENS if device.type == "cpu" else _ACCELERATOR_TOKENS
    batches = []
    for length, positions in sorted(by_length.items(), reverse=True):
        size = batch_size or max(1, tokens // length)
        batches += [positions[start : start + size] for start in range(0, len(positions), size)]
    return batches


def sorted_batches(
    prompts: Sequence[Sequence[int]], shared: int, device: torch.device, batch_size: int | None
) -> list[list[int]]:
    """Neighbours in sorted order start alike. Batches are of even size, and as many as suits the workers."""
    order = sorted(range(len(prompts)), key=lambda position: list(prompts[position][shared:]))
    workers = min(torch.get_num_threads(), _MAX_WORKERS) if device.type == "cpu" else 1
    tokens = sum(map(len, prompts)) - shared * len(prompts)
    count = workers * -(-tokens // (workers * (_CPU_TOKENS if device.type == "cpu" else _ACCELERATOR_TOKENS)))
    size = batch_size or -(-len(prompts) // count)
    return [order[start : start + size] for start in range(0, len(order), size)]


def run_batches(
    forward: Callable[[list[int]], torch.Tensor], batches: list[list[int]], device: torch.device, parallel: bool
) -> Batches:
    """On a CPU, one batch per core beats all cores on one batch, because no core waits for another."""
    threads = torch.get_num_threads()
    workers = min(threads, _MAX_WORKERS, len(batches)) if parallel and device.type == "cpu" else 1

    def work(positions: list[int]) -> Batch:
        if workers > 1:
            torch.set_num_threads(threads // workers)
        with torch.inference_mode():
            rows: list[Any] = forward(positions).float().tolist()
        return positions, rows

    try:
        yield from map_unordered(work, batches, workers) if workers > 1 else map(work, batches)
    finally:
        torch.set_num_threads(threads)
