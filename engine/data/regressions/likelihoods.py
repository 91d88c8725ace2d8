"""Each row's pull on the coefficients of a linear, logistic or Cox regression.

These are the efficient scores, with the intercept or the baseline hazard profiled out. Libraries
give them only for the rows that they fitted. Here some rows are `members`, and the others are
candidates, whose pull is what they would add by joining.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from engine.data.neighbours import Booleans
from engine.data.numeric import Floats

INTERCEPT_STEPS = 8
# Of a log odds or a log hazard. It keeps an extreme row's exponential finite.
LARGEST_RISK = 30


@dataclass(frozen=True, eq=False)
class Slope:
    """Of the members' log likelihood, at some coefficients."""

    pulls: Floats
    """Rows × terms. Those of the members add up to the gradient."""
    information: Callable[[], Floats]
    """Only a fit needs it, and it is dear."""
    residuals: Floats


def linear(design: Floats, risks: Floats, outcome: Floats, members: Booleans) -> Slope:
    """Take the residuals' variance as 1."""
    residuals = outcome[:, 0] - risks
    return _profiled(design, residuals - residuals[members].mean(), members.astype(float))


def logistic(design: Floats, risks: Floats, outcome: Floats, members: Booleans) -> Slope:
    events = outcome[:, 0]
    share = events[members].mean()
    intercept = logit(np.clip(share, 1e-6, 1 - 1e-6)) - risks[members].mean()
    own = risks[members]
    for _ in range(INTERCEPT_STEPS):
        chances = expit(own + intercept)
        step = (share - chances.mean()) / (np.mean(chances * (1 - chances)) + 1e-9)
        intercept += np.clip(step, -2, 2)
        # Newton's next step would be this one's square.
        if abs(step) < 1e-5:
            break
    chances = expit(risks + intercept)
    return _profiled(design, events - chances, (chances * (1 - chances) + 1e-12) * members)


def cox(design: Floats, risks: Floats, outcome: Floats, members: Booleans) -> Slope:
    """Give the score residuals (Lin and Wei 1989), with Breslow's rule for ties.

    `outcome` has two columns: the event, and the time.
    """
    events, times = outcome.T
    places, distinct = pd.factorize(times, sort=True)
    hazards = np.exp(np.clip(risks - risks[members].mean(), -LARGEST_RISK, LARGEST_RISK))
    weights = hazards * members

    def still_at_risk(values: Floats) -> Floats:
        return np.bincount(places, values)[::-1].cumsum()[::-1]

    at_risk = still_at_risk(weights) + 1e-300
    counts = np.bincount(places, events * members)
    steps = counts / at_risk
    residuals = events - hazards * steps.cumsum()[places]
    means, pulls = np.empty((design.shape[1], len(distinct))), np.empty(design.shape[::-1])
    # A term at a time, which stays in the processor's cache.
    for term, mean, pull in zip(design.T, means, pulls, strict=True):
        mean[:] = still_at_risk(term * weights) / at_risk
        passed = (mean * steps).cumsum()
        pull[:] = term * residuals - events * mean.take(places) + hazards * passed.take(places)

    def information() -> Floats:
        return (design.T * ((events - residuals) * members)) @ design - (means * counts) @ means.T

    return Slope(pulls.T, information, residuals)


def _profiled(design: Floats, residuals: Floats, weights: Floats) -> Slope:
    centred = design - weights @ design / weights.sum()
    return Slope(centred * residuals[:, None], lambda: (centred.T * weights) @ centred, residuals)
