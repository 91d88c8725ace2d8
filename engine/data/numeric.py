"""Tables as matrices of floats, and back."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from engine.data.columns import Column, Kind

Floats = NDArray[np.float64]
Integers = NDArray[np.intp]

SECONDS_A_DAY = 86_400
# Past this, multiplying by a power of ten is itself inexact and NumPy's rounding moves values.
MOST_VECTORISED_DECIMALS = 11


def to_numbers(values: pd.Series, column: Column) -> Floats:
    """Convert a category to codes, a date to days (or seconds) since 1970, and a gap to NaN."""
    if column.is_category:
        codes = values.cat.codes.to_numpy()
        return np.where(codes < 0, np.nan, codes).astype(float)
    if column.kind is Kind.DATE:
        seconds = values.to_numpy("datetime64[s]").astype(np.int64)
        return np.where(values.isna(), np.nan, seconds / _seconds_a_step(column))
    return values.to_numpy(float)


def from_numbers(numbers: Floats, column: Column) -> pd.Series:
    """Undo `to_numbers`, rounding to the column's precision."""
    numbers = round_to(numbers, column.precision)
    if column.is_category:
        codes = np.nan_to_num(numbers, nan=-1).astype(int)
        return pd.Series(pd.Categorical.from_codes(codes, list(column.levels)))
    if column.kind is Kind.DATE:
        seconds = np.nan_to_num(numbers).astype(np.int64) * _seconds_a_step(column)
        return pd.Series(seconds.astype("datetime64[s]")).mask(np.isnan(numbers))
    return pd.Series(numbers)


def to_matrix(table: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """Stack one column of `to_numbers` for each of `columns`."""
    matrix = np.empty((len(table), len(columns)), order="F")
    for index, column in enumerate(columns):
        matrix[:, index] = to_numbers(table[column.name], column)
    return matrix


def from_matrix(matrix: Floats, columns: Sequence[Column]) -> pd.DataFrame:
    """Make a table of drawn rows, with the very values that its file will hold."""
    return pd.DataFrame(
        {c.name: from_numbers(in_periods(matrix[:, i], c), c) for i, c in enumerate(columns)}
    )


def in_periods(numbers: Floats, column: Column) -> Floats:
    """Round `to_numbers` of a date to its months or minutes, where it has such a period."""
    if column.period is None or column.kind is not Kind.DATE:
        return numbers
    step = _seconds_a_step(column)
    return column.period.nearest(numbers * step) / step


@dataclass(frozen=True)
class Variable:
    """One column of a design matrix: a table's column, or one level of a nominal one."""

    column: Column
    level: str | None = None

    @property
    def label(self) -> str:
        return self.column.name if self.level is None else f"{self.column.name} = {self.level}"


def variables(columns: Sequence[Column]) -> list[Variable]:
    """List what each column of `to_design` stands for."""
    return [
        Variable(column, level)
        for column in columns
        for level in (_indicated(column) if column.kind is Kind.NOMINAL else (None,))
    ]


def design_width(columns: Sequence[Column]) -> int:
    """Count the `variables`, without listing them."""
    return sum(len(_indicated(c)) if c.kind is Kind.NOMINAL else 1 for c in columns)


def levels_each(levels: Sequence[int], room: int, fewest: int) -> int:
    """Find how many of its `levels` any one column may indicate, for all to fit into `room`."""
    caps = range(max(levels, default=0), fewest, -1)
    return next((cap for cap in caps if np.minimum(levels, cap).sum() <= room), fewest)


def design_places(columns: Sequence[Column]) -> list[slice]:
    """Find where each of `columns` lies in `to_design`."""
    ends = accumulate((len(variables([column])) for column in columns), initial=0)
    return [slice(start, end) for start, end in pairwise(ends)]


def to_design(table: pd.DataFrame, columns: Sequence[Column]) -> Floats:
    """Stack as `to_matrix` does, with an indicator for each nominal level (NaN in a gap)."""
    design = np.empty((len(table), len(variables(columns))), order="F")
    for column, place in zip(columns, design_places(columns), strict=True):
        block = to_numbers(table[column.name], column)[:, None]
        if column.kind is Kind.NOMINAL:
            codes = pd.Index(column.levels).get_indexer(_indicated(column))
            block = np.where(np.isnan(block), np.nan, block == codes)
        design[:, place] = block
    return design


def round_to(numbers: Floats, decimals: int | None) -> Floats:
    """Round so that a value which already has that precision stays exactly as it is."""
    if decimals is None:
        return numbers
    if decimals > MOST_VECTORISED_DECIMALS:
        return np.array([round(number, decimals) for number in numbers.tolist()])
    # Adding zero turns the -0.0 that rounding can leave into 0.0.
    return np.round(numbers, decimals) + 0.0


def _indicated(column: Column) -> tuple[str, ...]:
    return column.commonest or column.levels


def _seconds_a_step(column: Column) -> int:
    return 1 if column.has_time else SECONDS_A_DAY
