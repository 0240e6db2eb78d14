"""`probe` beside spaCy's own parse of the same text, and its memory with ten times the text.

Usage: python benchmarks/probe_speed.py SET, whose premises and hypotheses are the text
"""

import statistics
import sys
import tempfile
from pathlib import Path

from common import Usage, measure, print_table

from hans_eval.common.spacy_pipelines import default_pipeline
from hans_eval.data.nli import read_nli
from hans_eval.data.set_options import SetOptions

SENTENCES, PER_PARAGRAPH, ROUNDS = 2000, 5, 3
# Without the entity recogniser, which a parse does not need.
PARSE = """
import spacy, sys
paragraphs = open(sys.argv[2]).read().split("\\n\\n")
for _ in spacy.load(sys.argv[1], exclude=["ner"]).pipe(paragraphs):
    pass
"""


def main(source: str) -> None:
    data = read_nli(source, SetOptions())
    sentences = list(dict.fromkeys(text for pair in zip(data.premises, data.hypotheses) for text in pair))
    with tempfile.TemporaryDirectory() as folder:

        def text_file(count: int) -> Path:
            assert count <= len(sentences), f"{source} has only {len(sentences):,} different sentences"
            paragraphs = (" ".join(sentences[at : at + PER_PARAGRAPH]) for at in range(0, count, PER_PARAGRAPH))
            path = Path(folder, f"{count}.txt")
            path.write_text("\n\n".join(paragraphs))
            return path

        def probe(path: Path) -> list[object]:
            return [sys.executable, "-m", "hans_eval", "probe", path, "--output", path.with_suffix(".jsonl")]

        small, large = text_file(SENTENCES), text_file(10 * SENTENCES)
        commands = {
            f"spaCy's parse, {SENTENCES:,} sentences": [sys.executable, "-c", PARSE, default_pipeline(), small],
            f"probe, {SENTENCES:,} sentences": probe(small),
            f"spaCy's parse, {10 * SENTENCES:,} sentences": [sys.executable, "-c", PARSE, default_pipeline(), large],
            f"probe, {10 * SENTENCES:,} sentences": probe(large),
        }
        usages: dict[str, list[Usage]] = {name: [] for name in commands}
        for name in ROUNDS * list(commands):
            usages[name].append(measure(commands[name]))
    seconds = [statistics.median(usage.seconds for usage in runs) for runs in usages.values()]
    rows = [
        [name, f"{seconds[at]:.1f}", f"{seconds[at] / seconds[at - at % 2]:.2f}x", f"{runs[0].megabytes:,.0f}"]
        for at, (name, runs) in enumerate(usages.items())
    ]
    print_table(["Process", "Seconds", "Against the parse", "Peak MB"], rows)


if __name__ == "__main__":
    main(sys.argv[1])
