"""`matched` keeps the analysis that its user will publish, through protection too."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from benchmarks.exporting import as_file, default_export
from engine.data.regressions import likelihoods
from engine.ingest.choices import Choices
from engine.ingest.readers.raw_table import Upload
from engine.ingest.sources import load_dataset

ADJUST = ("age", "grade", "marker")
END_OF_STUDY = 365
OUTCOMES = {
    "cox": {"target": "died", "positive": "1", "time": "days"},
    "logistic": {"target": "died", "positive": "1"},
    "linear": {"target": "pressure"},
}


def study(model, rows=400, *, gaps=0.0, others=0, hazard=1.0, seed=0):
    """Three randomised arms, a skewed marker, and follow-up that stops after a year."""
    rng = np.random.default_rng(seed)
    arm, age, grade = rng.integers(3, size=rows), rng.normal(size=rows), rng.integers(4, size=rows)
    marker = np.exp(0.3 * age + 0.6 * rng.normal(size=rows))
    risk = 0.4 * age + 0.3 * (grade - 1.5) + 0.3 * (marker - 1) - 0.5 * (arm == 1)
    death = 500 * rng.exponential(size=rows) / np.exp(risk) / hazard
    end = np.minimum(rng.exponential(1500, rows), END_OF_STUDY)
    table = pd.DataFrame(
        {
            "arm": np.array(["high", "low", "placebo"])[arm],
            "age": (60 + 10 * age).round(),
            "grade": grade + 1,
            "marker": np.where(rng.random(rows) < gaps, np.nan, marker.round(2)),
            **{f"lab {i}": (0.3 * age + rng.normal(size=rows)).round(2) for i in range(others)},
        }
    )
    if model == "linear":
        return table.assign(pressure=(130 + 8 * risk + 10 * rng.normal(size=rows)).round())
    table["died"] = (death <= end).astype(int)
    return table.assign(days=np.ceil(np.minimum(death, end))) if model == "cox" else table


def exported(real, model, *, named=True, generator="matched", **choices):
    analysis = {"exposure": "arm", "adjust": ADJUST} if named else {}
    upload = Upload("study.csv", real.to_csv(index=False).encode())
    dataset = load_dataset(upload, Choices(**OUTCOMES[model] | analysis | choices), 0).whole()
    return as_file(default_export(dataset, generator, 0)[0], dataset.schema)


def estimates(table, model):
    table = table.dropna(subset=list(ADJUST))
    design = pd.get_dummies(table[["arm", *ADJUST]], drop_first=True).to_numpy(float)
    if model == "cox":
        fit = sm.PHReg(table["days"], design, status=table["died"], ties="efron").fit()
        return fit.params, fit.bse
    family = sm.OLS if model == "linear" else sm.Logit
    fit = family(table[OUTCOMES[model]["target"]].to_numpy(), sm.add_constant(design)).fit(disp=0)
    return fit.params[1:], fit.bse[1:]


def shifts(made, real, model):
    wanted, errors = estimates(real, model)
    return np.abs(estimates(made, model)[0] - wanted) / errors


@pytest.mark.parametrize(
    ("model", "shape"),
    [
        ("cox", {"gaps": 0.2}),
        ("cox", {"hazard": 0.1}),
        ("cox", {"rows": 90, "others": 20}),
        ("logistic", {"hazard": 0.1, "gaps": 0.1}),
        ("logistic", {"rows": 120, "others": 20}),
        ("linear", {"rows": 70, "others": 12, "gaps": 0.1}),
    ],
    ids=str,
)
def test_a_named_analysis_keeps_its_coefficients_and_roughly_its_errors(model, shape):
    real = study(model, **shape)
    made = exported(real, model)
    moved = shifts(made, real, model)
    assert moved.mean() < 0.25
    assert moved.max() < 0.6
    assert np.median(estimates(made, model)[1] / estimates(real, model)[1]) == pytest.approx(1, 0.2)


@pytest.mark.parametrize("model", OUTCOMES)
def test_main_effects_are_kept_with_the_outcome_alone_named(model):
    real = study(model, others=4)
    assert shifts(exported(real, model, named=False), real, model).mean() < 0.5


@pytest.fixture(scope="module")
def trial():
    real = study("cox", 600, others=6)
    return real, exported(real, "cox")


def test_survival_and_the_end_of_the_study_are_kept(trial):
    def survival(table):
        curve = sm.SurvfuncRight(table["days"], table["died"])
        return np.interp([30, 90, 180, 300, 360], curve.surv_times, curve.surv_prob)

    def completed(table):
        return np.mean((table["days"] == END_OF_STUDY) & (table["died"] == 0))

    real, made = trial
    assert survival(made) == pytest.approx(survival(real), abs=0.025)
    assert completed(made) == pytest.approx(completed(real), abs=0.025)
    assert made["days"].max() == END_OF_STUDY


def test_a_randomised_arm_stays_as_unrelated_to_baseline_as_chance_leaves_it(trial):
    made = trial[1]
    baseline = made.drop(columns=["arm", "died", "days"])
    correlations = [baseline.corrwith(made["arm"] == arm) for arm in made["arm"].unique()]
    assert len(made) * np.mean(np.square(correlations)) < 1.5


def test_follow_up_may_have_gaps_and_a_rare_way_of_ending():
    real = study("cox", 300)
    real.loc[:19, "days"], real.loc[20:22, "died"] = np.nan, 2
    made = exported(real, "cox")
    assert made["days"].isna().mean() == pytest.approx(20 / 300, abs=0.03)
    known = (t[t["died"] < 2].dropna(subset="days") for t in (made, real))
    assert shifts(*known, "cox").mean() < 0.25


@pytest.mark.parametrize("model", ["cox", "linear"])
@pytest.mark.parametrize("generator", ["cart", "copula", "independent"])
def test_other_generators_export_every_kind_of_outcome(generator, model):
    real = study(model, 200)
    made = exported(real, model, generator=generator)
    assert made.shape == real.shape
    assert np.isfinite(estimates(made, model)).all()


def test_coxs_pulls_and_information_are_those_of_statsmodels():
    table = study("cox", 150)
    design, at = table[["grade", "marker"]].to_numpy(float), np.array([0.2, -0.1])
    outcome = table[["died", "days"]].to_numpy(float)
    members = np.arange(150) < 100
    slope = likelihoods.cox(design, design @ at, outcome, members)
    theirs = sm.PHReg(outcome[members, 1], design[members], status=outcome[members, 0])
    assert slope.pulls[members].sum(axis=0) == pytest.approx(theirs.score(at))
    assert slope.information() == pytest.approx(-theirs.hessian(at))
