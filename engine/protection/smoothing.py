"""Blur every cell that could point to fewer than five patients.

A number that five patients share stays as it is. The rest of a column's range is cut into
stretches of at least five patients, and a value is drawn anew within its stretch, so the output
tells which stretch it came from and nothing finer. That holds whether or not it equalled a real
value, and the new one may land on a real value by chance: avoiding them would leave telling holes.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.dataset import Schema
from engine.data.derived.free_columns import FreeColumns
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, round_to


class Smoother:
    """Fitted on the training rows; works on the rows of `to_matrix`.

    It blurs the free columns and the intervals between dates, and computes the rest from them.
    """

    def __init__(
        self, schema: Schema, real: Floats, patients: Integers, rng: np.random.Generator
    ) -> None:
        self._free = FreeColumns(
            schema.used,
            schema.formulas,
            real,
            patients,
            schema.studied,
            has_courses=bool(schema.patient),
            visit=schema.visit,
        )
        self._parts: list[_Levels | _Stretches] = []
        for column, values in zip(self._free.columns, self._free.reduce(real).T, strict=True):
            filled = ~np.isnan(values)
            if column.is_category:
                self._parts.append(_Levels(column, values[filled], patients[filled]))
            else:
                self._parts.append(_Stretches(column, values[filled], patients[filled], rng))
        self._lowest, self._highest = np.array([part.caps for part in self._parts]).T

    def smooth(self, rows: Floats, rng: np.random.Generator) -> Floats:
        smoothed = np.array(self._free.reduce(rows), order="F")
        for part, values in zip(self._parts, smoothed.T, strict=True):
            rare = ~np.isnan(values) & ~np.isin(values, part.common)
            values[rare] = part.redraw(values[rare], rng)
        return self._free.finish(smoothed, protected=True)

    def recomputed(self, rows: Floats) -> Floats:
        """Bring the columns that follow from others into line with them again."""
        return self._free.finish(self._free.reduce(rows), protected=True)

    def extremes(self, rows: Floats) -> np.ndarray:
        """Mark which free cells lie beyond the fifth lowest or the fifth highest patient."""
        rows = self._free.reduce(rows)
        return (rows < self._lowest) | (rows > self._highest)


class _Levels:
    """A rare rank becomes the nearest common one; any other rare level, a common one at random."""

    caps = (-np.inf, np.inf)

    def __init__(self, column: Column, codes: Floats, patients: Integers) -> None:
        holders = count_patients(codes.astype(int), patients)
        self.common = np.flatnonzero(holders >= FEWEST_PATIENTS)
        self._holders = holders[self.common]
        self._ranked = column.kind is Kind.ORDINAL

    def redraw(self, codes: Floats, rng: np.random.Generator) -> np.ndarray:
        if not len(self.common):
            return np.full(len(codes), np.nan)
        if self._ranked:
            return self.common[np.searchsorted((self.common[1:] + self.common[:-1]) / 2, codes)]
        return rng.choice(self.common, len(codes), p=self._holders / self._holders.sum())


class _Stretches:
    """A number's or a date's range as stretches: where each starts, and what it draws from."""

    def __init__(
        self, column: Column, values: Floats, patients: Integers, rng: np.random.Generator
    ) -> None:
        groups, seen = pd.factorize(values, sort=True)
        # Small integers sort in linear time.
        order = np.argsort(groups.astype(np.min_scalar_type(len(seen))), kind="stable")
        values, patients, groups = values[order], patients[order], groups[order]
        is_common = count_patients(groups, patients) >= FEWEST_PATIENTS
        self.common = seen[is_common]
        self.caps = (_fifth(values, patients), _fifth(values[::-1], patients[::-1]))
        self._precision = column.precision
        inside = (values >= self.caps[0]) & (values <= self.caps[1])
        rare = inside & ~is_common[groups]
        spread = float(values[inside].std()) if inside.any() else 0.0
        bounds = [-np.inf, *self.common.tolist(), np.inf]
        values, patients = values[rare], patients[rare]
        runs = pairwise(np.searchsorted(values, bounds).tolist())
        stretches: list[Sequence[float]] = []
        for (below, above), (start, end) in zip(pairwise(bounds), runs, strict=True):
            run = _Run(below, above, spread)
            stretches += run.stretches(values[start:end], patients[start:end], rng)
        self._starts, self._lows, self._highs = np.array(stretches).T

    def redraw(self, values: Floats, rng: np.random.Generator) -> Floats:
        stretch = np.searchsorted(self._starts, values, side="right") - 1
        low, high = self._lows[stretch], self._highs[stretch]
        return round_to(low + (high - low) * rng.random(len(values)), self._precision)


def _fifth(values: Floats, patients: Integers) -> float:
    """The value at which a fifth patient is met; NaN if there is none."""
    met = set()
    for value, patient in zip(values, patients, strict=True):
        met.add(patient)
        if len(met) == FEWEST_PATIENTS:
            return float(value)
    return np.nan


@dataclass(frozen=True)
class _Run:
    """The range between two neighbouring common values; infinite past the outermost."""

    below: float
    above: float
    spread: float

    def stretches(
        self, values: Floats, patients: Integers, rng: np.random.Generator
    ) -> Sequence[Sequence[float]]:
        """Give a row (start, low, high) for each stretch, from the run's sorted rare values."""
        ends = list(_group_ends(values, patients)) if len(values) >= FEWEST_PATIENTS else []
        if not ends:
            return self._without_groups()
        ends[-1] = len(values)
        first, last = values[[0, *ends[:-1]]], values[np.array(ends) - 1]
        # Every boundary is random, since a file of many rows shows where the boundaries are.
        cuts = last[:-1] + (first[1:] - last[:-1]) * rng.uniform(0.1, 0.9, len(ends) - 1)
        margins = (last - first) * rng.uniform(0.25, 0.75, (2, len(ends)))
        starts = np.concatenate([[self.below], cuts])
        lows = np.maximum(starts, first - margins[0])
        highs = np.minimum(np.concatenate([cuts, [self.above]]), last + margins[1])
        # A cap is one patient's value, so the outermost stretches stop short of it.
        if np.isinf(self.below):
            lows[0] = first[0] + margins[0, 0] / 4
        if np.isinf(self.above):
            highs[-1] = last[-1] - margins[1, -1] / 4
        return np.column_stack([starts, lows, highs]).tolist()

    def _without_groups(self) -> list[tuple[float, float, float]]:
        """With too few patients to hide among, only the common values may shape the answer."""
        below, above = self.below, self.above
        if above - below <= self.spread:
            return [(below, below, above)]
        nearest = [value for value in (below, above) if np.isfinite(value)] or [np.nan]
        starts = (below, (below + above) / 2)
        return [(start, value, value) for start, value in zip(starts, nearest, strict=False)]


def _group_ends(values: Floats, patients: Integers) -> Iterator[int]:
    """Where each group of at least five patients ends. Equal values stay together."""
    met = set()
    numbers = [*values.tolist(), np.inf]
    for end, patient in enumerate(patients.tolist(), start=1):
        met.add(patient)
        if len(met) >= FEWEST_PATIENTS and numbers[end] != numbers[end - 1]:
            yield end
            met.clear()
