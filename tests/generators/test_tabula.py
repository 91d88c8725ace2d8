import runpy

import numpy as np
import pandas as pd
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from transformers import GPT2Model

from engine.data.encoder import Encoded, Field
from engine.data.numeric import to_matrix
from engine.generators.tabula.network import SIZES
from engine.generators.tabula.text import Pieces
from engine.generators.tabula.tokens import Tokens
from tests.generators.helpers import encode, fit, numbers, simulated
from tests.tables import clinic, shared


def frames(dataset, seed=1, replicates=3):
    """The training rows, the test rows and some synthetic tables, as the yardstick takes them."""
    model = fit("tabula", encode(dataset), seed)
    real = [to_matrix(rows, dataset.schema.used) for rows in (dataset.train, dataset.test)]
    samples = [model.sample(len(dataset.train), replicate) for replicate in range(replicates)]
    return [pd.DataFrame(rows) for rows in real + samples]


@settings(derandomize=True, deadline=None, max_examples=50)
@given(st.lists(st.integers(-3, 3) | st.floats(-1e9, 1e9, width=32), min_size=1, max_size=300))
def test_a_token_decodes_to_a_value_with_that_token(values):
    values = np.array(values, dtype=float)
    column = Tokens.of(Field("x", decimals=None), values)
    tokens = column.encode(values)
    np.testing.assert_array_equal(np.bincount(tokens), column.counts)
    decoded = column.decode(tokens, np.random.default_rng(0))
    np.testing.assert_array_equal(column.encode(decoded), tokens)


def test_skew_and_a_pile_of_zeros_are_kept_with_what_they_depend_on():
    rng = np.random.default_rng(0)
    cause = rng.normal(size=1000)
    skewed = np.exp(cause + rng.normal(0, 0.5, 1000))
    dose = rng.exponential(size=1000) * (cause > 0.5)
    sample = fit("tabula", numbers(cause, skewed, dose)).sample(4000, seed=1)
    shares = [0.1, 0.5, 0.9, 0.98]
    np.testing.assert_allclose(np.quantile(sample[:, 1], shares), np.quantile(skewed, shares), 0.2)
    assert (sample[:, 2] == 0).mean() == pytest.approx((dose == 0).mean(), abs=0.03)
    assert ((sample[:, 2] > 0) == (sample[:, 0] > 0.5)).mean() > 0.95


@pytest.mark.slow
def test_a_category_of_many_levels_is_tied_to_a_number():
    rng = np.random.default_rng(0)
    site, means = rng.permutation(np.arange(2000) % 80), rng.normal(size=80)
    fields = (Field("site", tuple(map(str, range(80)))), Field("x", decimals=None))
    table = Encoded(np.column_stack([site, means[site] + rng.normal(0, 0.3, 2000)]), fields)
    sample = fit("tabula", table).sample(2000, seed=1)
    assert np.corrcoef(means[sample[:, 0].astype(int)], sample[:, 1])[0, 1] > 0.9


@pytest.mark.parametrize(("rows", "columns"), [(5, 1), (40, 120)])
def test_tiny_and_wide_tables_train(rows, columns):
    table = numbers(*np.random.default_rng(0).normal(size=(columns, rows)))
    assert fit("tabula", table).sample(70, seed=1).shape == (70, columns)


def test_it_stops_on_held_out_loss_and_keeps_its_best_network():
    reports = []
    facts = fit("tabula", encode(clinic()), report=reports.append).facts
    best = min(reports, key=lambda report: report.losses["held-out loss"])
    assert reports[-1].epoch < reports[-1].epochs
    assert (facts["size"], facts["updates"]) == ("compact", best.updates)


def test_set_epochs_run_on_all_rows():
    facts = fit("tabula", encode(clinic(130)), settings={"epochs": 4}).facts
    assert (facts["epochs_trained"], facts["updates"]) == (4, 12)


def test_correlations_are_kept():
    train, _, *samples = frames(simulated("alternating", 1000))
    assert np.mean([((train.corr() - s.corr()) ** 2).to_numpy().sum() for s in samples]) < 0.25


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_it_is_about_as_good_as_real_data_at_5000_rows(seed):
    yardstick = runpy.run_path(shared("yardstick.py"))
    train, test, *samples = frames(simulated("alternating", 5000, seed))
    assert np.mean([yardstick["correlation_distance"](train, rows) for rows in samples]) < 0.05
    f1 = np.mean([yardstick["f1"](rows, test) for rows in samples])
    assert f1 > yardstick["f1"](train, test) - 0.02


@pytest.mark.parametrize("draws", [3, pytest.param(10, marks=pytest.mark.slow)])
def test_a_small_table_is_not_learnt_by_heart(draws):
    closer = []
    for seed in range(draws):
        train, test, *samples = frames(simulated("strong", 500, seed), seed)
        seen, unseen = (KDTree(real).query(np.vstack(samples))[0] for real in (train, test))
        closer.append(np.mean(seen < unseen))
    assert np.mean(closer) < 0.58


@pytest.mark.parametrize("size", ["distilgpt2", "paper"])
def test_the_large_sizes_have_distilgpt2s_layers(size):
    with torch.device("meta"):
        layers = GPT2Model(SIZES[size].config(tokens=5, length=5)).h
    assert sum(weights.numel() for weights in layers.parameters()) == 42_527_232


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.lists(st.integers(-(10**9), 10**9), min_size=1, max_size=20), st.integers(0, 3))
def test_a_row_written_as_text_reads_back(whole, decimals):
    values = np.column_stack([np.array(whole) / 10**decimals, np.arange(len(whole)) % 12])
    fields = (Field("x", decimals=decimals), Field("level", tuple("abcdefghijkl")))
    pieces = Pieces(Encoded(values, fields))
    read = np.array([pieces.parse(row) for row in pieces.tokens.tolist()])
    np.testing.assert_allclose(read, values, 1e-12, 0.5001 / 10 ** pieces.numerals[0].decimals)
    assert pieces.parse([0] * pieces.tokens.shape[1]) is None


def test_the_papers_setting_writes_numbers_in_pieces_and_learns_from_them(monkeypatch):
    monkeypatch.setitem(SIZES, "paper", SIZES["compact"])
    rng = np.random.default_rng(0)
    cause = rng.normal(size=128)
    table = numbers(cause, -cause + rng.normal(0, 0.2, 128))
    assert {"-", "0", "1"} <= set(Pieces(table).vocabulary)
    model = fit("tabula", table, settings={"size": "paper", "epochs": 40})
    assert np.corrcoef(model.sample(200, seed=1).T)[0, 1] < -0.5
    assert model.facts["updates"] == 40 * 2
    assert model.facts["valid_share"] > 0.8
