"""Progress bars and notices on stderr, and text that is safe to print."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any


def progress_bar(description: str, total: int | None, unit: str, show: bool = True, **options: Any) -> Any:
    from tqdm.auto import tqdm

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
def progress_updates(
    setting: bool | Callable[[int, int], object], title: str
) -> Iterator[Callable[[int, int], object]]:
    """A function that is given the pairs done and their total: the caller's own, or one that moves a bar."""
    bars: list[Any] = []
    with ExitStack() as stack:

        def update(done: int, total: int) -> None:
            if not bars:  # only now is it known how much was saved
                bars.append(stack.enter_context(progress_bar(title, total, "pair", bool(setting), initial=done)))
            bars[0].total = total
            bars[0].update(done - bars[0].n)

        yield setting if callable(setting) else update


def for_terminal(text: str) -> str:
    """Spell out control characters, which could recolour the screen or forge a line."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() or c in "\xa0\u200d" else ascii(c)[1:-1] for c in text)


def notify(message: str) -> None:
    print(for_terminal(message), file=sys.stderr, flush=True)
