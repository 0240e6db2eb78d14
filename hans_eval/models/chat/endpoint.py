"""An OpenAI-compatible chat API, and how requests get to it."""

import json
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import Future
from concurrent.futures import TimeoutError as FutureTimeout
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple
from urllib.parse import parse_qsl, urlsplit

import requests
from urllib3 import Retry
from urllib3.exceptions import InvalidHeader

from hans_errors import HansError, quote
from hans_eval.common.errors import check_whole_number, counted
from hans_eval.models.chat.api_key import advice_on_key, has_credentials, key_for
from hans_eval.models.chat.request_body import DEFAULTS, Adaptations, adaptation_to, request_body
from hans_eval.runs.replies.reply import FAILED, FILTERED, ending_of, text_of
from hans_eval.tables.cells import ABSENT, as_number, follow

FIRST_DELAY_SECONDS, MAX_DELAY_SECONDS = 0.5, 30.0
MAX_RETRY_AFTER_SECONDS = 600.0
_FILTER_CODES = ("content_filter", "content_policy_violation", "invalid_prompt")
_CHECK_THE_REQUEST = "Check the URL and the model's name. <request> changes the request's fields."
# As Gemini's RetryInfo gives it, or as a message does.
_WAIT_IN_BODY = re.compile(r'(?:"retryDelay": ?"|(?:retry|try again) (?:in|after) )(\d+(?:\.\d+)?) ?(ms|s)')
_SHORTEST_REAL_KEY = 12  # a dummy such as "none" could be a word of a reply


@dataclass(frozen=True)
class Endpoint:
    """An OpenAI-compatible chat API, for `hans_eval.run` when the URL alone is not enough.

    Attributes:
        url: the base URL, such as http://localhost:8000/v1.
        api_key_env: the environment variable that holds the key. Without it, only OpenAI's own host gets
            OPENAI_API_KEY, and any other gets no key.
        concurrency: the most requests in flight at once.
        timeout: seconds to wait for a whole reply.
        retries: how often to repeat a request that failed in a way that may pass.
        request: more fields for the request's body. None removes a field.

    Examples:
        >>> hans_eval.Endpoint("http://localhost:8000/v1", request={"max_tokens": 4096}).concurrency
        8
    """

    url: str = field(repr=False)
    api_key_env: str | None = None
    concurrency: int = 8
    timeout: float = 120.0
    retries: int = 6
    request: Mapping[str, Any] = field(default_factory=dict)


def choose_endpoint(given: str | Endpoint | None, **settings: Any) -> Endpoint | None:
    """The settings that are not None replace the endpoint's own."""
    settings = {name: value for name, value in settings.items() if value is not None}
    if given is None:
        for name in settings:
            raise HansError("Only an endpoint has that option.", fix=f"Give <endpoint>, or leave out <{name}>.")
        return None
    if isinstance(text := settings.get("request"), str):
        with suppress(ValueError):
            settings["request"] = json.loads(text or "{}")
    if not isinstance(settings.get("request", {}), Mapping):
        raise HansError(f'The request is {quote(text)}. Expected a JSON object, such as {{"max_tokens": 4096}}.')
    return replace(given if isinstance(given, Endpoint) else Endpoint(given), **settings)


class _PassingFault(Exception):
    def __init__(self, reason: str, retry_after: float = 0.0) -> None:
        super().__init__(reason)
        self.retry_after = retry_after


def _retry_after(response: requests.Response) -> float:
    if milliseconds := as_number(response.headers.get("retry-after-ms")):
        return milliseconds / 1000
    header = response.headers.get("Retry-After", "")
    if not header:
        waits = _WAIT_IN_BODY.findall(response.text)
        return max((float(number) / (1000 if unit == "ms" else 1) for number, unit in waits), default=0.0)
    try:
        return as_number(header) or Retry().parse_retry_after(header)
    except InvalidHeader:
        return 0.0


def _error_in(body: Any) -> dict[str, Any] | None:
    """Providers put it beside the choices or inside one, even under HTTP 200."""
    body = body[0] if isinstance(body, list) and body else body
    choice = follow(body, "choices.0")
    errors = [follow(body, "error"), follow(choice, "error")]
    reason = follow(choice, "finish_reason")
    if ending_of(reason) == FAILED:
        errors.append({"message": f"the model stopped with {quote(reason)}"})
    error = next((error for error in errors if error and error is not ABSENT), None)
    return error if error is None or isinstance(error, dict) else {"message": error}


def _is_filtered(status: int, error: dict[str, Any]) -> bool:
    """As Azure and OpenAI say it, and OpenRouter."""
    is_flagged = 403 in (status, error.get("code")) and follow(error, "metadata.reasons") is not ABSENT
    says_flagged = status == 403 and "flagged" in str(error.get("message"))
    return error.get("code") in _FILTER_CODES or is_flagged or says_flagged


class RefusedRequestError(HansError):
    """The server does not take the request as it is."""


class Completion(NamedTuple):
    text: str
    ending: str = ""
    tokens: Any = None  # with their log-probabilities, as the server gave them
    usage: tuple[int, int] | None = None
    is_routed: bool = False  # a router chose the provider


def _usage(body: Any) -> tuple[int, int] | None:
    read, written = follow(body, "usage.prompt_tokens"), follow(body, "usage.completion_tokens")
    return (read, written) if isinstance(read, int) and isinstance(written, int) else None


class ChatClient:
    """Sends one model's requests, and repeats those that fail in a way that may pass."""

    def __init__(self, model: str, settings: Endpoint) -> None:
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
        self._key_variable, self._key = key_for(url, settings.api_key_env)
        self._uses_proxies = url.scheme == "https" or not (self._key or has_credentials(url))

        base = url.path.rstrip("/").removesuffix("/chat/completions") or "/v1"
        self._url = url._replace(path=f"{base}/chat/completions").geturl()
        self.address = url.netloc.rpartition("@")[2] + base  # without the credentials that a URL can carry
        self._secrets = [s for s in (self._key, url.password, *(value for _, value in parse_qsl(url.query))) if s]
        self._user_fields = {**settings.request, "model": model}
        self._settings = settings
        self._sessions = threading.local()
        self._not_before = 0.0
        self.adapted: Adaptations = {}
        self.request = json.dumps(
            {name: value for name, value in (DEFAULTS | self._user_fields).items() if value is not None}, sort_keys=True
        )

    def _hide_secrets(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "[hidden]")
        return text

    def _authorize(self, request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {self._key}"
        return request

    def _post(self, body: dict[str, Any]) -> requests.Response:
        """On a thread of its own, because the time-out of requests starts again with every byte."""
        session = vars(self._sessions).pop("session", None) or requests.Session()
        outcome: Future[requests.Response] = Future()
        timeout = self._settings.timeout
        auth = self._authorize if self._key else None
        session.trust_env = self._uses_proxies  # a proxy could read a key that goes over plain HTTP

        def send() -> None:
            try:
                response = session.post(self._url, json=body, auth=auth, timeout=timeout, allow_redirects=False)
                outcome.set_result(response)
            except Exception as error:
                outcome.set_exception(error)

        threading.Thread(target=send, daemon=True).start()
        try:
            response = outcome.result(timeout)
        except (FutureTimeout, requests.Timeout):
            raise _PassingFault(f"no whole reply within {timeout:g} s") from None
        except requests.RequestException as error:
            raise _PassingFault(f"the connection failed ({type(error).__name__})") from None
        self._sessions.session = session
        return response

    def _request(self, fields: dict[str, Any], adapted: Adaptations) -> Completion:
        """An adaptation is kept for later requests only once it has worked."""
        sent = request_body(fields, self._user_fields, adapted)
        response = self._post(sent)
        try:
            body = response.json()
        except ValueError:
            body = None
        status = response.status_code
        error = _error_in(body)
        said = " ".join(self._hide_secrets(str((error or {}).get("message") or response.text)).split())[:300]
        if error and _is_filtered(status, error):
            return Completion(said, FILTERED)
        ours = {name: value for name, value in sent.items() if name not in self._user_fields}
        if status in (400, 422) and (more := adaptation_to(error or {}, said, ours)):
            return self._request(fields, {**adapted, **more})
        if error and "insufficient_quota" in (error.get("code"), error.get("type")):
            raise HansError(f"{self.address} has no quota left for this key: {said}")
        is_about_format = status >= 500 and any(
            name in fields and name in said for name in ("response_format", "logprobs")
        )
        if (status in (408, 409, 429) or status >= 500 or (status == 200 and error)) and not is_about_format:
            raise _PassingFault(f"HTTP {status}: {said}", _retry_after(response))
        if status == 401:  # such replies often quote a part of the key
            raise HansError(f"{self.address} answered HTTP 401.", fix=advice_on_key(self._key_variable))
        if status != 200:
            fix = {402: "Check your account's credit.", 403: advice_on_key(self._key_variable)}.get(
                status, _CHECK_THE_REQUEST
            )
            param = f" ({error['param']})" if error and error.get("param") else ""
            raise RefusedRequestError(f"{self.address} answered HTTP {status}: {said}{param}", fix=fix)
        self.adapted = {**self.adapted, **adapted}
        return self._completion(body, said)

    def _completion(self, body: Any, said: str) -> Completion:
        message, reason = follow(body, "choices.0.message"), follow(body, "choices.0.finish_reason")
        if not isinstance(message, dict):
            if ending_of(reason) == FILTERED:
                return Completion(str(reason), FILTERED, usage=_usage(body))
            raise _PassingFault(f"the reply is not a chat completion: {said!r}")
        ending = FILTERED if message.get("refusal") else ending_of(reason)
        text = text_of(message.get("refusal") or message.get("content"))
        text = text.replace(self._key, "[hidden]") if len(self._key) >= _SHORTEST_REAL_KEY else text
        tokens = follow(body, "choices.0.logprobs.content")
        return Completion(text, ending, tokens if isinstance(tokens, list) else None, _usage(body), "provider" in body)

    def ask(self, fields: dict[str, Any], stopped: threading.Event) -> Completion:
        """`fields` are the messages and whatever else this request needs."""
        # The loop is not left to urllib3 or the openai SDK: they cannot see a failure inside an HTTP 200.
        delays: dict[str, Any] = {"backoff_factor": FIRST_DELAY_SECONDS, "backoff_jitter": FIRST_DELAY_SECONDS}
        retry = Retry(self._settings.retries, backoff_max=MAX_DELAY_SECONDS, **delays)
        had_empty_reply = False
        while not stopped.wait(max(0.0, self._not_before - time.monotonic())):
            try:
                reply = self._request(fields, self.adapted)
            except _PassingFault as fault:
                attempt = len(retry.history) + 1
                if not retry.total or fault.retry_after > MAX_RETRY_AFTER_SECONDS:
                    asked = f" It asks for a pause of {fault.retry_after:.0f} s." if fault.retry_after else ""
                    problem = f"{self.address} failed {counted(attempt, 'time')}; last: {fault}.{asked}"
                    raise HansError(problem, fix="Check the server.") from None
                # Retry-After holds for every worker, not only the one that was told.
                self._not_before = max(self._not_before, time.monotonic() + fault.retry_after)
                retry = retry.increment()
                stopped.wait(retry.get_backoff_time())
                continue
            if reply.text.strip() or reply.ending or had_empty_reply:
                return reply
            had_empty_reply = True  # once may be a hiccup; twice is the answer
        raise HansError("The run was stopped.")
