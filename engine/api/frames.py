"""An exported table as a DataFrame like the one that it was made from."""

import numpy as np
import pandas as pd
from pandas.api import types

from engine.data.columns import Column
from engine.data.dataset import Schema
from engine.data.writers import typed_cells
from engine.ingest.readers.spelling import fold
from engine.ingest.readers.typed import with_named_index


def to_frame(table: pd.DataFrame, schema: Schema, like: pd.DataFrame | None) -> pd.DataFrame:
    """Give each column the name and dtype that it has in `like`, as far as its values allow."""
    typed = [
        typed_cells(table, column).to_pandas(date_as_object=False) for column in schema.written
    ]
    if like is None:
        return pd.concat(typed, axis=1, keys=[column.name for column in schema.written])
    like = with_named_index(like)
    originals = [like.iloc[:, schema.columns.index(column)] for column in schema.written]
    columns = map(_like, typed, originals, schema.written)
    return pd.concat(columns, axis=1, keys=[original.name for original in originals])


def _like(values: pd.Series, original: pd.Series, column: Column) -> pd.Series:
    dtype = original.dtype
    if column.threshold is not None:
        return values
    if isinstance(dtype, pd.CategoricalDtype):
        values = _like(values, original.astype(object), column)
        # The real dtype lists every label, and that includes those which too few patients hold.
        kept = dtype.categories[dtype.categories.isin(values)]
        levels = kept.append(pd.Index(values.dropna().unique()).difference(kept, sort=False))
        return pd.Series(pd.Categorical(values, levels, dtype.ordered))
    if types.is_datetime64_any_dtype(dtype) and types.is_datetime64_any_dtype(values):
        zone = getattr(dtype, "tz", None)
        return values.dt.tz_localize(zone, ambiguous=False, nonexistent="shift_forward").astype(
            dtype
        )
    if types.is_timedelta64_dtype(dtype):
        return pd.to_timedelta(values, unit="s").astype(dtype)
    if types.is_object_dtype(dtype) or types.is_string_dtype(dtype):
        return _as_objects(values, original.dropna(), column).astype(dtype)
    try:
        has_no_room = values.hasnans and isinstance(dtype, np.dtype) and dtype.kind in "iub"
        return values.convert_dtypes() if has_no_room else values.astype(dtype)
    except (TypeError, ValueError):
        return values


def _as_objects(values: pd.Series, original: pd.Series, column: Column) -> pd.Series:
    """Labels become the frame's own objects again, and other values stay text where they were."""
    if column.levels:
        own = {fold(str(value)): value for value in original.value_counts().index[::-1]}
        return values.astype(object).map(lambda v: own.get(fold(str(v)), v), na_action="ignore")
    kind = types.infer_dtype(original)
    if kind == "string":
        return values.convert_dtypes().astype(str).mask(values.isna())
    return values.dt.date if kind == "date" else values
