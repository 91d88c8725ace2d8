"""`matched` keeps what correlations cannot show."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier

from engine.generators import cart, matched
from engine.rules.formulas.search import find_formulas
from tests.generators import shapes
from tests.generators.shapes import SHAPES, dataset, detection, synthesise


@pytest.mark.parametrize("rows", [1500, pytest.param(10_000, marks=pytest.mark.slow)])
@pytest.mark.parametrize("name", SHAPES)
def test_no_shape_is_easier_to_detect_than_in_carts_output(name, rows):
    data = dataset(SHAPES[name], rows)
    ours, carts = (detection(data, synthesise(generator, data)) for generator in (matched, cart))
    assert ours < carts


RULES = {
    "stay_within_follow_up": lambda t: t.stay <= t.follow_up,
    "follow_up_beyond_stay": lambda t: t.stay <= t.follow_up,
    "body_mass_index": lambda t: abs(t.bmi - t.weight / (t.height / 100) ** 2) < 0.06,
    "ratio": lambda t: abs(t.ratio * t.creatinine / t.albumin - 1) < 0.02,
    "sum_of_parts": lambda t: t.total == t.a + t.b + t.c,
    "implied_categories": lambda t: (t.pregnant == "0") | (t.female == "1") & (t.age < 45),
    "filled_only_for_smokers": lambda t: (
        (t.years.notna() == (t.smoker == "1")) & (t.years.notna() == (t.packs > 0))
    ),
    "towns_in_counties": lambda t: t.town.astype(int) % 12 == t.county.astype(int),
}


@pytest.mark.parametrize("name", RULES)
def test_a_rule_that_every_real_row_obeys_is_kept(name):
    data = dataset(SHAPES[name], 3000)
    data = replace(data, schema=data.schema.model_copy(update={"formulas": find_formulas(data)}))
    assert RULES[name](data.train).all()
    assert RULES[name](synthesise(matched, data)).mean() > 0.99


@pytest.mark.parametrize(
    ("shape", "on_spike"),
    [
        (shapes.zero_inflated, lambda t: t.cost == 0),
        (shapes.stay_within_follow_up, lambda t: t.stay == t.follow_up),
    ],
)
def test_a_spike_keeps_its_share(shape, on_spike):
    data = dataset(shape)
    assert on_spike(synthesise(matched, data)).mean() == pytest.approx(
        on_spike(data.train).mean(), abs=0.02
    )


def test_a_target_made_of_many_thresholds_can_be_learnt_from_the_synthetic_rows():
    def graded_by_age(rng, n):
        band, (a, b, c) = rng.integers(0, 8, n), rng.normal(size=(3, n))
        passes = (a > np.sin(2 * band) - 0.5) & (b > np.cos(3 * band) - 0.7) & (c > band % 3 - 2)
        return {"y": passes, "band": band, "a": a, "b": b, "c": c}

    data = dataset(graded_by_age, 4000)

    def accuracy(table):
        forest = RandomForestClassifier(30, random_state=0).fit(table.drop(columns="y"), table.y)
        return forest.score(data.test.drop(columns="y"), data.test.y)

    assert accuracy(synthesise(matched, data)) > accuracy(data.train) - 0.02
