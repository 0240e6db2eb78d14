"""A pipeline's answers, with a checker's verdicts and the truth, and a person who labels a sheet."""

import csv
import json
import random
from types import SimpleNamespace

# Of each verdict: the answers that are really supported, and the others.
USUAL = {"supported": (95, 5), "unsupported": (40, 110), "unconfirmed": (120, 30), "no claim": (8, 0)}
TRUTH = 255 / 400


def write_lines(path, records):
    path.write_text("".join(json.dumps(record) + "\n" for record in records))
    return path


def pipeline(folder, name="one", counts=USUAL):
    """An answer's last word is the truth about it."""
    kinds = [
        (verdict, word) for verdict, both in counts.items() for word, n in zip(("yes", "no"), both) for _ in range(n)
    ]
    random.Random(name).shuffle(kinds)
    answers = [
        {"id": at, "question": f"Why {at}?", "document": f"Text {at}.", "answer": f"Reply {name} {at} {word}"}
        for at, (_, word) in enumerate(kinds)
    ]
    verdicts = [{"id": at, "verdict": verdict} for at, (verdict, _) in enumerate(kinds)]
    return SimpleNamespace(
        answers=answers,
        verdict_of={str(row["id"]): row["verdict"] for row in verdicts},
        data=write_lines(folder / f"{name}_answers.jsonl", answers),
        verdicts=write_lines(folder / f"{name}.jsonl", verdicts),
    )


def read_sheet(path):
    with path.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def save_sheet(path, rows, encoding="utf-8", **dialect):
    with path.open("w", encoding=encoding, newline="") as stream:
        writer = csv.DictWriter(stream, list(rows[0]), **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return path


def label(path, most=None):
    rows = read_sheet(path)
    for row in rows[:most]:
        row["supported"] = row["answer"].split()[-1]
    save_sheet(path, rows)
    return rows
