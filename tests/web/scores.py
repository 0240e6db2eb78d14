"""Small prediction files for the Score tab, with their right figures."""

import numpy as np
from playwright.sync_api import expect

import hans_eval
from tests.support.predictions import NAMES, write

PAIRS = hans_eval.generate(per_subcase=10)
IS_ENTAILED = np.array([pair.label == "entailment" for pair in PAIRS])


def scores_of(seed):
    logits = np.random.default_rng(seed).normal(size=(len(PAIRS), 3)) + np.outer(IS_ENTAILED, [2, 0, 0])
    return (np.exp(logits) / np.exp(logits).sum(axis=1, keepdims=True)).round(6)


def as_csv(scores):
    rows = (f"{pair.pair_id},{','.join(map(str, row))}" for pair, row in zip(PAIRS, scores))
    return "\n".join(["pairID,prob_0,prob_1,prob_2", *rows])


def share_right(said_entailed):
    return f"{100 * np.mean(said_entailed == IS_ENTAILED):.1f}%"


def top_label_accuracy(*seeds):
    return share_right(np.array([scores_of(seed).argmax(axis=1) == 0 for seed in seeds]))


def as_labels(scores):
    """These are quicker to report on than scores, which get a plot."""
    return "\n".join(
        ["pairID,prediction", *(f"{pair.pair_id},{NAMES[row.argmax()]}" for pair, row in zip(PAIRS, scores))]
    )


def seed_file(folder, seed, layout=as_labels):
    """As training leaves them: all with one name."""
    (folder / str(seed)).mkdir(exist_ok=True)
    return write(folder / str(seed), layout(scores_of(seed)), "preds.csv")


def in_view(locator, text=""):
    locator.filter(has_text=text).wait_for()
    expect(locator).to_be_in_viewport(ratio=0.99)
