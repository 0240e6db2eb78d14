"""Detect a server that cuts long prompts without an error, by its own count of their tokens."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeAlias
from uuid import uuid4

from hans_errors import HansError

Messages: TypeAlias = Sequence[Mapping[str, str]]

_FEWEST_WORDS = 100  # no server's context is shorter
_FEWEST_TOKENS_PER_WORD = 0.9
_SHORTEST_CONTEXT = 256
_PROMPTS_AT_A_CEILING = 3
_CLEARLY_LONGER = 1.1


def _uncached(messages: Messages) -> Messages:
    """A cache holds the starts of earlier prompts, and none of those began like this."""
    first, *later = messages
    return [{**first, "content": f"{uuid4().hex[:8]}\n{first['content']}"}, *later]


class TokenCounts:
    def __init__(self, address: str) -> None:
        self._address = address
        self._most_words_recounted = 0  # of a prompt that only seemed to be cut
        self._highest = 0
        self._lengths_at_highest: set[int] = set()

    def _refusal(self, sign: str) -> HansError:
        fix = (
            "Give the server a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH), and give <restart=True>. "
            "If it only counts oddly, give <checks=False>."
        )
        return HansError(f"{self._address} cut the prompt, so the model did not read all of it: {sign}.", fix=fix)

    def check(self, messages: Messages, tokens: int, count: Callable[[Messages], int]) -> None:
        """A word takes at least one token, and an honest count has no ceiling. A count of 0 says nothing.

        Ollama 0.30 leaves out the tokens that it had cached, so `count` asks again before a low count is believed.
        """
        text = " ".join(message["content"] for message in messages)
        words = len(text.split())
        fewest_tokens = _FEWEST_TOKENS_PER_WORD * words
        may_be_too_long = words >= _FEWEST_WORDS and words > self._most_words_recounted
        if may_be_too_long and 0 < tokens < fewest_tokens:
            tokens = count(_uncached(messages)) or tokens
            if tokens < fewest_tokens:
                raise self._refusal(f"it counted {tokens:,} tokens for {words:,} words")
            self._most_words_recounted = max(self._most_words_recounted, words)
        if tokens < max(self._highest, _SHORTEST_CONTEXT) or tokens > len(text.encode()):
            return
        lengths = {len(text), *(self._lengths_at_highest if tokens == self._highest else ())}
        self._highest, self._lengths_at_highest = tokens, lengths
        if len(lengths) >= _PROMPTS_AT_A_CEILING and max(lengths) > _CLEARLY_LONGER * min(lengths):
            sizes = f"{min(lengths):,} to {max(lengths):,} characters"
            raise self._refusal(f"it counted {tokens:,} tokens, and never more, for prompts of {sizes}")
