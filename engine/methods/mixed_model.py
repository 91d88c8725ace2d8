"""A measure over time, with an intercept and a slope of each patient's own. Fitted by REML."""

from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Floats, Integers
from engine.methods.estimates import Estimate

WIDEST = 1e4
"""The patients' spread, in units of that within one. It bounds the fit of exact lines."""


class Coefficient(BaseModel, frozen=True):
    value: float
    error: float

    def __str__(self) -> str:
        """Spell it with its 95% interval."""
        return str(Estimate(value=self.value, error=self.error, noise=self.error).interval(False))


class MixedFit(BaseModel, frozen=True):
    slope: Coefficient
    """For one unit of time; with an exposure, where that is 0."""
    shifts: tuple[Coefficient, ...] = ()
    """What each column of the exposure adds to the slope."""
    between: float
    """The standard deviation of the patients' intercepts."""
    slope_spread: float
    within: float
    """The standard deviation of the visits about a patient's line."""
    patients: int


def fit_mixed(
    values: Floats, times: Floats, owners: Integers, exposure: Floats, adjust: Floats
) -> MixedFit | None:
    """Fit `values ~ time * exposure + adjust + (time | patient)` to the complete rows, if able."""
    rows = ~np.isnan(np.column_stack([values, times, exposure, adjust])).any(axis=1)
    values, times, owners = values[rows], times[rows], owners[rows]
    visits = np.bincount(owners)
    if (visits > 1).sum() < FEWEST_PATIENTS or not (values.std() and times.std()):
        return None
    # The optimiser needs numbers near 1, whatever the units.
    size, span = values.std(), times.std()
    line = np.column_stack([np.ones(len(times)), times / span])
    others = np.column_stack([exposure, adjust])[rows]
    others = others[:, np.ptp(others, axis=0) > 0]
    design = np.column_stack(
        [line, exposure[rows] * line[:, 1:], (others - others.mean(axis=0)) / others.std(axis=0)]
    )
    if np.linalg.matrix_rank(design) < design.shape[1] or len(design) == design.shape[1]:
        return None
    try:
        fit = _reml((values - values.mean()) / size, design, owners)
    except np.linalg.LinAlgError:
        return None
    errors = fit.errors
    places = range(1, 2 + exposure.shape[1])
    if not (errors[places] > 0).all():
        return None
    slope, *shifts = (
        Coefficient(value=fit.coefficients[at] * size / span, error=errors[at] * size / span)
        for at in places
    )
    between, slope_spread = size * fit.spreads
    return MixedFit(
        slope=slope,
        shifts=tuple(shifts),
        between=between,
        slope_spread=slope_spread / span,
        within=size * fit.within,
        patients=np.count_nonzero(visits),
    )


@dataclass(frozen=True, eq=False)
class _Reml:
    coefficients: Floats
    errors: Floats
    spreads: Floats
    """Of the patients' intercepts and slopes."""
    within: float


def _reml(values: Floats, design: Floats, owners: Integers) -> _Reml:
    """Fit with the first two columns of `design` random, from each patient's sums.

    The coefficients and the variance within patients are profiled out, as lme4 does. That leaves
    the lower triangle L of a root of the patients' covariance, in units of that variance.
    statsmodels gives the same fit, but loops over the patients and takes a hundred times as long.
    """
    from scipy.optimize import minimize

    both, spare = np.column_stack([design, values]), len(values) - design.shape[1]
    places = np.unique(owners, return_inverse=True)[1]
    ones, timed = (
        np.array([np.bincount(places, weights * column) for column in both.T])
        for weights in design[:, :2].T
    )
    products = both.T @ both

    def factored(root: Floats) -> tuple[Floats, float]:
        """The Cholesky factor of [X y]ᵀV⁻¹[X y], and half of log |V|."""
        a, b, c = root
        first, second = a * ones + b * timed, c * timed
        top = np.sqrt(1 + a * first[0] + b * first[1])
        side = c * first[1] / top
        bottom = np.sqrt(1 + np.maximum(c * second[1] - side**2, 0))
        first = first / top
        second = (second - side * first) / bottom
        left = products - first @ first.T - second @ second.T
        return np.linalg.cholesky(left), np.log(top * bottom).sum()

    def deviance(root: Floats) -> float:
        factor, half = factored(root)
        logs = np.log(factor.diagonal())
        return half + logs[:-1].sum() + spare * logs[-1]

    options = {"xatol": 1e-5, "fatol": 1e-7, "initial_simplex": [1, 0.1, 0.5] - np.eye(4, 3) / 3}
    bounds = [(-WIDEST, WIDEST)] * 3
    root = minimize(deviance, np.ones(3), method="Nelder-Mead", bounds=bounds, options=options).x
    factor = factored(root)[0]
    inverse, within = np.linalg.inv(factor[:-1, :-1]), factor[-1, -1] / np.sqrt(spare)
    spreads = within * np.array([abs(root[0]), np.hypot(*root[1:])])
    return _Reml(
        factor[-1, :-1] @ inverse, within * np.linalg.norm(inverse, axis=0), spreads, within
    )
