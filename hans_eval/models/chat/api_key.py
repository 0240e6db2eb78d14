"""Choose an endpoint's API key. A key goes only to its owner, and never to another machine in the clear."""

import os
import re
from ipaddress import ip_address
from urllib.parse import SplitResult, parse_qsl

from hans_errors import HansError, quote

_OPENAI_VARIABLE = "OPENAI_API_KEY"
_OPENAI_HOST = re.compile(r"(?:[a-z]+\.)?api\.openai\.com")  # also a region's


def _is_this_machine(host: str) -> bool:
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost" or host.endswith(".localhost")


def has_credentials(url: SplitResult) -> bool:
    return "@" in url.netloc or any(re.search(r"(?i)key|token|secret", name) for name, _ in parse_qsl(url.query))


def key_for(url: SplitResult, named: str | None) -> tuple[str | None, str]:
    """Return `(variable, key)` for this endpoint. The key is empty if there is none."""
    host = str(url.hostname)
    # Libraries disagree on where the host is beside a backslash.
    is_openai = url.scheme == "https" and _OPENAI_HOST.fullmatch(host) and "\\" not in url.netloc
    variable = _OPENAI_VARIABLE if named is None and is_openai else named
    key = "" if variable is None else os.environ.get(variable, "").strip()
    if named is not None and not key:
        # A key that was given in place of the name must not be shown.
        name = quote(named) if re.fullmatch(r"[A-Z][A-Z\d_]{0,40}", named) else "that was named"
        raise HansError(
            f"The variable {name} is not set.", fix="Set it, or give <api_key_env> the name of one that is."
        )
    if not (key.isascii() and key.isprintable()):
        raise HansError(f"The key in {variable} has characters that no key has. Copy it again.")
    if (key or has_credentials(url)) and url.scheme == "http" and (not _is_this_machine(host) or "\\" in url.netloc):
        problem = f"A key would go to {host} over plain HTTP, where others can read it."
        raise HansError(problem, fix="Use https, a tunnel to localhost, or no key.")
    return variable, key


def advice_on_key(variable: str | None) -> str:
    if variable is None:
        return "No key was sent. Put this server's key in an environment variable, and name that with <api_key_env>."
    return f"Put a valid key in {variable}."
