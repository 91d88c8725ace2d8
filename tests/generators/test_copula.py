import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import stats

from engine.generators.sdv.bridge import Fitted
from engine.generators.sdv.marginals import MOST_MISFIT, CheckedBeta, misfit
from tests.generators.helpers import encode, fit, numbers, simulated
from tests.tables import ROOT, clinic

SHAPES = {
    "normal": lambda rng, n: rng.normal(size=n),
    "skewed": lambda rng, n: rng.lognormal(sigma=1.5, size=n),
    "left-skewed": lambda rng, n: -rng.lognormal(size=n),
    "heavy-tailed": lambda rng, n: rng.standard_t(2, n),
    "mostly zero": lambda rng, n: rng.exponential(size=n) * (rng.random(n) < 0.2),
    "zero either side": lambda rng, n: rng.normal(size=n) * (rng.random(n) < 0.3),
    "counts": lambda rng, n: rng.poisson(1, n).astype(float),
    "two humps": lambda rng, n: rng.normal(size=n) + 8 * rng.integers(2, size=n),
    "seconds": lambda rng, n: rng.normal(1.7e9, 1e5, n),
    "tiny": lambda rng, n: rng.normal(0, 1e-9, n),
    "one outlier": lambda rng, n: np.r_[rng.normal(size=n - 1), 999],
}


def marginal(values):
    fitted = CheckedBeta()
    fitted.fit(values)
    return fitted


@pytest.mark.parametrize("structure", ["strong", "weak", "alternating"])
@pytest.mark.parametrize(
    "rows", [500, *(pytest.param(rows, marks=pytest.mark.slow) for rows in (5000, 10_000))]
)
def test_no_simulated_column_collapses_over_five_seeds(structure, rows):
    for seed in range(5):
        table = encode(simulated(structure, rows, seed))
        sample = fit("copula", table, seed).sample(rows, seed)
        np.testing.assert_allclose(sample.std(axis=0), table.values.std(axis=0), rtol=0.15)


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("rows", [30, 3000])
def test_a_column_of_any_shape_keeps_a_spread(shape, rows):
    values = SHAPES[shape](np.random.default_rng(0), rows)
    drawn = fit("copula", numbers(values)).sample(2000, seed=1).clip(values.min(), values.max())
    spreads = [np.ptp(np.quantile(column, [0.05, 0.95])) for column in (values, drawn)]
    assert spreads[1] > 0.3 * spreads[0]


@pytest.mark.parametrize("shapes", [(2, 5), (4, 1.5), (20, 20)])
def test_the_beta_is_as_likely_as_the_one_that_sdv_finds(shapes):
    from copulas.univariate import BetaUnivariate

    values = 10 + 3 * np.random.default_rng(0).beta(*shapes, 1000)
    theirs = BetaUnivariate()
    theirs.fit(values)
    ours = marginal(values)
    assert ours.curve == "beta"
    likelihoods = [curve.log_probability_density(values).mean() for curve in (ours, theirs)]
    assert likelihoods[0] > likelihoods[1] - 1e-5


@pytest.mark.parametrize("shape", SHAPES)
def test_tabulated_quantiles_are_the_curves_own(shape):
    values = SHAPES[shape](np.random.default_rng(0), 500)
    fitted, shares = marginal(values), np.linspace(0.001, 0.999, 300)
    exact = fitted.MODEL_CLASS.ppf(shares, **fitted._params)
    np.testing.assert_allclose(fitted.percent_point(shares), exact, 0, 1e-3 * np.ptp(values))


def test_a_collapsed_curve_is_a_misfit():
    values = np.sort(np.random.default_rng(0).normal(size=500))
    assert misfit(stats.norm(), values) < MOST_MISFIT < 1 <= misfit(stats.norm(0, 1e-9), values)


def test_facts_count_the_curves_that_were_used():
    rng = np.random.default_rng(0)
    table = numbers(SHAPES["normal"](rng, 500), SHAPES["counts"](rng, 500))
    assert fit("copula", table).facts == {"marginals": "1 beta, 1 norm"}


def test_an_ordinal_column_keeps_its_order():
    table = encode(clinic(2000))
    age, pain = 0, 4
    real, synthetic = (
        np.corrcoef(rows.T)[age, pain]
        for rows in (table.values, fit("copula", table).sample(2000, 1))
    )
    assert synthetic > 0.75 * real


def test_sdv_opens_no_connection_prints_nothing_and_leaves_no_file(tmp_path):
    script = (
        "import sys\n"
        "def listen(event, _):\n"
        "    if event in ('socket.connect', 'socket.getaddrinfo', 'socket.sendto'): print(event)\n"
        "sys.addaudithook(listen)\n"
        "from tests.generators.helpers import *\n"
        "for name in ('copula', 'ctgan'):\n"
        "    fit(name, encode(simulated('weak', 50, features=2)), rungs=(1,)).sample(5, 1)\n"
    )
    home = dict.fromkeys(["HOME", "XDG_DATA_HOME"], str(tmp_path))
    output = subprocess.check_output(
        [sys.executable, "-c", script],
        cwd=tmp_path,
        env={**os.environ, **home, "PYTHONPATH": str(ROOT)},
        stderr=subprocess.STDOUT,
    )
    assert output == b""
    assert not list(tmp_path.iterdir())


def test_the_copula_loads_no_torch_and_leaves_the_networks_able_to():
    code = """
import sys
from engine.generators.sdv import bridge, copula
assert "torch" not in sys.modules
assert type(bridge.adapters.TVAE(epochs=1)).__name__ == "TVAE"
import engine.generators.sdv.networks"""
    subprocess.run([sys.executable, "-c", code], cwd=ROOT, check=True)


def test_our_short_way_to_a_sample_gives_sdvs_own_rows():
    model = fit("copula", encode(clinic(gaps=True)))
    assert np.array_equal(model.sample(50, 3), Fitted.sample(model, 50, 3))
