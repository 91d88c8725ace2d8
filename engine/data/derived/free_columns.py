"""A table as the columns that are free to vary, and the way back to the whole table."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.derived.evaluation import Cells, as_numbers
from engine.data.derived.formula import Formula
from engine.data.derived.intervals import Link, find_timelines, find_visit_timelines
from engine.data.neighbours import Booleans
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers, in_periods

MOST_LOST_DATES = 0.05
FEWEST_COLUMNS = 2
"""Generators need as many."""


@dataclass(frozen=True)
class _Computed:
    formula: Formula
    has_own_gaps: bool
    """Whether real rows lack a value that the formula would give."""
    has_own_values: bool
    """Whether real rows have a value where the formula gives none."""


class FreeColumns:
    """Fitted on the real rows; works on the rows of `to_matrix`.

    Dates become intervals. A column with a formula is left out, or only its gaps stay. It stays
    whole where the formula does not reach every row, or where it is `needed` as the outcome or in
    an analysis. Either way `finish` computes it wherever the formula gives a value, after bringing
    a needed category's sources into line with it.
    """

    def __init__(
        self,
        columns: Sequence[Column],
        formulas: Sequence[Formula],
        real: Floats,
        patients: Integers | None,
        needed: Collection[str] = (),
        *,
        has_courses: bool = False,
        visit: str | None = None,
    ) -> None:
        self._whole = {column.name: column for column in columns}
        self._patients = np.arange(len(real)) if patients is None else patients
        cells = self._cells(real)
        formulas = [f for f in formulas if set(f.columns) <= self._whole.keys()]
        self._computed = [self._studied(formula, cells) for formula in formulas]
        spans = _needed_spans(formulas, needed, cells)
        pairs = [f.sources[:2] for f in spans]
        if has_courses:
            self._timelines = find_visit_timelines(cells, self._patients, visit)
        else:
            self._timelines = find_timelines(cells, self._patients, pairs)
        self._links = [link for timeline in self._timelines for link in timeline.links]
        self._counted = {
            link: span
            for span in reversed(spans)
            for link in self._links
            if _measures(span, link, cells)
        }
        """Intervals that a needed column measures. Only what it rounds away is free beside it."""
        self._needed = set(needed)
        self._leading = [
            name
            for name in dict.fromkeys(formula.column for formula in formulas)
            if name in needed and self._whole[name].is_category
        ]
        self._flags: dict[str, str] = {}
        self._fixed: dict[str, float] = {}
        self.columns = self._free(cells, needed)
        if len(self.columns) < FEWEST_COLUMNS:
            self._flags, self._fixed = {}, {}
            self.columns = self._free(cells, self._whole)

    def reduce(self, rows: Floats) -> Floats:
        """Give the free columns of whole rows."""
        if not (self._computed or self._timelines):
            return rows
        return _stacked(self._parts(self._cells(rows)), [column.name for column in self.columns])

    def finish(self, free: Floats, *, protected: bool = False) -> Floats:
        """Give whole rows. None ends after the last real one or, if `protected`, the last few."""
        if not (self._computed or self._timelines):
            return free
        rows = self._finished(free, protected)
        for name in self._leading:
            free = self._following(name, free, rows[:, list(self._whole).index(name)])
            rows = self._finished(free, protected)
        return rows

    def _following(self, name: str, free: Floats, computed: Floats) -> Floats:
        """Where a needed category disagrees with its sources, take those of a row that agrees.

        Computing it would undo what a generator did to get the user's analysis right.
        """
        names = [column.name for column in self.columns]
        sources = [names.index(one) for one in self._behind(name) - self._needed if one in names]
        drawn, followed = free[:, names.index(name)], free.copy()
        for code in np.unique(drawn[np.abs(drawn - computed) > 0]):
            takers = np.flatnonzero((drawn == code) & (np.abs(computed - code) > 0))
            if len(givers := np.flatnonzero(computed == code)):
                # Rows that the generator gave another class have these sources to spare.
                givers = givers[np.argsort(drawn[givers] == code, kind="stable")]
                givers = np.resize(givers, len(takers))
                followed[takers[:, None], sources] = free[givers[:, None], sources]
        return followed

    def _behind(self, name: str) -> set[str]:
        near = {
            s for one in self._computed if one.formula.column == name for s in one.formula.sources
        }
        return near.union(*map(self._behind, near))

    def _finished(self, free: Floats, protected: bool) -> Floats:
        parts = {name: np.full(len(free), value) for name, value in self._fixed.items()}
        parts |= {column.name: free[:, index] for index, column in enumerate(self.columns)}
        cells = Cells(self._whole, parts)
        for link in self._counted:
            parts[link.date.name] = parts[link.date.name] + self._measured(link, cells)
        for timeline in self._timelines:
            flag = self._flags.get(timeline.first.name)
            parts |= timeline.join(parts, parts[flag] if flag else 0, protected=protected)
        for name in parts.keys() & self._whole.keys():
            # Formulas must see the very months or minutes that the file will hold.
            parts[name] = in_periods(parts[name], self._whole[name])
        for name, flag in self._flags.items():
            parts[name] = np.where(parts[flag] == 1, np.nan, parts.get(name, 0))
        for one in self._computed:
            name = one.formula.column
            values = as_numbers(one.formula.compute(cells), self._whole[name])
            if one.has_own_gaps:
                values[np.isnan(parts[name])] = np.nan
            if one.has_own_values:
                values = np.where(np.isnan(values), parts[name], values)
            parts[name] = values
        return _stacked(parts, list(self._whole))

    def _cells(self, rows: Floats) -> Cells:
        return Cells(self._whole, dict(zip(self._whole, rows.T, strict=True)))

    def _studied(self, formula: Formula, real: Cells) -> _Computed:
        silent, empty = np.isnan(formula.compute(real)), np.isnan(real.numbers[formula.column])
        # However few they are, a column that is always filled must not gain gaps.
        has_own_values = bool((silent & ~empty).any())
        return _Computed(formula, self._is_common(empty & ~silent), has_own_values)

    def _is_common(self, rows: Booleans) -> bool:
        return len(np.unique(self._patients[rows])) >= FEWEST_PATIENTS

    def _free(self, real: Cells, needed: Collection[str]) -> tuple[Column, ...]:
        parts, free = self._parts(real), dict(self._whole)
        for link in self._links:
            name = link.date.name
            free[name] = Column(name=name, kind=Kind.INTEGER)
            if np.ptp(parts[name]) == 0 and name not in needed:
                self._fixed[name] = parts[name][0]
                del free[name]
        for name in (timeline.first.name for timeline in self._timelines):
            if (np.isnan(real.numbers[name]) & ~np.isnan(parts[name])).any():
                self._flags[name] = self._flag_name(name)
        stays = {*needed, *(one.formula.column for one in self._computed if one.has_own_values)}
        for one in self._computed:
            name = one.formula.column
            if name not in stays and self._whole[name].kind is not Kind.DATE:
                free.pop(name, None)
                if one.has_own_gaps:
                    self._flags[name] = self._flag_name(name)
        flags = {
            name: Column(name=flag, kind=Kind.BINARY, levels=("no", "yes"))
            for name, flag in self._flags.items()
        }
        return tuple(one[name] for name in self._whole for one in (flags, free) if name in one)

    def _flag_name(self, name: str) -> str:
        flag = f"{name} is empty"
        return self._flag_name(flag) if flag in self._whole else flag

    def _parts(self, cells: Cells) -> dict[str, Floats]:
        parts = dict(cells.numbers)
        for span in self._counted.values():
            # A mistyped value would otherwise pass its error on to the interval.
            values = as_numbers(span.compute(cells), self._whole[span.column])
            own = parts[span.column]
            parts[span.column] = np.where(np.isnan(values + own), own, values)
        mended = Cells(self._whole, dict(parts))
        for timeline in self._timelines:
            parts |= timeline.split(cells)
        for link in self._counted:
            parts[link.date.name] = parts[link.date.name] - self._measured(link, mended)
        return parts | {flag: np.isnan(cells.numbers[n]) * 1.0 for n, flag in self._flags.items()}

    def _measured(self, link: Link, cells: Cells) -> Floats:
        """The link's steps, as far as the needed column tells them."""
        span = self._counted[link]
        days = cells.values(span.column) * (span.days or 0)
        return np.round(days * SECONDS_A_DAY / link.step) * (
            1 if link.base.name == span.sources[0] else -1
        )


def _needed_spans(
    formulas: Sequence[Formula], needed: Collection[str], real: Cells
) -> list[Formula]:
    """Their dates are linked directly. Two links to a birth would lose the time between the two."""
    spans = [formula for formula in formulas if formula.days and formula.column in needed]
    ages = [span for span in spans if real.column(span.sources[0]).is_birth_date]
    return [span for span in spans if span not in ages[1:]]


def _measures(span: Formula, link: Link, real: Cells) -> bool:
    lost = np.isnan(real.numbers[span.column]) & ~np.isnan(real.numbers[link.date.name])
    return (
        set(span.sources[:2]) == {link.base.name, link.date.name} and lost.mean() <= MOST_LOST_DATES
    )


def _stacked(parts: dict[str, Floats], names: Sequence[str]) -> Floats:
    return np.array([parts[name] for name in names]).T
