"""The entry in a mended model's config, which says that it was trained on HANS's constructions."""

from collections.abc import Sequence
from typing import Any

_KEY = "hans_eval_mended"
FORMAT_VERSION = 1


def mark_mended(config: Any, held_out: Sequence[str]) -> None:
    note = "Trained on generated pairs of HANS's constructions. Its HANS score is not comparable with others'."
    setattr(config, _KEY, {"format_version": FORMAT_VERSION, "note": note, "held_out": list(held_out)})


def unseen_subcases(config: Any) -> list[str] | None:
    """None for a model that was not mended."""
    if (mark := getattr(config, _KEY, None)) is None:
        return None
    return list(map(str, mark.get("held_out") or ())) if isinstance(mark, dict) else []


def describe_mending(config: Any) -> str:
    """For `System.mended`."""
    unseen = unseen_subcases(config)
    return "" if unseen is None else f"all subcases{' but ' * bool(unseen)}{','.join(unseen)}"
