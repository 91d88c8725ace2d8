"""How many patients stand behind a dataset's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset


@dataclass(frozen=True)
class Headcount:
    train: int
    test: int
    classes: Sequence[float]
    """The training patients who hold each level of the target; empty without one."""


def headcount(dataset: Dataset) -> Headcount:
    outcome, owners = dataset.schema.outcome, dataset.train_owners
    classes = outcome.holders(dataset.train, owners).tolist() if outcome and outcome.classes else []
    return Headcount(len(np.unique(owners)), len(np.unique(dataset.test_owners)), classes)
