"""Pearson correlations on pairwise complete rows, kept as sums so that a few rows can change."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from engine.data.columns import FEWEST_PATIENTS
from engine.data.neighbours import Booleans
from engine.data.numeric import Floats
from engine.generators.matched.margins import MOST_LEVELS, Margin

Powers = NDArray[np.float32]
"""Variables × 3 × rows: 1, z and z² of each standardised value, and 0 for all three in a gap."""

LEAST_VARIANCE = 1e-4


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
    def of(cls, margin: Margin) -> "Variables":
        real = margin.levels != margin.field.gap_code
        values, counts = margin.levels[real], margin.counts[real]
        if counts.sum() - counts.max(initial=0) < FEWEST_PATIENTS:
            return cls(margin, np.empty(0), np.empty(0), np.empty(0))
        if margin.is_nominal:
            levels = margin.commonest(MOST_LEVELS)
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
    rows = own.shape[2]
    sums = own.reshape(-1, rows) @ others.reshape(-1, rows).T
    return sums.reshape(len(own), 3, len(others), 3).transpose(1, 3, 0, 2).astype(float)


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

    def effects(self, old: Powers, new: Powers, others: Powers) -> Floats:
        """Estimate each row's first-order effect on each correlation: own × others × rows.

        A row's influence on r is (xy − r(x² + y²)/2)/n, with x and y standardised in the pair.
        """

        def single(matrix: Floats) -> Powers:
            return matrix.astype(np.float32)[:, :, None]

        y = (others[:, 1] - single(self._other_mean)) * single(self._other_scale)
        half = single(self.correlations / 2)

        def influence(own: Powers) -> Powers:
            x = (own[:, 1, None] - single(self._own_mean)) * single(self._own_scale)
            return (x * y - half * (x * x + y * y)) * own[:, 0, None]

        return (influence(new) - influence(old)) * others[:, 0] / single(np.maximum(self.counts, 1))
