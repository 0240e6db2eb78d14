"""Results on stdout, progress bars and notices on stderr, and text that is safe to print."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TypeAlias

from tqdm.auto import tqdm

OnProgress: TypeAlias = Callable[[int, int], object]  # is given the pairs done and their total


def progress_bar(description: str, total: int | None, unit: str, show: bool = True, **options: Any) -> Any:
    # A log file gets a line now and then, not ten a second.
    interactive = sys.stderr.isatty() or "ipykernel" in sys.modules
    interval = 0.1 if interactive else 15
    return tqdm(
        desc=description,
        total=total,
        unit=unit,
        disable=not show,
        mininterval=interval,
        maxinterval=max(interval, 10),
        dynamic_ncols=True,
        **options,
    )


@contextmanager
def progress_updates(setting: bool | OnProgress, title: str, unit: str = "pair") -> Iterator[OnProgress]:
    """The caller's own function, or one that moves a bar."""
    bar = None
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            nonlocal bar
            if bar is None:  # only now is it known how much was saved
                bar = stack.enter_context(progress_bar(title, total, unit, bool(setting), initial=done))
            bar.total = total
            bar.update(done - bar.n)

        yield setting if callable(setting) else update


def for_terminal(text: str) -> str:
    """Spell out control characters, which could recolour the screen or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u200d" else ascii(c)[1:-1] for c in text)


def notify(message: str) -> None:
    print(for_terminal(message), file=sys.stderr, flush=True)


def print_result(text: str) -> None:
    if sys.stdout is None:
        raise OSError("standard output is closed")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError:
        with suppress(OSError, ValueError):  # or Python would try again at exit, and print its own error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def launched_size() -> int:
    return int(os.environ.get("WORLD_SIZE") or 1) if "RANK" in os.environ else 1


def is_main_process() -> bool:
    return launched_size() == 1 or int(os.environ["RANK"]) == 0
