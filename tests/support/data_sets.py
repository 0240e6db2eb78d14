"""Small data sets whose artifacts are known."""

import itertools
import random

import hans_eval

NAMES = ["entailment", "neutral", "contradiction"]
QUICK = {"baselines": "majority,premise_only,hypothesis_only", "progress": False}


def rows(count, seed=0, cue=None):
    """Labels at random, so only a planted cue can predict them."""
    draw, made = random.Random(seed), []
    for pair in hans_eval.generate(seed=seed, per_subcase=count // 30):
        label = draw.choice(NAMES)
        planted = f" {cue}" if cue and label == "neutral" and draw.random() < 0.6 else ""
        made.append({"premise": pair.premise, "hypothesis": pair.hypothesis + planted, "label": label})
    return made


def negated(yes="entailment", no="contradiction"):
    """240 rows of premise, hypothesis and label, in which "hardly" gives the label away."""
    people, things = ["baker", "pilot", "nurse", "tailor", "judge"], ["kite", "drum", "map", "vase", "coat", "bell"]
    return [
        (f"The {who} sold a {what} on {day}.", f"The {who} {word}sold a {what}.", label)
        for who, what, day in itertools.product(people, things, ["Monday", "Tuesday", "Friday", "Sunday"])
        for word, label in (("", yes), ("hardly ", no))
    ]


PLAIN_SENTENCES = [
    "The insurer paid the garage.",
    "A storm damaged the roof in March.",
    "The tenant has signed the lease.",
    "The loan was approved by the bank.",
    "A courier is delivering a parcel.",
    "The kettle boils quickly.",
    "If the valve is open, the pump must stop.",
    "The plumber said that the pipe was old.",
]
