"""What a report says about the words and templates that decide an outcome."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from hans_eval.commands.score.failure_causes import Cause
from hans_eval.formats.document import Block, TableBlock, Text
from hans_eval.formats.wording import key_title
from hans_eval.measures.figures import percent
from hans_eval.measures.set_scores import Scores

_SHOWN_EACH_WAY = 3


def cause_blocks(scores: Scores, causes: Sequence[Cause]) -> Iterator[Block]:
    title = "What decides the outcome"
    if not causes:
        yield Text(title, ["In the weakest groups, no word or template clearly decides the outcome."])
        return
    rows = []
    for group, found in groupby(causes, lambda cause: cause.group):
        own = list(found)
        harmful = [cause for cause in own if cause.accuracy < cause.others_accuracy][:_SHOWN_EACH_WAY]
        helpful = [cause for cause in own if cause.accuracy > cause.others_accuracy][:_SHOWN_EACH_WAY]
        name = group if group in scores.groups else key_title(group)
        for at, cause in enumerate(harmful + helpful):
            feature = f'"{cause.feature}"' if cause.kind == "word" else cause.feature
            has_both_labels = len(scores.grouping.keys[group]) > 1 and group in scores.groups
            feature += f", {cause.gold_label}" * has_both_labels
            rows.append(["" if at else name, feature, f"{cause.n:,}", *map(percent, cause[3:5])])
    header = [scores.grouping.noun.capitalize(), "With", "Pairs", "Right, %", "Others, %"]
    yield TableBlock(title, header, rows, text_columns=(0, 1))
    note = "These are the clearest words and templates, after a correction for the number tested. JSON has more."
    yield Text("Reading the causes", [f"{note} One can stand in for another that occurs with it."])
