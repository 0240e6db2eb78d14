"""Predictions on a whole set, scored on a part of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hans_errors import HansError, quote
from hans_eval.data.pairs import PairSet
from hans_eval.predictions import column_names as known
from hans_eval.predictions.row_matching import is_unique, keys_of
from hans_eval.runs.run import Run, Sample
from hans_eval.runs.saved_set import could_be_corrections
from hans_eval.tables.raw_table import RawTable, column_key
from hans_scoring import Array


def rows_in(whole: PairSet, part: PairSet) -> Array | None:
    """Where each pair of the part is in the whole, by its sentences. None unless all are there."""
    if len(part) >= len(whole) or part.is_built_in:
        return None
    if not whole.at_hand() and not part.pair_id(0).startswith(whole.id_prefix or ""):  # which is not worth a download
        return None

    def keys(data: PairSet, row: int) -> list[tuple[object, ...]]:
        """The most telling first, since two pairs can have the same sentences."""
        sentences, gold = data.pair_hashes[row], data.gold[row]
        return [(sentences, gold, data.pair_id(row)), (sentences, gold), (sentences,)]

    row_of = {key: row for row in reversed(range(len(whole))) for key in keys(whole, row)}
    found = [next((row_of[key] for key in keys(part, row) if key in row_of), None) for row in range(len(part))]
    if None in found:
        return None
    rows = np.array(found)
    return rows if could_be_corrections(whole.gold[rows] != part.gold) else None


def _refuse_strays(part: PairSet, ids: Sequence[str], is_inside: Sequence[bool], whole_name: str) -> None:
    strays = [pair_id for pair_id, inside in zip(ids, is_inside) if not inside]
    if 0 < len(strays) < len(is_inside) / 2:
        problem = (
            f"{part.name} is nearly a part of {whole_name}, but {len(strays):,} of its {len(is_inside):,} pairs "
            f"are not in that (first: {quote(strays[0])})."
        )
        raise HansError(problem, fix="Remove those, or give predictions on them too.")


def refuse_a_near_part(whole: PairSet, part: PairSet, whole_name: str) -> None:
    """Call it once the part has no predictions, to name the cause."""
    if len(part) < len(whole) and not part.is_built_in and whole.at_hand():
        hashes = set(whole.pair_hashes)
        ids = list(map(part.pair_id, range(len(part))))
        _refuse_strays(part, ids, [sentences in hashes for sentences in part.pair_hashes], whole_name)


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
    sample = run.sample and Sample(len(taken.rows), run.sample.seed, f"part of {run.sample} of {run.data.signed}")
    corrected = int(np.count_nonzero(taken.gold != part.gold[were_run]))
    return Run(
        name=run.name,
        data=part,
        rows=np.flatnonzero(were_run),
        decisions=taken.decisions,
        rule=run.rule,
        system=run.system,
        sample=sample if lacks_some else None,
        reading=run.reading._replace(part_of=run.data.name, corrected_labels=corrected),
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
    set_columns = data.origin.keys
    chosen = table.choose_several(id_column, "id_column")
    named = chosen or [at for at, key in enumerate(table.keys) if key in known.IDS]
    alone = named if len(chosen) <= 1 else []
    sentences = [table.find([column_key(data.origin.columns[side])]) for side in ("premise", "hypothesis")]
    together = [columns for columns in (chosen, [at for at in sentences if at is not None]) if len(columns) > 1]
    found = [([at], [set_columns.get(table.keys[at], data.origin.ids)]) for at in alone]
    return found + [(columns, [set_columns.get(table.keys[at], ()) for at in columns]) for columns in together]


def keep_rows_of_part(table: RawTable, data: PairSet, id_column: str | None) -> bool:
    """Drops the rows about other pairs, if a key finds all of the set's. Returns whether it did."""
    if data.origin is None or len(table) <= len(data.origin.ids):
        return False
    near_parts = []
    for columns, set_columns in _keys(table, data, id_column):
        wanted = list(zip(*map(keys_of, set_columns)))
        present = list(zip(*(keys_of(table.columns[at]) for at in columns)))
        are_bare_integers = all(part.isdecimal() for key in wanted for part in key)  # which any longer set has too
        if is_unique(wanted) and not are_bare_integers and set(wanted) < set(present):
            place = {key: row for row, key in enumerate(wanted)}
            kept = [row for row, key in enumerate(present) if key in place]
            table.keep_rows(sorted(kept, key=lambda row: place[present[row]]))
            return True
        if is_unique(wanted) and not are_bare_integers:
            in_file = set(present)
            near_parts.append(([" ".join(key) for key in wanted], [key in in_file for key in wanted]))
    for ids, is_inside in near_parts:
        _refuse_strays(data, ids, is_inside, table.name)
    return False
