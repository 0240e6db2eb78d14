"""The whole audit beside plain spaCy tagging, or with --scale, its growth up to 550,000 pairs.

Usage: python benchmarks/audit_speed.py TRAIN EVAL [--scale]
"""

import json
import random
import sys
import tempfile
import time
from pathlib import Path

from common import Usage, measure, print_table

from hans_eval.data.nli import NliData, NliOptions, read_nli
from hans_scoring import LABELS


def audit(train: object, evaluation: object) -> Usage:
    usage = measure([sys.executable, "-m", "hans_eval", "audit", train, "--eval", evaluation, "--format", "json"])
    result = json.loads(usage.output)
    assert not result["skipped"], result["skipped"]
    print(result["rows"], {name: round(score["accuracy"], 4) for name, score in result["baselines"].items()})
    return usage


def against_spacy(*files: str) -> None:
    import spacy

    own = audit(*files)
    sets = [read_nli(file, "", NliOptions()) for file in files]
    sentences = [sentence for data in sets for sentence in (*data.premises, *data.hypotheses)]
    nlp = spacy.load("en_core_web_lg", exclude=["parser", "ner", "lemmatizer"])
    start = time.perf_counter()
    for _ in nlp.pipe(sentences):
        pass
    peer = time.perf_counter() - start
    rows = [
        [f"nlp.pipe over {len(sentences):,} sentences, loading not counted", f"{peer:.0f}", "1.00x"],
        ["The whole audit process", f"{own.seconds:.0f}", f"{own.seconds / peer:.2f}x"],
    ]
    print_table(["Job", "Seconds", "Time"], rows)


def write_varied(data: NliData, size: int, path: Path) -> int:
    """Real pairs with one word of each sentence replaced. As in SNLI, about three rows share a premise."""
    draw, words = random.Random(0), " ".join(data.hypotheses).split()

    def vary(sentence: str) -> str:
        parts = sentence.split()
        parts[draw.randrange(len(parts))] = draw.choice(words)
        return " ".join(parts)

    hypotheses = set()
    with path.open("w") as stream:
        for row in range(size):
            if row % 3 == 0:
                source = draw.randrange(len(data.labels))
                premise = vary(data.premises[source])
            hypotheses.add(hypothesis := vary(data.hypotheses[source]))
            print(
                json.dumps({"premise": premise, "hypothesis": hypothesis, "label": LABELS[data.labels[source]]}),
                file=stream,
            )
    return len(hypotheses)


def at_scale(train: str, evaluation: str) -> None:
    data, rows = read_nli(train, "train", NliOptions()), []
    with tempfile.TemporaryDirectory() as folder:
        for size in (110_000, 550_000):
            distinct = write_varied(data, size, path := Path(folder, "train.jsonl"))
            usage = audit(path, evaluation)
            rows.append(
                [
                    f"{size:,}",
                    f"{distinct:,}",
                    f"{usage.seconds:.0f}",
                    f"{usage.seconds / size * 1000:.2f}",
                    f"{usage.megabytes:,.0f}",
                ]
            )
    print_table(["Pairs", "Distinct hypotheses", "Seconds", "ms per pair", "Peak MB, all processes"], rows)


if __name__ == "__main__":
    (at_scale if "--scale" in sys.argv else against_spacy)(*sys.argv[1:3])
