"""The columns in which `run --output` says how its predictions were made."""

from __future__ import annotations

from typing import NamedTuple

from hans_eval.files.cells import as_number
from hans_eval.files.table import Table, column_key
from hans_scoring import HansError, Rule, quote, read_rule

FORMAT_VERSION = 1
VERSION_COLUMN = "hans_eval_format"
# What a predictor may say about itself, in the signature's order.
MODEL_FIELDS = ("model", "revision", "dtype", "prompt", "endpoint")


class Provenance(NamedTuple):
    data: str  # `PairSet.tag`
    sample: int | None
    seed: int | None
    rule: Rule
    model: dict[str, str]

    def as_columns(self) -> dict[str, str]:
        return {
            "data": self.data,
            "sample": "all" if self.sample is None else str(self.sample),
            "seed": "" if self.seed is None else str(self.seed),
            "collapse": str(self.rule),
            **self.model,
            VERSION_COLUMN: str(FORMAT_VERSION),
        }


def _constant(table: Table, name: str) -> str:
    column = table.find([column_key(name)])
    if column is None:
        return ""
    values = ["" if cell is None else str(cell).strip() for cell in table.columns[column]]
    if len(set(values)) > 1:
        row = next(row for row, value in enumerate(values) if value != values[0])
        raise HansError(
            f"{table.place(row)}: {name} is {quote(values[row])}, but it was {quote(values[0])} above. "
            "Keep each run in its own file."
        )
    return values[0].removeprefix("'")


def _whole_number(table: Table, name: str) -> int:
    text = _constant(table, name)
    number = as_number(text)
    if number is None or not number.is_integer():
        raise HansError(f"{table.place(0)}: {name} is {quote(text)}. Expected the whole number that run wrote.")
    return int(text) if text.isdecimal() else int(number)


def read_provenance(table: Table) -> Provenance | None:
    if column_key(VERSION_COLUMN) not in table.keys:
        return None
    if _whole_number(table, VERSION_COLUMN) > FORMAT_VERSION:
        raise HansError(f"{table.name} was written by a newer hans-eval. Upgrade to read it.")
    collapse, _, threshold = _constant(table, "collapse").lower().partition("=")
    rule = read_rule(threshold=as_number(threshold)) if as_number(threshold) is not None else read_rule(collapse)
    sampled = _constant(table, "sample").lower() != "all"
    return Provenance(
        _constant(table, "data").lower(),
        _whole_number(table, "sample") if sampled else None,
        _whole_number(table, "seed") if sampled else None,
        rule,
        {field: value for field in MODEL_FIELDS if (value := _constant(table, field))},
    )
