"""Pearson correlations on pairwise complete rows, kept as sums so that a few rows can change."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats, Integers, levels_each
from engine.generators.matched.margins import MOST_LEVELS, Margin

Powers = NDArray[np.float32]
"""Variables × 3 × rows: 1, z and z² of each standardised value, and 0 for all three in a gap."""

LEAST_VARIANCE = 1e-4
MOST_VARIABLES = 500
FEWEST_LEVELS = 4


@dataclass(frozen=True)
class Variables:
    """A field as the correlation matrix has it: itself, or an indicator for each nominal level.

    Whatever sets fewer than `FEWEST_PATIENTS` rows apart is left out, because its correlations
    would spell out those patients' other values.
    """

    margin: Margin
    levels: Floats | None
    means: Floats
    spreads: Floats

    @classmethod
    def of_all(cls, margins: Iterable[Margin]) -> list["Variables"]:
        """Share out a table's variables. A few redrawn rows cannot mend many thousands of pairs."""
        margins = list(margins)
        nominal = [min(len(one.levels), MOST_LEVELS) for one in margins if one.is_nominal]
        most = levels_each(nominal, MOST_VARIABLES - len(margins) + len(nominal), FEWEST_LEVELS)
        return [cls.of(margin, most) for margin in margins]

    @classmethod
    def of(cls, margin: Margin, most_levels: int) -> "Variables":
        real = margin.levels != margin.field.gap_code
        values, counts = margin.levels[real], margin.counts[real]
        if counts.sum() - counts.max(initial=0) < FEWEST_PATIENTS:
            return cls(margin, np.empty(0), np.empty(0), np.empty(0))
        if margin.is_nominal:
            levels = margin.commonest(most_levels)
            levels = levels[levels != margin.field.gap_code]
            shares = margin.counts[levels.astype(int)] / counts.sum()
            return cls(margin, levels, shares, np.sqrt(shares * (1 - shares)))
        mean = np.average(values, weights=counts)
        spread = np.sqrt(np.average((values - mean) ** 2, weights=counts))
        return cls(margin, None, np.array([mean]), np.array([spread]))

    def __len__(self) -> int:
        return len(self.means)

    def powers(self, values: Floats, present: Booleans) -> Powers:
        if self.margin.field.gap_code is not None:
            present = values != self.margin.field.gap_code
        raw = values if self.levels is None else values == self.levels[:, None]
        powers = np.empty((len(self), 3, len(values)), dtype=np.float32)
        powers[:, 0] = present
        powers[:, 1] = (raw - self.means[:, None]) / self.spreads[:, None] * present
        powers[:, 2] = powers[:, 1] ** 2
        return powers


def cross_sums(own: Powers, others: Powers) -> Floats:
    """Sum xᵃyᵇ for own variable i and other variable j, as entry [a, b, i, j]."""
    sums = own.reshape(-1, own.shape[2]) @ others.transpose(1, 2, 0)
    return sums.reshape(3, len(own), 3, len(others)).transpose(2, 0, 1, 3).astype(float, order="C")


class Pairs:
    """The moments of each pair of variables, from their `cross_sums`."""

    def __init__(self, sums: Floats) -> None:
        self.counts = sums[0, 0]
        means = sums / np.maximum(self.counts, 1)
        self._own_mean, self._other_mean = means[1, 0], means[0, 1]
        variances = np.array([means[2, 0] - means[1, 0] ** 2, means[0, 2] - means[0, 1] ** 2])
        self.varies = variances.min(axis=0) > LEAST_VARIANCE
        self._own_scale, self._other_scale = np.where(self.varies, variances, np.inf) ** -0.5
        covariances = means[1, 1] - means[1, 0] * means[0, 1]
        self.correlations = covariances * self._own_scale * self._other_scale
        self._fourth = means[2, 2] * (self._own_scale * self._other_scale) ** 2

    def variances(self, rows_a_patient: float) -> Floats:
        """Estimate each correlation's sampling variance: large where a few rows carry it."""
        squares = self.correlations**2
        tails = np.maximum(self._fourth / (1 + 2 * squares), 1)
        return tails * (1 - squares) ** 2 * rows_a_patient / np.maximum(self.counts, 1)

    def slopes(self, aimed: Booleans) -> Powers:
        """Give the weight of xᵃyᵇ in a row's influence on each r, as entry [i, a, b, j].

        That influence is (xy − r(x² + y²)/2)/n, with x and y standardised in the pair.
        """
        x, y, share = self._own_mean, self._other_mean, aimed / np.maximum(self.counts, 1)
        both, half = share * self._own_scale * self._other_scale, share * self.correlations / 2
        own, other = half * self._own_scale**2, half * self._other_scale**2
        slopes = np.zeros((len(x), 3, 3, x.shape[1]), dtype=np.float32)
        slopes[:, 0, 0] = both * x * y - own * x * x - other * y * y
        slopes[:, 1, 0], slopes[:, 0, 1] = 2 * own * x - both * y, 2 * other * y - both * x
        slopes[:, 2, 0], slopes[:, 1, 1], slopes[:, 0, 2] = -own, both, -other
        return slopes


def effects_of(change: Powers, others: Powers, rows: Integers, slopes: Powers) -> Powers:
    """Estimate what a change of powers in each of `rows` does to each r: rows × own × others."""
    effects = np.zeros((len(rows), len(change), len(others)), dtype=np.float32)
    # A redraw moves two of a nominal field's indicators, and leaves the rest.
    for own, (moved, slope) in enumerate(zip(change, slopes, strict=True)):
        some = np.flatnonzero(moved.any(axis=0)) if len(change) > 1 else slice(None)
        steps = moved[:, some].T
        # The others' squares count only where a value turns into a gap, or back.
        for degree in range(3 if steps[:, 0].any() else 2):
            term = steps @ slope[:, degree]
            term *= others[:, degree].T[rows[some]]
            effects[some, own] += term
    return effects
