"""Predictions on a whole set, scored on a part of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hans_errors import HansError
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.matching import is_unique, keys_of
from hans_eval.runs.run import Run
from hans_eval.tables.table import RawTable, column_key
from hans_scoring import Array


def rows_in(whole: PairSet, part: PairSet) -> Array | None:
    """Where each pair of the part is in the whole, by its sentences and gold label. None unless all are there."""
    if len(part) >= len(whole) or part.is_built_in:
        return None
    if not whole.at_hand() and not part.pair_id(0).startswith(whole.id_prefix or ""):  # which is not worth a download
        return None
    row_of: dict[tuple[object, ...], int] = {}
    for row, pair in enumerate(zip(whole.pair_hashes, whole.gold.tolist())):
        row_of[(*pair, whole.pair_id(row))] = row
        row_of.setdefault(pair, row)
    pairs = enumerate(zip(part.pair_hashes, part.gold.tolist()))
    rows = [row_of.get((*pair, part.pair_id(row)), row_of.get(pair)) for row, pair in pairs]
    return None if None in rows else np.array(rows)


def on_part(run: Run, part: PairSet) -> Run | None:
    if (wanted := rows_in(run.data, part)) is None:
        return None
    if not (were_run := np.isin(wanted, run.rows)).any():
        raise HansError(f"{run.name} has no prediction for any pair of {part.name}. Predict those pairs.")
    taken = run.take(np.searchsorted(run.rows, wanted[were_run]))
    if part.three_way is None and run.data.three_way is not None:  # it happens to lack a class
        part = replace(part, three_way=run.data.three_way[wanted])
    lacks_some = not were_run.all()
    cut = run.truncated + run.chunked
    return Run(
        name=run.name,
        data=part,
        rows=np.flatnonzero(were_run),
        decisions=taken.decisions,
        rule=run.rule,
        system=run.system,
        sample=run.sample._replace(size=len(taken.rows)) if run.sample and lacks_some else None,
        reading=run.reading._replace(part_of=run.data.name),
        partial=lacks_some and (run.partial or not run.sample),
        is_checked=run.is_checked,
        is_training_data=run.is_training_data,
        warnings=(f"In {run.data.name}, {cut:,} premises were too long to be read whole.",) if cut else (),
        replies=taken.replies,
        folder=run.folder,
        versions=run.versions,
        is_from_table=run.is_from_table,
    )


def _keys(table: RawTable, data: PairSet, id_column: str | None) -> list[tuple[list[int], list[Sequence[object]]]]:
    """Columns of the file that may say which pair each row is, with the set's."""
    assert data.origin is not None
    own = data.origin.keys
    chosen = table.choose_several(id_column, "id_column")
    named = [at for at, key in enumerate(table.keys) if key in known.IDS] if not chosen else chosen[: 2 - len(chosen)]
    sentences = [table.find([column_key(data.origin.columns[side])]) for side in ("premise", "hypothesis")]
    together = [columns for columns in (chosen, [at for at in sentences if at is not None]) if len(columns) > 1]
    found = [([at], [own.get(table.keys[at], data.origin.ids)]) for at in named]
    return found + [(columns, [own.get(table.keys[at], ()) for at in columns]) for columns in together]


def keep_rows_of_part(table: RawTable, data: PairSet, id_column: str | None) -> bool:
    """Drops the rows about other pairs, if a key finds all of the set's. Returns whether it did."""
    if data.origin is None or len(table) <= len(data.origin.ids):
        return False
    for columns, own in _keys(table, data, id_column):
        wanted = list(zip(*map(keys_of, own)))
        present = list(zip(*(keys_of(table.columns[at]) for at in columns)))
        # Ids that only count the set's rows are also those of any longer set.
        numbers = [int(key[0]) for key in wanted if len(key) == 1 and key[0].isdecimal()]
        is_count = len(numbers) == len(wanted) > 0 and max(numbers) - min(numbers) < len(numbers)
        if wanted and is_unique(wanted) and not is_count and set(wanted) < set(present):
            place = {key: row for row, key in enumerate(wanted)}
            kept = [row for row, key in enumerate(present) if key in place]
            table.keep_rows(sorted(kept, key=lambda row: place[present[row]]))
            return True
    return False
