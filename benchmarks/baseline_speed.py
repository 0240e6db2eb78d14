"""The time that the untrained baselines add to a report on 30,000 pairs of a user's, beside the rest of it."""

import argparse
from pathlib import Path

import numpy as np
import pandas as pd
from common import median_seconds, print_table

import hans_eval
from hans_eval.measures.untrained_baselines import untrained_baselines

PAIRS = 30_000

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, help="labelled sets with that many pairs in all")
    pairs = pd.concat(hans_eval.load_set(file).to_pandas() for file in parser.parse_args().files)[:PAIRS]
    labels = np.array(["entailment", "neutral", "contradiction"])
    logits = 2 * np.eye(3)[pairs["label"]] + np.random.default_rng(0).normal(size=(len(pairs), 3))
    data = pairs[["premise", "hypothesis"]].assign(label=labels[pairs["label"]]).reset_index(drop=True)

    def score() -> hans_eval.Report:
        return hans_eval.score(logits, data=data, label_order=labels.tolist())

    runs = score()._runs
    scoring, baselines = median_seconds([score, lambda: untrained_baselines(runs)], rounds=7)
    figures = [len(data), f"{scoring:.2f}", f"{baselines:.2f}", f"{baselines / scoring:.2f}x"]
    print_table(["Pairs", "Reading and scoring, s", "The baselines, s", "Ratio"], [figures])
