"""Map over threads without running far ahead of the consumer."""

from collections.abc import Callable, Generator, Iterable
from itertools import islice
from queue import Empty, SimpleQueue
from threading import Thread
from typing import TypeVar

_In = TypeVar("_In")
_Out = TypeVar("_Out")


def map_unordered(
    function: Callable[[_In], _Out], items: Iterable[_In], workers: int, *, wait_on_exit: bool = True
) -> Generator[_Out, None, None]:
    """Yield results as they come. After a failure, work in flight is still yielded before the error is raised.

    The threads are daemons, unlike those of concurrent.futures, so Ctrl-C need not wait for a hung request.
    """
    tasks: SimpleQueue[list[_In]] = SimpleQueue()
    results: SimpleQueue[list[_Out] | BaseException] = SimpleQueue()

    def work() -> None:
        while task := tasks.get():
            try:
                results.put([function(task[0])])
            except BaseException as error:
                results.put(error)

    def submit(count: int) -> int:
        taken = list(islice(remaining, count))
        for item in taken:
            tasks.put([item])
        return len(taken)

    remaining = iter(items)
    in_flight = submit(workers)
    threads = [Thread(target=work, daemon=True) for _ in range(in_flight)]
    for thread in threads:
        thread.start()
    failure: BaseException | None = None
    try:
        while in_flight:
            try:
                result = results.get(timeout=0.5)  # on Windows, a wait without an end is deaf to Ctrl-C
            except Empty:
                continue
            in_flight -= 1
            if isinstance(result, BaseException):
                failure = failure or result
                continue
            if not failure:
                in_flight += submit(1)
            yield result[0]
    finally:
        for _ in threads:
            tasks.put([])
        if wait_on_exit:
            for thread in threads:
                thread.join()
    if failure:
        raise failure
