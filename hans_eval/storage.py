"""Where the cache lives, and how files are written."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO, TypeAlias

from hans_scoring import HansError

StrPath: TypeAlias = str | os.PathLike[str]


def cache_dir() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME, "hans_eval")


def check_writable(path: StrPath, inputs: tuple[object, ...] = ()) -> None:
    """Refuse a bad output path before the work, not after it."""
    target = Path(path)
    if target.is_dir():
        raise HansError(f"{target} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise HansError(f"Cannot write {target}: the folder {target.parent} does not exist. Create it first.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise HansError(f"Cannot write {target}: permission denied. Choose another place.")
    for source in inputs:
        if isinstance(source, (str, os.PathLike)) and Path(source).resolve() == target.resolve():
            raise HansError(f"{target} is also used as {source} in this command. Choose another name.")


@contextmanager
def atomic_writer(path: StrPath) -> Iterator[BinaryIO]:
    """A file that appears under `path` only once it is complete."""
    if Path(path).exists() and not Path(path).is_file():  # a device or pipe must not be replaced
        with Path(path).open("wb") as stream:
            yield stream
        return
    target = Path(path).resolve()
    scratch = target.with_name(f".{target.name[:100]}.{os.urandom(6).hex()}.tmp")
    try:
        with scratch.open("xb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        scratch.replace(target)
    finally:
        scratch.unlink(missing_ok=True)


def write_file(path: StrPath, content: str | bytes) -> None:
    check_writable(path)
    with atomic_writer(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)
