"""The metric and the data set, from any folder."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from hans_errors import HansError, quote

SOURCE_ROOT = Path(__file__).resolve().parents[2]


def load_metric(**options: Any) -> Any:
    """The `hans_accuracy` metric. The options are those of `evaluate.load` and of the metric."""
    import evaluate

    return evaluate.load(str(SOURCE_ROOT / "hans_accuracy.py"), **options)


def load_hans(name: str = "plain_text", *, split: str | None = None, streaming: bool = False) -> Any:
    """The data set, as `load_dataset("hans", name)` gives it. `name` is "plain_text" or "generated"."""
    from hans_dataset import Hans

    if name not in Hans.builder_configs:
        raise HansError(f"The config {quote(name)} is unknown. Expected {' or '.join(Hans.builder_configs)}.")
    builder = Hans(config_name=name)
    if streaming:
        return builder.as_streaming_dataset(split=split)
    builder.download_and_prepare()
    return builder.as_dataset(split=split)
