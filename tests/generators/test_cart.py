"""`cart` does what synthpop's default method does."""

import numpy as np
import pandas as pd

from engine.data.encoder import Encoded, Field
from engine.data.simulation import Simulation, simulate
from engine.generators import cart
from engine.generators.protocol import Training
from tests.generators import shapes
from tests.generators.shapes import dataset, synthesise
from tests.tables import clinic, shared


def test_every_value_is_a_real_one_but_few_rows_are():
    data = clinic()
    synthetic = synthesise(cart, data)
    assert all(synthetic[name].isin(data.train[name]).all() for name in synthetic)
    assert len(synthetic.merge(data.train.drop_duplicates())) < 0.3 * len(synthetic)


def test_correlations_are_as_close_as_synthpops():
    reference = pd.read_csv(shared("reference/synthpop_scores.csv"), index_col="dataset").loc[
        "alternating:500"
    ]
    distances = []
    for seed in range(10):
        data = simulate(Simulation(structure="alternating", rows=500), seed)
        real, made = (t.astype(float).corr() for t in (data.train, synthesise(cart, data, seed)))
        distances.append(((real - made) ** 2).to_numpy().sum())
    assert np.mean(distances) < reference.correlation_distance + reference.correlation_distance_sd


def test_no_leaf_is_smaller_than_the_setting():
    values = np.random.default_rng(0).normal(size=(300, 3))
    fitted = cart.fit(Encoded(values, (Field("x", decimals=None),) * 3), Training(1, {"leaf": 12}))
    for step in fitted.steps:
        leaves = step.tree.spans[step.tree.nodes["left"] == 0]
        sizes = leaves["end"] - leaves["start"]
        assert 12 <= sizes.min() <= sizes.max() < 36


def test_levels_of_a_nominal_predictor_are_split_as_subsets():
    synthetic = synthesise(cart, dataset(shapes.towns_in_counties, 3000))
    assert (synthetic.town.astype(int) % 12 == synthetic.county.astype(int)).mean() > 0.97


def test_times_seconds_apart_are_told_apart():
    def readings(rng, n):
        second = rng.integers(0, 100, n)
        return {"time": 1_700_000_000 + second, "level": second + rng.normal(size=n)}

    assert synthesise(cart, dataset(readings)).corr().iloc[0, 1] > 0.99
