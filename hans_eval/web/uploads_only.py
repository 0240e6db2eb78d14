"""Stop requests that name a file other than an upload.

Gradio fetches any URL that a request presents as a file, before the app's own code runs.
"""

import json
from pathlib import Path
from typing import Any

from gradio.utils import get_upload_folder
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from hans_eval.web.views import UPLOAD_LIMIT_MB

# Pasted text grows when it is sent as JSON.
_BODY_LIMIT = 2 * UPLOAD_LIMIT_MB << 20


def is_upload(path: object) -> bool:
    if not isinstance(path, str) or "\0" in path or not Path(path).is_absolute():
        return False
    return Path(path).resolve().is_relative_to(Path(get_upload_folder()).resolve())


def _problem(body: bytes) -> str | None:
    paths: list[Any] = []

    def note_path(value: dict[str, Any]) -> None:
        if "path" in value:
            paths.append(value["path"])

    try:
        json.loads(body or b"null", object_hook=note_path)
    except (ValueError, RecursionError):
        return "The request is not JSON."
    return None if all(map(is_upload, paths)) else "Only uploaded files are read. Upload the file."


class UploadsOnly:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_file_upload = scope.get("path") == "/gradio_api/upload"  # Gradio limits those itself
        if scope["type"] != "http" or scope["method"] != "POST" or is_file_upload:
            return await self._app(scope, receive, send)
        body = bytearray()
        async for chunk in Request(scope, receive).stream():
            body += chunk
            if len(body) > _BODY_LIMIT:
                too_large = f"The request is over the limit of {UPLOAD_LIMIT_MB} MB. Upload a .gz file."
                return await JSONResponse({"error": too_large}, 413)(scope, receive, send)
        if problem := _problem(bytes(body)):
            return await JSONResponse({"error": problem}, 400)(scope, receive, send)
        unread: list[Message] = [{"type": "http.request", "body": bytes(body)}]

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self._app(scope, replay, send)
