"""Intervals made as the recipient's note says cover the truth."""

import numpy as np
import pytest
from statsmodels.duration.hazard_regression import PHReg

from benchmarks.exporting import default_export
from engine.data.analysis import Analysis
from engine.data.numeric import to_matrix
from engine.data.trial import HAZARD_RATIO, simulate_trial
from engine.protection.standard_errors import standard_error_advice, standard_error_factors

PATIENTS = 600
KEPT = {"margin_noise": 0.0, "analysis_terms": 3, "main_effect_terms": 8}
ANALYSIS = Analysis(exposure="arm", adjust=("age", "stage"))


def arms_effect(table, schema):
    names = ["days", "died", *schema.analysis.names]
    values = to_matrix(table, [schema.column(name) for name in names])
    fit = PHReg(values[:, 0], values[:, 2:], status=values[:, 1]).fit()
    return fit.params[0], fit.bse[0]


def advised(generator, rows, seed):
    """The log hazard ratio of a trial's export, with its standard error as the note gives it."""
    trial = simulate_trial(PATIENTS, seed).whole()
    table, facts = default_export(trial, generator, seed, rows)
    estimate, error = arms_effect(table, trial.schema)
    return estimate, error * standard_error_factors(generator, facts, rows, PATIENTS).analysis


@pytest.mark.slow
@pytest.mark.parametrize(
    ("generator", "rows"), [("matched", 600), ("cart", 600), ("matched", 300), ("cart", 1200)]
)
def test_intervals_cover_the_true_hazard_ratio_in_200_trials(generator, rows):
    estimates, errors = np.array([advised(generator, rows, seed) for seed in range(200)]).T
    covered = np.mean(np.abs(estimates - np.log(HAZARD_RATIO)) < 1.96 * errors)
    print(f"{generator}, {rows} rows: {covered:.1%} covered, mean {np.exp(estimates.mean()):.2f}")
    assert 0.92 <= covered <= 0.98


@pytest.mark.parametrize("rows", [300, 600, 1500])
def test_matcheds_advised_interval_is_the_real_rows_own(rows):
    trial = simulate_trial(PATIENTS, rows)
    real, real_error = arms_effect(trial.train, trial.schema)
    estimate, error = advised("matched", rows, seed=rows)
    assert abs(estimate - real) < 0.25 * real_error
    assert error == pytest.approx(real_error, rel=0.08)


def test_carts_advised_intervals_mostly_cover_the_truth():
    estimates, errors = np.array([advised("cart", PATIENTS, seed) for seed in range(10)]).T
    assert np.sum(np.abs(estimates - np.log(HAZARD_RATIO)) < 1.96 * errors) >= 8


def test_the_advice_names_the_estimates_that_each_factor_holds_for():
    named, other, share, rest, _ = standard_error_advice("matched", KEPT, ANALYSIS, 600, 600)
    assert "on arm, adjusted for age, stage" in named
    assert "as they are" in named
    assert "another regression" in other
    assert "a share or an average" in share
    assert rest == "For any other estimate, multiply the standard errors by 1.41."


@pytest.mark.parametrize(("facts", "rows"), [({}, 600), (KEPT, 30)], ids=["not kept", "few rows"])
def test_an_analysis_that_the_file_cannot_keep_is_not_promised(facts, rows):
    assert "arm" not in " ".join(standard_error_advice("matched", facts, ANALYSIS, rows, 600))
    assert standard_error_factors("matched", facts, rows, 600).analysis > 1


def test_noise_on_the_margins_widens_the_intervals_of_shares_and_is_told():
    facts = KEPT | {"margin_noise": 2.0}
    assert standard_error_factors("matched", facts, 600, 600).margins > 5**0.5
    assert "moved at random" in " ".join(standard_error_advice("matched", facts, None, 600, 600))
