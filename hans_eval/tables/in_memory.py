"""Tables that a Python caller already holds."""

from collections.abc import Mapping
from typing import Any

from hans_errors import HansError
from hans_eval.tables.table import RawTable
from hans_scoring import MAX_CLASSES


def _says_which_row(index: Any) -> bool:
    """Whether a pandas index could be ids, rather than a plain count of the rows."""
    return bool(index.name) or (index.is_unique and index.tolist() != list(range(len(index))))


def _are_columns(source: Mapping[Any, Any]) -> bool:
    """The other kind of mapping goes from an id, which ends in a digit, to a label or a few scores."""
    if not all(hasattr(value, "__len__") and not isinstance(value, (str, Mapping)) for value in source.values()):
        return False
    return all(len(value) > MAX_CLASSES for value in source.values()) or not str(next(iter(source)))[-1:].isdecimal()


def in_memory_table(name: str, source: Any, *, with_index: bool = False) -> RawTable | None:
    """A table from a `datasets.Dataset`, a DataFrame, a mapping of columns or a list of records."""
    if with_index and hasattr(source, "to_frame") and hasattr(source, "iloc") and _says_which_row(source.index):
        source = source.to_frame("prediction")
    if hasattr(source, "column_names") and hasattr(source, "with_format"):
        if hasattr(source, "keys"):
            raise HansError(f"{name} has several splits ({', '.join(source)}). Pass one of them.")
        columns = source.with_format(None)[:]
        table = RawTable(name, list(columns), list(columns.values()), range(len(source)), "index")
        features = source.features.items()
        table.class_names = {key: kind.names for key, kind in features if hasattr(kind, "names")}
        return table
    if hasattr(source, "iloc") and hasattr(source, "columns"):
        cells = source.astype(object).where(source.notna(), None)
        header, values = list(source.columns), [cells.iloc[:, i].tolist() for i in range(source.shape[1])]
        values = [[c.tolist() if hasattr(c, "tolist") else c for c in column] for column in values]
        if source.index.name or (with_index and _says_which_row(source.index)):
            header, values = [source.index.name, *header], [source.index.tolist(), *values]
        return RawTable(name, header, values, range(len(source)), "index")
    if isinstance(source, Mapping) and source:
        if not _are_columns(source):
            answers = [value.tolist() if hasattr(value, "tolist") else value for value in source.values()]
            return RawTable(name, ["id", "prediction"], [list(source), answers], unit="item")
        values = [value.tolist() if hasattr(value, "tolist") else list(value) for value in source.values()]
        if len(sizes := {len(value) for value in values}) > 1:
            raise HansError(f"{name} has columns of different lengths, {sorted(sizes)}. Give one value per row.")
        return RawTable(name, list(source), values, range(len(values[0])), "index")
    if isinstance(source, (list, tuple)) and source and all(isinstance(row, Mapping) for row in source):
        header = list(dict.fromkeys(key for row in source for key in row))
        cells = [[row.get(key) for row in source] for key in header]
        table = RawTable(name, header, cells, range(len(source)), "index")
        table.records = source
        return table
    return None
