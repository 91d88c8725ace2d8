"""How far rows lie from the nearest training row, as a histogram."""

from dataclasses import dataclass

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.neighbours import Index, count_patients, subsample
from engine.data.numeric import Floats, Integers
from engine.data.training_lean import Sides

MOST_QUERIES = 1000
QUERIES_FOR_BINS = 200
MOST_BINS = 20


@dataclass(frozen=True)
class Distances:
    """Shares of rows by distance to the nearest training row. The last bin has no upper end."""

    edges: tuple[float, ...]
    """Round numbers that depend on the dataset alone, so replicates can be averaged."""
    synthetic: tuple[float, ...]
    test: tuple[float, ...] | None
    """A bin with fewer than 5 test patients shows 0."""


class Ruler:
    """A dataset's bins and its test rows' histogram, for any number of synthetic tables."""

    def __init__(self, dataset: Dataset, sides: Sides) -> None:
        points, train, test = sides.points, sides.train, sides.test
        self._index, rng = Index(points[np.unique(train)]), np.random.default_rng(0)
        some = subsample(len(train), QUERIES_FOR_BINS, rng)
        spacing = self._index.nearest(points[train[some]]).runner_up
        reach = 1.25 * np.quantile(spacing, 0.9) if np.isfinite(spacing).all() else 1.0
        self._size = int(np.clip((len(test) or len(train)) // 10, 5, MOST_BINS))
        self._edges = np.arange(self._size + 1) * float(f"{reach / self._size or 1:.2g}")
        self._test = None
        if len(test):
            some = subsample(len(test), MOST_QUERIES, rng)
            unseen = self._bins(points[test[some]])
            shown = count_patients(unseen, dataset.test_owners[some], self._size) >= FEWEST_PATIENTS
            self._test = tuple((self._shares(unseen) * shown).tolist())

    def distances(self, queries: Floats) -> Distances:
        made = self._shares(self._bins(queries))
        return Distances(tuple(self._edges.tolist()), tuple(made.tolist()), self._test)

    def _bins(self, rows: Floats) -> Integers:
        distances = self._index.nearest(rows).distance
        return np.searchsorted(self._edges[:-1], distances, side="right") - 1

    def _shares(self, bins: Integers) -> Floats:
        return np.bincount(bins, minlength=self._size) / len(bins)
