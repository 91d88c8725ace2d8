"""A column's sorted values without their chance bumps, which belong to the training rows alone."""

import numpy as np
from numpy.polynomial import Polynomial
from scipy.interpolate import PchipInterpolator
from scipy.special import ndtr, ndtri

from engine.data.numeric import Floats, Integers

HIGHEST_DEGREE = 3
# About the 2% point of the Anderson–Darling statistic for a normal curve with fitted parameters.
WORST_FIT = 0.9
# A curve that misses this share of the variance has lost an outlier, and its correlations with it.
MOST_UNEXPLAINED = 0.02
# Knots lie within this share of the normal scores' range, so that none is an extreme patient.
INNER = 0.85


def smoothed(ascending: Floats) -> Floats | None:
    """Find the simplest curve through the normal Q–Q plot that the values do not reject, if any.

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


def outlined(
    ascending: Floats, shared: Floats, knots: int, noise: float, rng: np.random.Generator
) -> Floats:
    """Redraw sorted values from a few of their quantiles, each moved by `noise` standard errors.

    A value that fills half the room between two knots keeps a flat stretch of its own. Nothing is
    put between two neighbouring values that are both `shared` by several patients.
    """
    rows = len(ascending)
    levels, counts = np.unique(ascending, return_counts=True)
    if len(levels) == 1:
        return ascending
    ends, heavy = counts.cumsum(), counts * 2 * knots >= rows
    reach = -ndtri(0.5 / rows)
    places = (ndtr(np.linspace(-reach, reach, knots + 2)[1:-1] * INNER) * rows).astype(int)
    places = places[~heavy[np.searchsorted(ends, places, side="right")]]
    places = np.unique(np.r_[0, places, (ends - counts)[heavy], ends[heavy] - 1, rows - 1])
    moved = np.r_[0, shaken(np.diff(places), noise, rng).cumsum()]
    scores = ndtri((np.arange(rows) + 0.5) / rows)
    # On this scale a long tail is nearly straight, so few knots do not fatten it.
    middle = ascending[rows // 2]
    unit = np.median(np.abs(ascending[ascending != middle] - middle))
    heights = np.arcsinh((ascending[places] - middle) / unit)
    curve = np.sinh(PchipInterpolator(ndtri((moved + 0.5) / rows), heights)(scores)) * unit + middle
    curve = curve.clip(levels[0], levels[-1])
    above = np.searchsorted(levels, curve).clip(1)
    nearest = above - (curve - levels[above - 1] < levels[above] - curve)
    recurs = np.isin(levels, shared)
    return np.where(recurs[above - 1] & recurs[above], levels[nearest], curve)


def shaken(counts: Integers, noise: float, rng: np.random.Generator) -> Floats:
    """Move each count by `noise` times its sampling error, to between half and twice itself."""
    moved = counts * np.exp(noise * rng.normal(size=len(counts)) / np.sqrt(counts)).clip(0.5, 2)
    return moved * counts.sum() / moved.sum()
