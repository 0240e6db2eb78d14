"""Errors and warnings. Each knows the options that settle it, so that every edge can name them its own way."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

_OPTION = re.compile(r"<([a-z_]+)(?:=([^>]+))?>")


def _as_keyword(option: str, value: str) -> str:
    is_literal = value in ("", "True", "False") or (re.fullmatch(r"-?[\d.]+", value) and not option.endswith("column"))
    return f"{option}={value if is_literal else json.dumps(value, ensure_ascii=False)}"


class Choice(NamedTuple):
    """One way to settle a doubt: the options to give if the condition holds."""

    options: Mapping[str, Any]
    condition: str = ""

    @property
    def opening(self) -> str:
        return f"If {self.condition}, give" if self.condition else "Give"

    def worded_options(self, wording: Callable[[str, str], str]) -> list[str]:
        return [wording(option, str(value)) for option, value in self.options.items()]


class Message(str):
    """A problem, the choices that settle it, and a fix, which writes any options as <name> or <name=value>.

    As a string it names options as Python keywords. The command line and the app word them their own way.
    """

    problem: str
    fix: str
    choices: tuple[Choice, ...]

    def __new__(cls, problem: str, fix: str = "", choices: Sequence[Choice] = ()) -> Message:
        if isinstance(problem, Message) and not fix and not choices:
            return problem
        message = super().__new__(cls, cls._join(problem, fix, choices, _as_keyword, ", "))
        message.problem, message.fix, message.choices = problem, fix, tuple(choices)
        return message

    @staticmethod
    def _join(
        problem: str, fix: str, choices: Sequence[Choice], wording: Callable[[str, str], str], between: str
    ) -> str:
        offers = [f"{choice.opening} {between.join(choice.worded_options(wording))}." for choice in choices]
        worded_fix = _OPTION.sub(lambda option: wording(*option.groups("")), fix)
        return " ".join(filter(None, [problem, *offers, worded_fix]))

    @property
    def options(self) -> list[str]:
        offered = [option for choice in self.choices for option in choice.options]
        return list(dict.fromkeys([*offered, *(name for name, _ in _OPTION.findall(self.fix))]))

    def worded(self, wording: Callable[[str, str], str], between: str = ", ") -> str:
        return self._join(self.problem, self.fix, self.choices, wording, between)

    def at(self, place: str) -> Message:
        return type(self)(f"{place}: {self.problem}", self.fix, self.choices)


class _WithMessage(Exception):
    def __init__(self, *args: Any, fix: str = "", choices: Sequence[Choice] = ()) -> None:
        super().__init__(*([Message(args[0], fix, choices)] if fix or choices else args))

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
    """Something about the model or the set that a reader of the score should know."""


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
        from hans_errors import Choice, HansError, HansWarning, Message, RowError  # noqa: F401
