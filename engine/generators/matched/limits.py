"""Bounds that every real row obeys: a stay within follow-up, no pack-years without smoking."""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers
from engine.generators.matched.known_fields import KnownFields, Redraw, Response
from engine.generators.matched.margins import Margin

# A bound counts when unrelated fields would have broken it in at least this many rows.
EXPECTED_BREACHES = 10
ATTEMPTS = 4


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
        for index in [] if margin.field.is_category else known.numbers():
            both = known.present(known.margins[index].field)[rows]
            mine, theirs = own[both], known.values[index][rows][both]
            for found, breaks in ((limits.below, np.less), (limits.above, np.greater)):
                if not breaks(mine, theirs).any():
                    unrelated = np.roll(theirs, len(theirs) // 2)
                    if breaks(mine, unrelated).sum() >= EXPECTED_BREACHES:
                        found.append(index)
        for index, other in known.margins.items():
            if other.is_discrete:
                codes = np.searchsorted(other.levels, known.values[index][rows])
                ranges = _ranges(codes, len(other.levels), own, margin)
                if np.isfinite(ranges).any():
                    limits.ranges[index] = ranges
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
            codes = np.searchsorted(known.margins[index].levels, known.values[index])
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


def _ranges(codes: Integers, levels: int, values: Floats, margin: Margin) -> Floats:
    """Each level's lowest and highest value, infinite where chance explains it."""
    low, high = np.full(levels, np.inf), np.full(levels, -np.inf)
    np.minimum.at(low, codes, values)
    np.maximum.at(high, codes, values)
    shares = np.bincount(codes, minlength=levels) / len(values)
    under = np.searchsorted(margin.ascending, low)
    over = len(values) - np.searchsorted(margin.ascending, high, side="right")
    low[shares * under < EXPECTED_BREACHES] = -np.inf
    high[shares * over < EXPECTED_BREACHES] = np.inf
    return np.array([low, high])
