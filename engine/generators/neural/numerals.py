"""Numbers as a language model writes them: rounded, since each further digit is mostly noise."""

import math
from dataclasses import dataclass

import numpy as np

from engine.data.encoder import Field
from engine.data.numeric import Floats

QUARTILE_RANGE = 1.349
"""Of a normal distribution, in standard deviations."""


@dataclass(frozen=True, eq=False)
class Numerals:
    decimals: int
    piles: Floats | None
    """The numerals that stand for themselves alone, such as a dose of 0. None if all do."""

    @classmethod
    def of(cls, field: Field, values: Floats, digits: int) -> "Numerals":
        """Keep `digits` decimals of a column whose spread is 1, and likewise of any other."""
        spread = np.subtract(*np.quantile(values, [0.75, 0.25])) / QUARTILE_RANGE or values.std()
        decimals = max(digits - round(math.log10(spread or 1)), 0)
        if field.decimals is not None and field.decimals <= decimals:
            return cls(field.decimals, None)
        rounded = values.round(decimals)
        numerals, places = np.unique(rounded, return_inverse=True)
        is_mostly_exact = np.bincount(places, rounded == values) > np.bincount(places) / 2
        return cls(decimals, numerals[is_mostly_exact])

    def write(self, values: Floats) -> list[str]:
        return [f"{value:z.{self.decimals}f}" for value in values]

    def refine(self, numerals: Floats, rng: np.random.Generator) -> Floats:
        """Draw the digits that rounding took."""
        if self.piles is None:
            return numerals
        rest = rng.uniform(-0.5, 0.5, len(numerals)) / 10**self.decimals
        return np.where(np.isin(numerals, self.piles), numerals, numerals + rest)
