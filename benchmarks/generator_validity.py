"""Do the generated pairs measure what the official ones do?

Usage: python benchmarks/generator_validity.py OFFICIAL.csv GENERATED.csv
Each file is the `--output` of `hans-eval run` for one model.
"""

import sys

import numpy as np
from common import print_table

import hans_eval
from hans_scoring import GROUPS, SUBCASES


def main(*files: str) -> None:
    official, generated = (hans_eval.score(file) for file in files)
    assert (official.data, generated.data) == ("official", "generated")
    names = [SUBCASES[index] for index in GROUPS["non_entailment_accuracy"]]
    first, second = (np.array([report.metrics[name] for name in names]) for report in (official, generated))
    overall = [f"{report.metrics['accuracy']:.4f}" for report in (official, generated)]
    row = [*overall, f"{np.corrcoef(first, second)[0, 1]:.3f}", f"{np.abs(first - second).mean():.3f}"]
    print_table(["Official", "Generated", "r", "Mean absolute difference"], [row])


if __name__ == "__main__":
    main(*sys.argv[1:])
