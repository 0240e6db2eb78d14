"""Where the cache lives, and how files are written."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from hans_errors import HansError

StrPath: TypeAlias = str | os.PathLike[str]
BACKUP_SUFFIX = ".bak"
OVERWRITE_FIX = "Choose another name, or give <overwrite=True> to replace it."


def cache_dir() -> Path:
    from huggingface_hub import constants

    return Path(constants.HF_HOME, "hans_eval")


def path_exists(path: StrPath) -> bool:
    return os.path.exists(path)  # noqa: PTH110  # Path raises on a long text that is no file name


@contextmanager
def naming_file(path: StrPath) -> Iterator[None]:
    """A full disk's error names no file, and others would name a temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def _atomic_writer(path: StrPath) -> Iterator[BinaryIO]:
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


def write_file(path: StrPath, content: str | bytes | Iterable[str]) -> None:
    """The file appears only once it is complete. For a file that a user named, use `Output`."""
    with naming_file(path), _atomic_writer(path) as stream:
        for part in [content] if isinstance(content, (str, bytes)) else content:
            stream.write(part.encode(errors="replace") if isinstance(part, str) else part)


def backup_names(path: Path) -> Iterator[Path]:
    """NAME.bak, NAME.2.bak, ..."""
    for number in count(1):
        yield path.with_name(path.name + (f".{number}" if number > 1 else "") + BACKUP_SUFFIX)


def make_backup(path: Path) -> Path:
    """Copy a file to the first of its backup names that holds nothing else."""
    content = path.read_bytes()
    for backup in backup_names(path):
        if not backup.exists() or (backup.is_file() and backup.read_bytes() == content):
            break
    write_file(backup, content)
    return backup


def file_hash(path: Path) -> str:
    import hashlib

    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(1 << 22):
            digest.update(chunk)
    return digest.hexdigest()


class FileKind(NamedTuple):
    """What an output holds."""

    name: str
    mark: bytes | None = None  # a regular expression for its start that only our own files match


def _check_not_an_input(target: Path, inputs: Iterable[object]) -> None:
    items = (item for given in inputs for item in (given[:100] if isinstance(given, list) else [given]))
    for source in (Path(item) for item in items if isinstance(item, (str, os.PathLike))):
        both_exist = target.exists() and path_exists(source)
        if target.samefile(source) if both_exist else os.path.realpath(source) == os.path.realpath(target):
            raise HansError(f"{target} is also used as {source} in this command. Choose another name.")
        if both_exist and source.is_dir() and target.resolve().is_relative_to(source.resolve()):
            raise HansError(f"{target} is in {source}, which this command reads. Choose another place.")


class Output(NamedTuple):
    """A file that a user asked for. Unless told to, it replaces only an earlier output of its kind.

    The proof of that is the kind's mark in the file, or else a receipt in the cache with the file's hash.
    """

    path: StrPath
    kind: FileKind
    overwrite: bool = False

    def check(self, *other_files: object) -> None:
        """Before the work, with all that the command reads or writes besides."""
        target = Path(self.path)
        if target.is_dir():
            raise HansError(f"{target} is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise HansError(f"Cannot write {target}: the folder {target.parent} does not exist. Create it first.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise HansError(f"Cannot write {target}: permission denied. Choose another place.")
        _check_not_an_input(target, other_files)
        if target.is_file() and target.stat().st_size and not self.overwrite and not self._is_ours():
            raise HansError(f"{target} exists, and is not {self.kind.name} that hans-eval wrote.", fix=OVERWRITE_FIX)

    def write(self, content: str | bytes | Iterable[str]) -> None:
        self.check()
        write_file(self.path, content)
        if self.kind.mark is None and Path(self.path).is_file():
            with suppress(OSError):  # without a receipt, the next command asks
                self._receipt().parent.mkdir(parents=True, exist_ok=True)
                write_file(self._receipt(), file_hash(Path(self.path)))

    def _receipt(self) -> Path:
        import hashlib

        name = os.fsencode(f"{self.kind.name}:{os.path.realpath(self.path)}")
        return cache_dir() / "written" / hashlib.sha256(name).hexdigest()[:32]

    def _is_ours(self) -> bool:
        if self.kind.mark is None:
            return path_exists(self._receipt()) and self._receipt().read_text() == file_hash(Path(self.path))
        with Path(self.path).open("rb") as stream:
            return bool(re.match(self.kind.mark, stream.read(1 << 16).removeprefix(b"\xef\xbb\xbf")))
