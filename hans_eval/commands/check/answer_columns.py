"""Which columns, or fields within them, hold the documents, the answers and the questions. Only names decide."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import chain, permutations
from typing import Any, NamedTuple

from hans_errors import Choice, HansError, quote
from hans_eval.data.custom import ID_NAMES
from hans_eval.data.logged_cells import TEXT_KEYS, text_key
from hans_eval.data.nli_columns import GROUNDING_NAMES, NLI_NAMES, PLURALS, QUESTION_NAMES, several_columns
from hans_eval.tables.cells import ABSENT, follow, is_number, unprinted
from hans_eval.tables.raw_table import MAX_COLUMNS, RawTable, column_key, is_blank


class Layout(NamedTuple):
    """What a tool's files have beyond the usual names. All are column keys."""

    mark: str  # a name that shows the tool
    document: Sequence[str] = ()
    answer: Sequence[str] = ()
    misleading: Sequence[str] = ()
    passage_separator: str = ""  # where a list cannot be saved


# ragas, Azure AI Evaluation and Langfuse need no entry: their names are usual ones.
_LAYOUTS = {
    "deepeval": Layout("actualoutput", misleading=["context"], passage_separator="|"),  # that is the ideal retrieval
    "Phoenix": Layout("contextspanid", document=["reference"]),
    "LangSmith": Layout("runtype", answer=["outputsresult"]),
}
_NAMES = {
    "document": (*NLI_NAMES["premise"], *GROUNDING_NAMES["premise"], "sourcedocuments", "retrieveddocuments"),
    "answer": (
        *NLI_NAMES["hypothesis"], *GROUNDING_NAMES["hypothesis"],
        "actualoutput", "output", "prediction", "predictions", "completion", "generation",
    ),
    "question": (*QUESTION_NAMES, "input"),
}  # fmt: skip
COLUMN_NAMES = frozenset(
    outer + name for outer in ("", "input", "inputs", "output", "outputs") for name in chain([""], *_NAMES.values())
).union(ID_NAMES) - {""}
OPTIONS = {
    "document": "premise_column",
    "answer": "hypothesis_column",
    "question": "question_column",
    "id": "id_column",
}
# What should have been answered, or what a judge said. Nothing within such a field is checked either.
_REFERENCE = re.compile(r"reference|expected|groundtruth|gold|ideal|target|correct|label|feedback")
_NEVER_ADVISED = re.compile(rf"{_REFERENCE.pattern}|question|query|prompt|input$|instruction|metadata|error|id$")
_DEEPEST, _MOST_CHOICES = 4, 3
_key = lru_cache(maxsize=4096)(column_key)


class AnswerColumns(NamedTuple):
    """Each is a column's title, or a dotted path into one."""

    document: str | None = None
    answer: str | None = None
    question: str | None = None
    id: str | None = None
    passage_separator: str = ""

    @property
    def by_role(self) -> dict[str, str]:
        return {role: path for role, path in zip(OPTIONS, self) if path is not None}


def cells_at(table: RawTable, path: str) -> list[Any]:
    """None for a row that lacks it, as one of a failed request does."""
    titles = list(map(table.title, range(len(table.columns))))
    if titles.count(path) > 1:
        table.find([column_key(path)])  # which refuses two that differ
    if path in titles:
        return list(table.columns[titles.index(path)])
    outer = next((title for title in titles if path.startswith(f"{title}.")), None)
    if outer is None:
        return [None] * len(table)
    cells = (follow(unprinted(cell), path[len(outer) :]) for cell in table.columns[titles.index(outer)])
    return [None if cell is ABSENT else cell for cell in cells]


class Fields:
    """The names that a table has in any of its parts, with the dotted path of each field within its records."""

    def __init__(self, parts: Iterable[RawTable]) -> None:
        self._first_values: dict[str, Any] = {}  # None while a field has only been empty
        self._with_text: set[str] = set()
        self._with_records: set[str] = set()
        for part in parts:
            self.name = part.name
            for column, cells in enumerate(part.columns):
                title = part.title(column)
                for cell in cells:
                    self._add(title, cell, _DEEPEST)
        self.paths = sorted(self._first_values, key=lambda path: path.count(".") if self._outer(path) else 0)
        self._names = RawTable(self.name, self.paths, [[at] for at in range(len(self.paths))])

    def _add(self, path: str, cell: Any, depth: int) -> None:
        if isinstance(cell, str) and cell.startswith("{"):
            cell = unprinted(cell)
        if path not in self._first_values and len(self._first_values) > MAX_COLUMNS and depth < _DEEPEST:
            return  # records whose keys are data
        if self._first_values.setdefault(path, None) is None and not is_blank(cell):
            self._first_values[path] = cell
        is_a_record = isinstance(cell, Mapping)
        if is_a_record:
            self._with_records.add(path)
            for key, inner in cell.items() if depth else ():
                self._add(f"{path}.{key}", inner, depth - 1)
        if path not in self._with_text:
            is_text = hasattr(cell, "__len__") and not (is_blank(cell) or is_number(cell))
            if text_key(cell) is not None if is_a_record else is_text:
                self._with_text.add(path)

    def _outer(self, path: str) -> list[str]:
        """The fields that it lies within."""
        ends = (at for at, char in enumerate(path) if char == ".")
        return [path[:end] for end in ends if path[:end] in self._with_records]

    def _holds_only_numbers(self, path: str) -> bool:
        return self._first_values[path] is not None and path not in self._with_text and path not in self._with_records

    def _named(self, names: Collection[str]) -> list[str]:
        """A nested name is known by its last part, or by the one before a key such as "text"."""
        found = []
        for path in self.paths:
            *outer, last = map(_key, path.split("."))
            if outer and last in TEXT_KEYS and last not in names:
                last = outer.pop()
            if (last in names or _key(path) in names) and not any(map(_REFERENCE.match, outer)):
                found.append(path)
        return found

    def _chosen(self, wanted: str, role: str) -> str:
        is_within = any(str(wanted).startswith(f"{path}.") for path in self.paths)
        if is_within and wanted not in self.paths:
            return wanted
        return self.paths[self._names.choose(wanted, OPTIONS[role])]

    def _candidates(self, role: str, layouts: Sequence[Layout], taken: Collection[str]) -> list[str]:
        names = {*_NAMES[role], *(name for layout in layouts for name in getattr(layout, role))}
        found = self._named(names - {name for layout in layouts for name in layout.misleading})
        found = [path for path in found if path not in taken and set(taken).isdisjoint(self._outer(path))]
        # A document may be a whole record. An answer is the text within one.
        wholes = {path for path in found if role == "document" or path in self._with_text}
        found = [path for path in found if wholes.isdisjoint(self._outer(path))]
        found = [path for path in found if not any(inner.startswith(f"{path}.") for inner in found)]
        found = [path for path in found if not self._holds_only_numbers(path)] or found
        return [path for path in found if "metadata." not in path] or found

    def _missing(self, roles: Sequence[str], taken: Collection[str]) -> HansError:
        free = [path for path in self.paths if path in self._with_text and path not in taken]
        free = [path for path in free if not _NEVER_ADVISED.search(_key(path)) and " " in str(self._first_values[path])]
        choices = []
        for paths in permutations(free if len(free) <= _MOST_CHOICES else (), len(roles)):
            firsts = (f"the first {role} is {quote(self._first_values[path])}" for role, path in zip(roles, paths))
            values = (self._names.as_option(self.paths.index(path)) for path in paths)
            choices.append(Choice(dict(zip(map(OPTIONS.__getitem__, roles), values)), ", and ".join(firsts)))
        lacking = " or the ".join(PLURALS[role] for role in roles)
        problem = f"{self.name} has no usual column name for the {lacking}. Its columns are: {self._names.titles()}."
        options = " and ".join(f"<{OPTIONS[role]}>" for role in roles)
        if not 0 < len(choices) <= _MOST_CHOICES:
            return HansError(problem, fix=f"Say where they are with {options}.")
        return HansError(problem, choices=choices, fix=f"Otherwise, say where they are with {options}.")

    def _question(self, taken: Collection[str]) -> str | None:
        named = (path for name in _NAMES["question"] for path in self._named([name]) if path in self._with_text)
        return next((path for path in named if set(taken).isdisjoint([path, *self._outer(path)])), None)

    def columns(self, options: Mapping[str, str | None]) -> AnswerColumns:
        """`options` has what the user chose, by its keyword."""
        keys = set(map(_key, self.paths))
        keys |= {_key(path.rpartition(".")[2]) for path in self.paths}
        layouts = [layout for layout in _LAYOUTS.values() if layout.mark in keys]
        wanted = {role: options.get(option) for role, option in OPTIONS.items()}
        found = {role: self._chosen(path, role) for role, path in wanted.items() if path is not None}
        texts = [path for role, path in found.items() if role != "id"]
        if len(set(texts)) < len(texts):
            raise HansError(f"{self.name}: the documents, answers and questions need three different columns.")
        for role in ("document", "answer"):
            candidates = [] if role in found else self._candidates(role, layouts, texts)
            if len(candidates) > 1:
                raise several_columns(self._names, role, OPTIONS[role], list(map(self.paths.index, candidates)))
            if candidates:
                found[role] = candidates[0]
                texts += candidates
        if missing := [role for role in ("document", "answer") if role not in found]:
            raise self._missing(missing, texts)
        ids = (path for name in (*ID_NAMES, "contextspanid") for path in self.paths if _key(path) == name)
        is_joined = _key(found["document"]).endswith("retrievalcontext")
        return AnswerColumns(
            document=found["document"],
            answer=found["answer"],
            question=found.get("question") or self._question(texts),
            id=found.get("id") or next(ids, None),
            passage_separator="".join(layout.passage_separator for layout in layouts) if is_joined else "",
        )
