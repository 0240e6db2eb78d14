"""A named set as a set of pairs."""

from dataclasses import replace

from hans_eval.data.catalogue.entries import HANS, entries
from hans_eval.data.catalogue.rows import named_table
from hans_eval.data.custom import read_custom
from hans_eval.data.official import official_set
from hans_eval.data.pairs import PairSet
from hans_eval.data.set_options import SetOptions
from hans_eval.tables.raw_table import column_key
from hans_inputs import Convention


def open_named(name: str) -> PairSet:
    if name == HANS:
        return replace(official_set(), given_name=name)
    entry = entries()[name]
    table = named_table(name)
    # The source's ids may repeat, so they are only keys.
    keys = {}
    for title in entries()[entry.part_of or name].keys:
        if (column := table.find([column_key(title)])) is not None:
            keys[column_key(title)] = table.columns[column]
            table.drop_column(title)
    data = read_custom(table, SetOptions(group_column="group" if "group" in table.keys else None))
    assert data.origin is not None
    # The ids of its labels are our choice, so they do not say what a user's ids mean.
    vocabulary = data.vocabulary._replace(convention=Convention())
    origin = data.origin._replace(keys={**data.origin.keys, **keys}, vocabulary=vocabulary)
    return replace(data, origin=origin, entry=entry, given_name=name)
