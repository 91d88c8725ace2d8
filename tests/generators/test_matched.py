"""`matched` on the tables that it must cope with, and its promises about correlations."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.data.encoder import Encoded, Encoder, Field
from engine.data.numeric import to_design, to_matrix
from engine.data.simulation import Simulation, simulate
from engine.generators import cart, matched
from engine.generators.matched import model
from engine.generators.protocol import Training
from tests.generators.shapes import dataset, synthesise
from tests.tables import clinic


def distance(data, synthetic):
    real, made = (
        pd.DataFrame(to_design(t, data.schema.used)).corr() for t in (data.train, synthetic)
    )
    return np.nansum((real - made.fillna(0)) ** 2)


def simulated(rows, structure="alternating", **settings):
    return simulate(Simulation(structure=structure, rows=rows, **settings), seed=3)


@pytest.mark.parametrize(
    "data",
    [simulated(500, "weak"), simulated(3000), clinic(), clinic(gaps=True)],
    ids=["weak", "alternating", "five kinds", "gaps"],
)
def test_correlations_are_closer_than_carts(data):
    ours, carts = (
        np.mean([distance(data, synthesise(generator, data, seed)) for seed in range(4)])
        for generator in (matched, cart)
    )
    assert ours < carts


def test_a_sample_of_several_blocks_keeps_the_correlations_and_repeats_no_block(monkeypatch):
    monkeypatch.setattr(model, "LARGEST_BLOCK", 1000)
    data = simulated(1500)
    synthetic = synthesise(matched, data, rows=4321)
    assert len(synthetic.drop_duplicates()) == 4321
    assert distance(data, synthetic) < distance(data, data.test) / 10


def test_single_rows_keep_the_dependence_between_columns():
    data = simulated(300, "strong", features=2)
    fitted = matched.fit(Encoder(data.schema, data.train).encoded, Training(1))
    rows = np.vstack([fitted.sample(1, seed) for seed in range(60)])
    assert np.corrcoef(rows.T)[0, 1] > 0.8


def test_logistic_coefficients_lie_inside_the_real_intervals():
    data = simulated(5000)

    def regression(table):
        matrix = to_matrix(table, data.schema.used)
        return sm.Logit(matrix[:, -1], sm.add_constant(matrix[:, :-1])).fit(disp=False)

    low, high = regression(data.train).conf_int().T
    mean = np.mean(
        [regression(synthesise(matched, data, seed)).params for seed in range(8)], axis=0
    )
    assert ((low < mean) & (mean < high)).all()


def test_gaps_keep_their_rate_and_their_cause():
    data = clinic(2000, gaps=True)
    real, made = (
        table.isna().groupby(table["age"] < 50).mean()
        for table in (data.train, synthesise(matched, data))
    )
    assert np.abs(real - made).max(axis=None) < 0.03


def test_only_real_values_of_a_scale_or_a_grid_come_out():
    def graded(rng, n):
        level = rng.normal(size=n)
        return {
            "level": level,
            "grade": np.array([0, 1, 3, 7])[np.digitize(level + rng.normal(size=n), [0.5, 1, 2])],
            "dose": 25 * rng.integers(1, 20, n) + 100 * (level > 0),
        }

    data = dataset(graded)
    synthetic = synthesise(matched, data)
    for name in ("grade", "dose"):
        assert set(synthetic[name]) == set(data.train[name])


def test_times_in_seconds_keep_their_order_and_their_interval():
    def admissions(rng, n):
        admitted = rng.integers(1.5e9, 1.7e9, n)
        return {"admitted": admitted, "seen": admitted + rng.gamma(2, 600, n).round()}

    synthetic = synthesise(matched, dataset(admissions))
    waits = synthetic["seen"] - synthetic["admitted"]
    assert waits.min() >= 0
    assert waits.mean() == pytest.approx(1200, rel=0.1)


@pytest.mark.parametrize(("rows", "features"), [(20, 40), (60, 80), (500, 10)])
def test_no_training_row_comes_back_even_where_columns_outnumber_rows(rows, features):
    data = simulated(rows, "weak", features=features)
    train, made = (to_matrix(t, data.schema.used) for t in (data.train, synthesise(matched, data)))
    to_train = np.linalg.norm(made[:, None] - train, axis=2).min(axis=1)
    between_real = np.sort(np.linalg.norm(train[:, None] - train, axis=2), axis=1)[:, 1]
    assert to_train.min() > 0.4 * between_real.min()
    assert np.median(to_train) > 0.6 * np.median(between_real)


def test_the_one_patient_with_a_rare_level_is_not_rebuilt_from_its_correlations():
    rng = np.random.default_rng(0)
    values = np.column_stack([np.arange(300) == 0, rng.normal(size=(300, 12))])
    fields = (Field("rare", ("0", "1"), ordered=True), *[Field("x", decimals=None)] * 12)
    fitted = matched.fit(Encoded(values, fields), Training(1))
    samples = np.vstack([fitted.sample(300, seed) for seed in range(10)])
    carriers = samples[samples[:, 0] == 1, 1:]
    assert np.linalg.norm(carriers.mean(axis=0) - values[0, 1:]) > 0.7 * np.linalg.norm(
        values[0, 1:]
    )


KINDS = ("number", "skewed", "count", "zeros", "constant", "copy", "binary", "ordinal", "nominal")


@st.composite
def odd_tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 1000)))
    rows = draw(st.sampled_from([5, 20, 45, 200]))
    fields, columns, common = [], [], rng.normal(size=rows)
    for kind in draw(st.lists(st.sampled_from(KINDS), min_size=1, max_size=7)):
        latent = common + rng.normal(size=rows) * draw(st.sampled_from([0, 0.3, 3]))
        gaps = rng.random(rows) < draw(st.sampled_from([0, 0, 0.3, 0.95]))
        gappy = 0 < gaps.sum() < rows
        if kind in ("binary", "ordinal", "nominal"):
            most = {"binary": 2, "ordinal": 14, "nominal": draw(st.sampled_from([3, 150]))}[kind]
            codes = np.where(gaps & gappy, most, np.floor(latent * most / 3) % most)
            levels, values = np.unique(codes, return_inverse=True)
            gap_code = len(levels) - 1 if gappy else None
            fields.append(
                Field(kind, tuple(map(str, levels)), kind != "nominal", gap_code=gap_code)
            )
        else:
            values = {
                "number": latent * 1e9,
                "skewed": np.exp(3 * latent),
                "count": np.exp(latent).round(),
                "zeros": latent.clip(0),
                "constant": np.full(rows, 7.0),
                "copy": columns[-1] if columns else latent,
            }[kind].round(2)
            if gappy:
                values[gaps] = rng.choice(values[~gaps], gaps.sum())
                fields.append(Field("gap", ("no", "yes"), ordered=True))
                columns.append(gaps * 1.0)
            fields.append(Field(kind, decimals=2, gap_flag=len(fields) - 1 if gappy else None))
        columns.append(values * 1.0)
    targets = [i for i, field in enumerate(fields) if field.name in ("binary", "nominal")]
    return Encoded(np.array(columns).T, tuple(fields), draw(st.sampled_from([None, *targets])))


@pytest.mark.filterwarnings("error")
@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(odd_tables(), st.sampled_from([1, 30, 700]))
def test_any_table_gives_valid_and_repeatable_rows(table, rows):
    fitted = matched.fit(table, Training(1))
    sample = fitted.sample(rows, seed=2)
    assert sample.shape == (rows, len(table.fields))
    assert np.array_equal(sample, fitted.sample(rows, seed=2))
    for field, made, real in zip(table.fields, sample.T, table.values.T, strict=True):
        assert real.min() <= made.min() <= made.max() <= real.max()
        assert np.isin(made, real).all() if field.is_category else (made == made.round(2)).all()


def test_a_class_that_needs_every_test_to_be_normal_keeps_its_share():
    rng = np.random.default_rng(0)
    ill = rng.random(400) < 0.6
    findings = (rng.random((400, 24)) < 0.2) & ill[:, None]
    fields = tuple(Field(f"c{index}", ("0", "1"), ordered=True) for index in range(25))
    table = Encoded(np.column_stack([findings, ill]).astype(float), fields, target=24)
    fitted = matched.fit(table, Training(1))
    shares = [fitted.sample(400, seed)[:, -1].mean() for seed in range(3)]
    assert shares == pytest.approx([ill.mean()] * 3, abs=0.02)
