"""How many patients stand behind a dataset's rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.data.dataset import Dataset
from engine.methods.utility import class_patients


@dataclass(frozen=True)
class Headcount:
    train: int
    test: int
    classes: Sequence[float]
    """The training patients who hold each level of the target; empty without one."""


def headcount(dataset: Dataset) -> Headcount:
    schema, owners = dataset.schema, dataset.train_owners
    classes = class_patients(dataset.train, owners, schema).tolist() if schema.target else []
    return Headcount(len(np.unique(owners)), len(np.unique(dataset.test_owners)), classes)
