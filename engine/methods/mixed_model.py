"""A measure over time, with an intercept and a slope of each patient's own. Fitted by REML."""

import warnings

import numpy as np
from pydantic import BaseModel

from engine.data.columns import FEWEST_PATIENTS
from engine.data.numeric import Floats, Integers
from engine.methods.estimates import Estimate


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
    from statsmodels.regression.mixed_linear_model import MixedLM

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
    if np.linalg.matrix_rank(design) < design.shape[1]:
        return None
    try:
        # It warns whenever a variance is near 0, which is a finding and no fault.
        with warnings.catch_warnings(action="ignore"):
            fit = MixedLM(values / size, design, owners, line).fit()
            errors = fit.bse_fe
    except np.linalg.LinAlgError:
        return None
    places = range(1, 2 + exposure.shape[1])
    if not (errors[places] > 0).all():
        return None
    slope, *shifts = (
        Coefficient(value=fit.fe_params[at] * size / span, error=errors[at] * size / span)
        for at in places
    )
    between, slope_spread = size * np.sqrt(np.diag(fit.cov_re))
    return MixedFit(
        slope=slope,
        shifts=tuple(shifts),
        between=between,
        slope_spread=slope_spread / span,
        within=size * np.sqrt(fit.scale),
        patients=np.count_nonzero(visits),
    )
