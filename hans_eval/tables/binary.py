"""Read `.npy`, Parquet, Arrow and Excel files. Each one's unpacked size is checked before it becomes cells."""

import io
import json
import math
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet as pq

from hans_errors import HansError
from hans_eval.tables.delimited import from_rows
from hans_eval.tables.raw_table import Content, Expected, RawTable


def read_npy(file: Content, expected: Expected) -> RawTable:
    stream = io.BytesIO(file.data)
    old = np.lib.format.read_magic(stream) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if old else np.lib.format.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise HansError(f"{file.name} holds pickled objects, which are never loaded. Save a numeric array.")
    expected.check_bytes(file.name, math.prod(shape) * dtype.itemsize)
    if len(shape) not in (1, 2) or dtype.names:
        raise HansError(f"{file.name} has the shape {shape}. Expected one value or one row per example.")
    expected.check_shape(file.name, *shape)
    array = np.load(io.BytesIO(file.data), allow_pickle=False)
    array = np.char.decode(array, "utf-8") if dtype.kind == "S" else array
    return RawTable(file.name, None, array.reshape(len(array), -1).T.tolist())


def _from_batches(
    name: str, schema: Any, batches: Iterable[Any], expected: Expected, start: int = 0, total: int | None = None
) -> RawTable:
    """`start` and `total` are for a part of a file's rows."""
    columns: list[list[Any]] = [[] for _ in schema.names]
    rows = size = 0
    for batch in batches:
        rows += len(batch)
        size += batch.nbytes
        expected.check_shape(name, rows, len(columns))
        expected.check_bytes(name, size)
        for cells, column in zip(columns, batch.columns):
            cells.extend(column.to_pylist())
    header = ["" if title == "__index_level_0__" else title for title in schema.names]
    pandas, datasets = (json.loads((schema.metadata or {}).get(key, "{}")) for key in (b"pandas", b"huggingface"))
    total = total or rows
    # pandas stores an evenly spaced index as a description, not as a column.
    for index in pandas.get("index_columns", ()):
        labels = range(index["start"], index["stop"], index["step"]) if isinstance(index, dict) else ()
        if len(labels) == total and (index["name"] or labels != range(total)):
            header, columns = [index["name"], *header], [list(labels[start : start + rows]), *columns]
    table = RawTable(name, header, columns, range(start + 1, start + rows + 1))
    features = datasets.get("info", {}).get("features", {})
    table.class_names = {title: kind["names"] for title, kind in features.items() if "names" in kind}
    return table


def read_parquet(file: Content, expected: Expected) -> RawTable:
    parquet = pq.ParquetFile(pa.BufferReader(file.data))
    groups = list(map(parquet.metadata.row_group, range(parquet.num_row_groups)))
    expected.check_bytes(file.name, sum(group.total_byte_size for group in groups))
    cells = sum(group.column(at).num_values for group in groups for at in range(group.num_columns))
    expected.check_cells(file.name, cells)
    # In small batches, since dictionary encoding hides size from the metadata.
    return _from_batches(file.name, parquet.schema_arrow, parquet.iter_batches(batch_size=1024), expected)


def parquet_parts(name: str, expected: Expected) -> Iterator[RawTable]:
    start = 0
    with pq.ParquetFile(name, buffer_size=1 << 20, pre_buffer=False) as parquet:
        for batch in parquet.iter_batches(batch_size=256, use_threads=False):
            yield _from_batches(name, parquet.schema_arrow, [batch], expected, start, parquet.metadata.num_rows)
            start += len(batch)


def read_arrow_file(file: Content, expected: Expected) -> RawTable:
    reader = pa.ipc.open_file(file.data)
    return _from_batches(file.name, reader.schema, map(reader.get_batch, range(reader.num_record_batches)), expected)


def read_arrow_stream(file: Content, expected: Expected) -> RawTable:
    reader = pa.ipc.open_stream(file.data)
    return _from_batches(file.name, reader.schema, reader, expected)


def read_xlsx(file: Content, expected: Expected) -> RawTable:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        members = archive.infolist()
    if not any(member.filename.startswith("xl/") for member in members):
        problem = f"{file.name} is a zip archive, an .npz or a torch pickle, and not an Excel workbook."
        raise HansError(problem, fix="Give one CSV file, or one array from numpy.save.")
    expected.check_bytes(file.name, sum(member.file_size for member in members))
    tables = {}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles, which play no part here
        for sheet in openpyxl.load_workbook(io.BytesIO(file.data), read_only=True, data_only=True).worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some writers declare a wrong size
                rows = enumerate(sheet.iter_rows(values_only=True), 1)
                tables[sheet.title] = from_rows(file.name, rows, "row", expected)
    filled = {title: table for title, table in tables.items() if len(table)}
    candidates = {title: table for title, table in filled.items() if table.header} or filled
    if len(candidates) > 1:
        raise HansError(f"{file.name} has data on several sheets ({', '.join(candidates)}). Keep one per file.")
    table = next(iter(candidates.values()), RawTable(file.name, None, []))
    table.short_rows = []  # a sheet does not store empty cells
    return table
