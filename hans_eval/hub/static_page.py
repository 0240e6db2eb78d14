"""The page of a static Space: how to use the metric, and what HANS tests."""

from hans_eval.commands.score.published import PAIRS_PER_CELL, PAPER_ACCURACY, PAPER_MODELS
from hans_eval.data.subcases import HANS_SUBCASES, HEURISTIC_ASSUMPTIONS
from hans_eval.formats.document import Document, TableBlock, Text
from hans_eval.formats.html import to_html
from hans_eval.formats.wording import key_title
from hans_eval.measures.figures import percent
from hans_eval.measures.signature import Signature
from hans_scoring import LABELS


def published_table() -> TableBlock:
    published = [["overall", *map(percent, PAPER_ACCURACY.values())]]
    published += [
        [key_title(key), *(percent(right / PAIRS_PER_CELL) for right in of_cell)]
        for key, of_cell in zip(HANS_SUBCASES.cell_keys, zip(*PAPER_MODELS.values()))
    ]
    return TableBlock("Accuracy in McCoy et al. 2019, %", ["Pairs", *PAPER_MODELS], published)


def static_page() -> str:
    usage = [
        "Pass this Space's name, USER/hans_accuracy, to evaluate.load.",
        "Call compute with predictions (label names, ids or scores), references and, for the full "
        "breakdown, subcases. With ids or scores, also give label_order=model.config.id2label.",
        "The README in the Files tab is the metric card.",
    ]
    shortcuts = [f"{name.replace('_', ' ').capitalize()}: {text}" for name, text in HEURISTIC_ASSUMPTIONS.items()]
    subcases = [[name, LABELS[gold], HANS_SUBCASES.explanations[name]] for name, gold in zip(*HANS_SUBCASES[:2])]
    blocks = (
        Text("Use the metric", usage),
        Text("Three false assumptions that HANS exposes", shortcuts),
        published_table(),
        TableBlock("The 30 subcases", ["Subcase", "Gold label", "Construction"], subcases, text_columns=(0, 1, 2)),
    )
    headline = "Is your NLI model right for the right reasons?"
    return to_html(Document("HANS accuracy", headline, blocks, signature=str(Signature())))
