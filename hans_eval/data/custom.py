"""A user's own file in the HANS layout."""

from __future__ import annotations

from typing import Any

from hans_eval.data.generator.recipe import Recipe
from hans_eval.data.official import FILES, official_set
from hans_eval.data.pairs import LAYOUT, Pair, PairSet, content_hash
from hans_eval.files.formats import read_table
from hans_eval.files.table import Table, column_key
from hans_eval.storage import StrPath
from hans_scoring import (
    LABELS,
    SUBCASE_HEURISTIC,
    SUBCASES,
    HansError,
    check_aligned,
    quote,
    read_references,
    read_subcases,
)

_SIZE_LIMIT = 1 << 30
_NAMES = {field: (column_key(column), column_key(field)) for column, field in LAYOUT.items()}
_REQUIRED = ("premise", "hypothesis", "label", "subcase")


def _text(table: Table, field: str) -> list[str]:
    column = table.find(_NAMES[field])
    values: list[Any] = [None] * len(table) if column is None else table.columns[column]
    return ["" if value is None else str(value).strip() for value in values]


def read_pairs(source: StrPath | Table) -> list[Pair]:
    known = {name for names in _NAMES.values() for name in names}
    if isinstance(source, Table):
        table = source
    else:
        table = read_table(source, is_column_name=known.__contains__, size_limit=_SIZE_LIMIT)
    table.refuse_long_rows()
    missing = [name for name, field in LAYOUT.items() if field in _REQUIRED and table.find(_NAMES[field]) is None]
    if missing:
        raise HansError(
            f"{table.name} has no column {', '.join(missing)}. A HANS file needs sentence1, sentence2, "
            "gold_label and subcase."
        )
    fields = {field: _text(table, field) for field in Pair._fields}
    with table.naming_rows():
        gold, subcases = read_references(fields["label"]), read_subcases(fields["subcase"])
        check_aligned(gold, subcases)
    fields["label"] = [LABELS[label] for label in gold]
    fields["subcase"] = [SUBCASES[subcase] for subcase in subcases]
    fields["heuristic"] = [SUBCASE_HEURISTIC[subcase] for subcase in subcases]
    if not any(fields["pair_id"]):
        fields["pair_id"] = [f"row{row}" for row in range(len(table))]

    seen: set[str] = set()
    pairs = list(map(Pair, *fields.values()))
    for row, pair in enumerate(pairs):
        if not (pair.premise and pair.hypothesis and pair.pair_id):
            raise HansError(f"{table.place(row)}: a sentence or the id is empty. Fill it in or drop the row.")
        if pair.pair_id.lower() in seen:
            raise HansError(f"{table.place(row)}: the id {quote(pair.pair_id)} is used twice. Make ids unique.")
        seen.add(pair.pair_id.lower())
    return pairs


def identify(pairs: list[Pair]) -> PairSet:
    """Pairs count as official or generated only if their content is exactly that set's."""
    if not pairs or not all(isinstance(pair, Pair) for pair in pairs):
        raise HansError("data must be official, generated, a path, a table, or the pairs from hans_eval.generate().")
    digest = content_hash(pairs)
    subcases = read_subcases([pair.subcase for pair in pairs])
    if digest == FILES["validation"].sha256:
        return PairSet("official", subcases, lambda: pairs, id_prefix=official_set().id_prefix, digest=digest)
    recipe = Recipe.from_id(pairs[0].pair_id)
    if recipe and len(generated := recipe.pair_set()) == len(pairs) and generated.digest == digest:
        return generated
    return PairSet("custom", subcases, lambda: pairs, digest=digest)
