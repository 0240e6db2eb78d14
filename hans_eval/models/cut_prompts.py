"""Some servers cut a long prompt and give no error. Their own count of its tokens can show that."""

from collections.abc import Mapping, Sequence

from hans_errors import HansError

_FEWEST_WORDS = 100  # no server's context is shorter
_FEWEST_TOKENS_PER_WORD = 0.9
_SHORTEST_CONTEXT = 256
_PROMPTS_AT_A_CEILING = 3
_CLEARLY_LONGER = 1.1


class TokenCounts:
    def __init__(self, address: str) -> None:
        self._address = address
        self._highest = 0
        self._lengths_at_highest: set[int] = set()

    def _refusal(self, sign: str) -> HansError:
        fix = (
            "Give the server a longer context (in Ollama, OLLAMA_CONTEXT_LENGTH), and give <restart=True>. "
            "If it only counts oddly, give <checks=False>."
        )
        return HansError(f"{self._address} cut the prompt, so the model did not read all of it: {sign}.", fix=fix)

    def check(self, messages: Sequence[Mapping[str, str]], tokens: int) -> None:
        """A word takes at least one token, and an honest count has no ceiling. A count of 0 says nothing."""
        text = " ".join(message["content"] for message in messages)
        words = len(text.split())
        if words >= _FEWEST_WORDS and 0 < tokens < _FEWEST_TOKENS_PER_WORD * words:
            raise self._refusal(f"it counted {tokens:,} tokens for {words:,} words")
        if tokens < max(self._highest, _SHORTEST_CONTEXT) or tokens > len(text.encode()):
            return
        lengths = {len(text), *(self._lengths_at_highest if tokens == self._highest else ())}
        self._highest, self._lengths_at_highest = tokens, lengths
        if len(lengths) >= _PROMPTS_AT_A_CEILING and max(lengths) > _CLEARLY_LONGER * min(lengths):
            sizes = f"{min(lengths):,} to {max(lengths):,} characters"
            raise self._refusal(f"it counted {tokens:,} tokens, and never more, for prompts of {sizes}")
