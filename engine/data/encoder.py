"""The one encoding that every generator works in: a matrix of floats with no gaps.

A category keeps its codes, and a gap in it becomes one more level. A number or date with gaps
becomes two fields, a 0/1 flag and then the values, with the gaps filled by plausible real values.
A generator therefore models gaps, and what they depend on, like any other column.

Only the free columns are encoded: dates as intervals, and no column that follows from others.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from engine.data.analysis import Analysis
from engine.data.columns import Column, Kind
from engine.data.courses import with_patients
from engine.data.dataset import Schema
from engine.data.derived.free_columns import FreeColumns
from engine.data.filling import fill_gaps
from engine.data.numeric import Floats, Integers, from_matrix, round_to, to_matrix

GAP_LABEL = "missing"


@dataclass(frozen=True)
class Field:
    """One column of an encoded table."""

    name: str
    """Plain (`c0`, `c1`, ...) unless real names were asked for."""
    labels: tuple[str, ...] = ()
    """A category's levels, coded 0, 1, ...; each is in the training rows. Empty for a number."""
    ordered: bool = False
    """Whether the codes other than `gap_code` are ranks (binary and ordinal columns)."""
    decimals: int | None = 0
    """A number's decimal places; None for full precision."""
    gap_code: int | None = None
    """The level of a category that stands for a gap; always the last."""
    gap_flag: int | None = None
    """For a number with gaps, the index of the field that is 1 where it has one."""

    @property
    def is_category(self) -> bool:
        return bool(self.labels)


@dataclass(frozen=True, eq=False)
class Encoded:
    """The training rows as a generator gets them. `values` is read-only."""

    values: Floats
    fields: tuple[Field, ...]
    target: int | None = None
    """The index of the target's field."""
    patients: Integers | None = None
    """Where patients have several rows, each row's patient, counted from 0."""
    time: int | None = None
    """The index of the follow-up time's field, where the outcome is the time to an event."""
    positive: int | None = None
    """The code, in the target's field, of the positive class or the event."""
    exposure: int | None = None
    adjust: tuple[int, ...] = ()
    """The fields of the user's analysis, for a generator that reads it."""
    has_courses: bool = False
    """Whether whole patients are wanted. A sample then has their numbers as one more column."""
    visit: int | None = None
    """The index of the field that orders a patient's rows."""
    is_dated: bool = False
    """Whether that is a date, which analyses count from each patient's first visit."""


class Encoder:
    """Fitted on the training rows; `encoded` holds them, and `decode` turns samples back."""

    def __init__(
        self,
        schema: Schema,
        train: pd.DataFrame,
        patients: Integers | None = None,
        *,
        real_names: bool = False,
    ) -> None:
        self._whole, analysis = schema.used, schema.analysis or Analysis()
        real = to_matrix(train, self._whole)
        self._free = FreeColumns(
            self._whole,
            schema.formulas,
            real,
            patients,
            schema.studied,
            has_courses=bool(schema.patient),
            visit=schema.visit,
        )
        self._columns, numbers = self._free.columns, self._free.reduce(real)
        gaps = np.isnan(numbers)
        filled = fill_gaps(numbers, [column.is_category for column in self._columns])
        fields: list[Field] = []
        blocks: list[np.ndarray] = []
        self._positions: list[int] = []
        self._seen: dict[int, Floats] = {}
        for index, column in enumerate(self._columns):
            if column.is_category:
                # NaN sorts last, so a gap becomes the last level.
                self._seen[index], codes = np.unique(numbers[:, index], return_inverse=True)
                fields.append(_category_field(column, self._seen[index]))
                blocks.append(codes)
            else:
                flag = len(fields) if gaps[:, index].any() else None
                if flag is not None:
                    fields.append(Field(f"{column.name} {GAP_LABEL}", ("no", "yes"), ordered=True))
                    blocks.append(gaps[:, index])
                fields.append(Field(column.name, decimals=column.precision, gap_flag=flag))
                blocks.append(filled[:, index])
            self._positions.append(len(fields) - 1)
        named = fields
        if not real_names:
            fields = [_anonymous(field, index) for index, field in enumerate(fields)]
        values = np.array(blocks, dtype=float).T
        values.flags.writeable = False
        place = dict(zip((column.name for column in self._columns), self._positions, strict=True))
        target = place.get(schema.target or "")
        labels = [] if target is None else list(named[target].labels)
        self.encoded = Encoded(
            values,
            tuple(fields),
            target,
            patients,
            time=place.get(schema.time or ""),
            positive=labels.index(schema.positive) if schema.positive in labels else None,
            exposure=place.get(analysis.exposure or ""),
            adjust=tuple(place[name] for name in analysis.adjust),
            has_courses=bool(schema.patient),
            visit=place.get(schema.visit or ""),
            is_dated=any(c.name == schema.visit and c.kind is Kind.DATE for c in self._columns),
        )
        self._low, self._high = values.min(axis=0), values.max(axis=0)

    def decode(self, values: Floats) -> pd.DataFrame:
        """Rebuild the dataset's columns, kept to the training rows' range and precision."""
        numbers = np.empty((len(values), len(self._columns)), order="F")
        for index, position in enumerate(self._positions):
            field = self.encoded.fields[position]
            column = np.clip(values[:, position], self._low[position], self._high[position])
            if field.is_category:
                column = self._seen[index][np.rint(column).astype(int)]
            elif field.gap_flag is not None:
                column[values[:, field.gap_flag] > 0.5] = np.nan
            numbers[:, index] = round_to(column, self._columns[index].precision)
        table = from_matrix(self._free.finish(numbers), self._whole)
        is_linked = values.shape[1] > len(self.encoded.fields)
        return with_patients(table, values[:, -1]) if is_linked else table


def _category_field(column: Column, seen: Floats) -> Field:
    labels = tuple(GAP_LABEL if np.isnan(code) else column.levels[int(code)] for code in seen)
    gap_code = len(seen) - 1 if np.isnan(seen[-1]) else None
    return Field(column.name, labels, ordered=column.kind is not Kind.NOMINAL, gap_code=gap_code)


def _anonymous(field: Field, index: int) -> Field:
    return replace(field, name=f"c{index}", labels=tuple(map(str, range(len(field.labels)))))
