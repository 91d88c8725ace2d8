"""The series that need no model of their own, as the patient and the visit's time settle them."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.courses import Courses
from engine.data.encoder import Field
from engine.data.numeric import Floats, round_to


@dataclass(frozen=True, eq=False)
class Settled:
    """As it stands, a baseline value: one for each patient, which the generator draws."""

    field: Field | None
    """Of what the generator draws, if anything."""

    def own(self, values: Floats, courses: Courses) -> Floats:
        """Take each real patient's value for the generator."""
        return courses.first_known(values)

    def values(self, own: Floats, courses: Courses, earlier: list[Floats]) -> Floats:
        return own[courses.owners]


@dataclass(frozen=True, eq=False)
class Time(Settled):
    def values(self, own: Floats, courses: Courses, earlier: list[Floats]) -> Floats:
        return courses.times


@dataclass(frozen=True, eq=False)
class Clock(Settled):
    """It runs with time from the patient's own start, as age does."""

    rate: float
    decimals: int | None

    def own(self, values: Floats, courses: Courses) -> Floats:
        return courses.mean(values - self.rate * courses.elapsed)

    def values(self, own: Floats, courses: Courses, earlier: list[Floats]) -> Floats:
        return round_to(own[courses.owners] + self.rate * courses.elapsed, self.decimals)


@dataclass(frozen=True, eq=False)
class Ending(Settled):
    """It has one value until the last visit, as a mark of death does."""

    until_then: float

    def own(self, values: Floats, courses: Courses) -> Floats:
        return values[courses.lasts]

    def values(self, own: Floats, courses: Courses, earlier: list[Floats]) -> Floats:
        values = np.full(len(courses.owners), self.until_then)
        values[courses.lasts] = own
        return values


@dataclass(frozen=True, eq=False)
class Lookup(Settled):
    """It follows from the visit's place or time, or from an earlier series."""

    key: str | int
    """An attribute of the courses, or the index of that series."""
    table: pd.Series

    def values(self, own: Floats, courses: Courses, earlier: list[Floats]) -> Floats:
        keys = np.nan_to_num(_keys(self.key, courses, earlier), nan=-np.inf)
        return self.table.to_numpy()[self.table.index.searchsorted(keys, "right").clip(1) - 1]


def find_role(
    values: Floats, field: Field, courses: Courses, earlier: list[Floats], labelled: list[int]
) -> Settled | None:
    """Find what settles a series, if anything. `labelled` are the earlier categories that move."""
    if courses.is_fixed(values):
        return Settled(field)
    keys: list[str | int] = ["places", "times", "elapsed", *labelled]
    for key in keys:
        if (table := _lookup(_keys(key, courses, earlier), values)) is not None:
            return Lookup(None, key, table)
    before = np.unique(values[courses.later - 1])
    if len(before) == 1 and not np.isnan(before[0]):
        return Ending(field, before[0])
    if not field.is_category and (rate := courses.clock_rate(values, field.decimals)):
        return Clock(replace(field, decimals=None), rate, field.decimals)
    return None


def _keys(key: str | int, courses: Courses, earlier: list[Floats]) -> Floats:
    return getattr(courses, key).astype(float) if isinstance(key, str) else earlier[key]


def _lookup(keys: Floats, values: Floats) -> pd.Series | None:
    known = ~np.isnan(values)
    keys, values = np.nan_to_num(keys[known], nan=-np.inf), values[known]
    # Most pairs of columns fail on their first rows, which spares sorting the rest.
    for rows in (slice(500), slice(None)):
        seen, first, groups = np.unique(keys[rows], return_index=True, return_inverse=True)
        if (values[rows] != values[first][groups]).any():
            return None
    unusual = values != pd.Series(values).mode()[0]
    repeats = unusual.sum() - len(np.unique(keys[unusual]))
    return pd.Series(values[first], seen) if repeats >= FEWEST_PATIENTS else None
