"""Errors and warnings. Each knows the options that settle it, so that every edge can name them its own way."""

from __future__ import annotations

import re
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any

_OPTION = re.compile(r"<([a-z_]+)(?:=([^>]+))?>")


def _as_keyword(option: str, value: str) -> str:
    return f"{option}={value}" if re.fullmatch(r"True|[\d.]*", value) else f'{option}="{value}"'


class Message(str):
    """A problem and its fix. The fix writes the options that settle it as <name> or <name=value>.

    As a string it names them as Python keywords. The command line and the app word them their own way.
    """

    problem: str
    fix: str

    def __new__(cls, problem: str, fix: str = "") -> Message:
        if isinstance(problem, Message) and not fix:
            return problem
        message = super().__new__(cls, cls._join(problem, fix, _as_keyword))
        message.problem, message.fix = problem, fix
        return message

    @staticmethod
    def _join(problem: str, fix: str, wording: Callable[[str, str], str]) -> str:
        return f"{problem} {_OPTION.sub(lambda option: wording(*option.groups('')), fix)}" if fix else problem

    @property
    def options(self) -> list[str]:
        return [name for name, _ in _OPTION.findall(self.fix)]

    def worded(self, wording: Callable[[str, str], str]) -> str:
        return self._join(self.problem, self.fix, wording)

    def at(self, place: str) -> Message:
        return type(self)(f"{place}: {self.problem}", self.fix)


class _WithMessage(Exception):
    def __init__(self, *args: Any, fix: str = "") -> None:
        super().__init__(*([Message(args[0], fix)] if fix else args))

    @property
    def message(self) -> Message:
        return next((arg for arg in self.args if isinstance(arg, Message)), Message(str(self)))


class HansError(_WithMessage, ValueError):
    """Bad input. The message names the place, the value and the fix."""


class RowError(HansError):
    """One bad value. File readers use `index` and `problem` to name the line instead."""

    def __init__(self, column: str, index: int, problem: str) -> None:
        super().__init__(column, index, problem)
        self.column, self.index, self.problem = column, index, Message(problem)

    @property
    def message(self) -> Message:
        return self.problem.at(f"{self.column}[{self.index}]")

    def __str__(self) -> str:
        return str(self.message)


class HansWarning(_WithMessage, UserWarning):
    """The score was computed, but it may not mean what you think."""


def quote(value: object) -> str:
    """Show a user's value in a message: short, and with control characters spelled out."""
    if isinstance(value, int) and value.bit_length() > 200:
        return "a huge number"
    text = repr(str(value)[:100])[1:-1] if isinstance(value, str) else repr(value)
    text = text if len(text) <= 60 else text[:57] + "..."
    return f'"{text}"' if isinstance(value, str) else text


# `evaluate` runs a copy of this file. Where hans-eval is installed, the metric raises that one's classes.
if __package__ and not TYPE_CHECKING:
    with suppress(ImportError):
        from hans_errors import HansError, HansWarning, Message, RowError  # noqa: F401
