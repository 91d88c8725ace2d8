"""Tables whose columns have types: Parquet, and a DataFrame."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.spellings import Origin
from engine.ingest.readers.raw_table import (
    RawColumn,
    RawTable,
    Upload,
    check_size,
    damaged,
)
from engine.ingest.readers.unpacking import check_parquet


def read_parquet(upload: Upload) -> RawTable:
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(upload.content))
        check_size(rows=file.metadata.num_rows, columns=len(file.schema_arrow))
        check_parquet(upload.content, file.metadata)
        table = file.read()
        columns = tuple(
            typed_column(name, cells.combine_chunks())
            for name, cells in zip(table.column_names, table.columns, strict=True)
            if not name.startswith("__index_level_")
        )
    except (pa.ArrowException, OSError, ValueError):
        raise damaged(upload) from None
    return RawTable(upload.name, columns, np.arange(len(table)) + 1, Origin(format="parquet"))


def read_frame(frame: pd.DataFrame, name: str) -> RawTable:
    frame = with_named_index(frame)
    check_size(rows=len(frame), columns=frame.shape[1])
    columns = tuple(typed_column(str(header), _cells(values)) for header, values in frame.items())
    return RawTable(name, columns, np.arange(len(frame)) + 1)


def with_named_index(frame: pd.DataFrame) -> pd.DataFrame:
    """Make a column of an index that has a name, such as the patient's number."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named) if named else frame


def _cells(values: pd.Series) -> pa.Array:
    try:
        return pa.table({"cells": values})["cells"].combine_chunks()
    except (pa.ArrowException, OverflowError):
        return pa.array(values.map(str, na_action="ignore").astype(object), from_pandas=True)


def typed_column(name: str, cells: pa.Array) -> RawColumn:
    """Turn cells of any Arrow type into text, float64 or timestamps."""
    type = cells.type
    if pa.types.is_dictionary(type):
        if not (type.ordered and pa.types.is_string(type.value_type)):
            return typed_column(name, cells.dictionary_decode())
        return RawColumn(name, cells.dictionary_decode(), tuple(cells.dictionary.to_pylist()), True)
    if pa.types.is_floating(type):
        return RawColumn(name, _as_typed(cells.cast(pa.float64())))
    if pa.types.is_integer(type):
        return RawColumn(name, cells.cast(pa.float64(), safe=False))
    if pa.types.is_duration(type):
        return RawColumn(name, pc.divide(cells, pa.scalar(1, pa.duration("s"))))
    if pa.types.is_timestamp(type) or pa.types.is_date(type):
        local = pc.local_timestamp(cells) if getattr(type, "tz", None) else cells
        return RawColumn(name, local.cast(pa.timestamp("s"), safe=False))
    if pa.types.is_boolean(type):
        return RawColumn(name, pc.if_else(cells, "True", "False"))
    try:
        return RawColumn(name, cells.cast(pa.string()))
    except pa.ArrowException:
        texts = [None if cell is None else str(cell) for cell in cells.to_pylist()]
        return RawColumn(name, pa.array(texts, pa.string()))


def _as_typed(numbers: pa.Array) -> pa.Array:
    """Stata keeps single precision, in which a typed 5.1 widens to 5.099999904632568."""
    single = numbers.cast(pa.float32(), safe=False)
    exact = np.array_equal(np.asarray(single), np.asarray(numbers), equal_nan=True)
    if exact and not pc.all(pc.equal(pc.floor(numbers), numbers)).as_py():
        return single.cast(pa.string()).cast(pa.float64())
    return numbers
