"""When a patient's visits fall: each wait is a real one, of anybody at about that time."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import ndtr

from engine.data.columns import FEWEST_PATIENTS
from engine.data.courses import Courses
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, round_to

WAITS_A_POOL = 100
MOST_POOLS = 50
LEAST_SHARED = 0.5
HALVINGS = 7
MOST_HURRY, MOST_DELAY = -4.0, 2.5
"""How far a patient's waits may lean from the usual ones, in normal scores."""


@dataclass(frozen=True, eq=False)
class Schedule:
    from_start: bool
    """Whether a patient's time counts from their first visit, as it does with dates."""
    slots: Floats | None
    """Where patients share one timetable, its times. Each is that of at least five."""
    edges: Floats
    """The times at which one pool of waits gives way to the next."""
    waits: Floats
    """Ascending within each pool."""
    starts: Integers
    decimals: int | None
    latest: float

    @classmethod
    def fit(cls, courses: Courses, decimals: int | None) -> "Schedule":
        def is_regular(times: Floats) -> bool:
            return len(np.unique(times)) <= min(2 * courses.counts.max() + 2, len(times) / 3)

        is_staggered = courses.times[courses.firsts].var() > courses.elapsed.var() / 4
        from_start = not is_regular(courses.times) and (is_staggered or is_regular(courses.elapsed))
        times = courses.elapsed if from_start else courses.times
        shared = _on_timetable(courses.owners, times) if is_regular(times) else None
        visits = shared or Courses(courses.owners, times)
        before = visits.times[visits.later - 1]
        waits = visits.times[visits.later] - before
        slots = np.unique(shared.times) if shared else None
        edges = np.unique(before)
        if slots is None:
            waits = _capped(waits, visits.owners[visits.later])
            pools = np.clip(len(waits) // WAITS_A_POOL, 1, MOST_POOLS)
            edges = np.unique(np.quantile(before, np.arange(pools) / pools, method="lower"))
            # The wait after a baseline at 0 is often unlike the others.
            edges = np.union1d(edges, np.nextafter(edges[:1], np.inf)[: len(np.unique(before)) - 1])
        pool = np.searchsorted(edges, before, side="right") - 1
        used, pool = np.unique(pool, return_inverse=True)
        starts = np.r_[0, np.bincount(pool).cumsum()]
        ascending = waits[np.lexsort((waits, pool))]
        latest = courses.times.max()
        return cls(bool(from_start), slots, edges[used], ascending, starts, decimals, latest)

    def axis(self, courses: Courses) -> Floats:
        """Give the time along which patients are alike."""
        return courses.elapsed if self.from_start else courses.times

    def draw(
        self, counts: Integers, first: Floats, spans: Floats, ends: Floats, rng: np.random.Generator
    ) -> Courses:
        """Space each patient's visits to fill about their span. Any after their end is lost."""
        owners = np.repeat(np.arange(len(counts)), counts)
        frame = Courses(owners, np.zeros(len(owners)))
        steps, luck = frame.steps(), rng.standard_normal(len(owners))
        first = first if self.from_start else self._on_slots(first)
        ends = np.maximum(np.minimum(ends, self.latest), first)
        origin = first if self.from_start else np.zeros(len(first))
        room = ends - origin if self.slots is None else np.minimum(ends - origin, self.slots[-1])
        aims = np.minimum(first - origin + spans, room)

        def walk(lean: Floats) -> Floats:
            times, shares = (first - origin)[owners], ndtr(luck + lean[owners])
            for rows in steps:
                times[rows] = self._next(times[rows - 1], shares[rows])
            return times

        low, high = np.full(len(counts), MOST_HURRY), np.full(len(counts), MOST_DELAY)
        best, least = low, np.full(len(counts), np.inf)
        middle = np.zeros(len(counts))
        for _ in range(HALVINGS):
            reached = walk(middle)[frame.lasts]
            miss = np.where(reached > room, np.inf, np.abs(reached - aims))
            best, least = np.where(miss < least, middle, best), np.minimum(miss, least)
            low, high = np.where(reached > aims, (low, middle), (middle, high))
            middle = (low + high) / 2
        times = walk(best)
        kept = (times <= room[owners]) | (frame.places == 0)
        return Courses(owners[kept], round_to((times + origin[owners])[kept], self.decimals))

    def _next(self, times: Floats, shares: Floats) -> Floats:
        pool = (np.searchsorted(self.edges, times, side="right") - 1).clip(0)
        start, size = self.starts[pool], np.diff(self.starts)[pool]
        if self.slots is None:
            places = start + shares * (size - 1)
            below = places.astype(int)
            low, high = self.waits[below], self.waits[np.minimum(below + 1, start + size - 1)]
            return times + round_to(low + (high - low) * (places - below), self.decimals)
        reached = times + self.waits[start + np.minimum(shares * size, size - 1).astype(int)]
        is_past = (times >= self.slots[-1]) & (reached > self.slots[-1])
        return np.where(is_past, np.inf, self._on_slots(reached, after=times))

    def _on_slots(self, times: Floats, after: Floats | None = None) -> Floats:
        if self.slots is None:
            return times
        places = np.searchsorted((self.slots[1:] + self.slots[:-1]) / 2, times)
        if after is not None:
            places += (times > after) & (self.slots[places] <= after)
        return self.slots[places.clip(max=len(self.slots) - 1)]


def _capped(waits: Floats, owners: Integers) -> Floats:
    """Pull in the waits beyond the fifth patient's from each end. Smoothing never sees a wait."""
    own = pd.Series(waits).groupby(owners)
    low, high = own.min().nsmallest(FEWEST_PATIENTS), own.max().nlargest(FEWEST_PATIENTS)
    return waits.clip(*sorted((low.max(), high.min())))


def _on_timetable(owners: Integers, times: Floats) -> Courses | None:
    """Keep the visits at times that five patients share, unless too few are left to be a timetable.

    A timetable's times leave as they are, so a rarer one would retell its patient's schedule.
    """
    groups = np.unique(times, return_inverse=True)[1]
    is_shared = (count_patients(groups, owners) >= FEWEST_PATIENTS)[groups]
    if is_shared.mean() < LEAST_SHARED:
        return None
    shared = Courses.sorting(owners[is_shared], times[is_shared])[1]
    return shared if len(shared.later) else None
