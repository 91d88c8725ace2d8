from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import f1_score, roc_auc_score

from engine.data.numeric import to_design
from engine.data.simulation import Simulation, simulate
from engine.errors import Refusal
from engine.methods import correlation, forest, utility
from engine.methods.correlation import compare, correlation_matrix, resampled
from engine.methods.propensity import boosted_pmse, logistic_pmse
from tests.tables import CLINIC, clinic


def shuffled(table):
    return pd.DataFrame(
        {
            name: table[name].sample(frac=1, random_state=index, ignore_index=True)
            for index, name in enumerate(table)
        }
    )


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("block", [100, 10**6])
def test_correlations_are_pandas_pairwise_ones_however_the_rows_are_cut(seed, block, monkeypatch):
    monkeypatch.setattr(correlation, "CELLS_A_BLOCK", block)
    table = clinic(150, seed, gaps=seed > 0).train
    table["age"] += 1e9
    expected = pd.DataFrame(to_design(table, CLINIC.used)).corr()
    assert correlation_matrix(table, CLINIC.used) == pytest.approx(expected.to_numpy(), abs=1e-7)


def test_a_collapsed_column_correlates_zero_and_an_unknown_pair_is_left_out():
    table = clinic().train
    varied = correlation_matrix(table, CLINIC.used)
    flat = correlation_matrix(table.assign(age=0.1), CLINIC.used)
    assert compare(varied, flat, CLINIC).correlation_distance == pytest.approx(
        2 * (varied[0] ** 2).sum() - 1
    )
    assert compare(flat, varied, CLINIC).correlation_distance == pytest.approx(0)


def test_agreement_is_blind_to_shrinkage_and_the_slope_sees_it():
    real = correlation_matrix(clinic().train, CLINIC.used)
    shrunk = compare(real, real / 2, CLINIC)
    assert (shrunk.target_agreement, shrunk.target_slope) == pytest.approx((1, 0.5))


def test_the_bootstrap_band_is_centred_on_how_far_samples_lie_from_the_truth():
    def matrix(rows, seed):
        return correlation_matrix(clinic(rows, seed).train, CLINIC.used)

    truth = matrix(50_000, 99)
    actual = np.mean(
        [compare(truth, matrix(400, seed), CLINIC).correlation_distance for seed in range(30)]
    )
    band = resampled(clinic(), matrix(400, 0), 1)
    assert np.mean([one.correlation_distance for one in band]) == pytest.approx(actual, rel=0.25)


def test_pmse_passes_a_fresh_sample_and_exposes_shuffled_columns():
    dataset = simulate(Simulation(structure="alternating", rows=5000), 0)
    assert boosted_pmse(dataset, dataset.train, 1) < 0.005
    assert boosted_pmse(dataset, shuffled(dataset.train), 1) > 0.1


def test_pmse_weighs_a_small_test_set_like_a_large_synthetic_table():
    assert boosted_pmse(clinic(200, 1, True), clinic(2000, 2, True).train, 1) < 0.01


def test_both_pmses_notice_gaps_that_went_missing():
    real, complete = clinic(1000, gaps=True).train, clinic(1000, seed=1).train
    assert boosted_pmse(replace(clinic(), test=real), complete, 1) > 0.02
    assert logistic_pmse(real, complete, CLINIC.used, 1).ratio > 10


def test_the_logistic_pmse_of_a_wide_table_is_absent_with_the_reason():
    dataset = simulate(Simulation(structure="weak", features=30), 0)
    with pytest.raises(Refusal, match="497 parameters"):
        logistic_pmse(dataset.train, dataset.test, dataset.schema.used, 1)


@pytest.mark.parametrize("seed", range(10))
def test_weighted_f1_and_auc_are_scikit_learns(seed):
    rng = np.random.default_rng(seed)
    classes = 2 + seed % 3
    truth = rng.integers(classes, size=120)
    votes = rng.integers(1, 5, (120, classes)) + 2 * np.eye(classes)[truth]
    probabilities = votes / votes.sum(axis=1, keepdims=True)
    weights = utility.resampling_weights(clinic(120))[:3]
    positive = 1 if classes == 2 else None
    f1s, aucs = (
        score(truth, probabilities, positive, weights) for score in (utility.f1, utility.auc)
    )
    for weight, f1, auc in zip(weights, f1s, aucs, strict=True):
        average = "binary" if positive else "macro"
        predicted = probabilities.argmax(axis=1)
        assert f1 == pytest.approx(
            f1_score(truth, predicted, average=average, sample_weight=weight)
        )
        ranked = probabilities[:, 1] if positive else probabilities
        assert auc == pytest.approx(
            roc_auc_score(truth, ranked, multi_class="ovr", sample_weight=weight)
        )


def test_a_nominal_columns_indicators_count_together():
    dataset = clinic()
    ill = pd.Categorical.from_codes((dataset.train["ward"] == "lung").astype(int), ["0", "1"])
    dataset = replace(dataset, train=dataset.train.assign(disease_state=ill))
    task = utility.pose(dataset, dataset.train).task
    found = forest.grow(task, utility.predictor_groups(CLINIC), 1)
    assert found.gini.shape == (100, 5)
    assert found.gini.mean(axis=0)[2] > 0.8
    assert found.permutation.mean(axis=0)[2] > 0.35
