"""A document with answers, and a checker that goes by word overlap."""

import re

import hans_eval

DOCUMENT = "The shop opens at nine. Its owner is Ms. Reed.[1] Parking costs $2.50 an hour. Dogs may enter."
ROWS = [
    {"id": 7, "contexts": [DOCUMENT], "answer": "Dogs may enter. The shop opens at nine."},
    {"id": 8, "contexts": [DOCUMENT], "answer": "Dogs may enter. Coffee may be free. The shop opens at 10."},
    {"id": 9, "contexts": [], "answer": "Dogs may enter."},
    {"id": 10, "contexts": [DOCUMENT], "answer": " "},
]


def overlap(premise, hypothesis):
    words = re.findall(r"\w+", hypothesis.lower())
    return sum(word in re.findall(r"\w+", premise.lower()) for word in words) / len(words)


def check(data=ROWS, *more, model=overlap, **options):
    return hans_eval.check(model, data, *more, **{"threshold": 0.9, "progress": False, **options})
