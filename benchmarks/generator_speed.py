"""Generating pairs beside labelling 300 of them with MiniLM2."""

from functools import partial

from common import MINILM, median_seconds, print_table

import hans_eval
from hans_eval.models.model_options import ModelOptions
from hans_eval.models.open_predictor import open_predictor
from hans_eval.models.predictor import predict_all


def main() -> None:
    pairs = [pair[:2] for pair in hans_eval.generate(per_subcase=10)]
    with open_predictor(MINILM, ModelOptions()) as model:
        calls = {
            "MiniLM2 labels 300 pairs (fast path, loading not counted)": lambda: predict_all(model.predict(pairs)),
            "Generate 30,000 pairs": hans_eval.generate,
            "Generate 300,000 pairs": partial(hans_eval.generate, per_subcase=10_000),
        }
        seconds = median_seconds(list(calls.values()), 3)
    print_table(
        ["Job", "Seconds", "Against MiniLM2"],
        [[name, f"{taken:.2f}", f"{taken / seconds[0]:.2f}x"] for name, taken in zip(calls, seconds)],
    )


if __name__ == "__main__":
    main()
