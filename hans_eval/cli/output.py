"""Results on stdout, and all else on stderr, with options named as flags."""

from __future__ import annotations

import os
import sys
from argparse import Namespace
from contextlib import suppress

from hans_errors import Message
from hans_eval.api.result import Result, present
from hans_eval.render.text import wrap
from hans_eval.storage import write_file


def name_flags(message: Message) -> str:
    def flag(option: str, value: str) -> str:
        return f"--{option.replace('_', '-')}{'' if value in ('', 'True') else ' ' + value}"

    return message.worded(flag)


def tell(kind: str, message: str) -> None:
    print(*wrap(f"{kind}: {name_flags(Message(message))}", hanging="  "), sep="\n", file=sys.stderr)


def deliver(text: str) -> None:
    if sys.stdout is None:
        raise OSError("standard output is closed")
    try:
        sys.stdout.write(text)
        sys.stdout.flush()
    except OSError:
        with suppress(OSError, ValueError):  # or Python would try again at exit, and print its own error
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def show(result: Result, options: Namespace) -> None:
    output = present(result, options.format, options.details, name_flags)
    if options.html:
        write_file(options.html, present(result, "html", True, name_flags))
    try:
        deliver(output)
    finally:
        for warning in result.warnings:
            tell("warning", warning)
