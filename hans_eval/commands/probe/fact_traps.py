"""Traps that change a number, a date, a name or a negation, and any trap again with filler or with far evidence.

Each premise ends in an aside that has the trap's new word. So the trap has as many of its words there as its twin has.
"""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import TypeAlias

from hans_eval.commands.probe.facts import Change, Facts, Polarity
from hans_eval.commands.probe.traps import KINDS, SPEAKERS, Couple, Kind, as_sentence
from hans_eval.data.trap_kinds import FAR_EVIDENCE, FILLER

Choose: TypeAlias = Callable[[Sequence[str]], str]

FACT_KINDS = {
    "number": Kind("fact"),
    "date": Kind("fact"),
    "name": Kind("fact"),
    "negation_added": Kind("fact"),
    "negation_dropped": Kind("fact"),
}
STRAINS = {
    FILLER: Kind("strain"),
    FAR_EVIDENCE: Kind("strain"),
}
ALL_KINDS = KINDS | FACT_KINDS | STRAINS
_FILLERS = ("The text says so.", "This is stated in the document.", "That is what the source says.")
_FAR_CHARACTERS = 1200  # with the evidence, that still fits into 512 tokens
_NOT_DONE = ("did not whistle", "did not sneeze", "did not yawn")
_CANNOT = "can hum, and cannot whistle"
_CHORES = (
    "watered the ferns by the window", "swept the porch before breakfast", "folded the towels in the attic",
    "polished a brass lamp", "peeled the pears for a tart", "darned a woollen sock",
)  # fmt: skip
_OTHER_TEXT = [as_sentence(f"{speaker} {chore}") for chore, speaker in product(_CHORES, SPEAKERS)][::2]


def _unused(choices: Sequence[str], text: str) -> list[str]:
    return [choice for choice in choices if not re.search(rf"(?i)\b{re.escape(choice.split()[-1])}\b", text)]


def _changed(change: Change | None, text: str, choose: Choose, may_turn: bool) -> Couple | None:
    """Where it may, the premise has the new value half of the time, or such values would give the traps away."""
    if change is None or not (values := _unused(change.choices, text)) or not (speakers := _unused(SPEAKERS, text)):
        return None
    true, false = change.value, choose(values)
    if may_turn and choose([true, false]) == false:
        true, false = false, true
    twin, trap = (as_sentence(f"{change.before}{value}{change.after[:-1]}") for value in (true, false))
    premise = f"{twin} {as_sentence(choose(change.asides).format(speaker=choose(speakers), value=false))}"
    return Couple((premise, trap), (premise, twin))


def _negations(sentence: str, polarity: Polarity | None, text: str, choose: Choose) -> dict[str, Couple]:
    if polarity is None or not (speakers := _unused(SPEAKERS, text)):
        return {}
    affirmed, denied, is_denied = polarity
    aside = as_sentence(f"{choose(speakers)} {_CANNOT if 'cannot' in denied else choose(_NOT_DONE)}")
    dropped = Couple((f"{denied} {aside}", affirmed), (f"{denied} {aside}", denied))
    added = Couple((f"{sentence} {aside}", denied), (f"{sentence} {aside}", affirmed))
    return {"negation_dropped": dropped} | ({} if is_denied else {"negation_added": added})


def fact_couples(sentence: str, facts: Facts, text: str, choose: Choose) -> dict[str, Couple]:
    """`text` is all that the premise will hold, in which no new value may occur."""
    changes = {"number": facts.number, "date": facts.date, "name": facts.name}
    # A smaller number could follow from the larger, and a paragraph could give the old value back.
    is_alone = text == sentence
    made = {kind: _changed(change, text, choose, is_alone and kind != "number") for kind, change in changes.items()}
    found = {kind: couple for kind, couple in made.items() if couple}
    return found | dict(sorted(_negations(sentence, facts.polarity, text, choose).items()))


def strained(couple: Couple, unrelated: Sequence[str], choose: Choose) -> Mapping[str, Couple]:
    """`unrelated` are sentences of the text that have nothing to do with it. Where they are few, others are added."""
    filler = choose(_FILLERS)
    found = {FILLER: Couple(*((premise, f"{hypothesis} {filler}") for premise, hypothesis in couple))}
    opening = ""
    room = _FAR_CHARACTERS - max(len(premise) for premise, _ in couple) // 4
    for sentence in dict.fromkeys([*unrelated, *_OTHER_TEXT]):
        if len(opening) + len(sentence) < room:
            opening += f"{sentence} "
    return found | {FAR_EVIDENCE: Couple(*((opening + premise, hypothesis) for premise, hypothesis in couple))}
