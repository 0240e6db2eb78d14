"""Where the cache lives, and how files are written."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from hans_errors import HansError

StrPath: TypeAlias = str | os.PathLike[str]
BACKUP_SUFFIX = ".bak"


def cache_dir() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME, "hans_eval")


def path_exists(path: StrPath) -> bool:
    return os.path.exists(path)  # noqa: PTH110  # Path raises on a long text that is no file name


class FileKind(NamedTuple):
    """What an output holds. It replaces only a file that holds the same."""

    name: str
    start: bytes  # a regular expression for the first bytes


def _check_not_an_input(target: Path, inputs: Iterable[object]) -> None:
    for source in (Path(source) for source in inputs if isinstance(source, (str, os.PathLike))):
        both_exist = target.exists() and path_exists(source)
        if target.samefile(source) if both_exist else os.path.realpath(source) == os.path.realpath(target):
            raise HansError(f"{target} is also used as {source} in this command. Choose another name.")
        if both_exist and source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise HansError(f"{target} is in {source}, which this command reads. Choose another place.")


def check_writable(path: StrPath, inputs: Iterable[object] = (), kind: FileKind | None = None) -> None:
    """Refuse a bad output path before the work, not after it."""
    target = Path(path)
    if target.is_dir():
        raise HansError(f"{target} is a folder. Give the name of a file.")
    if not target.parent.is_dir():
        raise HansError(f"Cannot write {target}: the folder {target.parent} does not exist. Create it first.")
    if not os.access(target if target.exists() else target.parent, os.W_OK):
        raise HansError(f"Cannot write {target}: permission denied. Choose another place.")
    _check_not_an_input(target, inputs)
    if kind and target.is_file():
        with target.open("rb") as stream:
            start = stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf")
        if start and not re.match(kind.start, start):
            raise HansError(f"{target} exists, and is not {kind.name}. Choose another name, or remove it first.")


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


def write_file(path: StrPath, content: str | bytes, kind: FileKind | None = None) -> None:
    check_writable(path, kind=kind)
    with atomic_writer(path) as stream:
        stream.write(content.encode(errors="replace") if isinstance(content, str) else content)


def make_backup(path: Path) -> Path:
    """Copy a file to the first of NAME.bak, NAME.2.bak, ... that holds nothing else."""
    content = path.read_bytes()
    names = (path.name + (f".{number}" if number > 1 else "") + BACKUP_SUFFIX for number in count(1))
    for backup in map(path.with_name, names):
        if not backup.exists() or (backup.is_file() and backup.read_bytes() == content):
            break
    write_file(backup, content)
    return backup
