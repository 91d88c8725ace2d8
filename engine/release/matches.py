"""Rows that match one patient, and whether replacing them would hide or reveal that patient."""

import numpy as np

from engine.data.dataset import Dataset
from engine.data.matching import (
    NEAR_COPY,
    Booleans,
    Index,
    Space,
    count_patients,
    distinct,
    patients_of,
    row_keys,
    subsample,
)
from engine.data.numeric import Floats, to_matrix
from engine.errors import Refusal

FOLDS = 5
MOST_PROBES = 2000
COMMON = 0.05
"""Chance matches for each unique patient, in a table of the real size, from which they are common."""
CLEAR_ERRORS = 3.0
LOOSE_COPY = 2 / 3
MOST_LOOSE_COPIES = 0.4
"""Beyond chance. Past this, the rows left after replacing matches are copies with more noise."""
ANOTHER = "Choose a generator that shows no sign of copying."


class Matcher:
    """Works on the rows of `to_matrix`. A match is a copy or a near-copy of a unique patient."""

    def __init__(self, dataset: Dataset, real: Floats, space: Space) -> None:
        self._space = space
        patients = patients_of(dataset)
        first, groups = distinct(real)
        points = space.place(real[first])
        self._index = Index(points)
        self._unique = count_patients(groups, patients) == 1
        self._unique_keys = row_keys(real[first[self._unique]])

        # What chance gives: each fifth of the patients, held out, against the others.
        rng = np.random.default_rng(0)
        folds = rng.permutation(patients.max() + 1)[patients] % FOLDS
        ratios, unique = [], []
        for fold in np.unique(folds):
            held, rest = groups[folds == fold], folds != fold
            holders = count_patients(groups[rest], patients[rest])
            present = np.flatnonzero(holders)
            probes = held[subsample(len(held), MOST_PROBES // FOLDS, rng)]
            found = Index(points[present]).nearest(points[probes])
            ratios.append(found.ratio)
            unique.append(holders[present][found.point] == 1)
        ratio = np.concatenate(ratios)
        self._chance = np.where(np.concatenate(unique), ratio, 1)

        hits = np.mean(self._chance <= NEAR_COPY) * len(real)
        # Among mostly repeated rows, a handful of unique ones may show no hit by luck alone.
        rate = (hits + 3 * np.mean(ratio <= NEAR_COPY)) / (self._unique.sum() + 1)
        self.common = bool(rate >= COMMON)
        self.most_rows: int | None = None
        """The most rows that an export may have; None for any number."""
        if self.common:
            self.most_rows = len(real) + len(dataset.test)
            if len(dataset.test):
                self._chance = self.nearness(to_matrix(dataset.test, dataset.schema.used))
        elif np.sum(self._chance <= NEAR_COPY) >= FOLDS:
            # With more, every patient would be hit by chance, and so be marked by a hole.
            self.most_rows = int(len(real) / rate)

    def nearness(self, rows: Floats) -> Floats:
        """Each row's distance to a unique patient over that to the next real row; 1 if not nearest."""
        found = self._index.nearest(self._space.place(rows))
        return np.where(self._unique[found.point], found.ratio, 1)

    def equal(self, rows: Floats) -> Booleans:
        return np.isin(row_keys(rows), self._unique_keys)

    def refuse_copier(self, nearness: Floats) -> None:
        """Refuse a generator whose copying cannot be mended by replacing rows."""
        if self.common and self._exceeds(nearness, NEAR_COPY, 0):
            raise Refusal(
                f"{np.mean(nearness <= NEAR_COPY):.1%} of this generator's rows match a unique "
                "patient, clearly more than real rows that it never saw do. Rows of this table "
                f"often match by chance, so removing the matches would reveal them. {ANOTHER}"
            )
        if self._exceeds(nearness, LOOSE_COPY, MOST_LOOSE_COPIES):
            raise Refusal(
                "Much of what this generator makes is real patients, unchanged or with a little "
                f"noise, and protection cannot mend that. {ANOTHER}"
            )

    def _exceeds(self, nearness: Floats, ratio: float, margin: float) -> bool:
        """A two-sample test of the shares of rows within `ratio`."""
        if not len(nearness):
            return False
        made, chance = nearness <= ratio, self._chance <= ratio
        pooled = np.r_[made, chance].mean()
        error = np.sqrt(pooled * (1 - pooled) * (1 / len(made) + 1 / len(chance)))
        return bool(made.mean() - chance.mean() > max(CLEAR_ERRORS * error, margin))
