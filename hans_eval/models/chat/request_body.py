"""The fields of a chat request: our defaults, the user's own, and what stands in for a default that was refused."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeAlias

DEFAULTS = {"temperature": 0, "max_tokens": 1024}
TOKEN_LIMITS = ("max_tokens", "max_completion_tokens")
_REASONING_TOKENS = 8192
_FEWEST_ALTERNATIVES = 5  # that a server is known to allow
_UNSUPPORTED = ("unsupported_parameter", "unsupported_value", None)


class Adaptation(NamedTuple):
    replacement: Mapping[str, int]
    consequence: str


Adaptations: TypeAlias = Mapping[str, Adaptation]  # by the field that was refused


def request_body(fields: Mapping[str, Any], user_fields: Mapping[str, Any], adapted: Adaptations) -> dict[str, Any]:
    """`fields` are those of this request. The `user_fields` come before all others, and None removes one."""
    body = {**DEFAULTS, **fields}
    for name, (replacement, _) in adapted.items():
        if name in body:
            del body[name]
            body |= replacement
    if "max_completion_tokens" in body and "max_tokens" in fields:
        body["max_completion_tokens"] = max(fields["max_tokens"], _REASONING_TOKENS)
    if "max_completion_tokens" in user_fields:
        body.pop("max_tokens", None)
    return {name: value for name, value in (body | dict(user_fields)).items() if value is not None}


def adaptation_to(error: Mapping[str, Any], said: str, sent: Mapping[str, Any]) -> Adaptations:
    """`sent` are the fields that may be changed. Not every server names the one that it refused as `param`."""
    param = error.get("param")
    named = said.lower() if param is None else str(param)
    if "temperature" in sent and "temperature" in named:
        return {"temperature": Adaptation({}, "none was sent. Its replies may differ between runs")}
    is_renamed = param == "max_tokens" and error.get("code") in _UNSUPPORTED
    is_renamed |= "max_completion_tokens" in said and "support" in said
    if is_renamed and sent.get("max_tokens") == DEFAULTS["max_tokens"]:
        limit = {"max_completion_tokens": _REASONING_TOKENS}
        return {"max_tokens": Adaptation(limit, f"max_completion_tokens={_REASONING_TOKENS} was sent instead")}
    if "top_logprobs" in sent and "logprobs" in named:
        allowed = [number for number in map(int, re.findall(r"\b\d{1,2}\b", said)) if 1 < number < sent["top_logprobs"]]
        if "top_logprobs" in named and sent["top_logprobs"] > _FEWEST_ALTERNATIVES:
            allowed = allowed or [_FEWEST_ALTERNATIVES]
        if allowed:
            return {"top_logprobs": Adaptation({"top_logprobs": max(allowed)}, f"{max(allowed)} were asked for")}
    return {}
