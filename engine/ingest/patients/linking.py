"""From the columns that tell patients apart to a number for each row's patient."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from engine.data.neighbours import row_keys
from engine.data.numeric import Floats, Integers

MOST_COMPARED = 5


def by_number(numbers: Floats, fixed: Sequence[Floats] = ()) -> Integers:
    """Link rows that have one number. A row without goes by its fixed columns, if any."""
    gaps = np.isnan(numbers)
    patients = pd.factorize(numbers)[0]
    if not gaps.any():
        return patients
    patients[gaps] = patients.max() + 1 + np.arange(gaps.sum())
    if fixed:
        columns = np.column_stack(fixed)
        sharing = _sharing(columns[~gaps], patients[~gaps])
        if sharing.prod() * patients.max() < 0.5:
            keys = _exactly(columns, sharing, patients.max())
            patients[gaps] = patients.max() + 1 + keys[gaps]
            patients = _adopt(patients, keys, gaps)
    return pd.factorize(patients)[0]


def by_likeness(fixed: Sequence[Floats]) -> Integers:
    """Link rows that agree in these columns, despite a typo or a gap in one of them."""
    columns = np.column_stack(fixed)
    patients = pd.factorize(row_keys(columns))[0]
    sharing, count = _sharing(columns, patients), patients.max() + 1
    best = np.argsort(sharing)[:MOST_COMPARED]
    columns, sharing = columns[:, best], sharing[best]
    patients = _exactly(columns, sharing, count)
    for index in range(len(best) if len(best) > 1 else 0):
        rest = np.delete(sharing, index)
        # The chance that a patient is like some other one in the remaining columns.
        mistaken = count * rest.prod()
        if mistaken >= 1:
            continue
        keys = _exactly(np.delete(columns, index, axis=1), rest, count)
        joined = _joined(patients, keys)
        sizes = np.bincount(patients)
        merges, by_chance = np.count_nonzero(sizes) - joined.max() - 1, mistaken * count / 2
        if by_chance < 0.1 or (mistaken < 0.05 and merges > 5 * by_chance + 3):
            patients = joined
            continue
        gaps, lone = np.isnan(columns[:, index]), sizes[patients] == 1
        adopted = _adopt(patients, keys, gaps | lone)
        # A lone row that is one slip from a patient is theirs, unless chance gives as many.
        are_slips = (adopted != patients)[lone & ~gaps].sum() > 2 * mistaken * lone.sum()
        patients = adopted if are_slips and mistaken < 0.3 else _adopt(patients, keys, gaps)
    return pd.factorize(patients)[0]


def pairs_of(patients: Integers, most: int = 20_000) -> tuple[Integers, Integers]:
    """Pair each row with the same patient's next row."""
    order = np.argsort(patients, kind="stable")
    first = np.flatnonzero(np.diff(patients[order]) == 0)
    first = first[:: len(first) // most + 1]
    return order[first], order[first + 1]


def agreement(numbers: Floats, pairs: tuple[Integers, Integers]) -> float:
    """Measure the share of the pairs of rows that have one value; NaN where no pair has two."""
    steps = numbers[pairs[0]] - numbers[pairs[1]]
    steps = steps[~np.isnan(steps)]
    return float((steps == 0).mean()) if len(steps) else np.nan


def _exactly(columns: Floats, sharing: Floats, patients: int) -> Integers:
    """A number for each combination. A row whose gaps leave too little to tell by stays alone."""
    keys = pd.factorize(row_keys(columns))[0]
    gaps = np.isnan(columns)
    unknown = gaps.any(axis=1) & (~gaps @ np.log(sharing) + np.log(patients) > np.log(0.5))
    keys[unknown] = keys.max(initial=0) + 1 + np.arange(unknown.sum())
    return pd.factorize(keys)[0]


def _sharing(columns: Floats, patients: Integers) -> Floats:
    """For each column, the chance that two patients have one value."""
    _, first, sizes = np.unique(patients, return_index=True, return_counts=True)
    # A row with a typo is a patient of its own so far, and shares all else with a true one.
    first = first[sizes > 1] if (sizes > 1).sum() >= max(10, len(sizes) / 4) else first
    counts = (pd.Series(column).value_counts().to_numpy(float) for column in columns[first].T)
    return np.array([(n @ (n - 1) + 1) / max(n.sum() * (n.sum() - 1), 1) for n in counts])


def _adopt(patients: Integers, keys: Integers, strays: np.ndarray) -> Integers:
    """Give each stray row to the patient with its key, where there is just one."""
    owners = pd.Series(patients[~strays]).groupby(keys[~strays]).agg(["min", "max"])
    sole = owners["min"][owners["min"] == owners["max"]].reindex(keys[strays]).to_numpy()
    patients = patients.copy()
    patients[strays] = np.where(np.isnan(sole), patients[strays], sole)
    return patients


def _joined(patients: Integers, keys: Integers) -> Integers:
    from scipy.sparse import coo_array, csgraph

    ends = keys + patients.max() + 1
    links = coo_array((np.ones(len(ends), bool), (patients, ends)), shape=(ends.max() + 1,) * 2)
    return csgraph.connected_components(links, directed=False)[1][patients].astype(np.intp)
