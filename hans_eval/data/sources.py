"""Resolve the option `data`: official, generated, or a user's pairs in the HANS layout."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from hans_eval.data.official import FILES, fetch, official_set
from hans_eval.data.pairs import LAYOUT, Pair, PairSet, content_hash
from hans_eval.data.subcases import HANS_SUBCASES
from hans_eval.errors import DataUnavailableError
from hans_eval.tables.cells import as_text
from hans_eval.tables.in_memory import in_memory_table
from hans_eval.tables.reading import open_file, read_table
from hans_eval.tables.table import Expected, Table, column_key
from hans_scoring import LABELS, HansError, check_aligned, quote, read_references, read_subcases

Data: TypeAlias = str | os.PathLike[str] | Sequence[Pair] | PairSet

_NAMES = {field: (column_key(column), column_key(field)) for column, field in LAYOUT.items()}
_KNOWN = {name for names in _NAMES.values() for name in names}
_EXPECTED = Expected(_KNOWN.__contains__, size=1 << 30, rows=3_000_000, cells=60_000_000)
_REQUIRED = ("premise", "hypothesis", "label", "subcase")


def _text(table: Table, field: str) -> list[str]:
    column = table.find(_NAMES[field])
    return [""] * len(table) if column is None else list(map(as_text, table.columns[column]))


def _read_pairs(table: Table) -> list[Pair]:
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
    fields["subcase"] = [HANS_SUBCASES.names[subcase] for subcase in subcases]
    fields["heuristic"] = [HANS_SUBCASES.heuristics[subcase] for subcase in subcases]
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


def _identify(pairs: list[Pair]) -> PairSet:
    """Pairs count as official or generated only if their content is exactly that set's."""
    from hans_eval.data.generator.recipe import Recipe

    if not pairs or not all(isinstance(pair, Pair) for pair in pairs):
        raise HansError("data must be official, generated, a path, a table, or the pairs from hans_eval.generate().")
    digest, subcases = content_hash(pairs), read_subcases([pair.subcase for pair in pairs])
    if digest == FILES["validation"].sha256:
        official = official_set()
        official.pairs, official.at_hand = pairs, lambda: True
        return official
    recipe = Recipe.from_id(pairs[0].pair_id)
    if recipe and len(generated := recipe.pair_set()) == len(pairs) and generated.digest == digest:
        return generated
    return PairSet("custom", HANS_SUBCASES, subcases, lambda: pairs, digest=digest)


def open_data(data: Data) -> PairSet:
    """The pairs that `data` names. Official text is not fetched until it is needed."""
    if isinstance(data, PairSet):
        return data
    if isinstance(data, str) and data == "official":
        return official_set()
    if isinstance(data, str) and data == "generated":
        from hans_eval.data.generator.recipe import Recipe

        return Recipe().pair_set()
    if not isinstance(data, (str, os.PathLike)):
        table = in_memory_table("data", data)
        return _identify(list(data) if table is None else _read_pairs(table))
    if not Path(data).exists():
        raise HansError(f"The data {quote(str(data))} does not exist. Expected official, generated or a file.")
    return _identify(_read_pairs(read_table(open_file(data, _EXPECTED), _EXPECTED)))


def open_with_fallback(data: Data | None) -> tuple[PairSet, str | None]:
    """Pairs with their text. With no choice made and no official files: the generated set, and a notice."""
    try:
        pair_set = open_data("official" if data is None else data)
        if pair_set.kind == "official" and not pair_set.at_hand():
            fetch("validation")
    except DataUnavailableError as error:
        if data is not None:
            raise
        notice = f"Using the built-in GENERATED pairs: this is not an official HANS score. {error.message.problem}"
        return open_data("generated"), notice
    return pair_set, None
