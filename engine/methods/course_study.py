"""What is measured of a table's courses, set up from the real rows."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from pydantic import BaseModel

from engine.data.columns import FEWEST_PATIENTS, NUMBERS, Column, Kind
from engine.data.courses import Bound, Courses, find_bounds, log_offset, on_scale
from engine.data.dataset import Dataset
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers, from_matrix, to_design, variables
from engine.data.profiles import Profiles, in_courses
from engine.data.random_lines import RandomLines, Sums
from engine.methods.mixed_model import Coefficient, MixedFit, fit_mixed

DAYS_A_YEAR = 365.25
UNITS = ("minute", "hour", "day", "week", "month", "year")
MOST_MODELLED = 2000
"""Patients in one mixed model."""
MOST_SKETCHED = 20_000
FEWEST_VALUES = 5
"""Of a number that the mixed model chooses for itself."""


class Course(BaseModel, frozen=True):
    """Of one column that changes within patients."""

    persistence: float | None
    slope: Coefficient | None
    """By a quick form of the mixed model."""
    is_logged: bool
    patients: int
    """Those who have it at two visits running."""


class CourseFigures(BaseModel, frozen=True):
    """Of one table."""

    patients: int
    visits: tuple[int, ...]
    """How many patients have 1 visit, 2 visits, and so on."""
    columns: dict[str, Course]
    broken: float
    model: MixedFit | None = None


class Question(BaseModel, frozen=True):
    """The mixed model that is fitted."""

    measure: str
    is_logged: bool
    unit: str
    """Of time."""
    shifts: tuple[str, ...] = ()
    """The exposure's terms."""
    is_labelled: bool = False
    """Whether those are levels, so that the slope is that of the remaining one."""
    adjust: tuple[str, ...] = ()
    is_named: bool = False
    """Whether the measure is the user's outcome."""

    @property
    def label(self) -> str:
        return f"log {self.measure}" if self.is_logged else self.measure


@dataclass(frozen=True, eq=False)
class Timeline:
    """The visit time as analyses and figures count it."""

    from_start: bool
    steps: float
    unit: str
    title: str
    start: float = 0
    """The usual time of a first visit. At an age of 0, a spread between patients means nothing."""

    @classmethod
    def of(cls, column: Column | None, courses: Courses) -> "Timeline":
        if column is None:
            return cls(False, 1, "row", "The patient's rows, from 0")
        is_date = column.kind is Kind.DATE
        start = 0 if is_date else float(np.median(courses.times[courses.firsts]))
        named = next((unit for unit in UNITS if unit in column.name.lower()), None)
        if not is_date and named != "day":
            return cls(False, 1, named or f"unit of {column.name}", column.name, start)
        a_day = SECONDS_A_DAY if column.has_time else 1
        is_long = courses.spans.max() >= 2 * DAYS_A_YEAR * a_day
        unit, days = ("year", DAYS_A_YEAR) if is_long else ("day", 1)
        title = (
            f"{unit.title()}s since the first visit" if is_date else f"{column.name}, in {unit}s"
        )
        return cls(is_date, days * a_day, unit, title, start / days)

    def times(self, courses: Courses) -> Floats:
        return (courses.elapsed if self.from_start else courses.times) / self.steps


class CourseStudy:
    def __init__(self, dataset: Dataset) -> None:
        self._schema = schema = dataset.schema
        self._columns, self._fixed = schema.used, Profiles.of(dataset).fixed
        rows, courses = in_courses(schema, dataset.train, dataset.train_owners)
        self.timeline = Timeline.of(schema.column(schema.visit) if schema.visit else None, courses)
        self.moving = {
            column.name: at
            for at, column in enumerate(self._columns)
            if not self._fixed[at] and column.name != schema.visit
            if column.kind is not Kind.NOMINAL
        }
        self._offsets = {
            name: log_offset(rows[:, at])
            for name, at in self.moving.items()
            if schema.visit and self._columns[at].kind in NUMBERS
            if not courses.clock_rate(rows[:, at], self._columns[at].precision)
        }
        baseline = {
            at: courses.first_known(rows[:, at])
            for at, column in enumerate(self._columns)
            if self._fixed[at] and not column.is_category
        }
        self._bounds: list[Bound] = find_bounds(courses, baseline) if schema.visit else []
        self._has_ties = bool(_ties(courses).any())
        self.question = self._question(rows, courses)

    def figures(self, table: pd.DataFrame, owners: Integers | None = None) -> CourseFigures:
        rows, courses = in_courses(self._schema, table, owners)
        return CourseFigures(
            patients=len(courses.counts),
            visits=tuple(np.bincount(courses.counts)[1:].tolist()),
            columns={name: self._course(name, rows, courses) for name in self.moving},
            broken=self._broken(rows, courses),
            model=self._model(rows, courses),
        )

    def scaled(self, name: str, values: Floats) -> Floats:
        return on_scale(values, self._offsets.get(name))

    def is_logged(self, name: str) -> bool:
        return self._offsets.get(name) is not None

    def _question(self, rows: Floats, courses: Courses) -> Question | None:
        """The outcome if that is a number which moves, or else the one with the clearest trend."""
        schema = self._schema
        if not (is_named := schema.target in self._offsets):
            slopes = {
                name: abs(slope.value / slope.error)
                for name in self._offsets
                if len(pd.unique(rows[:, self.moving[name]])) >= FEWEST_VALUES
                if (slope := self._course(name, rows, courses).slope)
            }
            if not slopes:
                return None
        measure = str(schema.target) if is_named else max(slopes, key=slopes.__getitem__)
        named = schema.analysis.names if schema.analysis else []
        named = [name for name in named if name not in (measure, schema.visit)]
        exposure = [n for n in named[:1] if schema.analysis and n == schema.analysis.exposure]
        measured = ~np.isnan(rows[:, self.moving[measure]])
        table, owners = from_matrix(rows[measured], self._columns), courses.owners[measured]
        self._exposure = [
            column for column in map(schema.column, exposure) if _is_common(table, column, owners)
        ]
        self._adjust = [schema.column(n) for n in named[len(exposure) :] if is_named]
        return Question(
            measure=measure,
            is_logged=self.is_logged(measure),
            unit=self.timeline.unit,
            shifts=tuple(label for column in self._exposure for label in _labels(column)),
            is_labelled=any(c.kind in (Kind.BINARY, Kind.NOMINAL) for c in self._exposure),
            adjust=tuple(column.name for column in self._adjust),
            is_named=is_named,
        )

    def _model(self, rows: Floats, courses: Courses) -> MixedFit | None:
        if self.question is None:
            return None
        some, name = courses.some(MOST_MODELLED), self.question.measure
        table = from_matrix(rows[some], self._columns)
        values, times = (
            self.scaled(name, rows[some, self.moving[name]]),
            self.timeline.times(courses),
        )
        exposure, adjust = (_design(table, columns) for columns in (self._exposure, self._adjust))
        return fit_mixed(
            values, times[some] - self.timeline.start, courses.owners[some], exposure, adjust
        )

    def _course(self, name: str, rows: Floats, courses: Courses) -> Course:
        values = rows[:, self.moving[name]]
        pairs = courses.later[~np.isnan(values[courses.later] + values[courses.later - 1])]
        patients, persistence = len(np.unique(courses.owners[pairs])), courses.persistence(values)
        has_slope = name in self._offsets and patients >= FEWEST_PATIENTS
        return Course(
            persistence=None if np.isnan(persistence) else persistence,
            slope=self._slope(self.scaled(name, values), courses) if has_slope else None,
            is_logged=self.is_logged(name),
            patients=patients,
        )

    def _slope(self, values: Floats, courses: Courses) -> Coefficient | None:
        times, values = (
            self.timeline.times(courses),
            np.where(courses.some(MOST_SKETCHED), values, np.nan),
        )
        if not (span := times.std()) or np.isnan(values).all():
            return None
        arms = np.empty((len(courses.counts), 0))
        fit = RandomLines.fit(Sums.of(values, (times - times.mean()) / span, courses, arms))
        value, error = fit.slopes[0] / span, fit.errors[0] / span
        return Coefficient(value=value, error=error) if error > 0 else None

    def _broken(self, rows: Floats, courses: Courses) -> float:
        """The share with a baseline that changes, two visits at once, or one out of bounds."""
        broken = np.zeros(len(courses.counts), bool)
        for values in rows.T[list(self._fixed)]:
            broken |= courses.changes(values)
        for bound in self._bounds:
            beyond = bound.edge(courses) - courses.first_known(rows[:, bound.column])
            broken |= beyond > 0 if bound.is_end else beyond < 0
        return float(np.mean(broken if self._has_ties else broken | _ties(courses)))


def _ties(courses: Courses) -> np.ndarray:
    return courses.total((np.diff(courses.times, prepend=0) == 0) & (courses.places > 0)) > 0


def _is_common(table: pd.DataFrame, exposure: Column, owners: Integers) -> bool:
    """Whether five patients are on each side of its every term: fewer would show their slope."""
    design = pd.DataFrame(to_design(table, [exposure]))
    sides = pd.concat([design > design.min(), design < design.max()], axis=1)
    patients = sides.groupby(owners).any().sum()
    return not patients.between(1, FEWEST_PATIENTS - 1).any()


def _design(table: pd.DataFrame, columns: list[Column]) -> Floats:
    """A nominal column's first level is its reference."""
    blocks = [to_design(table, [c])[:, int(c.kind is Kind.NOMINAL) :] for c in columns]
    return np.hstack([np.empty((len(table), 0)), *blocks])


def _labels(column: Column) -> list[str]:
    if column.kind is Kind.NOMINAL:
        return [variable.label for variable in variables([column])[1:]]
    if column.kind is Kind.BINARY:
        return [f"{column.name} = {column.levels[-1]}"]
    return [f"one more of {column.name}"]
