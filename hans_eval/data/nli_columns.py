"""Which columns of a table hold the premise, the hypothesis and the label: by their names, or else by their cells."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from hans_errors import HansError, Message
from hans_eval.data.nli_labels import MAX_OWN_CLASSES, is_nli_word, is_unlabelled, meaning_of_true, nli_label
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.cells import as_text, is_number, mostly, sample, with_objects
from hans_eval.tables.table import RawTable, column_key

# Column keys (see `column_key`), the most telling first.
_NAMES = {
    "premise": ("sentence1", "premise", "sentencea", "context", "text1", "texta", "evidence", "question1"),
    "hypothesis": ("sentence2", "hypothesis", "sentenceb", "text2", "textb", "hypo", "claim", "question2"),
    "label": ("goldlabel", "label", "entailmentjudgment", "entailmentlabel", "labels", "gold", "isduplicate"),
}
_QNLI = {"premise": ("question",), "hypothesis": ("sentence",), "label": ()}  # only as a pair
_NOT_ABOUT_ENTAILMENT = ("isduplicate", "isparaphrase", "question1")
# Those of grounding data could hold something else too, so the cells have to bear them out.
_LIKELY_NAMES = {
    "premise": (
        "passage", "passages", "document", "documents", "doc", "docs", "contexts", "retrievedcontext",
        "retrievedcontexts", "grounding", "knowledge", "article",
    ),
    "hypothesis": ("answer", "response", "statement", "summary", "generatedanswer", "generatedtext"),
}  # fmt: skip
KNOWN_NAMES = frozenset(name for own in (_NAMES, _QNLI, _LIKELY_NAMES) for names in own.values() for name in names)
_CLEARLY_LONGER = 0.75  # the share of rows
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
    return mostly([as_text(cell) for cell in sample(cells) if not is_unlabelled(cell)], is_nli_word)


def _is_text(cell: Any) -> bool:
    """Also a single word, as an answer can be."""
    return not is_number(cell) and nli_label(cell) is None and not re.fullmatch(r"\S*[\d_]\S*", as_text(cell)[:200])


def promote_unknown_header(table: RawTable) -> None:
    """A first row of short texts is the header if one stands above a column of classes, and is none of them."""
    first = [as_text(cells[0]) for cells in table.columns]
    if table.header or any(len(text) > _MAX_TITLE_LENGTH or text.endswith((".", "?", "!")) for text in first):
        return
    for title, cells in zip(first, table.columns):
        is_label = is_unlabelled(title) or nli_label(title) is not None or is_number(title)
        is_label &= meaning_of_true(column_key(title)) is None or _holds_nli_labels(cells[1:])
        if not is_label and (_classes(cells[1:]) or _holds_nli_labels(cells[1:])) and title not in cells[1:]:
            table.promote_first_row()
            return


def _by_likely_name(table: RawTable, role: str, taken: Collection[int | None], options: SetOptions) -> int | None:
    free = {at: key for at, key in enumerate(table.keys) if at not in taken}
    if role == "label":
        named = [at for at, key in free.items() if meaning_of_true(key) is not None]
    else:
        named = [at for at, key in free.items() if key in _LIKELY_NAMES[role] and mostly(table.columns[at], _is_text)]
    if len(named) > 1:
        problem = f"In {table.name}, the {_PLURALS[role]} could be in any of {table.titles(named)}."
        raise HansError(problem, fix=f"Name one with <{options.option(f'{role}_column')}>.")
    return named[0] if named else None


def _premise_first(table: RawTable, first: int, second: int) -> list[int]:
    """A premise is a list of passages, or the longer text. Only where the cells leave that open is it the first."""
    step = max(1, len(table) // 200)
    rows = list(zip(*(with_objects(table.columns[at][::step]) for at in (first, second))))
    lists = [sum(isinstance(cell, list) for cell in cells) for cells in zip(*rows)]
    longer = sum(len(as_text(right)) > len(as_text(left)) for left, right in rows)
    is_swapped = lists[1] > lists[0] or (lists[1] == lists[0] and longer > _CLEARLY_LONGER * len(rows))
    return [second, first] if is_swapped else [first, second]


def _by_cells(table: RawTable, found: Mapping[str, int | None]) -> dict[str, int]:
    """The roles that only one reading of the remaining columns can fill."""
    free = [at for at, key in enumerate(table.keys) if at not in found.values() and "pred" not in key]
    sides = [role for role in ("premise", "hypothesis") if found[role] is None]
    labels = [at for at in free if _holds_nli_labels(table.columns[at])]
    texts = [at for at in free if at not in labels and mostly(table.columns[at], _is_sentence)]
    # Beside well-named sentences, an unknown column of classes is more often a genre than the label.
    if not labels and len(sides) == 2:
        labels = [at for at in free if at not in texts and _classes(table.columns[at])]
    texts = _premise_first(table, *texts) if len(texts) == 2 else texts
    guessed = dict(zip(sides, texts)) if len(texts) == len(sides) else {}
    return guessed | ({"label": labels[0]} if found["label"] is None and len(labels) == 1 else {})


def _missing(table: RawTable, role: str, options: SetOptions) -> HansError:
    lacks = "labels, as is usual for a test file" if role == "label" else f"{role} column"
    fix = f"name the column with <{options.option(f'{role}_column')}>."
    fix = f"Use a labelled split, or {fix}" if role == "label" else fix.capitalize()
    return HansError(f"{table.name} has no {lacks}. Its columns are: {table.titles()}.", fix=fix)


def find_columns(table: RawTable, options: SetOptions, needs_labels: bool = True) -> tuple[Columns, list[str]]:
    """With a warning if any was a guess. Without labels, that column is -1."""
    found = {
        role: table.find(_NAMES[role]) if named is None else table.choose(named, options.option(f"{role}_column"))
        for role, named in options.columns.items()
    }
    if found["premise"] is None and found["hypothesis"] is None and {"question", "sentence"} <= set(table.keys):
        found |= {role: table.find(names) for role, names in _QNLI.items() if names}
    for role in [role for role, at in found.items() if at is None]:
        found[role] = _by_likely_name(table, role, found.values(), options)
    guessed = _by_cells(table, found) if None in found.values() else {}
    chosen = {role: guessed.get(role) if at is None else at for role, at in found.items()}
    for role, at in chosen.items():
        if at is None and (needs_labels or role != "label"):
            raise _missing(table, role, options)
    columns = Columns(*(-1 if at is None else at for at in chosen.values()))
    if len(set(columns)) < len(columns):
        raise HansError(f"{table.name}: the premise, hypothesis and label need three different columns.")
    if not guessed:
        return columns, []
    reading = describe_columns({role: table.title(at) for role, at in guessed.items()})
    fix = "To be sure, give " + ", ".join(f"<{options.option(f'{role}_column')}>" for role in guessed) + "."
    return columns, [Message(f"By what its cells look like, {table.name} was read with {reading}.", fix)]
