"""A quick first look for near-copies, since comparing all pairs of rows grows with their square."""

import numpy as np

from engine.data.neighbours import Booleans, Index, subsample
from engine.data.numeric import Floats, Integers

POINTS_A_REGION = 400
REGIONS_SEARCHED = 6
ROWS_A_BLOCK = 512


class Regions:
    """The real points, each filed under the nearest of some centres that are drawn from them.

    A near-copy is nearest to much the same centres as its original, and an exact copy to the very
    same. Within one region the runner-up can only be farther, so a copy stands out there too.
    """

    def __init__(self, points: Floats, owners: Integers | None) -> None:
        count = max(len(points) // POINTS_A_REGION, REGIONS_SEARCHED)
        self._centres = points[subsample(len(points), count, np.random.default_rng(0))]
        region = Index(self._centres).nearest(points).point
        members = (np.flatnonzero(region == number) for number in range(count))
        self._indexes = {
            number: Index(points[rows], None if owners is None else owners[rows])
            for number, rows in enumerate(members)
            if len(rows)
        }

    def suspects(self, queries: Floats) -> Booleans:
        """Mark which queries look like near-copies in one of their nearest regions."""
        lengths = np.square(self._centres).sum(axis=1)
        queries = np.ascontiguousarray(queries)
        searched = np.empty((len(self._centres), len(queries)), dtype=bool)
        for start in range(0, len(queries), ROWS_A_BLOCK):
            block = slice(start, start + ROWS_A_BLOCK)
            scores = queries[block] @ (-2 * self._centres.T)
            scores += lengths
            farthest = np.partition(scores, REGIONS_SEARCHED - 1)[:, [REGIONS_SEARCHED - 1]]
            searched[:, block] = (scores <= farthest).T
        suspect = np.zeros(len(queries), dtype=bool)
        for number, index in self._indexes.items():
            rows = np.flatnonzero(searched[number])
            suspect[rows] |= index.may_be_copies(queries[rows])
        return suspect
