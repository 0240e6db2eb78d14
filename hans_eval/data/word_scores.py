"""What the untrained baselines go by: a pair's word overlap, and its hypothesis's length."""

import numpy as np

from hans_eval.common.memory import collector_paused
from hans_eval.common.tokens import lower_words
from hans_eval.data.pairs import PairSet
from hans_scoring import Array


@collector_paused()
def word_scores(data: PairSet, rows: Array) -> Array | None:
    """A row with the share of each hypothesis's words that its premise has, and one with their number.

    HANS and probes are built so that both mislead, and have none.
    """
    if data.grouping.heuristics or data.twins:
        return None
    if not data.has_text:
        return None if data.known_word_scores is None else data.known_word_scores[:, rows]
    pairs = [data.pairs[row] for row in rows.tolist()]
    hypotheses = [lower_words(pair.hypothesis) for pair in pairs]
    of_premise: dict[str, list[int]] = {}
    for at, pair in enumerate(pairs):
        of_premise.setdefault(pair.premise, []).append(at)
    shared = np.zeros(len(pairs))
    for premise, positions in of_premise.items():
        known = set(lower_words(premise))
        for at in positions:
            shared[at] = sum(word in known for word in hypotheses[at])
    lengths = np.array(list(map(len, hypotheses)))
    return np.array([shared / np.maximum(lengths, 1), lengths])
