"""Rows that match one patient, and whether replacing them would hide or reveal that patient."""

import numpy as np

from engine.data.dataset import Dataset
from engine.data.neighbours import (
    NEAR_COPY,
    Booleans,
    Index,
    Space,
    count_patients,
    distinct,
    row_keys,
    subsample,
)
from engine.data.numeric import Floats, Integers, to_matrix
from engine.data.training_lean import Sides
from engine.errors import Refusal
from engine.protection.regions import Regions

MOST_SEARCHED_WHOLE = 20_000
FOLDS = 5
MOST_PROBES = 2000
COMMON = 0.1
"""Chance matches for each unique patient in a table of the real size: from here on, common."""
MOST_HOLES = 0.25
"""Chance matches for each unique patient that an export may lose before the losses tell."""
CLEAR_ERRORS = 3.0
EQUAL = 1e-6
LOOSE_COPY = 2 / 3
MOST_LOOSE_COPIES = 0.4
"""Beyond chance. Past this, the rows left after replacing matches are copies with more noise."""
FIRST_LOOK = 400
"""In so many rows, half that margin is at least eight standard errors."""
ANOTHER = "Choose a generator that shows no sign of copying."


class Matcher:
    """Works on the rows of `to_matrix`, for an export of `rows` rows.

    A match is a copy of a unique patient, or a near-copy unless so many rows come that near by
    chance, as in a table of two or three measurements, that their absence would show.
    """

    def __init__(self, dataset: Dataset, real: Floats, space: Space, rows: int) -> None:
        self._dataset, self._space = dataset, space
        patients = dataset.train_owners
        first, groups = distinct(real)
        points = space.place(real[first])
        self._unique = count_patients(groups, patients) == 1
        # A row amid one patient's visits matches that patient, though it is near no single visit.
        owners = np.where(self._unique, patients[first], -1 - first)
        repeated = None if dataset.patients is None else owners
        self._index = Index(points, repeated)
        self._regions = Regions(points, repeated) if len(points) > MOST_SEARCHED_WHOLE else None
        self._unique_keys = row_keys(real[first[self._unique]])

        ratio, of_unique = _held_out(points, groups, patients, repeated)
        self._chance = np.where(of_unique, ratio, 1)

        def rate(within: float) -> float:
            hits = np.mean(self._chance <= within) * len(real)
            # Among mostly repeated rows, a handful of unique ones may show no hit by luck alone.
            return float((hits + 3 * np.mean(ratio <= within)) / (self._unique.sum() + 1))

        def room(within: float) -> int | None:
            is_seen = np.sum(self._chance <= within) >= FOLDS
            return int(len(real) * MOST_HOLES / rate(within)) if is_seen else None

        self.common = rate(EQUAL) >= COMMON
        self.most_rows = len(real) + len(dataset.test) if self.common else room(EQUAL)
        """The most rows that an export may have; None for any number."""
        self._replaces_near = rate(NEAR_COPY) < COMMON and rows <= (room(NEAR_COPY) or rows)
        if self.common and len(dataset.test):
            self._chance = self.nearness(to_matrix(dataset.test, dataset.schema.used))

    def nearness(self, rows: Floats) -> Floats:
        """Divide the distance to the nearest patient by that to the next; 1 if not unique."""
        found = self._index.nearest(self._space.place(rows))
        return np.where(self._unique[found.point], found.ratio, 1)

    def near(self, rows: Floats) -> Booleans:
        if not self._replaces_near:
            return self.equal(rows)
        if self._regions is None:
            return self.nearness(rows) <= NEAR_COPY
        near = self._regions.suspects(self._space.place(rows))
        near[near] = self.nearness(rows[near]) <= NEAR_COPY
        return near

    def equal(self, rows: Floats) -> Booleans:
        return np.isin(row_keys(rows), self._unique_keys)

    def refuse_copier(self, rows: Floats) -> None:
        """Refuse a generator whose copying cannot be mended by replacing rows."""
        if not len(rows) or self._is_plainly_no_copier(rows):
            return
        nearness = self.nearness(rows)
        if self.common and (self._exceeds(nearness, NEAR_COPY, 0) or self._favours_training(rows)):
            raise Refusal(
                "This generator's rows match its training patients clearly more than chance "
                "explains. Rows of this table often match by chance too, so removing the matches "
                f"would reveal those patients. {ANOTHER}"
            )
        if self._exceeds(nearness, LOOSE_COPY, MOST_LOOSE_COPIES):
            raise Refusal(
                "Much of what this generator makes is real patients, unchanged or with a little "
                f"noise, and protection cannot mend that. {ANOTHER}"
            )

    def _is_plainly_no_copier(self, rows: Floats) -> bool:
        """Whether a first look falls so far short of the margin that all the rows would too."""
        if self.common or len(rows) <= FIRST_LOOK:
            return False
        some = rows[subsample(len(rows), FIRST_LOOK, np.random.default_rng(0))]
        excess = np.mean(self.nearness(some) <= LOOSE_COPY) - np.mean(self._chance <= LOOSE_COPY)
        return bool(excess < MOST_LOOSE_COPIES / 2)

    def _favours_training(self, rows: Floats) -> bool:
        """Sharper than comparing rates, since the matches with test rows show what chance gives."""
        if not len(self._dataset.test):
            return False
        sides = Sides(self._dataset)
        return sides.leans(sides.space.place(rows))[1].shows_copies(sides.ceiling)

    def _exceeds(self, nearness: Floats, ratio: float, margin: float) -> bool:
        """A two-sample test of the shares of rows within `ratio`."""
        made, chance = nearness <= ratio, self._chance <= ratio
        pooled = np.r_[made, chance].mean()
        error = np.sqrt(pooled * (1 - pooled) * (1 / len(made) + 1 / len(chance)))
        return bool(made.mean() - chance.mean() > max(CLEAR_ERRORS * error, margin))


def _held_out(
    points: Floats, groups: Integers, patients: Integers, owners: Integers | None
) -> tuple[Floats, Booleans]:
    """What chance gives: rows of each fifth of the patients, searched for among the others.

    Returns each row's distance ratio, and whether its nearest row is a unique patient's.
    """
    rng = np.random.default_rng(0)
    folds = rng.permutation(patients.max() + 1)[patients] % FOLDS
    ratios, unique = [], []
    for fold in np.unique(folds):
        held, rest = groups[folds == fold], folds != fold
        holders = count_patients(groups[rest], patients[rest])
        present = np.flatnonzero(holders)
        index = Index(points[present], None if owners is None else owners[present])
        found = index.nearest(points[held[subsample(len(held), MOST_PROBES // FOLDS, rng)]])
        ratios.append(found.ratio)
        unique.append(holders[present][found.point] == 1)
    return np.concatenate(ratios), np.concatenate(unique)
