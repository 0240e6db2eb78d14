"""The folder in which a mending keeps its work, and from which the output appears once it is whole."""

import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from hans_errors import HansError
from hans_eval.common.storage import Output, StrPath, backup_names, file_hash, write_file
from hans_eval.common.terminal import notify

FORMAT_VERSION = 1
RECORD = "hans_eval_mend.json"  # in the output: the report, as JSON
_PLAN = "hans_eval_unfinished_mend.json"
_CARD = "README.md"
_LOCK = "lock"
_MENDED_FILE = "a file of a mended model"
_LITTER = {".DS_Store", "Thumbs.db"}


def _read_json(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError):
        return {}
    return found if isinstance(found, dict) else {}


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - _LITTER if folder.is_dir() else set()


def _files_under(folder: Path) -> list[Path]:
    """Relative to it. A link counts as a file."""
    found = (path for path in folder.rglob("*") if path.is_symlink() or not path.is_dir())
    return sorted(path.relative_to(folder) for path in found if path.name not in _LITTER)


class Workspace:
    def __init__(self, output: StrPath, source: str, overwrite: bool) -> None:
        self.name = os.fspath(output)
        self._overwrite = overwrite
        self.output = Path(output).resolve()
        if Path(source).is_dir() and (
            self.output.is_relative_to(Path(source).resolve()) or Path(source).resolve().is_relative_to(self.output)
        ):
            raise HansError(f"{output} would overlap the model in {source}.", fix="Give <output> a new folder.")
        if Path.cwd().is_relative_to(self.output) or os.path.ismount(self.output):
            raise HansError(f"{output} is in use, and cannot be replaced.", fix="Give <output> a new folder in it.")
        self.folder = self.output.with_name(f"{self.output.name}.partial")
        self.model = self.folder / "model"
        self._check()

    def _foreign_file(self) -> Path | None:
        names = _files_under(self.output)
        return next((name for name in names if not Output(self.output / name, _MENDED_FILE).is_unedited()), None)

    def _check(self) -> None:
        parent = self.output.parent
        if not (parent.is_dir() and os.access(parent, os.W_OK)):
            raise HansError(f"Cannot write {self.name}: {parent} is no folder that can be written. Create it first.")
        if self.output.is_file():
            raise HansError(f"{self.name} is a file.", fix="Give <output> a new folder.")
        if not self._overwrite and (foreign := self._foreign_file()):
            problem = f"{self.name} holds {foreign}, which mend did not write there, or which was edited since."
            raise HansError(problem, fix="Give <output> a new folder, or <overwrite=True> to move this one aside.")
        names = {name for name in _names(self.folder) - {_LOCK} if _PLAN not in name}
        if self.folder.is_file() or (names and not (self.folder / _PLAN).is_file()):
            raise HansError(f"{self.folder} is in the way, and is not an unfinished mending. Move it.")

    def _start(self, plan: Mapping[str, str], restart: bool) -> None:
        saved = _read_json(self.folder / _PLAN)
        if restart:
            for path in (self.folder / name for name in _names(self.folder) - {_LOCK, _PLAN}):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
        elif saved.get("format_version", 0) > FORMAT_VERSION:
            raise HansError(f"{self.folder} was written by a newer hans-eval. Upgrade to finish it.")
        elif saved and (field := next((name for name in plan if saved.get(name) != plan[name]), None)):
            problem = f"{self.folder} holds an unfinished mending that differs in its {field}."
            raise HansError(problem, fix="Finish that one, choose another output, or give <restart=True>.")
        write_file(self.folder / _PLAN, json.dumps({"format_version": FORMAT_VERSION, **plan}))

    @contextmanager
    def claimed(self, plan: Mapping[str, str], restart: bool) -> Iterator[None]:
        """For one process alone. The folder goes when the block ends well."""
        self.folder.mkdir(exist_ok=True)
        try:
            lock = FileLock(self.folder / _LOCK).acquire(timeout=0)
        except Timeout:
            raise HansError(f"Another mending is writing {self.folder}. Wait, or choose another output.") from None
        with lock:
            self._start(plan, restart)
            yield
        shutil.rmtree(self.folder)

    @contextmanager
    def naming_disk_errors(self) -> Iterator[None]:
        """safetensors, tokenizers and torch report a full disk with errors of their own."""
        try:
            yield
        except (HansError, OSError):
            raise
        except Exception as error:
            if not re.search(r"os error \d+|file write failed|unexpected pos|iostream error", str(error)):
                raise
            raise OSError(f"Cannot write to {self.folder}; is the disk full? {str(error)[:200]}") from None

    def save_model(self, *parts: Any) -> None:
        scratch = self.folder / "saving"
        shutil.rmtree(scratch, ignore_errors=True)
        for part in parts:
            part.save_pretrained(scratch)
        for weights in scratch.glob("*.safetensors"):  # which are written for their owner alone
            shutil.copymode(scratch / "config.json", weights)
        scratch.rename(self.model)

    def publish(self, card: str, record: Mapping[str, Any]) -> None:
        write_file(self.model / _CARD, card)
        write_file(self.model / RECORD, json.dumps(record, indent=2) + "\n")
        for name in _files_under(self.model):
            Output(self.output / name, _MENDED_FILE).keep_receipt(file_hash(self.model / name))
        self._check()  # hours may have passed
        if self.output.is_dir():
            shutil.copymode(self.output, self.model)
        if self._overwrite and self._foreign_file():
            backup = next(name for name in backup_names(self.output) if not name.exists())
            self.output.rename(backup)
            notify(f"What was in {self.name} is kept as {backup}.")
        elif self.output.exists():
            replaced = self.folder / "replaced"
            shutil.rmtree(replaced, ignore_errors=True)
            self.output.rename(replaced)
        self.model.rename(self.output)
