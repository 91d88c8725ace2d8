"""Columns as the builder sees them: each value's rank in 16 bits, and 0 for a gap."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.numeric import Floats

Ranks = NDArray[np.uint16]
"""By column, and then by row."""
HIGHEST = 65_535


@dataclass(frozen=True, eq=False)
class Ranking:
    """A new value takes the rank of the nearest fitted one.

    Where a column has more than `HIGHEST` distinct values, neighbours share a rank.
    """

    borders: list[Floats]

    @classmethod
    def fit(cls, rows: Floats) -> "Ranking":
        return cls([_borders(values) for values in rows.T])

    def ranks(self, rows: Floats) -> Ranks:
        ranks = np.zeros(rows.shape[::-1], np.uint16)
        for index, (values, borders) in enumerate(zip(rows.T, self.borders, strict=True)):
            # Sorted values are found several times faster.
            order = values.argsort()[: np.count_nonzero(~np.isnan(values))]
            ranks[index, order] = borders.searchsorted(values[order]) + 1
        return ranks


def _borders(values: Floats) -> Floats:
    distinct = np.unique(values[~np.isnan(values)])
    borders = distinct[:-1] / 2 + distinct[1:] / 2
    # Between neighbouring floats, the middle may round up to the higher one.
    borders = np.where(borders < distinct[1:], borders, distinct[:-1])
    if len(borders) < HIGHEST:
        return borders
    return borders[np.linspace(0, len(borders) - 1, HIGHEST - 1).astype(int)]
