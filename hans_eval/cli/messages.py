"""Warnings and errors on stderr, with options named as flags."""

import shlex
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from hans_errors import HansWarning, Message
from hans_eval.common.terminal import is_main_process, notify
from hans_eval.formats.result import options_worded
from hans_eval.formats.text import wrap


def flag_name(option: str) -> str:
    return option.replace("source", "from").replace("_", "-")  # "from" cannot name a Python argument


def _flag(option: str, value: str) -> str:
    name = flag_name(option)
    if value in ("", "True", "False"):
        return f"--no-{name}" if value == "False" else f"--{name}"
    return f"--{name}{'=' if value.startswith('-') else ' '}{shlex.quote(value)}"


def name_flags(message: Message) -> str:
    return message.worded(_flag, between=" ")


def tell_error(message: Message) -> None:
    """The words to paste stand on lines of their own."""
    if not message.choices:
        notify(f"error: {name_flags(message)}")
        return
    lines = wrap(f"error: {message.problem}", hanging="  ")
    for choice in message.choices:
        lines += ["", *wrap(choice.opening), f"    {' '.join(choice.worded_options(_flag))}"]
    for line in [*lines, *(["", *wrap(name_flags(Message("", message.fix)))] if message.fix else [])]:
        notify(line)


def tell(kind: str, message: str) -> None:
    if is_main_process():
        print(*wrap(f"{kind}: {name_flags(Message(message))}", hanging="  "), sep="\n", file=sys.stderr)


@contextmanager
def in_flags() -> Iterator[None]:
    """Within this block, reports and warnings speak of flags."""
    show_others = warnings.showwarning

    def show(warning: Warning | str, *place: Any, **more: Any) -> None:
        if isinstance(warning, HansWarning):
            tell("warning", warning.message)
        else:
            show_others(warning, *place, **more)

    with warnings.catch_warnings(), options_worded(name_flags):
        warnings.simplefilter("always", HansWarning)
        warnings.showwarning = show  # type: ignore[assignment]
        yield
