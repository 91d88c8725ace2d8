"""Rows as patients' courses: their order, and what stays, runs with time or ends them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers

PATIENT = " patient"
"""The column that numbers a synthetic table's patients. No user's name starts with a space."""
SLIPS = 0.05
"""The share of patients in whom a baseline column may change, by a slip of the pen."""
NEARLY_ALL = 0.9
LEAST_OVERLAP, CHANCE = 0.05, 1e-4
CLOCK_NOISE = 1e-4
"""The share of its variance within patients that a clock such as age may owe to anything else."""
CLEAR_SKEW = 1.0


@dataclass(frozen=True)
class Lines:
    """A straight line through each patient's values."""

    slopes: Floats
    """0 where there is no line."""
    leverage: Floats
    """The sum of the squared times about their mean; 0 where there is no line."""
    scatter: float
    """The standard deviation about the lines, pooled; NaN if no patient has three values."""

    def weights(self) -> Floats:
        """Weigh each slope by the share of it that is the patient's own, and not noise."""
        if not (has := self.leverage > 0).any():
            return self.leverage
        leverage, slopes = self.leverage[has], self.slopes[has]
        noise = np.nan_to_num(self.scatter) ** 2
        spread = np.average((slopes - np.average(slopes, weights=leverage)) ** 2, weights=leverage)
        own = max(spread - noise / leverage.mean(), spread / 20)
        return self.leverage / (self.leverage + (noise / own if noise and own else leverage.mean()))


@dataclass(frozen=True, eq=False)
class Courses:
    """Rows sorted by patient, then by time. A gap is NaN in every method's `values`."""

    owners: Integers
    """Ascending from 0, with no number left out."""
    times: Floats

    @classmethod
    def sorting(cls, owners: Integers, times: Floats | None) -> tuple[Integers, "Courses"]:
        """Give the order that sorts the rows, and their courses. Without times, rows count 0, 1."""
        owners = pd.factorize(owners)[0]
        order = np.lexsort((owners,) if times is None else (times, owners))
        owners = owners[order]
        if times is None:
            return order, cls(
                owners, np.arange(len(owners)) - np.searchsorted(owners, owners) + 0.0
            )
        # A row without a time comes last, and counts as at the patient's last known one.
        known = pd.Series(times[order]).groupby(owners).ffill()
        return order, cls(owners, known.fillna(known.min()).fillna(0).to_numpy())

    @cached_property
    def counts(self) -> Integers:
        return np.bincount(self.owners)

    @cached_property
    def lasts(self) -> Integers:
        return self.counts.cumsum() - 1

    @cached_property
    def firsts(self) -> Integers:
        return self.lasts - self.counts + 1

    @cached_property
    def places(self) -> Integers:
        """Number each patient's rows from 0."""
        return np.arange(len(self.owners)) - self.firsts[self.owners]

    @cached_property
    def later(self) -> Integers:
        """Find the rows that have one of the same patient before them."""
        return np.flatnonzero(self.places)

    @cached_property
    def elapsed(self) -> Floats:
        return self.times - self.times[self.firsts][self.owners]

    @cached_property
    def spans(self) -> Floats:
        return self.elapsed[self.lasts]

    def steps(self) -> list[Integers]:
        """List the rows of all second visits, then of all third visits, and so on."""
        order = np.argsort(self.places, kind="stable")
        return np.split(order, np.bincount(self.places).cumsum()[:-1])[1:]

    def some(self, most: int) -> Booleans:
        """Mark the rows of at most so many patients, chosen at random but always the same."""
        return (np.random.default_rng(0).permutation(len(self.counts)) < most)[self.owners]

    def total(self, values: Floats | Booleans) -> Floats:
        return np.bincount(self.owners, values, len(self.counts)).astype(float)

    def mean(self, values: Floats) -> Floats:
        known = ~np.isnan(values)
        counts = self.total(known)
        return self.total(np.where(known, values, 0)) / np.where(counts, counts, np.nan)

    def centred(self, values: Floats) -> Floats:
        return values - self.mean(values)[self.owners]

    def first_known(self, values: Floats) -> Floats:
        return pd.Series(values).groupby(self.owners).first().to_numpy(float)

    def persistence(self, values: Floats) -> float:
        """Correlate the ranks of each value and the patient's one before; NaN if they are flat."""
        rows = self.later[~np.isnan(values[self.later] + values[self.later - 1])]
        before, after = _centred_ranks(values[rows - 1]), _centred_ranks(values[rows])
        scale = np.sqrt((before @ before) * (after @ after))
        return float(before @ after / scale) if scale else np.nan

    def lines(self, values: Floats) -> Lines:
        known = ~np.isnan(values)
        middles, means = self.mean(np.where(known, self.elapsed, np.nan)), self.mean(values)
        x = np.where(known, self.elapsed - middles[self.owners], 0)
        y = np.where(known, values - means[self.owners], 0)
        leverage = self.total(x * x)
        leverage[leverage < 1e-12 * leverage.max(initial=0)] = 0
        slopes = self.total(x * y) / np.where(leverage > 0, leverage, np.inf)
        free = (self.total(known) - 1 - (leverage > 0)).clip(0).sum()
        squares = np.square(y - slopes[self.owners] * x).sum()
        scatter = float(np.sqrt(squares / free)) if free else np.nan
        return Lines(slopes, leverage, scatter)

    def changes(self, values: Floats) -> Booleans:
        """Mark the patients who have two different values."""
        return self.total(np.abs(values - self.first_known(values)[self.owners]) > 0) > 0

    def is_fixed(self, values: Floats) -> bool:
        """Tell whether a column stays as it is within patients, wherever it is filled."""
        changes = self.changes(values).sum()
        tallies = pd.Series(self.first_known(values)).value_counts().to_numpy()
        # An event that few patients have also changes in few, but in all who have it.
        return bool(changes < FEWEST_PATIENTS and changes <= SLIPS * tallies[1:].sum())

    def clock_rate(self, values: Floats, decimals: int | None) -> float | None:
        """Give how fast a number runs, if it follows time as age does, up to its rounding."""
        x = self.centred(np.where(np.isnan(values), np.nan, self.elapsed))
        x, y = np.nan_to_num(x), np.nan_to_num(self.centred(values))
        if not x.any() or not y.any():
            return None
        rate = x @ y / (x @ x)
        rest, step = y - rate * x, 0 if decimals is None else 10.0**-decimals
        is_rounded = np.abs(rest).max() <= step and rest @ rest < y @ y / 4
        return float(rate) if is_rounded or rest @ rest < CLOCK_NOISE * (y @ y) else None


def _centred_ranks(values: Floats) -> Floats:
    _, groups, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - (counts + len(values)) / 2)[groups]


@dataclass(frozen=True)
class Bound:
    """A baseline number that no visit passes: death or the end of follow-up, or enrolment."""

    column: int
    is_end: bool
    from_start: bool
    """Whether it counts from the patient's first visit."""
    is_met: bool
    """Whether it is nearly always the very time of the last visit, or of the first."""

    def edge(self, courses: Courses) -> Floats:
        """Give what it bounds, for each patient."""
        times = courses.elapsed if self.from_start else courses.times
        return times[courses.lasts if self.is_end else courses.firsts]

    def kept(self, values: Floats, courses: Courses) -> Floats:
        """Move each patient's value as little as makes it hold. A gap stays."""
        edge = self.edge(courses)
        nearest = (np.maximum if self.is_end else np.minimum)(values, edge)
        return np.where(np.isnan(values), np.nan, edge if self.is_met else nearest)


def find_bounds(courses: Courses, baseline: dict[int, Floats]) -> list[Bound]:
    """Find the bounds among `baseline`: by column, each patient's value of a fixed number."""
    bounds = []
    for column, values in baseline.items():
        known = ~np.isnan(values)
        for is_end, from_start in ((True, False), (True, True), (False, False)):
            sign = 1 if is_end else -1
            edge = Bound(column, is_end, from_start, is_met=False).edge(courses)
            if _always_above(sign * values[known], sign * edge[known]):
                is_met = np.mean(values[known] == edge[known]) >= NEARLY_ALL
                bounds.append(Bound(column, is_end, from_start, bool(is_met)))
                break
    return bounds


def _always_above(high: Floats, low: Floats) -> bool:
    """Whether it is so for all but a slip or two, and would not be with the patients shuffled."""
    if len(high) < FEWEST_PATIENTS:
        return False
    by_chance = np.searchsorted(np.sort(high), low).mean() / len(high)
    is_telling = by_chance >= LEAST_OVERLAP and (1 - by_chance) ** len(high) < CHANCE
    return bool(is_telling and np.mean(high < low) <= SLIPS * by_chance)


def log_offset(values: Floats) -> float | None:
    """Give what to add before taking logarithms; None unless those are clearly less skewed."""
    known = pd.Series(values).dropna()
    if known.nunique() <= 2 or known.min() < 0:
        return None
    offset = 0.0 if known.min() > 0 else float(known[known > 0].min())
    skew, logged = (float(np.asarray(s.skew())) for s in (known, (known + offset).apply(np.log)))
    return offset if skew > CLEAR_SKEW and abs(logged) < skew else None


def on_scale(values: Floats, offset: float | None) -> Floats:
    """Take logarithms if there is an offset. A value that has none becomes a gap."""
    return (
        values if offset is None else np.log(np.where(values + offset > 0, values + offset, np.nan))
    )


def with_patients(table: pd.DataFrame, owners: Floats | Integers) -> pd.DataFrame:
    """Add the column `PATIENT`, numbered from 0 in order of appearance."""
    return table.assign(**{PATIENT: pd.factorize(owners)[0]})


def patients_in(table: pd.DataFrame) -> Integers | None:
    """Give a synthetic table's patients, if its rows are linked."""
    return table[PATIENT].to_numpy(np.intp) if PATIENT in table else None


def new_numbers(table: pd.DataFrame) -> pd.Series:
    """Spell a table's patients so that nobody takes them for real ones, and they sort as text."""
    numbers = table[PATIENT] + 1
    return "SYN-" + numbers.astype(str).str.zfill(max(len(str(numbers.max())), 4))
