"""What a classifier is given.

A classifier is a function `predict(task: LearningTask, seed: int) -> Floats`, which returns a
row for each test row: the probability of each class, or the one number that is predicted.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers

MOST_PMSE_ROWS = 20_000
"""Of each table. Beyond it a random subsample is scored."""


@dataclass(frozen=True, eq=False)
class LearningTask:
    """Design matrices, which may hold NaN, and the training labels.

    The labels are 0 to `classes` - 1, each of them occurs, and there are at least two. Where
    `classes` is 0 they are numbers, in standard units.
    """

    train: Floats
    labels: np.ndarray
    test: Floats
    classes: int
    patients: Integers | None = None
    """Where training rows are known to share patients, each row's, counted from 0."""

    @property
    def owners(self) -> Integers:
        return np.arange(len(self.train)) if self.patients is None else self.patients
