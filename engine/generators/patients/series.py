"""An encoded table's fields as ordered series, which is all that a course is made of.

A gap, or a label of a nominal field, becomes a yes/no series. The series after it has a value only
in the rows where that one says no.
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.data.courses import Courses
from engine.data.encoder import Field
from engine.data.numeric import Floats

MOST_LABELS = 8
"""Of a nominal field that get a series each. The rarer ones share one."""
YES_NO = Field("", ("0", "1"), ordered=True)


@dataclass(frozen=True)
class Series:
    source: int
    """The index of its field."""
    field: Field
    unless: int | None = None
    """The index of the series that must be 0 for this one to have a value."""
    means: float | None = None
    """Of a yes/no series that stands for one level of its field, that level."""

    def absent(self, earlier: list[Floats], rows: int) -> np.ndarray:
        """Mark the rows without a value, given the earlier series with their gaps."""
        return np.zeros(rows, bool) if self.unless is None else earlier[self.unless] != 0


def split(
    values: Floats, fields: tuple[Field, ...], courses: Courses
) -> tuple[list[Series], list[Floats]]:
    """Give the series, and their values with NaN where they have none."""
    series: list[Series] = []
    columns: list[Floats] = []
    last: dict[int | None, int] = {}
    for index, (field, column) in enumerate(zip(fields, values.T, strict=True)):
        unless = last.get(field.gap_flag)
        for level in (*_levels_apart(field, column, courses), None):
            kind = replace(field, gap_flag=None) if level is None else YES_NO
            one = Series(index, kind, unless, level)
            own = column if level is None else column == level
            columns.append(np.where(one.absent(columns, len(column)), np.nan, own))
            series.append(one)
            unless = last[index] = len(series) - 1
    return series, columns


def join(series: list[Series], columns: list[Floats]) -> Floats:
    """Undo `split`. A number's gap gets a stand-in, as its flag hides it."""
    values = np.zeros((len(columns[0]), series[-1].source + 1), order="F")
    for one, column in zip(series, columns, strict=True):
        rows = ~np.isnan(column) if one.means is None else column == 1
        values[rows, one.source] = column[rows] if one.means is None else one.means
    return values


def _levels_apart(field: Field, column: Floats, courses: Courses) -> list[float]:
    if not field.is_category or courses.is_fixed(column):
        return []
    gap = [] if field.gap_code is None else [float(field.gap_code)]
    rest = np.where(np.isin(column, gap), np.nan, column)
    if field.ordered or courses.is_fixed(rest):
        return gap
    levels, counts = np.unique(rest[~np.isnan(rest)], return_counts=True)
    return gap + levels[np.argsort(-counts, kind="stable")][:-2][:MOST_LABELS].tolist()
