"""The errors that callers may want to tell apart, and the checks that every layer needs."""

from importlib.util import find_spec
from numbers import Integral

from hans_errors import HansError, quote

EXTRAS = {"models": ("torch", "transformers"), "audit": ("sklearn",), "app": ("gradio",)}


class DataUnavailableError(HansError):
    """The official HANS files could not be downloaded."""


class LabelOrderError(HansError):
    """The label order has to be given."""


class MissingExtraError(HansError):
    """An optional dependency is not installed."""


def install_hint(extra: str) -> str:
    return f'In a checkout of hans-eval, run: pip install ".[{extra}]"'


def require_extra(extra: str, feature: str, *more_modules: str) -> None:
    if missing := [module for module in (*EXTRAS[extra], *more_modules) if find_spec(module) is None]:
        raise MissingExtraError(f"{feature} needs {' and '.join(missing)}. {install_hint(extra)}")


def check_whole_number(name: str, value: object, minimum: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < minimum:
        raise HansError(f"{name} is {quote(value)}. Expected a whole number of at least {minimum}.")
