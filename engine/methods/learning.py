"""What a classifier is given.

A classifier is a function `predict(task: Classification, seed: int) -> Floats`, which returns a
row of class probabilities for each test row.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.numeric import Floats, Integers

MOST_PMSE_ROWS = 20_000
"""Of each table. Beyond it a random subsample is scored."""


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
