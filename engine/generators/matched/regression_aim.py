"""The real rows' logistic regression of a binary target, as a second aim for its calibration.

Where the predictors nearly decide the target, only the few rows near the boundary can be redrawn.
Making them alone answer for the chance part of every correlation would tilt the boundary, and with
it the odds ratios that a reader computes. So the aim lies between the two.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from engine.data.numeric import Floats
from engine.generators.matched.correlations import Pairs, Powers, Variables, cross_sums

INVERSE_PENALTY = 1000.0
FEWEST_EVENTS_A_WEIGHT = 10
# The aim moves halfway, but by no more than this share of the correlations' sampling noise.
FURTHEST = 0.2


@dataclass(frozen=True)
class RegressionAim:
    weights: Floats
    intercept: float

    @classmethod
    def fit(cls, powers: Powers) -> "RegressionAim | None":
        """Regress the last variable on the rest. None if there are gaps, or too few events."""
        earlier, response = powers[:-1], powers[-1, 1] > 0
        events = min(response.sum(), (~response).sum())
        if not 0 < FEWEST_EVENTS_A_WEIGHT * len(earlier) <= events or not powers[:, 0].all():
            return None
        with warnings.catch_warnings(action="ignore"):
            # Separable classes stop it from converging, but leave its probabilities right.
            model = LogisticRegression(C=INVERSE_PENALTY, solver="newton-cholesky", tol=1e-6)
            model.fit(earlier[:, 1].T.astype(float), response)
        return cls(model.coef_[0], model.intercept_[0])

    def aim(self, real: Floats, variables: Variables, earlier: Powers) -> Floats:
        """Move the `real` correlations toward those at which these rows give the real weights."""
        chances = expit(self.weights @ earlier[:, 1] + self.intercept).astype(np.float32)
        ends = variables.powers(np.array([0.0, 1.0]), np.ones(2, dtype=bool))
        expected = ends @ np.array([1 - chances, chances])
        shift = Pairs(cross_sums(expected, earlier)).correlations - real
        noise = np.linalg.norm(1 - real**2) / np.sqrt(len(chances))
        return real + shift / max(2, np.linalg.norm(shift) / (FURTHEST * noise + 1e-12))
