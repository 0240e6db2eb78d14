"""Read a long premise in overlapping windows, and keep the window with the highest P(entailment)."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import Any

import numpy as np

from hans_eval.common.sentences import split_sentences
from hans_eval.models.predictor import Batches, Predictor, TextPair, Window
from hans_scoring import Rule

# Where a window may start or end, the best first. Half a sentence can assert what the whole does not.
_BREAKS = (re.compile(r"[.!?][\"')\u201d]*\s+|[\u3002\uff01\uff1f]|\n+"), re.compile(r"\s+"))
_MOST_CHARACTERS_PER_TOKEN = 12
_PAIRS_AT_ONCE = 200  # a pair is saved only when all its windows are done


def _breaks(premise: str, low: int, high: int) -> list[int]:
    """The places above `low` and up to `high` where a window may end: after sentences, or else after words."""
    for pattern in _BREAKS:
        if found := [match.end() for match in pattern.finditer(premise, low, high)]:
            return found
    return []


def windows(pair: TextPair, window: Window) -> Iterator[str]:
    """Each is as long as fits, and the next starts at a sentence near its last third, never in its first half."""
    premise, *rest = pair
    start = 0
    while True:
        ends = range(start + 1, min(len(premise), start + _MOST_CHARACTERS_PER_TOKEN * window.tokens) + 1)

        def length(end: int, start: int = start) -> int:
            return window.lengths([(premise[start:end], *rest)])[0]

        limit = start + max(1, bisect_right(ends, window.tokens, key=length))
        if limit == len(premise):
            yield premise[start:]
            return
        sentence_ends = [match.end() for match in _BREAKS[0].finditer(premise, start, limit + 1)]
        end = (sentence_ends or _breaks(premise, start, limit + 1) or [limit])[-1]
        yield premise[start:end].rstrip()
        last_third = end - (end - start) // 3
        if sentence_ends:
            later = [at for at in sentence_ends[:-1] if at >= last_third] or sentence_ends[-2:-1]
            start = later[0] if later and later[0] > (start + end) // 2 else end
        else:
            start = (_breaks(premise, last_third, end) or [last_third])[0]
        if start >= len(premise):
            return


def chunks_of(document: str, limit: int, length: Callable[[str], int]) -> list[str]:
    """As many whole sentences as fit each, as the makers of grounding checkers divide a document."""
    chunks = [""]
    used = 0
    for line in document.split("\n"):
        for sentence in split_sentences(line):
            size = length(sentence)
            if used and used + size > limit:
                chunks.append("")
                used = 0
            chunks[-1] += f"{sentence} "
            used += size
        chunks[-1] = chunks[-1].rstrip(" ") + "\n"
    return [chunk.strip() for chunk in chunks]


def predict_in_windows(predictor: Predictor, rule: Rule, pairs: Sequence[TextPair]) -> Batches:
    window = predictor.window
    assert window is not None

    def best(predictions: list[Any]) -> Any:
        log_odds = predictor.scores_of(predictions, rule).log_odds if len(predictions) > 1 else None
        return predictions[0 if log_odds is None else int(np.argmax(log_odds))]

    too_long = window.overflows(pairs)
    fitting = [at for at in range(len(pairs)) if at not in too_long]
    long = list(too_long)
    for part in [fitting, *(long[at : at + _PAIRS_AT_ONCE] for at in range(0, len(long), _PAIRS_AT_ONCE))]:
        pieces: list[tuple[int, str]] = []
        for at in part:
            premises = windows(pairs[at], window) if at in too_long else [pairs[at][0]]
            pieces += [(at, premise) for premise in premises]
        counts = Counter(at for at, _ in pieces)
        scores: dict[int, list[Any]] = {}
        if not pieces:
            continue
        with closing(predictor.predict([(text, *pairs[at][1:]) for at, text in pieces])) as batches:
            for positions, predictions in batches:
                for position, logits in zip(positions, predictions):
                    scores.setdefault(pieces[position][0], []).append(logits)
                owners = dict.fromkeys(pieces[position][0] for position in positions)
                if done := [at for at in owners if len(scores[at]) == counts[at]]:
                    yield done, [best(scores.pop(at)) for at in done]
