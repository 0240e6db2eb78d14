"""From what a visitor sent to a result. All of it is content: a string given to `score` would be a path here."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from hans_errors import HansError, quote
from hans_eval.commands.compare.table import table
from hans_eval.commands.score.score import score
from hans_eval.formats.result import Result
from hans_eval.predictions.run_reader import EXPECTED
from hans_eval.tables.cells import as_number
from hans_eval.tables.raw_table import Content
from hans_eval.tables.read_file import open_file, read_table
from hans_eval.web.score_form_fields import BUILT_IN_PAIRS, FIELD_LABELS
from hans_eval.web.uploads_only import is_upload
from hans_eval.web.views import UPLOAD_LIMIT_MB, on_space

MAX_FILES = 20
_NUMBERS = ("threshold", "max_false_entailment")


class Upload(BaseModel):
    path: str
    name: str  # as the page shows it, which no other file has
    label_order: str = ""  # of this system alone

    def content(self) -> Content:
        if not (is_upload(self.path) and Path(self.path).is_file()):
            raise HansError(f"{self.name} is no longer on the server. Upload it again.")
        return Content(self.name, Path(self.path).read_bytes())


class ScoreRequest(BaseModel):
    """One input with its options. The page sends it whole, so that no part can be older than another."""

    number: int = 0  # by which the page knows the answer
    example: str = ""
    files: list[Upload] = []
    several: Literal["", "seeds", "systems"] = ""
    pasted: str = ""
    pairs: list[Upload] = []  # a set, and any parts of it
    options: dict[str, str | bool | None] = {}

    @property
    def has_predictions(self) -> bool:
        return bool(self.files or self.pasted.strip())

    @property
    def system_names(self) -> list[str]:
        """The files' names without their endings, unless it takes those to tell them apart."""
        stems = [Path(file.name).stem for file in self.files]
        return stems if len(set(stems)) == len(stems) else [file.name for file in self.files]

    def result(self) -> Result:
        sources = self._sources()
        keywords = _keywords(self.options)
        if self.pairs:
            keywords["data"] = [_within_limits(file.content(), keywords.get("encoding")) for file in self.pairs]
        if len(sources) == 1 or self.several == "seeds":
            return score(*sources, **keywords)
        names = self.system_names
        if len(set(names)) < len(names):
            raise HansError("Two files have the same name. Rename one.")
        if own_orders := {name: file.label_order for name, file in zip(names, self.files) if file.label_order}:
            keywords["label_order"] = {None: keywords.get("label_order"), **own_orders}
        return table(dict(zip(names, sources)), **keywords)

    def _sources(self) -> list[Content]:
        if (count := max(len(self.files), len(self.pairs))) > MAX_FILES:
            problem = f"There are {count} files, and the limit here is {MAX_FILES}."
            raise HansError(problem, fix="Use the command line.")
        if len(self.pasted) > UPLOAD_LIMIT_MB << 20:
            raise HansError(f"The pasted text is over the limit of {UPLOAD_LIMIT_MB} MB. Upload a .gz file.")
        if not self.pasted.strip():
            return [file.content() for file in self.files]
        if self.files:
            raise HansError("There is both a file and pasted text. Remove one of them.")
        return [Content("pasted text", self.pasted.encode(errors="replace"))]


def _within_limits(pairs: Content, encoding: str | None) -> Content:
    """A labelled set may be far larger than predictions, which is too much for a server that visitors share."""
    unpacked = open_file(pairs, EXPECTED)
    read_table(unpacked, EXPECTED._replace(is_column_name=bool, encoding=encoding))
    return unpacked


def _keywords(options: Mapping[str, str | bool | None]) -> dict[str, Any]:
    stripped = {name: value.strip() if isinstance(value, str) else value for name, value in options.items()}
    given: dict[str, Any] = {name: value for name, value in stripped.items() if value}
    if unknown := given.keys() - FIELD_LABELS.keys():  # some keywords write files
        raise HansError(f"The page has no option {quote(min(unknown))}.")
    if "data" in given and given["data"] not in BUILT_IN_PAIRS.choices:
        raise HansError("The pairs are official, generated or uploaded, or a set that the page lists.")
    if "answer_pattern" in given and on_space():  # a slow one would stall the page for everyone
        raise HansError("A public Space runs no visitor's pattern. Use the command line.")
    for name in (name for name in _NUMBERS if name in given):
        number = as_number(given[name])
        has_any_scale = name == "threshold" and "score_of" in given
        if number is None or not (has_any_scale or 0 <= number <= 1):
            expected = "a number" if has_any_scale else "a number from 0 to 1"
            raise HansError(f"{quote(given[name])} is not {expected}.", fix=f"Correct <{name}>.")
        given[name] = number
    return given | {"checks": "checks" not in given}  # that switch turns them off
