"""Which rows of a table without patient numbers are probably visits of one patient."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from engine.data.courses import patients_in
from engine.data.dataset import Dataset
from engine.data.neighbours import Space
from engine.data.numeric import Floats, Integers, to_matrix

MOST_WEIGHT = 100.0
"""Of a column that never changes within a patient, against one that is half noise."""
JITTER = 1e-3


def likely_owners(dataset: Dataset, table: pd.DataFrame) -> Integers:
    """Give a number for each row, shared by rows as alike as one training patient's visits.

    Each group joins its nearest, until there are no more groups than such a table would have
    patients. So it errs toward joining two patients, which costs a fold nothing, and not toward
    parting one. Where the training rows are not linked, every row stays alone.
    """
    if (known := patients_in(table)) is not None:
        return pd.factorize(known)[0]
    groups = np.arange(len(table))
    patients = len(table) * (dataset.train_owners.max() + 1) / len(dataset.train)
    if patients >= len(table):
        return groups
    points = pd.DataFrame(_placed(dataset, table))
    while (count := groups.max(initial=0) + 1) > max(patients, 1):
        centres = points.groupby(groups).mean().to_numpy()
        nearest = NearestNeighbors(n_neighbors=1).fit(centres).kneighbors()[1][:, 0]
        links = coo_array((np.ones(count), (np.arange(count), nearest)), shape=(count, count))
        groups = connected_components(links, directed=False)[1][groups]
    return groups.astype(np.intp)


def _placed(dataset: Dataset, table: pd.DataFrame) -> Floats:
    """Each direction counts by its spread between patients over its spread within them."""
    columns, owners = dataset.schema.used, dataset.train_owners
    real = to_matrix(dataset.train, columns)
    space = Space(columns, real)
    points = pd.DataFrame(space.place(real))
    changes = points - points.groupby(owners).transform("mean")
    within = np.square(changes).sum().to_numpy() / (len(owners) - owners.max() - 1)
    total = points.var().to_numpy() + np.finfo(float).eps
    ratio = (total - within).clip(0) / (within + total / MOST_WEIGHT**2)
    placed = space.place(to_matrix(table, columns)) * np.sqrt(ratio / total)
    # Or all the equal rows of a coarse table would join one of them, and fill a fold.
    return placed + np.random.default_rng(0).normal(0, JITTER, placed.shape)
