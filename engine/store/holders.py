"""The other runs that hold rows of a run's real table, found by the rows themselves.

Names cannot tell: a sweep or an export has its own, a file may be renamed, and two files may
share one. Nor can keys, which change with the seed, the target and every choice about a column.
"""

import numpy as np
import pandas as pd

from engine.data.dataset import Dataset, Schema
from engine.data.neighbours import Keys, count_patients
from engine.store import files, runs
from engine.store.database import Store

ERRORS = 4
FEWEST_SHARED = 3
"""Distinct rows beyond chance."""


def other_holders(store: Store, run: str) -> set[str]:
    """Find them among its owner's runs. Simulated and public tables have none."""
    sources = runs.study_of(store, run).datasets
    if all(source.is_built_in for source in sources):
        return set()
    rows = store.query(
        """SELECT run, dataset, schema FROM points JOIN runs ON id = run
        WHERE owner IS (SELECT owner FROM runs WHERE id = ?)""",
        run,
    )
    held = [(id_, key, Schema.model_validate_json(schema)) for id_, key, schema in rows]
    schemas = {key: schema for _, key, schema in held if not schema.true_predictors}
    ours = {key for id_, key, _ in held if id_ == run} & schemas.keys()
    shared = {
        key
        for key in schemas
        if key in ours or any(_overlap(store, schemas, one, key) for one in ours)
    }
    return {id_ for id_, key, _ in held if key in shared} - {run}


def _overlap(store: Store, schemas: dict[str, Schema], *keys: str) -> bool:
    """Whether two datasets have more rows in common than other patients' rows would give."""
    one, other = (schemas[key] for key in keys)
    # A sweep adds to its table's name.
    is_namesake = one.name.startswith(other.name) or other.name.startswith(one.name)
    if not (columns := _comparable(one, other)):
        return False
    try:
        tables = [_rows(files.read_dataset(store, key), columns) for key in keys]
    except files.Damaged:
        return is_namesake
    (fewer, _), (more, owners) = sorted(tables, key=lambda table: len(table[0]))
    groups = pd.factorize(more)[0]
    # How often a patient's row is also another's is how often a stranger's would be.
    chance = (count_patients(groups, owners)[groups] > 1).mean()
    found, distinct = np.isin(fewer, more).mean(), len(np.unique(fewer))
    error = np.sqrt(chance * (1 - chance) * (1 / distinct + 2 / len(np.unique(owners))))
    is_beyond_chance = found - chance >= ERRORS * error + FEWEST_SHARED / distinct
    # Rows of a few categories match anyone's, and then only the name is left to go by.
    return bool(is_beyond_chance or (is_namesake and found >= max(chance - ERRORS * error, 0.5)))


def _comparable(one: Schema, other: Schema) -> list[str]:
    """The columns that both hold in one form. A target may have been cut, or given noise."""
    forms = ({(column.name, column.is_category) for column in s.used} for s in (one, other))
    return sorted({name for name, _ in set.intersection(*forms)} - {one.target, other.target})


def _rows(dataset: Dataset, columns: list[str]) -> tuple[Keys, np.ndarray]:
    """A hash of each training and test row, by labels and not by codes, and its patient."""
    table = pd.concat([dataset.train[columns], dataset.test[columns]])
    owners = np.r_[dataset.train_owners, len(dataset.train) + dataset.test_owners]
    return pd.util.hash_pandas_object(table, index=False).to_numpy(), owners
