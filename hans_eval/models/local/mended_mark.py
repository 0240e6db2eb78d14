"""The entry in a mended model's config, which says what it was trained on."""

from collections.abc import Sequence
from typing import Any

from hans_eval.runs.run import OWN_PAIRS, WITHOUT_TEMPLATES

_KEY = "hans_eval_mended"
FORMAT_VERSION = 1
_NOTES = {
    "templates": "Trained on generated pairs of HANS's constructions. Its HANS score is not comparable with others'.",
    "probes": "Trained on traps made from real text, not on HANS templates. Their kinds were chosen with HANS in mind.",
    OWN_PAIRS: "Trained further on labelled pairs, by hans-eval mend.",
}


def mended_source(config: Any) -> str | None:
    """None for a model that was not mended. A mark that names no source is from templates."""
    if (mark := getattr(config, _KEY, None)) is None:
        return None
    return str(mark.get("source", "templates")) if isinstance(mark, dict) else "templates"


def unseen_subcases(config: Any) -> list[str] | None:
    """None for a model that was mended on no template."""
    if mended_source(config) in (None, *WITHOUT_TEMPLATES):
        return None
    mark = getattr(config, _KEY)
    return list(map(str, mark.get("held_out") or ())) if isinstance(mark, dict) else []


def mark_mended(config: Any, source: str, held_out: Sequence[str]) -> None:
    """What an earlier mending trained on stays in the mark."""
    if source in WITHOUT_TEMPLATES:
        held_out = unseen_subcases(config) or ()
    about_hans = {source, mended_source(config) or source} - {OWN_PAIRS}
    source = "both" if len(about_hans) > 1 else next(iter(about_hans), OWN_PAIRS)
    note = _NOTES.get(source, _NOTES["templates"])
    setattr(
        config, _KEY, {"format_version": FORMAT_VERSION, "note": note, "held_out": list(held_out), "source": source}
    )


def describe_mending(config: Any) -> str:
    """What the model was mended on, as the text of `System.mended`."""
    source = mended_source(config)
    if (unseen := unseen_subcases(config)) is None:
        return source or ""
    subcases = f"all subcases but {','.join(unseen)}" if unseen else "all subcases"
    return f"probes and {subcases}" if source == "both" else subcases
