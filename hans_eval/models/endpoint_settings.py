"""How to reach an OpenAI-compatible API."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from hans_scoring import HansError, quote


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible chat API, for `hans_eval.run` when the URL alone is not enough.

    Attributes:
        url: the base URL, such as http://localhost:8000/v1.
        api_key_env: the environment variable that holds the key.
        concurrency: the most requests in flight at once.
        timeout: seconds to wait for a reply.
        retries: how often to repeat a request that failed in a way that may pass.
        request: more fields for the request's body. None removes a field.
    """

    url: str = field(repr=False)
    api_key_env: str = "OPENAI_API_KEY"
    concurrency: int = 8
    timeout: float = 120.0
    retries: int = 6
    request: Mapping[str, Any] = field(default_factory=dict)


def read_request_fields(text: str | None) -> dict[str, Any]:
    try:
        fields = json.loads(text or "{}")
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise HansError(f'--request is {quote(text)}. Expected a JSON object, such as {{"max_tokens": 4096}}.')
    return fields
