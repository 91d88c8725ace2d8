"""How many rows of each class an export gets."""

from collections.abc import Mapping

import numpy as np

from engine.data.columns import FEWEST_PATIENTS
from engine.data.dataset import Dataset
from engine.data.neighbours import count_patients
from engine.data.numeric import Floats, Integers, to_matrix
from engine.errors import Refusal


class Classes:
    """The target's levels by code. One more code stands for a gap, or for having no target."""

    def __init__(self, dataset: Dataset) -> None:
        self._outcome, self._columns = dataset.schema.outcome, dataset.schema.used
        self.labels = self._outcome.classes if self._outcome else ()
        real = self.of(to_matrix(dataset.train, self._columns))
        self.real_shares = self.count(real) / len(real)
        holders = count_patients(real, dataset.train_owners, len(self.labels) + 1)
        self.allowed = holders >= FEWEST_PATIENTS
        """A class of fewer patients never leaves: its rows would describe those very people."""

    def of(self, rows: Floats) -> Integers:
        """Give the class of each row of `to_matrix`."""
        if self._outcome is None or not self.labels:
            return np.zeros(len(rows), dtype=int)
        strata = self._outcome.strata(rows[:, self._columns.index(self._outcome.column)])
        return np.nan_to_num(strata, nan=len(self.labels)).astype(int)

    def count(self, classes: Integers) -> Integers:
        return np.bincount(classes, minlength=len(self.labels) + 1)

    def shares(self, asked: Mapping[str, float]) -> Floats:
        """Give the user's shares by code, checked and adding up to 1."""
        if not self.labels:
            raise Refusal("class_shares needs a target. Choose one, or leave the shares out.")
        for label in sorted(asked.keys() - set(self.labels)):
            raise Refusal(f"class_shares may name {', '.join(self.labels)}, not {label!r}.")
        shares = np.array([*(asked.get(label, 0.0) for label in self.labels), 0.0])
        if not shares.any():
            raise Refusal("class_shares must give some class a share above 0; all were 0.")
        for code in np.flatnonzero((shares > 0) & ~self.allowed):
            raise Refusal(
                f"Fewer than {FEWEST_PATIENTS} patients have the class {self.labels[code]!r}, so "
                "its rows would describe them. Give it a share of 0."
            )
        return shares / shares.sum()


def apportion(weights: Floats | Integers, rows: int) -> Integers:
    """Give whole numbers that add up to `rows`, by largest remainders."""
    exact = weights * rows / weights.sum()
    whole = np.floor(exact).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: rows - whole.sum()]] += 1
    return whole


def within(classes: Integers, quotas: Integers) -> Integers:
    """Find the first rows of each class, up to its quota, in their order."""
    return np.sort(
        np.concatenate([np.flatnonzero(classes == c)[: max(q, 0)] for c, q in enumerate(quotas)])
    )
