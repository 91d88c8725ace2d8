"""A DataFrame on its way in, and an exported table as a DataFrame like it."""

from decimal import Decimal
from functools import partial

import numpy as np
import pandas as pd
from pandas.api import types

from engine.data.columns import Column
from engine.data.dataset import Schema
from engine.data.formats.cells import coded_cells, spelled_cells, typed_cells
from engine.ingest.readers.raw_table import RawTable
from engine.ingest.readers.spelling import fold, spell
from engine.ingest.readers.typed import read_frame, with_named_index


def from_frame(frame: pd.DataFrame, name: str) -> RawTable:
    """Read a DataFrame as a table of this name."""
    frame = with_named_index(frame).copy(deep=False)
    for place, (_, values) in enumerate(list(frame.items())):
        frame.isetitem(place, _readable(values))
    return read_frame(frame, name)


def to_frame(table: pd.DataFrame, schema: Schema, like: pd.DataFrame | None) -> pd.DataFrame:
    """Give each column the name and dtype that it has in `like`, as far as its values allow."""
    schema = schema.fitting(table)
    if like is None:
        typed = (typed_cells(table, c).to_pandas(date_as_object=False) for c in schema.written)
        return pd.concat(typed, axis=1, keys=[column.name for column in schema.written])
    like = with_named_index(like)
    names = [column.name for column in schema.columns if not column.spelling.is_second]
    like = like.iloc[:, [names.index(column.name) for column in schema.written]]
    originals = [values for _, values in like.items()]
    own = map(partial(_own_cells, table), schema.written, originals)
    columns = map(_like, own, originals, schema.written)
    return pd.concat(columns, axis=1).set_axis(like.columns, axis=1)


def _own_cells(table: pd.DataFrame, column: Column, original: pd.Series) -> pd.Series:
    """With the frame's missing codes, and as text where it held numbers or dates as that."""
    is_text = column.spelling.notation and not column.levels
    is_text = is_text and not types.infer_dtype(original).startswith("mixed")
    cells = (spelled_cells if is_text else coded_cells)(table, column)
    return cells.to_pandas(date_as_object=False)


def _readable(values: pd.Series) -> pd.Series:
    """Arrow would turn a period into a count, and an interval into a record."""
    is_category = isinstance(values.dtype, pd.CategoricalDtype)
    kind = types.infer_dtype(values.cat.categories if is_category else values)
    if kind == "period" and not is_category:
        return pd.Series(pd.PeriodIndex(values).start_time, values.index)
    if kind in ("period", "interval", "time"):
        return values.map(str, na_action="ignore")
    return values


def _like(values: pd.Series, original: pd.Series, column: Column) -> pd.Series:
    if column.threshold is not None:
        return values
    try:
        return _converted(values, original, column)
    except (TypeError, ValueError):
        # Such as the label of pooled rare values, in a column of numbers.
        return values


def _converted(values: pd.Series, original: pd.Series, column: Column) -> pd.Series:
    dtype = original.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        values = _like(values, original.astype(object), column)
        # The real dtype lists every label, and that includes those which too few patients hold.
        held = dict.fromkeys(values.dropna())
        levels = dict.fromkeys(level for level in dtype.categories if level in held) | held
        return values.astype(pd.CategoricalDtype(list(levels), dtype.ordered))
    if isinstance(dtype, pd.PeriodDtype):
        return pd.to_datetime(values).astype(dtype)
    if dtype.kind == "M":
        zone = getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)
        times = pd.to_datetime(values).dt.tz_localize(zone, False, "shift_forward")
        return times.astype(dtype)
    if dtype.kind == "m":
        return pd.to_timedelta(values, unit="s").astype(dtype)
    if dtype.kind in "OU":
        return _as_objects(values, original.dropna(), column).astype(dtype)
    has_no_room = values.hasnans and isinstance(dtype, np.dtype) and dtype.kind in "iub"
    return values.convert_dtypes() if has_no_room else values.astype(dtype)


def _as_objects(values: pd.Series, original: pd.Series, column: Column) -> pd.Series:
    """Labels become the frame's own objects again, and other values stay text where they were."""
    if column.levels:
        # Of several spellings, the commonest.
        spellings = original.astype(str).reset_index(drop=True)
        first = spellings.drop_duplicates()
        places = first.map(spellings.value_counts()).sort_values(kind="stable").index
        own = {_key(value): value for value in original.iloc[places]}
        found = [value if pd.isna(value) else own.get(_key(value), value) for value in values]
        return pd.Series(found, dtype=object)
    kind = types.infer_dtype(original)
    if kind == "string":
        return values.convert_dtypes().astype(str).mask(values.isna())
    if kind == "time":
        return pd.to_datetime(values, format="mixed").dt.time
    if kind == "decimal":
        return values.map(lambda value: Decimal(str(value)), na_action="ignore")
    return values.dt.date if kind == "date" else values


def _key(value: object) -> str:
    return spell(value) if isinstance(value, float) else fold(str(value))
