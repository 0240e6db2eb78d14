"""The official HANS files: where they are found, and how they are checked."""

from __future__ import annotations

import os
import sys
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

import numpy as np

from hans_eval.data.pairs import LAYOUT, Pair, PairSet
from hans_eval.errors import DataUnavailableError
from hans_eval.storage import cache_dir
from hans_scoring import SUBCASES, HansError

COMMIT = "7299f6f657089ce06a0f98e7e81f8d0f5b7741ce"
BASE_URL = f"https://raw.githubusercontent.com/tommccoy1/hans/{COMMIT}"
PER_SUBCASE = 1000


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
    import hashlib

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
                raise HansError(
                    f"{path} (from HANS_DATA_DIR) is not the official file: its SHA-256 checksum differs. "
                    "Restore it, unset HANS_DATA_DIR, or give its path as --data to use it as custom data."
                )
            return path
    cached = cache_dir() / COMMIT / file.name
    if not cached.is_file():
        return None
    if _is_intact(cached, file):
        return cached
    cached.unlink(missing_ok=True)
    return None


def fetch(split: str) -> Path:
    """The verified file, downloaded if need be."""
    if path := find_local(split):
        return path
    from hans_eval.data.download import DownloadError, download

    file = FILES[split]
    base_url = (os.environ.get("HANS_DATA_URL") or BASE_URL).rstrip("/")
    target = cache_dir() / COMMIT / file.name
    try:
        download(f"{base_url}/{file.name}", target, size=file.size, sha256=file.sha256)
    except DownloadError as error:
        folder = os.environ.get("HANS_DATA_DIR")
        looked = f" It is not in {folder} either." if folder else ""
        raise DataUnavailableError(
            f"Could not download the official HANS file {file.name}: {error}.{looked} Set HANS_DATA_DIR "
            "to a folder that has it, set HANS_DATA_URL to a mirror, or use --data generated."
        ) from None
    return target


def read_official(split: str) -> list[Pair]:
    in_pair_order = itemgetter(*map(list(LAYOUT.values()).index, Pair._fields))
    with fetch(split).open(encoding="utf-8") as lines:
        next(lines)
        # Line by line, and with repeated values held once, this takes half the memory.
        return [Pair(*map(sys.intern, in_pair_order(line.rstrip("\n").split("\t")))) for line in lines]


def official_set() -> PairSet:
    """The evaluation set. `ex{i}` has subcase `i // 1000`, so scoring needs no download."""
    return PairSet(
        "official",
        np.repeat(np.arange(len(SUBCASES), dtype=np.int8), PER_SUBCASE),
        lambda: read_official("validation"),
        id_prefix="ex",
        digest=FILES["validation"].sha256,
        at_hand=lambda: find_local("validation") is not None,
    )
