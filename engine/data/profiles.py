"""One row for each patient, by which whole patients are compared with each other."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.columns import Column, Kind
from engine.data.courses import PATIENT, Courses
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, Integers, from_matrix, to_matrix, to_numbers


def in_courses(
    schema: Schema, table: pd.DataFrame, owners: Integers | None = None
) -> tuple[Floats, Courses]:
    """Sort a table's `to_matrix` into courses. A synthetic table has its own `owners`."""
    owners = table[PATIENT].to_numpy(np.intp) if owners is None else owners
    times = to_numbers(table[schema.visit], schema.column(schema.visit)) if schema.visit else None
    order, courses = Courses.sorting(owners, times)
    return to_matrix(table, schema.used)[order], courses


@dataclass(frozen=True, eq=False)
class Profiles:
    """A profile holds the baseline, the visits' number and span, and each course in brief.

    Averaging strips the noise from a copy that was disguised visit by visit.
    """

    source: Dataset
    fixed: tuple[bool, ...]
    """For each used column, whether it stays as it is within patients."""

    @classmethod
    @lru_cache(maxsize=2)
    def of(cls, dataset: Dataset) -> "Profiles":
        rows, courses = in_courses(dataset.schema, dataset.train, dataset.train_owners)
        return cls(dataset, tuple(map(courses.is_fixed, rows.T)))

    def dataset(self) -> Dataset:
        """Give the real patients' profiles, split as their rows are."""
        real = self.source
        columns, train = self._described(*in_courses(real.schema, real.train, real.train_owners))
        test = self.table(real.test, real.test_owners) if len(real.test) else None
        table = from_matrix(train, columns)
        return Dataset(Schema(name="", columns=columns), table, table[:0] if test is None else test)

    def table(self, table: pd.DataFrame, owners: Integers | None = None) -> pd.DataFrame:
        columns, rows = self._described(*in_courses(self.source.schema, table, owners))
        return from_matrix(rows, columns)

    def matrix(self, rows: Floats, courses: Courses) -> Floats:
        return self._described(rows, courses)[1]

    def _described(self, rows: Floats, courses: Courses) -> tuple[tuple[Column, ...], Floats]:
        schema = self.source.schema
        found = [(_number(" visits"), courses.counts + 0.0)]
        # The middle visit counts in both halves, so that one visit alone leaves no gap.
        past = 2 * courses.places - (courses.counts[courses.owners] - 1)
        for column, values, is_fixed in zip(schema.used, rows.T, self.fixed, strict=True):
            if is_fixed or column.kind is Kind.NOMINAL:
                found.append((column, courses.first_known(values)))
            elif column.name == schema.visit:
                found += [(column, courses.first_known(values)), (_number(" span"), courses.spans)]
            elif column.is_category:
                found.append((_number(column.name), courses.mean(values)))
            else:
                found += [
                    (
                        _number(f" {name} {column.name}"),
                        courses.mean(np.where(half, values, np.nan)),
                    )
                    for name, half in (("early", past <= 0), ("late", past >= 0))
                ]
        return tuple(c for c, _ in found), np.column_stack([values for _, values in found])


def _number(name: str) -> Column:
    return Column(name=name, kind=Kind.CONTINUOUS)
