"""The shortcuts that `matched` takes on a wide table lose nothing that is clear."""

import tracemalloc

import numpy as np
import pytest

from engine.data.encoder import Encoded, Field
from engine.generators.matched.correlations import Pairs, cross_sums, effects_of
from engine.generators.matched.groups import by_size, find_splits
from engine.generators.matched.terms import choose_terms
from tests.generators.helpers import fit


def powers(rng, variables, rows):
    present = rng.random((variables, 1, rows)) < 0.8
    return (present * rng.normal(size=present.shape) ** np.arange(3)[:, None]).astype(np.float32)


@pytest.mark.parametrize("own", [1, 3])
def test_a_rows_estimated_effect_is_what_changing_it_does(own):
    rng = np.random.default_rng(own)
    old, new, others = (powers(rng, count, 5000) for count in (own, own, 4))
    sums, rows = cross_sums(old, others), np.arange(20, 40)
    change, before = (new - old)[:, :, rows], Pairs(sums)
    estimated = effects_of(change, others, rows, before.slopes(before.varies))
    for place, row in enumerate(rows):
        after = Pairs(sums + cross_sums(change[:, :, [place]], others[:, :, [row]]))
        assert estimated[place] == pytest.approx(after.correlations - before.correlations, abs=1e-5)


def test_a_product_and_a_change_of_spread_are_found_among_hundreds_of_predictors():
    rng = np.random.default_rng(0)
    x, noise = rng.normal(size=(400, 1000)), rng.normal(size=1000)
    assert choose_terms(x, (x[250] * x[390] + noise / 2)[None], 1e-5) == [(250, 390)]
    splits = find_splits(x, noise * np.where(x[333] > 0.5, 4, 1), by_size, 0.01)
    assert splits[0].predictor == 333


def test_thousands_of_levels_need_little_memory():
    codes = np.random.default_rng(0).integers(40, size=(300, 40))
    fields = tuple(Field(f"c{i}", tuple(map(str, range(40))), ordered=False) for i in range(40))
    tracemalloc.start()
    made = fit("matched", Encoded(codes.astype(float), fields)).sample(300, 1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 300e6
    assert set(np.unique(made)) == set(range(40))
