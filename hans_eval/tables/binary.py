"""`.npy`, Parquet, Arrow and Excel. Each one's unpacked size is checked before it becomes cells."""

import io
import json
import math
import warnings
import zipfile

import numpy as np

from hans_errors import HansError
from hans_eval.tables.header import from_rows
from hans_eval.tables.table import Content, Expected, RawTable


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
    array = np.char.decode(array, "utf-8", "replace") if dtype.kind == "S" else array
    columns = [array] if array.ndim == 1 else list(array.T)
    return RawTable(file.name, None, [column.tolist() for column in columns])


def read_parquet(file: Content, expected: Expected) -> RawTable:
    import pyarrow as pa
    import pyarrow.parquet as pq

    parquet = pq.ParquetFile(pa.BufferReader(file.data))
    metadata = parquet.metadata
    expected.check_shape(file.name, metadata.num_rows, metadata.num_columns)
    groups = [metadata.row_group(i) for i in range(metadata.num_row_groups)]
    expected.check_bytes(file.name, sum(group.total_byte_size for group in groups))
    cells_stored = sum(group.column(i).num_values for group in groups for i in range(group.num_columns))
    expected.check_cells(file.name, cells_stored)
    names = parquet.schema_arrow.names
    columns: list[list[object]] = [[] for _ in names]
    size = 0
    for batch in parquet.iter_batches(batch_size=1024):  # dictionary encoding hides size from the metadata
        size += batch.nbytes
        expected.check_bytes(file.name, size)
        for cells, column in zip(columns, batch.columns):
            cells.extend(column.to_pylist())
    stored = parquet.schema_arrow.metadata or {}
    names = ["" if name == "__index_level_0__" else name for name in names]
    # pandas stores an evenly spaced index as a description, not as a column.
    for index in json.loads(stored.get(b"pandas", "{}")).get("index_columns", ()):
        labels = range(index["start"], index["stop"], index["step"]) if isinstance(index, dict) else ()
        if len(labels) == metadata.num_rows and (index["name"] or labels != range(metadata.num_rows)):
            names.insert(0, index["name"])
            columns.insert(0, list(labels))
    table = RawTable(file.name, names, columns)
    table.class_names = _class_names(stored.get(b"huggingface"))
    return table


def read_arrow(file: Content, expected: Expected) -> RawTable:
    import pyarrow as pa

    if file.data.startswith(b"ARROW1"):
        reader = pa.ipc.open_file(file.data)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = reader = pa.ipc.open_stream(file.data)
    kept = []
    rows = size = 0
    for batch in batches:
        rows += len(batch)
        size += batch.nbytes
        expected.check_shape(file.name, rows, batch.num_columns)
        expected.check_bytes(file.name, size)
        kept.append(batch)
    columns = pa.Table.from_batches(kept, reader.schema).columns
    table = RawTable(file.name, reader.schema.names, [column.to_pylist() for column in columns])
    table.class_names = _class_names((reader.schema.metadata or {}).get(b"huggingface"))
    return table


def _class_names(metadata: bytes | None) -> dict[str, list[str]]:
    features = json.loads(metadata or "{}").get("info", {}).get("features", {})
    return {name: kind["names"] for name, kind in features.items() if isinstance(kind, dict) and "names" in kind}


def read_xlsx(file: Content, expected: Expected) -> RawTable:
    with zipfile.ZipFile(io.BytesIO(file.data)) as archive:
        members = archive.infolist()
    if any(member.filename.endswith(".pkl") for member in members):
        raise HansError(f"{file.name} is a torch pickle, which is never loaded. Save it as CSV or .npy.")
    if any(member.filename.endswith(".npy") for member in members):
        raise HansError(f"{file.name} is an .npz archive. Save the predictions alone, with numpy.save.")
    if not any(member.filename.startswith("xl/") for member in members):
        raise HansError(f"{file.name} is a zip archive, not an Excel workbook. Unpack it and give one file.")
    expected.check_bytes(file.name, sum(member.file_size for member in members))
    import openpyxl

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
