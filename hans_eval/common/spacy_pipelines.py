"""Find and load a spaCy pipeline."""

from collections.abc import Sequence
from importlib.util import find_spec
from typing import Any

from hans_eval.common.errors import MissingExtraError

DEFAULT_PIPELINES = ("en_core_web_lg", "en_core_web_md", "en_core_web_sm")
# About half of English text is spaCy's stop words. Other languages share few of them.
MIN_STOP_WORD_SHARE = 0.15


def default_pipeline() -> str:
    return next((name for name in DEFAULT_PIPELINES if find_spec(name)), DEFAULT_PIPELINES[0])


def not_installed(source: str) -> MissingExtraError:
    wanted = source if source.isidentifier() else DEFAULT_PIPELINES[0]
    return MissingExtraError(f"The spaCy pipeline {source} is not installed. Run: python -m spacy download {wanted}")


def load_pipeline(source: str, exclude: Sequence[str]) -> Any:
    import spacy
    from thinc.api import use_ops

    try:
        # numpy's matrix products took a third of the time of those that thinc brings along.
        with use_ops("numpy", use_blis=False):
            return spacy.load(source, exclude=exclude)
    except OSError:
        raise not_installed(source) from None


def pipeline_name(nlp: Any) -> str:
    return "{lang}_{name}-{version}".format(**nlp.meta)
