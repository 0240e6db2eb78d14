"""The whole audit beside plain spaCy tagging; its growth up to 550,000 pairs; or the filter's among many repeats.

Usage: python benchmarks/audit_speed.py TRAIN EVAL [--scale | --repeats]
"""

import json
import random
import statistics
import sys
import tempfile
import time
from pathlib import Path

from common import Usage, measure, print_table

from hans_eval.data.nli import NliData, read_nli
from hans_eval.data.set_options import SetOptions
from hans_scoring import LABELS

TIMED_SENTENCES = 25_000


def audit(train: object, evaluation: object) -> Usage:
    usage = measure([sys.executable, "-m", "hans_eval", "audit", train, "--eval", evaluation, "--format", "json"])
    result = json.loads(usage.output)
    assert not result["skipped"], result["skipped"]
    print(
        f"{usage.seconds:.0f} s",
        result["rows"],
        {name: round(score["accuracy"], 4) for name, score in result["baselines"].items()},
    )
    return usage


def spacy_seconds(files: list[object], part: int | None = None) -> tuple[int, float]:
    """The sentences, and the time to tag them. With `part`, that is scaled up from so many."""
    import spacy

    sets = [read_nli(file, SetOptions()) for file in files]
    sentences = [sentence for data in sets for sentence in (*data.premises, *data.hypotheses)]
    timed = random.Random(0).sample(sentences, part) if part else sentences
    nlp = spacy.load("en_core_web_lg", exclude=["parser", "ner", "lemmatizer"])
    start = time.perf_counter()
    for _ in nlp.pipe(timed):
        pass
    return len(sentences), (time.perf_counter() - start) * len(sentences) / len(timed)


def against_spacy(*files: str) -> None:
    whole_audit = audit(*files)
    sentences, peer = spacy_seconds(list(files))
    rows = [
        [f"nlp.pipe over {sentences:,} sentences, loading not counted", f"{peer:.0f}", "1.00x"],
        ["The whole audit process", f"{whole_audit.seconds:.0f}", f"{whole_audit.seconds / peer:.2f}x"],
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
    """The small set and the peer run before and after the large set, so that a slow spell falls on all alike."""
    data, small, large = read_nli(train, SetOptions()), 110_000, 550_000
    with tempfile.TemporaryDirectory() as folder:
        paths = {size: Path(folder, f"{size}.jsonl") for size in (small, large)}
        distinct = {size: write_varied(data, size, path) for size, path in paths.items()}
        usages: dict[int, list[Usage]] = {small: [], large: []}
        peers = []
        for size in (small, None, large, None, small):
            if size:
                usages[size].append(audit(paths[size], evaluation))
            else:
                peers.append(spacy_seconds([paths[large], evaluation], TIMED_SENTENCES)[1])
    seconds = {size: statistics.median(usage.seconds for usage in runs) for size, runs in usages.items()}
    rows = [
        [
            f"{size:,} pairs, {distinct[size]:,} distinct hypotheses",
            " and ".join(f"{usage.seconds:.0f}" for usage in runs),
            f"{seconds[size] / seconds[small]:.2f}x",
            f"{max(usage.megabytes for usage in runs):,.0f}",
        ]
        for size, runs in usages.items()
    ]
    rows.append(["nlp.pipe over the large set", " and ".join(f"{peer:.0f}" for peer in peers), "", ""])
    print_table(["Job", "Seconds", "Time", "Peak MB, all processes"], rows)
    print(f"\nThe large audit takes {seconds[large] / statistics.median(peers):.2f}x the time of nlp.pipe.")


def filter_among_repeats(train: str, _: str) -> None:
    """Each hypothesis keeps its label, and stands with twenty premises."""
    data, draw = read_nli(train, SetOptions()), random.Random(0)
    seconds: dict[int, list[float]] = {20_000: [], 200_000: []}
    with tempfile.TemporaryDirectory() as folder:
        for size in 3 * list(seconds):
            path = Path(folder, f"{size}.jsonl")
            with path.open("w") as stream:
                for row in range(size):
                    pair = {"premise": draw.choice(data.premises), "hypothesis": data.hypotheses[row // 20]}
                    print(json.dumps(pair | {"label": LABELS[data.labels[row // 20]]}), file=stream)
            options = ["--baselines", "hypothesis_only", "--filter-output", Path(folder, "kept.jsonl")]
            seconds[size].append(measure([sys.executable, "-m", "hans_eval", "audit", path, *options]).seconds)
    medians = {size: statistics.median(times) for size, times in seconds.items()}
    rows = [
        [f"{size:,}", f"{median:.1f}", f"{median / min(medians.values()):.1f}x"] for size, median in medians.items()
    ]
    print_table(["Rows", "Seconds", "Time"], rows)


if __name__ == "__main__":
    jobs = {"--scale": at_scale, "--repeats": filter_among_repeats}
    job = jobs[sys.argv[3]] if len(sys.argv) > 3 else against_spacy
    job(*sys.argv[1:3])
