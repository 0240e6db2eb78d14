"""Data sets that `datasets` loads: from the Hub, or from a folder."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from textwrap import shorten
from typing import Any

from hans_errors import HansError
from hans_eval.data.catalogue.entries import names_in

FILE_ENDINGS = re.compile(r"(?i)\.(jsonl?|[ct]sv|txt|gz|bz2|xz|zip|parquet|arrow|xlsx?)$")
EVAL_SPLITS = ("validation", "dev", "validation_matched")


def is_saved_split(source: Any) -> bool:
    """Whether it is the folder that `Dataset.save_to_disk` writes."""
    return isinstance(source, (str, os.PathLike)) and Path(source, "state.json").is_file()


def is_hub_name(source: Any) -> bool:
    if not isinstance(source, (str, os.PathLike)) or is_saved_split(source) or names_in(source):
        return False
    name = os.fspath(source)
    looks_like_one = re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name) and not FILE_ENDINGS.search(name)
    return Path(name).is_dir() or (isinstance(source, str) and bool(looks_like_one) and not Path(name).exists())


def load_from_hub(source: Any, config: str | None, fix: str) -> Any:
    import datasets

    try:
        if is_saved_split(source) or Path(source, "dataset_dict.json").is_file():
            return datasets.load_from_disk(os.fspath(source))
        return datasets.load_dataset(os.fspath(source), config)
    except Exception as error:  # datasets and the Hub client raise many kinds
        reason = shorten(str(error), 300, placeholder=" ...")
        if "/" not in os.fspath(source) and not Path(source).exists():
            fix = f"A name on the Hub needs its owner, as in stanfordnlp/snli. {fix}"
        raise HansError(f"{source} is not a file, and did not load as a data set: {reason}", fix=fix) from None


def open_splits(source: Any, config: str | None, fix: str = "Check it and <config>.") -> Mapping[str, Any] | None:
    """The splits by name, or None for a source that is a single table."""
    if not is_hub_name(source):
        is_splits = isinstance(source, Mapping) and (hasattr(source, "column_names") or "train" in source)
        return source if is_splits else None
    splits: Mapping[str, Any] = load_from_hub(source, config, fix)
    return splits
