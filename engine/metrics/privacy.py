"""How closely a synthetic table follows the very rows that it was made from.

Evidence, never a guarantee of anonymity. `engine.metrics.copying` judges the scores.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.stats import rankdata

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.matching import Index, distinct, row_keys, subsample, unique_keys
from engine.data.numeric import Floats, Integers, to_matrix
from engine.data.sides import Sides
from engine.errors import Refusal

MOST_SYNTHETIC_QUERIES = 2000
MOST_QUERIES = 1000
QUERIES_FOR_BINS = 200
MOST_BINS = 20


@dataclass(frozen=True)
class PrivacyScores:
    """Flat, for storing: `PrivacyScores(**asdict(scores))`. None where test rows are needed.

    An `_error` is a standard error for one table. Its `_split_error` is the part that comes from
    which real rows fell into the test set, which more replicates do not shrink.
    """

    unique_matches: float
    """The share of synthetic rows equal to a training row that one patient alone holds."""
    test_unique_matches: float | None = None
    """That share for the test rows: what chance gives."""
    copying: float | None = None
    """(s − c)/(1 − c): s is the share of synthetic rows whose nearest real row is a training row,
    ties split by their counts, and c the training share of real rows. 0 is fresh, 1 a copy."""
    copying_error: float | None = None
    copying_split_error: float | None = None
    near_copies: float | None = None
    """The part of `copying` that comes from rows 3 times nearer to one real row than to any
    other: the share of synthetic rows that are copies or nearly so, beyond chance."""
    near_copies_error: float | None = None
    near_copies_split_error: float | None = None
    copying_ceiling: float | None = None
    """What the training rows themselves would score: below 1 where real rows repeat."""
    membership_auc: float | None = None
    """Of telling training from test rows by the distance to the nearest synthetic row."""
    membership_error: float | None = None


@dataclass(frozen=True)
class Distances:
    """Shares of rows by distance to the nearest training row. The last bin has no upper end."""

    edges: tuple[float, ...]
    """Round numbers that depend on the dataset alone, so replicates can be averaged."""
    synthetic: tuple[float, ...]
    test: tuple[float, ...] | None
    """A bin with fewer than 5 test rows shows 0."""


@dataclass(frozen=True)
class Privacy:
    scores: PrivacyScores
    distances: Distances
    subsampled: bool
    """Whether distances were taken from a sample of rows. The rows searched are always all."""


@dataclass(frozen=True)
class UniqueMatches:
    """Shares of rows that equal, on some columns, the training rows of exactly one patient."""

    synthetic: float
    test: float | None


def privacy(dataset: Dataset, synthetic: pd.DataFrame, seed: int) -> Privacy:
    """Copying, membership, unique matches and distances; see `PrivacyScores`."""
    if not len(synthetic):
        raise Refusal("The synthetic table has no rows, so its privacy cannot be scored.")
    sides, made = Sides(dataset), to_matrix(synthetic, dataset.schema.used)
    train, test = np.split(sides.rows, [len(dataset.train)])
    rng = np.random.default_rng(seed)
    queries = sides.space.place(made[subsample(len(made), MOST_SYNTHETIC_QUERIES, rng)])
    # A table may be sorted, so even the histogram's share of the queries is drawn at random.
    distances = _distances(sides, queries[subsample(len(queries), MOST_QUERIES, rng)])
    matches = _unique_matches(train, dataset.train_owners, made, test)
    if not len(test):
        return Privacy(PrivacyScores(matches.synthetic), distances, len(made) > MOST_QUERIES)

    index = Index(sides.space.place(made[distinct(made)[0]]))
    members, others = (
        index.nearest(sides.points[side[subsample(len(side), MOST_QUERIES, rng)]]).distance
        for side in (sides.train, sides.test)
    )
    copying, near_copies = sides.leans(queries)
    auc, auc_error = _membership(members, others, sides.clustering)
    scores = PrivacyScores(
        unique_matches=matches.synthetic,
        test_unique_matches=matches.test,
        copying=copying.value,
        copying_error=copying.error,
        copying_split_error=copying.split_error,
        near_copies=near_copies.value,
        near_copies_error=near_copies.error,
        near_copies_split_error=near_copies.split_error,
        copying_ceiling=sides.ceiling,
        membership_auc=auc,
        membership_error=auc_error,
    )
    return Privacy(scores, distances, max(len(made), len(train), len(test)) > MOST_QUERIES)


def unique_matches(
    dataset: Dataset, synthetic: pd.DataFrame, columns: Sequence[str]
) -> UniqueMatches:
    """Unique matches on the named columns, such as those that an outsider could know."""
    used = {column.name: column for column in dataset.schema.used}
    if not columns or not used.keys() >= set(columns):
        raise Refusal(f"columns must be one or more of {list(used)}, not {list(columns)}.")
    train, made, test = (
        to_matrix(table, [used[name] for name in columns])
        for table in (dataset.train, synthetic, dataset.test)
    )
    return _unique_matches(train, dataset.train_owners, made, test)


def _unique_matches(train: Floats, patients: Integers, made: Floats, test: Floats) -> UniqueMatches:
    unique = unique_keys(train, patients)

    def share(rows: Floats) -> float:
        return float(np.isin(row_keys(rows), unique).mean())

    return UniqueMatches(share(made), share(test) if len(test) else None)


def _membership(members: Floats, others: Floats, clustering: float) -> tuple[float, float]:
    """The Mann–Whitney AUC, and its standard error where the true value is 0.5."""
    # Rounded so that float noise does not order equal distances.
    ranks = rankdata(np.r_[others, members].round(9))[: len(others)]
    auc = (ranks.mean() - (len(others) + 1) / 2) / len(members)
    variance = (len(members) + len(others) + 1) / (12 * len(members) * len(others))
    return float(auc), float(np.sqrt(clustering * variance))


def _distances(sides: Sides, queries: Floats) -> Distances:
    points, train, test = sides.points, sides.train, sides.test
    index = Index(points[np.unique(train)])
    rng = np.random.default_rng(0)
    spacing = index.nearest(points[train[subsample(len(train), QUERIES_FOR_BINS, rng)]]).runner_up
    reach = 1.25 * np.quantile(spacing, 0.9) if np.isfinite(spacing).all() else 1.0
    bins = int(np.clip((len(test) or len(train)) // 10, 5, MOST_BINS))
    edges = np.arange(bins + 1) * float(f"{reach / bins or 1:.2g}")

    def shares(rows: Floats, fewest: int) -> tuple[float, ...]:
        counts = np.histogram(index.nearest(rows).distance, np.r_[edges[:-1], np.inf])[0]
        return tuple((np.where(counts < fewest, 0, counts) / len(rows)).tolist())

    unseen = points[test[subsample(len(test), MOST_QUERIES, rng)]]
    return Distances(
        tuple(edges.tolist()),
        shares(queries, 0),
        shares(unseen, FEWEST_PATIENTS) if len(test) else None,
    )
