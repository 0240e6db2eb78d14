"""`compute` beside a stock `evaluate` accuracy metric."""

from functools import partial
from typing import Any

import datasets
import evaluate
import numpy as np
from common import median_seconds, print_table
from sklearn.metrics import accuracy_score

import hans_eval


class StockAccuracy(evaluate.Metric):
    """Built as the Hub's `accuracy` is: two int32 features and scikit-learn's function."""

    def _info(self) -> Any:
        features = datasets.Features({name: datasets.Value("int32") for name in ("predictions", "references")})
        return evaluate.MetricInfo(description="", citation="", features=features)

    def _compute(self, predictions: Any, references: Any) -> dict[str, float]:
        return {"accuracy": float(accuracy_score(references, predictions))}


def main() -> None:
    ours, stock, table = hans_eval.load_metric(), StockAccuracy(), []
    names, random = np.array(["entailment", "non-entailment"]), np.random.default_rng(0)
    for rows, rounds in ((30_000, 15), (3_000_000, 3)):
        gold = random.integers(2, size=rows)
        predicted = gold ^ (random.random(rows) < 0.3)
        inputs = {
            "integer arrays": ((predicted, gold), (predicted, gold)),
            "lists of names (stock: of ids)": (
                (names[predicted].tolist(), names[gold].tolist()),
                (predicted.tolist(), gold.tolist()),
            ),
        }
        for kind, sides in inputs.items():
            calls = [
                partial(metric.compute, predictions=p, references=r) for metric, (p, r) in zip((ours, stock), sides)
            ]
            assert calls[0]()["accuracy"] == calls[1]()["accuracy"]
            our_seconds, peer = median_seconds(calls, rounds)
            table.append(
                [kind, f"{rows:,}", f"{our_seconds * 1000:,.1f}", f"{peer * 1000:,.0f}", f"{peer / our_seconds:.1f}x"]
            )
    print_table(["Input", "Rows", "hans_accuracy, ms", "Stock, ms", "Faster by"], table)


if __name__ == "__main__":
    main()
