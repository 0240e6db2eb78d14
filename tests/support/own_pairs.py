"""A made-up NLI set with uneven groups and unlabelled rows, and its scores by a plain count."""

import zlib

import numpy as np
import pandas as pd

NAMES = ["entailment", "neutral", "contradiction"]


def own_pairs(size=400, genres=None):
    random, genres = np.random.default_rng(0), genres or {"news": 0.7, "legal": 0.25, "chat": 0.05}
    labels = random.choice([*NAMES, "-"], size, p=[0.3, 0.4, 0.25, 0.05])
    return pd.DataFrame(
        {
            "uid": [f"q{size - row}x" for row in range(size)],
            "premise": [f"The pilot saw {row} birds ." for row in range(size)],
            "hypothesis": [f"The nurse {'agreed' if label == 'entailment' else 'left'} ." for label in labels],
            "label": labels,
            "genre": random.choice(list(genres), size, p=list(genres.values())),
        }
    )


def predicted(frame, seed=0):
    random = np.random.default_rng(seed)
    return [label if label != "-" and random.random() < 0.6 else str(random.choice(NAMES)) for label in frame["label"]]


def says(premise, hypothesis):
    """A model with some skill on these pairs, as logits with entailment first."""
    noise = np.random.default_rng(zlib.crc32((premise + hypothesis).encode())).normal(0, 2, 3)
    return (noise + np.array([3 if "left" not in hypothesis else -1, 0, 0])).tolist()


def counted(frame, said, group=None):
    frame = frame.assign(right=(np.array(said) == "entailment") == (frame["label"] == "entailment"))
    frame = frame[frame["label"] != "-"]
    by_label = frame.groupby(frame["label"] == "entailment")["right"].mean()
    overall = {
        "accuracy": frame["right"].mean(),
        "entailment_accuracy": by_label[True],
        "non_entailment_accuracy": by_label[False],
    }
    return overall | (frame.groupby(group)["right"].mean().to_dict() if group else {})
