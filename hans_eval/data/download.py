"""Download a file whose size and checksum are known."""

import hashlib
import os
import time
from pathlib import Path
from urllib.parse import urlsplit

import requests

from hans_eval.progress import progress_bar
from hans_eval.storage import atomic_writer

SILENCE_SECONDS = 20.0
TOTAL_SECONDS = 900.0


class DownloadError(Exception):
    """The message says what went wrong, as a clause."""


def download(url: str, target: Path, *, size: int, sha256: str) -> None:
    """Write `target` only if the whole file arrives intact."""
    host = urlsplit(url).hostname or url
    if os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE") and "github" in host:
        raise DownloadError("HF_HUB_OFFLINE is set")
    try:
        with requests.get(url, stream=True, timeout=SILENCE_SECONDS) as response:
            if response.status_code != 200:
                raise DownloadError(f"{host} answered HTTP {response.status_code}")
            _save(response, target, size, sha256)
    except requests.Timeout:
        raise DownloadError(f"{host} timed out after {SILENCE_SECONDS:g} s") from None
    except requests.RequestException as error:
        raise DownloadError(f"the connection to {host} failed ({type(error).__name__})") from None


def _save(response: requests.Response, target: Path, size: int, sha256: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    digest, received = hashlib.sha256(), 0
    deadline = time.monotonic() + TOTAL_SECONDS
    with atomic_writer(target) as stream, progress_bar(target.name, size, "B", unit_scale=True) as bar:
        for chunk in response.iter_content(1 << 16):
            received += len(chunk)
            if received > size:
                raise DownloadError(f"the server sent more than the {size:,} bytes expected")
            if time.monotonic() > deadline:
                raise DownloadError(f"it timed out after {TOTAL_SECONDS:g} s")
            stream.write(chunk)
            digest.update(chunk)
            bar.update(len(chunk))
        if received < size:
            raise DownloadError(f"it was cut off after {received:,} of {size:,} bytes")
        if digest.hexdigest() != sha256:
            raise DownloadError("its SHA-256 checksum is wrong")
