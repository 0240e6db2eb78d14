"""Where the cache lives, and how files are written."""

import errno
import glob
import hashlib
import os
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import BinaryIO, NamedTuple, TypeAlias

from filelock import FileLock
from huggingface_hub import constants

from hans_errors import HansError

StrPath: TypeAlias = str | os.PathLike[str]
FileContent: TypeAlias = str | bytes | Iterable[str | bytes]
BACKUP_SUFFIX = ".bak"


def cache_dir() -> Path:
    return Path(constants.HF_HOME, "hans_eval")


def path_exists(path: StrPath) -> bool:
    return os.path.exists(path)  # noqa: PTH110  # Path raises on a long text that is no file name


def is_a_stream(path: StrPath) -> bool:
    """A device or a pipe, which must not be replaced and cannot be read back."""
    return Path(path).exists() and not Path(path).is_file()


def real_path(path: StrPath) -> Path:
    return Path(os.path.realpath(path))  # before Python 3.13, Path.resolve raises on a loop of links


def is_within(path: StrPath, folder: StrPath) -> bool:
    return real_path(path).is_relative_to(real_path(folder))


@contextmanager
def naming_file(path: StrPath) -> Iterator[None]:
    """A full disk's error names no file, and others would name a temporary one."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from None


@contextmanager
def _owning(scratch: Path, timeout: float) -> Iterator[None]:
    """The system frees the lock of a killed process, which tells its temporary file from a live one."""
    lock = scratch.with_suffix(".lock")
    with FileLock(lock, timeout=timeout):
        try:
            yield
        finally:
            scratch.unlink(missing_ok=True)
            with suppress(OSError):  # Windows keeps an open file, and filelock removes it there
                lock.unlink()


def _remove_abandoned(folder: Path, prefix: str) -> None:
    for suffix in ("tmp", "lock"):
        for found in folder.glob(f"{glob.escape(prefix)}{'[0-9a-f]' * 12}.{suffix}"):
            with suppress(OSError), _owning(found.with_suffix(".tmp"), timeout=0):  # a timeout is an OSError
                pass


def _write_parts(stream: BinaryIO, content: FileContent, path: StrPath) -> None:
    """An error in making the parts, as of a model that is asked meanwhile, is none of the file's."""
    try:
        for part in [content] if isinstance(content, (str, bytes)) else content:
            with naming_file(path):
                stream.write(part.encode(errors="replace") if isinstance(part, str) else part)
        with naming_file(path):
            stream.flush()
    except BaseException:
        with suppress(OSError):  # which would only repeat that the disk is full
            stream.close()
        raise


def _create_like(model: Path, name: StrPath, flags: int) -> int:
    """An opener. The new file is never open to more people than `model` is, if that exists."""
    if not model.exists() or sys.platform == "win32":
        return os.open(name, flags, 0o666)
    status = model.stat()
    descriptor = os.open(name, flags, 0o600)
    for owner, group in ((-1, status.st_gid), (status.st_uid, -1)):
        with suppress(OSError):  # only root may give a file away
            os.fchown(descriptor, owner, group)
    with suppress(OSError):  # some file systems have no modes
        os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
    return descriptor


def write_file(
    path: StrPath, content: FileContent, approve: Callable[[Path], None] | None = None, *, like: Path | None = None
) -> None:
    """The file appears only once it is complete. For a file that a user named, use `Output`.

    `approve` is given the complete temporary file, and may raise to keep what is there.
    The mode and the owner are those of `like`, or else of the file that is replaced.
    """
    target = real_path(path)
    prefix = f".{target.name[:100]}."
    scratch = target.parent / f"{prefix}{os.urandom(6).hex()}.tmp"
    with ExitStack() as stack:
        with naming_file(path):
            if is_a_stream(path):
                stream = stack.enter_context(Path(path).open("wb"))
            else:
                _remove_abandoned(target.parent, prefix)
                stack.enter_context(_owning(scratch, timeout=-1))
                stream = stack.enter_context(open(scratch, "xb", opener=partial(_create_like, like or target)))
        _write_parts(stream, content, path)
        if is_a_stream(path):
            return
        with naming_file(path):
            os.fsync(stream.fileno())
            stream.close()
            if approve:
                approve(scratch)
            scratch.replace(target)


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
    write_file(backup, content, like=path)
    return backup


def content_hash(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def file_hash(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as stream:
        while chunk := stream.read(1 << 22):
            digest.update(chunk)
    return digest.hexdigest()


def _is_read_with(target: Path, folder: Path) -> bool:
    links = (path for path in folder.rglob("*") if path.is_symlink())
    return is_within(target, folder) or any(is_within(target, link) for link in links)


def _check_not_an_input(target: Path, inputs: Iterable[object]) -> None:
    items = (item for given in inputs for item in (given if isinstance(given, list) else [given]))
    for source in (Path(item) for item in items if isinstance(item, (str, os.PathLike))):
        both_exist = target.exists() and path_exists(source)
        if target.samefile(source) if both_exist else real_path(source) == real_path(target):
            raise HansError(f"{target} is also used as {source} in this command. Choose another name.")
        if both_exist and source.is_dir() and _is_read_with(target, source):
            raise HansError(f"{target} is in {source}, which this command reads. Choose another place.")


def check_output_name(path: StrPath) -> None:
    """Refuse "-" and a loop of links as the name of an output file or folder."""
    if os.fspath(path) == "-":
        raise HansError('Cannot write to "-": this output does not go to standard output. Give it a name.')
    try:
        Path(path).stat()
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise HansError(f"Cannot write {path}: it leads into a loop of links. Choose another name.") from None


class Output(NamedTuple):
    """A file that a user asked for. Unless told to, it replaces only what was written there, byte for byte.

    The proof of that is a receipt: an empty file in the cache, named by the hash of the kind, the path and the bytes.
    """

    path: StrPath
    kind: str  # such as "a page", so that a slip in a command cannot put a page over a saved run
    overwrite: bool = False

    def check(self, *other_files: object) -> None:
        """Call this before long work. `other_files` are all else that the command reads or writes."""
        self.check_place(*other_files)
        self.check_nothing_is_lost()

    def check_place(self, *other_files: object) -> None:
        check_output_name(self.path)
        target = Path(self.path)
        last_part = os.path.basename(self.path)  # noqa: PTH119  # Path drops a final slash
        if target.is_dir() or last_part in ("", "."):
            raise HansError(f"{self.path} is a folder. Give the name of a file.")
        if not target.parent.is_dir():
            raise HansError(f"Cannot write {target}: the folder {target.parent} does not exist. Create it first.")
        if not os.access(target if target.exists() else target.parent, os.W_OK):
            raise HansError(f"Cannot write {target}: permission denied. Choose another place.")
        _check_not_an_input(target, other_files)

    def would_lose(self, new_hash: str | None = None) -> bool:
        """Whether to put that content there, or to remove the file, would lose something against the user's will."""
        target = Path(self.path)
        if self.overwrite or not target.is_file() or not target.stat().st_size:
            return False
        present = file_hash(target)
        return present != new_hash and not path_exists(self._receipt(present))

    def check_nothing_is_lost(self, new_hash: str | None = None) -> None:
        if self.would_lose(new_hash):
            problem = f"{self.path} exists, and is not {self.kind} that hans-eval wrote there, or it was edited since."
            raise HansError(problem, fix="Choose another name, or give <overwrite=True> to replace it.")

    def is_unedited(self) -> bool:
        return Path(self.path).is_file() and path_exists(self._receipt(file_hash(Path(self.path))))

    def keep_receipt(self, new_hash: str) -> None:
        """Before the file is in its place, so that no kill can leave it without one."""
        with suppress(OSError):  # without a receipt, the next command asks
            self._receipt(new_hash).parent.mkdir(parents=True, exist_ok=True)
            self._receipt(new_hash).touch()

    def write(self, content: FileContent) -> None:
        def approve(scratch: Path) -> None:
            new_hash = file_hash(scratch)
            self.check_nothing_is_lost(new_hash)  # now, since the file may have been edited during the work
            self.keep_receipt(new_hash)

        self.check_place()
        write_file(self.path, content, approve)

    def _receipt(self, of_hash: str) -> Path:
        facts = os.fsencode(f"{self.kind}:{os.path.realpath(self.path)}:{of_hash}")
        return cache_dir() / "written" / content_hash(facts)
