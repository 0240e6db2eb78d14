"""`check` on real answers, beside their length and their count of new words. With `--probes`, on probe's traps."""

import argparse
import warnings
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
from common import MINILM, print_table

import hans_eval
from hans_eval.data.sources import open_data
from hans_eval.grounding.content_words import content_words, stem, terms_of
from hans_scoring import ENTAILMENT, Array, area_under_curve

SETS = ("ragtruth-qa", "ragtruth-summary", "ragtruth-data")
COLUMNS = ["Set", "Answers", "Judged by", "Balanced accuracy", "Good ones spared", "Supported", "Good of those", "AUC"]
Checker = Callable[..., hans_eval.Check]


def flagging(is_flagged: Array, is_good: Array) -> tuple[float, float]:
    """The balanced accuracy, and the share of good answers that are spared."""
    spared = 1 - is_flagged[is_good].mean()
    return (is_flagged[~is_good].mean() + spared) / 2, spared


def baseline(counts: Array, is_good: Array) -> list[str]:
    """At the cut that suits these very answers best, which flatters it."""
    accuracy, spared = max(flagging(counts > cut, is_good) for cut in np.unique(counts))
    return [f"{accuracy:.3f}", f"{spared:.1%}", "", "", f"{area_under_curve(-counts, is_good):.3f}"]


def new_word_count(answer: str, given: str) -> int:
    known = terms_of(given)
    return sum(stem(word) not in known for word in content_words(answer))


def on_answers(check: Checker, name: str, step: int) -> Iterator[list[object]]:
    data = open_data(name)
    answers = [data.answer(row) for row in range(0, len(data), step)]
    is_good = data.gold[::step] == ENTAILMENT
    table = [{"document": answer.passages, "answer": answer.text, "question": answer.question} for answer in answers]
    rows = check(table).rows
    verdicts = np.array([row["verdict"] for row in rows])
    scores = np.array([row["verdict"] == "no claim" if row["score"] is None else row["score"] for row in rows])
    accuracy, spared = flagging(verdicts == "unsupported", is_good)
    supported = is_good[verdicts == "supported"]
    good_share = f"{supported.mean():.1%}" if len(supported) else ""
    auc = f"{area_under_curve(scores, is_good):.3f}"
    yield [name, len(rows), "check", f"{accuracy:.3f}", f"{spared:.1%}", len(supported), good_share, auc]
    lengths = [len(answer.text.split()) for answer in answers]
    new_words = [new_word_count(answer.text, " ".join([*answer.passages, answer.question])) for answer in answers]
    yield [name, len(rows), "length", *baseline(np.array(lengths), is_good)]
    yield [name, len(rows), "new words", *baseline(np.array(new_words), is_good)]


def on_traps(check: Checker, probes: Path) -> Iterator[list[object]]:
    traps = [pair for pair in open_data(probes).pairs if pair.label != "entailment"]
    by_kind: dict[str, Counter[str]] = defaultdict(Counter)
    for trap, row in zip(traps, check([(trap.premise, trap.hypothesis) for trap in traps]).rows):
        by_kind[trap.subcase][row["verdict"]] += 1
    for kind, counts in {**by_kind, "all": sum(by_kind.values(), Counter())}.items():
        yield [kind, counts.total(), counts["supported"], counts["unsupported"]]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default=MINILM)
    parser.add_argument("--step", type=int, default=1, help="take every nth answer; avoid multiples of 2 and 3")
    parser.add_argument("--probes", type=Path, help="a file from probe --output")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", hans_eval.HansWarning)
    checker = partial(hans_eval.check, arguments.model, progress=False)
    if arguments.probes:
        print_table(["Kind", "Traps", "Supported", "Unsupported"], list(on_traps(checker, arguments.probes)))
    else:
        print_table(COLUMNS, [row for name in SETS for row in on_answers(checker, name, arguments.step)])
