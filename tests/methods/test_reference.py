"""Our scores against those that R computed for the same tables."""

import json

import numpy as np
import pandas as pd
import pytest

from engine.data.dataset import Dataset
from engine.data.numeric import from_matrix
from engine.data.simulation import Simulation, simulate
from engine.methods import forest, utility
from engine.methods.correlation import compare, correlation_matrix
from engine.methods.propensity import logistic_pmse
from tests.tables import ROOT

FOLDER = ROOT / "tests" / "reference"
EXPECTED = json.loads((FOLDER / "r_metrics.json").read_text())
SCHEMA = simulate(Simulation(structure="alternating"), 0).schema
SYNTHETIC = ["synthetic_cart", "synthetic_independent"]


def table(name):
    return from_matrix(pd.read_csv(FOLDER / f"{name}.csv").to_numpy(float), SCHEMA.columns)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_correlation_scores_equal_rs(name):
    real, synthetic = (correlation_matrix(table(n), SCHEMA.used) for n in ("real", name))
    ours = compare(real, synthetic, SCHEMA)
    assert ours.correlation_distance == pytest.approx(
        EXPECTED[name]["correlation_distance"], abs=1e-6
    )
    assert ours.target_agreement == pytest.approx(EXPECTED[name]["target_agreement"], abs=1e-6)


@pytest.mark.parametrize("name", SYNTHETIC)
def test_logistic_pmse_equals_synthpops(name):
    ours = logistic_pmse(table("real"), table(name), SCHEMA.used, 1)
    assert ours.pmse == pytest.approx(EXPECTED[name]["pmse_logistic_interactions"], abs=1e-6)
    assert ours.ratio == pytest.approx(EXPECTED[name]["pmse_ratio_interactions"], rel=1e-5)


def test_importances_equal_random_forests():
    """R grew 3,000 trees; five of our forests bring our own noise below the tolerance."""
    real = table("real")
    task = utility.pose(Dataset(SCHEMA, real, real), real).task
    groups = utility.predictor_groups(SCHEMA)
    ours = [forest.grow(task, groups, seed) for seed in range(5)]
    for kind in ("gini", "permutation"):
        mean = np.mean([getattr(importance, kind) for importance in ours], axis=(0, 1))
        expected = list(EXPECTED["real"][f"{kind}_importance"].values())
        assert mean == pytest.approx(expected, abs=0.01)
