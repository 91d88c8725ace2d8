"""Smoothing that keeps a patient whole: one baseline, visits in order, and none after the end."""

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.courses import Courses, find_bounds
from engine.data.dataset import Dataset
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats
from engine.data.profiles import Profiles, in_courses
from engine.protection.smoothing import Smoother


class CourseSmoother:
    """Works on the rows of `in_courses`."""

    def __init__(self, dataset: Dataset, smoother: Smoother) -> None:
        schema, self._smoother = dataset.schema, smoother
        real, courses = in_courses(schema, dataset.train, dataset.train_owners)
        self._visit = schema.used.index(schema.column(schema.visit)) if schema.visit else None
        self._fixed = np.flatnonzero(Profiles.of(dataset).fixed).tolist()
        numbers = [at for at, column in enumerate(schema.used) if not column.is_category]
        self._clocks = [
            at
            for at in numbers
            if at == self._visit or courses.clock_rate(real[:, at], schema.used[at].precision)
        ]
        baseline = {at: courses.first_known(real[:, at]) for at in numbers if at in self._fixed}
        self._bounds = [] if self._visit is None else find_bounds(courses, baseline)
        self._starts = {
            at: other
            for at in self._clocks
            for other, values in baseline.items()
            if np.array_equal(courses.first_known(real[:, at]), values, equal_nan=True)
        }
        """For a clock that starts at a baseline value, that one's column: they move together."""
        self._limits = {}
        for at in self._clocks:
            own = pd.Series(real[:, at]).groupby(courses.owners)
            low, high = own.min().nsmallest(FEWEST_PATIENTS), own.max().nlargest(FEWEST_PATIENTS)
            self._limits[at] = low.max(), high.min()
        self._most_visits = np.sort(courses.counts)[-FEWEST_PATIENTS:][0]

    def smooth(self, raw: Floats, courses: Courses, rng: np.random.Generator) -> Floats:
        """Smooth a baseline once a patient, and move a patient's times together."""
        rows, owners = self._smoother.smooth(raw, rng), courses.owners
        for at in self._fixed:
            first = courses.first_known(rows[:, at])[owners]
            rows[:, at] = np.where(np.isnan(raw[:, at]), np.nan, first)
        for at in self._clocks:
            lead = self._starts.get(at, at)
            rows[:, at] = raw[:, at] + courses.first_known(rows[:, lead] - raw[:, lead])[owners]
        return rows

    def too_far(self, rows: Floats, courses: Courses) -> Booleans:
        """Mark the visits that come later, or at a higher count, than five real patients' do."""
        is_late = np.zeros(len(rows), bool)
        for at, (low, high) in self._limits.items():
            is_late |= (rows[:, at] < low) | (rows[:, at] > high)
        return is_late & (courses.places > 0) | (courses.places >= self._most_visits)

    def keep_bounds(self, rows: Floats, courses: Courses) -> None:
        """Move back each end of follow-up, or start, that smoothing took past a visit."""
        if self._visit is None:
            return
        courses = Courses.sorting(courses.owners, rows[:, self._visit])[1]
        for bound in self._bounds:
            values = rows[:, bound.column]
            kept = bound.kept(courses.first_known(values), courses)[courses.owners]
            values[:] = np.where(np.isnan(values), np.nan, kept)

    @property
    def settled(self) -> list[int]:
        """List the columns that one visit of a patient cannot take from another."""
        return self._clocks
