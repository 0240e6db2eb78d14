"""A model behind an OpenAI-compatible chat API."""

from __future__ import annotations

import json
import os
import threading
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from hans_eval.errors import check_whole_number
from hans_eval.models.predictor import Batch, Batches, TextPair, short_hash
from hans_eval.models.prompt import Prompt
from hans_eval.predictions.replies import ReplyReader
from hans_eval.predictions.run import System
from hans_eval.threads import map_unordered
from hans_scoring import LABELS, UNPARSED, HansError, Message, ScoreKind, quote

FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 0.5, 30.0
MAX_RETRY_AFTER_SECONDS = 600.0
MAX_CONCURRENCY = 256
_DEFAULT_REQUEST = {"temperature": 0, "max_tokens": 1024}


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


class _PassingFault(Exception):
    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def _retry_after(header: str) -> float:
    try:
        return Retry().parse_retry_after(header.partition(".")[0])  # some servers send a fraction
    except InvalidHeader:
        return 0.0


class EndpointModel:
    scores: ScoreKind | None = None

    def __init__(self, model: str, settings: Endpoint, prompt: Prompt) -> None:
        try:
            url = urlsplit(settings.url)
            valid = url.scheme in ("http", "https") and url.hostname and url.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise HansError("The endpoint is not a URL. Expected one such as http://localhost:8000/v1.")
        check_whole_number("The concurrency", settings.concurrency, 1)
        check_whole_number("The number of retries", settings.retries, 0)
        if not 0 < settings.timeout < 1e6:
            raise HansError(f"The timeout is {settings.timeout}. Expected a positive number of seconds.")
        self._key = os.environ.get(settings.api_key_env, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise HansError(f"The key in {settings.api_key_env} has characters that no key has. Copy it again.")

        base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = url._replace(path=f"{base}/chat/completions").geturl()
        self._address = url.netloc.rpartition("@")[2] + base  # without the credentials that a URL can carry
        self._secrets = [s for s in (self._key, url.password, *(value for _, value in parse_qsl(url.query))) if s]
        fields = {**_DEFAULT_REQUEST, **settings.request, "model": model}
        self._body = {name: value for name, value in fields.items() if value is not None}
        self._settings, self._prompt = settings, prompt
        self._reader = ReplyReader(dict(zip(prompt.answers, prompt.order)))
        self._sessions = threading.local()
        self._not_before = 0.0
        self.order: tuple[int, ...] | None = None
        self.answers, self.warnings = prompt.answers, list(prompt.warnings)
        request_hash = short_hash(prompt.template, prompt.answers, json.dumps(self._body, sort_keys=True))
        self.system = System(model, prompt=request_hash, endpoint=self._address)

    def _redact(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return " ".join(text.split())[:300]

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _request(self, question: str) -> tuple[str, bool]:
        """The reply, and whether the token limit cut it off."""
        if not hasattr(self._sessions, "session"):
            self._sessions.session = requests.Session()
        try:
            response = self._sessions.session.post(
                self._url,
                json=self._body | {"messages": [{"role": "user", "content": question}]},
                auth=self._authorize if self._key else None,
                timeout=self._settings.timeout,
                allow_redirects=False,
            )
        except requests.Timeout:
            raise _PassingFault(f"no reply within {self._settings.timeout:g} s") from None
        except requests.RequestException as error:
            raise _PassingFault(f"the connection failed ({type(error).__name__})") from None
        status = response.status_code
        if status in (408, 409, 429) or status >= 500:
            wait = _retry_after(response.headers.get("Retry-After", ""))
            raise _PassingFault(f"HTTP {status}: {self._redact(response.text)}", wait)
        if status in (401, 403):  # such replies often quote a part of the key
            raise HansError(f"{self._address} answered HTTP {status}. Put a valid key in {self._settings.api_key_env}.")
        if status != 200:
            raise HansError(
                f"{self._address} answered HTTP {status}: {self._redact(response.text)}",
                fix="Check the URL and the model's name. <request> changes the request's fields.",
            )
        try:
            reply = response.json()["choices"]
            content = (reply[0]["message"].get("content") if reply else None) or ""
            text = content if isinstance(content, str) else "".join(part.get("text", "") for part in content)
            return text, bool(reply) and reply[0].get("finish_reason") == "length"
        except (ValueError, LookupError, TypeError, AttributeError):
            raise _PassingFault(f"the reply is not a chat completion: {self._redact(response.text)!r}") from None

    def _ask(self, question: str, stopped: threading.Event) -> tuple[str, bool]:
        # The loop is not left to urllib3 or the openai SDK: they cannot see a failure inside an HTTP 200.
        delays: dict[str, Any] = {"backoff_factor": FIRST_DELAY_SECONDS, "backoff_jitter": FIRST_DELAY_SECONDS}
        retry, had_empty_reply = Retry(self._settings.retries, backoff_max=MAX_DELAY_SECONDS, **delays), False
        while not stopped.wait(max(0.0, self._not_before - time.monotonic())):
            try:
                text, cut_off = self._request(question)
            except _PassingFault as fault:
                attempt = len(retry.history) + 1
                if not retry.total or fault.retry_after > MAX_RETRY_AFTER_SECONDS:
                    asked = f" It asks for a pause of {fault.retry_after:.0f} s." if fault.retry_after else ""
                    raise HansError(
                        f"{self._address} failed {attempt} time(s); last: {fault}.{asked} Check the server."
                    ) from None
                # Retry-After holds for every worker, not only the one that was told.
                self._not_before = max(self._not_before, time.monotonic() + fault.retry_after)
                retry = retry.increment()
                stopped.wait(retry.get_backoff_time())
                continue
            if text.strip() or cut_off or had_empty_reply:
                return text, cut_off
            had_empty_reply = True  # once may be a hiccup; twice is the answer
        raise HansError("The run was stopped.")

    def predict(self, pairs: Sequence[TextPair]) -> Batches:
        stopped = threading.Event()

        def answer(position: int) -> Batch:
            text, cut_off = self._ask(self._prompt.fill(pairs[position]), stopped)
            label = self._reader.read(text, cut_off=cut_off)
            if label == UNPARSED and len(self.warnings) == len(self._prompt.warnings):
                fix = "It hit the token limit: raise max_tokens with <request>." if cut_off else ""
                self.warnings.append(Message(f"An example of an unparsed answer: {quote(self._redact(text))}.", fix))
            return [position], [LABELS[label]]

        try:
            workers = min(self._settings.concurrency, MAX_CONCURRENCY)
            yield from map_unordered(answer, range(len(pairs)), workers, wait_on_exit=False)
        finally:
            stopped.set()
