"""What a report says about a set with three labels."""

from collections.abc import Iterator
from typing import Any

from hans_errors import Message
from hans_eval.formats.document import Block, TableBlock, Text
from hans_eval.formats.wording import span
from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores
from hans_eval.measures.three_way import lacks_label_order


def three_way_blocks(scores: Scores, whose: str = "") -> Iterator[Block]:
    title = f"Three-way figures{whose}"
    if any(map(lacks_label_order, scores.sources)):
        problem = f"There is no three-way accuracy{whose}, since nothing says which class is neutral."
        yield Text(title, [Message(problem, "Give <label_order>.")])
    if (found := scores.three_way) is None:
        return
    lines = [
        f"Three-way accuracy{whose}: {percent(found.accuracy)}% ({span(found.interval)}), macro F1 "
        f"{percent(found.macro_f1)}%. Both take the top label."
    ]
    if scores.reading.label_order == ("entailment", "non-entailment"):
        lines.append("The predicted ids mean the same as those of the gold labels.")
    yield Text(title, lines)
    rows = [[gold, *(f"{count:,}" for count in said.values())] for gold, said in found.confusion.items()]
    corner = "Gold label, predicted as" + (f" ({len(scores.runs)} runs)" if scores.runs else "")
    yield TableBlock(f"Confusion table{whose}", [corner, *found.confusion["entailment"]], rows)


def three_way_json(scores: Scores) -> dict[str, Any]:
    if scores.three_way is None:
        return {}
    return {"three_way": {name: value for name, value in scores.three_way._asdict().items() if value is not None}}
