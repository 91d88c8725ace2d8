"""Bounds that every real row obeys: a stay within follow-up, no pack-years without smoking."""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.known_fields import KnownFields, Redraw, Response, stack
from engine.generators.matched.margins import Margin

# A bound counts when unrelated fields would have broken it in at least this many rows.
EXPECTED_BREACHES = 10
ATTEMPTS = 4
FIRST_ROWS = 128


@dataclass(frozen=True)
class Limits:
    margin: Margin
    below: list[int]
    """Earlier numbers that this one never falls short of."""
    above: list[int]
    """Earlier numbers that it never exceeds."""
    ranges: dict[int, Floats]
    """For an earlier discrete field, the lowest and the highest value at each of its levels."""

    @classmethod
    def fit(cls, known: KnownFields, response: Response) -> "Limits":
        margin, rows = response.margin, response.rows
        limits = cls(margin, [], [], {})
        if margin.is_nominal:
            return limits
        own = response.values[rows]
        for index in [] if margin.field.is_category else _possible_bounds(known, response):
            both = known.present(known.margins[index].field)[rows]
            mine, theirs = own[both], known.values[index][rows][both]
            for found, breaks in ((limits.below, np.less), (limits.above, np.greater)):
                if not breaks(mine, theirs).any():
                    unrelated = np.roll(theirs, len(theirs) // 2)
                    if breaks(mine, unrelated).sum() >= EXPECTED_BREACHES:
                        found.append(index)
        if known.codes:
            limits.ranges.update(_ranges(known, response))
        return limits

    def impose(self, known: KnownFields, values: Floats, redraw: Redraw) -> tuple[Floats, Redraw]:
        """Keep draws in bounds: one outside is tried again, and at last moved to the bound."""
        if not (self.below or self.above or self.ranges):
            return values, redraw
        low, high = self._bounds(known)

        def mend(rows: Integers, drawn: Floats) -> Floats:
            for _ in range(ATTEMPTS):
                wrong = (drawn < low[rows]) | (drawn > high[rows])
                if not wrong.any():
                    break
                drawn[wrong] = redraw(rows[wrong])
            return drawn.clip(low[rows], high[rows])

        return mend(np.arange(known.rows), values), lambda rows: mend(rows, redraw(rows))

    def _bounds(self, known: KnownFields) -> tuple[Floats, Floats]:
        low, high = np.full(known.rows, -np.inf), np.full(known.rows, np.inf)
        for index, ranges in self.ranges.items():
            codes = known.codes[index]
            low, high = np.maximum(low, ranges[0, codes]), np.minimum(high, ranges[1, codes])
        for index in self.below:
            present = known.present(known.margins[index].field)
            np.maximum(low, known.values[index], out=low, where=present)
        for index in self.above:
            present = known.present(known.margins[index].field)
            np.minimum(high, known.values[index], out=high, where=present)
        if self.margin.is_discrete:
            levels = self.margin.levels
            low = levels.take(np.searchsorted(levels, low), mode="clip")
            high = levels.take(np.searchsorted(levels, high, side="right") - 1, mode="clip")
        return self.margin.admit(low), self.margin.admit(high)


def _possible_bounds(known: KnownFields, response: Response) -> list[int]:
    """The earlier numbers that overlap this one, and that its first rows leave on one side."""
    first, levels = response.rows[:FIRST_ROWS], response.margin.levels
    numbers = [
        index
        for index in known.numbers()
        if (ends := known.margins[index].levels)[0] < levels[-1] and ends[-1] > levels[0]
    ]
    steps = stack([known.values[index] for index in numbers], first) - response.values[first]
    flags = [known.margins[index].field.gap_flag for index in numbers]
    gappy = [place for place, flag in enumerate(flags) if flag is not None]
    steps[gappy] *= stack([known.values[flag] for flag in flags if flag is not None], first) == 0
    crosses = (steps < 0).any(axis=1) & (steps > 0).any(axis=1)
    return [numbers[place] for place in np.flatnonzero(~crosses)]


def _ranges(known: KnownFields, response: Response) -> dict[int, Floats]:
    """For each discrete field that bounds this one, each level's lowest and highest value.

    They are infinite where chance explains them.
    """
    rows, ascending = response.rows, response.margin.ascending
    starts = np.cumsum([0, *(len(known.margins[index].levels) for index in known.codes)])
    codes = (stack(list(known.codes.values()), rows) + starts[:-1, None]).ravel()
    values = np.tile(response.values[rows], len(known.codes))
    low, high = ranges = np.repeat([[np.inf], [-np.inf]], starts[-1], axis=1)
    np.minimum.at(low, codes, values)
    np.maximum.at(high, codes, values)
    shares = np.bincount(codes, minlength=starts[-1]) / len(rows)
    under = np.searchsorted(ascending, low)
    over = len(rows) - np.searchsorted(ascending, high, side="right")
    low[shares * under < EXPECTED_BREACHES] = -np.inf
    high[shares * over < EXPECTED_BREACHES] = np.inf
    fields = list(known.codes)
    places = np.searchsorted(starts, np.flatnonzero(np.isfinite(ranges).any(axis=0)), "right") - 1
    return {fields[at]: ranges[:, starts[at] : starts[at + 1]] for at in np.unique(places)}
