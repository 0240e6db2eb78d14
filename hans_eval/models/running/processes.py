"""The processes that `torchrun` or `accelerate launch` started, or this one alone."""

import json
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from functools import cache
from itertools import count
from typing import Any, NamedTuple, TypeVar

from hans_eval.common.errors import require_extra
from hans_eval.common.terminal import launched_size, notify

_T = TypeVar("_T")
_runs = count()
# If Gloo's thread were the last to hold an exchange, it would need the GIL to free its tensors. That deadlocks
# with a caller who destroys the group just then.
_latest_exchanges: deque[Any] = deque(maxlen=2)


class Processes(NamedTuple):
    rank: int = 0
    size: int = 1
    group: Any = None

    @property
    def is_first(self) -> bool:
        return self.rank == 0

    def notify(self, message: str) -> None:
        if self.is_first:
            notify(message)

    def wait(self) -> None:
        self.gather(None)

    def _exchange(self, everyones: list[Any], sent: Any) -> None:
        exchange = self.group.allgather([everyones], [sent])
        _latest_exchanges.append(exchange)
        exchange.wait()

    def gather(self, value: _T) -> list[_T]:
        """Everyone's JSON-compatible value. Each process waits here for the others."""
        if self.size == 1:
            return [value]
        import torch

        # As JSON, because torch's own all_gather_object would unpickle what arrives.
        encoded = torch.frombuffer(bytearray(json.dumps(value).encode()), dtype=torch.uint8)
        sizes = [torch.zeros(1, dtype=torch.int64) for _ in range(self.size)]
        self._exchange(sizes, torch.tensor([len(encoded)]))
        padded = torch.nn.functional.pad(encoded, (0, int(max(map(int, sizes))) - len(encoded)), value=ord(" "))
        parts = [torch.empty_like(padded) for _ in range(self.size)]
        self._exchange(parts, padded)
        return [json.loads(part.numpy().tobytes()) for part in parts]


ALONE = Processes()


@cache
def _rendezvous(patience: timedelta) -> Any:
    """Kept, since the first process may host the store that the others are still reading."""
    from torch.distributed.rendezvous import rendezvous

    return next(rendezvous("env://", timeout=patience))


@contextmanager
def join_processes(distributed: bool) -> Iterator[Processes]:
    if not distributed or launched_size() == 1:
        yield ALONE
        return
    require_extra("models", "A run over several processes")
    import torch.distributed as dist

    # Only results travel, so Gloo serves any device. A fast process may wait long for a slow one.
    patience = timedelta(hours=24)
    if dist.is_initialized():
        group = dist.group.WORLD if dist.get_backend() == "gloo" else dist.new_group(backend="gloo", timeout=patience)
        yield Processes(dist.get_rank(), dist.get_world_size(), group)
        return
    # A group of its own, because a default one would be in the way of the caller's `init_process_group`.
    store, rank, size = _rendezvous(patience)
    prefixed_store = dist.PrefixStore(f"hans_eval/{next(_runs)}", store)  # type: ignore[attr-defined]
    yield Processes(rank, size, dist.ProcessGroupGloo(prefixed_store, rank, size, patience))
