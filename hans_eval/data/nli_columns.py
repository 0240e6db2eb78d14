"""Which columns of a table hold the premise, the hypothesis and the label: by their names, or else by their cells."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from hans_errors import HansError, Message
from hans_eval.data.nli_labels import MAX_OWN_CLASSES, is_unlabelled, nli_label
from hans_eval.tables.cells import as_text, is_number, mostly, sample
from hans_eval.tables.table import RawTable

# Column keys (see `column_key`), the most telling first.
_NAMES = {
    "premise": ("sentence1", "premise", "sentencea", "context", "text1", "texta", "evidence", "question1"),
    "hypothesis": ("sentence2", "hypothesis", "sentenceb", "text2", "textb", "hypo", "claim", "question2"),
    "label": ("goldlabel", "label", "entailmentjudgment", "entailmentlabel", "labels", "gold", "isduplicate"),
}
_QNLI = {"premise": ("question",), "hypothesis": ("sentence",), "label": ()}  # only as a pair
_NOT_ABOUT_ENTAILMENT = ("isduplicate", "isparaphrase", "question1")
KNOWN_NAMES = frozenset(name for names in (*_NAMES.values(), *_QNLI.values()) for name in names)
_PLURALS = {"premise": "premises", "hypothesis": "hypotheses", "label": "labels", "id": "ids", "group": "groups"}
_MAX_TITLE_LENGTH = 40


class Columns(NamedTuple):
    premise: int
    hypothesis: int
    label: int


def describe_columns(titles: Mapping[str, str]) -> str:
    return ", ".join(f"{_PLURALS[role]} in {title}" for role, title in titles.items())


def names_another_task(table: RawTable, columns: Columns) -> bool:
    return any(table.keys[column] in _NOT_ABOUT_ENTAILMENT for column in columns)


def _is_sentence(cell: Any) -> bool:
    """Several words, or text in a script that may have no spaces."""
    text = as_text(cell)
    return (" " in text or (len(text) > 3 and not text.isascii())) and not is_number(text) and nli_label(text) is None


def _classes(cells: Sequence[Any]) -> set[str]:
    """The values of a column that repeats a few. Empty for any other."""
    chosen = [as_text(cell) for cell in sample(cells) if not is_unlabelled(cell)]
    return set(chosen) if 1 < len(set(chosen)) <= min(MAX_OWN_CLASSES, len(chosen) / 4) else set()


def _holds_nli_labels(cells: Sequence[Any]) -> bool:
    """True and false could answer any question."""
    named = [as_text(cell) for cell in sample(cells) if not is_unlabelled(cell)]
    return mostly(
        named, lambda name: nli_label(name) is not None and name.lower() not in ("true", "false", "yes", "no")
    )


def promote_unknown_header(table: RawTable) -> None:
    """A first row of short texts is the header if one stands above a column of classes, and is none of them."""
    first = [as_text(cells[0]) for cells in table.columns]
    if table.header or any(len(text) > _MAX_TITLE_LENGTH or text.endswith((".", "?", "!")) for text in first):
        return
    for title, cells in zip(first, table.columns):
        is_label = is_unlabelled(title) or nli_label(title) is not None or is_number(title)
        if not is_label and (_classes(cells[1:]) or _holds_nli_labels(cells[1:])) and title not in cells[1:]:
            table.promote_first_row()
            return


def _by_cells(table: RawTable, found: Mapping[str, int | None]) -> dict[str, int]:
    """The roles that only one reading of the remaining columns can fill."""
    free = [at for at, key in enumerate(table.keys) if at not in found.values() and "pred" not in key]
    sides = [role for role in ("premise", "hypothesis") if found[role] is None]
    labels = [at for at in free if _holds_nli_labels(table.columns[at])]
    texts = [at for at in free if at not in labels and mostly(table.columns[at], _is_sentence)]
    # Beside well-named sentences, an unknown column of classes is more often a genre than the label.
    if not labels and len(sides) == 2:
        labels = [at for at in free if at not in texts and _classes(table.columns[at])]
    guessed = dict(zip(sides, texts)) if len(texts) == len(sides) else {}
    return guessed | ({"label": labels[0]} if found["label"] is None and len(labels) == 1 else {})


def _missing(table: RawTable, role: str, has_options: bool) -> HansError:
    lacks = "labels, as is usual for a test file" if role == "label" else f"{role} column"
    fix = f"name the column with <{role}_column>." if has_options else f"rename the column to {role}."
    fix = f"Use a labelled split, or {fix}" if role == "label" else fix.capitalize()
    return HansError(f"{table.name} has no {lacks}. Its columns are: {table.titles()}.", fix=fix)


def find_columns(
    table: RawTable, given: Mapping[str, str | None], has_options: bool, needs_labels: bool = True
) -> tuple[Columns, list[str]]:
    """With a warning if any was a guess. Without labels, that column is -1."""
    found = {
        role: table.find(_NAMES[role]) if named is None else table.choose(named, f"{role}_column")
        for role, named in given.items()
    }
    if found["premise"] is None and found["hypothesis"] is None and {"question", "sentence"} <= set(table.keys):
        found |= {role: table.find(names) for role, names in _QNLI.items() if names}
    guessed = _by_cells(table, found) if None in found.values() else {}
    chosen = {role: guessed.get(role) if at is None else at for role, at in found.items()}
    for role, at in chosen.items():
        if at is None and (needs_labels or role != "label"):
            raise _missing(table, role, has_options)
    columns = Columns(*(-1 if at is None else at for at in chosen.values()))
    if len(set(columns)) < len(columns):
        raise HansError(f"{table.name}: the premise, hypothesis and label need three different columns.")
    if not guessed:
        return columns, []
    reading = describe_columns({role: table.title(at) for role, at in guessed.items()})
    options = ", ".join(f"<{role}_column>" for role in guessed)
    fix = f"To be sure, give {options}." if has_options else f"To be sure, name them {', '.join(guessed)}."
    return columns, [Message(f"By what its cells look like, {table.name} was read with {reading}.", fix)]
