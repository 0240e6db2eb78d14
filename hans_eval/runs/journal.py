"""The file in which an unfinished run keeps its predictions, so that the same command can go on.

Line 1 is a JSON object that says what is being run. Each further line is one batch: `[rows, predictions]`.
A chat model's prediction has the fields of a `Reply`. Under reading by sentence, any model's has those of `Findings`.
Each process appends to a file of its own, and reads all that it can see.
"""

import glob
import json
import os
import time
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeAlias

from filelock import FileLock, Timeout

from hans_errors import HansError, quote
from hans_eval.common.storage import naming_file, write_file
from hans_eval.runs.replies.reply import Reply
from hans_eval.runs.run_file import REPLY_NOT_SAVED, UNFINISHED_RUN_MARK

FORMAT_VERSION = 4
TOKENIZER, MODEL_CODE, WINDOW_ORDER = "tokenizer", "model code", "label order for its windows"
_SINCE_VERSION_4 = (TOKENIZER, MODEL_CODE, WINDOW_ORDER)
_SYNC_SECONDS = 5.0
Place: TypeAlias = tuple[Path, int]  # of a batch: its file, and the offset there


class JournalBusyError(HansError):
    pass


def as_in_version_3(identity: Mapping[str, str]) -> dict[str, str]:
    """Without the fields that the files of versions 1 to 3 lack."""
    return {field: value for field, value in identity.items() if field not in _SINCE_VERSION_4}


def _migrated(header: dict[str, Any], prediction: Any) -> Any:
    """Of a chat model's reply, version 1 has only the label, and version 2 only the text and the ending."""
    if "endpoint" not in header or "by_sentence" in header:
        return prediction
    reply = Reply(prediction, REPLY_NOT_SAVED) if header[UNFINISHED_RUN_MARK] == 1 else Reply(**prediction)
    return reply._asdict()


def _batch(header: dict[str, Any], line: bytes) -> dict[int, Any]:
    try:
        rows, predictions = json.loads(line)
        return dict(zip(rows, (_migrated(header, value) for value in predictions), strict=True))
    except (ValueError, TypeError):  # a kill or a full disk tore this line: its pairs run again
        return {}


class Journal:
    def __init__(self, path: Path, identity: dict[str, str], rank: int, output: Path | None = None) -> None:
        self.path = path
        self._output = output  # whose mode it gets
        self._file_of_rank = path.with_name(f"{path.name}.{rank}") if rank else path
        self._identity = identity
        self._lock = FileLock(f"{self._file_of_rank}.lock")
        self._stream: BinaryIO | None = None
        self._synced = time.monotonic()
        self.is_ours = False  # whether it holds predictions of this run
        self.unconfirmed: set[str] = set()  # the fields of the identity that an older file does not have
        try:
            self._lock.acquire(timeout=0)
        except Timeout:
            problem = f"Another run is writing {self._file_of_rank}."
            raise JournalBusyError(problem, fix="Wait for it, or choose another output.") from None

    def _files(self) -> list[Path]:
        neighbours = self.path.parent.glob(glob.escape(self.path.name) + ".*")
        of_other_ranks = [path for path in neighbours if path.suffix[1:].isdecimal()]
        return [path for path in (self.path, *of_other_ranks) if path.is_file()]

    def _read_header(self, path: Path, line: bytes) -> dict[str, Any]:
        try:
            header = json.loads(line)
        except ValueError:
            header = None
        if not isinstance(header, dict) or UNFINISHED_RUN_MARK not in header:
            raise HansError(f"{path} is in the way, and is not a saved run. Move it, or choose another output.")
        if header[UNFINISHED_RUN_MARK] not in range(1, FORMAT_VERSION + 1):
            raise HansError(f"{path} was written by a newer hans-eval. Upgrade to finish it.")
        expected = self._identity if header[UNFINISHED_RUN_MARK] >= 4 else as_in_version_3(self._identity)
        self.unconfirmed |= self._identity.keys() - expected.keys()
        for field in {**expected, **header}:
            if field != UNFINISHED_RUN_MARK and header.get(field) != expected.get(field):
                values = f"{quote(header.get(field))}, not {quote(expected.get(field))}"
                problem = f"{path} holds an unfinished run with a different {field}: {values}."
                raise HansError(problem, fix="Finish that run, choose another output, or give <restart=True>.")
        return header

    def _batches(self) -> Iterator[tuple[Place, dict[int, Any]]]:
        for path in self._files():
            with path.open("rb") as stream:
                header = self._read_header(path, stream.readline())
                offset = stream.tell()
                for line in stream:
                    if batch := _batch(header, line):
                        self.is_ours = True
                        yield (path, offset), batch
                    offset += len(line)

    def load(self) -> dict[int, Any]:
        return {row: prediction for _, batch in self._batches() for row, prediction in batch.items()}

    def rows_by_place(self) -> Iterator[tuple[Place, Collection[int]]]:
        """For a file that is too large to load whole."""
        return ((place, batch.keys()) for place, batch in self._batches())

    def load_from(self, places: Iterable[Place]) -> dict[int, Any]:
        saved: dict[int, Any] = {}
        for path, offset in places:
            with path.open("rb") as stream:
                header = self._read_header(path, stream.readline())
                stream.seek(offset)
                saved |= _batch(header, stream.readline())
        return saved

    def append(self, rows: Sequence[int], predictions: Sequence[Any]) -> None:
        with naming_file(self._file_of_rank):
            if self._stream is None:
                if not self._file_of_rank.exists():
                    header = json.dumps({UNFINISHED_RUN_MARK: FORMAT_VERSION, **self._identity})
                    write_file(self._file_of_rank, header, like=self._output)
                self._stream = self._file_of_rank.open("ab")
            # The line break comes first, so that a batch never continues a torn line.
            self._stream.write(b"\n" + json.dumps([rows, predictions]).encode())
            self._stream.flush()
            self.is_ours = True
            if time.monotonic() - self._synced > _SYNC_SECONDS:
                os.fsync(self._stream.fileno())
                self._synced = time.monotonic()

    def _close_stream(self) -> None:
        if self._stream:
            with suppress(OSError):  # a full disk, which `append` has already reported
                self._stream.close()
            self._stream = None

    def discard(self) -> None:
        self.is_ours = False
        self._close_stream()
        for path in self._files():
            with suppress(FileNotFoundError), path.open("rb") as stream:  # another process may be first
                if UNFINISHED_RUN_MARK.encode() in stream.read(100):
                    stream.close()
                    path.unlink()

    def close(self) -> None:
        self._close_stream()
        self._lock.release()
        with suppress(OSError):
            Path(self._lock.lock_file).unlink()
