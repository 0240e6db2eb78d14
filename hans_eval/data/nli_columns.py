"""Which columns of a table hold the premise, the hypothesis and the label. Names decide, and cells only advise."""

from collections.abc import Collection, Mapping, Sequence
from difflib import get_close_matches
from typing import Any, NamedTuple

from hans_errors import Choice, HansError, quote
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.cells import as_text, is_number, mostly, sample
from hans_eval.tables.raw_table import RawTable, column_key
from hans_inputs import is_nli_name, parse_label
from hans_scoring import ENTAILMENT, NON_ENTAILMENT

# All names are column keys (see `column_key`). Of these, the first that a table has is read.
NLI_NAMES = {
    "premise": ("sentence1", "premise", "sentencea", "context", "text1", "texta", "evidence", "question1"),
    "hypothesis": ("sentence2", "hypothesis", "sentenceb", "text2", "textb", "hypo", "claim", "question2"),
    "label": ("goldlabel", "label", "entailmentjudgment", "entailmentlabel", "labels", "gold", "isduplicate"),
}
_QNLI_NAMES = {"premise": "question", "hypothesis": "sentence"}  # only together
# The names of columns that answer a question, with what 1 and true mean under them.
_QUESTIONS = {
    ENTAILMENT: "supported entailed entails grounded faithful consistent attributable",
    NON_ENTAILMENT: "hallucinated hallucination hallucinations unsupported ungrounded unfaithful notsupported "
    "notgrounded notfaithful inconsistent",
}
MEANING_OF_TRUE = {
    verb + name: label for label, names in _QUESTIONS.items() for name in names.split() for verb in ("", "is", "has")
}
# Failing NLI's names, a table may have one of these for each role.
GROUNDING_NAMES = {
    "premise": (
        "passage", "passages", "document", "documents", "doc", "docs", "contexts", "retrievedcontext",
        "retrievedcontexts", "retrievalcontext", "grounding", "knowledge", "article",
    ),
    "hypothesis": ("answer", "response", "statement", "summary", "generatedanswer", "generatedtext"),
    "label": tuple(MEANING_OF_TRUE),
}  # fmt: skip
KNOWN_NAMES = frozenset(_QNLI_NAMES.values()).union(
    *NLI_NAMES.values(), GROUNDING_NAMES["premise"], GROUNDING_NAMES["hypothesis"]
)
QUESTION_NAMES = ("question", "userinput", "query", "userquery", "userquestion")
PLURALS = {
    "document": "documents",
    "answer": "answers",
    "question": "questions",
    "premise": "premises",
    "hypothesis": "hypotheses",
    "label": "labels",
    "id": "ids",
    "group": "groups",
}
_SENTENCES = ("premise", "hypothesis")
_MAX_TITLE_LENGTH = 200
_MOST_CLASSES = 10


class Columns(NamedTuple):
    premise: int
    hypothesis: int
    label: int


def describe_columns(titles: Mapping[str, str]) -> str:
    return ", ".join(f"{PLURALS[role]} in {title}" for role, title in titles.items())


def has_sentences(table: RawTable) -> bool:
    """Whether its names give a premise or a hypothesis."""
    return any({*NLI_NAMES[role], *GROUNDING_NAMES[role]} & set(table.keys) for role in _SENTENCES)


def _is_text(cell: Any) -> bool:
    return isinstance(cell, str) and not is_number(cell)


def _is_label_name(cell: Any) -> bool:
    return parse_label(cell) is not None


def _holds_text(cells: Sequence[Any]) -> bool:
    """Several words, or a script that may have no spaces."""
    texts = list(map(as_text, sample(cells)))
    return mostly(texts, lambda text: (" " in text or not text.isascii()) and parse_label(text) is None)


def holds_classes(cells: Sequence[Any]) -> bool:
    texts = list(map(as_text, sample(cells)))
    repeats_a_few = 1 < len(set(texts)) <= min(_MOST_CLASSES, len(texts) / 2)
    return mostly(texts, _is_label_name) or repeats_a_few


def could_be_a_header(table: RawTable) -> bool:
    """Whether a first row without a known name could be a header. A title may be a question, but has no full stop."""
    first = [as_text(cells[0]) for cells in table.columns if len(cells)]
    has_a_sentence = any(text.endswith(".") or len(text) > _MAX_TITLE_LENGTH for text in first)
    return table.header is None and bool(first) and not has_a_sentence


def starts_with_a_slip(cells: Sequence[Any]) -> bool:
    """Whether the first cell is a misspelling of a label that others have, and so no title."""
    first = as_text(cells[0]).lower()[:_MAX_TITLE_LENGTH]
    names = {as_text(cell).lower() for cell in sample(cells[1:]) if is_nli_name(as_text(cell))}
    return any(abs(len(name) - len(first)) <= 1 for name in get_close_matches(first, names, cutoff=0.75))


def _starts_with_a_class(cells: Sequence[Any]) -> bool:
    first = as_text(cells[0])
    return is_nli_name(first) or is_number(first) or cells[0] in cells[1:] or starts_with_a_slip(cells)


def promote_unknown_header(table: RawTable) -> None:
    """Make a first row without a known name the header, if it stands above classes and is none of them."""
    if not could_be_a_header(table):
        return
    titled = [cells for cells in table.columns if column_key(as_text(cells[0])) and holds_classes(cells[1:])]
    if titled and not any(map(_starts_with_a_class, titled)):
        table.promote_first_row()


def several_columns(table: RawTable, role: str, option: str, candidates: Sequence[int]) -> HansError:
    choices = [Choice({option: table.as_option(at)}, f"they are in {table.title(at)}") for at in candidates]
    problem = f"In {table.name}, the {PLURALS[role]} could be in any of {table.titles(candidates)}."
    return HansError(problem, choices=choices)


def _by_name(table: RawTable, role: str, options: SetOptions) -> int | None:
    option = options.option(f"{role}_column")
    if (chosen := options.columns[role]) is not None:
        return table.choose(chosen, option)
    named = table.find(NLI_NAMES[role])
    # Beside what was retrieved, a context may be what should have been.
    retrieved = [at for at, key in enumerate(table.keys) if key.startswith("retriev") and key in GROUNDING_NAMES[role]]
    if named is not None and table.keys[named] == "context" and retrieved:
        raise several_columns(table, role, option, [*retrieved, named])
    if named is not None:
        return named
    if role in _QNLI_NAMES and set(_QNLI_NAMES.values()) <= set(table.keys):
        return table.find([_QNLI_NAMES[role]])
    candidates = [at for at, key in enumerate(table.keys) if key in GROUNDING_NAMES[role]]
    if len(candidates) > 1:
        raise several_columns(table, role, option, candidates)
    return candidates[0] if candidates else None


def _likeliest(table: RawTable, role: str, free: list[int]) -> int | None:
    """For advice: the longest text for a premise and then a hypothesis, and for labels the most label-like."""
    if role != "label":
        texts = [at for at in free if _holds_text(table.columns[at])]
        return max(texts, key=lambda at: sum(len(as_text(cell)) for cell in sample(table.columns[at])), default=None)
    classes = [at for at in free if holds_classes(table.columns[at]) and not _holds_text(table.columns[at])]
    named = [at for at in classes if "label" in table.keys[at] or mostly(table.columns[at], _is_label_name)]
    named += [at for at in classes if mostly(table.columns[at], lambda cell: as_text(cell) in ("0", "1", "2"))]
    return next(iter(named), None)


def _missing(table: RawTable, roles: list[str], taken: Collection[int | None], options: SetOptions) -> HansError:
    free = [at for at, key in enumerate(table.keys) if at not in taken and "pred" not in key]
    advised: dict[str, int] = {}
    for role in roles:
        if (at := _likeliest(table, role, [at for at in free if at not in advised.values()])) is not None:
            advised[role] = at
    option_of = {role: options.option(f"{role}_column") for role in roles}
    noun = "columns" if len(roles) > 1 else "column"
    fix = f"name the {noun} with {', '.join(f'<{name}>' for name in option_of.values())}."
    columns = f"Its columns are: {table.titles()}."
    if roles == ["label"] and not advised:
        return HansError(f"{table.name} has no labels, as is usual for a test file. {columns}", fix=f"If it has, {fix}")
    lacking = " or the ".join(PLURALS[role] for role in roles)
    problem = f"{table.name} has no usual column name for the {lacking}. {columns}"
    if len(advised) < len(roles):
        return HansError(problem, fix=fix.capitalize())
    firsts = ", and ".join(f"the first {role} is {quote(table.columns[at][0])}" for role, at in advised.items())
    choice = Choice({option_of[role]: table.as_option(at) for role, at in advised.items()}, firsts)
    return HansError(problem, choices=[choice], fix=f"Otherwise, {fix}")


def _checked(table: RawTable, found: Mapping[str, int | None], needed: Collection[str], options: SetOptions) -> Columns:
    if missing := [role for role in needed if found[role] is None]:
        raise _missing(table, missing, found.values(), options)
    columns = Columns(*(-1 if (at := found.get(role)) is None else at for role in Columns._fields))
    if len(set(columns)) < len(columns):
        raise HansError(f"{table.name}: the premise, hypothesis and label need three different columns.")
    return columns


def find_columns(table: RawTable, options: SetOptions, needs_labels: bool = True) -> Columns:
    """Without `needs_labels`, a label column that is missing is -1."""
    found = {role: _by_name(table, role, options) for role in Columns._fields}
    return _checked(table, found, Columns._fields if needs_labels else _SENTENCES, options)


def find_question(table: RawTable, taken: Collection[int]) -> int | None:
    """Of the usual names, the first that a column of text has."""
    named = (table.keys.index(name) for name in QUESTION_NAMES if name in table.keys)
    return next((at for at in named if at not in taken and mostly(table.columns[at], _is_text)), None)
