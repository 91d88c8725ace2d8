"""How scores stray within a patient: by a slope of their own, slow drifts, and noise at a visit."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from engine.data.courses import Courses
from engine.data.numeric import Floats

LAGS = (1, 2, 3, 4, 6, 9, 14, 20, 30, 50, 100)
MOST_PAIRS = 20_000
MEMORIES = (0.25, 1.0)
"""How long the drifts last, as shares of the usual follow-up."""
CLEAR_ERRORS = 3.0


@dataclass(frozen=True, eq=False)
class Wander:
    """The parts that all series are mixed from. Noise comes first, and the slope last."""

    span: float
    """The usual follow-up."""

    def sizes(self, residuals: Floats, courses: Courses) -> Floats:
        """Fit each part's standard deviation to the variogram (Diggle 1988)."""
        known = np.flatnonzero(~np.isnan(residuals))
        owners, halves, apart, weights = courses.owners[known], [], [], []
        for lag in LAGS:
            pairs = np.flatnonzero(owners[lag:] == owners[:-lag])
            pairs = pairs[:: len(pairs) // MOST_PAIRS + 1]
            before, after = known[pairs], known[pairs + lag]
            halves.append(np.square(residuals[after] - residuals[before]) / 2)
            apart.append((courses.times[after] - courses.times[before]) / self.span)
            weights.append(np.full(len(pairs), lag**-0.5))
        gaps, weight = np.concatenate(apart), np.concatenate(weights)
        if not len(gaps):
            return np.eye(len(MEMORIES) + 2)[0]
        drifts = [1 - np.exp(-gaps / memory) for memory in MEMORIES]
        parts = np.column_stack([np.ones(len(gaps)), *drifts, np.square(gaps) / 2])
        return np.sqrt(nnls(parts * weight[:, None], np.concatenate(halves) * weight)[0])

    def parts(self, courses: Courses, root: Floats, rng: np.random.Generator) -> Iterator[Floats]:
        """Draw each part, rows by series. `root` is a square root of the series' correlations."""

        def shocks(rows: int) -> Floats:
            return rng.standard_normal((rows, len(root))) @ root

        yield shocks(len(courses.owners))
        waits, steps = np.diff(courses.times, prepend=0)[:, None] / self.span, courses.steps()
        for memory in MEMORIES:
            drift = shocks(len(courses.owners))
            for rows in steps:
                kept = np.exp(-waits[rows] / memory)
                drift[rows] = kept * drift[rows - 1] + np.sqrt(1 - kept**2) * drift[rows]
            yield drift
        yield shocks(len(courses.counts))[courses.owners] * courses.elapsed[:, None] / self.span


def shared_changes(residuals: Floats, courses: Courses) -> Floats:
    """Correlate the series' changes from visit to visit, with 0 where chance could explain it."""
    changes = residuals[courses.later] - residuals[courses.later - 1]
    known = (~np.isnan(changes)).astype(float)
    changes = np.nan_to_num(changes)
    squares = np.square(changes).T @ known
    scale = np.sqrt(squares * squares.T)
    found = changes.T @ changes / np.where(scale > 0, scale, np.inf)
    found[np.abs(found) * np.sqrt(known.T @ known) < CLEAR_ERRORS] = 0
    np.fill_diagonal(found, 1)
    return found


def root_of(correlations: Floats) -> Floats:
    """Give R such that RᵀR is a valid correlation matrix near this one."""
    values, vectors = np.linalg.eigh(correlations)
    root = (vectors * np.sqrt(values.clip(1e-6))).T
    return root / np.linalg.norm(root, axis=0)
