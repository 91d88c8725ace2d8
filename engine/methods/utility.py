"""Train on a table, test on real rows: F1 and AUC, with the noise of the test rows."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.columns import Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, Integers, design_places, to_design, to_numbers, variables
from engine.data.outcome import Measure
from engine.methods.learning import Classification

RESAMPLES = 200


@dataclass(frozen=True, eq=False)
class Problem:
    """A classifier's task, and how its answer maps back to the target's levels."""

    task: Classification
    present: Integers
    """The codes of the levels that the training table has; the task's labels index them."""
    levels: int

    def probabilities(self, answer: Floats | None) -> Floats:
        """Give every level a column. A table of one class needs no `answer`: it predicts that."""
        full = np.zeros((len(self.task.test), self.levels))
        full[:, self.present] = 1.0 if answer is None else answer
        return full


def pose(dataset: Dataset, table: pd.DataFrame) -> Problem:
    """Set a classifier's task. Rows without an outcome can neither train nor test it."""
    schema, outcome = dataset.schema, dataset.schema.needed_outcome()
    train, test = (rows[outcome.is_known(rows)] for rows in (table, dataset.test))
    present, labels = np.unique(outcome.truth(train), return_inverse=True)
    seen, unseen = (to_design(rows, schema.predictors) for rows in (train, test))
    # Classifiers work in float32, which is too coarse for a time of day until its origin is moved.
    for index, variable in enumerate(variables(schema.predictors)):
        if variable.column.kind is Kind.DATE:
            origin = np.nanmin(to_numbers(dataset.train[variable.column.name], variable.column))
            seen[:, index] -= origin
            unseen[:, index] -= origin
    is_linked = table is dataset.train and dataset.patients is not None
    patients = pd.factorize(dataset.train_owners[outcome.is_known(table)])[0] if is_linked else None
    task = Classification(seen, labels, unseen, len(present), patients)
    return Problem(task, present, len(outcome.classes))


def predictor_groups(schema: Schema) -> list[slice]:
    """Find each predictor's columns in a task's design matrices."""
    return design_places(schema.predictors)


@lru_cache(maxsize=1)
def resampling_weights(dataset: Dataset) -> np.ndarray:
    """Weigh each test row that has an outcome: once, then as in each bootstrap resample.

    Patients are drawn whole, and alike for every table scored, so the resamples are paired.
    """
    known = dataset.schema.needed_outcome().is_known(dataset.test)
    owners = pd.factorize(dataset.test_owners[known])[0]
    rng, patients = np.random.default_rng(0), owners.max() + 1
    weights = np.ones((RESAMPLES + 1, len(owners)), dtype=np.float32)
    for resample in weights[1:]:
        resample[:] = np.bincount(rng.integers(patients, size=patients), minlength=patients)[owners]
    return weights


def f1(truth: Integers, probabilities: Floats, positive: int | None, weights: np.ndarray) -> Floats:
    """Compute 2TP / (2TP + FP + FN) for each row of `weights`; macro if `positive` is None."""
    classes = _classes(probabilities, positive)
    actual, predicted = truth[:, None] == classes, probabilities.argmax(axis=1)[:, None] == classes
    hits, claims = weights @ (actual & predicted), weights @ actual + weights @ predicted
    return _mean_of_defined(2.0 * hits, claims)


def auc(
    truth: Integers, probabilities: Floats, positive: int | None, weights: np.ndarray
) -> Floats:
    """Compute the chance that a row of the class outranks one outside it, ties counting half.

    One value for each row of `weights`; each class against the rest, averaged, if `positive` is
    None. NaN where the rows hold only one class.
    """
    wins, pairs = [], []
    for code in _classes(probabilities, positive):
        inside = truth == code
        order = np.flatnonzero(~inside)[probabilities[~inside, code].argsort()]
        outside, own = probabilities[order, code], probabilities[inside, code]
        below = np.zeros((len(weights), len(order) + 1), dtype=np.float32)
        np.cumsum(weights.take(order, axis=1), axis=1, out=below[:, 1:])
        beaten = sum(below.take(outside.searchsorted(own, s), axis=1) for s in ("left", "right"))
        counts = weights.compress(inside, axis=1)
        wins.append((counts * beaten).sum(axis=1, dtype=float) / 2)
        pairs.append(counts.sum(axis=1, dtype=float) * below[:, -1])
    return _mean_of_defined(np.transpose(wins), np.transpose(pairs))


def _classes(probabilities: Floats, positive: int | None) -> Integers:
    return np.arange(probabilities.shape[1]) if positive is None else np.array([positive])


def _mean_of_defined(numerators: Floats, denominators: Floats) -> Floats:
    defined = denominators > 0
    ratios = numerators.astype(float) / np.where(defined, denominators, 1)
    return ratios.sum(axis=1) / np.where(defined.any(axis=1), defined.sum(axis=1), np.nan)


MEASURES = {Measure.F1: f1, Measure.AUC: auc}
