"""How closely a synthetic table follows the very rows that it was made from.

Evidence, never a guarantee of anonymity. `engine.verdict.privacy_checks` judges the scores.
"""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.neighbours import Index, count_patients, row_keys, subsample, unique_keys
from engine.data.numeric import Floats, Integers, to_matrix
from engine.data.outsider import Outsider
from engine.data.training_lean import Sides
from engine.errors import Refusal
from engine.methods.inference import Inference, infer
from engine.methods.membership import Attack, Candidates

MOST_SYNTHETIC_QUERIES = 2000
MOST_QUERIES = 1000
QUERIES_FOR_BINS = 200
MOST_BINS = 20


@dataclass(frozen=True)
class PrivacyScores:
    """One table's scores. None where test rows are needed.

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
    """Of telling training from test patients, by the strongest attack."""
    membership_error: float | None = None
    membership_attack: Attack | None = None
    inference: Inference | None = None
    known: tuple[str, ...] = ()
    """The columns that an outsider was taken to know."""
    known_matches: float | None = None
    """`unique_matches` on those columns alone."""
    test_known_matches: float | None = None


@dataclass(frozen=True)
class Distances:
    """Shares of rows by distance to the nearest training row. The last bin has no upper end."""

    edges: tuple[float, ...]
    """Round numbers that depend on the dataset alone, so replicates can be averaged."""
    synthetic: tuple[float, ...]
    test: tuple[float, ...] | None
    """A bin with fewer than 5 test patients shows 0."""


@dataclass(frozen=True)
class Privacy:
    scores: PrivacyScores
    distances: Distances
    subsampled: bool
    """Whether distances were taken from a sample of rows. The rows searched are always all."""


def privacy(
    dataset: Dataset, synthetic: pd.DataFrame, seed: int, outsider: Outsider | None = None
) -> Privacy:
    """Score copying, membership, inference, unique matches and distances; see `PrivacyScores`."""
    if not len(synthetic):
        raise Refusal("The synthetic table has no rows, so its privacy cannot be scored.")
    columns, outsider = dataset.schema.used, outsider or dataset.schema.outsider
    sides, made, rng = Sides(dataset), to_matrix(synthetic, columns), np.random.default_rng(seed)
    train, test = np.split(sides.rows, [len(dataset.train)])
    queries = sides.space.place(made[subsample(len(made), MOST_SYNTHETIC_QUERIES, rng)])
    # A table may be sorted, so even the histogram's share of the queries is drawn at random.
    distances = _distances(dataset, sides, queries[subsample(len(queries), MOST_QUERIES, rng)])
    matches = _unique_matches(dataset, train, made, test)
    known = [index for index, column in enumerate(columns) if column.name in outsider.known]
    on_known = _unique_matches(dataset, *(rows[:, known] for rows in (train, made, test)))
    scores = PrivacyScores(
        unique_matches=matches[0],
        test_unique_matches=matches[1],
        known=outsider.known,
        known_matches=on_known[0] if known else None,
        test_known_matches=on_known[1] if known else None,
    )
    if not len(test):
        return Privacy(scores, distances, len(made) > MOST_QUERIES)

    candidates = _candidates(dataset)
    attack, strongest = max(candidates.guesses(made, rng).items(), key=lambda one: one[1].auc)
    copying, near_copies = sides.leans(queries)
    scores = replace(
        scores,
        copying=copying.value,
        copying_error=copying.error,
        copying_split_error=copying.split_error,
        near_copies=near_copies.value,
        near_copies_error=near_copies.error,
        near_copies_split_error=near_copies.split_error,
        copying_ceiling=sides.ceiling,
        membership_auc=strongest.auc,
        membership_error=strongest.error,
        membership_attack=attack,
        inference=infer(candidates, columns, made, outsider, rng),
    )
    return Privacy(scores, distances, max(len(made), len(train), len(test)) > MOST_QUERIES)


_candidates = lru_cache(maxsize=2)(Candidates)


def _unique_matches(
    dataset: Dataset, train: Floats, made: Floats, test: Floats
) -> tuple[float, float | None]:
    """Give the shares of synthetic and of test rows that equal one patient's training rows."""
    unique = unique_keys(train, dataset.train_owners)

    def share(rows: Floats) -> float:
        return float(np.isin(row_keys(rows), unique).mean())

    return share(made), share(test) if len(test) else None


def _distances(dataset: Dataset, sides: Sides, queries: Floats) -> Distances:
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
