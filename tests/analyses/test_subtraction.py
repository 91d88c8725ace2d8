"""No count of a few patients can be had from two numbers that a report shows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from engine.analyses.baseline import baseline
from engine.analyses.survival import survival_curves
from engine.data.trial import simulate_trial
from tests.ingest.helpers import load


@pytest.mark.parametrize("seed", range(5))
def test_a_curve_and_a_number_at_risk_differ_by_no_few_events(seed):
    rng = np.random.default_rng(seed)
    days = rng.exponential(300, 80).round().clip(1, 700)
    table = pd.DataFrame({"days": days, "died": (days < 700) * 1, "age": rng.integers(30, 80, 80)})
    dataset = load(table, target="died", time="days")
    found = survival_curves(dataset, dataset.train, None, is_coarse=True)
    (curve,) = found.real
    alive = np.rint(curve.shares * 80)
    apart = {abs(n - one) for n in curve.at_risk if n is not None for one in alive}
    assert 0 in apart
    assert not apart & {1, 2, 3, 4}


def test_the_numbers_at_risk_do_not_count_a_few_patients_without_follow_up():
    dataset = simulate_trial(600, 0)
    gappy = replace(dataset, train=dataset.train.assign(days=dataset.train.days.iloc[2:]))
    for one, is_hidden in ((dataset, False), (gappy, True)):
        curves = survival_curves(one, dataset.train, "arm", is_coarse=True).real
        assert (None in [curve.at_risk[0] for curve in curves]) == is_hidden


def test_the_levels_beyond_the_commonest_count_as_a_line_of_the_baseline_table():
    sites = [*np.repeat(list("ABCDEFGH"), 20), *"Z" * 10]
    arms = [*["x", "y"] * 80, *"x" * 9, "y"]
    dataset = load(pd.DataFrame({"arm": arms, "ward": sites}))
    lines = baseline(dataset, dataset.train, "arm", ["ward"]).lines
    assert np.sum([line.real.means for line in lines], axis=0) == pytest.approx([1, 1])
    assert [line.is_thin for line in lines] == [False] * 8 + [True]
