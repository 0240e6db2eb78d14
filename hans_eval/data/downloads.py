"""Download a file whose size and checksum are known."""

import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from huggingface_hub import constants

from hans_eval.common.errors import DataUnavailableError
from hans_eval.common.storage import file_hash, write_file
from hans_eval.common.terminal import notify, progress_bar

if TYPE_CHECKING:
    from requests import Response

GITHUB = "https://raw.githubusercontent.com"
SILENCE_SECONDS = 20.0
TOTAL_SECONDS = 900.0
PAUSE_SECONDS = (1.0, 4.0, 15.0, 60.0)  # after each 429 that does not say how long to wait


def _get(url: str, name: str, deadline: float) -> "Response":
    """GitHub limits anonymous downloads. urllib3's own retries would wait in silence, and beyond the deadline."""
    import requests
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    pauses = list(PAUSE_SECONDS)
    while (response := requests.get(url, stream=True, timeout=SILENCE_SECONDS)).status_code == 429 and pauses:
        response.close()
        pause = pauses.pop(0)
        with suppress(InvalidHeader):
            pause = Retry().parse_retry_after(response.headers.get("Retry-After", "")) or pause
        if time.monotonic() + pause > deadline:
            raise DataUnavailableError(f"the server answered HTTP 429, and asks for a pause of {pause:.0f} s")
        notify(f"The server limits downloads. Asking for {name} again in {pause:.0f} s.")
        time.sleep(pause)
    return response


def _chunks(url: str, name: str, size: int) -> Iterator[bytes]:
    import requests

    deadline = time.monotonic() + TOTAL_SECONDS
    received = 0
    try:
        with (
            _get(url, name, deadline) as response,
            progress_bar(name, size, "B", unit_scale=True, delay=1) as bar,
        ):
            if not response.ok:
                raise DataUnavailableError(f"the server answered HTTP {response.status_code}")
            for chunk in response.iter_content(1 << 10):
                received += len(chunk)
                if time.monotonic() > deadline or received > 2 * size:
                    raise DataUnavailableError(f"the server sent too much, or took more than {TOTAL_SECONDS:g} s")
                bar.update(len(chunk))
                yield chunk
    except requests.RequestException as error:
        raise DataUnavailableError(f"the connection failed ({type(error).__name__})") from None


def download(url: str, path: Path, size: int, sha256: str) -> None:
    """The file appears only if it is whole. The error has only the reason, for the caller to add the remedy."""

    def check(downloaded: Path) -> None:
        if file_hash(downloaded) != sha256:
            raise DataUnavailableError("it was cut off or changed, and its SHA-256 checksum is wrong")

    if constants.HF_HUB_OFFLINE and url.startswith(GITHUB):
        raise DataUnavailableError("HF_HUB_OFFLINE is set")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path, _chunks(url, path.name, size), check)
    except OSError as error:
        raise DataUnavailableError(str(error)) from None
