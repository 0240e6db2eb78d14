"""The errors that callers may want to tell apart, and the checks that every layer needs."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass
from importlib.util import find_spec
from numbers import Integral
from typing import Any

from hans_errors import HansError, quote

EXTRAS = {"models": ("torch", "transformers"), "audit": ("sklearn",), "probe": ("spacy",), "app": ("gradio",)}


class DataUnavailableError(HansError):
    """The files of a named set could not be had."""


class GateError(HansError):
    """A score is below its minimum in `fail_under`. The work itself was done.

    Attributes:
        result: what the call would have returned.
        failures: a message for each gate that failed.
    """

    def __init__(self, result: Any, failures: list[str]) -> None:
        super().__init__(result, failures)
        self.result = result
        self.failures = failures

    def __str__(self) -> str:
        return "; ".join(self.failures)


class MissingExtraError(HansError):
    """An optional dependency is not installed."""


def listed(names: Sequence[str], most: int = 30) -> str:
    """The first `most` names with commas between them, for a message."""
    return ", ".join(names[:most]) + (", ..." if len(names) > most else "")


def counted(number: int, one: str, many: str = "") -> str:
    """Such as "1 pair" and "1,000 pairs". `many` is for words that need more than an s."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def install_hint(extra: str) -> str:
    return f'In a checkout of hans-eval, run: pip install ".[{extra}]"'


def require_extra(extra: str, feature: str, *more_modules: str) -> None:
    if missing := [module for module in (*EXTRAS[extra], *more_modules) if find_spec(module) is None]:
        raise MissingExtraError(f"{feature} needs {' and '.join(missing)}. {install_hint(extra)}")


def check_whole_number(name: str, value: object, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise HansError(f"{name} is {quote(value)}. Expected a whole number of at least {minimum}.")


def allow_only(options: Any, target: str, *allowed: str) -> None:
    """An option that would do nothing is an error, since the user expects it to act.

    `options` is a dataclass. To allow a field that is itself one allows all of its fields.
    """
    for option in fields(options):
        value = getattr(options, option.name)
        if option.name in allowed or value is None or value is option.default:
            continue
        if not is_dataclass(value):
            problem = f"The option {option.name.replace('_', ' ')} does not apply to {target}."
            raise HansError(problem, fix=f"Leave out <{option.name}>.")
        allow_only(value, target, *allowed)
