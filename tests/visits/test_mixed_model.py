"""The mixed model, against statsmodels'."""

import warnings

import numpy as np
import pytest
from statsmodels.regression.mixed_linear_model import MixedLM

from engine.methods.mixed_model import fit_mixed


def study(seed, between=1.0, fanning=0.4, within=0.5):
    rng = np.random.default_rng(seed)
    owners = np.repeat(np.arange(80), rng.integers(1, 8, 80))
    times, (level, slope, age) = rng.uniform(0, 4, len(owners)), rng.normal(size=(3, 80))[:, owners]
    arm = owners % 2.0
    values = between * level + (fanning * (slope + level / 2) - 1 + arm / 3) * times + age
    return values + rng.normal(0, within, len(owners)), times, owners, arm[:, None], age[:, None]


@pytest.mark.parametrize(("seed", "between"), [(0, 1), (1, 0.5), (2, 5)])
def test_it_gives_the_fit_of_statsmodels(seed, between):
    values, times, owners, arm, age = given = study(seed, between)
    design = np.column_stack([np.ones(len(times)), times, arm[:, 0] * times, arm, age])
    with warnings.catch_warnings(action="ignore"):
        theirs = MixedLM(values, design, owners, design[:, :2]).fit(method="powell", ftol=1e-10)
    ours = fit_mixed(*given)
    slopes = (ours.slope, *ours.shifts)
    assert [one.value for one in slopes] == pytest.approx(theirs.fe_params[1:3], abs=1e-4)
    assert [one.error for one in slopes] == pytest.approx(theirs.bse_fe[1:3], rel=0.01)
    spreads = np.sqrt([*np.diag(theirs.cov_re), theirs.scale])
    assert [ours.between, ours.slope_spread, ours.within] == pytest.approx(spreads, rel=1e-3)


def test_a_spread_of_zero_is_a_finding():
    alike, exact = fit_mixed(*study(3, between=0, fanning=0)), fit_mixed(*study(3, within=0))
    assert alike.between < 0.25 > alike.slope_spread
    assert alike.within == pytest.approx(0.5, rel=0.1)
    assert exact.within < 0.01
    assert exact.slope.value == pytest.approx(-1, abs=3 * exact.slope.error)
