"""Which scripts a classifier can read. Its tokenizer encodes any, but has words only for those that it learnt from."""

from collections import Counter
from typing import Any

from hans_eval.grounding.content_words import script_of

_FEWEST_WORDS = 500
_LEAST_SHARE = 0.05  # of the vocabulary, for a script whose tokens are single characters
_JAPANESE = {"HIRAGANA", "KATAKANA"}


def known_scripts(tokenizer: Any) -> set[str]:
    texts = tokenizer.batch_decode([[token] for token in range(len(tokenizer))])
    letters = ([char for char in text if char.isalpha()] for text in texts if not text.isascii())
    tokens = [(script_of(token[0]), len(token)) for token in letters if token]
    everything = Counter(script for script, _ in tokens)
    words = Counter(script for script, length in tokens if length > 1)
    known = {
        name for name in everything if words[name] >= _FEWEST_WORDS or everything[name] >= _LEAST_SHARE * len(texts)
    }
    return known | _JAPANESE if known & _JAPANESE else known
