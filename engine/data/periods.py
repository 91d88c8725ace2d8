"""Dates that a file holds more coarsely than the engine counts them: as months, or minutes."""

from enum import StrEnum

import numpy as np

from engine.data.notations.protocol import DAY, SAMPLE, Notation, Reals
from engine.data.notations.time_scales import Periods, Ticks, TimeScale


class Period(StrEnum):
    """The longest first."""

    YEAR = "year"
    HALF_YEAR = "half-year"
    QUARTER = "quarter"
    MONTH = "month"
    WEEK = "week"
    DAY = "day"
    MINUTE = "minute"

    def nearest(self, seconds: Reals) -> Reals:
        """Move each moment to the nearest start of a period. Cutting would make them all early."""
        scale = _SCALES[self]
        passed = np.floor(scale.count(seconds))
        start, end = scale.parse(passed), scale.parse(passed + 1)
        return np.where(seconds - start <= end - seconds, start, end)


_SCALES: dict[Period, TimeScale] = {
    Period.YEAR: Periods(1),
    Period.HALF_YEAR: Periods(2),
    Period.QUARTER: Periods(4),
    Period.MONTH: Periods(12),
    Period.WEEK: Periods(52),
    Period.DAY: Ticks(DAY),
    Period.MINUTE: Ticks(60),
}


def find_period(seconds: Reals, notation: Notation | None) -> Period | None:
    """Find the period that all these dates start, or else the shortest that their notation shows.

    None for whole days and for seconds, which the engine counts in anyway.
    """
    pattern = getattr(notation, "pattern", "%M%S")
    shown = None if "%S" in pattern else Period.MINUTE if "%M" in pattern else Period.DAY
    for period in Period:
        # The first few dates rule most periods out.
        if all((period.nearest(some) == some).all() for some in (seconds[:SAMPLE], seconds)):
            return None if period is Period.DAY else period
        if period is shown:
            return period
    return None
