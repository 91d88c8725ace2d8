"""A column's cells: in their own types, or as the user's file spelled them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from engine.data.columns import BLANK, PRIVATE, Column, Kind
from engine.data.courses import new_numbers
from engine.data.notations.compounds import Pair
from engine.data.notations.protocol import glued
from engine.data.numeric import Floats
from engine.data.spellings import second_name

NO_VALUE = "NA"
# Without leading zeros and within a float's digits, so that writing it as a number loses nothing.
NUMBER = re.compile(r"-?(0|[1-9]\d{0,14})(\.\d*[1-9])?", re.ASCII)
GOLDEN_RATIO = (5**0.5 - 1) / 2


def typed_cells(table: pd.DataFrame, column: Column) -> pa.Array:
    """Give numbers, dates and labels in Arrow's types, with nulls for gaps."""
    notation = column.spelling.notation
    if column.levels:
        return by_level(table, column, _typed_labels(column))
    if column.kind in PRIVATE:
        return pa.array(new_numbers(table).tolist(), pa.string())
    if column.kind is Kind.EMPTY:
        return pa.nulls(len(table), pa.string())
    if notation and notation.is_compound:
        return spelled_cells(table, column)
    values = pa.array(table[column.name], from_pandas=True)
    if column.kind is Kind.DATE:
        return values if column.has_time else values.cast(pa.date32())
    # A table that was made elsewhere may have decimals in a column of integers.
    whole = column.kind is Kind.INTEGER and not (table[column.name] % 1).any()
    return values.cast(pa.int64()) if whole else values


def coded_cells(table: pd.DataFrame, column: Column) -> pa.Array:
    """Give typed cells, with the file's own numbers for gaps, such as -99."""
    cells = typed_cells(table, column)
    if not (pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)):
        return cells
    codes = as_numbers(gap_cells(cells, column))
    is_coded = np.isfinite(codes)
    type = pa.float64() if (codes[is_coded] % 1).any() else cells.type
    return pc.coalesce(cells, pa.array(codes, mask=~is_coded).cast(type))


def spelled_cells(table: pd.DataFrame, column: Column) -> pa.Array:
    """Give each value as the user's file would have it, in text, with nulls for gaps."""
    notation, own = column.spelling.notation, dict(column.spelling.cells)
    if column.levels:
        texts = [label and own.get(label, label) for label in labels_of(column)]
        return by_level(table, column, pa.array(texts, pa.string()))
    if notation is None or column.kind is Kind.EMPTY:
        return typed_cells(table, column).cast(pa.string())
    numbers = numbers_of(table[column.name])
    given = ~np.isnan(numbers)
    texts = notation.spell(numbers[given]).take(pa.array(given.cumsum() - 1, mask=~given))
    for limit, text in own.items():
        texts = pc.if_else(numbers == float(limit), text, texts)
    if isinstance(notation, Pair) and (name := second_name(column.name)) in table:
        second = notation.model_copy(update={"is_second": True})
        rest = numbers_of(table[name])
        texts = pc.if_else(np.isnan(rest), None, glued(texts, second.spell(np.nan_to_num(rest))))
    return texts


def gap_cells(cells: pa.Array, column: Column) -> pa.Array:
    """Give what the file has for a gap where `cells` have one, and nulls elsewhere.

    Several codes are spread evenly in their shares: which gap had which was not modelled.
    """
    texts, shares = zip(*column.spelling.gaps or [("", 1)], strict=True)
    is_gap = np.asarray(cells.is_null())
    draws = (is_gap.cumsum() - 1) * GOLDEN_RATIO % 1 * sum(shares)
    chosen = np.searchsorted(np.cumsum(shares), draws, "right")
    return pa.array([text or None for text in texts], pa.string()).take(
        pa.array(chosen, mask=~is_gap)
    )


def numbers_of(values: pd.Series) -> Floats:
    """Give numbers as they are and dates as seconds since 1970, with NaN for gaps."""
    if values.dtype.kind == "M":
        return np.where(values.isna(), np.nan, values.to_numpy("datetime64[s]").astype(float))
    return pd.to_numeric(values, errors="coerce").to_numpy(float)


def as_numbers(texts: pa.Array) -> Floats:
    """Read plain numerals; NaN for anything else."""
    is_number = pc.match_substring_regex(texts, r"^-?\d*\.?\d+([eE][-+]?\d+)?$")
    return np.asarray(pc.if_else(is_number, texts, None).cast(pa.float64()))


def labels_of(column: Column) -> list[str | None]:
    return [None if label == BLANK else label for label in column.levels]


def by_level(table: pd.DataFrame, column: Column, cells: pa.Array) -> pa.Array:
    """Give each row the one of `cells` that stands for its level."""
    if column.kind is Kind.CONSTANT:
        return cells.take(np.zeros(len(table), np.int8))
    codes = table[column.name].cat.codes.to_numpy()
    return cells.take(pa.array(codes, mask=codes < 0))


def are_all_gaps(cells: list[pa.Array]) -> np.ndarray:
    return np.all([np.asarray(column.is_null()) for column in cells], axis=0)


def marked_column(columns: list[Column]) -> int:
    """Choose the column in which a row of nothing but gaps says so: readers skip an empty row."""
    return next((index for index, column in enumerate(columns) if NO_VALUE not in column.levels), 0)


def _typed_labels(column: Column) -> pa.Array:
    labels = pa.array(labels_of(column), pa.string())
    given = [label for label in column.levels if label != BLANK]
    if all(label.lower() in ("true", "false") for label in given):
        return labels.cast(pa.bool_())
    if all(NUMBER.fullmatch(label) for label in given):
        return labels.cast(pa.float64() if "." in "".join(given) else pa.int64())
    return labels
