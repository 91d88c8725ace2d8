"""What a regression found, and how its numbers are spelt."""

import math
from dataclasses import dataclass

from pydantic import BaseModel
from scipy.special import ndtri

Z = float(ndtri(0.975))
MOST_DECIMALS = 12
LARGEST_EXPONENT = 700


@dataclass(frozen=True)
class Interval:
    """An effect with its 95% interval, as it is published: a ratio, or a difference."""

    value: float
    low: float
    high: float
    is_ratio: bool

    @property
    def null(self) -> int:
        return int(self.is_ratio)

    @property
    def significant(self) -> bool:
        return self.low > self.null or self.high < self.null

    def stretched(self, steps: float) -> "Interval":
        """Give the effect of so many steps."""
        ends = (self.value, self.low, self.high)
        value, low, high = (end**steps if self.is_ratio else end * steps for end in ends)
        return Interval(value, low, high, self.is_ratio)

    def __str__(self) -> str:
        return "{} ({} to {})".format(*map(self._spelt, (self.value, self.low, self.high)))

    def _spelt(self, number: float) -> str:
        """Two digits of the interval's width, and enough to tell which side of no effect it is."""
        decimals = max(decimals_for(self.high - self.low), 0)
        if self.is_ratio and number >= 10:
            return f"{number:,.{decimals}f}"
        if self.is_ratio:
            decimals = max(decimals, 2, decimals_for(number))
        ends = [end for end in (self.low, self.high) if end != self.null]
        while decimals < MOST_DECIMALS and any(round(e, decimals) == self.null for e in ends):
            decimals += 1
        return f"{number:z,.{decimals}f}".replace("-", "−")


class Estimate(BaseModel, frozen=True):
    """One coefficient: a log odds ratio, a difference, or a log hazard ratio."""

    value: float
    error: float
    """Its standard error; clustered, where patients have several rows."""
    noise: float
    """The larger of that and the sandwich error, which holds also where the model is wrong."""
    design_effect: float = 1.0
    """How many times the variance grew by allowing for patients' repeated rows."""
    reach: float = Z
    """Of its 95% interval, in standard errors."""

    @property
    def z(self) -> float:
        return self.value / self.error

    def interval(self, is_ratio: bool) -> Interval:
        numbers = [self.value + side * self.reach * self.error for side in (0, -1, 1)]
        value, low, high = (math.exp(min(n, LARGEST_EXPONENT)) if is_ratio else n for n in numbers)
        return Interval(value, low, high, is_ratio)


class Fit(BaseModel, frozen=True):
    estimates: tuple[Estimate | None, ...]
    """By term. None where it does not vary in these rows."""
    rows: int
    """Those that have every column of the model."""


def decimals_for(number: float) -> int:
    """Count the decimals that show two digits of it."""
    return min(1 - math.floor(math.log10(number)), MOST_DECIMALS) if number > 0 else 0
