"""HANS as a task of lm-eval and of Inspect."""

from pathlib import Path


def tasks() -> Path:
    """The folder to give to lm_eval's `include_path`, which has the task `hans`."""
    return Path(__file__).with_name("hans.yaml").parent
