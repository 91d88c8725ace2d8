"""The classifiers that are trained on a synthetic table and tested on real rows.

A classifier is a function `predict(task: Classification, seed: int) -> Floats`, which returns a
row of class probabilities for each test row. Reading this list loads none of them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers


@dataclass(frozen=True, eq=False)
class Classification:
    """Design matrices, which may hold NaN, and the training labels.

    The labels are 0 to `classes` - 1, each of them occurs, and there are at least two.
    """

    train: Floats
    labels: Integers
    test: Floats
    classes: int
    patients: Integers | None = None
    """Where training rows are known to share patients, each row's, counted from 0."""

    @property
    def owners(self) -> Integers:
        return np.arange(len(self.train)) if self.patients is None else self.patients


@dataclass(frozen=True)
class Classifier:
    name: str
    title: str
    function: str
    """Its `predict`, as `module:name`, imported only in a worker."""
    seconds: Callable[[int, int], float]
    """A rough cost on one core, from rows and columns."""
    version: int = 1
    trains: bool = False
    """Whether it runs on the trainings' workers, away from quick tasks."""


CLASSIFIERS = {
    classifier.name: classifier
    for classifier in (
        Classifier(
            "forest",
            "Random forest",
            "engine.methods.forest:predict",
            lambda rows, columns: 0.1 + rows * columns**0.5 * 5e-5,
        ),
        Classifier(
            "xgboost",
            "XGBoost",
            "engine.methods.boosting:predict",
            lambda rows, columns: 0.02 + rows * columns * 1e-6,
        ),
        Classifier(
            "gate",
            "GATE",
            "engine.methods.gate:predict",
            lambda rows, columns: 1.5 + min(rows, 5000) * 6e-4,
            trains=True,
        ),
    )
}
