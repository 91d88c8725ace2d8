"""The three models, the curves and the baseline table give what R and statsmodels give."""

import json

import numpy as np
import pandas as pd
import pytest
from statsmodels.duration.hazard_regression import PHReg

from engine.analyses.baseline import baseline
from engine.analyses.conclusions import usual_analysis
from engine.analyses.survival import survival_curves
from engine.api.frames import from_frame
from engine.data.regressions.cox import Cox
from engine.data.trial import simulate_trial
from engine.ingest.choices import Choices
from engine.ingest.sources import load_dataset
from engine.methods.estimates import Interval
from engine.methods.regression import Regression
from engine.methods.utility import c_index
from tests.tables import shared


def loaded(frame, **choices):
    return load_dataset(from_frame(frame, "study"), Choices(**choices), 0)


def in_r_words(terms, estimates, table):
    """R sets each level against the first in its own order, and joins the names."""
    found = {}
    for term, one in zip(terms, estimates, strict=True):
        found[term.column] = one.value, one.error
        if term.comparison.startswith("against"):
            level, base = term.label.split(" = ")[1], term.comparison.removeprefix("against ")
            first = min(table[term.column].cat.categories)
            if first in (level, base):
                other, sign = (level, 1) if base == first else (base, -1)
                found[term.column + other] = sign * one.value, one.error
    return found


@pytest.mark.parametrize("name", ["colon", "indomethacin", "support", "birth-weight"])
def test_coefficients_errors_concordance_and_survival_are_rs(name):
    study = json.loads(shared("studies/analyses.json").read_text())[name]
    expected = json.loads(shared("reference/r_analyses.json").read_text())[name]
    named = {key: study.get(key) for key in ("target", "time", "exposure", "adjust")}
    whole = loaded(pd.read_csv(shared(f"studies/{study['file']}")), **named).whole()
    schema, table = whole.schema, whole.train
    regression = Regression(whole, list(map(schema.column, schema.analysis.names)), schema.outcome)
    fit = regression.fit(table)
    found = in_r_words(regression.terms, fit.estimates, table)
    values, errors = np.transpose([found[term] for term in expected["terms"]])
    assert fit.rows == expected["rows"]
    assert values == pytest.approx(expected["coefficients"], abs=1e-5)
    assert errors == pytest.approx(expected["errors"], abs=1e-5)
    if schema.time:
        truth = schema.outcome.truth(table[regression.design(table)[1]])
        concordance = c_index(
            truth, regression.risks(table, fit)[:, None], None, np.ones((1, fit.rows))
        )
        assert concordance[0] == pytest.approx(expected["concordance"], abs=1e-5)
        (curve,) = survival_curves(whole, table, None).real
        shares = [curve.at(day) for day in expected["survival"]["days"]]
        assert shares == pytest.approx(expected["survival"]["share"], abs=1e-5)


@pytest.mark.parametrize("days_a_step", [1, 300])
def test_the_cox_model_is_statsmodels_own_with_few_ties_and_many(days_a_step):
    trial = simulate_trial(300, 0).train
    times, events = trial.days.to_numpy() // days_a_step, 1.0 * trial.died.cat.codes.to_numpy()
    design = trial[["age", "marker"]].to_numpy()
    ours, theirs = Cox(times, events, design), PHReg(times, design, events, ties="efron")
    at = np.array([0.02, 0.3])
    for part in ("loglike", "score", "hessian"):
        assert getattr(ours, part)(at) == pytest.approx(getattr(theirs, part)(at))
    assert ours.score_obs(at).sum(axis=0) == pytest.approx(theirs.score(at))
    assert ours.fit().bse == pytest.approx(theirs.fit().bse)


def test_each_rows_part_of_the_cox_score_is_statsmodels_where_nothing_is_tied():
    rng = np.random.default_rng(0)
    times, events, design = rng.random(80), 1.0 * (rng.random(80) < 0.6), rng.normal(size=(80, 2))
    expected = np.nan_to_num(PHReg(times, design, events).score_residuals(np.array([0.2, -0.4])))
    assert Cox(times, events, design).score_obs(np.array([0.2, -0.4])) == pytest.approx(expected)


def test_the_default_analysis_takes_a_weak_arm_among_strong_predictors_and_never_the_time():
    trial = simulate_trial(900, 1).train
    rng = np.random.default_rng(0)
    strong = {f"lab{n}": (2 * (trial.died == "yes") + rng.normal(0, 5, 900)) for n in range(14)}
    frame = trial.assign(**strong).round(2)
    for choices in ({"time": "days"}, {}):
        analysis = usual_analysis(loaded(frame, target="died", **choices))
        assert analysis.exposure == "arm"
        assert "days" not in analysis.adjust


def test_a_control_arm_is_the_reference_whatever_the_alphabet_says():
    trial = simulate_trial(300, 1).train
    trial["arm"] = trial.arm.cat.rename_categories(["placebo", "aspirin"]).astype(str)
    whole = loaded(trial, target="died", time="days").whole()
    (term,) = Regression(whole, [whole.schema.column("arm")], whole.schema.outcome).terms
    assert term.words == "arm = aspirin against placebo"


@pytest.mark.parametrize(
    ("numbers", "is_ratio", "words"),
    [
        ((1.14, 1.0004, 1.3), True, "1.1400 (1.0004 to 1.3000)"),
        ((0.67, 0.531, 0.856), True, "0.67 (0.53 to 0.86)"),
        ((4130.2, 12.5, 1.2e6), True, "4,130 (12 to 1,200,000)"),
        ((0.00061, 0.0002, 0.0019), True, "0.00061 (0.00020 to 0.0019)"),
        ((-4130.2, -8260.0, -0.4), False, "−4,130.2 (−8,260.0 to −0.4)"),
    ],
)
def test_an_interval_is_spelt_in_plain_digits_that_keep_its_side(numbers, is_ratio, words):
    assert str(Interval(*numbers, is_ratio)) == words


def test_the_numbers_at_risk_count_those_still_followed():
    dataset = simulate_trial(400, 0)
    found = survival_curves(dataset, dataset.test, "arm")
    for table, (placebo, _) in ((dataset.train, found.real), (dataset.test, found.synthetic)):
        days = table.days[table.arm == "placebo"]
        assert placebo.at_risk == tuple((days >= tick).sum() for tick in found.ticks)


@pytest.mark.parametrize("rows", [30, 90, 600])
def test_coarse_curves_have_no_step_or_count_of_under_five_patients(rows):
    dataset = simulate_trial(rows, 0)
    found = survival_curves(dataset, dataset.train, "arm", is_coarse=True)
    for curve in (*found.real, *found.synthetic):
        arm = dataset.train[dataset.train.arm == curve.arm]
        deaths = np.diff([((arm.days <= time) & (arm.died == "yes")).sum() for time in curve.times])
        counts = np.array([count for count in curve.at_risk if count is not None])
        assert (deaths >= 5).all()
        assert all(number == 0 or number >= 5 for number in (*counts, *-np.diff(counts)))
        assert rows < 600 or len(deaths) > 8


def test_the_baseline_table_gives_means_shares_and_standardised_differences():
    dataset = simulate_trial(400, 0)
    older = dataset.test.assign(age=dataset.test.age + 10 * dataset.test.arm.cat.codes)
    age, diabetes = baseline(dataset, older, "arm", ["age", "diabetes"]).lines
    by_arm = older.groupby("arm", observed=True).age
    expected = by_arm.mean().diff().iloc[1] / np.sqrt(by_arm.var().mean())
    assert age.synthetic.difference == pytest.approx(expected)
    assert abs(age.real.difference) < 0.25
    shares = (dataset.train.diabetes == "yes").groupby(dataset.train.arm, observed=True).mean()
    assert diabetes.real.means == pytest.approx(shares.tolist())
