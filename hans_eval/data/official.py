"""The official HANS files: where they are found, and how they are checked."""

import hashlib
import os
import sys
from functools import partial
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hans_errors import HansError
from hans_eval.common.errors import DataUnavailableError
from hans_eval.common.storage import cache_dir
from hans_eval.data.catalogue.entries import HANS, entries
from hans_eval.data.downloads import GITHUB, download
from hans_eval.data.pairs import LAYOUT, Pair, PairSet
from hans_eval.data.subcases import HANS_SUBCASES

COMMIT = "7299f6f657089ce06a0f98e7e81f8d0f5b7741ce"
BASE_URL = f"{GITHUB}/tommccoy1/hans/{COMMIT}"
PER_SUBCASE = 1000
_FIRST_PAIR = {"premise": "3cdf69d13e7d", "hypothesis": "1798174cb255"}


class OfficialFile(NamedTuple):
    name: str
    size: int
    sha256: str


FILES = {
    "train": OfficialFile(
        "heuristics_train_set.txt", 15_485_296, "49245bd5fdb0b185dcbfbf48f0f16513c62ad5bc9fad0b8800dc48d6818ee5cf"
    ),
    "validation": OfficialFile(
        "heuristics_evaluation_set.txt", 15_462_062, "c55b62feef9913070e88f38938dc2492018c945ac81f70139346472494124e79"
    ),
}


def _is_intact(path: Path, file: OfficialFile) -> bool:
    if path.stat().st_size > 2 * file.size:
        return False
    # Git on Windows checks text out with CRLF.
    return hashlib.sha256(path.read_bytes().replace(b"\r\n", b"\n")).hexdigest() == file.sha256


def find_local(split: str) -> Path | None:
    """The verified file from $HANS_DATA_DIR or the cache, if there is one."""
    file = FILES[split]
    if folder := os.environ.get("HANS_DATA_DIR"):
        path = Path(folder).expanduser() / file.name
        if path.is_file():
            if not _is_intact(path, file):
                problem = f"{path} (from HANS_DATA_DIR) is not the official file: its SHA-256 checksum differs."
                fix = "Restore it, unset HANS_DATA_DIR, or give its path as <data> to use it as custom data."
                raise HansError(problem, fix=fix)
            return path
    cached = cache_dir() / COMMIT / file.name
    return cached if cached.is_file() and _is_intact(cached, file) else None


def fetch(split: str) -> Path:
    """The verified file, downloaded if need be."""
    if path := find_local(split):
        return path
    file = FILES[split]
    path = cache_dir() / COMMIT / file.name
    try:
        download(
            f"{(os.environ.get('HANS_DATA_URL') or BASE_URL).rstrip('/')}/{file.name}", path, file.size, file.sha256
        )
    except DataUnavailableError as error:
        reason = error.message.problem
    else:
        return path
    folder = os.environ.get("HANS_DATA_DIR")
    looked = f" It is not in {folder} either." if folder else ""
    raise DataUnavailableError(
        f"Could not download the official HANS file {file.name}: {reason}.{looked} Set HANS_DATA_DIR "
        "to a folder that has it, or set HANS_DATA_URL to a mirror.",
        fix="Or give <data=generated>.",
    )


def read_official(split: str) -> list[Pair]:
    in_pair_order = itemgetter(*map(list(LAYOUT.values()).index, Pair._fields))
    with fetch(split).open(encoding="utf-8") as lines:
        next(lines)
        # Line by line, and with repeated values held once, this takes half the memory.
        return [Pair(*map(sys.intern, in_pair_order(line.rstrip("\n").split("\t")))) for line in lines]


def is_first_official_pair(field: str, letters: str) -> bool:
    """By a sentence's letters in lower case. It tells the evaluation set from the train split without a download."""
    return hashlib.sha256(letters.encode(errors="replace")).hexdigest().startswith(_FIRST_PAIR[field])


def _is_evaluation_set_local() -> bool:
    return find_local("validation") is not None


def official_set() -> PairSet:
    """The evaluation set. `ex{i}` has subcase `i // 1000`, so scoring needs no download."""
    return PairSet(
        kind="official",
        grouping=HANS_SUBCASES,
        strata=np.repeat(np.arange(len(HANS_SUBCASES.names), dtype=np.int8), PER_SUBCASE),
        load=partial(read_official, "validation"),
        id_prefix="ex",
        entry=entries()[HANS],
        known_digest=FILES["validation"].sha256,
        is_local=_is_evaluation_set_local,
    )
