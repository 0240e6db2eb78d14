"""How often the interval of `rate` holds the truth: in simulations, or with `--answers` on RAGTruth's labels."""

import argparse
import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import product

import numpy as np
from common import MINILM, print_table

import hans_eval
from hans_eval.measures.intervals import Z_95, Estimate
from hans_eval.measures.true_rate import Stratum, further_draws, true_rate

DRAWS = 2000
ANSWERS = 5000
UNSUPPORTED_SHARES = (0.02, 0.05, 0.1, 0.3, 0.5)
LABELS = (50, 100, 300)
# How the three verdicts fall on supported answers, and on the others.
CHECKERS = {
    "good": ((0.9, 0.03, 0.07), (0.03, 0.9, 0.07)),
    "poor": ((0.3, 0.2, 0.5), (0.1, 0.5, 0.4)),
    "useless": ((0.3, 0.3, 0.4), (0.3, 0.3, 0.4)),
}
Population = Sequence[tuple[int, int]]  # the supported and the other answers of each verdict


def simulated(checker: str, unsupported: float) -> Population:
    shares = zip(*CHECKERS[checker])
    return [(round(ANSWERS * (1 - unsupported) * good), round(ANSWERS * unsupported * bad)) for good, bad in shares]


def truth_of(population: Population) -> float:
    return sum(good for good, _ in population) / sum(map(sum, population))


def estimates(population: Population, labels: int, generator: np.random.Generator) -> list[Estimate]:
    sizes = [good + bad for good, bad in population]
    drawn = further_draws(sizes, [0] * len(sizes), labels)
    found = [generator.hypergeometric(*counts, n, DRAWS).tolist() for counts, n in zip(population, drawn)]
    return [true_rate(list(map(Stratum, sizes, drawn, supported))) for supported in zip(*found)]


def coverage(found: Sequence[Estimate], truth: float) -> float:
    return float(np.mean([low <= truth <= high for _, (low, high) in found]))


def coverages(checker: str, labels: int) -> tuple[list[float], list[float]]:
    """Of the rate at each share, and of the difference between each two shares."""
    generator = np.random.default_rng([labels, list(CHECKERS).index(checker)])
    populations = [simulated(checker, share) for share in UNSUPPORTED_SHARES]
    old, new = (
        [(estimates(population, labels, generator), truth_of(population)) for population in populations]
        for _ in range(2)
    )
    differences = [
        coverage(list(map(Estimate.minus, after, before)), later - earlier)
        for (before, earlier), (after, later) in product(old, new)
    ]
    return [coverage(*found) for found in old], differences


def wilson_width(supported: int, labels: int) -> float:
    spread = math.sqrt(supported * (labels - supported) / labels + Z_95**2 / 4)
    return 2 * Z_95 * spread / (labels + Z_95**2)


def on_real_labels(verdicts: Sequence[str], is_good: Sequence[bool]) -> Mapping[str, float]:
    """With 100 labels. Wilson's interval gets 100 that are drawn without regard to the verdicts."""
    labelled = list(zip(verdicts, is_good))
    population = [
        (labelled.count((verdict, True)), labelled.count((verdict, False)))
        for verdict in ("supported", "unsupported", "unconfirmed")
    ]
    generator = np.random.default_rng(0)
    found = estimates(population, 100, generator)
    good, bad = map(sum, zip(*population))
    return {
        "Really supported": truth_of(population),
        "By the checker": sum(population[0]) / (good + bad),
        "Coverage": coverage(found, truth_of(population)),
        "Mean width": float(np.mean([estimate.width for estimate in found])),
        "Wilson's": float(np.mean([wilson_width(x, 100) for x in generator.hypergeometric(good, bad, 100, DRAWS)])),
    }


def real_rows(model: object) -> Iterator[dict[str, str]]:
    for name in ("ragtruth-qa", "ragtruth-summary"):
        verdicts = [row["verdict"] for row in hans_eval.check(model, name, progress=False).rows]
        figures = on_real_labels(verdicts, [label == 0 for label in hans_eval.load_set(name)["label"]])
        yield {"Set": name} | {title: f"{figure:.1%}" for title, figure in figures.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--answers", action="store_true", help="run MiniLM2 on two sets, which takes 15 minutes")
    if parser.parse_args().answers:
        real = list(real_rows(MINILM))
        print_table(list(real[0]), [list(row.values()) for row in real])
    else:
        cases = product(CHECKERS, LABELS)
        rows = [[*case, *(f"{min(found):.1%}" for found in coverages(*case))] for case in cases]
        print_table(["Checker", "Labels", "Lowest coverage of a rate", "Of a difference"], rows)
