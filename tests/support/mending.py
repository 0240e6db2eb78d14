"""A mending that takes a moment."""

import random

import pytest

from tests.support.models import tiny_tokenizer

USUAL_WARNINGS = pytest.mark.may_warn(
    "Without the official files",
    "being in HANS or the control",
    "changed its label",
    "constant guess",
    "control's accuracy fell",
    "hold the model in place",
    "was mended",
)


HELD_OUT = ["ln_passive", "le_passive"]
QUICK = {
    "source": "templates",
    "data": "generated",
    "sample": 300,
    "steps": 10,
    "learning_rate": 0.003,
    "progress": False,
}


def ordinary(count, seed=0):
    draw, words = random.Random(seed), sorted(tiny_tokenizer().vocab)[10:]
    return [
        {
            "premise": " ".join(draw.choices(words, k=draw.randint(4, 12))),
            "hypothesis": " ".join(draw.choices(words, k=4)),
            "label": draw.choice(["entailment", "neutral", "contradiction"]),
        }
        for _ in range(count)
    ]
