"""How well an outsider tells the training patients from others, given a synthetic table.

Tracing follows Homer et al. (2008) and Dwork et al. (2015): a table that was fitted to a patient
leans toward that patient, in each statistic by too little to see, but in many at once.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import numpy as np
from scipy.special import ndtri

from engine.data.dataset import Dataset
from engine.data.neighbours import Index, Space, distinct, subsample
from engine.data.numeric import Floats, Integers, to_matrix
from engine.methods.features import Features

MOST_CANDIDATE_ROWS = 5000
"""Of each side."""
MOST_NEAREST_ROWS = 1000
MOST_ROWS = 50_000
MOST_AXES = 300
MANY_FEATURES = 1000
RIDGE = 0.05
FOLDS = 20
NORMAL_STEPS = ndtri((np.arange(15) + 0.5) / 15)


class Attack(StrEnum):
    """By what gives a patient away."""

    NEAREST = "the nearest synthetic row"
    CORRELATIONS = "its means and correlations"
    MARGINS = "its columns' distributions"


@dataclass(frozen=True)
class Guess:
    auc: float
    """The chance that a training patient looks more like a member than another patient does."""
    error: float


@dataclass(frozen=True, eq=False)
class Side:
    """Whole patients of the training or the test rows, numbered from 0 in random order."""

    rows: Floats
    owners: Integers

    @classmethod
    def of(cls, rows: Floats, owners: Integers, rng: np.random.Generator) -> "Side":
        numbers = np.unique(owners, return_inverse=True)[1]
        return cls(rows, rng.permutation(numbers.max() + 1)[numbers])

    def first(self, most_rows: int) -> "Side":
        """Keep the first patients, up to about so many rows."""
        last = np.searchsorted(np.bincount(self.owners).cumsum(), most_rows)
        return Side(self.rows[self.owners <= last], self.owners[self.owners <= last])

    def by_patient(self, scores: Floats) -> Floats:
        return np.bincount(self.owners, scores) / np.bincount(self.owners)


class Candidates:
    """A dataset's patients, ready to be looked for in any number of synthetic tables."""

    def __init__(self, dataset: Dataset) -> None:
        columns, rng = dataset.schema.used, np.random.default_rng(0)
        self.members, self.others = self._sides = [
            Side.of(to_matrix(table, columns), owners, rng).first(MOST_CANDIDATE_ROWS)
            for table, owners in (
                (dataset.train, dataset.train_owners),
                (dataset.test, dataset.test_owners),
            )
        ]
        # Everything is scaled on both sides together, so that the scale favours neither.
        real = np.vstack([side.rows for side in self._sides])
        self.features, self._space = Features(columns, real), Space(columns, real)
        firsts = (side.first(MOST_NEAREST_ROWS) for side in self._sides)
        self._placed = [(side, self._space.place(side.rows)) for side in firsts]
        self._tracers = {
            Attack.CORRELATIONS: _Tracer(self.features.scores, self._sides, squares=True),
            Attack.MARGINS: _Tracer(self.features.steps, self._sides, squares=False),
        }

    def guesses(self, made: Floats, rng: np.random.Generator) -> dict[Attack, Guess]:
        """Try each attack on the synthetic rows of `to_matrix`."""
        index = Index(self._space.place(made[distinct(made)[0]]))
        nearness = (
            side.by_patient(-index.nearest(points).distance) for side, points in self._placed
        )
        some = made[subsample(len(made), MOST_ROWS, rng)]
        traced = {attack: tracer.guess(some) for attack, tracer in self._tracers.items()}
        return {Attack.NEAREST: guess_of(*nearness), **traced}


def guess_of(higher: Floats, lower: Floats) -> Guess:
    """Compute the Mann–Whitney AUC, and its standard error where the true value is 0.5."""
    # Rounded so that float noise does not order equal scores.
    higher, lower = np.sort(higher.round(12)), np.sort(lower.round(12))
    wins = lower.searchsorted(higher, "left").sum() + lower.searchsorted(higher, "right").sum()
    pairs = len(higher) * len(lower)
    return Guess(int(wins) / (2 * pairs), math.sqrt((len(higher) + len(lower) + 1) / (12 * pairs)))


def _principal_axes(standard: Floats) -> tuple[Floats, Floats]:
    """Variances in ascending order, and their axes. A very wide table's come from its rows."""
    rows, width = standard.shape
    if width <= max(rows, MANY_FEATURES):
        return np.linalg.eigh(standard.T @ standard / rows)
    values, scores = np.linalg.eigh(standard @ standard.T / rows)
    kept = np.flatnonzero(values > 1e-9 * values[-1])[-MOST_AXES:]
    return values[kept], standard.T @ scores[:, kept] / np.sqrt(rows * values[kept])


class _Tracer:
    """Scores a patient by how much more a table resembles them than the population does.

    Rows become directions in whitened space, and two rows resemble each other by their cosine
    or, for second moments, its square. The other real patients stand for the population.
    """

    def __init__(
        self, encode: Callable[[Floats], list[Floats]], sides: list[Side], *, squares: bool
    ) -> None:
        self._encode, self._sides, self._squares = encode, sides, squares
        real = np.hstack(encode(np.vstack([side.rows for side in sides])))
        spread = np.where(np.ptp(real, axis=0) > 0, real.std(axis=0), np.inf)
        self._centre = real.mean(axis=0)
        standard = (real - self._centre) / spread
        values, axes = _principal_axes(standard)
        # Few rows give the thinnest axes by chance, which an outsider's own sample would not.
        ridge = RIDGE + len(spread) / len(real)
        self._axes = (axes / np.sqrt(values + ridge))[:, -MOST_AXES:] / spread[:, None]
        self._points = [self._directions(side.rows) for side in sides]
        # For each side's patients, their resemblance to the training and to the test patients.
        self._usual = np.hstack([self._to_other_folds(side) for side in range(len(sides))])
        self._training_share = len(sides[0].rows) / len(real)

    def guess(self, made: Floats) -> Guess:
        blocks = np.array_split(made, -(-len(made) // MOST_CANDIDATE_ROWS))
        moment = np.sum([self._sum(self._directions(b)) for b in blocks], axis=0) / len(made)
        resemblances = [
            side.by_patient(self._resemblance(points, moment))
            for side, points in zip(self._sides, self._points, strict=True)
        ]
        is_member = np.repeat([True, False], list(map(len, resemblances)))
        to_table, (to_train, to_test) = np.concatenate(resemblances), self._usual
        share = self._training_share
        scores = to_table - share * to_train - (1 - share) * to_test

        def within(values: Floats) -> Floats:
            return values - np.where(is_member, values[is_member].mean(), values[~is_member].mean())

        # Our population shares the training rows' chance errors, which cancels them in the table.
        # An outsider's does not. The two sides' difference shows how much noise that leaves them.
        beyond, split = within(to_table - to_train), within(to_train - to_test)
        theirs = beyond**2 + 2 * beyond * split + (1 - share) * split**2
        noise = NORMAL_STEPS * np.sqrt(np.mean(theirs - within(scores) ** 2).clip(0))
        sides = scores[is_member], scores[~is_member]
        noisy = guess_of(*(np.add.outer(side, noise).ravel() for side in sides))
        return Guess(noisy.auc, guess_of(*sides).error)

    def _directions(self, rows: Floats) -> Floats:
        # With a column of ones, the second moments hold the means too.
        points = np.ones((self._axes.shape[1] + 1, len(rows)))
        encoded = np.vstack([block.T for block in self._encode(rows)])
        encoded -= self._centre[:, None]
        np.matmul(self._axes.T, encoded, out=points[:-1])
        points /= np.sqrt(np.einsum("ij,ij->j", points, points))
        return points.T

    def _sum(self, points: Floats) -> Floats:
        return points.T @ points if self._squares else points.sum(axis=0)

    def _resemblance(self, points: Floats, moment: Floats) -> Floats:
        if self._squares:
            return np.einsum("ij,ij->i", points @ moment, points)
        return points[:, :-1] @ moment[:-1]

    def _to_other_folds(self, asked: int) -> Floats:
        """Leave a patient's own fold out of both sides, or their own rows would count."""
        own, points = self._sides[asked], self._points[asked]
        found = np.zeros((len(self._sides), len(points)))
        for row, side, theirs in zip(found, self._sides, self._points, strict=True):
            whole = self._sum(theirs)
            for fold in range(FOLDS):
                mine, left_out = own.owners % FOLDS == fold, side.owners % FOLDS == fold
                moment = (whole - self._sum(theirs[left_out])) / max((~left_out).sum(), 1)
                row[mine] = self._resemblance(points[mine], moment)
        return np.array([own.by_patient(row) for row in found])
