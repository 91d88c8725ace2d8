"""Folds, bootstraps and minimums count patients, however many visits each has."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.conclusions import conclusions
from engine.analyses.subgroups import groups_of_test_rows
from engine.data.analysis import Analysis
from engine.errors import Refusal
from engine.methods import forest, utility
from engine.methods.correlation import correlation_matrix, resampled
from engine.methods.propensity import boosted_pmse
from engine.methods.visits import likely_owners
from engine.scores.prediction import FOREST
from engine.study.sweep import Sweep
from engine.verdict.decision import Standing, decide
from tests.judging import results_of
from tests.visiting import VISITS, visiting, visits_of


def repeated(dataset, times=5):
    """Each row as so many identical visits, which add no evidence."""
    train, test = (np.repeat(np.arange(len(t)), times) for t in (dataset.train, dataset.test))
    return replace(
        dataset,
        train=dataset.train.iloc[train].reset_index(drop=True),
        test=dataset.test.iloc[test].reset_index(drop=True),
        patients=train,
        test_patients=test,
    )


def unlinked(patients=200):
    return replace(visiting(patients, each=1), patients=None, test_patients=None)


@pytest.mark.parametrize("drift", [0, 0.15])
def test_fresh_patients_with_unnumbered_visits_are_not_told_from_real_ones(drift):
    scores = []
    for seed in range(8):
        dataset, (fresh, _) = visiting(seed=seed, drift=drift), visits_of(200, seed, drift=drift)
        scores += [boosted_pmse(dataset, table, seed) for table in (fresh, dataset.train)]
        scores.append(boosted_pmse(dataset.without_test_rows(), fresh, seed))
    assert np.mean(scores) < 0.01
    assert max(scores) < 0.05


@pytest.mark.parametrize("seed", range(3))
def test_fresh_patients_are_recommended_and_bad_tables_are_not(seed):
    fresh, rng = visits_of(200, 100 + seed)[0], np.random.default_rng(seed)
    shuffled = pd.DataFrame({name: rng.permutation(fresh[name]) for name in fresh})
    results = results_of(
        visiting(seed=seed),
        fresh=[fresh],
        shuffled=[shuffled.astype(fresh.dtypes)],
        heavy=[fresh.assign(weight=fresh.weight + 40)],
    )
    judged = {one.result.label: one for one in decide(results).ranking}
    assert judged["fresh"].standing is Standing.RECOMMENDED
    assert judged["shuffled"].standing is judged["heavy"].standing is Standing.NOT_GOOD_ENOUGH
    assert "easily told" in " ".join(judged["heavy"].remarks)


def test_unnumbered_visits_stay_together():
    table, owners = visits_of(200, 1)
    groups = pd.Series(likely_owners(visiting(), table))
    assert (groups.groupby(owners).nunique() == 1).mean() > 0.95
    assert groups.nunique() > 30


def test_repeating_every_row_narrows_no_band_and_lifts_no_count():
    once = unlinked()
    often, matrix = repeated(once), correlation_matrix(once.train, VISITS.used)
    bands = [[one.correlation_distance for one in resampled(d, matrix, 1)] for d in (once, often)]
    assert bands[1] == pytest.approx(bands[0])
    weights = utility.resampling_weights(once)
    assert np.array_equal(utility.resampling_weights(often), weights.repeat(5, axis=1))
    results = [results_of(dataset) for dataset in (once, often)]
    for one in results:
        assert (one.patients.train, one.patients.test) == (200, 50)
        assert sum(one.patients.classes) == pytest.approx(200)
        assert sum(one.real.of(FOREST)[0].test_classes) == 50


def test_a_column_that_only_tells_who_is_who_has_no_permutation_importance():
    once = unlinked(300)
    ill = once.train.ill.sample(frac=1, random_state=0).array
    dataset = repeated(replace(once, train=once.train.assign(ill=ill)))
    task = utility.pose(dataset, dataset.train).task
    found = forest.grow(task, utility.predictor_groups(VISITS), 1)
    assert found.permutation.mean(axis=0).max() < 0.03


def test_a_few_patients_visits_make_no_subgroup_and_no_regression():
    assert (groups_of_test_rows(visiting(16), "sex") < 0).all()
    with pytest.raises(Refusal, match="Too few patients"):
        conclusions(repeated(unlinked(16)), [], Analysis(exposure="pressure"))


def test_real_errors_count_patients_not_rows():
    dataset = repeated(unlinked()).without_test_rows()
    (effect,) = conclusions(dataset, [dataset.train], Analysis(exposure="pressure")).effects
    by_rows, by_patients = (
        np.log(one.high / one.low) for one in (effect.synthetic.interval, effect.real)
    )
    model = dataset.schema.outcome.regression(dataset.train, dataset.train[["pressure"]].to_numpy())
    clustered = model.fit(disp=False, cov_type="cluster", cov_kwds={"groups": dataset.patients})
    assert by_patients == pytest.approx(2 * 1.959964 * clustered.bse[0])
    assert by_patients > 1.5 * by_rows


def test_a_smaller_sample_has_fewer_patients_not_fewer_visits():
    small, _ = Sweep(vary="rows", values=(100, 500)).datasets(0, visiting(), None, 0).values()
    assert np.bincount(small.patients).tolist() == [5] * 20
