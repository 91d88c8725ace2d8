"""A column's sorted values without their chance bumps, which belong to the training rows alone."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.special import ndtr, ndtri

from engine.data.numeric import Floats

HIGHEST_DEGREE = 3
# About the 2% point of the Anderson–Darling statistic for a normal curve with fitted parameters.
WORST_FIT = 0.9
# A curve that misses this share of the variance has lost an outlier, and its correlations with it.
MOST_UNEXPLAINED = 0.02


def smoothed(ascending: Floats) -> Floats | None:
    """The simplest curve through the normal Q–Q plot that the values do not reject, if any.

    The curves are polynomials of low degree, in the values or in their logarithms.
    """
    rows = len(ascending)
    shares = (np.arange(rows) + 0.5) / rows
    scores = ndtri(shares)
    for degree in range(1, HIGHEST_DEGREE + 1):
        for logarithmic in (False, True) if ascending[0] > 0 else (False,):
            scaled = np.log(ascending) if logarithmic else ascending
            curve = Polynomial.fit(scores, scaled, degree)(scores)
            curve = np.exp(curve) if logarithmic else curve
            if (np.diff(curve) <= 0).any():
                continue
            misses = ndtr(np.interp(ascending, curve, scores)) - shares
            fits = (misses**2 / (shares * (1 - shares))).sum() < WORST_FIT
            if fits and np.mean((curve - ascending) ** 2) < MOST_UNEXPLAINED * ascending.var():
                return curve.clip(ascending[0], ascending[-1])
    return None
