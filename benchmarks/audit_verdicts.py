"""How often the audit's verdict is right, on sets whose artifacts are known.

Usage: python benchmarks/audit_verdicts.py SNLI_3000 SNLI_25000
Both are SNLI train pairs as JSON lines, with `premise` and `hypothesis`. The exit status is 1 if a rate is out of
bounds. The tests run the first trials of each simulation, against the same bounds.
"""

import argparse
import random
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from common import print_table

import hans_eval

BASELINES = "majority,premise_only,hypothesis_only"
TWO_LABELS = ["entailment", "non-entailment"]
THREE_LABELS = ["entailment", "neutral", "contradiction"]
WORDS = [f"{first}{second}" for first in "bdfgklmnprst" for second in ("ar", "en", "il", "on", "um", "ash", "ock")]
MOST_WRONG = 0.05  # the share of trials that may get the opposite of the true verdict


@dataclass(frozen=True)
class Simulation:
    trial: Callable[[int], str]  # from a seed to a verdict
    trials: int
    truth: str
    least_right: float  # as a share of the trials

    def verdicts(self, trials: int) -> Counter[str]:
        return Counter(self.trial(seed) for seed in range(trials))

    def is_within_bounds(self, verdicts: Counter[str]) -> bool:
        opposite = "artifacts" if self.truth == "clean" else "clean"
        wrong, right = verdicts[opposite] / verdicts.total(), verdicts[self.truth] / verdicts.total()
        return wrong <= MOST_WRONG and right >= self.least_right


@cache
def _read(path: Path) -> pd.DataFrame:
    return pd.read_json(path, lines=True)


def _verdict(pairs: object, **options: int) -> str:
    return hans_eval.audit(pairs, baselines=BASELINES, progress=False, **options).verdict.status


def _with_random_labels(path: Path, shares: tuple[float, ...], seed: int) -> str:
    pairs = _read(path)
    labels = np.random.default_rng(seed).choice(THREE_LABELS, len(pairs), p=shares)
    return _verdict(pairs.assign(label=labels), seed=seed)


def _with_a_cue(path: Path, side: str | None, seed: int) -> str:
    draw = np.random.default_rng(seed)
    pairs = _read(path).sample(draw.integers(1000, 2001), random_state=seed)[["premise", "hypothesis"]]
    pairs["label"] = draw.choice(TWO_LABELS, len(pairs))
    if side:  # in 40% of one label's rows and 20% of the other's, which is an AUC of 0.6
        has_cue = draw.random(len(pairs)) < np.where(pairs.label == "entailment", 0.4, 0.2)
        pairs[side] += np.where(has_cue, " zebra", "")
    return _verdict(pairs, seed=seed)


def _sentence(draw: random.Random) -> str:
    return " ".join(draw.choices(WORDS, k=7)).capitalize() + "."


def repeated(
    side: str, seed: int, count: int = 300, times: tuple[int, int] = (1, 30), cue: float = 0, pool: int | None = None
) -> list[dict[str, str]]:
    """Each sentence of one side keeps a label that a coin gave it. With `pool`, the other side repeats too."""
    draw = random.Random(seed)
    other = {"premise": "hypothesis", "hypothesis": "premise"}[side]
    others = [_sentence(draw) for _ in range(pool or 0)]
    made = []
    for _ in range(count):
        label = draw.choice(TWO_LABELS)
        text = _sentence(draw)
        if label == "entailment" and draw.random() < cue:
            text += " Zebra."
        for _ in range(draw.randint(*times)):
            made.append({side: text, other: draw.choice(others) if pool else _sentence(draw), "label": label})
    draw.shuffle(made)
    return made


def _with_repeats(side: str, pool: int | None, cue: float, seed: int) -> str:
    return _verdict(repeated(side, seed, cue=cue, pool=pool))


def on_snli(small: Path, large: Path) -> dict[str, Simulation]:
    cued, shuffled = partial(_with_a_cue, large), partial(_with_random_labels, small)
    return {
        "from a coin": Simulation(partial(cued, None), 40, "clean", 0.7),
        "a cue in the hypothesis": Simulation(partial(cued, "hypothesis"), 40, "artifacts", 0.7),
        "a cue in the premise": Simulation(partial(cued, "premise"), 40, "artifacts", 0.7),
        "equal shares": Simulation(partial(shuffled, (1 / 3, 1 / 3, 1 / 3)), 60, "clean", 0.95),
        "shares of 85, 10 and 5%": Simulation(partial(shuffled, (0.85, 0.1, 0.05)), 60, "clean", 0.95),
        # A rare label can leave too wide an interval.
        "shares of 90 and 10%": Simulation(partial(shuffled, (0.9, 0, 0.1)), 60, "clean", 0.75),
    }


def on_repeats() -> dict[str, Simulation]:
    """So few sentences often give no verdict, so none has to be called clean."""
    kinds = {"hypotheses": ("hypothesis", None), "premises": ("premise", None), "both": ("hypothesis", 200)}
    simulations = {}
    for name, (side, pool) in kinds.items():
        trial = partial(_with_repeats, side, pool)
        simulations[f"repeats of {name}"] = Simulation(partial(trial, 0), 40, "clean", 0)
        simulations[f"repeats of {name}, with a cue"] = Simulation(partial(trial, 0.5), 5, "artifacts", 1)
    return simulations


def main(small: Path, large: Path) -> None:
    table, out_of_bounds = [], []
    for name, simulation in (on_snli(small, large) | on_repeats()).items():
        verdicts = simulation.verdicts(simulation.trials)
        table.append([name, verdicts["clean"], verdicts["unknown"], verdicts["artifacts"]])
        if not simulation.is_within_bounds(verdicts):
            out_of_bounds.append(name)
    print_table(["Simulation", "Clean", "No verdict", "Artifacts"], table)
    if out_of_bounds:
        raise SystemExit(f"Out of bounds: {'; '.join(out_of_bounds)}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("small", metavar="SNLI_3000", type=Path)
    parser.add_argument("large", metavar="SNLI_25000", type=Path)
    main(**vars(parser.parse_args()))
