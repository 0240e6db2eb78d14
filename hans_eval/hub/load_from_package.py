"""`load_metric` and `load_hans`: the metric and the data set from the installed package, without an export."""

from pathlib import Path
from typing import Any

from hans_errors import HansError, quote

SOURCE_ROOT = Path(__file__).resolve().parents[2]


def load_metric(**options: Any) -> Any:
    """Load the metric, as `evaluate.load("hans_accuracy")` does.

    Args:
        options: those of `evaluate.load` and of the metric.

    Returns:
        An `evaluate.Metric`.

    Raises:
        HansError: for a bad option, here or in `compute`.

    Examples:
        >>> metric = hans_eval.load_metric()
        >>> metric.compute(predictions=["neutral"], references=["non-entailment"])["accuracy"]
        1.0
    """
    import evaluate

    return evaluate.load(str(SOURCE_ROOT / "hans_accuracy.py"), **options)


def load_hans(name: str = "plain_text", *, split: str | None = None, streaming: bool = False) -> Any:
    """Load the data set, as `load_dataset("hans", name)` does.

    Args:
        name: "plain_text" for the official pairs, or "generated".
        split: "train" or "validation". The default is both.
        streaming: read the pairs as they are needed, without a cache.

    Returns:
        A `datasets.Dataset`, or without `split` a `DatasetDict`.

    Raises:
        HansError: for another name, or if the official files cannot be had.

    Examples:
        >>> pairs = hans_eval.load_hans("generated", split="validation", streaming=True)
        >>> pairs.features["label"].names
        ['entailment', 'non-entailment']
    """
    from hans_dataset import Hans

    if name not in Hans.builder_configs:
        raise HansError(f"The config {quote(name)} is unknown. Expected {' or '.join(Hans.builder_configs)}.")
    builder = Hans(config_name=name)
    if streaming:
        return builder.as_streaming_dataset(split=split)
    builder.download_and_prepare()
    return builder.as_dataset(split=split)
