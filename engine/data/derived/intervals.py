"""A row's dates as one first date, and the interval from each other date to its nearest.

A stay of hours then stays one, however far its day is moved. Counting every date from the first
would not do that: after a birth date, a stay would be the difference of two lifetimes.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS, Column, Kind
from engine.data.derived.evaluation import Cells
from engine.data.numeric import SECONDS_A_DAY, Floats, Integers

MOST_STUDIED_ROWS = 2000
FARTHEST_COLUMNS = 30
WIDER = 2.0
"""A date this many times as spread out as another, such as a birth, is never the first."""
CLOCK_STEPS = (3600, 900, 300, 60, 1)


@dataclass(frozen=True)
class Link:
    """`date` is counted from `base`, in steps of so many seconds."""

    base: Column
    date: Column
    step: int

    def between(self, base: Floats, date: Floats) -> Floats:
        """Count the steps between two arrays of seconds."""
        return date / self.step - np.floor(base / self.step)

    def after(self, base: Floats, steps: Floats) -> Floats:
        return (np.floor(base / self.step) + steps) * self.step

    def days(self, cells: Cells) -> Floats:
        return cells.values(self.date.name) - cells.values(self.base.name)


class Timeline:
    """Dates that are linked, directly or not. `links` lead outwards from `first`."""

    def __init__(
        self,
        first: Column,
        links: Sequence[Link],
        real: Cells,
        patients: Integers,
        *,
        is_visit: bool = False,
    ) -> None:
        self.first, self.links, self._is_visit = first, links, is_visit
        self._step = _step(real, first)
        self._usual = {
            link: _usual(link.between(_seconds(real, link.base), _seconds(real, link.date)))
            for link in links
        }
        dates = [first, *(link.date for link in links)]
        latest = pd.Series(np.fmax.reduce([_seconds(real, date) for date in dates]))
        self._ends = latest.groupby(patients).max().nlargest(FEWEST_PATIENTS).to_numpy()

    def split(self, cells: Cells) -> dict[str, Floats]:
        """Give the first date and each interval, by the date's name.

        A gap that other dates hang on is bridged by the usual interval. So is one in the first
        date, which the caller must remember.
        """
        dates = {self.first.name: _seconds(cells, self.first)}
        dates |= {link.date.name: _seconds(cells, link.date) for link in self.links}
        guessed = dict(dates)
        for link in reversed(self.links):
            earlier = guessed[link.date.name] - self._usual[link] * link.step
            guessed[link.base.name] = _or(guessed[link.base.name], earlier)
        start = np.floor(guessed[self.first.name] / self._step) * self._step
        places, parts = {self.first.name: start}, {self.first.name: start / _unit(self.first)}
        for link in self.links:
            base, name = places[link.base.name], link.date.name
            parts[name] = link.between(base, dates[name])
            places[name] = _or(dates[name], link.after(base, np.asarray(self._usual[link])))
        return parts

    def join(
        self, parts: dict[str, Floats], lacks_first: Floats | float, *, protected: bool
    ) -> dict[str, Floats]:
        """Undo `split`. A row that ends after the real ones moves back, by whole days."""
        # A mean, so that protected rows which are moved back to it do not show one patient's date.
        end = self._ends.mean() if protected else self._ends.max()
        start = np.floor(parts[self.first.name] * _unit(self.first) / self._step) * self._step
        places, dates = {self.first.name: start}, {self.first: np.where(lacks_first, np.nan, start)}
        for link in self.links:
            base, steps = places[link.base.name], parts[link.date.name]
            dates[link.date] = link.after(base, steps)
            places[link.date.name] = link.after(base, _or(steps, self._usual[link]))
        late = np.ceil((np.fmax.reduce(list(dates.values())) - end) / SECONDS_A_DAY)
        # Moving one visit alone could put it before the same patient's last.
        back = 0 if self._is_visit else np.fmax(late, 0) * SECONDS_A_DAY
        return {date.name: (seconds - back) / _unit(date) for date, seconds in dates.items()}


def find_timelines(
    real: Cells, patients: Integers, wanted: Collection[tuple[str, ...]] = ()
) -> list[Timeline]:
    """Link the dates by the steadiest intervals, after the pairs that are `wanted`, in order."""
    dates = [column for column in real.columns.values() if column.kind is Kind.DATE]
    if len(dates) < 2:
        return []
    from scipy.cluster.hierarchy import DisjointSet

    rows = np.unique(patients, return_index=True)[1]
    rows = rows[:: len(rows) // MOST_STUDIED_ROWS + 1]
    days = {date.name: real.values(date.name)[rows] for date in dates}
    near = (
        (one.name, other.name)
        for (i, one), (j, other) in combinations(enumerate(dates), 2)
        if j - i <= FARTHEST_COLUMNS
    )
    spreads = {pair: _spread(days[pair[1]] - days[pair[0]]) for pair in (*wanted, *near)}
    groups, edges = DisjointSet(days), []
    for pair in (*wanted, *sorted(spreads, key=spreads.__getitem__)):
        if np.isfinite(spreads[pair]) and groups.merge(*pair):
            edges.append(pair)
    firsts = [_first([n for n in days if n in group], days) for group in groups.subsets()]
    return [
        Timeline(real.columns[first], links, real, patients)
        for first in sorted(firsts)
        if (links := _outwards(first, edges, real))
    ]


def find_visit_timelines(real: Cells, patients: Integers, visit: str | None) -> list[Timeline]:
    """Count the dates that change from visit to visit, such as a discharge, from the visit's own.

    An interval from a visit would turn a patient's fixed date into one that moves.
    """
    dates = {name: column for name, column in real.columns.items() if column.kind is Kind.DATE}
    if visit not in dates:
        return []
    counts = pd.DataFrame({name: real.numbers[name] for name in dates}).groupby(patients)
    repeated, changing = (counts.count() > 1).sum(), (counts.nunique() > 1).sum()
    moving = [name for name in dates if name != visit and 2 * changing[name] > repeated[name]]
    edges = [(visit, name) for name in moving if changing[name] >= FEWEST_PATIENTS]
    edges = [e for e in edges if np.isfinite(_spread(real.values(e[1]) - real.values(visit)))]
    links = _outwards(visit, edges, real)
    return [Timeline(dates[visit], links, real, patients, is_visit=True)] if links else []


def _first(names: Sequence[str], days: dict[str, Floats]) -> str:
    """The earliest of the fullest dates."""
    if len(names) == 1:
        return names[0]
    filled = {name: np.isfinite(days[name]).sum() for name in names}
    full = [name for name in names if filled[name] >= max(filled.values()) / 2]
    least = min(_spread(days[name]) for name in full)
    narrow = [name for name in full if _spread(days[name]) <= WIDER * least]
    return min(narrow, key=lambda name: (-filled[name], np.nanmean(days[name])))


def _outwards(first: str, edges: Iterable[tuple[str, ...]], real: Cells) -> list[Link]:
    links, reached = [], [first]
    for base in reached:
        for name in [n for edge in edges if base in edge for n in edge if n not in reached]:
            date = real.columns[name]
            links.append(Link(real.columns[base], date, _step(real, date)))
            reached.append(name)
    return links


def _spread(days: Floats) -> float:
    """The mean distance from the median, without the wildest; infinite for too few patients."""
    days = days[~np.isnan(days)]
    if len(days) < FEWEST_PATIENTS:
        return np.inf
    return float(np.sort(np.abs(days - np.median(days)))[: len(days) * 19 // 20].mean())


def _step(real: Cells, date: Column) -> int:
    if not date.has_time:
        return SECONDS_A_DAY
    return next(step for step in CLOCK_STEPS if not np.nansum(real.numbers[date.name] % step))


def _usual(steps: Floats) -> float:
    """The mean of the middle half: a median would be one patient's own."""
    steps = np.sort(steps[~np.isnan(steps)])
    outer = min(len(steps) // 4, (len(steps) - FEWEST_PATIENTS) // 2)
    return float(np.round(steps[outer : len(steps) - outer].mean()))


def _seconds(cells: Cells, date: Column) -> Floats:
    return cells.numbers[date.name] * _unit(date)


def _unit(date: Column) -> int:
    return 1 if date.has_time else SECONDS_A_DAY


def _or(values: Floats, otherwise: Floats | float) -> Floats:
    return np.where(np.isnan(values), otherwise, values)
