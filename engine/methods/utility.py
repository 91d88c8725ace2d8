"""Train on a table, test on real rows: each measure, with the noise of the test rows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pandas as pd

from engine.data.columns import Kind
from engine.data.dataset import Dataset, Schema
from engine.data.numeric import Floats, Integers, design_places, to_design, to_numbers, variables
from engine.data.outcome import Measure, Outcome
from engine.methods.learning import LearningTask

RESAMPLES = 200
MOST_EVENTS = 10_000
"""Beyond it, the C-index pairs every row with an even sample of the events."""
PAIRS_A_BLOCK = 4_000_000


@dataclass(frozen=True, eq=False)
class Problem:
    """A learner's task, and how its answer maps back to the outcome."""

    task: LearningTask
    taught: np.ndarray
    """The codes or numbers that the task's labels stand for."""
    outcome: Outcome

    @property
    def is_learnable(self) -> bool:
        return len(np.unique(self.taught)) > 1

    def predictions(self, answer: Floats | None) -> Floats:
        """Give every class a column, or a number its units. With no `answer`, it is constant."""
        rows = len(self.task.test)
        if not self.outcome.is_classified:
            middle = self.taught.mean() if len(self.taught) else 0.0
            return np.full((rows, 1), middle) + (
                0 if answer is None else answer * self.taught.std()
            )
        full = np.zeros((rows, len(self.outcome.classes)))
        full[:, np.unique(self.taught)] = 1.0 if answer is None else answer
        return full


def pose(dataset: Dataset, table: pd.DataFrame) -> Problem:
    """Set a learner's task. Rows without an outcome can neither train nor test it."""
    schema, outcome = dataset.schema, dataset.schema.needed_outcome()
    train, test = (_with_outcome(rows, outcome) for rows in (table, dataset.test))
    seen, unseen = (to_design(rows, schema.predictors) for rows in (train, test))
    # Learners work in float32, which is too coarse for a time of day until its origin is moved.
    for index, variable in enumerate(variables(schema.predictors)):
        if variable.column.kind is Kind.DATE:
            origin = np.nanmin(to_numbers(dataset.train[variable.column.name], variable.column))
            seen[:, index] -= origin
            unseen[:, index] -= origin
    is_linked = table is dataset.train and dataset.patients is not None
    patients = pd.factorize(dataset.train_owners[outcome.is_known(table)])[0] if is_linked else None
    taught = outcome.taught(train)
    present, labels = np.unique(taught, return_inverse=True)
    if not outcome.is_classified and len(present) > 1:
        labels = (taught - taught.mean()) / taught.std()
    classes = len(present) * outcome.is_classified
    return Problem(LearningTask(seen, labels, unseen, classes, patients), taught, outcome)


def _with_outcome(rows: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    known = outcome.is_known(rows)
    return rows if known.all() else rows[known]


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


def r2(truth: Floats, predicted: Floats, _: int | None, weights: np.ndarray) -> Floats:
    """Compute the share of the variance that is explained, for each row of `weights`."""
    centred = truth - truth.mean()
    total = weights @ centred**2 - (weights @ centred) ** 2 / weights.sum(axis=1)
    return 1 - weights @ (truth - predicted[:, 0]) ** 2 / np.where(total > 0, total, np.nan)


def c_index(truth: Floats, risks: Floats, _: int | None, weights: np.ndarray) -> Floats:
    """Compute Harrell's C: how often the sooner of two events has the higher risk.

    Equal risks count half, and a row that is censored at an event's time outlasts it. Rows of
    `weights` other than all ones are taken to first order, which spares forming the pairs anew.
    """
    (times, events), risk = truth.T, risks[:, 0]
    ends = 2 * np.unique(times, return_inverse=True)[1] + (events == 0)
    happened = np.flatnonzero(events)
    happened = happened[:: len(happened) // MOST_EVENTS + 1]
    counts = np.zeros((2, len(times)))
    for block in np.array_split(happened, len(happened) * len(times) // PAIRS_A_BLOCK + 1):
        later = ends[block, None] < ends
        higher, equal = later & (risk[block, None] > risk), later & (risk[block, None] == risk)
        for axis, rows in ((0, slice(None)), (1, block)):
            counts[0, rows] += higher.sum(axis) + equal.sum(axis) / 2
            counts[1, rows] += later.sum(axis)
    right, pairs = counts @ weights.T - counts.sum(axis=1, keepdims=True) / 2
    return right / np.where(pairs > 0, pairs, np.nan)


def _classes(probabilities: Floats, positive: int | None) -> Integers:
    return np.arange(probabilities.shape[1]) if positive is None else np.array([positive])


def _mean_of_defined(numerators: Floats, denominators: Floats) -> Floats:
    defined = denominators > 0
    ratios = numerators.astype(float) / np.where(defined, denominators, 1)
    return ratios.sum(axis=1) / np.where(defined.any(axis=1), defined.sum(axis=1), np.nan)


MEASURES: dict[Measure, Callable[..., Floats]] = {
    Measure.F1: f1,
    Measure.AUC: auc,
    Measure.R2: r2,
    Measure.C_INDEX: c_index,
}
