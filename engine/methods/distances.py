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


def distances_of(dataset: Dataset, sides: Sides, queries: Floats) -> Distances:
    points, train, test = sides.points, sides.train, sides.test
    index = Index(points[np.unique(train)])
    rng = np.random.default_rng(0)
    spacing = index.nearest(points[train[subsample(len(train), QUERIES_FOR_BINS, rng)]]).runner_up
    reach = 1.25 * np.quantile(spacing, 0.9) if np.isfinite(spacing).all() else 1.0
    bins = int(np.clip((len(test) or len(train)) // 10, 5, MOST_BINS))
    edges = np.arange(bins + 1) * float(f"{reach / bins or 1:.2g}")

    def bins_of(rows: Floats) -> Integers:
        return np.searchsorted(edges[:-1], index.nearest(rows).distance, side="right") - 1

    def shares(found: Integers) -> Floats:
        return np.bincount(found, minlength=bins) / len(found)

    made = tuple(shares(bins_of(queries)).tolist())
    if not len(test):
        return Distances(tuple(edges.tolist()), made, None)
    some = subsample(len(test), MOST_QUERIES, rng)
    unseen = bins_of(points[test[some]])
    shown = count_patients(unseen, dataset.test_owners[some], bins) >= FEWEST_PATIENTS
    return Distances(tuple(edges.tolist()), made, tuple((shares(unseen) * shown).tolist()))
