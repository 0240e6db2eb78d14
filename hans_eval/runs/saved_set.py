"""A user's own set, as far as a saved run remembers it: the ids, gold labels and groups of its rows."""

from dataclasses import replace

from hans_eval.data.catalogue.entries import entries
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.data.sources import open_data
from hans_eval.runs.run_file import (
    CONTRAST_COLUMN,
    GOLD_COLUMN,
    GROUP_COLUMN,
    HASH_COLUMN,
    ROW_COLUMN,
    Provenance,
    unguarded,
)
from hans_eval.tables.cells import as_number
from hans_eval.tables.table import RawTable, column_key, is_blank


def saved_set(table: RawTable, provenance: Provenance, whole: PairSet | None) -> PairSet | None:
    """None for a run that remembers none. `whole` is the set itself, if it is at hand, and gives the text."""
    ids, gold, positions = (table.find([column_key(name)]) for name in ("pairID", GOLD_COLUMN, ROW_COLUMN))
    if ids is None or gold is None or positions is None or is_blank(table.columns[gold][0]):
        return None
    first_rows = {cell: row for row, cell in reversed(list(enumerate(table.columns[ids])))}
    rows = sorted(first_rows.values(), key=lambda row: as_number(table.columns[positions][row]) or 0)
    columns = {"premise": ["?"] * len(rows), "hypothesis": ["?"] * len(rows)}
    optional = {name: table.find([column_key(name)]) for name in (GROUP_COLUMN, CONTRAST_COLUMN, HASH_COLUMN)}
    for name, column in {"pairID": ids, "label": gold, **optional}.items():
        columns[name] = [unguarded(None if column is None else table.columns[column][row]) for row in rows]
    known = RawTable(
        table.name, list(columns), list(columns.values()), [table.numbers[row] for row in rows], table.unit
    )
    labels = "entailment,neutral,contradiction" if provenance.has_three_labels else None
    data = open_data(known, SetOptions(group_column=GROUP_COLUMN, gold_labels=labels))
    assert data.origin is not None

    by_id = {pair.pair_id: pair for pair in whole.pairs} if whole else {}
    pairs = [
        by_id.get(pair.pair_id, pair._replace(premise="", hypothesis=""))._replace(subcase=pair.subcase)
        for pair in data.pairs
    ]
    read = whole.origin.columns if whole and whole.origin else {"label": f"the saved run's {GOLD_COLUMN}"}
    grouped_by = {"group": provenance.group_column} if provenance.group_column else {}
    vocabulary = whole.vocabulary if whole else data.vocabulary
    origin = data.origin._replace(
        name=provenance.data_name, columns={**read, **grouped_by}, keys={}, vocabulary=vocabulary
    )
    digest = provenance.data.partition("@")[2]
    return replace(
        data,
        load=pairs.copy,
        known_digest=digest,
        known_hashes=() if whole else columns[HASH_COLUMN],
        origin=origin,
        has_text=bool(whole),
        is_saved_part=True,
        entry=entries().get(provenance.named_set),
        given_name=whole.given_name if whole else provenance.set_name,
    )
