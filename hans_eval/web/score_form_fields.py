"""The Score tab's fields, each named for the keyword of `score` that it gives."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from hans_eval.data.catalogue.entries import HANS
from hans_eval.web.offered_sets import OFFERED_SETS
from hans_eval.web.views import LABEL_ORDERS
from hans_scoring import LABELS

_THREE_WAY = LABEL_ORDERS[0].split(",")
_ALL_ORDERS = [
    *LABEL_ORDERS,
    *map(",".join, permutations(_THREE_WAY)),
    *(",".join(order) for other in _THREE_WAY[1:] for order in permutations([_THREE_WAY[0], other])),
]


class Field(NamedTuple):
    label: str
    hint: str
    default: str = ""  # what a list of choices calls its empty one
    choices: Sequence[str] = ()
    is_switch: bool = False


# They go back to their defaults with each new input.
PREDICTION_FIELDS = {
    "label_order": Field(
        "Label order", "What ids 0, 1, 2 or the score columns mean", "not set", list(dict.fromkeys(_ALL_ORDERS))
    ),
    "scores": Field("Kind of scores", "Logits get a softmax", "by their values", ["probabilities", "logits"]),
    "collapse": Field("Collapse rule", "Sum weighs entailment against the other labels", "top label", ["sum"]),
    "threshold": Field("Threshold", 'The least P(entailment), or score for "Score of", such as 0.5'),
    "score_of": Field("Score of", "The label that one score on any scale rises with", "P(entailment)", LABELS[:2]),
    "max_false_entailment": Field("Most false entailments", "Chooses a threshold for a rate, such as 0.05"),
    "prediction_column": Field("Prediction column", "A name or number, if the file leaves it open"),
    "id_column": Field("Id column", "What says which pair each row is, or several as A,B"),
    "answers": Field("Answer words", "The predictions' own, with the one for entailment first, such as A,B"),
    "answer_pattern": Field("Answer pattern", "A regular expression. Not on a public Space."),
    "partial": Field("Partial", "Score a file that lacks some pairs", is_switch=True),
    "checks": Field("No checks", "Skip the tests of plausibility, for a truly odd model", is_switch=True),
}
BUILT_IN_PAIRS = Field(
    "Pairs",
    "Which set was predicted",
    "by the ids",
    ["official", "generated", *(name for name in OFFERED_SETS if name != HANS)],
)
# Like the set, they outlast new predictions. They go back to their defaults with each new file of pairs.
PAIR_FIELDS = {
    "premise_column": Field("Premise column", "If its name is unusual"),
    "hypothesis_column": Field("Hypothesis column", "If its name is unusual"),
    "label_column": Field("Label column", "Where the gold labels are"),
    "gold_labels": Field("Gold labels", "What each means, such as 1=entailment,0=non-entailment"),
    "group_column": Field("Group column", "For a score in each group"),
    "encoding": Field("Encoding", "Of all text files, if they are not UTF-8, such as cp1252"),
}
FIELDS = PREDICTION_FIELDS | {"data": BUILT_IN_PAIRS} | PAIR_FIELDS
FIELD_LABELS = {name: field.label for name, field in FIELDS.items()}
