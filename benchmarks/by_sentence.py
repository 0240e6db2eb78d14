"""`--by-sentence` beside `--chunk` on the grounding sets, and how `check` scales with a document's length."""

import argparse
import time
import warnings

from common import MINILM, median_seconds, print_table

import hans_eval

SETS = ("qags-cnndm", "qags-xsum", "wice-dev")


def loaded(name: str) -> dict[str, object]:
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    model = AutoModelForSequenceClassification.from_pretrained(name, dtype="float32")
    return {"model": model, "tokenizer": AutoTokenizer.from_pretrained(name), "progress": False}


def quality(name: str, sample: int | None, ways: list[str]) -> None:
    model = loaded(name)
    rows = []
    for data in SETS:
        for way in ways:
            start = time.process_time()
            result = hans_eval.run(data=data, sample=sample, **model, **{way: True}).to_dict()
            figures = (result["auc"]["overall"], result["balanced_accuracy"], result["metrics"]["entailment_accuracy"])
            rows.append(
                [data, way, result["n"], *(f"{figure:.3f}" for figure in figures), f"{time.process_time() - start:.0f}"]
            )
    print_table([name, "Way", "Pairs", "AUC", "Balanced accuracy", "Supported and accepted", "CPU s"], rows)


def scaling(name: str) -> None:
    news = hans_eval.load_set("qags-xsum")
    documents, answers = list(news["premise"]), list(news["hypothesis"])
    longer = [" ".join((documents * 2)[at : at + 10]) for at in range(100)]
    model = loaded(name)
    ways = [
        lambda sources=sources: hans_eval.check(data=sources, responses=answers[:100], **model)
        for sources in (documents[:100], longer)
    ]
    short, long = median_seconds(ways, rounds=3)
    print_table(["100 answers", "Time"], [["Documents ten times as long", f"{long / short:.2f}x"]])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MINILM)
    parser.add_argument("--sample", type=int, help="pairs of each set; default: all")
    parser.add_argument("--ways", nargs="+", default=["by_sentence", "chunk"])
    parser.add_argument("--scaling", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", hans_eval.HansWarning)
    if arguments.scaling:
        scaling(arguments.model)
    else:
        quality(arguments.model, arguments.sample, arguments.ways)
