"""A line for each patient about a common one, by steps of EM (Laird and Ware 1982).

One step takes a few array operations, so a generator can take thousands. The figures that users
read come from `methods/mixed_model.py`.
"""

from dataclasses import dataclass

import numpy as np

from engine.data.courses import Courses
from engine.data.numeric import Floats

MOST_STEPS = 40
SETTLED = 0.003
LEAST_NOISE = 1e-6
"""Of the variance between patients."""


@dataclass(frozen=True, eq=False)
class Sums:
    """All that the model reads of each patient."""

    times: Floats
    """ZᵀZ, where Z has a column of ones and one of times."""
    values: Floats
    """Zᵀy."""
    squares: float
    groups: Floats
    """A 1, then what may shift the patient's line."""

    @classmethod
    def of(cls, values: Floats, times: Floats, courses: Courses, arms: Floats) -> "Sums":
        known = ~np.isnan(values)
        y, t = np.where(known, values, 0), np.where(known, times, 0)
        n, st, stt, sy, sty = (courses.total(one) for one in (known, t, t * t, y, t * y))
        squared = np.stack([n, st, st, stt], axis=1).reshape(-1, 2, 2)
        groups = np.column_stack([np.ones(len(n)), arms])
        return cls(squared[n > 0], np.column_stack([sy, sty])[n > 0], float(y @ y), groups[n > 0])


@dataclass(frozen=True, eq=False)
class RandomLines:
    slopes: Floats
    """The common one, then each arm's shift of it."""
    errors: Floats
    between: Floats
    """The covariance of the patients' intercepts and slopes."""
    noise: float
    """The variance about their lines."""

    @classmethod
    def fit(cls, sums: Sums) -> "RandomLines":
        rows = sums.times[:, 0, 0].sum()
        spread = (sums.squares / rows - (sums.values[:, 0].sum() / rows) ** 2) or 1.0
        model = cls(np.empty(0), np.empty(0), np.eye(2) * abs(spread) / 2, abs(spread) / 4)
        for _ in range(MOST_STEPS):
            model, last = model.step(sums), model
            if np.allclose(model.spreads, last.spreads, rtol=SETTLED, atol=0):
                break
        return model

    @property
    def spreads(self) -> Floats:
        """Give the standard deviations of the intercepts, of the slopes, and about the lines."""
        return np.sqrt(np.r_[self.between.diagonal(), self.noise].clip(0))

    @property
    def fanning(self) -> float:
        """Give the correlation of the intercepts and the slopes."""
        return float(self.between[0, 1] / (self.spreads[:2].prod() or 1))

    def step(self, sums: Sums) -> "RandomLines":
        """Move toward the best model of these sums. At the best one, a step changes nothing."""
        zz, zy, x = sums.times, sums.values[:, :, None], sums.groups
        shrink = np.linalg.inv(self.noise * np.eye(2) + self.between @ zz) @ self.between
        rest = (np.eye(2) - zz @ shrink) / self.noise
        size = 2 * x.shape[1]
        information = np.einsum("pa,pb,pij->aibj", x, x, rest @ zz).reshape(size, size)
        covariance = np.linalg.pinv(information)
        fixed = (covariance @ (x.T @ (rest @ zy)[:, :, 0]).ravel()).reshape(-1, 2)
        common = (x @ fixed)[:, :, None]
        own = shrink @ (zy - zz @ common)
        between = (own @ own.mT + self.noise * shrink).mean(axis=0)
        lines = common + own
        squares = sums.squares + np.sum(lines * (zz @ lines - 2 * zy))
        noise = (squares + self.noise * np.sum(shrink * zz)) / zz[:, 0, 0].sum()
        errors = np.sqrt(covariance.diagonal()[1::2].clip(0))
        return RandomLines(fixed[:, 1], errors, between, max(noise, LEAST_NOISE * between.trace()))
