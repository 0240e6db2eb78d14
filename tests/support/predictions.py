"""Made-up predictions for the 30,000 official ids, with an accuracy that is worked out independently."""

import numpy as np

from hans_eval.data.pairs import PairSet
from hans_eval.data.sampling import sampler
from hans_eval.data.subcases import HANS_SUBCASES

# Five subcases of each label in turn, starting with non-entailment.
ENTAILED = np.arange(30_000) // 5000 % 2 == 1
NAMES = np.array(["entailment", "neutral", "contradiction"])


def probabilities(seed=0, skill=1.0):
    logits = np.random.default_rng(seed).normal(size=(30_000, 3))
    logits[:, 0] += np.where(ENTAILED, 2.0, 2.0 - skill)
    return np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)


SCORES = probabilities().round(6)
IDS = SCORES.argmax(axis=1)
LABELS = NAMES[IDS].tolist()
ACCURACY = float(np.mean((IDS == 0) == ENTAILED))
GOLD = np.where(ENTAILED, "entailment", "non-entailment").tolist()
_FIELDS = [
    {
        "i": i,
        "label": LABELS[i],
        "id": IDS[i],
        "reversed_id": 2 - IDS[i],
        "gold": GOLD[i],
        "gold3": NAMES[0 if ENTAILED[i] else 1 + i % 2],
        "right": (IDS[i] == 0) == ENTAILED[i],
        **dict(zip("enc", SCORES[i])),
    }
    for i in range(30_000)
]


def lines(template, header=None, rows=range(30_000)):
    body = [template.format_map(_FIELDS[i]) for i in rows]
    return "\n".join([header, *body] if header else body) + "\n"


OFFICIAL_LAYOUT = lines("ex{i},{label}", "pairID,gold_label")


def write(folder, content, name="preds.txt"):
    path = folder / name
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def stratified_sample(strata, size, seed):
    """The rows that `run` samples from a HANS set with these subcases."""
    return sampler(PairSet("custom", HANS_SUBCASES, strata, list), seed)(size)
