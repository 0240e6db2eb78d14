"""The errors that callers may want to tell apart. All are `ValueError`s."""

from importlib.util import find_spec

from hans_scoring import HansError

EXTRAS = {"models": ("torch", "transformers"), "audit": ("sklearn",), "app": ("gradio",)}


class DataUnavailableError(HansError):
    """The official HANS files could not be downloaded."""


class LabelOrderError(HansError):
    """The label order has to be given."""


class MissingExtraError(HansError):
    """An optional dependency is not installed."""


def install_hint(extra: str) -> str:
    return f'In a checkout of hans-eval, run: pip install ".[{extra}]"'


def require_extra(extra: str, feature: str) -> None:
    if missing := [module for module in EXTRAS[extra] if find_spec(module) is None]:
        raise MissingExtraError(f"{feature} needs {' and '.join(missing)}. {install_hint(extra)}")
