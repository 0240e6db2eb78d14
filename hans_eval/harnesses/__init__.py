"""HANS as a task of lm-eval and of Inspect."""

from pathlib import Path


def tasks() -> Path:
    """Find the task `hans` for lm-eval.

    Returns:
        The folder to give as its `include_path`.

    Examples:
        >>> (hans_eval.tasks() / "hans.yaml").exists()
        True
    """
    return Path(__file__).with_name("hans.yaml").parent
