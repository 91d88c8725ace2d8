"""Whether rows that are said to be fresh repeat the training rows, beyond what chance gives.

The yardstick is the training rows themselves: a fresh patient matches one of them about as often
as one of them matches another.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.columns import Column, Kind
from engine.data.dataset import Dataset
from engine.data.neighbours import NEAR_COPY, Index, Space, count_patients, row_keys, subsample
from engine.data.numeric import Floats, Integers, round_to, to_matrix
from engine.ingest.column_kinds import find_decimals
from engine.ingest.identifiers.headers import mentions
from engine.ingest.patients.linking import agreement, pairs_of

CHANCE = 1e-3
FEWEST_MATCHES = 3
"""One record entered twice is no sign that two files overlap."""
MOST_QUERIES = 1_000
FOLDS = 5


def repeats_rows(dataset: Dataset) -> bool:
    """Tell whether test rows equal training rows, at the coarser precision, or nearly do."""
    columns = dataset.schema.used
    train, test = (to_matrix(table, columns) for table in (dataset.train, dataset.test))
    for index, column in enumerate(columns):
        if column.kind is Kind.CONTINUOUS:
            decimals = find_decimals(np.unique(test[~np.isnan(test[:, index]), index]))
            train[:, index] = round_to(train[:, index], decimals)
        if not column.is_category and column.kind is not Kind.DATE:
            test[:, index] = round_to(test[:, index], column.precision)
    # A column that the test file leaves empty must not hide that all the others are equal.
    filled = np.flatnonzero(~np.isnan(test).all(axis=0))
    train, test = train[:, filled], test[:, filled]
    if np.array_equal(np.sort(row_keys(train)), np.sort(row_keys(test))):
        return True
    return _match(train, test, dataset) or _lie_near(
        [columns[index] for index in filled], train, test, dataset
    )


def repeats_patients(dataset: Dataset) -> bool:
    """Tell whether test patients equal training patients in the columns that do not change."""
    fixed = fixed_columns(dataset)
    if not fixed:
        return False
    train, test = (to_matrix(table, fixed) for table in (dataset.train, dataset.test))
    # Patients who were found by these columns never match each other, so they are no yardstick.
    # Chance is then reckoned, and generously, since the columns depend on each other.
    by_chance = 2 * _sharing(train, 3) * (dataset.train_owners.max() + 1)
    return _match(train, test, dataset, min(by_chance, 1))


def fixed_columns(dataset: Dataset) -> list[Column]:
    """List the columns that a patient's visits share or, without visits, birth date and sex."""
    columns = dataset.schema.used
    if dataset.patients is None:
        births = [column for column in columns if column.is_birth_date]
        return births and births + [c for c in columns if mentions(c.name, "sex", "height")]
    pairs = pairs_of(dataset.patients)
    numbers = to_matrix(dataset.train, columns).T
    return [
        c for c, values in zip(columns, numbers, strict=True) if agreement(values, pairs) > 0.95
    ]


def _match(train: Floats, test: Floats, dataset: Dataset, least_chance: float = 0) -> bool:
    """Whether too many test rows equal a row that one training patient alone holds.

    Common rows count only where every test row is known: healthier patients give more of them.
    """
    groups, keys = pd.factorize(np.r_[row_keys(train), row_keys(test)])
    ours, theirs = groups[: len(train)], groups[len(train) :]
    holders = count_patients(ours, dataset.train_owners, len(keys))
    others = holders[_once_each(ours, dataset.train_owners)] - 1
    found = holders[_once_each(theirs, dataset.test_owners)]
    if not others.any() and _sharing(train, 4) * len(others) * len(found) < 0.05:
        return bool((found > 0).sum() >= FEWEST_MATCHES)
    singly = (others == 1) | (np.arange(len(others)) < least_chance * len(others))
    return _exceeds(found == 1, singly) or (
        bool(found.all()) and _exceeds(found > 0, singly | (others > 0))
    )


def _once_each(groups: Integers, patients: Integers) -> Integers:
    """Each patient's distinct groups."""
    return (
        pd.DataFrame({"group": groups, "patient": patients}).drop_duplicates()["group"].to_numpy()
    )


def _sharing(rows: Floats, finest: int) -> float:
    """The chance that two rows agree in so many of the finest columns, were these independent."""
    shares = (pd.Series(column).value_counts(normalize=True, dropna=False) for column in rows.T)
    return float(np.sort([(share**2).sum() for share in shares])[:finest].prod())


def _lie_near(columns: Sequence[Column], train: Floats, test: Floats, dataset: Dataset) -> bool:
    rng, space = np.random.default_rng(0), Space(columns, train)
    _, first, groups = np.unique(row_keys(train), return_index=True, return_inverse=True)
    is_shared = count_patients(groups, dataset.train_owners) > 1
    points, owners = space.place(train[first]), dataset.train_owners[first]
    if len(np.unique(owners)) < 2 * FOLDS:
        return False

    def are_near(queries: Floats, among: np.ndarray) -> np.ndarray:
        found = Index(points[among], owners[among]).nearest(queries)
        # Equal rows were judged already, against a yardstick that has some.
        is_near = (found.distance > 0) & (found.ratio <= NEAR_COPY)
        return is_near & ~is_shared[among][found.point]

    def one_each(patients: Integers) -> Integers:
        rows = np.unique(patients, return_index=True)[1]
        return rows[subsample(len(rows), MOST_QUERIES, rng)]

    controls = one_each(owners)
    folds = np.array_split(controls, 1 if owners.max() > 20 * MOST_QUERIES else FOLDS)
    by_chance = [are_near(points[fold], ~np.isin(owners, owners[fold])) for fold in folds]
    found = are_near(space.place(test[one_each(dataset.test_owners)]), np.ones(len(points), bool))
    return _exceeds(found, np.concatenate(by_chance), times=2)


def _exceeds(found: np.ndarray, by_chance: np.ndarray, times: float = 1.15) -> bool:
    """Whether the first flags are set clearly more often, by Fisher's exact test."""
    from scipy.stats import fisher_exact

    if found.mean() <= min(times * by_chance.mean(), 0.999):
        return False
    counts = [[flags.sum(), (~flags).sum()] for flags in (found, by_chance)]
    return bool(fisher_exact(counts, alternative="greater").pvalue < CHANCE)
